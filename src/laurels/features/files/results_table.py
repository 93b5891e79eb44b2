"""A period's standings as rows of text to hand out, with the attributes and rounds of its page."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain

from msgspec.structs import replace

from laurels.api.boards import Rules
from laurels.api.cells import safe_cell
from laurels.api.errors import Error
from laurels.api.standings import Entry, Heading
from laurels.api.transfer import Export
from laurels.features.files.html.columns import figure_columns, needs_details, score_title
from laurels.features.standings.pages import all_standings
from laurels.rules.viewers import STRANGER
from laurels.store import Reader

Rows = Iterable[Sequence[object]]


def results_table(reader: Reader, request: Export) -> tuple[Heading, Iterator[Rows]]:
    """Like a page, it has only what a reader without a key can see. The first row is the header."""
    if request.reports or request.format != "csv":
        raise Error("invalid", "`table` is for standings in CSV. Leave it out for reports or another format.")
    rules = reader.board(request.board).rules
    heading, chunks = all_standings(reader, replace(request, details=needs_details(rules)), STRANGER)
    return heading, _rows(rules, filter(None, chunks))


def _rows(rules: Rules, chunks: Iterator[list[Entry]]) -> Iterator[Rows]:
    leaders = next(chunks, [])
    figures = list(figure_columns(leaders, rules, safe_cell))
    yield [["Rank", "Player", *(each.title for each in figures), score_title(rules)]]
    for entries in chain([leaders], chunks):
        yield zip(
            (each.rank or (each.outcome if each.score is not None else None) for each in entries),
            (safe_cell(each.name or each.player or "Anonymous") for each in entries),
            *(each.cells(entries) for each in figures),
            map(_score, entries),
            strict=True,
        )


def _score(entry: Entry) -> str | None:
    if entry.display:
        return safe_cell(entry.display)
    return entry.outcome if entry.score is None else f"{Decimal(entry.score):f}"
