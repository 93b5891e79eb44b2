"""The rules `entry` and `max_attempts`, applied to the reports of one commit."""

from collections import Counter, defaultdict

import numpy as np

from laurels.api.errors import Error
from laurels.features.members.attempts import attempts_used, no_attempts_left, period_of_attempt
from laurels.rules.periods import Period
from laurels.rules.records import Records
from laurels.store import Board, Reader


def has_conditions(board: Board) -> bool:
    return board.rules.entry == "members" or board.rules.max_attempts is not None


class Admission:
    """Counts the reports that it admits, so the limit also covers those that are not yet stored."""

    def __init__(self, reader: Reader, board: Board, reports: Records) -> None:
        self._board = board
        self._admitted = Counter[tuple[Period, str]]()  # by id, since a new player has no number yet
        by_period = defaultdict[Period, list[int]](list)
        for player, day, at in reports[["player", "day", "at"]].tolist() if board.rules.max_attempts else ():
            if period := period_of_attempt(board, day, at):
                by_period[period].append(player)
        self._stored = {
            period: attempts_used(reader, board, period, np.array(players))
            for period, players in by_period.items()
        }

    def refusal(self, id: str, report: np.void) -> Error | None:
        board, player = self._board, int(report["player"])
        if board.rules.entry == "members" and player not in board.roster.members:
            return Error(
                "not_member",
                f"The board {board.name!r} takes reports only from its members, and {id!r:.300} is not one. "
                "Add them as a member first.",
            )
        most, period = board.rules.max_attempts, self._period_of(report)
        if most and period and self._stored[period][player] + self._admitted[period, id] >= most:
            return no_attempts_left(board, period)
        return None

    def admit(self, id: str, report: np.void) -> None:
        if period := self._period_of(report):
            self._admitted[period, id] += 1

    def _period_of(self, report: np.void) -> Period | None:
        if not self._stored:
            return None
        return period_of_attempt(self._board, int(report["day"]), int(report["at"]))
