"""Replacing a board's old reports with carried rows that give the same standings.

Reads and writes continue meanwhile. A Compacting event makes the old reports immutable. The carried rows are
then written in small commits, and a Compacted event publishes them. A crash before that leaves only unused
chunks, which garbage collection deletes.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from laurels.api import upkeep
from laurels.api.errors import Error
from laurels.index import tuning
from laurels.ledger import events
from laurels.ledger.chunks import CHUNK_BITS, Chunk, pack_chunk
from laurels.ledger.interface import EVENTS, Item
from laurels.ledger.reports import TextsWithoutIds
from laurels.rules.carried_rows import by_cell, by_player, counted_in, scores_among
from laurels.rules.fold import fold_for
from laurels.rules.periods import Period, days_before, rolling_days
from laurels.rules.records import EARLIEST, HAS_META, NO_DAY, VOID, Records
from laurels.rules.report_counts import (
    COUNTS,
    UNCOUNTED,
    attempt_rows,
    count_rows,
    dated_in,
    summed_attempts,
    summed_counts,
)
from laurels.rules.streaks import STREAKS, by_day, day_rows, runs
from laurels.store.history.carried_rows import CHUNKS_AT_ONCE
from laurels.store.history.team_credits import within_teams
from laurels.store.leagues.moving import before_revision, log_due_moves
from laurels.store.replica import Replica
from laurels.store.retention import external_sort
from laurels.store.retention.erasure import erase_from_chunks, names_to_keep
from laurels.store.retention.history_limit import NOBODY, best_of, dropped_by_group
from laurels.store.state.board import Board
from laurels.store.state.day_index import Day
from laurels.store.state.state import State
from laurels.store.transaction import Transaction


class Plan(NamedTuple):
    horizon: int
    cut: int
    gone: list[Day]
    frozen: list[Period]  # periods that end before the horizon, and keep only their top players
    open: list[Period]  # later periods that have some of the compacted reports

    @property
    def reports(self) -> int:
        return sum(day.reports for day in self.gone)


def plan_for(state: State, board: Board, horizon: int) -> Plan | None:
    """Plans a compaction up to `horizon`. Returns None if there is nothing to compact."""
    done, windows = board.compaction, board.rules.windows
    # A rolling period drops a day each day, so one subtotal cannot replace its reports. Keep all its days.
    cut = max(done.cut, horizon - max(1, *map(rolling_days, windows)) + 1)
    with state.lock:
        days = {number: day for number, day in board.day_index.days.items() if NO_DAY < number < horizon}
    first_days = {
        period: number
        for number, day in sorted(days.items(), reverse=True)
        for window in windows
        for period in board.calendar.all_holding(window, number, day.first_at, day.last_at)
    }
    periods = [period for period in done.by_period | first_days if not done.is_frozen(period)]
    gone = [day for number, day in days.items() if number < cut]
    frozen = [period for period in periods if period.last_day < horizon]
    losing = [
        period for period in periods if period.last_day >= horizon and first_days.get(period, cut) < cut
    ]
    return Plan(horizon, cut, gone, frozen, losing) if gone or frozen else None


def compact(replica: Replica, board: Board, now: int, check_running: Callable[[], None]) -> upkeep.Compacted:
    log_due_moves(replica, board.number, check_running)
    with replica.transaction() as transaction:
        if transaction.board_numbered(board.number) is not board:
            raise _overtaken(board)
        horizon = replica.state.horizon_at(board, min(now, transaction.now))
        if (plan := plan_for(replica.state, board, horizon)) is None:  # The clock has stepped back.
            return upkeep.Compacted(0, 0)
        transaction.note_finished(board)
        before_revision(transaction, board.number, None, None)  # Moves need every player's standing.
        state, began = replica.state, transaction.next_position
        transaction.add(
            events.Compacting(board.number, horizon, transaction.now, board.cutoff_at(transaction.now))
        )
    _Compactor(replica, state, board, plan, began, check_running).run()
    return upkeep.Compacted(plan.reports, len(plan.frozen))


def _overtaken(board: Board) -> Error:
    detail = f"The board {board.name!r} was changed while it was being compacted. Try again."
    return Error("unavailable", detail, 1)


class _Compactor:
    def __init__(
        self,
        replica: Replica,
        state: State,
        board: Board,
        plan: Plan,
        began: int,
        check_running: Callable[[], None],
    ) -> None:
        self._replica, self._state, self._board = replica, state, board
        self._plan, self._began, self._check_running = plan, began, check_running
        self._next_chunk = began << CHUNK_BITS
        self._carried: list[events.Carried] = []
        self._uncounted: list[Records] = []  # the attempts that the open periods' new rows do not count
        self._last_gone = EARLIEST
        self._kept: list[events.Kept] = []  # for the chunks of the next commit

    def run(self) -> None:
        plan, board, state = self._plan, self._board, self._state
        chunks = chain.from_iterable(map(self._chunks_of, self._periods()))
        while some := dict(islice(chunks, CHUNKS_AT_ONCE)):
            with self._replica.transaction() as transaction:
                self._check()
                transaction.changes.items = {(Item.CHUNK, number): body for number, body in some.items()}
                while self._kept:
                    transaction.add(self._kept.pop())
        with state.lock:
            reviewed = np.array([*board.held, *board.verdicts], np.int64)
        reports = state.history.at(board, reviewed)
        forgotten = reports["address"][(reports["day"] > NO_DAY) & (reports["day"] < plan.cut)].tolist()
        with self._replica.transaction() as transaction:
            self._check()
            self._publish(transaction, forgotten)

    def _periods(self) -> Iterator[Period]:
        plan = self._plan
        yield from plan.frozen + plan.open + [STREAKS, COUNTS] * bool(plan.gone)
        if any(map(len, self._uncounted)) or UNCOUNTED in self._board.compaction.by_period:
            yield UNCOUNTED

    def _publish(self, transaction: Transaction, forgotten: list[int]) -> None:
        plan, board, day_index = self._plan, self._board, self._board.day_index
        if transaction.last_erasure > self._began:
            entries = self._replica.ledger.entries(self._began, transaction.position, EVENTS)
            since = (events.decode(entry.body) for entry in chain.from_iterable(entries))
            erased = [event.player for event in since if isinstance(event, events.Erased)]
            erase_from_chunks(self._state, transaction, self._carried, np.array(erased, np.int64))
        transaction.changes.items[Item.COMPACTION, board.number] = b"%d" % transaction.next_position
        transaction.add(
            events.Compacted(
                board.number,
                plan.horizon,
                plan.cut,
                self._carried,
                whole_since=max([board.compaction.whole_since, *(day.spans[-1][1] for day in plan.gone)]),
                forgotten=forgotten,
                reports=board.compaction.reports + plan.reports,
                size=day_index.size,
                cutoff=day_index.cutoff,
                received=day_index.received,
                last_gone=self._last_gone,
            )
        )

    def _check(self) -> None:
        self._check_running()
        board = self._replica.state.catalog.boards.get(self._board.number)
        if board is not self._board or board.compacting is None or board.compacting.position != self._began:
            raise _overtaken(self._board)

    def _chunks_of(self, period: Period) -> Iterator[tuple[int, bytes]]:
        """Yields the period's numbered chunks, and records them in `_carried`."""
        rules, fold = self._board.rules, fold_for(self._board.rules, period)
        is_frozen, names = period.last_day < self._plan.horizon, dict[int, str]()
        slices = self._replica.rankings.slices(self._board, period) if is_frozen else []
        best, dropped = best_of(self._state, self._board, period, slices) if is_frozen else (None, NOBODY)
        days = period if is_frozen else days_before(self._plan.cut, period)
        pieces = self._uncounted_rows() if period == UNCOUNTED else self._rows(period, days, names)
        if best is not None:
            pieces = (rows.take(np.flatnonzero(np.isin(rows["player"], best))) for rows in pieces)
        reducers: dict[Period, Callable[[Records], Records]] = {
            STREAKS: partial(by_day, rules),
            COUNTS: summed_counts,
            UNCOUNTED: summed_attempts,
        }
        reduce = reducers.get(period, partial(by_cell, rules, fold))
        if rules.teams and rules.keep == "sum" and period not in reducers:
            reduce = partial(within_teams, self._state.players, rules.teams, reduce)
        pieces = external_sort.reduced(pieces, reduce, self._state.folder)
        if period == STREAKS:
            pieces = (rows.compress(rows["day"] == days.last_day) for rows in map(runs, pieces))
        elif period not in reducers and rules.sum_over == "day" and not (rules.best_parts or rules.teams):
            pieces = map(partial(by_player, rules, fold), pieces)
        self._carried.append(
            carried := events.Carried(period, self._next_chunk, [], 0, False, len(dropped), is_frozen)
        )
        if best is not None and len(dropped) and self._board.league_terms:
            carried.dropped_by_group = dropped_by_group(self._replica, self._board, period, best, dropped)
        for rows in external_sort.regrouped(pieces, tuning.STEP):
            chunk = Chunk(self._board.number, rows, names_to_keep(self._state, rows, names))
            carried.first_players.append(rows["player"].item(0))
            carried.rows += len(rows)
            carried.has_words |= bool(chunk.names or (rows["flags"] & HAS_META).any())
            if is_frozen:
                self._kept.append(events.Kept(chunk.board, period, np.unique(rows["player"]).tolist()))
            self._next_chunk += 1
            yield self._next_chunk - 1, pack_chunk(chunk)

    def _rows(self, period: Period, days: Period, names: dict[int, str]) -> Iterator[Records]:
        """The period's carried rows, then the reports of `days`. Parts and metrics are added to `names`."""
        board, state = self._board, self._state
        takes_attempts = period.window == board.rules.windows[0] and period in self._plan.open
        for chunk in state.history.carried(board, period):
            self._check()
            names |= chunk.names
            if period != COUNTS and (departed := board.roster.departed(period, chunk.rows)).any():
                if takes_attempts:
                    gone = scores_among(chunk.rows[departed])
                    self._uncounted.append(attempt_rows(period, gone, gone["count"]))
                yield chunk.rows.compress(~departed)
            else:
                yield chunk.rows
        with state.lock:
            spans = board.day_index.spans(days, 0, self._began)
        for entries in chain.from_iterable(state.ledger.entries(*span, board.number) for span in spans):
            self._check()
            texts = None if period in (STREAKS, COUNTS) else TextsWithoutIds([], [], [])
            reports = state.history.read(board, entries, texts)
            is_inside = dated_in(days, reports)
            self._last_gone = int(reports["received"][is_inside].max(initial=self._last_gone))
            if period == COUNTS:
                yield count_rows(reports, days)
                continue
            are_attempts = is_inside & (reports["flags"] & VOID == 0)
            reports["flags"][board.roster.departed(period, reports)] |= VOID
            if texts is None:
                yield day_rows(reports, days)
                continue
            fold = fold_for(board.rules, days)
            if takes_attempts:
                are_attempts[counted_in(fold, reports)] = False
                self._uncounted.append(attempt_rows(period, reports[are_attempts], 1))
            chunk = state.history.as_carried(board, fold, reports, texts)
            names |= chunk.names
            yield chunk.rows

    def _uncounted_rows(self) -> Iterator[Records]:
        """The earlier ones are dropped once their period is frozen."""
        board, horizon = self._board, self._plan.horizon
        for chunk in self._state.history.carried(board, UNCOUNTED):
            periods = (
                board.calendar.holding(board.rules.windows[0], *each)
                for each in chunk.rows[["day", "at"]].tolist()
            )
            yield chunk.rows[
                np.array([bool(each and each.last_day >= horizon) for each in periods], np.bool_)
            ]
        yield from self._uncounted
