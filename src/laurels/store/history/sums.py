"""Checking that no sum of a player's scores can overflow 64 bits."""

from collections import defaultdict

from laurels.api import limits
from laurels.api.errors import Error
from laurels.rules.changes import adds_up
from laurels.rules.records import Numbers, Records
from laurels.store.history.history import History
from laurels.store.state.board import Board

# Below 2**63 by far more than a float's rounding can add up to.
SAFE_SIZE = 9.2e18


class Sums:
    """A player's gains and losses apart. If both fit, so does the sum of any of their reports."""

    def __init__(self) -> None:
        self._sums = [0, 0, 0, 0]

    def add(self, score: int, tiebreak: int) -> bool:
        """Adds nothing, and returns False, if that would not fit."""
        sums = self._sums.copy()
        sums[score < 0] += abs(score)
        sums[2 + (tiebreak < 0)] += abs(tiebreak)
        if fits := max(sums) <= limits.SCORE_UNITS:
            self._sums = sums
        return fits

    def cover(self, other: "Sums") -> None:
        self._sums = list(map(max, self._sums, other._sums))


def carried_sums(history: History, board: Board, players: Numbers | None = None) -> defaultdict[int, Sums]:
    """Of each player's compacted reports, in whichever periods they are largest."""
    largest = defaultdict[int, Sums](Sums)
    for period in board.compaction.by_period:
        sums = defaultdict[int, Sums](Sums)
        for chunk in history.carried(board, period, players):
            add_all(sums, chunk.rows if adds_up(board.rules) else chunk.rows[:0])
        for player, each in sums.items():
            largest[player].cover(each)
    return largest


def add_all(sums: defaultdict[int, Sums], reports: Records) -> None:
    for player, score, tiebreak in reports[["player", "score", "tiebreak"]].tolist():
        if not sums[player].add(score, tiebreak):
            raise Error("overflow", "Under these rules a player's sum could pass 64 bits. Keep the old.")
