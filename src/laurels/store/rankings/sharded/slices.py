"""Building a large period one slice of its players at a time, so that it is never whole in memory."""

from laurels.index import tuning
from laurels.index.memory.ranking import Ranking
from laurels.rules.periods import Period
from laurels.store.rankings.build import Build, Slice
from laurels.store.state.board import Board
from laurels.store.state.state import State

# Each slice reads all of the period's reports. So past this many, slices grow in size and not in number.
_MOST_SLICES = 32


def slices_of(state: State, board: Board, period: Period) -> list[Slice]:
    with state.lock:
        standings = min(board.rows_in(period), state.players.table.count)
    count = min(_MOST_SLICES, max(1, -(-standings // tuning.SLICE_PLAYERS)))
    return [Slice(number, count) for number in range(count)]


def built(state: State, board: Board, period: Period, players: Slice, position: int) -> Ranking:
    build = Build(state, board, period, players)
    build.advance(position)
    return build.ranking
