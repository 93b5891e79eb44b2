"""The stored form of up to 2,048 reports, as columns.

    rows (2 bytes) | each stored field of REPORT | its EXTRAS, if used | ids | 0 | parts | 0 | metrics

Each field is stored as its minimum and then each row's difference from it, after one byte that gives the
widths of both. So a field that all rows share takes no space per row. Numbers are little-endian. Texts
are joined by newlines, and a text column that no report uses is empty. The top bit of `rows` says
whether the extras are there; formats 1 and 2 had none.
"""

from dataclasses import dataclass

import numpy as np

from laurels.ledger.interface import LogEntry
from laurels.rules.kernels import entry, int64, kernel
from laurels.rules.records import (
    EXTRAS,
    REPORT,
    ROW_BITS,
    STORED_FIELDS,
    Bytes,
    Numbers,
    Records,
    blank_reports,
)

_FIELDS = REPORT.itemsize // 8
EXTRA_FIELDS = np.dtype(EXTRAS).itemsize // 8
_ADDRESS = _FIELDS - EXTRA_FIELDS - 1
_HAS_EXTRAS = 1 << 15


@dataclass
class Texts:
    """The text fields of some reports.

    Each list has a string for every report, which is "" if the report has none.
    """

    ids: list[str]
    parts: list[str]
    metrics: list[str]


class TextsWithoutIds(Texts):
    """Texts in which every id reads as "". Skipping the ids saves most of the decoding time."""


@kernel
def _width(value: int) -> int:
    """Bytes needed. A negative value, or a difference that overflowed, takes all eight."""
    width = 0
    while width < 8 and value >> 8 * width:
        width += 1
    return width


@kernel
def _put(body: Bytes, end: int, value: int, width: int) -> int:
    for byte in range(width):
        body[end + byte] = value >> 8 * byte & 0xFF
    return end + width


@kernel
def _get(body: bytes, start: int, width: int) -> int:
    value = int64(0)
    for byte in range(width):
        value |= int64(body[np.uint64(start + byte)]) << 8 * byte
    return value


@entry
def _pack(table: Numbers, fields: int, extras: int, body: Bytes) -> int:
    used = 0
    for row in range(len(table)):
        for field in range(table.shape[1] - extras, table.shape[1]):
            used |= table[row, field]
    end = _put(body, int64(0), len(table) | (_HAS_EXTRAS if used else 0), int64(2))
    for index in range(fields + (extras if used else 0)):
        field = index if index < fields else table.shape[1] - extras + index - fields
        least = most = table[0, field]
        for row in range(len(table)):
            least, most = min(least, table[row, field]), max(most, table[row, field])
        width = _width(most - least)
        body[end] = _width(least) << 4 | width
        end = _put(body, end + 1, least, _width(least))
        for row in range(len(table) if width else 0):
            end = _put(body, end, table[row, field] - least, width)
    return end


@kernel
def _get_columns(body: bytes, table: Numbers, first: int, fields: int) -> tuple[int, int]:
    """The rows of `table` from `first` hold zeros."""
    count, start = _get(body, int64(0), int64(2)), 2
    count, extras = count & ~_HAS_EXTRAS, EXTRA_FIELDS if count & _HAS_EXTRAS else 0
    for index in range(fields + extras):
        field = index if index < fields else table.shape[1] - extras + index - fields
        least_width, width = int64(body[start]) >> 4, int64(body[start]) & 0xF
        least = _get(body, start + 1, least_width)
        start += 1 + least_width
        for row in range(count if least or width else 0):
            table[first + row, field] = least + _get(body, start + row * width, width)
        start += count * width
    return count, start


@entry
def unpack_columns(body: bytes, table: Numbers, fields: int) -> int:
    """Returns the offset in `body` at which the columns end."""
    table[:] = 0
    return _get_columns(body, table, int64(0), fields)[1]


def rows_in(body: bytes) -> int:
    return int.from_bytes(body[:2], "little") & ~_HAS_EXTRAS


@entry
def _unpack(body: bytes, position: int, table: Numbers, first: int) -> tuple[int, int]:
    """Returns the next free row of `table`, and the offset in `body` at which the texts start."""
    count, start = _get_columns(body, table, first, int64(STORED_FIELDS))
    for row in range(count):
        table[first + row, _ADDRESS] = position << ROW_BITS | row
    return first + count, start


def _as_table(reports: Records) -> Numbers:
    # `view` would run a Python function to check the change of type.
    return np.ndarray((len(reports), _FIELDS), np.int64, reports)


def pack_columns(table: Numbers, fields: int, extras: int = 0) -> bytes:
    """The first `fields` columns, and the last `extras` unless they are all zero."""
    body = np.empty(2 + (fields + extras) * (9 + 8 * len(table)), np.uint8)
    return body[: _pack(table, fields, extras, body)].tobytes()


def pack(reports: Records, texts: Texts) -> bytes:
    columns = ["\n".join(column) if any(column) else "" for column in (texts.ids, texts.parts, texts.metrics)]
    return pack_columns(_as_table(reports), STORED_FIELDS, EXTRA_FIELDS) + "\0".join(columns).encode()


def unpack(entries: list[LogEntry], texts: Texts | None = None) -> Records:
    """The entries' reports, with `at` and `day` still to be filled in. Their texts are added to `texts`."""
    reports = blank_reports(sum([rows_in(each.body) for each in entries]))
    table, row = _as_table(reports), 0
    for position, _, _, body in entries:
        if body:
            first, (row, start) = row, _unpack(body, position, table, row)
            if texts is not None:
                start = body.index(0, start) if isinstance(texts, TextsWithoutIds) else start
                for column, lines in zip(
                    vars(texts).values(), body[start:].decode().split("\0"), strict=True
                ):
                    column += lines.split("\n") if lines else [""] * (row - first)
    return reports
