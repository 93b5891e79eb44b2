"""The standings of one period of one board, with the trees that keep them in order."""

from collections.abc import Iterator, Mapping
from functools import partial
from weakref import WeakSet

import numpy as np

from laurels.index import tuning
from laurels.index.arrays import claim_pages, roomy, with_room
from laurels.index.copy_on_write import Freezer, chained
from laurels.index.files import Arrays, Pieces, with_spare_rows
from laurels.index.ids import Ids
from laurels.index.interface import Leaders
from laurels.index.memory.bulk_sort import in_rank_order
from laurels.index.memory.exact_ties import tie_in_order, ties_of
from laurels.index.memory.order import Order
from laurels.index.memory.saved_order import SavedOrder
from laurels.index.memory.scope import Range, Row, Scope, as_tuples
from laurels.index.memory.tree import NO_EXTRAS, Ints, Keys
from laurels.index.number_table import Numbering, NumberTable, key_of
from laurels.index.players import Players
from laurels.rules import fold as folding
from laurels.rules.fold import CELL, KEPT, MISSED_DAYS, NO_CELL, NO_RANK, SCORED, STALE, Standings
from laurels.rules.kernels import deferred_entry, kernel, long_deferred_entry
from laurels.rules.player_flags import ERASED, UNRANKED
from laurels.rules.records import EARLIEST, LATEST, NONE, Bytes, Flags, Numbers, Records
from laurels.rules.slices import Items, in_steps
from laurels.rules.values import SUM, Fold

NOBODY = np.zeros(0, np.int64)
_NO_SEGMENTS = np.zeros(0, np.int32)
# Once this share of players are members, a row for every player costs less than a hash table.
_DENSE_SHARE = 0.6
_OF_CELLS = Standings._fields[-2:]
# Roughly: a ranking with no members, a member in one tree or hash table, and a segment's total.
_EMPTY_BYTES, _MEMBER_BYTES, _SEGMENT_BYTES = 16_000, 14, 40


@kernel
def _is_ranked(players: Numbering, marks: Bytes, ids: Ids, member: int, no_rank: int) -> bool:
    """Whether the member is ranked. If `no_rank` is NO_RANK, whether they are listed as unranked."""
    stands = marks[member] & (SCORED | MISSED_DAYS | NO_RANK) == SCORED | no_rank
    return bool(stands and not ids.flags[key_of(players, member)] & UNRANKED)


@deferred_entry
def _mark_ranked(
    players: Numbering, marks: Bytes, ids: Ids, members: Numbers, no_rank: int, values: Numbers
) -> None:
    for index in range(len(members)):
        values[index] = 0 if _is_ranked(players, marks, ids, members[index], no_rank) else NONE


@long_deferred_entry
def _flag_ranked(players: Numbering, marks: Bytes, ids: Ids, no_rank: int, ranked: Flags) -> None:
    for member in range(len(ranked)):
        ranked[member] = _is_ranked(players, marks, ids, member, no_rank)


