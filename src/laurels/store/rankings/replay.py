"""Applying part of the log to a ranking. Commits, builds and shards all do it through `Replay`."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from laurels.index.memory.ranking import Ranking
from laurels.rules.periods import Period
from laurels.rules.records import ROW_BITS, Records
from laurels.rules.slices import in_steps
from laurels.rules.times import DAY
from laurels.store.history.history import History
from laurels.store.state.board import Board

_REFOLDED_AT_ONCE = 256
_NO_LOCK = nullcontext()


class Replay:
    """Applies stored reports to a ranking. Call `add` with the reports in log order, and then `finish`.

    Most reports update a standing incrementally. When that is impossible the player is marked stale: after a
    void, for example, or when a report arrives for a day whose subtotal was discarded. `finish` recomputes
    the stale players from the ledger.
    """

    def __init__(
        self, history: History, board: Board, period: Period, ranking: Ranking, stale: Iterable[int] = ()
    ) -> None:
        self._history, self._board, self._period, self._ranking = history, board, period, ranking
        self._stale = set(stale)

    def add(self, reports: Records) -> None:
        if not len(reports := self._board.admitted(self._period, reports)):
            return
        # Days this old can get no more reports in any time zone, so their subtotals may be merged.
        settled_day = (reports["received"].item(0) - self._board.grace) // DAY - 2
        if len(stale := self._ranking.add(reports, settled_day)):
            self._stale.update(stale.tolist())

    def finish(self, last_address: int, lock: AbstractContextManager[Any] = _NO_LOCK) -> None:
        """Recomputes stale players, ignoring reports after `last_address`. `lock` is not held during I/O."""
        history, board = self._history, self._board
        for players in in_steps(np.array(sorted(self._stale)), _REFOLDED_AT_ONCE) if self._stale else ():
            reports = history.of_players(board, players, last_address >> ROW_BITS)
            reports = history.with_carried(
                board, self._period, players, reports[reports["address"] <= last_address]
            )
            reports = board.admitted(self._period, reports)
            with lock:
                self._ranking.refold(players, reports)


def fold_now(history: History, board: Board, period: Period, ranking: Ranking) -> Callable[[Records], None]:
    """A function that adds reports to a ranking which no one else can see, and leaves no player stale."""

    def fold(reports: Records) -> None:
        replay = Replay(history, board, period, ranking)
        replay.add(reports)
        replay.finish(reports["address"].item(-1))

    return fold


def last_address_at(position: int) -> int:
    return (position + 1 << ROW_BITS) - 1
