"""The open-addressing hash table that `IdTable` and `NumberTable` share.

Its entries are the numbers 0, 1, 2, ... and are never removed. A slot holds a number plus one in its low
bits. The remaining bits hold a tag from the hash, which rules out most wrong candidates without reading them.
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
_MOVES_PER_ADDITION = 16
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
    """Insert consecutive numbers. A hash of zero marks a retired entry, which is skipped."""
    for index in range(len(hashes)):
        if index % _FETCHED_TOGETHER == 0:
            for hashed in hashes[index : index + _FETCHED_TOGETHER]:
                prefetch(table.slots, home(table, hashed)[0])
        if hashes[index]:
            put(table, hashes[index], first_number + index)


def slots_before(table: Table, count: int) -> Iterator[NDArray[np.uint32]]:
    """The slots, in pieces, as they were with `count` entries. An insertion never moves an older entry."""
    for piece in Frozen(table.slots):
        piece[piece & table.number_mask > count] = EMPTY
        yield piece


class Slots:
    """Rehashes incrementally: each addition moves some entries to a larger table, which then takes over."""

    def __init__(self, slots: NDArray[np.uint32] | None = None) -> None:
        self.table = table_of(np.zeros(16, np.uint32) if slots is None else slots)
        self._larger: Table | None = None
        self._claimed = self._moved = 0

    def make_room(self, count: int, adding: int, hashes: Callable[[int, int], Numbers]) -> None:
        """Make room for `adding` more entries.

        Call before adding. `hashes(start, stop)` returns the hashes of that range of existing entries.
        """
        needed, size = count + adding, len(self.table.slots)
        if needed <= _GROWING_LOAD * size:
            return
        if self._larger is None or needed > _GROWING_LOAD * len(self._larger.slots):
            self._larger = table_of(zeros((int(needed / _NEW_LOAD),), np.uint32))
            self._claimed = self._moved = 0
        room = int(_FULL_LOAD * size) - needed
        # A table that was saved during a rehash starts it again with less room left, so it must move faster.
        moves = adding * max(_MOVES_PER_ADDITION, 2 * (count - self._moved) // max(room, 1))
        while self.grow(count, max(moves, tuning.GIL_STEP * (room < 0)), hashes) and room < 0:
            pass

    def grow(self, count: int, moves: int, hashes: Callable[[int, int], Numbers]) -> bool:
        """Do one step of the rehash, if one is under way. Returns whether more steps are needed."""
        if (larger := self._larger) is None:
            return False
        # Fault the pages in gradually first. The first few moves would otherwise touch all of them at once.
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
