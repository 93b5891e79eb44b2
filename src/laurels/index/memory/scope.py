"""Reading a ranking: the whole of it, or one segment, which is a range of keys."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from laurels.index.bucket_sort import roughly_sorted, scratch_for
from laurels.index.ids import Ids
from laurels.index.memory.groups import insert_in_order
from laurels.index.memory.levels import levels_before
from laurels.index.memory.order import Order
from laurels.index.memory.tree import (
    GROUP_BITS,
    NOT_IN_TREE,
    Ints,
    Key,
    Keys,
    Tree,
    at_time,
    compare_merit,
    count_before,
    fill_from,
    hint_leaf,
    key_of_member,
    position_in,
    position_of,
    precedes,
    slot_of,
)
from laurels.index.number_table import key_of, number_of
from laurels.index.players import Players
from laurels.rules.fold import MISSED_DAYS, NO_RANK, SCORED, Standings, score_of
from laurels.rules.kernels import HINT_LEAD, deferred_entry, entry, hint, int64, kernel, prefetch
from laurels.rules.player_flags import HIDDEN
from laurels.rules.records import (
    EARLIEST,
    FINER_WORDS,
    LATEST,
    NONE,
    Bytes,
    Numbers,
    Records,
    taken,
    unpacker,
)
from laurels.rules.tiebreaks import WORDS
from laurels.rules.values import Fold, signed, words_from

_FIELDS = ["player", "rank", "position", "score", "tiebreak", "at", "meta", "flags"]
ROW = np.dtype([(name, np.int64) for name in _FIELDS])
"""One result of a read.

`rank` is zero for a player who has a standing but is not in this scope. `player` is NONE if there is no
standing. `meta` is the address of the report whose meta goes with the score, or zero.
"""
FINER = [f"finer{index}" for index in range(FINER_WORDS)]
WIDE_ROW = np.dtype(
    ROW.descr + [(name, np.int64) for name in ("place", "no_rank", "parts", "outcome", *FINER)]
)
"""The rows of a ranking that needs more than a ROW.

`place` is the rank that shared ties would give, where `rank` is dense. `no_rank` is set for a player who is
listed after the ranked. `parts` is zero unless more parts rank higher.
"""
Row = tuple[int, ...]

_NO_ROW = NONE, 0, NONE, 0, 0, 0, 0, 0
_LOWEST = -(2**63)
_NO_SEGMENTS = np.zeros(0, np.int64)
_UNPACKERS = {kind.itemsize: unpacker(dtype=kind) for kind in (ROW, WIDE_ROW)}


class Range(NamedTuple):
    segment: int
    members: int  # every member's number is below this
    shared: bool  # whether equal scores share a rank
    score_sign: int
    tiebreak_sign: int


class Marks(NamedTuple):
    """The columns of `Standings` that a ROW needs beside a key. Each array slows a call from Python."""

    marks: Bytes
    sources: Numbers


class Extras(NamedTuple):
    """What a WIDE_ROW needs too."""

    levels: Tree  # any tree, unless ranks are dense
    extras: Numbers
    tiebreak_signs: tuple[int, int, int, int]
    dense: bool


@kernel
def _start(tree: Tree, keys: Keys, ids: Ids, segment: int) -> int:
    if not len(keys.segments):
        return 0
    group = (segment << GROUP_BITS) - (1 << GROUP_BITS - 1)
    zero = int64(0)
    return count_before(tree, keys, ids, (group, zero, zero, zero, int64(NONE), keys.extras[0][1:]))


@kernel
def _segment_of(keys: Keys, member: int) -> int:
    return int64(keys.segments[member]) if len(keys.segments) else 0


@kernel
def _start_near(tree: Tree, keys: Keys, ids: Ids, member: int, position: int) -> int:
    """Where the member's segment starts. A small one usually starts in their leaf, which saves a search."""
    members, segment = tree.members[tree.leaf_of[member] - 1], _segment_of(keys, member)
    first = own = slot_of(members, member)
    for slot in range(max(0, first - 8), first):
        prefetch(keys.segments, int64(members[slot]))
    while first and keys.segments[members[first - 1]] == segment:
        first -= 1
    return position - (own - first) if first else _start(tree, keys, ids, segment)


