"""Reading a sheet of an xlsx workbook."""

import re
import zipfile
from datetime import datetime, time, timedelta
from decimal import Decimal
from typing import Any, BinaryIO

import polars as pl
from python_calamine import CalamineSheet, CellError, SheetTypeEnum, SheetVisibleEnum, load_workbook

from laurels.api import limits
from laurels.api.errors import Error
from laurels.features.files.formats.number_formats import column_number, show_as_formatted
from laurels.features.files.formats.streams import check_unpacked_size
from laurels.features.files.formats.tables import (
    CHUNK_ROWS,
    HEAD_ROWS,
    Layout,
    Rows,
    Table,
    check_width,
    duration_text,
    lines_from,
    numbered,
)
from laurels.features.files.questions import asking, other_sheets, shown

# A workbook stores a duration as a number of days, and a date as the days since this one.
_DAY_ZERO = datetime(1899, 12, 31)
_LONGEST_DURATION = timedelta(days=58)


def read_workbook(file: BinaryIO, sent_bytes: int, wanted: str | None, layout: Layout) -> Table:
    """Read the sheet `wanted`, or else the visible one whose header has the most recognised names."""
    try:
        is_xlsx = _check_archive(file, sent_bytes)
    except (RuntimeError, ValueError, OSError) as error:
        # `zipfile` raises these for a password, an unknown version or compression, or a bad offset.
        raise zipfile.BadZipFile(error) from error
    file.seek(0)
    book = load_workbook(file)
    sheets = {
        each.name: book.get_sheet_by_name(each.name, load_merged_cells=is_xlsx)
        for each in book.sheets_metadata
        if each.typ == SheetTypeEnum.WorkSheet
        and (
            each.name.casefold() == wanted.casefold() if wanted else each.visible == SheetVisibleEnum.Visible
        )
    }
    if wanted and not sheets:
        hint = f"The workbook has {book.sheet_names}."
        answers = other_sheets(book.sheet_names, "sheet")
        raise asking("invalid_file", f"There is no sheet {shown(wanted)}.", *answers, hint=hint)

    def familiarity(name: str) -> int:
        return max((min(2, sum(map(layout.is_name, row))) for row in _head(sheets[name])), default=-1)

    name = max(sheets, key=familiarity, default="")
    others = other_sheets([each for each in book.sheet_names if each != name], "sheet")
    if not name or not (head := _head(sheets[name])):
        raise asking("invalid_file", "The workbook has no rows to read.", *others)
    check_width(len(head[0]))
    start = layout.find_start(head)
    grid = _grid(sheets[name])
    with zipfile.ZipFile(file) as archive:
        show_as_formatted(grid, archive, name)
    for (top, left), (bottom, _) in sheets[name].merged_cell_ranges or ():
        for row in grid[top + 1 : bottom + 1] if top > start and left < len(head[0]) else ():
            row[left] = grid[top][left]
    cells = pl.DataFrame(
        [_column(str(at), [row[at] for row in grid[start + 1 :]]) for at in range(len(head[0]))]
    )
    chunks = numbered(cells, lines_from(start + 2, cells.height)).iter_slices(CHUNK_ROWS)
    return Table(f"the xlsx sheet {name!r}", head[start], chunks, header_line=start + 1, other_sheets=others)


def _grid(sheet: CalamineSheet, rows: int | None = None) -> list[list[Any]]:
    return sheet.to_python(False, rows, preserve_errors=True, empty_as_none=True)


def _head(sheet: CalamineSheet) -> Rows:
    return [[_text(cell) or "" for cell in row] for row in _grid(sheet, HEAD_ROWS)]


def _column(name: str, cells: list[Any]) -> pl.Series:
    texts = pl.Series(name, [cell if type(cell) is str else _text(cell) for cell in cells], pl.String)
    # A date is stored as its midnight. Beside other times of day, that is what it means.
    if texts.str.contains(r"^\d{4}-\d\d-\d\d \d\d:").any():
        return texts.str.replace(r"^(\d{4}-\d\d-\d\d)$", "$1 00:00:00")
    return texts


def _text(cell: Any) -> str | None:
    """A cell as the text that a CSV file would have. A float is its shortest decimal spelling."""
    match cell:
        case None:
            return None
        case float():
            text = repr(cell)
            return (f"{Decimal(text):f}" if "e" in text else text).removesuffix(".0")
        case time():
            return duration_text(datetime.combine(_DAY_ZERO, cell) - _DAY_ZERO)
        case timedelta():
            return duration_text(cell)
        case datetime() if timedelta() < cell - _DAY_ZERO < _LONGEST_DURATION:
            return duration_text(cell - _DAY_ZERO)
        case CellError():
            return cell.value
        case bool():
            return str(cell).lower()
    return str(cell)


def _check_archive(file: BinaryIO, sent_bytes: int) -> bool:
    """Check sizes first: the reader allocates a sheet's whole grid, and aborts the process if that fails.

    Returns whether the file is Excel's, rather than OpenDocument's.
    """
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
            columns = max((column_number(each.decode()) for each in letters), default=0)
            rows = max(map(int, re.findall(rb' r="[A-Z]+(\d{1,9})"[^<>/]*>', xml)), default=0)
            if rows * columns > limits.SHEET_CELLS:
                raise Error(
                    "too_large",
                    f"A sheet spans {rows:,} rows and {columns:,} columns. The limit is "
                    f"{limits.SHEET_CELLS:,} cells. Delete any far-off stray cells, or save it as CSV.",
                )
        return "content.xml" not in archive.namelist()
