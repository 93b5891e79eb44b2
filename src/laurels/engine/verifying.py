"""Checking the ledger's checksums, then the index against a second one derived from the ledger alone.

The second keeps up with the log, and the two are compared a few thousand players at a time, each time at
one position. So writers are held for milliseconds, however large the board.
"""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np

from laurels.api.errors import Error
from laurels.api.scratch import scratch_folder
from laurels.api.upkeep import Verified, Verify
from laurels.engine.building import Build
from laurels.engine.core import Core
from laurels.engine.ranking_files import saved_periods
from laurels.engine.rankings import NotReady, Rankings, is_near, ready
from laurels.engine.state import State
from laurels.index import tuning
from laurels.index.interface import Unpinned
from laurels.index.memory.ranking import Ranking
from laurels.index.memory.tree_check import fault_in
from laurels.index.players import ERASED
from laurels.ledger.rows import checked_tables
from laurels.rules.periods import Period
from laurels.rules.records import LATEST, NONE, Numbers, each_once

_ATTEMPTS_TO_PIN = 20
_SHOWN = ["player", "rank", "score", "tiebreak", "at", "meta"]


class _Differs(Exception):
    pass


def verify(core: Core, rankings: Rankings, request: Verify, viewer: int) -> Verified:
    """Raises `corrupt_ledger` or `corrupt_index`. It takes as much memory again as the largest ranking."""
    core.ledger.check_structure()
    with closing(core.ledger.tables()) as tables:
        entries = sum(len(part.rows) for part in checked_tables(tables) if part.name == "log")
    with core.long_work:
        live = core.state
        live.folder.mkdir(mode=0o700, exist_ok=True)
        with scratch_folder(live.folder) as scratch:
            audit = _Audit(core, rankings, State(core.ledger, scratch, scratch))
            audit.players()
            boards = list(live.named.values())
            periods = [
                (board.number, period)
                for board in boards
                for period in dict.fromkeys(
                    [
                        *list(board.rankings),
                        *board.current_periods(core.now_micros()),
                        *saved_periods(live, board),
                    ]
                )
            ]
            for number, period in periods:
                audit.ranking(number, period)
    return Verified(entries, live.players.table.count, len(boards), len(periods))