@kernel
def _is_ranked(tree: Tree, within: Range, member: int) -> bool:
    return bool(0 <= member < within.members and tree.leaf_of[member] != NOT_IN_TREE)


@kernel
def _is_within(tree: Tree, keys: Keys, within: Range, member: int) -> bool:
    return _is_ranked(tree, within, member) and _segment_of(keys, member) == within.segment


@kernel
def _row(keys: Keys, standings: Marks, ids: Ids, within: Range, member: int, rank: int, position: int) -> Row:
    _, score, tiebreak, at, player, _ = key_of_member(keys, member)
    source = standings.sources[member] if len(standings.sources) else 0
    meta, flags = source >> 1 if source & 1 else 0, int64(ids.flags[player])
    return player, rank, position, score * within.score_sign, tiebreak * within.tiebreak_sign, at, meta, flags


@kernel
def _shared_rank(tree: Tree, keys: Keys, ids: Ids, member: int, start: int, position: int) -> int:
    key, leaf = key_of_member(keys, member), int64(tree.leaf_of[member]) - 1
    # If the member just ahead is better, there is no need to search.
    slot = slot_of(tree.members[leaf], member)
    if slot and compare_merit(key_of_member(keys, int64(tree.members[leaf, slot - 1])), key):
        return position + 1
    return count_before(tree, keys, ids, at_time(key, int64(EARLIEST))) - start + 1


@kernel
def _rank_at(tree: Tree, keys: Keys, ids: Ids, within: Range, start: int, member: int, position: int) -> int:
    return _shared_rank(tree, keys, ids, member, start, position) if within.shared else position + 1


@kernel
def _unranked_row(keys: Keys, standings: Marks, ids: Ids, within: Range, member: int) -> Row:
    if not 0 <= member < within.members or standings.marks[member] & (SCORED | MISSED_DAYS) != SCORED:
        return _NO_ROW
    return _row(keys, standings, ids, within, member, int64(0), int64(NONE))


@kernel
def _hint_player(tree: Tree, keys: Keys, ids: Ids, player: int) -> None:
    member = number_of(keys.players, player)
    hint(tree.leaf_of, member)
    hint(keys.kept, member)
    hint(ids.flags, player)


@kernel
def _write(row: np.void, values: Row) -> None:
    row["player"], row["rank"], row["position"], row["score"] = values[:4]
    row["tiebreak"], row["at"], row["meta"], row["flags"] = values[4:]


@kernel
def _find_row(tree: Tree, keys: Keys, standings: Marks, ids: Ids, within: Range, player: int) -> Row:
    member = number_of(keys.players, player)
    prefetch(tree.leaf_of, member)
    prefetch(keys.kept, member)
    prefetch(keys.segments, member)
    prefetch(ids.flags, player)
    if not _is_within(tree, keys, within, member):
        return _unranked_row(keys, standings, ids, within, member)
    position = position_of(tree, member)
    start = int64(_start_near(tree, keys, ids, member, position) if len(keys.segments) else 0)
    rank = _rank_at(tree, keys, ids, within, start, member, position - start)
    return _row(keys, standings, ids, within, member, rank, position - start)


@deferred_entry
def _row_of(tree: Tree, keys: Keys, standings: Marks, ids: Ids, within: Range, player: int) -> Row:
    return _find_row(tree, keys, standings, ids, within, player)


@kernel
def _widened(keys: Keys, standings: Marks, ids: Ids, within: Range, more: Extras, row: Row) -> Row:
    player, rank = row[0], row[1]
    place, no_rank, parts, outcome, words = rank, 0, 0, 0, (0, 0, 0, 0, 0, 0, 0, 0)
    if player != NONE:
        member = number_of(keys.players, player)
        if more.dense and within.shared and rank:
            start = _start(more.levels, keys, ids, _segment_of(keys, member))
            rank = 1 + levels_before(more.levels, keys, ids, member) - start
        no_rank = int64(standings.marks[member]) & NO_RANK
        parts = int64(keys.parts[member]) if len(keys.parts) else 0
        if len(more.extras):
            outcome, words = more.extras[member, 0], words_from(int64(0), more.extras[member, 1:])
    finer = signed(more.tiebreak_signs, int64(0), words[1:])[1:]
    return (player, rank) + row[2:] + (place, no_rank, parts, outcome) + finer  # noqa: RUF005


