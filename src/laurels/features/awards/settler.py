"""Settling periods when they fall due.

A thread does it every second, but who wins does not depend on that. Whatever reads awards, or could change a
finished period, first settles what is due. So a server that was down at the time gives the same awards.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from time import monotonic, sleep
from typing import NamedTuple
from weakref import WeakValueDictionary

from laurels.api.errors import Error
from laurels.features.awards.expiry import delete_dead_awards, expire_awards
from laurels.features.awards.settling import due_time, is_being_imported, settle
from laurels.features.awards.state import AwardState, period_named
from laurels.rules.records import LATEST
from laurels.rules.times import HOUR, MINUTE, SECOND
from laurels.store import Board, Store, events, tuning

Task = tuple[int, events.PeriodName]

# On a server, a read settles at most this many steps of reports itself. A period costs at least one.
_STEPS_FOR_A_READ = 10
# How long another server gets to settle a large period, before this one tries too.
TAKEOVER_SECONDS = 10.0
# A step holds the GIL for about a millisecond. Without a pause, requests would get little time between steps.
_PAUSE_SECONDS = 0.0015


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
        self._first_seen: dict[int, float] = {}  # by the position of another server's Settling event
        self._expired_in_hour: int | None = None
        self.is_serving = False
        """If set, a read leaves large periods to the thread, and shows their awards seconds later."""

    @property
    def is_needed(self) -> bool:
        return bool(self._store.reader.projection(AwardState).books)

    def run_round(self, check_running: Callable[[], None] = lambda: None) -> None:
        store = self._store
        state, hour = store.reader.projection(AwardState), store.now() // HOUR

        def between_steps() -> None:
            check_running()
            sleep(_PAUSE_SECONDS if self.is_serving else 0)

        # What falls due before the next round is waited for.
        if self.is_serving and self._agenda and 0 < (wait := self._agenda.until - store.now()) <= SECOND:
            sleep(wait / SECOND)
        self._settle_in_background(between_steps)
        if state.settlements and hour != self._expired_in_hour:
            expire_awards(store)
            self._expired_in_hour = hour
        if state.dead_awards:
            delete_dead_awards(store, check_running)

    def settle_for_reading(self, is_wanted: Callable[[Board], bool]) -> None:
        """A ledger that cannot be written still shows the awards that it has."""
        with suppress(Error):
            self.settle_due(is_wanted, _STEPS_FOR_A_READ * tuning.STEP if self.is_serving else LATEST)

    def settle_due(self, is_wanted: Callable[[Board], bool], most_rows: int = LATEST) -> None:
        """It leaves out the periods that would take it past `most_rows` reports."""
        left_out = set[int]()
        for board, name, tasks in self._due():
            if most_rows < tuning.STEP:
                return
            if board.number in left_out or not is_wanted(board):
                continue
            if (rows := max(tuning.STEP, self._rows_in(board, name))) > most_rows:
                left_out.add(board.number)  # Its periods settle in order, since a later one may overlap it.
            else:
                most_rows -= rows
                self._settle(board, name, tasks)

    def _settle_in_background(self, between_steps: Callable[[], None]) -> None:
        """Of the servers that share a ledger, only one at a time works on a large period."""
        left_out = set[int]()
        for board, name, tasks in self._due():
            if board.number not in left_out:
                is_large = self._rows_in(board, name) > _STEPS_FOR_A_READ * tuning.STEP
                is_under_way = self._is_under_way if is_large and self._store.is_shared else None
                if not self._settle(board, name, tasks, between_steps, is_under_way):
                    left_out.add(board.number)
        if not left_out:
            self._first_seen.clear()

    def _is_under_way(self, attempt: int) -> bool:
        return monotonic() - self._first_seen.setdefault(attempt, monotonic()) < TAKEOVER_SECONDS

    def _due(self) -> Iterator[tuple[Board, events.PeriodName, dict[Task, None]]]:
        tasks = self._tasks() if self.is_needed else {}
        for number, name in list(tasks):
            if board := self._store.reader.board_numbered(number):
                yield board, name, tasks

    def _rows_in(self, board: Board, name: events.PeriodName) -> int:
        return self._store.reader.rows_in(board, period) if (period := period_named(board, name)) else 0

    def _settle(
        self,
        board: Board,
        name: events.PeriodName,
        tasks: dict[Task, None],
        between_steps: Callable[[], None] = lambda: None,
        is_under_way: Callable[[int], bool] | None = None,
    ) -> bool:
        """Returns whether the period has left the agenda. One that waits for an import stays on it."""
        store, task = self._store, (board.number, name)
        with self._lock:
            turn = self._turns.setdefault(task, threading.Lock())
        with turn:
            if task in tasks:
                was_importing = is_being_imported(store.reader, board)
                outcome = settle(store, board.number, name, between_steps, is_under_way)
                if not (
                    outcome.is_left_to_another or was_importing or is_being_imported(store.reader, board)
                ):
                    del tasks[task]
            return task not in tasks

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
