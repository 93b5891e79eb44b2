"""The columns that a board's rules call for besides rank, player and score, as on its public page."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal
from html import escape
from typing import NamedTuple

from msgspec.structs import replace

from laurels.api.boards import Rules
from laurels.api.errors import Error
from laurels.api.standings import Entry, Heading
from laurels.api.transfer import Export
from laurels.api.values import Score
from laurels.features.standings.periods import period_before
from laurels.features.standings.views import BoardView, view_of
from laurels.rules.formats import display
from laurels.rules.viewers import STRANGER
from laurels.store import Reader

# An address or a file's name, such as an avatar's, is for programs to read.
_PICTURE = re.compile(r"^(https?|data):|\.(png|jpe?g|gif|svg|webp|avif)$", re.IGNORECASE)
NOTHING = "\u2013"
Quote = Callable[[str], str]
"""Makes users' text safe where it will be shown."""


class Column(NamedTuple):
    """`kind` is its class in the style sheet. `title` and `cells` are markup, or else quoted for CSV."""

    kind: str
    title: str
    cells: Callable[[list[Entry]], list[str]]


def text(words: str) -> str:
    return f"<bdi>{escape(words)}</bdi>"


def written(score: Score, format: str) -> str:
    return display(score, format) if format != "number" else f"{Decimal(score):,f}"


def needs_details(rules: Rules) -> bool:
    return bool(rules.weights or rules.sum_over == "part")


def score_title(rules: Rules) -> str:
    return "Time" if rules.format == "duration" else "Score"


def figure_columns(leaders: list[Entry], rules: Rules, quoted: Quote = text) -> Iterator[Column]:
    """The page is sent as it is made, so it has the attributes and rounds that its `leaders` have."""
    for name in rules.show:
        values = (entry.attrs.get(name) for entry in leaders if entry.attrs)
        if any(value and not _PICTURE.search(value) for value in values):
            yield _attribute(name, quoted)
    for name in rules.weights or ():
        yield _figure(name, "metrics", "number", "0", quoted)
    parts = {name for entry in leaders for name in entry.parts or ()} if rules.sum_over == "part" else ()
    for name in sorted(parts, key=lambda name: re.sub(r"[0-9]+", lambda run: run[0].zfill(20), name.lower())):
        yield _figure(name, "parts", rules.format, NOTHING, quoted)


def _attribute(name: str, quoted: Quote) -> Column:
    return Column(
        "attribute", quoted(name), lambda some: [quoted((each.attrs or {}).get(name, "")) for each in some]
    )


def _figure(name: str, field: str, format: str, absent: str, quoted: Quote) -> Column:
    def cell(entry: Entry) -> str:
        figures = getattr(entry, field)
        return NOTHING if not figures else written(figures[name], format) if name in figures else absent

    return Column("detail", quoted(name), lambda some: [*map(cell, some)])


def gap_column(leader: Entry, rules: Rules) -> Column:
    def cell(entry: Entry) -> str:
        if not entry.rank or entry.score is None or leader.score is None or entry.score <= leader.score:
            return ""
        # Totals over different numbers of parts have no meaningful gap.
        is_comparable = len(entry.parts or ()) == len(leader.parts or ())
        return f"+{written(entry.score - leader.score, rules.format)}" if is_comparable else ""

    return Column("gap", "Gap", lambda some: [*map(cell, some)])


def movement_column(reader: Reader, request: Export, heading: Heading) -> Column | None:
    """None if no earlier period has scores."""
    board = reader.board(request.board)
    period = (
        board.calendar.find(heading.window, heading.period, reader.now) if heading.window != "all" else None
    )
    if period is None or (before := period_before(reader, board, period, STRANGER)) is None:
        return None
    # Compaction may have left that period without segments.
    with suppress(Error):
        earlier = view_of(reader, replace(request, period=before.name, details=False), STRANGER).copied()
        title = f'<span title="Since {escape(before.name)}">+/\u2212</span>'
        return Column("movement", title, lambda some: _moves(earlier, some))
    return None


def _moves(earlier: BoardView, entries: list[Entry]) -> list[str]:
    ids = [entry.player for entry in entries if entry.player is not None and entry.rank]
    players = earlier.reader.players.find_all(earlier.board.game, ids)
    ranks = dict(zip(ids, earlier.scope.rows(players)["rank"].tolist(), strict=True))
    # Where compaction dropped players, one without a rank may not be new.
    new = "" if earlier.board.compaction.dropped(earlier.period) else '<span class="move new">new</span>'

    def mark(entry: Entry) -> str:
        if not entry.rank or entry.player not in ranks:
            return ""
        if not ranks[entry.player]:
            return new
        gain = ranks[entry.player] - entry.rank
        kind, words = (
            ("up", f"▲ {gain:,}") if gain > 0 else ("down", f"▼ {-gain:,}") if gain else ("still", NOTHING)
        )
        return f'<span class="move {kind}">{words}</span>'

    return [*map(mark, entries)]
