"""Checking that no sum of a player's scores can overflow 64 bits."""

from collections import defaultdict

import numpy as np

from laurels.api import limits
from laurels.api.errors import Error
from laurels.rules.carried_rows import scores_among
from laurels.rules.changes import adds_up
from laurels.rules.records import Numbers, Records
from laurels.rules.tiebreaks import words_of
from laurels.store.history.history import History
from laurels.store.state.board import Board

# The margin below 2**63 is far larger than any accumulated floating-point error.
SAFE_SIZE = 9.2e18


class Sums:
    """Separate totals of a player's positive and negative scores. If both fit, any subset's sum fits."""

    def __init__(self) -> None:
        self._sums = [0] * 2 * (1 + limits.TIEBREAKS)

    def add(self, amounts: list[int]) -> bool:
        """Adds one report. Returns False, and changes nothing, if a total would overflow."""
        sums = self._sums.copy()
        for index, amount in enumerate(amounts):
            sums[2 * index + (amount < 0)] += abs(amount)
        if fits := max(sums) <= limits.SCORE_UNITS:
            self._sums = sums
        return fits

    def cover(self, other: "Sums") -> None:
        self._sums = list(map(max, self._sums, other._sums))


def amounts_of(reports: Records) -> Numbers:
    """For each report, its score and its tiebreaks, rounded away from zero."""
    words = words_of(reports)
    return np.column_stack([reports["score"], words[:, ::2] + ((words[:, ::2] >= 0) & (words[:, 1::2] > 0))])


def carried_sums(history: History, board: Board, players: Numbers | None = None) -> defaultdict[int, Sums]:
    """For each player, the largest totals that their carried rows reach in any period."""
    largest = defaultdict[int, Sums](Sums)
    for period in board.compaction.by_period:
        sums = defaultdict[int, Sums](Sums)
        for chunk in history.carried(board, period, players):
            add_all(sums, scores_among(chunk.rows) if adds_up(board.rules) else chunk.rows[:0])
        for player, each in sums.items():
            largest[player].cover(each)
    return largest


def add_all(sums: defaultdict[int, Sums], reports: Records) -> None:
    for player, amounts in zip(reports["player"].tolist(), amounts_of(reports).tolist(), strict=True):
        if not sums[player].add(amounts):
            raise Error(
                "overflow", "Under these rules a player's sum could overflow 64 bits. Keep the old rules."
            )
