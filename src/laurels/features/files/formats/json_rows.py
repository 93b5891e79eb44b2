"""Reading JSON rows. Polars would pass numbers through floats, so msgspec does the parsing."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, TextIO

import msgspec
import polars as pl

from laurels.api.errors import Error
from laurels.api.questions import Answer
from laurels.api.values import decode_json, encode_json
from laurels.features.files.formats.streams import BOM, read_line
from laurels.features.files.formats.tables import CHUNK_ROWS, Layout, Table, check_width
from laurels.features.files.questions import asking, other_sheets, shown

# Skips leading comments, which become bad rows. Otherwise the file would be misread as CSV.
JSON_START = re.compile(r'(?:\s*+(?://|#|```).*\n)*+\s*(\{\s*["}]|\[\s*[{\]])')
# An array, or an object spread over lines.
_DOCUMENT = re.compile(r"\s*(\[|(\{|\{[^\n]*[\[{,])[ \t]*\n(?!\{)|\{[^\n]*\[[ \t]*\n)")
# These hold JSON that is stored whole.
_WHOLE = ("meta", "metrics", "parts")
NOT_JSON = (msgspec.DecodeError, RecursionError, ArithmeticError)


def read_json(text: TextIO, wanted: str | None, layout: Layout) -> Table:
    """Reads the whole file first, since any row may add a column."""
    start = text.read(1 << 16)
    text.seek(0)
    kind, rows, others = "JSON lines", _line_rows(text), list[Answer]()
    if _DOCUMENT.match(start) or (start.lstrip().startswith("{") and "\n" not in start.strip()):
        kind, rows, others = _document_rows(text, wanted, layout)
    positions: dict[str, int] = {}
    chunks = []
    while some := list(islice(rows, CHUNK_ROWS // 10)):
        chunks.append(_chunk(some, positions))
    columns = [str(position) for position in positions.values()]
    filled = (
        chunk.with_columns(pl.lit(None, pl.String).alias(name) for name in columns if name not in chunk)
        for chunk in chunks
    )
    return Table(kind, list(positions), filled, other_sheets=others)


def _line_rows(text: TextIO) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(iter(lambda: read_line(text), ""), 1):
        if not line.isspace():
            try:
                yield number, decode_json(line.removeprefix(BOM))
            except NOT_JSON as error:
                yield number, error


def _document_rows(
    text: TextIO, wanted: str | None, layout: Layout
) -> tuple[str, Iterator[tuple[int, Any]], list[Answer]]:
    """The list named `wanted`, or else the longest whose keys are familiar. An object may be a row."""
    try:
        document = decode_json(text.read())
        lists = (
            {"": document} if isinstance(document, list) else dict(_lists(document, "")) | {"": [document]}
        )
    except NOT_JSON as error:
        raise Error("invalid_file", f"The file is not one JSON value, or one a line: {error}.") from error

    def fitness(name: str) -> tuple[int, int]:
        first = next((row for row in lists[name] if type(row) is dict), {})
        return min(2, sum(map(layout.is_name, _flat(first)))), len(lists[name])

    name = wanted or max(lists, key=fitness)
    others = other_sheets([each for each in lists if each not in ("", name)], "list")
    if name not in lists:
        hint = f"The file has {[*filter(None, lists)][:20]}."
        raise asking("invalid_file", f"There is no list {shown(name)}.", *others, hint=hint)
    return f"JSON, with its rows in {name!r}" if name else "JSON", enumerate(lists[name], 1), others


def _lists(value: Any, path: str) -> Iterator[tuple[str, list[Any]]]:
    """The lists of objects in `value`, by their paths. A list of one object may only wrap others."""
    if type(value) is dict:
        for key, inner in value.items():
            if key not in _WHOLE:
                yield from _lists(inner, f"{path}.{key}" if path else key)
    elif type(value) is list and value and type(value[0]) is dict:
        yield path, value
        if len(value) == 1:
            yield from _lists(value[0], path)


def _flat(row: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """With a column such as `run.time` for each field of an inner object."""
    flat = {}
    for key, value in row.items():
        is_object = type(value) is dict and key not in _WHOLE
        if not is_object or (key != "attrs" and not prefix):
            flat[prefix + key] = value
        if is_object and prefix.count(".") < 3:
            flat |= _flat(value, f"{prefix}{key}.")
    return flat


def _chunk(rows: list[tuple[int, Any]], positions: dict[str, int]) -> pl.DataFrame:
    objects = [row if type(row) is dict else {} for _, row in rows]
    objects = [_flat(row) if dict in map(type, row.values()) else row for row in objects]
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
