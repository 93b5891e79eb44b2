"""A report as a row of integers, the form that the ledger and the fold use."""

import struct
from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]
Flags = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Records = NDArray[np.void]

NONE = -1
"""No such player, member or segment."""

EARLIEST = -(2**62)
LATEST = 2**62

ROW_BITS = 11
"""A report's address is `log position << ROW_BITS | row`, where `row` is its row in that log entry."""


class Mark(NamedTuple):
    """A log position with its entry's random token. A position reused after a restore has another token."""

    position: int
    token: int


START = Mark(0, 0)


class TimeKind(IntEnum):
    """How `at` was sent. It is stored so that a report's day can be recomputed under another calendar."""

    STAMPED = 0  # no time was sent; it happened when it was received
    INSTANT = 1  # microseconds since 1970, UTC
    WALL = 2  # what a clock showed, counted as if it were UTC
    DATE = 3  # the midnight that starts a bare date, counted as if it were UTC
    UNTIMED = 4  # an imported row without a time; it counts only in `all`, and `sent_at` may break ties


NO_DAY = EARLIEST
"""The day of a report without a time."""

HELD = 1
VOID = 2
BACKFILL = 4
HAS_META = 8
SUMS_NON_ZERO = 16  # On a carried row: some of the scores in it were not zero, even if their sum is.
ONLY_WINDOW_SHIFT = 8
ONLY_WINDOW = 255 << ONLY_WINDOW_SHIFT  # The `window_code` of the one window that it counts in; zero for all.
METRIC = 1 << 16  # On a carried row: it holds the total of a metric, and no score.

FINER_WORDS = 7
EXTRAS = [
    ("outcome", np.int64),  # see outcomes.py
    ("finer", np.int64, (FINER_WORDS,)),  # the words after `tiebreak`; see tiebreaks.py
    ("addends", np.int64),  # on a carried row: how many scores, parts or days it counts as
]
"""The last fields of a report and of a carried row. Most boards leave them zero, and do not store them."""

REPORT = np.dtype(
    [
        (name, np.int64)
        for name in (
            "player",
            "id_hash",
            "score",
            "decimals",  # of `score`
            "tiebreak",
            "part",  # a hash of the part's name
            "sent_at",  # as sent; zero when no time was
            "time_kind",
            "zone",  # the player's time zone when the report was received
            "received",
            "cutoff",  # periods that had ended by this instant were finished, and do not count it
            "flags",
            # The rest follow from the above, the rules and the log, so they are not stored.
            "at",
            "day",
            "address",  # where it is in the log; a later report has a higher one
        )
    ]
    + EXTRAS
)
STORED_FIELDS = 12


def unpacker(
    *fields: str, dtype: np.dtype[np.void] = REPORT
) -> Callable[[Records], Iterator[tuple[int, ...]]]:
    """A function that gives these fields of each record, or else all of them, in the order of `dtype`.

    It is several times quicker than `tolist` on a structured array.
    """
    codes = (
        "q" if name in fields or not fields else f"{dtype[name].itemsize}x" for name in dtype.names or ()
    )
    unpack = struct.Struct("".join(codes)).iter_unpack
    return lambda records: unpack(records.tobytes())


def blank_reports(count: int) -> Records:
    """Like `np.zeros`, which gives up the GIL. A commit would then wait for it behind the event loop."""
    if count > 256:  # Then it matters more that `np.zeros` need not write the memory.
        return np.zeros(count, REPORT)
    return np.ndarray(count, REPORT, bytearray(count * REPORT.itemsize))


def joined(parts: list[Records], dtype: np.dtype[np.void] = REPORT) -> Records:
    """Like `np.concatenate`, which is slow on structured arrays."""
    flat = [part.view(np.int64) for part in parts]
    return np.concatenate(flat).view(dtype) if flat else np.zeros(0, dtype)


def taken(records: Records, rows: Numbers) -> Records:
    """Like `take`, which is slow on structured arrays and keeps the GIL. They must be contiguous."""
    table: Numbers = np.ndarray((len(records), records.itemsize // 8), np.int64, records)
    return np.ndarray(len(rows), records.dtype, table.take(rows, axis=0))


def each_once(numbers: Numbers) -> Numbers:
    """The distinct values, sorted. `np.unique` hashes, which is many times slower on a long array."""
    numbers = np.sort(numbers, axis=None)
    is_first = np.ones(len(numbers), np.bool_)
    is_first[1:] = numbers[1:] != numbers[:-1]
    return numbers[is_first]
