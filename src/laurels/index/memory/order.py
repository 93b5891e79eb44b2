"""One tree over a ranking's members: all of them, or grouped by the segments of an attribute."""

from collections.abc import Callable, Iterator

import numpy as np

from laurels.index import tuning
from laurels.index.arrays import roomy, with_room, zeros
from laurels.index.ids import Ids
from laurels.index.memory import levels
from laurels.index.memory import tree as trees
from laurels.index.memory.bulk_sort import sorted_by
from laurels.index.memory.tree import (
    BRANCHES,
    KEY_NUMBERS,
    LEAVES,
    NODE,
    NOT_IN_TREE,
    POOL,
    TOP,
    Ints,
    Key,
    Keys,
    Tree,
)
from laurels.index.number_table import Numbering, NumberTable, number_of
from laurels.index.players import Players
from laurels.rules.fold import score_of
from laurels.rules.kernels import deferred_entry, entry, int64, kernel, prefetch
from laurels.rules.records import NONE, Numbers, Records
from laurels.rules.values import Fold

# A segment's sum is `high * 2**32 + low`, since it need not fit in 64 bits.
TOTAL = np.dtype([("players", np.int64), ("high", np.int64), ("low", np.int64)])
# Nearly full, to save memory, but with room for a few insertions before the first split.
_BUILT_FULLNESS = 15 / 16
# Listing a member costs far less than looking one up.
_WALKED_STEPS = 16

ValuesOf = Callable[[Numbers], Numbers]


@kernel
def _add_to_total(totals: Records, keys: Keys, member: int, score: int, sign: int) -> None:
    if len(keys.segments):
        total = totals[keys.segments[member]]
        total["players"] += sign
        total["high"] += sign * (score >> 32)
        total["low"] += sign * (score & 0xFFFFFFFF)


@entry
def _add_all_to_totals(totals: Records, keys: Keys, members: Numbers) -> None:
    for member in members:
        _add_to_total(totals, keys, member, score_of(keys.kept, keys.highs, member), int64(1))


@deferred_entry
def _remove_all(tree: Tree, keys: Keys, totals: Records, members: Numbers, old_scores: Numbers) -> None:
    for member in members:
        prefetch(tree.leaf_of, member)
    for member in members:
        trees.prefetch_leaf(tree, int64(tree.leaf_of[member]) - 1)
    for index in range(len(members)):
        if tree.leaf_of[members[index]] != NOT_IN_TREE:
            trees.remove(tree, members[index])
            _add_to_total(totals, keys, members[index], old_scores[index], int64(-1))


@deferred_entry
def _insert_all(
    tree: Tree, keys: Keys, totals: Records, ids: Ids, members: Numbers, segments: Numbers, start: int
) -> tuple[int, int]:
    """Insert from `start` until the tree runs out of nodes. Returns the next index and the tree's size."""
    while start < len(members) and trees.has_room(tree):
        member = members[start]
        if segments[start] != NONE:
            if len(keys.segments):
                keys.segments[member] = segments[start]
            trees.insert(tree, keys, ids, member)
            _add_to_total(totals, keys, member, score_of(keys.kept, keys.highs, member), int64(1))
        start += 1
    return start, tree.top[0]["size"]


@entry
def _find_segment(segments: Numbering, totals: Records, value: int) -> tuple[int, int]:
    segment = number_of(segments, value)
    return segment, 0 if segment == NONE else totals[segment]["players"]


@entry
def _position_at(tree: Tree, keys: Keys, ids: Ids, key: Key) -> int:
    return trees.count_before(tree, keys, ids, key)


@entry
def _key(keys: Keys, member: int) -> tuple[int, int, int, int, int]:
    return trees.key_of_member(keys, member)[:5]


@entry
def _select_firsts(tree: Tree, starts: Numbers, sizes: Numbers, members: Numbers) -> None:
    filled = 0
    for index in range(len(starts)):
        trees.fill_from(tree, starts[index], members[filled : filled + sizes[index]])
        filled += sizes[index]


