"""Who goes up and who goes down in a league's group.

With `size` 30, `promote` 7 and `demote` 5, a group of 10 promotes 3 (from 2.3) and demotes 1 (from 1.7).
"""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from laurels.api.boards import League
from laurels.rules.kernels import entry
from laurels.rules.records import NONE, Bytes, Numbers

# These are stored in the log. An empty seat has NO_MOVE, and so has a seat whose move is not logged yet.
NO_MOVE, STAY, PROMOTE, DEMOTE = range(4)
MOVE_BITS = 2
STEPS = np.array([0, 0, 1, -1])
"""What each move adds to the division's place in the list."""

Zone = Literal["promote", "stay", "demote"]
ZONES: tuple[Zone | None, ...] = (None, "stay", "promote", "demote")


@entry
def _decide(
    players: NDArray[np.int32],
    divisions: Bytes,
    seats: Numbers,
    places: Numbers,
    scores: Numbers,
    terms: tuple[int, int, int, bool],
    moves: Bytes,
) -> None:
    promote, demote, top, zero_stays = terms
    size = players.shape[1]
    for group in range(len(players)):
        seated = size
        while seated and players[group, seated - 1] == NONE:
            seated -= 1
        up = -(-promote * seated // size) if divisions[group] < top else 0
        down = demote * seated // size if divisions[group] else 0
        for row in range(group * size, group * size + seated):
            place, move = places[row], STAY
            if 0 < place <= up and not (zero_stays and scores[row] == 0):
                move = PROMOTE
            elif (place or seated) > seated - down:
                move = DEMOTE
            moves[group, seats[row]] = move


def moves_of(
    league: League,
    players: NDArray[np.int32],
    divisions: Bytes,
    seats: Numbers,
    places: Numbers,
    scores: Numbers,
    *,
    zero_stays: bool,
) -> Bytes:
    """The move of each of `players`, which has a row for each group and a column for each seat.

    `seats`, `places` and `scores` list each group in rank order. Those who tie share a place, as in 1, 1, 3.
    A place of zero is an unranked player, who counts as last.
    """
    moves = np.zeros(players.shape, np.uint8)
    terms = league.promote, league.demote, len(league.divisions) - 1, zero_stays
    _decide(players, divisions, seats, places, scores, terms, moves)
    return moves


def division_in(league: League, name: str, place: int) -> int:
    """Where a division stands in these rules. One that they no longer list keeps its place, or is the top."""
    return league.divisions.index(name) if name in league.divisions else min(place, len(league.divisions) - 1)
