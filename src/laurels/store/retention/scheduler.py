"""Enforcing each board's `retain_days`. It has its own thread, since a compaction can take minutes."""

import numpy as np

from laurels.api.errors import Error
from laurels.api.upkeep import Compacted
from laurels.index import tuning
from laurels.ledger.interface import REMOVED
from laurels.rules.times import HOUR, MINUTE
from laurels.store.rankings import saved_files
from laurels.store.replica import Replica
from laurels.store.retention.compactor import compact, plan_for
from laurels.store.retention.garbage_collection import GarbageCollection
from laurels.store.state.board import Board
from laurels.store.upkeep.background_thread import BackgroundThread

# How long another server's compaction may run before this server starts its own.
_LEASE = 6 * HOUR
# Compaction rewrites all of an open period's carried rows. Wait until the reports to remove are this share of
# them.
_WORTHWHILE_SHARE = 1 / 16
# With more boards than this, check them once a minute instead of every round.
_FEW_BOARDS = 256


class RetentionScheduler:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self._looked_at: dict[int, tuple[int, int]] = {}
        self._passed_in_minute: int | None = None
        self._tidied = 0
        self._thread = BackgroundThread("Compaction", self.run_round)
        self.start, self.stop = self._thread.start, self._thread.stop

    def run_round(self) -> None:
        """Compacts the boards that are due, then collects garbage."""
        replica = self._replica
        state, now = replica.state, min(replica.now(), replica.timekeeper.latest_certain())
        is_due = len(state.named) <= _FEW_BOARDS or now // MINUTE != self._passed_in_minute
        boards, self._passed_in_minute = self._retaining() if is_due else [], now // MINUTE
        for board in boards:
            seen = state.horizon_at(board, now), now // HOUR
            if self._looked_at.get(board.number) != seen:
                with replica.long_work:
                    replica.catch_up()
                    if self._is_worthwhile(board, seen[0]):
                        compact(replica, board, now, self._check_running)
                self._looked_at[board.number] = seen
        if state.catalog.garbage_at > state.catalog.swept or state.catalog.swept != self._tidied:
            self._clear_up()

    def compact_now(self) -> Compacted:
        replica, done = self._replica, []
        with replica.long_work:
            replica.catch_up()
            for board in self._retaining():
                if plan_for(replica.state, board, replica.state.horizon_at(board, now := replica.now())):
                    done.append(compact(replica, board, now, self._check_running))
            self._clear_up()
        return Compacted(sum(each.reports for each in done), sum(each.periods for each in done))

    def _retaining(self) -> list[Board]:
        return [board for board in list(self._replica.state.named.values()) if board.rules.retain_days]

    def _is_worthwhile(self, board: Board, horizon: int) -> bool:
        replica = self._replica
        if replica.state.catalog.boards.get(board.number) is not board:
            return False
        if replica.ledger.shared and board.compacting and replica.now() - board.compacting.began < _LEASE:
            return False
        if (plan := plan_for(replica.state, board, horizon)) is None:
            return False
        rewritten = sum(each.rows for each in map(board.compaction.by_period.get, plan.open) if each)
        return rewritten <= tuning.SAVED_REPORTS or plan.reports >= rewritten * _WORTHWHILE_SHARE

    def _clear_up(self) -> None:
        replica = self._replica
        with replica.long_work:
            replica.catch_up()
            if replica.state.catalog.garbage_at > replica.state.catalog.swept:
                GarbageCollection(replica, self._check_running).run()
            if (swept := replica.state.catalog.swept) != self._tidied:
                self._tidy_folder()
                self._tidied = swept

    def _tidy_folder(self) -> None:
        """Removes compacted data from this server's index folder. Every server must do so for itself."""
        state = self._replica.state
        for board in list(state.catalog.boards.values()):
            for period in filter(board.compaction.is_frozen, board.compaction.by_period):
                saved_files.discard(state, board, period)
        removed = [
            np.array([(entry.first_position, entry.position) for entry in entries])
            for entries in state.ledger.entries(0, state.mark.position, REMOVED)
        ]
        if removed:
            state.receipts.forget(np.concatenate(removed))

    def _check_running(self) -> None:
        if self._thread.stopping.is_set():
            raise Error(
                "unavailable", "This database is being closed. Compaction goes on when it is next open."
            )