@deferred_entry
def _wide_row_of(
    tree: Tree, keys: Keys, standings: Marks, ids: Ids, within: Range, more: Extras, player: int
) -> Row:
    member = number_of(keys.players, player)
    prefetch(more.extras, member)
    prefetch(keys.tiebreaks, member)
    prefetch(more.levels.leaf_of, member)
    return _widened(keys, standings, ids, within, more, _find_row(tree, keys, standings, ids, within, player))


@entry
def _widen_all(
    keys: Keys, standings: Marks, ids: Ids, within: Range, more: Extras, rows: Numbers, wide: Numbers
) -> None:
    for index in range(len(rows)):
        row = rows[index]
        narrow = row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7]
        for field, value in enumerate(_widened(keys, standings, ids, within, more, narrow)):
            wide[index, field] = value


@deferred_entry
def _rows_of(
    tree: Tree,
    keys: Keys,
    standings: Marks,
    ids: Ids,
    within: Range,
    players: Numbers,
    segments: Numbers,
    scratch: Numbers,
    rows: Records,
) -> None:
    """Two passes, for locality: read standings in player order, then compute ranks in leaf order."""
    leaves = scratch[-1, : len(players)]
    for index in range(len(players)):
        leaves[index] = NONE
        if players[index] == NONE:
            _write(rows[index], _NO_ROW)
    known, indexes = roughly_sorted(players, scratch)
    for turn in range(-2 * HINT_LEAD, len(known)):
        if turn + 2 * HINT_LEAD < len(known):
            _hint_player(tree, keys, ids, known[turn + 2 * HINT_LEAD])
        if turn < 0:
            continue
        index, member = indexes[turn], number_of(keys.players, known[turn])
        segment = segments[index] if len(segments) else within.segment
        if _is_ranked(tree, within, member) and _segment_of(keys, member) == segment:
            leaves[index] = tree.leaf_of[member] - 1
            # Until the second pass, `position` holds the member number.
            _write(rows[index], _row(keys, standings, ids, within, member, int64(0), member))
        else:
            _write(rows[index], _unranked_row(keys, standings, ids, within, member))
    start = int64(0)
    started = int64(NONE if len(keys.segments) else 0)  # the segment that begins at `start`
    leaves, indexes = roughly_sorted(leaves, scratch)
    for turn in range(-HINT_LEAD, len(leaves)):
        if turn + HINT_LEAD < len(leaves):
            hint_leaf(tree, leaves[turn + HINT_LEAD])
            hint(rows, indexes[turn + HINT_LEAD])
        if turn >= 0:
            row = rows[indexes[turn]]
            member = row["position"]
            position = position_in(tree, leaves[turn], member)
            if _segment_of(keys, member) != started:
                started, start = _segment_of(keys, member), _start_near(tree, keys, ids, member, position)
            row["position"] = position - start
            row["rank"] = _rank_at(tree, keys, ids, within, start, member, row["position"])


@deferred_entry
def _page_rows(
    tree: Tree,
    keys: Keys,
    standings: Marks,
    ids: Ids,
    within: Range,
    position: int,
    members: Numbers,
    rows: Records,
) -> None:
    """Rows for consecutive members. Their ranks follow from the first, with no tree walk for each."""
    start, rank = _start(tree, keys, ids, within.segment), position + 1
    fill_from(tree, start + position, members)
    for member in members:
        prefetch(keys.kept, member)
        prefetch(ids.flags, key_of(keys.players, member))
    for index in range(len(members)):
        member = members[index]
        if within.shared and index == 0:
            rank = _shared_rank(tree, keys, ids, member, start, position)
        elif not within.shared or compare_merit(
            key_of_member(keys, member), key_of_member(keys, members[index - 1])
        ):
            rank = position + index + 1
        _write(rows[index], _row(keys, standings, ids, within, member, rank, position + index))


