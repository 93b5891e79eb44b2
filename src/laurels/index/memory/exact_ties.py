"""Keeping erased players in their places among exact ties.

Members with the same score, tiebreaks and time are ordered by id. An erased player's id is gone, so the
erasure records how many of those members were ahead. If ada, bo and cy tie and bo is erased, bo's place is 1.
"""

from collections.abc import Mapping

import numpy as np

from laurels.index.ids import Ids
from laurels.index.memory.bulk_sort import in_rank_order
from laurels.index.memory.order import Order
from laurels.index.memory.tree import Keys, Tree, at_time, count_before, key_of_member
from laurels.rules.kernels import entry
from laurels.rules.records import Numbers


@entry
def _find_ties(tree: Tree, keys: Keys, ids: Ids, members: Numbers, ties: Numbers) -> None:
    for row in range(len(members)):
        key = key_of_member(keys, members[row])
        ties[row, 0] = count_before(tree, keys, ids, at_time(key, key[3]))
        ties[row, 1] = count_before(tree, keys, ids, at_time(key, key[3] + 1))


def ties_of(order: Order, ids: Ids, members: Numbers) -> Numbers:
    """The ranges of positions (start, stop) of the exact ties that these members of `order` are in."""
    ties = np.empty((len(members), 2), np.int64)
    _find_ties(order.tree, order.keys, ids, members, ties)
    return np.unique(ties[ties[:, 1] - ties[:, 0] > 1], axis=0)


def tie_in_order(keys: Keys, ids: Ids, tied: Numbers, places: Mapping[int, tuple[int, int]]) -> Numbers:
    """`places` maps each erased member to their place and player number. The others are ordered by id."""
    is_erased = np.array([member in places for member in tied.tolist()])
    members, place = in_rank_order(keys, ids, tied[~is_erased]).tolist(), -1
    for member in sorted(tied[is_erased].tolist(), key=places.__getitem__):
        members.insert(place := max(place + 1, places[member][0]), member)
    return np.array(members)
