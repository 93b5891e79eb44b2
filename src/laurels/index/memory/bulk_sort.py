"""Sorts many members at once, which is far faster than inserting them one by one."""

import numpy as np
from numpy.typing import NDArray

from laurels.index.ids import Ids, sorts_before, start_of
from laurels.index.memory.tree import NO_EXTRAS, Key, Keys, compare_merit, key_of_member
from laurels.index.number_table import NumberTable, key_of
from laurels.rules.fold import KEPT, scores_of
from laurels.rules.kernels import HINT_LEAD, hint, int64, kernel, long_deferred_entry, long_entry
from laurels.rules.records import Numbers

_LARGE_TIE = 128
_WORD_BYTES = 7  # Each takes nine bits, so that the end of an id sorts before any byte.
_NO_WORDS = np.zeros(0, np.int64)


def sorted_by(items: Numbers, values: Numbers) -> Numbers:
    """A stable sort of `items` by `values`.

    NumPy's `sort` is several times faster than its `argsort`. So this is a radix sort, where each pass packs
    a digit of the value with the item's index into one integer, and sorts those.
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
    """Sorts by the least significant field first. Ids are compared only where all other fields tie."""
    for column in (keys.kept["at"], *keys.extras.T[:0:-1], keys.tiebreaks):
        if len(column):
            members = sorted_by(members, column[members])
    members = sorted_by(members, scores_of(keys.kept, keys.highs, members))
    if len(keys.parts):
        members = sorted_by(members, -keys.parts[members].astype(np.int64))
    _order_ties(keys, ids, members, _NO_WORDS)
    return members


def in_text_order(ids: Ids, numbers: Numbers, groups: Numbers) -> Numbers:
    """The places in `numbers`, by their `groups` and then by their texts."""
    numbering = NumberTable().numbering._replace(keys=numbers.astype(np.int32))
    none = np.zeros(0, np.int32)
    keys = Keys(none, np.zeros(len(numbers), KEPT), none, groups, NO_EXTRAS, none, numbering)
    return in_rank_order(keys, ids, np.arange(len(numbers)))


def _order_ties(keys: Keys, ids: Ids, members: Numbers, words: Numbers) -> None:
    """Order tied members by id. Comparing ids is slow, so a large tie is radix-sorted."""
    large_ties = np.empty((len(members) // _LARGE_TIE, 2), np.int64)
    count = _order_small_ties(keys, ids, members, words, np.empty(_LARGE_TIE, np.int32), large_ties)
    for start, stop in large_ties[:count].tolist():
        tied, words = members[start:stop], np.empty(stop - start, np.int64)
        _read_words(keys, ids, tied, words)
        order = sorted_by(np.arange(len(tied)), words)
        tied[:] = tied[order]
        _order_ties(keys, ids, tied, words[order])


@long_deferred_entry
def _order_small_ties(
    keys: Keys, ids: Ids, members: Numbers, words: Numbers, spare: NDArray[np.int32], large_ties: Numbers
) -> int:
    """Merge-sort the small ties by id, and list the ranges of the large ones. Returns their count.

    Members tie if their `words` are equal or, when `words` is empty, if their keys are.
    """
    start = count = 0
    while start < len(members):
        if start + 4 * HINT_LEAD < len(members):
            hint(keys.kept, members[start + 4 * HINT_LEAD])
        tied, stop = key_of_member(keys, members[start]), start + 1
        while stop < len(members) and (
            words[stop] == words[start] if len(words) else _is_tied(key_of_member(keys, members[stop]), tied)
        ):
            stop += 1
        if stop - start >= _LARGE_TIE:
            large_ties[count, 0], large_ties[count, 1] = start, stop
            count += 1
        else:
            width = 1
            while width < stop - start:
                for left in range(start, stop - width, 2 * width):
                    _merge(keys, ids, members[left : min(left + 2 * width, stop)], int64(width), spare)
                width *= 2
        start = stop
    return count


@kernel
def _is_tied(one: Key, other: Key) -> bool:
    return one[3] == other[3] and not compare_merit(one, other)


@long_entry
def _read_words(keys: Keys, ids: Ids, members: Numbers, words: Numbers) -> None:
    """Fill `words` with sort keys from the first bytes after the ids' common prefix. Not all are equal."""
    reference = key_of(keys.players, members[0])
    reference_start = start_of(ids, reference)
    shared = longest = start_of(ids, reference + 1) - reference_start
    for member in members:
        player = key_of(keys.players, member)
        start = start_of(ids, player)
        length = start_of(ids, player + 1) - start
        shared, longest = min(shared, length), max(longest, length)
        difference = 0
        for index in range(shared):  # With no early exit, so that it is compiled to vector instructions.
            difference |= int64(
                ids.arena[np.uint64(start + index)] ^ ids.arena[np.uint64(reference_start + index)]
            )
        if difference:
            shared = 0
            while ids.arena[start + shared] == ids.arena[reference_start + shared]:
                shared += 1
    for index in range(len(members)):
        player = key_of(keys.players, members[index])
        start, stop = start_of(ids, player) + shared, start_of(ids, player + 1)
        word = 0
        for place in range(start, start + _WORD_BYTES):
            word = word << 9 | (int64(ids.arena[place]) + 1 if place < stop else 0)
        # Ids are equal only if one was erased and reused. Player numbers then decide.
        words[index] = word if longest > shared else player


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
