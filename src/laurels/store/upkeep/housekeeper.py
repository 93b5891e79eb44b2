"""Background maintenance: snapshots, cache eviction, purges, and logging finished periods.

It saves time, memory and disk. No read depends on it for a correct answer.
"""

import logging
import os
import shutil
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from laurels.api.errors import Error
from laurels.index import files, tuning
from laurels.rules.periods import Period
from laurels.rules.records import LATEST, Mark
from laurels.rules.slices import in_steps
from laurels.rules.times import HOUR, MINUTE
from laurels.store.leagues.moving import log_due_moves, periods_to_move
from laurels.store.rankings import saved_files
from laurels.store.rankings.recount import recount_for_others
from laurels.store.replica import Replica
from laurels.store.retention.purge import purge_dropped
from laurels.store.state.board import Board
from laurels.store.state.state import SNAPSHOT, State
from laurels.store.upkeep.background_thread import BackgroundThread
from laurels.store.upkeep.rebuild import swap_in_new_state
from laurels.store.upkeep.snapshots import Snapshot

BOARDS_A_COMMIT = 256
_ROUNDS_BETWEEN_SNAPSHOTS = 30
# Pause between steps. Retaking the lock at once would starve the threads that wait for it.
_BETWEEN_STEPS_SECONDS = 0.0001
# Of each round, so that a large league's moves do not hold up awards or imports.
_MOVING_SECONDS = 1.0
_LOADED_AT_ONCE = min(os.cpu_count() or 1, 4)
_IDLE_PASSES_APART = 10 * MINUTE

log = logging.getLogger("laurels")


class _Pass(NamedTuple):
    """A visit to every board. Unless the log grows, the next is not needed before `idle_until`."""

    time: int
    mark: Mark
    idle_until: int
    busy: list[str]


