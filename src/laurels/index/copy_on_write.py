"""Arrays as they were at one instant, to be read a piece at a time while they go on changing.

Nothing is copied at that instant. Whoever is about to change some rows first has them kept, and the reader
puts the kept rows back into its copy of each piece. So the cost is in the changes, not in the array.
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
    """It can be read once, by any thread."""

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
        """At least one, each with the number of its first row. They are the caller's to change."""
        step = max(1, tuning.PIECE_BYTES // self._row_bytes)
        for start in range(0, max(1, len(self._rows)), step):
            piece = self._rows[start : start + step].copy()
            self._unread = start + step
            with self._lock:
                self._put_back(piece, start)
            yield start, piece.view(self._dtype).reshape(len(piece), *self._row_shape)

    def _put_back(self, piece: NDArray[np.uint8], start: int) -> None:
        numbers = np.frombuffer(self._kept_numbers, np.int64)
        inside = np.flatnonzero((numbers >= start) & (numbers < start + len(piece)))
        rows, earliest = np.unique(numbers[inside], return_index=True)
        kept = np.frombuffer(self._kept_rows, np.uint8).reshape(-1, self._row_bytes)
        piece[rows - start] = kept[inside[earliest]]


class Freezer:
    """The frozen arrays of one structure, for as long as a reader has them. Use it under the index lock."""

    def __init__(self) -> None:
        self._names: WeakKeyDictionary[Frozen, str] = WeakKeyDictionary()

    def __bool__(self) -> bool:
        return bool(self._names)

    def freeze(self, name: str, array: NDArray[Any]) -> Frozen:
        self._names[frozen := Frozen(array)] = name
        return frozen

    def keep(self, rows: Numbers, *names: str) -> None:
        """Call before changing these rows of the arrays with these names."""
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
    """The rows of the chains that start at `firsts` and end with a link of zero."""
    chains = links, firsts.astype(np.int64), len(links) if longest is None else longest
    rows = np.empty(_follow(*chains, np.empty(0, np.int64)), np.int64)
    _follow(*chains, rows)
    return rows
