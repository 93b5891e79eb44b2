"""The rules `entry` and `max_attempts`, applied to the reports of one commit."""

from collections import Counter, defaultdict
from functools import partial

import numpy as np

from laurels.api.errors import Error
from laurels.features.members.attempts import attempts_used, no_attempts_left, periods_of_attempt
from laurels.rules.periods import Period
from laurels.rules.records import Records
from laurels.store import Board, Reader


def has_conditions(board: Board) -> bool:
    return board.rules.entry == "members" or board.rules.max_attempts is not None


class Admission:
    """Counts the reports that it admits, so the limit also covers those that are not yet stored."""

    def __init__(self, reader: Reader, board: Board, reports: Records) -> None:
        self._board, self._periods_of = board, partial(periods_of_attempt, board, reader.now)
        self._admitted = Counter[tuple[Period, str]]()  # by id, since a new player has no number yet
        by_period = defaultdict[Period, list[int]](list)
        for player, day, at in reports[["player", "day", "at"]].tolist() if board.rules.max_attempts else ():
            for period in self._periods_of(day, at):
                by_period[period].append(player)
        self._stored = {
            period: attempts_used(reader, board, period, np.array(players))
            for period, players in by_period.items()
        }

    def refusal(self, id: str, report: np.void) -> Error | None:
        board, player, most = self._board, int(report["player"]), self._board.rules.max_attempts
        if board.rules.entry == "members" and player not in board.roster.members:
            return Error(
                "not_member",
                f"The board {board.name!r} takes reports only from its members, and {id!r:.300} is not one. "
                "Add them as a member first.",
            )
        for period in self._periods(report):
            if most and self._stored[period][player] + self._admitted[period, id] >= most:
                return no_attempts_left(board, period)
        return None

    def admit(self, id: str, report: np.void) -> None:
        for period in self._periods(report):
            self._admitted[period, id] += 1

    def _periods(self, report: np.void) -> list[Period]:
        return self._periods_of(int(report["day"]), int(report["at"])) if self._stored else []
