"""Reading a sheet of an xlsx workbook."""

import re
import zipfile
from typing import BinaryIO

import fastexcel
import polars as pl

from laurels.api import limits
from laurels.api.errors import Error
from laurels.features.files.formats.streams import check_unpacked_size, first_bytes
from laurels.features.files.formats.tables import (
    CHUNK_ROWS,
    HEAD_ROWS,
    Layout,
    Rows,
    Table,
    check_width,
    lines_from,
    numbered,
)

_MIDNIGHT = r"^(\d{4}-\d\d-\d\d) 00:00:00$"


def read_workbook(file: BinaryIO, sent_bytes: int, wanted: str | None, layout: Layout) -> Table:
    """Read the sheet `wanted`, or else the visible one whose header has the most recognised names."""
    try:
        _check_archive(file, sent_bytes)
    except (RuntimeError, ValueError, OSError) as error:
        # `zipfile` raises these for a password, an unknown version or compression, or a bad offset.
        raise zipfile.BadZipFile(error) from error
    book = fastexcel.read_excel(first_bytes(file, -1))
    names = [name for name in book.sheet_names if wanted is None or name.casefold() == wanted.casefold()]
    if not names:
        raise Error("invalid_file", f"There is no sheet {wanted!r}. Give --sheet one of {book.sheet_names}.")
    sheets = (book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in names)
    grids = {sheet.name: sheet.to_polars() for sheet in sheets if wanted or sheet.visible == "visible"}

    def familiarity(name: str) -> int:
        return max((min(2, sum(map(layout.is_name, row))) for row in _head(grids[name])), default=-1)

    name = max(grids, key=familiarity, default="")
    if not name or grids[name].is_empty():
        raise Error("invalid_file", "The workbook has no rows to read. Name a sheet with --sheet.")
    check_width(grids[name].width)
    head = _head(grids[name])
    start = layout.find_start(head)
    cells = pl.DataFrame([_bare_dates(column) for column in grids[name].slice(start + 1).get_columns()])
    chunks = numbered(cells, lines_from(start + 2, cells.height)).iter_slices(CHUNK_ROWS)
    others = f" (of {len(book.sheet_names)}; --sheet picks another)" if len(book.sheet_names) > 1 else ""
    return Table(f"the xlsx sheet {name!r}{others}", head[start], chunks, header_line=start + 1)


def _head(grid: pl.DataFrame) -> Rows:
    return [[cell or "" for cell in row] for row in grid.head(HEAD_ROWS).rows()]


def _bare_dates(cells: pl.Series) -> pl.Series:
    """A workbook stores a date as its midnight. A column with no other time of day holds dates."""
    dates = cells.str.replace(_MIDNIGHT, "$1")
    return cells if dates.str.contains(":", literal=True).any() else dates


def _check_archive(file: BinaryIO, sent_bytes: int) -> None:
    """Check sizes first: the reader allocates a sheet's whole grid, and aborts the process if that fails."""
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        # The parts that Excel's and OpenDocument's workbooks have.
        if not any(member.filename.lower().startswith(("xl/", "xl\\", "content.xml")) for member in members):
            raise Error(
                "invalid_file",
                "The file is a zip archive, not a workbook. Unzip it, and import what it holds.",
            )
        check_unpacked_size(sum(member.file_size for member in members), sent_bytes)
        for member in members:
            if "worksheets/" not in member.filename:
                continue
            xml = archive.read(member)
            letters = set(re.findall(rb' r="([A-Z]{1,3})\d+"[^<>/]*>', xml))
            columns = max(map(_column_number, letters), default=0)
            rows = max(map(int, re.findall(rb' r="[A-Z]+(\d{1,9})"[^<>/]*>', xml)), default=0)
            if rows * columns > limits.SHEET_CELLS:
                raise Error(
                    "too_large",
                    f"A sheet spans {rows:,} rows and {columns:,} columns. The limit is "
                    f"{limits.SHEET_CELLS:,} cells. Delete any far-off stray cells, or save it as CSV.",
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
