"""Verifying the ledger's checksums, then comparing the live index with one rebuilt from the ledger.

The two are compared a few thousand players at a time, each time at the same log position. So writers are
blocked for only milliseconds, however large the board.
"""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np

from laurels.api.errors import Error
from laurels.api.scratch import scratch_folder
from laurels.api.upkeep import Verified
from laurels.index import tuning
from laurels.index.interface import MustWait
from laurels.index.memory.ranking import Ranking
from laurels.index.memory.scope import FINER, as_wide
from laurels.index.memory.tree_check import fault_in
from laurels.ledger.rows import checked_tables
from laurels.rules.periods import Period
from laurels.rules.player_flags import ERASED
from laurels.rules.records import LATEST, NONE, Numbers, Records, each_once
from laurels.store.history.carried_rows import Outdated
from laurels.store.rankings.build import Build
from laurels.store.rankings.saved_files import saved_periods
from laurels.store.replica import Replica
from laurels.store.state.board import Board
from laurels.store.state.state import State
from laurels.store.view import View

_ATTEMPTS_TO_PIN = 20
_SHOWN = ["player", "rank", "score", "tiebreak", "at", "meta", "parts", *FINER]


class _Differs(Exception):
    pass


def verify(replica: Replica) -> Verified:
    """Raises `corrupt_ledger` or `corrupt_index`. Needs extra memory equal to the largest ranking."""
    replica.ledger.check_structure()
    with closing(replica.ledger.tables()) as tables:
        entries = sum(len(part.rows) for part in checked_tables(tables) if part.name == "log")
    with replica.long_work:
        live = replica.state
        live.folder.mkdir(mode=0o700, exist_ok=True)
        with scratch_folder(live.folder) as scratch:
            audit = Audit(replica, live.blank(scratch, scratch))
            audit.players()
            audit.leagues()
            boards = list(live.named.values())
            periods = [
                (board, period)
                for board in boards
                for period in dict.fromkeys(
                    [
                        *list(board.rankings),
                        *board.current_periods(replica.now()),
                        *saved_periods(live, board),
                    ]
                )
            ]
            for board, period in periods:
                replica.rankings.audit(audit, board, period)
    return Verified(entries, live.players.table.count, len(boards), len(periods))


class Audit:
    def __init__(self, replica: Replica, fresh: State) -> None:
        self._replica = replica
        self._live, self._fresh = replica.state, fresh

    def players(self) -> None:
        self._step("the boards and keys", lambda: self._same("they differ", _catalog))
        count = self._live.players.table.count
        self._step(
            "the players", lambda: self._same("their number differs", lambda it: it.players.table.count)
        )
        for start in range(0, count, tuning.STEP):
            players = np.arange(start, min(count, start + tuning.STEP))
            self._step("the players", partial(self._compare_players, players))

    def leagues(self) -> None:
        for number, ladder in list(self._live.ladders.items()):
            for start in range(0, ladder.members.count + 1, tuning.STEP):
                read = partial(_seats, number, start)
                self._step("a league", partial(self._same, "a seat or a division differs", read))

    def compare_trees(self, board: Board, period: Period) -> None:
        """Checks an in-memory ranking: its tree structure, and every standing and segment."""
        self._compare_in_steps(self._compare_rankings, board, period, holding_writers=True)

    def compare_pages(self, board: Board, period: Period) -> None:
        """Checks a sharded ranking by comparing its pages of results."""
        self._compare_in_steps(self._compare_page, board, period, holding_writers=False)

    def _compare_in_steps(
        self,
        compare: Callable[[int, Period, int], bool],
        board: Board,
        period: Period,
        *,
        holding_writers: bool,
    ) -> None:
        what, number, start = f"the {period.window} ranking {period.name} of {board.name!r}", board.number, 0
        while self._step(what, partial(compare, number, period, start), holding_writers=holding_writers):
            start += tuning.STEP
        if second := self._fresh.catalog.boards.get(number):
            second.rankings.clear()

    def _step(self, what: str, compare: Callable[[], Any], *, holding_writers: bool = True) -> Any:
        replica, doubted, moves = self._replica, False, 0
        while replica.state is self._live and moves < _ATTEMPTS_TO_PIN:
            try:
                if not holding_writers:
                    return compare()
                with replica.caught_up(self._fresh.replay_through), self._live.lock:
                    if replica.state is self._live and self._fresh.mark == self._live.mark:
                        return compare()
                raise MustWait
            except MustWait as wait:
                moves += not wait.until
                (wait.until or replica.catch_up)()
            except _Differs as fault:
                if doubted:
                    detail = (
                        f"The index is wrong in {what}: {fault}. The ledger is intact; run `laurels rebuild`."
                    )
                    raise Error("corrupt_index", detail) from None
                # Retry once: the second index may have read data that another server just erased or purged.
                doubted = True
                replica.catch_up()
        raise Error("unavailable", "The index was replaced while it was checked. Try again.", 1)

    def _same(self, fault: str, read: Callable[[State], Any]) -> None:
        if read(self._live) != read(self._fresh):
            raise _Differs(fault)

    def _compare_players(self, players: Numbers) -> None:
        self._same("a profile differs", lambda state: _profiles(state, players))
        # Receipts of purged boards stay until the next rebuild, and do no harm.
        found = (state.receipts.of_players(NONE, players) for state in (self._live, self._fresh))
        live, fresh = (each[:, 1] * len(players) + each[:, 0] for each in found)
        if len(each_once(np.concatenate([live, fresh]))) > len(each_once(live)):
            raise _Differs("a report is not listed under its player")

    def _compare_rankings(self, number: int, period: Period, start: int) -> bool:
        """Returns whether there is more to compare."""
        board = self._live.catalog.boards.get(number)
        if board is None or not board.has(period):
            return False
        with View(self._replica.reader, board, period):  # Brings it up to date.
            live, fresh, stop = (
                board.rankings[period],
                self._fresh_ranking(number, period),
                start + tuning.STEP,
            )
        for order in (*live.orders.values(), *live.listed.values()):
            if fault := fault_in(order, self._live.players.table.ids, start, stop):
                raise _Differs(fault)
        members = [
            each.members.keys_of(np.arange(start, min(stop, each.members.count))) for each in (live, fresh)
        ]
        players, shared = each_once(np.concatenate(members)), board.rules.ties != "first"
        rows = [as_wide(each.scope(shared).rows(players)) for each in (live, fresh)]
        # An erased player's metrics are deleted, so their hidden score cannot be recomputed.
        is_unseen = (rows[0]["flags"] & ERASED != 0) & (rows[0]["rank"] == 0)
        differs = (rows[0] != rows[1]) & ~is_unseen
        if live.scope(shared).total != fresh.scope(shared).total or differs.any():
            raise _Differs("a standing differs")
        for attribute in board.rules.segments:
            sides = [(self._live, live), (self._fresh, fresh)]
            found = [_segments(*side, attribute, players, with_totals=not start) for side in sides]
            if found[0] != found[1]:
                raise _Differs(f"a segment of {attribute!r} differs")
        return stop < max(live.members.count, fresh.members.count)

    def _compare_page(self, number: int, period: Period, start: int) -> bool:
        """Compares one page, at the ranking's own log position. Returns whether there is more to compare."""
        board = self._live.catalog.boards.get(number)
        if board is None or not board.has(period):
            return False
        with View(self._replica.reader, board, period) as view:
            total, rows = view.scope.total, view.scope.page(start, tuning.STEP)
        position, shared = min(view.through, self._live.mark.position), board.rules.ties != "first"
        self._fresh.replay_through(position)
        second = self._fresh.catalog.boards.get(number)
        if self._fresh.mark.position != position or second is None or second.rules != board.rules:
            raise MustWait
        fresh = self._fresh_ranking(number, period).scope(shared)
        if total != fresh.total or _shown(rows) != _shown(fresh.page(start, tuning.STEP)):
            raise _Differs("a standing differs")
        return start + tuning.STEP < total

    def _fresh_ranking(self, number: int, period: Period) -> Ranking:
        board = self._fresh.catalog.boards[number]

        def build() -> None:
            try:
                built = Build(self._fresh, board, period)
                built.advance(self._fresh.mark.position)
                board.rankings[period] = built.ranking
            except Outdated:  # The board was deleted or compacted meanwhile, which the next attempt sees.
                self._replica.catch_up()

        if period not in board.rankings:
            raise MustWait(build)
        board.rankings[period].follow_players()
        return board.rankings[period]


