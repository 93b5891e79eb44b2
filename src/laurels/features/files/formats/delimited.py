"""Reads CSV and other delimited text, keeping each row's line number for errors."""

import csv
import io
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import TextIO

import polars as pl

from laurels.api.errors import Error
from laurels.features.files.formats.streams import BOM, read_line, read_lines
from laurels.features.files.formats.tables import (
    HEAD_ROWS,
    Layout,
    Rows,
    Table,
    check_width,
    lines_from,
    numbered,
    usual_width,
)

# In order of preference: the later ones are likelier to turn up inside a cell.
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
# Limits a chunk's cells, even where every line is one character long and is padded to the full width.
BLOCK_CELLS = 1 << 24


def read_delimited(text: TextIO, layout: Layout) -> Table:
    head = io.StringIO(read_lines(text, 1 << 16)).readlines()
    split = {separator: _first_rows(head, separator, layout) for separator in SEPARATORS}
    separator = max(split, key=lambda separator: _fitness(separator, [*split[separator].values()], layout))
    rows = split[separator]
    start = list(rows)[layout.find_start(list(rows.values()))]
    text.seek(0)
    for _ in range(start):
        read_line(text)
    header = csv.reader(iter(lambda: read_line(text), ""), delimiter=separator, skipinitialspace=True)
    names = next(header, [])
    check_width(len(names))
    size = max(1, os.fstat(text.fileno()).st_size)
    return Table(
        f"text separated by {SEPARATORS[separator]}",
        names,
        _chunks(text, separator, len(names), start + header.line_num + 1),
        lambda: text.buffer.tell() / size,
        separator,
        header_line=start + 1,
    )


def _first_rows(lines: list[str], separator: str, layout: Layout) -> dict[int, list[str]]:
    """The first rows, by the index of their first line. An unclosed quote in a title ends at its line."""
    reader = partial(csv.reader, delimiter=separator, skipinitialspace=True)

    def is_header(line: str) -> bool:
        return '"' not in line and separator in line and any(map(layout.is_name, line.split(separator)))

    rows: dict[int, list[str]] = {}
    position = 0
    while position < len(lines) and len(rows) < HEAD_ROWS:
        row, taken = next(reader([lines[position].removesuffix("\n")])), 1
        with suppress(csv.Error):
            cells = next(whole := reader(islice(lines, position, None), strict=True))
            # A quote further down, as in 12", may seem to close it. It must not swallow the header.
            if not any(map(is_header, lines[position + 1 : position + whole.line_num])):
                row, taken = cells, whole.line_num
        rows[position] = row
        position += taken
    return rows


def _fitness(separator: str, rows: Rows, layout: Layout) -> tuple[bool, bool, int, float]:
    width, share = usual_width(rows)
    names = max(sum(map(layout.is_name, row)) for row in rows)
    # A spreadsheet pads even its titles with separators.
    in_every_row = all(len(row) > 1 for row in rows if row)
    # Names and titles hold spaces, so any other separator that fits comes first.
    splits = width > 1 or ((names > 1 or in_every_row) and separator != " ")
    if not splits:
        return False, separator == ",", 0, 0
    return True, separator != " ", names, share


def _chunks(text: TextIO, separator: str, width: int, line: int) -> Iterator[pl.DataFrame]:
    while block := read_lines(text, BLOCK_CELLS // (width + 4)):
        if BOM in block:
            # In concatenated files, a byte-order mark before a quote would stop that quote from opening a
            # cell.
            block = f"\n{block}".replace(f'\n{BOM}"', '\n"')[1:]
        chunk = _with_polars(block, separator, width, line)
        if chunk is None:
            chunk, lines = _row_by_row(block, text, separator, width, line)
        else:
            lines = chunk.height
        line += lines
        yield chunk


def _with_polars(block: str, separator: str, width: int, line: int) -> pl.DataFrame | None:
    """Parse the block with Polars. Returns None unless every row is one well-formed line."""
    if ('"' in block and f'{separator} "' in block) or (
        separator == " " and ("  " in block or "\n " in block or block[0] == " ")
    ):
        return None
    # One column more than the header has, since some programs end every row with a separator.
    header = separator.join(map(str, range(width + 1)))
    with suppress(pl.exceptions.PolarsError):
        cells = pl.read_csv(f"{header}\n{block}".encode(), separator=separator, infer_schema=False)
        one_line_each = '"' not in block or cells.height == block.count("\n") + (block[-1] != "\n")
        if one_line_each and cells[str(width)].null_count() == cells.height:
            return numbered(cells.drop(str(width)), lines_from(line, cells.height))
    return None


def _row_by_row(block: str, text: TextIO, separator: str, width: int, line: int) -> tuple[pl.DataFrame, int]:
    """The block's rows and the lines they took. A quoted cell may run on into `text`."""
    block_lines = io.StringIO(block).readlines()
    source = chain(block_lines, iter(lambda: read_line(text), ""))
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[list[str | int | None]] = []
    while (done := reader.line_num) < len(block_lines):
        cells, fault = [], None
        try:
            cells = next(reader)
        except csv.Error as error:
            fault = "A quote is out of place. Put the whole cell in quotes, and double the quotes inside it."
            if reader.line_num > done + 1:
                # The rows that the quote swallowed cannot be told apart, so they cannot be skipped.
                raise Error("invalid_file", f"Line {line + done}: {fault}") from error
        if any(map(str.strip, cells[width:])):
            fault = (
                f"The row has {len(cells)} cells, but the first row has {width}. "
                f"Put quotes around a cell that holds {SEPARATORS[separator]}."
            )
        rows.append([line + done, *islice(chain(cells, [None] * width), width), fault])
    schema = {"line": pl.Int64, **dict.fromkeys(map(str, range(width)), pl.String), "fault": pl.String}
    return pl.DataFrame(rows, schema=schema, orient="row"), reader.line_num
