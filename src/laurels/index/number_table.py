"""Maps sparse integer keys to dense row numbers, such as player numbers to a ranking's members."""

import secrets
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from laurels.index import tuning
from laurels.index.arrays import with_room
from laurels.index.files import Arrays, Pieces, with_spare_rows
from laurels.index.hash_slots import EMPTY, Slots, Table, following, home, put, slots_before
from laurels.rules.kernels import HINT_LEAD, entry, hint, int64, kernel
from laurels.rules.records import NONE, Numbers

# Random, so that a caller cannot choose keys that collide.
_MULTIPLIER = secrets.randbits(63) | 1


class Numbering(NamedTuple):
    """The table as kernels see it. If `keys` is empty, each key is its own number."""

    table: Table
    keys: NDArray[np.int32]  # [number]
    multiplier: int


@kernel
def _mixed(numbering: Numbering, key: int) -> int:
    mixed = (int64(key) + 1) * numbering.multiplier
    return (mixed ^ mixed >> 29) * numbering.multiplier | 1


@kernel
def key_of(numbering: Numbering, number: int) -> int:
    return int64(numbering.keys[number]) if len(numbering.keys) else int64(number)


@kernel
def number_of(numbering: Numbering, key: int) -> int:
    if key == NONE or not len(numbering.keys):
        return key
    table = numbering.table
    slot, tag = home(table, _mixed(numbering, key))
    while table.slots[slot] != EMPTY:
        entry_plus_one = int64(table.slots[slot]) ^ tag
        if entry_plus_one <= table.number_mask and numbering.keys[entry_plus_one - 1] == key:
            return entry_plus_one - 1
        slot = following(table, slot)
    return NONE


@entry
def _number_all(numbering: Numbering, count: int, keys: Numbers, add: bool, numbers: Numbers) -> int:
    for index in range(len(keys)):
        if len(numbering.keys) and index + HINT_LEAD < len(keys):
            hint(numbering.table.slots, home(numbering.table, _mixed(numbering, keys[index + HINT_LEAD]))[0])
        key = keys[index]
        number = number_of(numbering, key)
        if not len(numbering.keys):
            count = max(count, key + 1) if add else count
        elif number == NONE and key != NONE and add:
            number, count = count, count + 1
            numbering.keys[number] = key
            put(numbering.table, _mixed(numbering, key), number)
        numbers[index] = number if number < count else NONE
    return count


@entry
def _hash_all(numbering: Numbering, start: int, hashes: Numbers) -> None:
    for index in range(len(hashes)):
        hashes[index] = _mixed(numbering, int64(numbering.keys[start + index]))


class NumberTable:
    """Maps sparse keys to dense row numbers.

    A `dense` table is the identity mapping: it stores nothing, but needs a row for every possible key.
    """

    def __init__(self, *, dense: bool = False, room: int = 0) -> None:
        """It takes `room` keys without a rehash."""
        self.count = 0
        self.dense = dense
        self._slots = Slots()
        self._slots.make_room(0, room, self._hashes)
        self.numbering = Numbering(self._slots.table, np.zeros(0 if dense else 8, np.int32), _MULTIPLIER)

    @classmethod
    def restored(cls, saved: Arrays, count: int) -> "NumberTable":
        table = cls(dense=not len(saved["keys"]))
        table.count, table._slots = count, Slots(saved["slots"])
        table.numbering = Numbering(
            table._slots.table, with_spare_rows(saved["keys"]), saved["multiplier"].item()
        )
        return table

    def to_save(self) -> Pieces:
        """A snapshot. Keys that are added while its pieces are read are left out."""
        table, keys, multiplier = self.numbering
        return {
            "keys": keys[: self.count],
            "slots": slots_before(table, self.count),
            "multiplier": np.array([multiplier]),
        }

    def find(self, keys: Numbers) -> Numbers:
        numbers = np.empty(len(keys), np.int64)
        _number_all(self.numbering, self.count, keys, False, numbers)
        return numbers

    def add(self, keys: Numbers) -> Numbers:
        """The numbers of these keys. A new key takes the next number, and NONE stays NONE."""
        if not self.dense:
            self._slots.make_room(self.count, len(keys), self._hashes)
            own_keys = with_room(self.numbering.keys, self.count + len(keys))
            if own_keys is not self.numbering.keys or self._slots.table is not self.numbering.table:
                self.numbering = Numbering(self._slots.table, own_keys, self.numbering.multiplier)
        numbers = np.empty(len(keys), np.int64)
        self.count = _number_all(self.numbering, self.count, keys, True, numbers)
        return numbers

    def grow(self) -> bool:
        """See `Slots.grow`."""
        more = self._slots.grow(self.count, tuning.GIL_STEP, self._hashes)
        if self._slots.table is not self.numbering.table:
            self.numbering = self.numbering._replace(table=self._slots.table)
        return more

    def keys_of(self, numbers: Numbers) -> Numbers:
        return numbers if self.dense else self.numbering.keys[numbers].astype(np.int64)

    def _hashes(self, start: int, stop: int) -> Numbers:
        hashes = np.empty(stop - start, np.int64)
        _hash_all(self.numbering, start, hashes)
        return hashes
