"""Checks a tree's invariants for `verify`, a range at a time. Every node number is bounds-checked."""

from laurels.index.ids import RETIRED, Ids
from laurels.index.memory.order import Order
from laurels.index.memory.tree import Key, Keys, Tree, compare_merit, key_of_member, low_key, precedes
from laurels.rules.kernels import entry, kernel

_VALID, _BAD_LINK, _BAD_COUNT, _BAD_BOUND, _BAD_ORDER = range(5)
_FAULTS = {
    _BAD_LINK: "a node and its parent disagree",
    _BAD_COUNT: "a branch miscounts",
    _BAD_BOUND: "a key is outside its branch's bounds",
    _BAD_ORDER: "keys are out of order",
}


@kernel
def _is_erased_tie(ids: Ids, one: Key, other: Key) -> bool:
    """An erased player's place in an exact tie does not follow from their id."""
    is_tie = compare_merit(one, other) == 0 and one[3] == other[3]
    return is_tie and bool((ids.flags[one[4]] | ids.flags[other[4]]) & RETIRED)


@kernel
def _is_misplaced(ids: Ids, later: Key, earlier: Key) -> bool:
    return precedes(ids, later, earlier) and not _is_erased_tie(ids, later, earlier)


@kernel
def _is_below(ids: Ids, key: Key, low: Key) -> bool:
    return not precedes(ids, low, key) and not _is_erased_tie(ids, low, key)


@kernel
def _check_leaf_at(tree: Tree, keys: Keys, ids: Ids, position: int) -> tuple[int, int]:
    """Checks the path down to a position's leaf too. Returns the fault, and the position after the leaf."""
    node, parent, count, start = tree.top[0]["root"], -1, tree.top[0]["size"], 0
    # The nearest bounds on either side, as (branch, slot). Slot 0 stands for none.
    low = high = (0, 0)
    for _ in range(tree.top[0]["height"]):
        if not 0 <= node < len(tree.branches) or tree.branches[node]["parent"] != parent:
            return _BAD_LINK, position
        size = int(tree.branches[node]["size"])
        if not 0 < size <= tree.counts.shape[1]:
            return _BAD_COUNT, position
        for slot in range(size):
            count -= tree.counts[node, slot]
        if count:
            return _BAD_COUNT, position
        slot = 0
        while slot < size - 1 and start + tree.counts[node, slot] <= position:
            start += tree.counts[node, slot]
            slot += 1
        low = (node, slot) if slot else low
        high = (node, slot + 1) if slot + 1 < size else high
        node, parent, count = int(tree.children[node, slot]), node, int(tree.counts[node, slot])
    if not 0 <= node < len(tree.leaves) or tree.leaves[node]["parent"] != parent:
        return _BAD_LINK, position
    if tree.leaves[node]["size"] != count or not 0 < count <= tree.members.shape[1]:
        return _BAD_COUNT, position
    for slot in range(count):
        member = int(tree.members[node, slot])
        if not 0 <= member < len(tree.leaf_of) or tree.leaf_of[member] != node + 1:
            return _BAD_LINK, position
        key = key_of_member(keys, member)
        if slot and _is_misplaced(ids, key, key_of_member(keys, int(tree.members[node, slot - 1]))):
            return _BAD_ORDER, position
        if slot == 0 and low[1] and _is_below(ids, key, low_key(tree, *low)):
            return _BAD_BOUND, position
        if slot == count - 1 and high[1] and _is_misplaced(ids, low_key(tree, *high), key):
            return _BAD_BOUND, position
    return _VALID, start + count


@entry
def _check(tree: Tree, keys: Keys, ids: Ids, position: int, stop: int) -> tuple[int, int]:
    fault = _VALID
    while fault == _VALID and position < min(stop, tree.top[0]["size"]):
        fault, position = _check_leaf_at(tree, keys, ids, position)
    return fault, position


def fault_in(order: Order, ids: Ids, start: int, stop: int) -> str | None:
    """Describe the first fault among the members from position `start` to `stop`, if there is one."""
    fault, position = _check(order.tree, order.keys, ids, start, stop)
    return f"{_FAULTS[fault]} at position {position:,}" if fault else None