class _Audit:
    def __init__(self, core: Core, rankings: Rankings, fresh: State) -> None:
        self._core, self._rankings = core, rankings
        self._live, self._fresh = core.state, fresh

    def players(self) -> None:
        self._step("the boards and keys", lambda: self._same("they differ", _facts))
        count = self._live.players.table.count
        self._step(
            "the players", lambda: self._same("their number differs", lambda it: it.players.table.count)
        )
        for start in range(0, count, tuning.STEP):
            players = np.arange(start, min(count, start + tuning.STEP))
            self._step("the players", partial(self._compare_players, players))

    def ranking(self, number: int, period: Period) -> None:
        board, start = self._live.facts.boards.get(number), 0
        what = f"the {period.window} ranking {period.name} of {board.name!r}" if board else ""
        in_memory = self._live.sharded is None or not is_near(period, self._core.now_micros())
        compare = self._compare_rankings if in_memory else self._compare_with_shards
        while self._step(what, partial(compare, number, period, start), holding_writers=in_memory):
            start += tuning.STEP
        if board := self._fresh.facts.boards.get(number):
            board.rankings.clear()

    def _step(self, what: str, compare: Callable[[], Any], *, holding_writers: bool = True) -> Any:
        core, doubted, moves = self._core, False, 0
        while core.state is self._live and moves < _ATTEMPTS_TO_PIN:
            try:
                if not holding_writers:
                    return compare()
                with core.caught_up(self._fresh.catch_up), self._live.lock:
                    if core.state is self._live and self._fresh.mark == self._live.mark:
                        return compare()
                raise Unpinned
            except Unpinned:
                moves += 1
                core.reach_head()
            except NotReady as needed:
                if needed.board is self._fresh.facts.boards.get(needed.board.number):
                    build = Build(self._fresh, needed.board, needed.period)
                    build.advance(self._fresh.mark.position)
                    needed.board.rankings[needed.period] = build.ranking
                else:
                    self._rankings.bring_in(needed.board, needed.period)
            except _Differs as fault:
                if doubted:
                    detail = (
                        f"The index is wrong in {what}: {fault}. The ledger is sound; run `laurels rebuild`."
                    )
                    raise Error("corrupt_index", detail) from None
                # The second index may have read what another server has only just erased or purged.
                doubted = True
                core.reach_head()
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
        board = self._live.facts.boards.get(number)
        if board is None or not board.has(period):
            return False
        live, fresh, stop = ready(board, period), self._fresh_ranking(number, period), start + tuning.STEP
        for order in live.orders.values():
            if fault := fault_in(order, self._live.players.table.ids, start, stop):
                raise _Differs(fault)
        members = [
            each.members.keys_of(np.arange(start, min(stop, each.members.count))) for each in (live, fresh)
        ]
        players, shared = each_once(np.concatenate(members)), board.rules.ties == "shared"
        rows = [each.scope(shared).rows(players) for each in (live, fresh)]
        # An erased player's metrics are gone, so their unseen score cannot be worked out again.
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

    def _compare_with_shards(self, number: int, period: Period, start: int) -> bool:
        """One page of the whole ranking, as of whatever position the shards are at."""
        live = self._live
        with live.lock:
            board = live.facts.boards.get(number)
            if board is None or not board.has(period) or live.sharded is None:
                return False
            if (pinned := live.sharded(live, board, period)) is None:
                return False
            ranking, position = pinned
            scope = ranking.scope(shared := board.rules.ties == "shared")
            total, rows = scope.total, scope.page(start, tuning.STEP)
        self._fresh.catch_up(position)
        second = self._fresh.facts.boards.get(number)
        if self._fresh.mark.position != position or second is None or second.rules != board.rules:
            raise Unpinned
        fresh = self._fresh_ranking(number, period).scope(shared)
        if total != fresh.total or rows[_SHOWN].tolist() != fresh.page(start, tuning.STEP)[_SHOWN].tolist():
            raise _Differs("a standing differs")
        return start + tuning.STEP < total

    def _fresh_ranking(self, number: int, period: Period) -> Ranking:
        board = self._fresh.facts.boards[number]
        if period in board.rankings:
            board.rankings[period].follow_players()
        return ready(board, period)


def _facts(state: State) -> object:
    boards = {
        number: (
            each.name,
            each.rules,
            each.cutoff,
            each.announced,
            each.held,
            each.verdicts,
            each.tally.reports,
            each.compacting,
            each.compaction.carried,
        )
        for number, each in state.facts.boards.items()
    }
    return boards, state.facts.staged, state.facts.dropped, state.facts.keys, state.facts.key_ids


def _profiles(state: State, numbers: Numbers) -> object:
    players = state.players
    flags = players.table.ids.flags[numbers]
    numbers = numbers[flags & ERASED == 0]
    ids, zones = players.table.lines(numbers), players.zones(numbers).tolist()
    values = {}
    for name, attribute in players.attributes.items():
        # By text, since two indexes need not number an attribute's values alike.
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


def _segments(
    state: State, ranking: Ranking, attribute: str, players: Numbers, *, with_totals: bool
) -> object:
    """By name, since two indexes need not number an attribute's values alike."""
    members = ranking.members.find(players)
    players, values = players[members != NONE], ranking.orders[attribute].values_of(members[members != NONE])
    if attribute not in state.players.attributes or not ranking.orders[attribute].size:
        return None
    names = state.players.attributes[attribute].values.texts
    found: list[object] = [players[values != NONE].tolist(), names(values[values != NONE])]
    if with_totals:
        totals, in_use = ranking.totals(attribute)
        sums = [(count, (high << 32) + low) for count, high, low in totals.tolist()]
        found.append(dict(zip(names(in_use), sums, strict=True)))
    return found