@entry
def _count_before(tree: Tree, keys: Keys, ids: Ids, within: Range, key: Key) -> int:
    return count_before(tree, keys, ids, key) - _start(tree, keys, ids, within.segment)


@entry
def _among(
    tree: Tree, keys: Keys, ids: Ids, within: Range, me: int, friends: Ints, members: Numbers, scores: Numbers
) -> tuple[int, int]:
    """List the player `me` and their visible, ranked friends. Returns the count, and how many beat `me`.

    If `me` is ranked here they are listed first. If not, the second result is NONE.
    """
    own = number_of(keys.players, me)
    count = 1 if _is_within(tree, keys, within, own) else 0
    members[0], ahead = own, 0 if count else NONE
    for index in range(len(friends)):
        if index + 2 * HINT_LEAD < len(friends):
            _hint_player(tree, keys, ids, int64(friends[index + 2 * HINT_LEAD]))
        friend = int64(friends[index])
        member = number_of(keys.players, friend)
        members[count] = member
        if member != own and _is_within(tree, keys, within, member) and not ids.flags[friend] & HIDDEN:
            count += 1
    for index in range(count):
        scores[index] = score_of(keys.kept, keys.highs, members[index])
    if ahead != NONE:
        mine = key_of_member(keys, own)
        if within.shared:
            mine = at_time(mine, int64(EARLIEST))
        for index in range(1, count):
            if scores[index] == mine[1] or len(keys.parts):
                ahead += 1 if precedes(ids, key_of_member(keys, members[index]), mine) else 0
            else:
                ahead += 1 if scores[index] < mine[1] else 0
    for index in range(count):
        members[index] = key_of(keys.players, members[index])
    return count, ahead


@entry
def _rank_groups(
    tree: Tree,
    keys: Keys,
    standings: Marks,
    ids: Ids,
    within: Range,
    groups: Ints,
    scratch: Numbers,
    rows: Records,
) -> None:
    size, members, scores, seats = groups.shape[1], scratch[0], scratch[1], scratch[2]
    for group in range(len(groups)):
        ranked, first = int64(0), group * size
        for seat in range(size):
            members[seat] = number_of(keys.players, int64(groups[group, seat]))
        for seat in range(size):
            prefetch(tree.leaf_of, members[seat])
            prefetch(keys.kept, members[seat])
            prefetch(keys.highs, members[seat])
            prefetch(ids.flags, int64(groups[group, seat]))
        for seat in range(size):
            if _is_within(tree, keys, within, members[seat]):
                scores[seat] = score_of(keys.kept, keys.highs, members[seat])
                insert_in_order(tree, keys, members, scores, seats, ranked, seat)
                ranked += 1
        rank = int64(1)
        for place in range(ranked):
            member = members[seats[place]]
            if place and (
                not within.shared
                or compare_merit(key_of_member(keys, member), key_of_member(keys, members[seats[place - 1]]))
            ):
                rank = place + 1
            _write(rows[first + place], _row(keys, standings, ids, within, member, rank, seats[place]))
        for seat in range(size if ranked < size else 0):
            if not _is_within(tree, keys, within, members[seat]):
                _write(rows[first + ranked], _unranked_row(keys, standings, ids, within, members[seat]))
                rows[first + ranked]["position"] = seat
                ranked += 1


