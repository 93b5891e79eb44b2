"""Work in the background. No answer depends on it: it saves time, memory and disk, and announces."""

import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from laurels.api.errors import Error
from laurels.engine import ranking_files
from laurels.engine.board import Board
from laurels.engine.chores import Chore
from laurels.engine.core import Core
from laurels.engine.erasing import purge_dropped
from laurels.engine.finishing import newly_finished, record_finished
from laurels.engine.imports.runner import Runner
from laurels.engine.rankings import Rankings
from laurels.engine.rebuilding import swap_in_new_state
from laurels.engine.recounting import recount_for_others
from laurels.engine.snapshots import Snapshot
from laurels.engine.state import State
from laurels.index import tuning
from laurels.ledger import events
from laurels.rules.periods import Period
from laurels.rules.slices import in_steps
from laurels.rules.times import HOUR, MINUTE

_BOARDS_A_COMMIT = 256
_ROUNDS_BETWEEN_SNAPSHOTS = 30
# A lock that is taken again at once is never got by those who wait for it.
_BETWEEN_STEPS_SECONDS = 0.0001
_LOADED_AT_ONCE = min(os.cpu_count() or 1, 4)


class Housekeeper:
    def __init__(self, core: Core, rankings: Rankings, imports: Runner, *, follower: bool) -> None:
        self._core = core
        self._rankings = rankings
        self._imports = imports
        self._follower = follower
        self._snapshot: Snapshot | None = None
        self._rounds_since_snapshot = 0
        self._snapshot_is_owed = False
        self._checked_minute: tuple[int, int] | None = None
        self._turn = threading.RLock()
        self._chore = Chore("Housekeeping", self.keep_house)
        self._remove_partial_files()
        self._chore.start()

    def keep_house(self) -> None:
        """One round."""
        core = self._core
        with self._turn:
            core.reach_head()
            recount_for_others(core)
            core.state.receipts.compact()
            # Periods end on whole minutes, but for seasons and odd graces; and a pass visits every board.
            minute = core.now_micros() // MINUTE, len(core.state.facts.boards)
            if minute != self._checked_minute or len(core.state.facts.boards) < _BOARDS_A_COMMIT:
                if not self._follower:
                    self._announce_finished()
                self._rankings.evict()
                self._finish_growing()
                self._checked_minute = minute
            if not self._follower and core.long_work.acquire(blocking=False):
                try:
                    self._imports.recover(self._check_running)
                    self._drop_abandoned()
                    purge_dropped(core)
                    for board, period in self._busy_periods():
                        self._load(board, period)
                    self._see_to_snapshot()
                finally:
                    core.long_work.release()
            core.ledger.scrub()

    def load_busy_periods(self) -> None:
        """Several at a time, for a server that has no requests to answer yet."""
        with ThreadPoolExecutor(_LOADED_AT_ONCE, "laurels-loading") as threads:
            for loading in [threads.submit(self._load, *each) for each in self._busy_periods()]:
                loading.result()

    def rebuild(self) -> State:
        with self._core.long_work:
            self._stop_snapshot()
            state = swap_in_new_state(self._core)
            self._rankings.rebuilt()
            return state

    def stop(self) -> None:
        self._chore.stop()
        with self._core.long_work:
            self._stop_snapshot()

    def save(self) -> None:
        """Once nothing else runs. What a restart would replay in a moment is not worth a file."""
        state = self._core.state
        if self._follower:
            return
        if not self._core.sound:
            state.discard_snapshot()
            return
        for board, period, ranking in self._rankings.loaded():
            ranking_files.save(state, board, period, ranking, state.mark)
        if state.unsaved >= tuning.SAVED_REPORTS or state.holds_erased or self._snapshot_is_owed:
            if state.holds_erased or self._snapshot_is_owed:
                state.discard_snapshot()  # First, in case there is no room for the new one.
            state.receipts.reached(state.mark, closing=True)
            state.receipts.compact()
            state.save()
        else:
            state.receipts.compact()

    def _busy_periods(self) -> list[tuple[Board, Period]]:
        """Now's, and those of two hours on, so that a rolling period is built before it is needed."""
        now = self._core.now_micros()
        return [
            (board, period)
            for board in list(self._core.state.named.values())
            if board.is_busy
            for period in dict.fromkeys(board.current_periods(now) + board.current_periods(now + 2 * HOUR))
        ]

    def _load(self, board: Board, period: Period) -> None:
        if not self._chore.stopping.is_set():
            self._rankings.make_ready(board, period)
            if (ranking := board.rankings.get(period)) and ranking.should_be_dense:
                self._rankings.load(board, period)

    def _finish_growing(self) -> None:
        """A hash table that is left part of the way takes twice the memory."""
        state = self._core.state
        for grow in [state.players.table.grow, *(ranking.grow for _, _, ranking in self._rankings.loaded())]:
            while True:
                with state.lock:
                    more = grow()
                if not more or self._chore.stopping.wait(_BETWEEN_STEPS_SECONDS):
                    break

    def _announce_finished(self) -> None:
        core, now = self._core, self._core.now_micros()
        due = [board.number for board in list(core.state.named.values()) if newly_finished(board, now)]
        for some in in_steps(due, _BOARDS_A_COMMIT):
            record_finished(core, some)

    def _drop_abandoned(self) -> None:
        """Boards that imports left half filled under format 2, which had no way to finish them."""
        if self._core.state.facts.staged and not self._core.state.facts.imports:
            with self._core.writing() as draft:
                for number in () if draft.state.facts.imports else draft.state.facts.staged:
                    draft.add(events.Dropped(number, draft.state.facts.stamp))

    def _check_running(self, *_: object) -> None:
        if self._chore.stopping.is_set():
            raise Error("unavailable", "This database is being closed.")

    def _see_to_snapshot(self) -> None:
        state = self._core.state
        if self._snapshot:
            if (succeeded := self._snapshot.succeeded()) is None:
                return
            self._stop_snapshot()
            self._snapshot_is_owed = not succeeded
        self._rounds_since_snapshot += 1
        if self._rounds_since_snapshot < _ROUNDS_BETWEEN_SNAPSHOTS:
            return
        if state.unsaved >= tuning.SNAPSHOT_REPORTS or state.holds_erased or self._snapshot_is_owed:
            self.start_snapshot()

    def start_snapshot(self) -> Snapshot:
        with self._core.long_work:
            self._stop_snapshot()
            state = self._core.state
            # Owed until it is known to have worked. It will reach at least the present position.
            self._snapshot_is_owed, state.holds_erased, state.unsaved = True, False, 0
            self._snapshot = Snapshot(self._core, self._rankings)
            self._rounds_since_snapshot = 0
            return self._snapshot

    def _stop_snapshot(self) -> None:
        if self._snapshot:
            self._snapshot.stop()
            self._snapshot = None

    def _remove_partial_files(self) -> None:
        """Those that a killed process left. One that will not go is no reason to refuse to start."""
        folder = self._core.state.folder
        for path in [*folder.glob("*.partial"), *folder.glob("rankings/*/*.partial")]:
            with suppress(OSError):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
