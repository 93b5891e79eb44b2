"""A period's standings as one static page that needs no other file."""

import re
from base64 import b64encode
from collections.abc import Iterator
from datetime import UTC, datetime
from decimal import Decimal
from hashlib import sha256
from html import escape
from importlib.resources import files

from laurels.api.boards import Rules
from laurels.api.errors import Error
from laurels.api.standings import Entry, Heading
from laurels.api.transfer import Export, Stream
from laurels.features.standings.pages import all_standings
from laurels.rules.formats import display
from laurels.rules.times import moment
from laurels.rules.viewers import STRANGER
from laurels.store import Reader

LOOK = files(__name__) / "look.css"
"""The style sheet, which the server's pages use too."""

_MEDALS = (1, 2, 3)
_EMPTY = b'<div class="empty"><span class="wreath"></span><h2>No scores in this period</h2></div>'


def export_page(reader: Reader, request: Export) -> Stream:
    """A page is meant to be shared, so it hides the players whom a reader without a key cannot see."""
    if request.reports:
        raise Error("invalid", "A page shows standings. Export reports as csv, json or jsonl.")
    rules = reader.board(request.board).rules
    heading, chunks = all_standings(reader, request, STRANGER)
    facts = _facts(rules, heading, request.segment, moment(reader.now))
    opening = _opening(rules.title or request.board, facts)
    return _page(opening, rules, heading.total + heading.unranked, chunks)


def _page(opening: str, rules: Rules, total: int, chunks: Iterator[list[Entry]]) -> Stream:
    # Totals over different numbers of parts or days have no meaningful gap.
    has_gaps, leader = rules.order == "asc" and not rules.sum_over, None
    head = (
        '<table class="standings"><thead><tr><th class="rank">Rank<th class="who">Player'
        f'<th class="score">{"Time" if rules.format == "duration" else "Score"}'
    ) + '<th class="gap">Gap' * has_gaps
    yield opening.encode() + (f"{head}<tbody>\n".encode() if total else _EMPTY)
    for entries in filter(None, chunks):
        leader = leader or entries[0]
        rows = (_row(each) + (_gap(each, leader, rules) if has_gaps else "") for each in entries)
        yield "\n".join(rows).encode()
    yield (b"</table>" if total else b"") + b"</div></main></html>\n"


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
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta http-equiv="Content-Security-Policy" '
        f"content=\"default-src 'none'; img-src data:; style-src 'sha256-{digest}'\">"
        '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">'
        f"<title>{escape(title)}</title><style>{style}</style>"
        '<header class="banner"><div class="column masthead"><span class="wreath"></span>'
        f"<hgroup><h1>{_text(title)}</h1><p>{' · '.join(map(_text, facts))}</p></hgroup></div></header>"
        '<main class="column"><div class="card">'
    )


def _row(entry: Entry) -> str:
    medal = f' data-rank="{entry.rank}"' if entry.rank in _MEDALS else ""
    name = escape(entry.name or entry.player or "Anonymous")
    tier = f'<bdi class="tag">{escape(entry.tier)}</bdi>' if entry.tier else ""
    numbers = entry.tiebreak if isinstance(entry.tiebreak, list | None) else [entry.tiebreak]
    tiebreak = "".join(f"<small>{Decimal(each):,f}</small>" for each in numbers or ())
    rank = (
        f"{entry.rank:,}"
        if entry.rank
        else entry.outcome
        if entry.outcome and entry.score is not None
        else "\u2013"
    )
    score = entry.display or (entry.outcome if entry.score is None else f"{Decimal(entry.score):,f}")
    return (
        f'<tr{medal}><td class="rank"><b>{rank}</b>'
        f'<td class="who"><div class="label"><bdi class="name">{name}</bdi>{tier}</div>'
        f'<td class="score">{escape(str(score))}{tiebreak}'
    )


def _gap(entry: Entry, leader: Entry, rules: Rules) -> str:
    behind = (
        entry.rank and entry.score is not None and leader.score is not None and entry.score - leader.score
    )
    return f'<td class="gap">{"+" + display(behind, rules.format) if behind else ""}'


def _text(text: str) -> str:
    return f"<bdi>{escape(text)}</bdi>"