class Housekeeper:
    def __init__(self, replica: Replica, *, follower: bool) -> None:
        self._replica = replica
        self._rankings = replica.rankings
        self.tasks: list[Callable[[Callable[..., None]], None]] = []
        """Features' tasks, run each round. Each is passed a function that raises if the store is closing."""
        self._follower = follower
        self._snapshot: Snapshot | None = None
        self._rounds_since_snapshot = 0
        self._snapshot_is_owed = False
        self._last_pass: _Pass | None = None
        self._turn = threading.RLock()
        self._thread = BackgroundThread("Housekeeping", self.run_round)
        self._remove_partial_files()
        self.start = self._thread.start

    def run_round(self) -> None:
        replica = self._replica
        with self._turn:
            replica.catch_up()
            recount_for_others(replica)
            replica.state.receipts.compact()
            if self._pass_is_due():
                self._pass_over_boards()
            if not self._follower and replica.long_work.acquire(blocking=False):
                try:
                    self._log_moves()
                    for task in self.tasks:
                        task(self._check_running)
                    purge_dropped(replica)
                    busy = self._last_pass.busy if self._last_pass else []
                    for board, period in self._busy_periods(busy):
                        self._load(board, period)
                    for board in filter(None, map(replica.state.named.get, busy)):
                        self._rankings.save_finished_ranks(board, self._check_running)
                    self._see_to_snapshot()
                finally:
                    replica.long_work.release()
            replica.ledger.scrub()

    def _log_moves(self) -> None:
        for number in list(self._replica.state.ladders):
            try:
                log_due_moves(self._replica, number, self._check_running, _MOVING_SECONDS)
            except Error as error:  # The rest of the round must go on, though shards may be down.
                self._check_running()
                log.warning("A league's moves will be logged later. %s", error)

    def _pass_is_due(self) -> bool:
        """Whether it is time to visit every board.

        With many boards that is at most once a minute, since most periods end on a whole minute.
        """
        last, state, now = self._last_pass, self._replica.state, self._replica.now()
        if last is None or len(state.catalog.boards) < BOARDS_A_COMMIT:
            return True
        is_idle = last.mark == state.mark and last.time <= now < last.idle_until
        return now // MINUTE != last.time // MINUTE and not is_idle

    def _pass_over_boards(self) -> None:
        state, now = self._replica.state, self._replica.now()
        mark, idle_until = state.mark, now + _IDLE_PASSES_APART
        if not self._follower:
            idle_until = min(idle_until, self._announce_finished())
        self._rankings.evict()
        self._finish_growing()
        self._last_pass = _Pass(now, mark, idle_until, self._busy_boards())

    def load_busy_periods(self) -> None:
        """Loads busy boards' current rankings in parallel, before a server starts to take requests."""
        with ThreadPoolExecutor(_LOADED_AT_ONCE, "laurels-loading") as threads:
            periods = self._busy_periods(self._busy_boards()) + periods_to_move(self._replica.state)
            for loading in [threads.submit(self._load, *each) for each in periods]:
                loading.result()

    def rebuild(self) -> State:
        with self._replica.long_work:
            self._stop_snapshot()
            state = swap_in_new_state(self._replica)
            self._rankings.rebuilt()
            return state

    def stop(self) -> None:
        self._thread.stop()
        with self._replica.long_work:
            self._stop_snapshot()

    def save(self) -> None:
        """Saves the index at shutdown, after other threads have stopped. Skips what is quick to replay."""
        state = self._replica.state
        if self._follower:
            return
        if not self._replica.is_healthy:
            state.discard_snapshot()
            return
        for board, period, ranking in self._rankings.loaded():
            saved_files.save(state, board, period, ranking, state.mark)
        unsaved = state.unsaved + state.players.name_index.unsaved
        if unsaved >= tuning.SAVED_REPORTS or state.holds_erased or self._snapshot_is_owed:
            if state.holds_erased or self._snapshot_is_owed:
                state.discard_snapshot()  # Delete it first, in case the disk has no room for the new one.
            state.receipts.reached(state.mark, closing=True)
            state.receipts.compact()
            files.save(state.saved_in / SNAPSHOT, state.snapshot_fields(), state.snapshot_arrays())
        else:
            state.receipts.compact()

    def _busy_boards(self) -> list[str]:
        return [board.name for board in list(self._replica.state.named.values()) if board.is_busy]

    def _busy_periods(self, names: list[str]) -> list[tuple[Board, Period]]:
        """The periods that are current now or in two hours, so that a rolling period is built early."""
        now = self._replica.now()
        return [
            (board, period)
            for board in filter(None, map(self._replica.state.named.get, names))
            for period in dict.fromkeys(board.current_periods(now) + board.current_periods(now + 2 * HOUR))
        ]

    def _load(self, board: Board, period: Period) -> None:
        if not self._thread.stopping.is_set():
            self._rankings.make_ready(board, period)
            if period in board.rankings:
                self._rankings.load(board, period)

    def _finish_growing(self) -> None:
        """Completes incremental resizes of hash tables, which use twice the memory until they finish."""
        state = self._replica.state
        tables = [state.players.table.grow, state.players.name_index.grow]
        tables += [ladder.members.grow for ladder in list(state.ladders.values())]
        for grow in [*tables, *(ranking.grow for _, _, ranking in self._rankings.loaded())]:
            while True:
                with state.lock:
                    more = grow()
                if not more or self._thread.stopping.wait(_BETWEEN_STEPS_SECONDS):
                    break

    def _announce_finished(self) -> int:
        """Returns the time until which no more periods will finish."""
        replica, now = self._replica, self._replica.now()
        due, soonest = [], LATEST
        for board in list(replica.state.named.values()):
            for window in board.rules.windows:
                if period := next(board.calendar.ending_after(window, board.announced), None):
                    if period.ends <= board.cutoff_at(now):
                        due.append(board.number)
                        break
                    soonest = min(soonest, period.ends + board.grace)
        for some in in_steps(due, BOARDS_A_COMMIT):
            replica.finish_periods(some)
        return now if due else soonest

    def _check_running(self, *_: object) -> None:
        if self._thread.stopping.is_set():
            raise Error("unavailable", "This database is being closed.")

    def _see_to_snapshot(self) -> None:
        state = self._replica.state
        if self._snapshot:
            if (succeeded := self._snapshot.succeeded()) is None:
                return
            self._stop_snapshot()
            self._snapshot_is_owed = not succeeded
        self._rounds_since_snapshot += 1
        if self._rounds_since_snapshot < _ROUNDS_BETWEEN_SNAPSHOTS:
            return
        unsaved = state.unsaved + state.players.name_index.unsaved
        if unsaved >= tuning.SNAPSHOT_REPORTS or state.holds_erased or self._snapshot_is_owed:
            self.start_snapshot()

    def start_snapshot(self) -> Snapshot:
        with self._replica.long_work:
            self._stop_snapshot()
            state = self._replica.state
            # The snapshot stays owed until it succeeds. It will cover at least the current position.
            self._snapshot_is_owed, state.holds_erased, state.unsaved = True, False, 0
            self._snapshot = Snapshot(self._replica)
            self._rounds_since_snapshot = 0
            return self._snapshot

    def _stop_snapshot(self) -> None:
        if self._snapshot:
            self._snapshot.stop()
            self._snapshot = None

    def _remove_partial_files(self) -> None:
        """Deletes the temporary files of a killed process.

        A failure to delete one does not prevent start-up.
        """
        folder = self._replica.state.folder
        for path in [*folder.glob("*.partial"), *folder.glob("rankings/*/*.partial")]:
            with suppress(OSError):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
