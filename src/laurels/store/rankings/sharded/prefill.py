"""Filling shards under a board's next rules, while those under its present rules serve reads."""

import time
from math import inf

from laurels.rules.periods import Period
from laurels.store.rankings.recount import Recount
from laurels.store.rankings.sharded.follower import Follower, Shared

_ROUNDS = 8
_QUICK_ROUND_SECONDS = 0.2


class Prefill(Follower):
    """Follows the board that a recount is preparing. The shards have the name that it will use."""

    def __init__(self, shared: Shared, recount: Recount, period: Period) -> None:
        super().__init__(shared, shared.replica.state, recount.board, period)
        self._recount = recount

    def _has_board(self) -> bool:
        return self._shared.replica.state.catalog.boards.get(self.board.number) is self._recount.old

    def _indexed(self, position: int) -> int:
        self._recount.advance(position)
        return position

    def catch_up(self, patience: float) -> None:
        self._shared.replica.catch_up()
        self.reach(self._indexed(self._state.mark.position), patience)


def fill(prefills: list[Prefill], patience: float) -> None:
    """Repeats until so little is left that the first read under the new rules can do it.

    It also stops if a round of replays takes longer than the last, since another server's writes are then
    outrunning it. That server slows them once it reads the new ranking.
    """
    last = inf
    for number in range(_ROUNDS):
        began = time.monotonic()
        for prefill in prefills:
            prefill.catch_up(patience)
        if not _QUICK_ROUND_SECONDS <= (seconds := time.monotonic() - began) < last:
            return
        last = seconds if number else inf  # The first round is the refill.
