"""Ranking small groups of players among themselves, as a league needs.

A group is sorted when it is read, from the keys that the ranking holds anyway. So groups cost a report
nothing, and need no tree of their own.
"""

from laurels.index.memory.tree import Keys, Tree, compare_merit, key_of_member, position_of
from laurels.rules.kernels import int64, kernel
from laurels.rules.records import Numbers


@kernel
def _is_ahead(tree: Tree, keys: Keys, member: int, other: int) -> bool:
    one, another = key_of_member(keys, member), key_of_member(keys, other)
    order = compare_merit(one, another)
    if order:
        return order < 0
    if one[3] != another[3]:
        return one[3] < another[3]
    # Ids decide, but an erased player's is gone. The tree still has the order.
    return position_of(tree, member) < position_of(tree, other)


@kernel
def insert_in_order(
    tree: Tree, keys: Keys, members: Numbers, scores: Numbers, seats: Numbers, count: int, seat: int
) -> None:
    """Adds `seat` to the first `count` of `seats`, which are in rank order. The others are by seat."""
    low, high, score = int64(0), count, scores[seat]
    while low < high:
        middle = (low + high) >> 1
        other = seats[middle]
        if score != scores[other] and not len(keys.parts):
            is_ahead = score < scores[other]
        else:
            is_ahead = _is_ahead(tree, keys, members[seat], members[other])
        low, high = (low, middle) if is_ahead else (middle + 1, high)
    for place in range(count, low, -1):
        seats[place] = seats[place - 1]
    seats[low] = seat