class Order:
    """A tree with a total for each segment.

    `values` and `values_of` give each member's attribute value, or NONE to leave that member out. The order
    of a whole board has no attribute, and uses the value zero for every ranked member.
    """

    def __init__(
        self, fold: Fold, keys: Keys, rows: int, members: Ints, values_of: ValuesOf | None = None
    ) -> None:
        """`members` are in rank order, and all are numbered below `rows`."""
        self.segments = NumberTable()
        self.totals: Records = np.zeros(0, TOTAL)
        self.keys = keys
        if values_of:
            self.keys = keys._replace(segments=roomy((rows + 1,), np.int32))
            members = self._grouped(rows, members, values_of)
        self.tree = _built(fold, self.keys, rows, members)
        self.levels = None
        if fold.dense:
            self.levels = _built(fold, self.keys, rows, levels.one_of_each(self.keys, members))
        self.size = len(members)

    def use(self, keys: Keys, rows: int) -> None:
        """Switch to the ranking's columns after they have been reallocated, with room for `rows` members."""
        grouped = len(self.keys.segments)
        self.keys = Keys(with_room(self.keys.segments, rows), *keys[1:]) if grouped else keys
        if rows > len(self.tree.leaf_of):
            self.tree = self.tree._replace(leaf_of=with_room(self.tree.leaf_of, rows))
        if self.levels and rows > len(self.levels.leaf_of):
            self.levels = self.levels._replace(leaf_of=with_room(self.levels.leaf_of, rows))

    def move(self, ids: Ids, members: Numbers, old_scores: Numbers, values: Numbers) -> bool:
        """Reposition members whose keys have changed. No member may be listed twice.

        Returns whether its size or its arrays have changed.
        """
        size, tree, level_tree = self.size, self.tree, self.levels
        segments = self._segments_of(values) if len(self.keys.segments) else values
        if self.levels:
            neighbours = np.empty((len(members), 2), np.int64)
            levels.remove_all(self.tree, self.levels, members, neighbours)
        # Remove them all first, or an insertion could compare with a member who is out of order.
        _remove_all(self.tree, self.keys, self.totals, members, old_scores)
        done, self.size = _insert_all(self.tree, self.keys, self.totals, ids, members, segments, 0)
        while done < len(members):
            self.tree = _with_more_nodes(self.tree)
            done, self.size = _insert_all(self.tree, self.keys, self.totals, ids, members, segments, done)
        if self.levels:
            done, others = 0, np.concatenate([members, neighbours.ravel()])
            while (done := levels.insert_missing(self.tree, self.levels, self.keys, ids, others, done)) < len(
                others
            ):
                self.levels = _with_more_nodes(self.levels)
        return size != self.size or tree is not self.tree or level_tree is not self.levels

    def best_of_each(self, most: int) -> Numbers:
        """The first `most` members of each segment, in the tree's order."""
        sizes = self.totals["players"][: self.segments.count]
        taken = np.minimum(sizes, most)
        _select_firsts(self.tree, sizes.cumsum() - sizes, taken, members := np.empty(taken.sum(), np.int64))
        return members

    def segment(self, value: int) -> tuple[int, int]:
        """The number that this tree gives a value, or NONE, and how many members have it."""
        return _find_segment(self.segments.numbering, self.totals, value)

    def values_of(self, members: Numbers) -> Numbers:
        """The values under which members are now placed."""
        placed = self.tree.leaf_of[members] != NOT_IN_TREE
        if not len(self.keys.segments):
            return np.where(placed, 0, NONE)
        return np.where(placed, self.segments.keys_of(self.keys.segments[members].astype(np.int64)), NONE)

    def members(self, position: int, count: int) -> Numbers:
        members = np.empty(count, np.int64)
        for start in range(0, count, tuning.GIL_STEP):
            trees.select(self.tree, position + start, members[start : start + tuning.GIL_STEP])
        return members

    def walk(self, players: Players) -> Iterator[Numbers]:
        """The members in order, locking for each piece. One who moves meanwhile may be missed or repeated."""
        key: Key = -(2**63), 0, 0, 0, NONE, trees.NO_EXTRAS[0, 1:]
        more, step = True, _WALKED_STEPS * tuning.GIL_STEP
        while more:
            with players.lock:
                position = _position_at(self.tree, self.keys, players.table.ids, key)
                members = self.members(position, min(step + 1, self.size - position))
                if len(members):
                    last, extras = members.item(-1), self.keys.extras
                    key = *_key(self.keys, last), extras[last if extras.shape[1] > 1 else 0, 1:].copy()
            more = len(members) > step
            yield members[:step]

    def _grouped(self, rows: int, members: Ints, values_of: ValuesOf) -> Ints:
        """Gives the members their segments, adds up the totals, and returns the members by segment.

        It goes row by row, since in rank order every look-up would miss the processor's cache.
        """
        is_wanted = np.zeros(rows, np.bool_)
        is_wanted[members] = True
        for start in range(0, rows, tuning.GIL_STEP):
            some = start + np.flatnonzero(is_wanted[start : start + tuning.GIL_STEP])
            values = values_of(some)
            is_wanted[some] = has_value = values != NONE
            some, values = some[has_value], values[has_value]
            self.keys.segments[some] = self._segments_of(values)
            _add_all_to_totals(self.totals, self.keys, some)
        wanted = members[is_wanted[members]]
        return sorted_by(wanted.astype(np.int64), self.keys.segments[wanted].astype(np.int64)).astype(
            np.int32
        )

    def _segments_of(self, values: Numbers) -> Numbers:
        segments = self.segments.add(values)
        self.totals = with_room(self.totals, self.segments.count)
        return segments


