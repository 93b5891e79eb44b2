"""The open-addressed table beneath both kinds of look-up: by id, and by number.

The things that it finds are numbered 0, 1, 2, ... and never removed. A slot holds a number plus one in
its low bits and, in those to spare, a tag from the hash, so that few wrong candidates are looked at.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from laurels.index import tuning
from laurels.index.arrays import claim_pages, zeros
from laurels.index.copy_on_write import Frozen
from laurels.rules.kernels import entry, kernel, prefetch
from laurels.rules.records import Numbers

EMPTY = 0
_NEW_LOAD, _GROWING_LOAD, _FULL_LOAD = 0.7, 0.85, 0.92
_MOVES_AN_ADDITION = 16
_FETCHED_TOGETHER = 32


class Table(NamedTuple):
    slots: NDArray[np.uint32]
    number_mask: int


def table_of(slots: NDArray[np.uint32]) -> Table:
    return Table(slots, (1 << len(slots).bit_length()) - 1)


@kernel
def home(table: Table, hashed: int) -> tuple[int, int]:
    """The first slot to look in, and the tag to look for."""
    return (hashed >> 33 & 0x7FFFFFFF) * len(table.slots) >> 31, hashed & 0xFFFFFFFF & ~table.number_mask


@kernel
def following(table: Table, slot: int) -> int:
    return slot + 1 if slot + 1 < len(table.slots) else 0


@kernel
def put(table: Table, hashed: int, number: int) -> None:
    slot, tag = home(table, hashed)
    while table.slots[slot] != EMPTY:
        slot = following(table, slot)
    table.slots[slot] = tag | number + 1


@entry
def put_all(table: Table, hashes: Numbers, first_number: int) -> None:
    """A hash of zero stands for something that is no longer to be found."""
    for index in range(len(hashes)):
        if index % _FETCHED_TOGETHER == 0:
            for hashed in hashes[index : index + _FETCHED_TOGETHER]:
                prefetch(table.slots, home(table, hashed)[0])
        if hashes[index]:
            put(table, hashes[index], first_number + index)


def slots_before(table: Table, count: int) -> Iterator[NDArray[np.uint32]]:
    """In pieces, as they were when only `count` numbers had been put. A later one never moves an earlier."""
    for piece in Frozen(table.slots):
        piece[piece & table.number_mask > count] = EMPTY
        yield piece


class Slots:
    """Grows in steps: a larger table is filled a little with each addition, and takes over when whole."""

    def __init__(self, slots: NDArray[np.uint32] | None = None) -> None:
        self.table = table_of(np.zeros(16, np.uint32) if slots is None else slots)
        self._larger: Table | None = None
        self._claimed = self._moved = 0

    def make_room(self, count: int, adding: int, hashes: Callable[[int, int], Numbers]) -> None:
        """Call before adding. `hashes(start, stop)` gives those of a range of the `count` numbers so far."""
        needed, size = count + adding, len(self.table.slots)
        if needed <= _GROWING_LOAD * size:
            return
        if self._larger is None or needed > _GROWING_LOAD * len(self._larger.slots):
            self._larger = table_of(zeros((int(needed / _NEW_LOAD),), np.uint32))
            self._claimed = self._moved = 0
        room = int(_FULL_LOAD * size) - needed
        # A table may have been saved part of the way through, and then has less room left to do it in.
        moves = adding * max(_MOVES_AN_ADDITION, 2 * (count - self._moved) // max(room, 1))
        while self.grow(count, max(moves, tuning.GIL_STEP * (room < 0)), hashes) and room < 0:
            pass

    def grow(self, count: int, moves: int, hashes: Callable[[int, int], Numbers]) -> bool:
        """Take a step, if it is growing. Returns whether more are needed; until then there are two tables."""
        if (larger := self._larger) is None:
            return False
        # Page by page first: the first few moves would otherwise fault in the whole table at once.
        if len(pages := larger.slots[self._claimed :][: tuning.PIECE_BYTES // larger.slots.itemsize]):
            claim_pages(pages)
            self._claimed += len(pages)
        if self._claimed < len(larger.slots):
            return True
        stop = min(count, self._moved + moves)
        for start in range(self._moved, stop, tuning.GIL_STEP):
            put_all(larger, hashes(start, min(stop, start + tuning.GIL_STEP)), start)
        self._moved = stop
        if stop == count:
            self.table, self._larger = larger, None
        return stop < count
