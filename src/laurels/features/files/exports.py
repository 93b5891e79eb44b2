"""Writing standings or reports as a stream."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from operator import attrgetter
from typing import Any

import msgspec

from laurels.api.cells import safe_cell
from laurels.api.standings import Heading
from laurels.api.transfer import Export, NamedStream, Stream
from laurels.api.values import encode_json
from laurels.features.files.html import export_page
from laurels.features.files.results_table import Rows, results_table
from laurels.features.moderation.reports import all_reports
from laurels.features.standings.pages import all_standings
from laurels.rules.formats import has_display
from laurels.rules.viewers import TRUSTED
from laurels.store import Reader

STANDING_FIELDS = ("rank", "player", "score", "at", "name", "meta")
DETAIL_FIELDS = ("last_score", "last_at", "count", "parts", "metrics", "streak")
REPORT_FIELDS = (
    "player",
    "id",
    "score",
    "at",
    "received",
    "status",
    "tiebreak",
    "part",
    "metrics",
    "meta",
    "outcome",
    "only_window",
)
_NAME_BYTES = 200


@dataclass(frozen=True)
class Listing:
    """The contents of an export. In JSON, the fields of `heading` come first, then the rows under `key`."""

    heading: dict[str, Any]
    key: str
    fields: tuple[str, ...]
    chunks: Iterator[Sequence[Any]]


def export(reader: Reader, request: Export, viewer: int) -> Stream:
    """Not a generator, so that a bad request is refused before the reply begins."""
    if request.table:
        table_heading, rows = results_table(reader, request)
        return NamedStream(_file_name(request, table_heading), _csv(rows, request.bom))
    if request.format == "html":
        page_heading, page = export_page(reader, request)
        return NamedStream(_file_name(request, page_heading), page)
    rules = reader.board(request.board).rules
    heading = None
    if request.reports:
        listing = Listing(
            {"board": request.board}, "scores", REPORT_FIELDS, all_reports(reader, request.board, None)
        )
    else:
        heading, chunks = all_standings(reader, request, TRUSTED)
        fields = (
            *STANDING_FIELDS,
            *(("tiebreak",) if rules.tiebreak else ()),
            *(("tier",) if rules.tiers else ()),
            *(DETAIL_FIELDS if request.details else ()),
            *(("display",) if has_display(rules) else ()),
            *(("outcome",) if heading.unranked else ()),
            *(("attrs",) if rules.show else ()),
        )
        listing = Listing(
            {name: getattr(heading, name) for name in Heading.__struct_fields__ if name != "frozen"},
            "entries",
            fields,
            chunks,
        )
    stream = _csv(_cells(listing), request.bom) if request.format == "csv" else _JSON[request.format](listing)
    return NamedStream(_file_name(request, heading), stream)


def _file_name(request: Export, heading: Heading | None) -> str:
    """Says what the file holds, as in `arena weekly 2027-W01 country-FR.csv`."""
    words = [request.board, "reports"]
    if heading:
        segments = [request.segment] if isinstance(request.segment, str) else request.segment or []
        words[1:] = [*([] if heading.window == "all" else [heading.window, heading.period]), *segments]
    stem = re.sub(r'[\\/:*?"<>|\x00-\x1f\x7f]', "-", " ".join(words)).lstrip(". ")
    return f"{stem.encode()[:_NAME_BYTES].decode(errors='ignore') or 'standings'}.{request.format}"


def _jsonl(listing: Listing) -> Stream:
    for rows in listing.chunks:
        yield b"".join([encode_json(row) + b"\n" for row in rows])


def _json(listing: Listing) -> Stream:
    yield encode_json({**listing.heading, listing.key: []}).removesuffix(b"]}")
    total = 0
    for rows in filter(None, listing.chunks):
        yield (b"," if total else b"") + encode_json(rows)[1:-1]
        total += len(rows)
    yield b"]}\n" if "total" in listing.heading else b'],"total":%d}\n' % total


def _csv(chunks: Iterator[Rows], bom: bool) -> Stream:
    yield (codecs.BOM_UTF8 if bom else b"") + _csv_lines(next(chunks))
    yield from map(_csv_lines, chunks)


def _cells(listing: Listing) -> Iterator[Rows]:
    yield [listing.fields]
    for rows in listing.chunks:
        columns = (_CSV_CELLS.get(field, _numbers)(map(attrgetter(field), rows)) for field in listing.fields)
        yield zip(*columns, strict=True)


def _csv_lines(rows: Rows) -> bytes:
    lines = io.StringIO()
    csv.writer(lines, lineterminator="\n").writerows(rows)
    return lines.getvalue().encode()


def _texts(values: Iterable[str | None]) -> list[Any]:
    return [value and safe_cell(value) for value in values]


def _documents(values: Iterable[Any]) -> list[Any]:
    return _texts(None if value is None else encode_json(value).decode() for value in values)


def _numbers(values: Iterable[Any]) -> list[Any]:
    return [f"{value:f}" if type(value) is Decimal else value for value in values]


def _tiebreaks(values: Iterable[Any]) -> list[Any]:
    return _numbers(encode_json(value).decode() if type(value) is list else value for value in values)


def _times(values: Iterable[Any]) -> list[Any]:
    spelled: list[Any] = msgspec.to_builtins(list(values))
    return spelled


_CSV_CELLS: dict[str, Callable[[Iterable[Any]], list[Any]]] = {
    **dict.fromkeys(("player", "id", "name", "part", "tier", "status", "display"), _texts),
    **dict.fromkeys(("meta", "metrics", "parts", "attrs"), _documents),
    "tiebreak": _tiebreaks,
    **dict.fromkeys(("at", "received", "last_at"), _times),
}
_JSON = {"json": _json, "jsonl": _jsonl}
