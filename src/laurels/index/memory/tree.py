"""A counted B+tree of members, in the order of their keys.

Keys compare by group, score, tiebreaks, time and player: less ranks higher, and players compare by the
bytes of their ids. The group is the segment, and then the count of parts where more rank higher.

A key is stored once, in the member's own columns. Leaves hold only member numbers, and each
member knows its leaf; so a rank is a walk up that adds the counts to the left, and compares nothing:

    branch   counts [3, 2]          member 4 is in slot 1 of the second leaf:
    leaves   [7 0 2] [5 4]          1 + 3 members are ahead of it

Only branches copy keys: `lows` of a child is a key that nothing in that child is below. Taking a member
out compares nothing either, so its key may change first. A node splits as soon as it is full. Small
leaves merge; a branch is freed only once it is empty, since branches are few.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from laurels.index.ids import Ids, sorts_before
from laurels.index.number_table import Numbering, key_of
from laurels.rules.fold import score_of
from laurels.rules.kernels import (
    deferred_entry,
    hint,
    int64,
    kernel,
    long_deferred_entry,
    prefetch,
)
from laurels.rules.records import NONE, Numbers, Records
from laurels.rules.values import word

Ints = NDArray[np.int32]
Key = tuple[int, int, int, int, int, Numbers]
"""Group, score, the first word of the tiebreaks, time, player, and the finer words."""
KEY_NUMBERS = 5
GROUP_BITS = 32

# A free node's `parent` is the next free one.
NODE = np.dtype([("size", np.int32), ("parent", np.int32)])
POOL = np.dtype([("made", np.int64), ("free", np.int64)])
LEAVES, BRANCHES = 0, 1
TOP = np.dtype([("root", np.int64), ("height", np.int64), ("size", np.int64)])
NOT_IN_TREE = 0
REGION_BITS = 18
_CACHE_LINE = 64
NO_EXTRAS = np.zeros((1, 1), np.int64)


class Tree(NamedTuple):
    leaves: Records  # NODE[leaf]
    members: Ints  # [leaf, slot]
    branches: Records  # NODE[branch]
    children: Ints  # [branch, slot]: leaves in the lowest branches, else branches
    counts: Ints  # [branch, slot], the members beneath each child
    lows: Numbers  # [branch, slot, field of the key]; not read for slot 0
    leaf_of: Ints  # [member], the leaf plus one
    pools: Records  # POOL[LEAVES or BRANCHES]
    top: Records  # TOP[1]; the root is always a branch, and `height` counts levels of branches


class Keys(NamedTuple):
    segments: Ints  # [member]; empty in the tree of a whole board
    kept: Records  # KEPT[member]
    highs: Ints  # [member], or empty
    tiebreaks: Numbers  # [member], or empty
    extras: Numbers  # [member, the outcome and then the finer words], or NO_EXTRAS
    parts: Ints  # [member]; empty unless more parts rank higher
    players: Numbering


@kernel
def key_of_member(keys: Keys, member: int) -> Key:
    segment = int64(keys.segments[member]) if len(keys.segments) else 0
    return (
        (segment << GROUP_BITS) - (int64(keys.parts[member]) if len(keys.parts) else 0),
        score_of(keys.kept, keys.highs, member),
        keys.tiebreaks[member] if len(keys.tiebreaks) else 0,
        keys.kept[member]["at"],
        key_of(keys.players, member),
        keys.extras[member if keys.extras.shape[1] > 1 else 0][1:],
    )


@kernel
def at_time(key: Key, at: int) -> Key:
    """A key to search for: it comes before all who tie with `key` from the time `at` on."""
    return key[0], key[1], key[2], at, int64(NONE), key[5]


@kernel
def compare_merit(one: Key, other: Key) -> int:
    """Negative if `one` is better. Zero if they tie, and so may share a rank."""
    if one[:3] != other[:3]:
        return -1 if one[:3] < other[:3] else 1
    for index in range(max(len(one[5]), len(other[5]))):
        if word(one[5], index) != word(other[5], index):
            return -1 if word(one[5], index) < word(other[5], index) else 1
    return 0


@kernel
def precedes(ids: Ids, one: Key, other: Key) -> bool:
    """Whether `one` sorts before `other` or equals it.

    If the player in `other` is NONE, that key comes before every member who ties with it.
    """
    order = compare_merit(one, other)
    if order:
        return order < 0
    if one[3] != other[3]:
        return one[3] < other[3]
    return other[4] != NONE and (one[4] == other[4] or sorts_before(ids, one[4], other[4]))


@kernel
def low_key(tree: Tree, branch: int, slot: int) -> Key:
    low = tree.lows[branch, slot]
    return low[0], low[1], low[2], low[3], low[4], low[KEY_NUMBERS:]


@kernel
def _set_child(tree: Tree, branch: int, slot: int, child: int, count: int, low: Key) -> None:
    tree.children[branch, slot], tree.counts[branch, slot] = child, count
    row = tree.lows[branch, slot]
    row[0], row[1], row[2], row[3], row[4] = low[:5]
    for index in range(len(row) - KEY_NUMBERS):
        row[KEY_NUMBERS + index] = word(low[5], index)


@kernel
def _move_child(tree: Tree, branch: int, slot: int, to_branch: int, to_slot: int) -> None:
    child, count = int64(tree.children[branch, slot]), int64(tree.counts[branch, slot])
    _set_child(tree, to_branch, to_slot, child, count, low_key(tree, branch, slot))


@kernel
def slot_of(row: Ints, item: int) -> int:
    slot = 0
    while row[np.uint64(slot)] != item:
        slot += 1
    return slot


@kernel
def prefetch_leaf(tree: Tree, leaf: int) -> None:
    prefetch(tree.leaves, leaf)
    for skip_bytes in range(0, tree.members.strides[0], _CACHE_LINE):
        prefetch(tree.members, leaf, skip_bytes)


@kernel
def hint_leaf(tree: Tree, leaf: int) -> None:
    hint(tree.leaves, leaf)
    for skip_bytes in range(0, tree.members.strides[0], _CACHE_LINE):
        hint(tree.members, leaf, skip_bytes)


@kernel
def _descend(tree: Tree, keys: Keys, ids: Ids, key: Key) -> tuple[int, int, int]:
    """The leaf and slot where `key` belongs, and how many members come before it."""
    node, ahead = tree.top[0]["root"], 0
    for _ in range(tree.top[0]["height"]):
        slot, beyond = 0, int64(tree.branches[node]["size"])
        while beyond - slot > 1:
            middle = (slot + beyond) // 2
            # A reinserted member may have exactly the key that a branch copied from it.
            if precedes(ids, low_key(tree, node, middle), key):
                slot = middle
            else:
                beyond = middle
        for earlier in range(slot):
            ahead += int64(tree.counts[node, earlier])
        node = int64(tree.children[node, slot])
    prefetch_leaf(tree, node)
    slot, beyond, steps = 0, int64(tree.leaves[node]["size"]), 0
    while slot < beyond:
        if steps % 3 == 0:  # Prefetch the keys that the next three steps may compare.
            for eighth in range(1, 8):
                member = int64(tree.members[node, slot + (beyond - slot) * eighth // 8])
                prefetch(keys.kept, member)
                prefetch(keys.highs, member)
        steps += 1
        middle = (slot + beyond) // 2
        if precedes(ids, key_of_member(keys, int64(tree.members[node, middle])), key):
            slot = middle + 1
        else:
            beyond = middle
    return node, slot, ahead + slot


@kernel
def count_before(tree: Tree, keys: Keys, ids: Ids, key: Key) -> int:
    return _descend(tree, keys, ids, key)[2]


@kernel
def position_of(tree: Tree, member: int) -> int:
    leaf = int64(tree.leaf_of[member]) - 1
    prefetch_leaf(tree, leaf)
    return position_in(tree, leaf, member)


@kernel
def position_in(tree: Tree, leaf: int, member: int) -> int:
    node, ahead, branch = leaf, slot_of(tree.members[leaf], member), int64(tree.leaves[leaf]["parent"])
    while branch != NONE:
        children, counts, slot = tree.children[branch], tree.counts[branch], 0
        # An unsigned index needs no check for being negative.
        while children[np.uint64(slot)] != node:
            ahead += int64(counts[np.uint64(slot)])
            slot += 1
        node, branch = branch, int64(tree.branches[branch]["parent"])
    return ahead


@kernel
def leaf_at(tree: Tree, position: int) -> tuple[int, int]:
    """The leaf and slot of a position that the tree has."""
    node = tree.top[0]["root"]
    for _ in range(tree.top[0]["height"]):
        slot = 0
        while position >= tree.counts[node, slot]:
            position -= int64(tree.counts[node, slot])
            slot += 1
        node = int64(tree.children[node, slot])
    return node, position


@kernel
def member_at(tree: Tree, position: int) -> int:
    """The member at a ranking position, or NONE past either end."""
    if not 0 <= position < tree.top[0]["size"]:
        return NONE
    leaf, slot = leaf_at(tree, position)
    return int64(tree.members[leaf, slot])


@kernel
def fill_from(tree: Tree, position: int, members: Numbers) -> None:
    """Fill `members` with those from `position` on. The tree must have that many."""
    filled = 0
    while filled < len(members):
        node, skip = leaf_at(tree, position + filled)
        for slot in range(skip, min(tree.leaves[node]["size"], skip + len(members) - filled)):
            members[filled] = tree.members[node, slot]
            filled += 1


@deferred_entry
def select(tree: Tree, position: int, members: Numbers) -> None:
    fill_from(tree, position, members)


@kernel
def _allocate_node(pool: np.void, nodes: Records) -> int:
    node: int = pool["free"]
    if node == NONE:
        node = pool["made"]
        pool["made"] += 1
    else:
        pool["free"] = nodes[node]["parent"]
    return node


@kernel
def _free_node(pool: np.void, nodes: Records, node: int) -> None:
    nodes[node]["parent"], pool["free"] = pool["free"], node


@kernel
def _count_upward(tree: Tree, leaf: int, change: int) -> None:
    node, branch = leaf, int64(tree.leaves[leaf]["parent"])
    while branch != NONE:
        tree.counts[branch, slot_of(tree.children[branch], node)] += change
        node, branch = branch, int64(tree.branches[branch]["parent"])
    tree.top[0]["size"] += change


@kernel
def _move_members(tree: Tree, leaf: int, first: int, to_leaf: int) -> int:
    """Append the leaf's members from slot `first` on to another leaf. Returns how many."""
    count, end = int64(tree.leaves[leaf]["size"]) - first, int64(tree.leaves[to_leaf]["size"])
    for index in range(count):
        member = tree.members[leaf, first + index]
        tree.members[to_leaf, end + index], tree.leaf_of[member] = member, to_leaf + 1
    tree.leaves[leaf]["size"], tree.leaves[to_leaf]["size"] = first, end + count
    return count


