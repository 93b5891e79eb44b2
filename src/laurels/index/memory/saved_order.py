"""The order that a ranking's file holds, which saves sorting the members who have not moved since."""

import numpy as np

from laurels.index.memory.tree import Ints
from laurels.rules.kernels import long_entry
from laurels.rules.records import Bytes, Flags, Numbers

_FILTER_BYTES = 2 << 20


@long_entry
def _keep_wanted(members: Ints, wanted: Flags, maybe_unwanted: Bytes) -> int:
    """Move the wanted members to the front, in order, and return their count.

    `maybe_unwanted` is a one-hash Bloom filter that fits in the CPU cache. It saves most reads of `wanted`.
    """
    count, mask = 0, len(maybe_unwanted) - 1
    for member in range(len(wanted)):
        if not wanted[member]:
            maybe_unwanted[member >> 3 & mask] |= 1 << (member & 7)
    for member in members:
        if not maybe_unwanted[np.uint64(member >> 3 & mask)] >> (member & 7) & 1 or wanted[member]:
            members[np.uint64(count)] = member
            count += 1
    return count


class SavedOrder:
    def __init__(self, members: Ints) -> None:
        self._members = members
        self._moved: list[Numbers] = [np.zeros(0, np.int64)]
        self._moves = 0

    def add_moved(self, members: Numbers) -> int:
        """Returns the number of moves so far."""
        self._moved.append(members.copy())  # A slice would keep its whole array alive.
        self._moves += len(members)
        return self._moves

    def unmoved(self, ranked: Flags) -> Ints:
        """The ranked members who have not moved, in rank order. Call it once."""
        moved = np.concatenate(self._moved)
        were_ranked = ranked[moved]
        ranked[moved] = False
        count = _keep_wanted(self._members, ranked, np.zeros(_FILTER_BYTES, np.uint8))
        ranked[moved] = were_ranked
        return self._members[:count]
