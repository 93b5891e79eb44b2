"""Reading JSON rows. Polars would pass numbers through floats, so msgspec does the parsing."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, TextIO

import msgspec
import polars as pl

from laurels.api.errors import Error
from laurels.api.values import decode_json, encode_json
from laurels.features.files.formats.streams import BOM, read_line
from laurels.features.files.formats.tables import CHUNK_ROWS, Table, check_width

# Skips leading comments, which become bad rows. Otherwise the file would be misread as CSV.
JSON_START = re.compile(r'(?:\s*+(?://|#|```).*\n)*+\s*(\{\s*["}]|\[\s*[{\]])')
# One value rather than one a line: an array, an object spread over lines, or a page of standings.
_DOCUMENT = re.compile(r'\s*(\[|\{\s*\n|\{[^\n{]*"(entries|scores)"\s*:\s*\[\s*[{\]])')
NOT_JSON = (msgspec.DecodeError, RecursionError, ArithmeticError)


def read_json(text: TextIO, start: str) -> Table:
    """Reads the whole file first, since any row may add a column."""
    is_document = _DOCUMENT.match(start)
    rows = _document_rows(text) if is_document else _line_rows(text)
    positions: dict[str, int] = {}
    chunks = []
    while some := list(islice(rows, CHUNK_ROWS // 10)):
        chunks.append(_chunk(some, positions))
    columns = [str(position) for position in positions.values()]
    filled = (
        chunk.with_columns(pl.lit(None, pl.String).alias(name) for name in columns if name not in chunk)
        for chunk in chunks
    )
    return Table("JSON" if is_document else "JSON lines", list(positions), filled)


def _line_rows(text: TextIO) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(iter(lambda: read_line(text), ""), 1):
        if not line.isspace():
            try:
                yield number, decode_json(line.removeprefix(BOM))
            except NOT_JSON as error:
                yield number, error


def _document_rows(text: TextIO) -> Iterator[tuple[int, Any]]:
    try:
        document = decode_json(text.read())
    except NOT_JSON as error:
        raise Error("invalid_file", f"The file is not one JSON value, or one a line: {error}.") from error
    if isinstance(document, dict):
        lists = [document.get(key) for key in ("entries", "scores")]
        document = next((rows for rows in lists if isinstance(rows, list)), [document])
    return enumerate(document, 1)


def _chunk(rows: list[tuple[int, Any]], positions: dict[str, int]) -> pl.DataFrame:
    objects = [row if type(row) is dict else {} for _, row in rows]
    for row in objects:
        if type(row.get("attrs")) is dict:
            row.update({f"attrs.{name}": value for name, value in row.pop("attrs").items()})
    keys = dict.fromkeys(key for row in objects for key in row)
    for key in keys:
        positions.setdefault(key, len(positions))
    check_width(len(positions))
    columns = [
        pl.Series("line", [line for line, _ in rows], pl.Int64),
        pl.Series("fault", [None if type(row) is dict else _fault(row) for _, row in rows], pl.String),
    ]
    for key in keys:
        # `meta` stays JSON even when it is a string, so that "5" and 5 differ.
        as_is = (type(None),) if key == "meta" else (type(None), str)
        values = (row.get(key) for row in objects)
        cells = [value if type(value) in as_is else encode_json(value).decode() for value in values]
        columns.append(pl.Series(str(positions[key]), cells, pl.String))
    return pl.DataFrame(columns)


def _fault(row: Any) -> str:
    cause = f" ({row})" if isinstance(row, msgspec.DecodeError) else ""
    return f"The row is not a JSON object{cause}. Write each row as one, on its own line."
