"""Checking that no sum of a player's scores can overflow 64 bits."""

from collections import defaultdict

from laurels.api import limits
from laurels.api.errors import Error
from laurels.rules.changes import adds_up
from laurels.rules.records import Numbers, Records
from laurels.store.history.history import History
from laurels.store.state.board import Board

# The margin below 2**63 is far larger than any accumulated floating-point error.
SAFE_SIZE = 9.2e18


class Sums:
    """Separate totals of a player's positive and negative scores. If both fit, any subset's sum fits."""

    def __init__(self) -> None:
        self._sums = [0, 0, 0, 0]

    def add(self, score: int, tiebreak: int) -> bool:
        """Adds one report. Returns False, and changes nothing, if a total would overflow."""
        sums = self._sums.copy()
        sums[score < 0] += abs(score)
        sums[2 + (tiebreak < 0)] += abs(tiebreak)
        if fits := max(sums) <= limits.SCORE_UNITS:
            self._sums = sums
        return fits

    def cover(self, other: "Sums") -> None:
        self._sums = list(map(max, self._sums, other._sums))


def carried_sums(history: History, board: Board, players: Numbers | None = None) -> defaultdict[int, Sums]:
    """For each player, the largest totals that their carried rows reach in any period."""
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
            raise Error(
                "overflow", "Under these rules a player's sum could overflow 64 bits. Keep the old rules."
            )
