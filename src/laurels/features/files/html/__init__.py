"""A period's standings as one static page that needs no other file."""

import re
from base64 import b64encode
from collections.abc import Iterator
from datetime import UTC, datetime
from decimal import Decimal
from hashlib import sha256
from html import escape
from importlib.resources import files
from itertools import chain

from msgspec.structs import replace

from laurels.api.boards import Rules
from laurels.api.errors import Error
from laurels.api.standings import Entry, Heading
from laurels.api.transfer import Export, Stream
from laurels.features.files.html.columns import (
    NOTHING,
    Column,
    figure_columns,
    gap_column,
    movement_column,
    needs_details,
    score_title,
    text,
)
from laurels.features.standings.pages import all_standings
from laurels.rules.times import moment
from laurels.rules.viewers import STRANGER
from laurels.store import Reader

LOOK = files(__name__) / "look.css"
"""The style sheet, which the server's pages use too."""

_MEDALS = (1, 2, 3)
_EMPTY = b'<div class="empty"><span class="wreath"></span><h2>No scores in this period</h2></div>'


def export_page(reader: Reader, request: Export) -> tuple[Heading, Stream]:
    """A page is meant to be shared, so it hides the players whom a reader without a key cannot see."""
    if request.reports:
        raise Error("invalid", "A page shows standings. Export reports as csv, json or jsonl.")
    rules = reader.board(request.board).rules
    heading, chunks = all_standings(reader, replace(request, details=needs_details(rules)), STRANGER)
    facts = _facts(rules, heading, request.segment, moment(reader.now))
    opening = _opening(rules.title or request.board, facts)
    return heading, _page(opening, rules, movement_column(reader, request, heading), chunks)


def _page(opening: str, rules: Rules, movement: Column | None, chunks: Iterator[list[Entry]]) -> Stream:
    yield opening.encode()
    chunks = filter(None, chunks)
    if leaders := next(chunks, []):
        has_gaps = rules.order == "asc" and rules.sum_over != "day"
        columns = [
            Column("rank", "Rank", lambda some: [*map(_rank, some)]),
            *([movement] if movement else []),
            Column("who", "Player", lambda some: [*map(_who, some)]),
            *figure_columns(leaders, rules),
            Column("score", score_title(rules), lambda some: [*map(_score, some)]),
            *([gap_column(leaders[0], rules)] if has_gaps else []),
        ]
        head = "".join(f'<th class="{each.kind}">{each.title}' for each in columns)
        yield f'<table class="standings"><thead><tr>{head}<tbody>\n'.encode()
        row = "<tr{}>" + "".join(f'<td class="{each.kind}">{{}}' for each in columns) + "\n"
        for entries in chain([leaders], chunks):
            medals = (f' data-rank="{each.rank}"' if each.rank in _MEDALS else "" for each in entries)
            yield "".join(map(row.format, medals, *(each.cells(entries) for each in columns))).encode()
    yield (b"</table>" if leaders else _EMPTY) + b"</div></main></html>\n"


def _facts(rules: Rules, heading: Heading, segment: str | list[str] | None, now: datetime) -> list[str]:
    facts = [
        _window_name(heading.window),
        *([] if heading.window == "all" else [heading.period]),
        *(each.replace(":", " ", 1) for each in ([segment] if isinstance(segment, str) else segment or ())),
        f"{heading.total:,} {'player' if heading.total == 1 else 'players'}",
    ]
    if rules.order == "asc":
        facts.append("Fastest first" if rules.format == "duration" else "Lowest first")
    if heading.frozen:
        return [*facts, "Frozen"]
    return [
        *facts,
        "Final" if heading.state == "finished" else f"As of {now.astimezone(UTC):%Y-%m-%d %H:%M} UTC",
    ]


def _window_name(window: str) -> str:
    if rolling := re.fullmatch(r"(last|streak)(\d+)d", window):
        kind, days = rolling.groups()
        return f"Last {days} day{'s' * (days != '1')}" if kind == "last" else f"{days}-day streak"
    return "All time" if window == "all" else window.capitalize()


def _opening(title: str, facts: list[str]) -> str:
    style = LOOK.read_text("utf-8")
    digest = b64encode(sha256(style.encode()).digest()).decode()
    return (
        '<!doctype html><html lang="en" class="exported"><meta charset="utf-8">'
        '<meta http-equiv="Content-Security-Policy" '
        f"content=\"default-src 'none'; img-src data:; style-src 'sha256-{digest}'\">"
        '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">'
        f"<title>{escape(title)}</title><style>{style}</style>"
        '<header class="banner"><div class="column masthead"><span class="wreath"></span>'
        f"<hgroup><h1>{text(title)}</h1><p>{' · '.join(map(text, facts))}</p></hgroup></div></header>"
        '<main class="column"><div class="card">'
    )


def _rank(entry: Entry) -> str:
    unranked = entry.outcome if entry.outcome and entry.score is not None else NOTHING
    return f"<b>{entry.rank:,}</b>" if entry.rank else f"<b>{escape(unranked)}</b>"


def _who(entry: Entry) -> str:
    name = escape(entry.name or entry.player or "Anonymous")
    tier = f'<bdi class="tag">{escape(entry.tier)}</bdi>' if entry.tier else ""
    return f'<div class="label"><bdi class="name">{name}</bdi>{tier}</div>'


def _score(entry: Entry) -> str:
    numbers = entry.tiebreak if isinstance(entry.tiebreak, list | None) else [entry.tiebreak]
    tiebreak = "".join(f"<small>{Decimal(each):,f}</small>" for each in numbers or ())
    score = entry.display or (entry.outcome if entry.score is None else f"{Decimal(entry.score):,f}")
    return escape(str(score)) + tiebreak