def _catalog(state: State) -> object:
    boards = {
        number: (
            each.name,
            each.rules,
            each.cutoff,
            each.announced,
            each.held,
            each.verdicts,
            each.voided_approvals,
            each.day_index.reports,
            each.compacting,
            each.finality,
            each.roster,
            each.league_terms,
            each.compaction.carried,
        )
        for number, each in state.catalog.boards.items()
    }
    return (
        boards,
        state.catalog.staged,
        state.catalog.dropped,
        state.catalog.former_revisions,
        state.projections,
        state.ladders.keys(),
    )


def _seats(board: int, start: int, state: State) -> object:
    return (ladder := state.ladders.get(board)) and ladder.contents(start, start + tuning.STEP)


def _profiles(state: State, numbers: Numbers) -> object:
    players = state.players
    flags = players.table.ids.flags[numbers]
    numbers = numbers[flags & ERASED == 0]
    ids, zones = players.table.lines(numbers), players.zones(numbers).tolist()
    values = {}
    for name, attribute in players.attributes.items():
        # Compare the text, since two indexes may number an attribute's values differently.
        held = players.values_before(name, numbers, LATEST)
        if (are_set := held != NONE).any():
            values[name] = are_set.tobytes(), attribute.values.lines(held[are_set])
    return (
        flags.tobytes(),
        ids,
        players.table.find_lines(ids).tobytes(),
        players.names.lines(numbers),
        list(map(players.zone_names.__getitem__, zones)),
        values,
    )


def _shown(rows: Records) -> object:
    return as_wide(rows)[_SHOWN].tolist()


def _segments(
    state: State, ranking: Ranking, attribute: str, players: Numbers, *, with_totals: bool
) -> object:
    """The players' segments by name, since two indexes may number an attribute's values differently."""
    members = ranking.members.find(players)
    players, values = players[members != NONE], ranking.orders[attribute].values_of(members[members != NONE])
    if not ranking.orders[attribute].size:
        return None
    names = state.players.segment_names(attribute).texts
    found: list[object] = [players[values != NONE].tolist(), names(values[values != NONE])]
    if with_totals:
        totals, in_use = ranking.totals(attribute)
        sums = [(count, (high << 32) + low) for count, high, low in totals.tolist()]
        found.append(dict(zip(names(in_use), sums, strict=True)))
    return found
