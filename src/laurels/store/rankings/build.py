"""Building a period's ranking: from its saved file or its carried rows, and then from the log.

Restarts, finished periods, new windows, recounts, imports and exports all use `Build`.
"""

import itertools
from typing import Any, NamedTuple

import numpy as np

from laurels.index import tuning
from laurels.index.memory.ranking import Ranking
from laurels.rules.carried_rows import as_reports
from laurels.rules.periods import Period
from laurels.rules.records import Flags, Records, joined
from laurels.rules.slices import in_steps
from laurels.store.rankings import saved_files
from laurels.store.rankings.replay import Replay, fold_now, last_address_at
from laurels.store.state.board import Board
from laurels.store.state.state import State

# A correction's day was computed under the rules at that time. It may be off by this many days now.
_CALENDAR_SLACK_DAYS = 3


class Slice(NamedTuple):
    """Player numbers are cut into blocks, which are dealt in turn to `slices` slices. This is one of them."""

    number: int
    slices: int
    left_out: Flags | None = None  # by player; its last flag stands for all later players

    def holds(self, players: Any) -> Any:
        """Takes one player's number, or an array of them."""
        holds = players // tuning.STEP % self.slices == self.number
        return holds if self.left_out is None else holds & ~self.left_out.take(players, mode="clip")

    def of(self, rows: Records) -> Records:
        if self.slices > 1 or self.left_out is not None:
            rows = rows.take(np.flatnonzero(self.holds(rows["player"])))
        return rows


EVERYONE = Slice(0, 1)


class Build:
    """A ranking under construction. Only its builder can see it, so it is changed without a lock."""

    def __init__(self, state: State, board: Board, period: Period, players: Slice = EVERYONE) -> None:
        self._state, self._board, self._period = state, board, period
        self._players, self._is_checked, self._began = players, False, state.mark.position
        self._is_whole = players.slices == 1 and players.left_out is None
        self.ranking = Ranking(state.players, board.fold_for(period), board.rules.segments)
        self.position = saved_files.restore(state, board, period, self.ranking) if self._is_whole else 0
        for chunk in () if self.position else state.history.carried(board, period):
            if len(reports := as_reports(players.of(chunk.rows))):  # A chunk may hold only metrics.
                Replay(state.history, board, period, self.ranking).add(reports)

    def advance(self, through: int) -> None:
        """Replays the log through a position that the state has already applied, and sorts the ranking."""
        state, board, period = self._state, self._board, self._period
        with state.lock:
            watches = [each for each in board.watches.values() if period in each.periods]
        for watch in watches if self._is_whole else ():  # A slice does not know anyone's rank.
            if self.position <= watch.after < watch.through <= through and period not in watch.effects:
                self._advance(watch.after)
                if len(reports := joined(list(state.history.scan(board, watch.after, watch.through)))):
                    fold = fold_now(state.history, board, period, self.ranking)
                    watch.effects |= watch.trace(state.players, {period: self.ranking}, reports, fold)
                self.position = watch.through
        self._advance(through)

    def _advance(self, through: int) -> None:
        state, board, period, ranking = self._state, self._board, self._period, self.ranking
        with state.lock:
            spans = board.spans(period, self.position, through)
            recent = itertools.takewhile(
                lambda each: each.position > self.position, reversed(board.corrections)
            )
            near = range(period.first_day - _CALENDAR_SLACK_DAYS, period.last_day + _CALENDAR_SLACK_DAYS + 1)
            # A build from position 0 reads reports with their voids and approvals already applied.
            refold = {each.player for each in recent if each.day in near} if self.position else set()
            # Carried rows are folded before the first call, so this applies from position 0 too.
            refold |= board.roster.refolded_after(self.position or self._began)
        stale = filter(self._players.holds, refold)
        replay, folded = Replay(state.history, board, period, ranking, stale), 0
        pages = itertools.chain.from_iterable(state.history.scan(board, *span) for span in spans)
        for reports in map(self._players.of, pages):
            folded += len(reports)
            if folded > max(tuning.STEP, ranking.members.count // tuning.MEMBERS_A_MOVE):
                ranking.orders = {}  # Sorting once at the end is now faster than moving each member.
            step = tuning.STEP if ranking.orders else tuning.GIL_STEP
            for some in in_steps(reports, step):
                replay.add(some)
        replay.finish(last_address_at(through))
        if spans or not self._is_checked:
            state.history.check_whole(board)
            self._is_checked = True
        if not ranking.orders:
            ranking.arrange()
        ranking.set_tie_places(board.tie_places(period))
        ranking.follow_players()
        self.position = through
