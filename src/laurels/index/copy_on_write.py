"""Copy-on-write snapshots of arrays, read a piece at a time while the arrays keep changing.

Taking a snapshot copies nothing. A writer calls `keep` to save the old contents of rows before it changes
them. The reader copies each piece of the live array, and restores the saved rows in its copy. So the memory
used grows with the changes, not with the array.
"""

import math
import threading
from collections.abc import Iterator
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from laurels.index import tuning
from laurels.rules.kernels import entry
from laurels.rules.records import Numbers


class Frozen:
    """A snapshot of one array. It can be read once, by any thread."""

    def __init__(self, array: NDArray[Any]) -> None:
        self._dtype, self._row_shape = array.dtype, array.shape[1:]
        self._row_bytes = array.itemsize * math.prod(self._row_shape)
        # As bytes, since NumPy is slow to copy records, and keeps the GIL meanwhile.
        self._rows = array.reshape(-1).view(np.uint8).reshape(len(array), self._row_bytes)
        self._unread = 0
        self._kept_numbers, self._kept_rows = bytearray(), bytearray()
        self._lock = threading.Lock()

    def keep(self, rows: Numbers) -> None:
        if len(rows := rows[(rows >= self._unread) & (rows < len(self._rows))]):
            with self._lock:
                self._kept_numbers += rows.tobytes()
                self._kept_rows += self._rows[rows].tobytes()

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return (piece for _, piece in self.pieces())

    def pieces(self) -> Iterator[tuple[int, NDArray[Any]]]:
        """Yields one or more copies, each with the index of its first row. The caller may change them."""
        step = max(1, tuning.PIECE_BYTES // self._row_bytes)
        for start in range(0, max(1, len(self._rows)), step):
            piece = self._rows[start : start + step].copy()
            self._unread = start + step
            with self._lock:
                self._restore_rows(piece, start)
            yield start, piece.view(self._dtype).reshape(len(piece), *self._row_shape)

    def _restore_rows(self, piece: NDArray[np.uint8], start: int) -> None:
        numbers = np.frombuffer(self._kept_numbers, np.int64)
        inside = np.flatnonzero((numbers >= start) & (numbers < start + len(piece)))
        rows, earliest = np.unique(numbers[inside], return_index=True)
        kept = np.frombuffer(self._kept_rows, np.uint8).reshape(-1, self._row_bytes)
        piece[rows - start] = kept[inside[earliest]]


class Freezer:
    """Tracks one structure's snapshots until their readers drop them. Use it under the index lock."""

    def __init__(self) -> None:
        self._names: WeakKeyDictionary[Frozen, str] = WeakKeyDictionary()

    def __bool__(self) -> bool:
        return bool(self._names)

    def freeze(self, name: str, array: NDArray[Any]) -> Frozen:
        self._names[frozen := Frozen(array)] = name
        return frozen

    def keep(self, rows: Numbers, *names: str) -> None:
        """Copies these rows of the named arrays for open snapshots. Call before changing the rows."""
        for frozen, name in self._names.items():
            if name in names:
                frozen.keep(rows)


@entry
def _follow(links: NDArray[np.int32], firsts: Numbers, longest: int, rows: Numbers) -> int:
    count = 0
    for row in firsts:
        stop = count + longest
        while row and count < stop:
            if count < len(rows):
                rows[count] = row
            row, count = links[row], count + 1
    return count


def chained(links: NDArray[np.int32], firsts: NDArray[np.int32], longest: int | None = None) -> Numbers:
    """The rows of the linked lists that start at `firsts`. A link of zero ends a list."""
    chains = links, firsts.astype(np.int64), len(links) if longest is None else longest
    rows = np.empty(_follow(*chains, np.empty(0, np.int64)), np.int64)
    _follow(*chains, rows)
    return rows
