"""Detects a file's format from its first bytes, since an upload has no name, and opens its reader."""

import csv
import gzip
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from xml.etree.ElementTree import ParseError

import polars as pl
from python_calamine import CalamineError

from laurels.api.errors import Error
from laurels.api.questions import Note
from laurels.api.transfer import Import, ImportFriends
from laurels.features.files.formats.delimited import read_delimited
from laurels.features.files.formats.json_rows import JSON_START, read_json
from laurels.features.files.formats.streams import (
    BOM,
    PARQUET,
    ZIP,
    as_text,
    check_unpacked_size,
    first_bytes,
    unpacked,
)
from laurels.features.files.formats.tables import CHUNK_ROWS, Layout, Table, check_width, lines_from, numbered
from laurels.features.files.formats.workbooks import read_workbook
from laurels.features.files.questions import answer, asking, shown

# Otherwise Polars refuses a Parquet file whose zone is an offset such as +05:30. The instants are the same.
os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")

_DAMAGED = (
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
    CalamineError,
    ParseError,
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    zlib.error,
    csv.Error,
    EOFError,
)
_OTHER_KINDS = {
    b"\xd0\xcf\x11\xe0": "an xls or password-protected workbook",
    b"%PDF": "a PDF document",
}
_PACKINGS = {
    rb"\x28\xb5\x2f\xfd": "Zstandard",
    rb"\xfd7zX": "xz",
    rb"BZh[1-9]1AY&SY": "bzip2",
    rb"7z\xbc\xaf": "7-Zip",
    rb"Rar!\x1a": "RAR",
    rb"(?s).{257}ustar(\x00|  \x00)": "tar",
}
# Parquet can compress far more than text, so the limit applies only to its row count and to very large rows.
_LEAST_ROW_BYTES, _OUTSIZE_ROW_BYTES = 8, 16_384
# In the footer's Thrift: a column's type, perhaps its length, its repetition, and the length of its name.
_INT96 = re.compile(rb"\x15\x06(?:\x15.\x15|\x25)[\x00\x02]\x18(.)", re.DOTALL)
_ENCODING = "UTF-8"
_UNREADABLE = "its first characters are unreadable"
_REMEDY = "Save it as CSV, JSON lines, Parquet or xlsx."


@contextmanager
def open_table(
    path: Path, request: Import | ImportFriends, layout: Layout, scratch: Path, notes: list[Note]
) -> Iterator[Table]:
    """Chunks are read lazily, so a reader's exception inside the `with` block also becomes an `Error`."""
    try:
        with unpacked(path, scratch) as file:
            table = _read(file, path.stat().st_size, request, layout)
            notes.append(Note(f"The file is {table.kind}.", table.other_sheets))
            if table.header_line and table.header_line > 1:
                notes.append(
                    Note(f"The table starts on line {table.header_line}; what is above was left out.")
                )
            yield table
    except UnicodeError as error:
        raise _wrong_encoding(request, _where(error)) from error
    except _DAMAGED as error:
        cause = str(error).partition("\n")[0][:200]
        raise Error("invalid_file", f"The file is damaged or of another kind ({cause}). {_REMEDY}") from error


def _read(file: BinaryIO, sent_bytes: int, request: Import | ImportFriends, layout: Layout) -> Table:
    head = first_bytes(file, 512)
    magic = head[:4]
    if magic == PARQUET:
        return _read_parquet(file, sent_bytes)
    if magic == ZIP:
        return read_workbook(file, sent_bytes, request.sheet, layout)
    if magic in _OTHER_KINDS:
        raise Error("invalid_file", f"The file is {_OTHER_KINDS[magic]}. {_REMEDY}")
    for signature, packing in _PACKINGS.items():
        if re.match(signature, head):
            raise Error(
                "invalid_file", f"The file is packed with {packing}. Unpack it, and import what it holds."
            )
    text = as_text(file, request.encoding or _ENCODING)
    start = text.read(1 << 16)
    if not start.strip():
        raise Error("invalid_file", "The file is empty. Check that it was saved or sent in full.")
    # U+FFFE is a byte-order mark read in the wrong order.
    if "\0" in start[:16] or start[0] == "\ufffe":
        raise _wrong_encoding(request, _UNREADABLE)
    if start[0] == BOM:
        raise asking(
            "invalid_file",
            "The file's text starts with a byte-order mark. Name its encoding without a byte order.",
            answer("It is UTF-16", encoding="utf-16"),
            answer("It has another encoding", encoding=...),
        )
    text.seek(0)
    return read_json(text, request.sheet, layout) if JSON_START.match(start) else read_delimited(text, layout)


def _wrong_encoding(request: Import | ImportFriends, sign: str) -> Error:
    return asking(
        "invalid_file",
        f"The file is not {request.encoding or _ENCODING} text: {sign}. "
        "Save it as UTF-8, or say how it was saved.",
        answer("It is Excel's CSV in a Western language", encoding="cp1252"),
        answer("It is Excel's Unicode Text", encoding="utf-16"),
        answer("It has another encoding", encoding=...),
    )


def _where(error: UnicodeError) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return str(error)[:200]
    if error.object[error.start :].startswith((b"\xff\xfe", b"\xfe\xff")):
        return _UNREADABLE
    before = error.object[max(0, error.start - 20) : error.start].rpartition(b"\n")[2]
    after = error.object[error.start : error.start + 20].splitlines()[0]
    return f"a letter of {shown((before + after).decode(errors='replace'))} cannot be read"


def _int96_columns(file: BinaryIO) -> set[str]:
    """Spark stores UTC instants as INT96. Polars reads them as times without a zone, and does not tell."""
    size = file.seek(-8, os.SEEK_END)
    file.seek(max(0, size - int.from_bytes(file.read(4), "little")))
    footer = file.read()
    file.seek(0)
    return {footer[each.end() :][: each[1][0]].decode(errors="replace") for each in _INT96.finditer(footer)}


def _read_parquet(file: BinaryIO, sent_bytes: int) -> Table:
    instants = _int96_columns(file)
    scan = pl.scan_parquet(file)
    zoneless = [
        name for name, kind in scan.collect_schema().items() if name in instants and kind == pl.Datetime("ns")
    ]
    scan = scan.with_columns(pl.selectors.by_name(zoneless).dt.replace_time_zone("UTC"))
    names = scan.collect_schema().names()
    check_width(len(names))
    total: int = scan.select(pl.len()).collect().item()
    check_unpacked_size(total * _LEAST_ROW_BYTES, sent_bytes)
    done = 0

    def chunks() -> Iterator[pl.DataFrame]:
        nonlocal done
        for cells in scan.collect_batches(chunk_size=CHUNK_ROWS):
            if (size := int(cells.estimated_size())) > cells.height * _OUTSIZE_ROW_BYTES:
                check_unpacked_size(size * total // cells.height, sent_bytes)
            done += cells.height
            yield numbered(cells, lines_from(done - cells.height + 1, cells.height))

    return Table("Parquet", names, chunks(), lambda: done / max(1, total))
