"""Settling periods when they fall due.

A thread does it every second, but who wins does not depend on that. Whatever reads awards, or could change a
finished period, first settles what is due. So a server that was down at the time gives the same awards.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple
from weakref import WeakValueDictionary

from laurels.api.errors import Error
from laurels.features.awards.expiry import delete_dead_awards, expire_awards
from laurels.features.awards.settling import due_time, is_being_imported, settle
from laurels.features.awards.state import AwardState, period_named
from laurels.rules.records import LATEST
from laurels.rules.times import HOUR, MINUTE
from laurels.store import Board, Store, events, tuning

Task = tuple[int, events.PeriodName]

# On a server, a read settles at most this many steps of reports itself. A period costs at least one.
_STEPS_FOR_A_READ = 10


class _Agenda(NamedTuple):
    """The periods that are due. It holds for one count of `schedule_changes`, and between two times."""

    state: AwardState
    changes: int
    since: int
    until: int
    tasks: dict[Task, None]


class Settler:
    """Thread-safe. A period that cannot settle leaves the agenda until something changes."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._agenda: _Agenda | None = None
        self._lock = threading.Lock()
        self._turns: WeakValueDictionary[Task, threading.Lock] = WeakValueDictionary()
        self._expired_in_hour: int | None = None
        self.is_serving = False
        """If set, a read leaves large periods to the thread, and shows their awards seconds later."""

    @property
    def is_needed(self) -> bool:
        return bool(self._store.reader.projection(AwardState).books)

    def run_round(self, check_running: Callable[[], None] = lambda: None) -> None:
        store = self._store
        state, hour = store.reader.projection(AwardState), store.now() // HOUR
        self.settle_due(check_running=check_running)
        if state.settlements and hour != self._expired_in_hour:
            expire_awards(store)
            self._expired_in_hour = hour
        if state.dead_awards:
            delete_dead_awards(store, check_running)

    def settle_for_reading(self, is_wanted: Callable[[Board], bool]) -> None:
        """A ledger that cannot be written still shows the awards that it has."""
        with suppress(Error):
            self.settle_due(is_wanted, _STEPS_FOR_A_READ * tuning.STEP if self.is_serving else LATEST)

    def settle_due(
        self,
        is_wanted: Callable[[Board], bool] = lambda board: True,
        most_rows: int = LATEST,
        check_running: Callable[[], None] = lambda: None,
    ) -> None:
        if not self.is_needed:
            return
        store, tasks, left_out = self._store, self._tasks(), set[int]()
        for task in list(tasks):
            number, name = task
            board = store.reader.board_numbered(number)
            if board is None or number in left_out or not is_wanted(board):
                continue
            if most_rows < LATEST:
                if most_rows < tuning.STEP:
                    return
                period = period_named(board, name)
                if (
                    rows := max(tuning.STEP, store.reader.rows_in(board, period) if period else 0)
                ) > most_rows:
                    left_out.add(number)  # Its periods settle in order, since a later one may overlap it.
                    continue
                most_rows -= rows
            with self._lock:
                turn = self._turns.setdefault(task, threading.Lock())
            with turn:
                if task in tasks:
                    was_importing = is_being_imported(store.reader, board)
                    settle(store, number, name, check_running)
                    if not (was_importing or is_being_imported(store.reader, board)):
                        del tasks[task]

    def _tasks(self) -> dict[Task, None]:
        store, agenda = self._store, self._agenda
        state, now = store.reader.projection(AwardState), store.now()
        if not (
            agenda
            and agenda.state is state
            and agenda.changes == state.schedule_changes
            and agenda.since <= now < agenda.until
        ):
            self._log_finished(state, now)
            agenda = self._agenda = self._plan(store.reader.projection(AwardState), now)
        return agenda.tasks

    def _log_finished(self, state: AwardState, now: int) -> None:
        boards = filter(None, map(self._store.reader.board_numbered, list(state.books)))
        self._store.finish_periods([board.number for board in boards if _next_finish(board) <= now])

    def _plan(self, state: AwardState, now: int) -> _Agenda:
        changes, until, tasks = state.schedule_changes, LATEST, dict[Task, None]()
        for number, book in list(state.books.items()):
            if (board := self._store.reader.board_numbered(number)) is None:
                continue
            until = min(until, _next_finish(board))
            for pending in book.pending:
                period = period_named(board, pending.name)
                if period and (due := due_time(board, period)) > now:
                    until = min(until, due)
                elif period is None or period.ends <= board.announced:
                    tasks[number, pending.name] = None
                    if board.held:  # They cease to matter when they pass `retain_days`.
                        until = min(until, now - now % MINUTE + MINUTE)
        return _Agenda(state, changes, now, until, tasks)


def _next_finish(board: Board) -> int:
    period = next(board.calendar.ending_after(board.rules.windows[0], board.announced), None)
    return period.ends + board.grace if period else LATEST