def _with_more_nodes(tree: Tree) -> Tree:
    branches = int(tree.pools[BRANCHES]["made"] + tree.top[0]["height"]) + 1
    return _with_nodes(tree, int(tree.pools[LEAVES]["made"]) + 1, branches)


def _with_nodes(tree: Tree, leaves: int, branches: int) -> Tree:
    return tree._replace(
        leaves=with_room(tree.leaves, leaves),
        members=with_room(tree.members, leaves),
        branches=with_room(tree.branches, branches),
        children=with_room(tree.children, branches),
        counts=with_room(tree.counts, branches),
        lows=with_room(tree.lows, branches),
    )


def _built(fold: Fold, keys: Keys, rows: int, members: Ints) -> Tree:
    leaf_slots, branch_slots = tuning.LEAF_SLOTS, tuning.BRANCH_SLOTS
    per_leaf, per_branch = int(leaf_slots * _BUILT_FULLNESS), int(branch_slots * _BUILT_FULLNESS)
    empty = Tree(
        leaves=np.zeros(0, NODE),
        members=np.zeros((0, leaf_slots), np.int32),
        branches=np.zeros(0, NODE),
        children=np.zeros((0, branch_slots), np.int32),
        counts=np.zeros((0, branch_slots), np.int32),
        lows=np.zeros((0, branch_slots, KEY_NUMBERS + fold.finer_words), np.int64),
        leaf_of=roomy((rows,), np.int32),
        pools=np.zeros(2, POOL),
        top=np.zeros(1, TOP),
    )
    leaves = len(members) // per_leaf + 1
    tree = _with_nodes(empty, leaves, leaves // (per_branch - 1) + leaves.bit_length())
    trees.build(tree, keys, members, per_leaf, per_branch)
    scratch = zeros((min(len(members) + 1, 512 * tuning.GIL_STEP),), np.int64)
    ends = np.empty((rows >> trees.REGION_BITS) + 2, np.int64)
    trees.point_to_leaves(tree.leaf_of, members, per_leaf, scratch, ends)
    return tree
