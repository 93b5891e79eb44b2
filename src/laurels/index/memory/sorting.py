"""Putting many members in order at once, which is far quicker than inserting them one by one."""

import numpy as np
from numpy.typing import NDArray

from laurels.index.ids import Ids, sorts_before
from laurels.index.memory.tree import Keys, key_of_member
from laurels.index.numbers import key_of
from laurels.rules.kernels import int64, kernel, long_entry
from laurels.rules.records import Numbers


def sorted_by(items: Numbers, values: Numbers) -> Numbers:
    """`items` in the order of their `values`, and otherwise as they are.

    NumPy sorts plain integers several times faster than it finds their order, so each pass packs a
    digit of the value above the item's place, and sorts those.
    """
    if len(items) < 2 or (values[1:] >= values[:-1]).all():
        return items
    place_bits = len(items).bit_length()
    digits = (values - values.min()).view(np.uint64)
    while True:
        packed = digits << np.uint64(place_bits)
        packed |= np.arange(len(items), dtype=np.uint64)
        packed.sort()
        packed &= np.uint64((1 << place_bits) - 1)
        order: Numbers = packed.view(np.int64)
        items = items[order]
        digits >>= np.uint64(64 - place_bits)
        if not digits.any():
            return items
        digits = digits[order]


def in_rank_order(keys: Keys, ids: Ids, members: Numbers) -> Numbers:
    """Sorts by the least significant field first, and leaves ids to the few who tie on all the rest."""
    for column in (keys.kept["at"], keys.tiebreaks, keys.kept["score"]):
        if len(column):
            members = sorted_by(members, column[members])
    _order_ties_by_id(keys, ids, members, np.empty(len(members), np.int32))
    return members


@long_entry
def _order_ties_by_id(keys: Keys, ids: Ids, members: Numbers, spare: NDArray[np.int32]) -> None:
    start = 0
    while start < len(members):
        tied, stop = key_of_member(keys, members[start])[:4], start + 1
        while stop < len(members) and key_of_member(keys, members[stop])[:4] == tied:
            stop += 1
        width = 1
        while width < stop - start:
            for left in range(start, stop - width, 2 * width):
                _merge(keys, ids, members[left : min(left + 2 * width, stop)], int64(width), spare)
            width *= 2
        start = stop


@kernel
def _merge(keys: Keys, ids: Ids, members: Numbers, middle: int, spare: NDArray[np.int32]) -> None:
    for index in range(middle):
        spare[index] = members[index]
    left, right = 0, middle
    while left < middle:
        target, waiting = left + right - middle, int64(spare[left])
        if right < len(members) and sorts_before(
            ids, key_of(keys.players, members[right]), key_of(keys.players, waiting)
        ):
            members[target] = members[right]
            right += 1
        else:
            members[target] = waiting
            left += 1
