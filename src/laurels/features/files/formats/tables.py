"""A file's rows as columns, whatever kind of file held them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from functools import cached_property
from itertools import chain
from typing import Any
from uuid import UUID

import polars as pl

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.questions import Answer
from laurels.api.values import encode_json
from laurels.rules.formats import display

HEAD_ROWS = 200
CHUNK_ROWS = 100_000

Rows = list[list[str]]


@dataclass
class Table:
    """A chunk's columns are `line`, then `0`, `1`, ... for the cells, and maybe `fault` for parse errors."""

    kind: str
    names: list[str]
    chunks: Iterator[pl.DataFrame]
    share_read: Callable[[], float] = lambda: 1.0
    separator: str | None = None  # None where numbers are stored as numbers
    header_line: int | None = None  # None where the names come from a schema or from JSON keys
    other_sheets: list[Answer] = field(default_factory=list)
    _head: pl.DataFrame | None = None

    @cached_property
    def labels(self) -> list[str]:
        """What options call each column: its name on one line, or `#3` if that is empty or repeated."""
        names = [" ".join(name.split()) for name in self.names]
        counts = Counter(names)
        return [name if name and counts[name] == 1 else f"#{number}" for number, name in enumerate(names, 1)]

    def head(self) -> pl.DataFrame:
        """The first chunk, which `chunks` will still yield."""
        if self._head is None:
            empty = {"line": pl.Int64, **dict.fromkeys(map(str, range(len(self.names))), pl.String)}
            self._head = next(self.chunks, pl.DataFrame(schema=empty))
            self.chunks = chain([self._head], self.chunks)
        return self._head


@dataclass(frozen=True)
class Layout:
    """How an import recognises a column's name, and finds its header among a file's first rows."""

    is_name: Callable[[str], bool]
    find_start: Callable[[Rows], int]


def plain(name: str) -> str:
    """A column's name without letter case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def used_width(row: list[str]) -> int:
    return max((position + 1 for position, cell in enumerate(row) if cell.strip()), default=0)


def usual_width(rows: Rows) -> tuple[int, float]:
    """The commonest width of the rows that are not empty, and its share of them."""
    widths = Counter(filter(None, map(used_width, rows)))
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    return width, widths[width] / max(1, widths.total())


def check_width(columns: int) -> None:
    if columns > limits.FILE_COLUMNS:
        raise Error(
            "too_large", f"The file has over {limits.FILE_COLUMNS:,} columns. Remove those not needed."
        )


def numbered(cells: pl.DataFrame, lines: pl.Series) -> pl.DataFrame:
    """`cells` as a chunk of a `Table`: with a `line` column, and the others named by index."""
    columns = [column.alias(str(position)) for position, column in enumerate(cells.get_columns())]
    return pl.DataFrame([lines.cast(pl.Int64).alias("line"), *columns])


def lines_from(first: int, count: int) -> pl.Series:
    return pl.int_range(first, first + count, eager=True)


def text_of(cells: pl.Series) -> pl.Series:
    """Typed cells as the text that a CSV file would have."""
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if cells.dtype == pl.Struct:
        return cells.struct.json_encode().set(cells.is_null(), None)
    if cells.dtype.is_nested():
        return _each(cells, lambda value: encode_json(value).decode())
    if cells.dtype in (pl.Duration, pl.Time):
        return _each(cells.cast(pl.Duration("us")), duration_text)
    if cells.dtype == pl.Binary and (cells.bin.size() == 16).all() and cells.count():
        with suppress(pl.exceptions.PolarsError):  # Old writers store text as bytes.
            return cells.cast(pl.String)
        return _each(cells, lambda value: str(UUID(bytes=value)))
    return cells.cast(pl.String)


def duration_text(duration: timedelta) -> str:
    return display(Decimal(duration // timedelta(microseconds=1)).scaleb(-6).normalize(), "duration")


def _each(cells: pl.Series, spell: Callable[[Any], str]) -> pl.Series:
    return pl.Series(
        cells.name, [None if cell is None else spell(cell) for cell in cells.to_list()], pl.String
    )