@kernel
def has_room(tree: Tree) -> bool:
    """Whether one more insertion is sure to find the nodes that it may need."""
    leaves = min(len(tree.leaves), len(tree.members))
    branches = min(len(tree.branches), len(tree.children), len(tree.counts), len(tree.lows))
    return bool(
        tree.pools[LEAVES]["made"] < leaves
        and tree.pools[BRANCHES]["made"] + tree.top[0]["height"] < branches
    )


@kernel
def insert(tree: Tree, keys: Keys, ids: Ids, member: int) -> None:
    leaf, slot, _ = _descend(tree, keys, ids, key_of_member(keys, member))
    size = int64(tree.leaves[leaf]["size"])
    for moved in range(size, slot, -1):
        tree.members[leaf, moved] = tree.members[leaf, moved - 1]
    tree.members[leaf, slot], tree.leaf_of[member], tree.leaves[leaf]["size"] = member, leaf + 1, size + 1
    _count_upward(tree, leaf, int64(1))
    if size + 1 == tree.members.shape[1]:
        right = _allocate_node(tree.pools[LEAVES], tree.leaves)
        tree.leaves[right]["size"] = 0
        count = _move_members(tree, leaf, (size + 1) // 2, right)
        _add_sibling(tree, leaf, right, count, key_of_member(keys, int64(tree.members[right, 0])))


@kernel
def _add_sibling(tree: Tree, left: int, right: int, count: int, low: Key) -> None:
    """Link a leaf that took `count` members from the one on its left, splitting branches as they fill."""
    top, nodes = tree.top[0], tree.leaves
    while True:
        branch = int64(nodes[left]["parent"])
        if branch == NONE:
            branch = top["root"] = _allocate_node(tree.pools[BRANCHES], tree.branches)
            top["height"] += 1
            tree.branches[branch]["size"], tree.branches[branch]["parent"] = 1, NONE
            _set_child(tree, branch, int64(0), left, top["size"], low)
            nodes[left]["parent"] = branch
        slot, size = slot_of(tree.children[branch], left), int64(tree.branches[branch]["size"]) + 1
        for moved in range(size - 1, slot + 1, -1):
            _move_child(tree, branch, moved - 1, branch, moved)
        _set_child(tree, branch, slot + 1, right, count, low)
        tree.counts[branch, slot] -= count
        tree.branches[branch]["size"], nodes[right]["parent"] = size, branch
        if size < tree.children.shape[1]:
            return
        left, right, half, count = branch, _allocate_node(tree.pools[BRANCHES], tree.branches), size // 2, 0
        for moved in range(half, size):
            _move_child(tree, left, moved, right, moved - half)
            nodes[tree.children[left, moved]]["parent"] = right
            count += int64(tree.counts[left, moved])
        tree.branches[left]["size"], tree.branches[right]["size"] = half, size - half
        low, nodes = low_key(tree, left, half), tree.branches


@kernel
def remove(tree: Tree, member: int) -> None:
    leaf = int64(tree.leaf_of[member]) - 1
    prefetch_leaf(tree, leaf)
    size, slots = int64(tree.leaves[leaf]["size"]) - 1, tree.members.shape[1]
    for moved in range(slot_of(tree.members[leaf], member), size):
        tree.members[leaf, moved] = tree.members[leaf, moved + 1]
    tree.leaves[leaf]["size"], tree.leaf_of[member] = size, NOT_IN_TREE
    _count_upward(tree, leaf, int64(-1))
    if size > slots // 3 or tree.top[0]["size"] == 0:
        return
    if size == 0:
        _unlink(tree, leaf)
        return
    branch = int64(tree.leaves[leaf]["parent"])
    slot = max(slot_of(tree.children[branch], leaf), 1)
    if (
        slot < tree.branches[branch]["size"]
        and tree.counts[branch, slot - 1] + tree.counts[branch, slot] < slots
    ):
        left, right = int64(tree.children[branch, slot - 1]), int64(tree.children[branch, slot])
        tree.counts[branch, slot - 1] += _move_members(tree, right, int64(0), left)
        _unlink(tree, right)


@kernel
def _unlink(tree: Tree, leaf: int) -> None:
    """Free an empty leaf, and the branches that had nothing else."""
    node, branch = leaf, int64(tree.leaves[leaf]["parent"])
    _free_node(tree.pools[LEAVES], tree.leaves, leaf)
    while tree.branches[branch]["size"] == 1:
        node, branch = branch, int64(tree.branches[branch]["parent"])
        _free_node(tree.pools[BRANCHES], tree.branches, node)
    tree.branches[branch]["size"] -= 1
    for moved in range(slot_of(tree.children[branch], node), tree.branches[branch]["size"]):
        _move_child(tree, branch, moved + 1, branch, moved)


@long_deferred_entry
def point_to_leaves(leaf_of: Ints, members: Ints, per_leaf: int, scratch: Numbers, ends: Numbers) -> None:
    """Record each member's leaf in `leaf_of`, for a new tree.

    Members are taken in batches, and each batch is sorted by memory region to avoid TLB misses.
    """
    for first in range(0, len(members), len(scratch)):
        batch = members[first : first + len(scratch)]
        ends[:] = 0
        for member in batch:
            ends[np.uint64((member >> REGION_BITS) + 1)] += 1
        for region in range(1, len(ends)):
            ends[region] += ends[region - 1]
        leaf, slot = divmod(first, per_leaf)
        for member in batch:
            place = np.uint64(member >> REGION_BITS)
            scratch[np.uint64(ends[place])] = int64(member) << 32 | leaf + 1
            ends[place] += 1
            leaf, slot = (leaf, slot + 1) if slot + 1 < per_leaf else (leaf + 1, 0)
        for pair in scratch[: len(batch)]:
            leaf_of[np.uint64(pair >> 32)] = pair & 0xFFFFFFFF


@long_deferred_entry
def build(tree: Tree, keys: Keys, members: Ints, per_leaf: int, per_branch: int) -> None:
    """Fill a new tree from the bottom up with `members`, which are in order. `point_to_leaves` comes next."""
    count = max(1, -(-len(members) // per_leaf))
    for leaf in range(count):
        some = members[leaf * per_leaf : (leaf + 1) * per_leaf]
        for slot in range(len(some)):
            tree.members[leaf, slot] = some[slot]
        tree.leaves[leaf]["size"] = len(some)
    top, first, made = tree.top[0], 0, 0
    tree.pools[LEAVES]["made"] = count
    while top["height"] == 0 or count > 1:
        for index in range(count):
            child, branch, slot = first + index, made + index // per_branch, index % per_branch
            if top["height"] == 0:
                beneath, tree.leaves[child]["parent"] = int64(tree.leaves[child]["size"]), branch
                low = low_key(tree, branch, slot)  # An empty tree has no key to copy.
                if beneath:
                    low = key_of_member(keys, int64(members[child * per_leaf]))
            else:
                beneath, tree.branches[child]["parent"] = int64(tree.counts[child].sum()), branch
                low = low_key(tree, child, int64(0))
            _set_child(tree, branch, slot, child, beneath, low)
            tree.branches[branch]["size"] += 1
        first, count = made, -(-count // per_branch)
        made += count
        top["height"] += 1
    top["root"], top["size"], tree.branches[first]["parent"] = first, len(members), NONE
    tree.pools[BRANCHES]["made"] = made
    tree.pools[LEAVES]["free"] = tree.pools[BRANCHES]["free"] = NONE