class Ranking:
    """The standings of one period, in memory.

    Until `arrange` builds its trees, a ranking only folds, which is faster. After that it stays sorted.
    """

    def __init__(self, players: Players, fold: Fold, attributes: list[str]) -> None:
        self.fold = fold
        self.attributes = attributes
        self.position = LATEST
        self.orders: dict[str | None, Order] = {}
        self.listed: dict[str | None, Order] = {}
        """The same for those who are listed after the ranked. Empty until there may be any."""
        self.unsaved = 0
        """Roughly how many reports were added since it was saved, which is the cost of losing it."""
        self.last_used = 0
        self.refolds = 0
        self.for_strangers = False
        """Whether only callers without a key have needed it."""
        self._tie_places: Mapping[int, int] = {}
        self._must_order_ties = False
        self._has_ordered_ties = False
        self._players = players
        self._changes_seen = 0
        self._whole: Scope | None = None
        self._whole_is_shared = False
        self._freezer = Freezer()
        self._changed_since_saves: WeakSet[NumberTable] = WeakSet()
        self._saved_order: SavedOrder | None = None
        self.members = NumberTable()
        cells = int(fold.cells != folding.NO_CELLS)
        self.standings = Standings(
            kept=np.zeros(1, KEPT),
            highs=np.zeros(cells or int(fold.keep == SUM), np.int32),
            marks=np.zeros(1, np.uint8),
            tiebreaks=np.zeros(min(fold.finer_words, 1), np.int64),
            extras=np.zeros((0, 1 + fold.finer_words), np.int64),
            counts=np.zeros(int(fold.counts), np.int32),
            sources=np.zeros(0, np.int64),
            days=np.zeros((min(fold.streak_days, 1), 2), np.int64),
            first_cells=np.zeros(cells, np.int32),
            cells=np.zeros(cells, CELL),
            cell_extras=np.zeros((0, 1 + fold.finer_words), np.int64),
        )

    def add(self, reports: Records, settle_before_day: int) -> Numbers:
        """Fold in the reports that count in this period. Returns the stale players, who need `refold`."""
        rows, players = np.empty(len(reports), np.int64), np.empty(len(reports), np.int64)
        count, has_meta, is_wide, has_extras = folding.choose(self.fold, reports, rows, players)
        self.unsaved += len(reports) + 10
        if not count:
            return NOBODY
        members = self._add_members(players[:count], has_meta, is_wide, has_extras)
        self._before_changing(members)
        rows, moved, old_scores = rows[:count], np.empty(count, np.int64), np.empty(count, np.int64)
        if self.fold.cells == folding.CELL_PER_PART and count > 1:
            # Sorted as the cell lists are, so that each member's list is walked only once.
            order = np.lexsort((~reports["part"][rows], members))
            rows, members = rows[order], members[order]
        count, stale = folding.fold_in(
            self.fold, self.standings, reports, rows, members, settle_before_day, moved, old_scores
        )
        moved = moved[:count]
        if count and self.orders:
            self._move(moved, old_scores[:count])
        elif self._saved_order:
            self._note_moved(moved)
        return self.members.keys_of(moved[self.standings.marks[moved] & STALE != 0]) if stale else NOBODY

    def refold(self, players: Numbers, reports: Records) -> None:
        """Recompute these players' standings. `reports` must be all of their reports."""
        self.refolds += 1
        members = self.members.find(players)
        members = members[members != NONE]
        self._before_changing(members)
        folding.forget(self.standings, members)
        self._move(members, self.standings.scores(members))
        self.add(reports, EARLIEST)

    def arrange(self) -> None:
        """Build the trees."""
        self._changes_seen, self._whole, self.orders = self._players.changes, None, {}
        saved, self._saved_order = self._saved_order, None
        sparse = (
            np.count_nonzero(self.standings.marks[: self.members.count])
            < _DENSE_SHARE / 2 * self.members.count
        )
        if self.should_be_dense or (self.members.dense and sparse):
            self._renumber(dense=not self.members.dense)
            saved = None
        while self.grow():
            pass
        keys, rows, ids = self._keys(), self.members.count, self._players.table.ids
        ranked, self._must_order_ties = self._all_ranked(0), self._ignores_later_changes
        if saved:
            members = saved.unmoved(ranked)
        else:
            members = in_rank_order(keys, ids, np.flatnonzero(ranked)).astype(np.int32)
        self.orders, self.listed = self._orders_of(members), {}
        if self.fold.qualify or len(self.standings.extras):
            listed = np.flatnonzero(self._all_ranked(NO_RANK))
            self.listed = self._orders_of(in_rank_order(keys, ids, listed).astype(np.int32))
        np.greater(ranked, self.orders[None].tree.leaf_of[:rows], out=ranked)  # Ranked, yet in no leaf.
        # In rank order, each insertion finds most of its path in the processor's cache.
        self._fix_misplaced(in_rank_order(keys, ids, np.flatnonzero(ranked)))

    def grow(self) -> bool:
        """See `Slots.grow`."""
        numbering, more = self.members.numbering, self.members.grow()
        if numbering is not self.members.numbering:
            self._update_orders()
        return more

    @property
    def should_be_dense(self) -> bool:
        """Whether `arrange` would save memory, by giving it a row for every player."""
        enough = max(tuning.DENSE_MEMBERS, _DENSE_SHARE * self._players.table.count)
        return not self.members.dense and self.members.count >= enough

    @property
    def can_list_changes(self) -> bool:
        """Whether `follow_players` can do without checking every member."""
        return self.changes_behind <= tuning.LISTED_CHANGES

    @property
    def changes_behind(self) -> int:
        return self._players.changes - self._changes_seen + self._must_order_ties

    def follow_players(self, most: int | None = None) -> None:
        """Apply bans and changes of visibility or segment since the last call, up to `most` of them."""
        changes, changed = self._players.changed_since(self._changes_seen, most)
        if changed is None:
            self._fix_misplaced(np.arange(self.members.count))
        else:
            members = self.members.find(changed)
            if len(members := members[members != NONE]):
                self._fix_misplaced(np.unique(members))
        self._changes_seen = changes
        if self._ignores_later_changes and (
            self._must_order_ties
            or changed is None
            or (self._players.table.ids.flags[changed] & ERASED).any()
        ):
            self.orders, self.listed = map(self._with_ties_ordered, (self.orders, self.listed))
        self._must_order_ties = False

    def set_finish_time(self, finishes: int) -> None:
        """For when the board's `grace` has changed."""
        old, self.fold = self.fold.finishes, self.fold._replace(finishes=finishes)
        if old != finishes and self._players.privacy.latest >= min(old, finishes):
            self._fix_misplaced(self._changed_members(min(old, finishes)))

    def set_tie_places(self, places: Mapping[int, int]) -> None:
        """By erased player; see `exact_ties`. The next `follow_players` applies them."""
        self._must_order_ties |= places != self._tie_places
        self._tie_places = places

    def place_in_tie(self, player: int) -> int:
        """How many ranked players are ahead of this one only by their ids."""
        whole, members = self.orders[None], self.members.find(np.array([player]))
        if members[0] == NONE or whole.values_of(members)[0] == NONE:
            return 0
        for start, stop in ties_of(whole, self._players.table.ids, members).tolist():
            return int((whole.members(start, stop - start) == members[0]).argmax())
        return 0

    def scope(self, shared: bool, attribute: str | None = None, value: str = "") -> Scope:
        """Everyone, or the players with one value of an attribute. `shared`: equal scores share a rank."""
        if attribute is None and self._whole and self._whole_is_shared == shared:
            return self._whole
        scope = self._scope(self.orders, shared, attribute, value)
        if attribute is None:
            self._whole, self._whole_is_shared = scope, shared
        return scope

    def rows_in_segments(
        self, shared: bool, attribute: str, values: list[str], players: list[int]
    ) -> tuple[list[Row], list[int]]:
        order = self.orders[attribute]
        segments = order.segments.find(self._players.segment_names(attribute).find_all(values))
        totals = np.zeros_like(segments)
        totals[segments != NONE] = order.totals["players"][segments[segments != NONE]]
        rows = self._scope(self.orders, shared, attribute, values[0]).rows(np.array(players), segments)
        return as_tuples(rows), totals.tolist()

    def unranked(self, attribute: str | None = None, value: str = "") -> Scope | None:
        """The unranked players, who are listed after the ranked ones. None if there can be none."""
        return self._scope(self.listed, False, attribute, value) if self.listed else None

    def best_of_each(self, attribute: str, most: int) -> Leaders:
        order = self.orders[attribute]
        members = order.best_of_each(most)
        parts = self.standings.counts[members].astype(np.int64) if self.fold.parts_first else 0 * members
        players, scores = self.members.keys_of(members), self.standings.scores(members)
        return Leaders(order.values_of(members), players, scores, parts)

    def totals(self, attribute: str) -> tuple[Records, Numbers]:
        """A TOTAL for each segment that has players, and the numbers of the segments' values."""
        order = self.orders[attribute]
        in_use = np.flatnonzero(order.totals["players"][: order.segments.count])
        return order.totals.take(in_use), order.segments.keys_of(in_use)

    @property
    def nbytes(self) -> int:
        """About how much memory it takes. Its arrays are longer than what is in use."""
        columns, trees = self.standings[:-2], len(self.orders) * (1 + self.fold.dense)
        row = sum(column[:1].nbytes for column in columns) + _MEMBER_BYTES * (1 + trees)
        segments = sum(order.segments.count for order in self.orders.values() if len(order.keys.segments))
        cells = self._cells_made() * (CELL.itemsize + self.standings.cell_extras[:1].nbytes)
        return _EMPTY_BYTES + self.members.count * row + cells + segments * _SEGMENT_BYTES

    @property
    def may_have_meta(self) -> bool:
        return len(self.standings.sources) > 0

    def players_in_order(self) -> Numbers:
        """Everyone who has reported here: the ranked in their order, then the rest."""
        whole, others = self.orders[None], self.standings.marks[: self.members.count] != 0
        ranked = whole.members(0, whole.size) if whole.size else NOBODY
        others[ranked] = False
        return self.members.keys_of(np.concatenate([ranked, np.flatnonzero(others)]))

    def players_with_standing(self) -> Numbers:
        """Everyone who has a score or an outcome here, whether or not they are ranked."""
        marks = self.standings.marks[: self.members.count]
        return self.members.keys_of(np.flatnonzero(marks & (SCORED | MISSED_DAYS) == SCORED))

    def to_save(self) -> Pieces:
        """Take a snapshot under the index lock. Its pieces may be read later, without the lock."""
        rows, whole = self.members.count, self.orders[None]
        self._changed_since_saves.add(changed := NumberTable())
        columns = {name: column[: max(rows, 1)] for name, column in self.standings._asdict().items()}
        columns |= {name: getattr(self.standings, name)[: self._cells_made()] for name in _OF_CELLS}

        def in_order() -> Iterator[Ints]:
            for members in whole.walk(self._players):
                if self._has_ordered_ties:  # The walk searches by id, so it could lose its way.
                    return
                yield members[members < rows].astype(np.int32)

        def misplaced() -> Iterator[Numbers]:
            with self._players.lock:
                members = changed.keys_of(np.arange(changed.count))
            yield np.arange(rows) if self._has_ordered_ties else members[members < rows]

        return {
            **self.members.to_save(),
            **{name: self._freezer.freeze(name, column) for name, column in columns.items()},
            "in_order": in_order(),
            "misplaced": misplaced(),  # Last, so that it lists every change made during the save.
        }

    def restore(self, saved: Arrays) -> None:
        """Fold in the later reports next, and then call `arrange`."""
        self.standings = Standings(*(with_spare_rows(saved[name]) for name in Standings._fields))
        self.members = NumberTable.restored(saved, len(saved["kept"]))
        self._saved_order = SavedOrder(saved["in_order"])
        self._note_moved(saved["misplaced"])

    def _note_moved(self, members: Numbers) -> None:
        assert self._saved_order
        if self._saved_order.add_moved(members) * tuning.MEMBERS_A_MOVE >= self.members.count:
            self._saved_order = None  # Sorting them all is now faster.

    def _before_changing(self, members: Numbers) -> None:
        """Copy the rows that a snapshot in progress still needs, including a free cell for each member."""
        if not self._changed_since_saves:
            return
        firsts = [NOBODY]
        for changed in self._changed_since_saves:
            before = changed.count
            changed.add(members)
            firsts.append(changed.keys_of(np.arange(before, changed.count)))
        new, standings = np.concatenate(firsts), self.standings
        self._freezer.keep(new, *Standings._fields[:-2])
        if len(standings.cells):
            links = standings.cells["next"]
            free = chained(links, links[NO_CELL : NO_CELL + 1], len(members))
            owned = chained(links, standings.first_cells[new])
            self._freezer.keep(np.concatenate([[NO_CELL], free, owned]), *_OF_CELLS)

    def _keys(self) -> Keys:
        standings = self.standings
        return Keys(
            _NO_SEGMENTS,
            standings.kept,
            standings.highs,
            standings.tiebreaks,
            standings.extras if len(standings.extras) else NO_EXTRAS,
            standings.counts if self.fold.parts_first else _NO_SEGMENTS,
            self.members.numbering,
        )

    def _orders_of(self, members: Ints) -> dict[str | None, Order]:
        keys, rows = self._keys(), self.members.count
        orders: dict[str | None, Order] = {None: Order(self.fold, keys, rows, members)}
        for attribute in self.attributes:
            orders[attribute] = Order(self.fold, keys, rows, members, partial(self._values, attribute))
        return orders

    def _scope(
        self, orders: dict[str | None, Order], shared: bool, attribute: str | None, value: str
    ) -> Scope:
        order, fold = orders[attribute], self.fold
        segment, total = 0, order.size
        if attribute is not None:
            segment, total = order.segment(self._players.segment_names(attribute).find(value))
        within = Range(segment, self.members.count, shared, fold.score_sign, fold.tiebreak_signs[0])
        return Scope(self._players, fold, self.standings, order, within, total)

    def _cells_made(self) -> int:
        return int(self.standings.cells[NO_CELL]["key"]) + 1 if len(self.standings.cells) else 0

    def _add_members(self, players: Numbers, has_meta: bool, is_wide: bool, has_extras: bool) -> Numbers:
        """The member number of each player, adding new members and growing the columns to fit."""
        before, numbering, standings = self.members.count, self.members.numbering, self.standings
        members = self.members.add(players)
        rows = self.members.count
        if has_meta and not len(standings.sources):
            standings = standings._replace(sources=roomy((rows,), np.int64))
        if widens := is_wide and not len(standings.highs):
            standings = standings._replace(highs=roomy((rows,), np.int32))
        if has_extras and not len(standings.extras):
            standings, widens = standings._replace(extras=with_room(standings.extras, rows)), True
        if len(standings.cells):
            cells = self._cells_made() + len(players)
            standings = standings._replace(
                cells=with_room(standings.cells, cells),
                cell_extras=with_room(standings.cell_extras, cells if len(standings.extras) else 0),
            )
        if rows > before and [each for each in standings[:-2] if 0 < len(each) < rows]:
            columns = (with_room(each, rows) if len(each) else each for each in standings[:-2])
            standings = Standings._make([*columns, *standings[-2:]])
        if standings is not self.standings:
            self.standings, self._whole = standings, None
        if rows > before or widens or numbering is not self.members.numbering:
            self._update_orders()
        if has_extras and self.orders and not self.listed:
            self.listed = self._orders_of(np.zeros(0, np.int32))
        return members

    def _update_orders(self) -> None:
        keys, self._whole = self._keys(), None
        for order in (*self.orders.values(), *self.listed.values()):
            order.use(keys, self.members.count)

    @property
    def _ignores_later_changes(self) -> bool:
        """Whether the period has finished, and some player's privacy has changed since."""
        return self._players.privacy.latest >= self.fold.finishes

    def _changed_members(self, since: int) -> Numbers:
        with self._players.lock:
            players = self._players.privacy.before(since).players
        members = self.members.find(players)
        return members.compress(members != NONE)

    def _with_ties_ordered(self, orders: dict[str | None, Order]) -> dict[str | None, Order]:
        """Puts erased players in their recorded places. It builds new trees, if any is in an exact tie."""
        if not orders:
            return orders
        whole, ids = orders[None], self._players.table.ids
        members = self._changed_members(self.fold.finishes)
        members = members[ids.flags[self.members.keys_of(members)] & ERASED != 0]
        members = members[whole.values_of(members) != NONE]
        if not len(ties := ties_of(whole, ids, members)):
            return orders
        self._has_ordered_ties, self._whole = True, None
        erased = zip(members.tolist(), self.members.keys_of(members).tolist(), strict=True)
        places = {member: (self._tie_places.get(player, 0), player) for member, player in erased}
        in_order = whole.members(0, whole.size)
        for start, stop in ties.tolist():
            in_order[start:stop] = tie_in_order(whole.keys, ids, in_order[start:stop], places)
        return self._orders_of(in_order.astype(np.int32))

    def _all_ranked(self, no_rank: int) -> Flags:
        ranked = np.empty(self.members.count, np.bool_)
        _flag_ranked(self.members.numbering, self.standings.marks, self._players.table.ids, no_rank, ranked)
        if self._ignores_later_changes:
            members = self._changed_members(self.fold.finishes)
            ranked[members] = self._ranked(members, no_rank) != NONE
        return ranked

    def _ranked(self, members: Numbers, no_rank: int) -> Numbers:
        if self._ignores_later_changes:
            stands = self.standings.marks[members] & (SCORED | MISSED_DAYS | NO_RANK) == SCORED | no_rank
            left_out = self._players.are_left_out(self.members.keys_of(members), self.fold.finishes)
            return np.where(stands & ~left_out, 0, NONE)
        values, ids = np.empty(len(members), np.int64), self._players.table.ids
        _mark_ranked(self.members.numbering, self.standings.marks, ids, members, no_rank, values)
        return values

    def _values(self, attribute: str, members: Numbers) -> Numbers:
        return self._players.values_before(attribute, self.members.keys_of(members), self.fold.ends)

    def _placings(self, members: Numbers) -> list[tuple[Order, Numbers]]:
        """Each tree, with the value under which each member belongs in it, or NONE."""
        placings = []
        for no_rank, orders in ((0, self.orders), (NO_RANK, self.listed)):
            if self.orders and orders:
                ranked = self._ranked(members, no_rank)
                for attribute, order in orders.items():
                    # NONE is all ones.
                    placings.append(
                        (order, ranked | self._values(attribute, members) if attribute else ranked)
                    )
        return placings

    def _move(self, members: Numbers, old_scores: Numbers) -> None:
        self._must_order_ties = self._ignores_later_changes
        for order, wanted in self._placings(members):
            if order.move(self._players.table.ids, members, old_scores, wanted):
                self._whole = None

    def _fix_misplaced(self, members: Numbers) -> None:
        for step in _steps(members):
            misplaced = np.zeros(len(step), np.bool_)
            for order, wanted in self._placings(step):
                misplaced |= order.values_of(step) != wanted
            if misplaced.any():
                self._move(step[misplaced], self.standings.scores(step[misplaced]))

    def _renumber(self, *, dense: bool) -> None:
        old, table = self.members, NumberTable(dense=dense)
        members = np.flatnonzero(self.standings.marks[: old.count])
        numbers = np.concatenate([NOBODY, *map(table.add, _steps(old.keys_of(members)))])
        *columns, cells, cell_extras = self.standings
        for place, column in enumerate(columns):
            if len(column):
                columns[place] = roomy((table.count + 1, *column.shape[1:]), column.dtype)
                claim_pages(columns[place][: table.count])
                # NumPy keeps the GIL while it copies records.
                for targets, sources in zip(_steps(numbers), _steps(members), strict=True):
                    columns[place][targets] = column[sources]
        self.members, self.standings = table, Standings._make([*columns, cells, cell_extras])


def _steps(items: Items) -> Iterator[Items]:
    return in_steps(items, tuning.GIL_STEP)
