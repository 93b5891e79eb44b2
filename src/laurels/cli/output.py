"""A reply as a table, as JSON or as CSV."""

import csv
import io
import sys
from collections.abc import Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any, Literal

from cyclopts import Parameter
from msgspec import Struct

from laurels.api.cells import safe_cell
from laurels.api.standings import columns_of
from laurels.api.values import encode_json
from laurels.cli.tables import Column, print_table
from laurels.cli.terminal import printable, say

Format = Annotated[
    Literal["table", "json", "csv"], Parameter(alias="-f", help="json is the HTTP reply.", metavar="FORMAT")
]
Columns = Mapping[str, Sequence[Any]]


def show(reply: Struct, format: str, columns: Columns, title: str = "", marked: int | None = None) -> None:
    """Print `reply`, whose rows are `columns`. A table has a title, and may have one row marked."""
    if format == "json":
        _write(encode_json(reply).decode() + "\n")
    elif format == "csv":
        _write(_csv(columns))
    else:
        _print_table(columns, title, marked)


def show_record(reply: Struct, format: str) -> None:
    """Print a reply that is one row. The table format shows a line for each field."""
    columns = columns_of(type(reply), [reply])
    if format != "table":
        show(reply, format, columns)
        return
    names = sorted(reply.__struct_fields__, key=lambda name: name != "board")
    fields = {name: text for name in names if (text := _text(getattr(reply, name)))}
    width = max(map(len, fields))
    for name, text in fields.items():
        say(f"{name:<{width}}  {_one_line(text)}")


def displayed(columns: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """The columns to print in a table. `display`, if there is one, replaces `score`."""
    shown = columns.get("display", columns["score"])
    # An outcome has a column of its own.
    scores = [None if score is None else each for score, each in zip(columns["score"], shown, strict=True)]
    return {name: each for name, each in (columns | {"score": scores}).items() if name != "display"}


def _write(text: str) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write((printable(text) if sys.stdout.isatty() else text).encode())


def _csv(columns: Columns) -> str:
    def cell(value: Any) -> str:
        if isinstance(value, datetime):
            return encode_json(value).decode().strip('"')
        return _text(value) if _is_number(value) else safe_cell(_text(value))

    text = io.StringIO()
    rows = ([cell(value) for value in row] for row in zip(*columns.values(), strict=True))
    csv.writer(text, lineterminator="\n").writerows([list(columns), *rows])
    return text.getvalue()


def _print_table(columns: Columns, title: str, marked: int | None) -> None:
    table = [
        Column(
            name,
            [_one_line(_text(value)) for value in values],
            numeric=name == "score" or any(map(_is_number, values)),
            dim=any(isinstance(value, datetime) for value in values),
        )
        for name, values in columns.items()
    ]
    print_table(table, _one_line(title), marked)


def _one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def _is_number(value: Any) -> bool:
    return type(value) in (int, float, Decimal)


def _text(value: Any) -> str:
    match value:
        case None | []:
            return ""
        case str():
            return value
        case Decimal():
            return f"{value:f}"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M:%S %Z}"
        case [str(), *_]:
            return ",".join(value)
        case dict() if not value:
            return ""
    return encode_json(value).decode()
