"""Keeping boards to their `retain_days`, on a thread of its own, since a day's reports take minutes."""

import numpy as np

from laurels.api.errors import Error
from laurels.api.upkeep import Compact, Compacted
from laurels.engine import ranking_files
from laurels.engine.board import Board
from laurels.engine.chores import Chore
from laurels.engine.compacting import compact, plan_for
from laurels.engine.core import Core
from laurels.engine.sweeping import Sweep
from laurels.index import tuning
from laurels.ledger.interface import REMOVED
from laurels.rules.times import HOUR, MINUTE

# How long another server's compaction is left to finish.
_LEASE = 6 * HOUR
# An open period's rows are all written again, which is put off until it removes this share as many reports.
_WORTHWHILE_SHARE = 1 / 16
# More are looked at once a minute, not in every round.
_FEW_BOARDS = 256


class Retention:
    def __init__(self, core: Core, *, follower: bool) -> None:
        self._core = core
        self._looked_at: dict[int, tuple[int, int]] = {}
        self._passed_in_minute: int | None = None
        self._tidied = 0
        self._chore = Chore("Compaction", self.keep_up)
        self.stop = self._chore.stop
        if not follower:
            self._chore.start()

    def keep_up(self) -> None:
        """One round."""
        core = self._core
        state, now = core.state, min(core.now_micros(), core.timekeeper.latest_certain())
        boards = self._retaining()
        if len(boards) > _FEW_BOARDS and now // MINUTE == self._passed_in_minute:
            boards = []
        self._passed_in_minute = now // MINUTE
        for board in boards:
            seen = board.horizon_at(now), now // HOUR
            if self._looked_at.get(board.number) != seen:
                with core.long_work:
                    core.reach_head()
                    if self._is_worthwhile(board, seen[0]):
                        compact(core, board, now, self._check_running)
                self._looked_at[board.number] = seen
        if state.facts.litter > state.facts.swept or state.facts.swept != self._tidied:
            self._clear_up()

    def compact_now(self, request: Compact, viewer: int) -> Compacted:
        core, done = self._core, []
        with core.long_work:
            core.reach_head()
            for board in self._retaining():
                if plan_for(core.state, board, board.horizon_at(now := core.now_micros())):
                    done.append(compact(core, board, now, self._check_running))
            self._clear_up()
        return Compacted(sum(each.reports for each in done), sum(each.periods for each in done))

    def _retaining(self) -> list[Board]:
        return [board for board in list(self._core.state.named.values()) if board.rules.retain_days]

    def _is_worthwhile(self, board: Board, horizon: int) -> bool:
        core = self._core
        if core.state.facts.boards.get(board.number) is not board:
            return False
        if core.ledger.shared and board.compacting and core.now_micros() - board.compacting.began < _LEASE:
            return False
        if (plan := plan_for(core.state, board, horizon)) is None:
            return False
        rewritten = sum(each.rows for each in map(board.compaction.by_period.get, plan.open) if each)
        return rewritten <= tuning.SAVED_REPORTS or plan.reports >= rewritten * _WORTHWHILE_SHARE

    def _clear_up(self) -> None:
        core = self._core
        with core.long_work:
            core.reach_head()
            if core.state.facts.litter > core.state.facts.swept:
                Sweep(core, self._check_running).run()
            if (swept := core.state.facts.swept) != self._tidied:
                self._tidy_folder()
                self._tidied = swept

    def _tidy_folder(self) -> None:
        """Every server has one, whichever swept the ledger."""
        state = self._core.state
        for board in list(state.facts.boards.values()):
            for period in filter(board.compaction.is_frozen, board.compaction.by_period):
                ranking_files.discard(state, board, period)
        removed = [
            np.array([(entry.first_position, entry.position) for entry in entries])
            for entries in state.ledger.entries(0, state.mark.position, REMOVED)
        ]
        if removed:
            state.receipts.forget(np.concatenate(removed))

    def _check_running(self) -> None:
        if self._chore.stopping.is_set():
            raise Error(
                "unavailable", "This database is being closed. Compaction goes on when it is next open."
            )
