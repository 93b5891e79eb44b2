"""The standings and moves of a league's groups, and the divisions that follow from them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from laurels.api.boards import League
from laurels.index.interface import Scope
from laurels.index.memory.scope import ROW
from laurels.index.seats import Ints, Seats
from laurels.rules.moves import STAY, STEPS, division_in, moves_of
from laurels.rules.records import NONE, Bytes, Numbers, Records, each_once
from laurels.store.leagues.ladder import Ladder, Round
from laurels.store.state.board import Board
from laurels.store.state.state import State


class Groups(NamedTuple):
    """Some groups of one round, ranked at one instant."""

    rules: League
    numbers: Numbers  # [group], from zero
    divisions: Bytes  # [group], a place in `rules.divisions`
    players: Ints  # [group, seat]; NONE for an empty seat
    rows: Records
    """`rules.size` rows for each group, as `Scope.groups` gives them."""

    @classmethod
    def read(cls, scope: Scope, rules: League, seats: Seats, numbers: Numbers) -> "Groups":
        players = seats.players.take(numbers, axis=0)
        return cls(rules, numbers, seats.divisions.take(numbers), players, scope.groups(players))

    @property
    def totals(self) -> Numbers:
        """How many players are ranked in each group."""
        totals: Numbers = np.count_nonzero(self.rows["rank"].reshape(self.players.shape), axis=1)
        return totals

    def moves(self, board: Board) -> Bytes:
        """What each seat's move would be, if the period ended with these standings."""
        rows = self.rows
        places = rows["rank" if rows.itemsize == ROW.itemsize else "place"]
        zero_stays = board.rules.order == "desc"
        return moves_of(
            self.rules,
            self.players,
            self.divisions,
            rows["position"],
            places,
            rows["score"],
            zero_stays=zero_stays,
        )


def all_stay(seats: Seats, numbers: Numbers) -> Bytes:
    """The moves of a round whose period was removed before it ended."""
    moves: Bytes = (seats.players[numbers] != NONE) * np.uint8(STAY)
    return moves


def divisions_of(
    state: State,
    ladder: Ladder,
    rules: League,
    players: Numbers,
    is_over: Callable[[str], bool],
    final_moves: Callable[[Round, Seats, Numbers], Bytes],
) -> Numbers:
    """The division in which each player would be seated under `rules`.

    `final_moves` gives the moves that are not logged yet, in the rounds whose key `is_over`.
    """
    with state.lock:
        members = ladder.members.find(players)
        divisions, pinned = ladder.logged_divisions(rules, members)
        unmoved = [
            (round, seats, seats.unmoved_groups_of(members))
            for round, seats in ladder.unmoved_rounds()
            if is_over(round.key)
        ]
    for round, seats, groups in unmoved:
        if len(rows := np.flatnonzero(groups != NONE)):
            groups = groups[rows]
            moves = final_moves(round, seats, numbers := each_once(groups))
            own_seats = (seats.players[groups] == players[rows, None]).argmax(axis=1)
            reached = seats.divisions[groups] + STEPS[moves[numbers.searchsorted(groups), own_seats]]
            places = np.array(
                [division_in(rules, name, place) for place, name in enumerate(round.rules.divisions)]
            )
            divisions[rows] = np.where(pinned[rows], divisions[rows], places[reached])
    return divisions