class Scope:
    """Reads a whole ranking or one segment.

    Valid only while the index lock is held, or while no thread can change the ranking.
    """

    __slots__ = ("_arrays", "_more", "_signs", "_table", "_within", "total")

    def __init__(
        self, players: Players, fold: Fold, standings: Standings, order: Order, within: Range, total: int
    ) -> None:
        self._arrays = order.tree, order.keys, Marks(standings.marks, standings.sources)
        self._within = within
        self._signs = fold.tiebreak_signs
        self._more = None
        if len(standings.extras) or fold.counts or fold.dense:
            self._more = Extras(order.levels or order.tree, standings.extras, self._signs, fold.dense)
        self._table = players.table
        self.total = total

    def row(self, player: int) -> Row:
        """The player's row, in O(log n)."""
        tree, keys, marks = self._arrays
        if self._more:
            return _wide_row_of(tree, keys, marks, self._table.ids, self._within, self._more, player)
        return _row_of(tree, keys, marks, self._table.ids, self._within, player)

    def rough_rows(self, players: Numbers) -> list[tuple[Row, int]]:
        """Always exact, since in memory an estimate would be no faster."""
        return [(row, 0) for row in as_tuples(self.rows(players))]

    def rows(self, players: Numbers, segments: Numbers = _NO_SEGMENTS) -> Records:
        """With `segments`, each player is ranked in another segment of the same tree."""
        rows = np.empty(len(players), ROW)
        _rows_of(*self._arguments(), players, segments, scratch_for(len(players)), rows)
        return self._widened(rows)

    def position(self, player: int, span: int) -> int:
        return self.row(player)[2]

    def page(self, position: int, limit: int) -> Records:
        """Up to `limit` rows from `position` on, in O(log n + limit) at any depth."""
        count = max(0, min(limit, self.total - position))
        rows = np.empty(count, ROW)
        if count:
            _page_rows(*self._arguments(), position, np.empty(count, np.int64), rows)
        return self._widened(rows)

    def count_better(
        self, score: int, tiebreak: Sequence[int] = (), *, or_equal: bool = False, parts: int = 0
    ) -> int:
        tree, keys, _, ids, within = self._arguments()
        words = [word * self._signs[index // 2] for index, word in enumerate(tiebreak)]
        first, *finer = words or [-_LOWEST - 1 if or_equal else _LOWEST] * WORDS
        group, at = (within.segment << GROUP_BITS) - parts, LATEST if or_equal else EARLIEST
        key = group, score * within.score_sign, first, at, NONE, np.array(finer, np.int64)
        return _count_before(tree, keys, ids, within, key)

    def counts_reaching(self, scores: list[int], parts: int = 0) -> list[int]:
        return [self.count_better(score, or_equal=True, parts=parts) for score in scores]

    def among(self, me: int, friends: Ints, first: int) -> tuple[Records, int, Records, int]:
        """A friend board: its top `first` rows, its size, the row of `me` if any, and how many beat `me`.

        Only players who might be on the page are looked up in the tree.
        """
        tree, keys, _, ids, within = self._arguments()
        players, scores = np.empty((2, len(friends) + 2), np.int64)
        count, ahead = _among(tree, keys, ids, within, me, friends, players, scores)
        players, scores, mine = players[:count], scores[:count], slice(int(ahead != NONE))
        if first < count and not len(keys.parts):
            wanted = scores <= np.partition(scores, first - 1)[first - 1]
            wanted[mine] = True
            players = players[wanted]
        rows = self.rows(players)
        return taken(rows, rows["position"].argsort()[:first]), count, rows[mine], ahead

    def groups(self, players: Ints) -> Records:
        rows = np.empty(players.size, ROW)
        _rank_groups(*self._arguments(), players, np.empty((3, players.shape[1]), np.int64), rows)
        rows = self._widened(rows)
        if self._more and self._more.dense:
            places = rows["place"].reshape(players.shape)
            rows["rank"] = ((np.diff(places, prepend=0) != 0).cumsum(axis=1) * (places != 0)).ravel()
        return rows

    def _arguments(self) -> tuple[Tree, Keys, Marks, Ids, Range]:
        tree, keys, marks = self._arrays
        return tree, keys, marks, self._table.ids, self._within

    def _widened(self, rows: Records) -> Records:
        if not self._more:
            return rows
        wide = np.empty(len(rows), WIDE_ROW)
        tables = (each.view(np.int64).reshape(-1, each.itemsize // 8) for each in (rows, wide))
        _widen_all(*self._arguments()[1:], self._more, *tables)
        return wide


def as_tuples(rows: Records) -> list[Row]:
    return list(_UNPACKERS[rows.itemsize](rows))


def as_wide(rows: Records) -> Records:
    """Rows of either type as WIDE_ROW."""
    if rows.itemsize > ROW.itemsize:
        return rows
    wide = np.zeros(len(rows), WIDE_ROW)
    wide[_FIELDS], wide["place"] = rows, rows["rank"]
    return wide
