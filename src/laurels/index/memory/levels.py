"""For dense ranks: a second tree, which holds one member of each set of ties.

A dense rank is 1 plus the number of that tree's members who are better.
"""

import numpy as np

from laurels.index.ids import Ids
from laurels.index.memory import tree as trees
from laurels.index.memory.tree import NOT_IN_TREE, Ints, Keys, Tree, at_time, compare_merit, key_of_member
from laurels.rules.kernels import entry, int64, kernel, long_entry
from laurels.rules.records import EARLIEST, NONE, Numbers


@long_entry
def _keep_firsts(keys: Keys, members: Ints, firsts: Ints) -> int:
    count = 0
    for member in members:
        key = key_of_member(keys, int64(member))
        if not count or compare_merit(key_of_member(keys, int64(firsts[count - 1])), key):
            firsts[count] = member
            count += 1
    return count


def one_of_each(keys: Keys, members: Ints) -> Ints:
    """The first of each set of ties among `members`, who are in order."""
    firsts = np.empty_like(members)
    return firsts[: _keep_firsts(keys, members, firsts)]


@kernel
def levels_before(levels: Tree, keys: Keys, ids: Ids, member: int) -> int:
    if levels.leaf_of[member] != NOT_IN_TREE:
        return trees.position_of(levels, member)
    return trees.count_before(levels, keys, ids, at_time(key_of_member(keys, member), int64(EARLIEST)))


@entry
def remove_all(tree: Tree, levels: Tree, members: Numbers, neighbours: Numbers) -> None:
    """Remove `members` from `levels`, and put the members on either side of each in `neighbours`.

    `members` must still be in `tree`. If a group of ties loses the member who stood for it in `levels`,
    and has other members, one of them is among those neighbours.
    """
    for index in range(len(members)):
        neighbours[index, 0] = neighbours[index, 1] = NONE
        if levels.leaf_of[members[index]] != NOT_IN_TREE:
            trees.remove(levels, members[index])
        if tree.leaf_of[members[index]] != NOT_IN_TREE:
            position = trees.position_of(tree, members[index])
            neighbours[index, 0] = trees.member_at(tree, position - 1)
            neighbours[index, 1] = trees.member_at(tree, position + 1)


@entry
def insert_missing(tree: Tree, levels: Tree, keys: Keys, ids: Ids, members: Numbers, start: int) -> int:
    """Insert those from `start` whose ties have no member, until nodes run out. Returns the next index."""
    while start < len(members) and trees.has_room(levels):
        member = members[start]
        if member != NONE and tree.leaf_of[member] != NOT_IN_TREE and levels.leaf_of[member] == NOT_IN_TREE:
            other = trees.member_at(levels, levels_before(levels, keys, ids, member))
            if other == NONE or compare_merit(key_of_member(keys, other), key_of_member(keys, member)):
                trees.insert(levels, keys, ids, member)
        start += 1
    return start
