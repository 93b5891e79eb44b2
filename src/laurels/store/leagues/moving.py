"""Logging the moves of the groups whose period has ended.

Until a group's moves are logged, they are worked out from the period's ranking whenever they are needed. They
are logged before anything can change that ranking, so they never change. Housekeeping logs the rest, but no
answer waits for it.
"""

import time
from collections.abc import Callable, Container
from contextlib import suppress
from math import inf
from typing import TYPE_CHECKING

import numpy as np

from laurels.api.errors import Error
from laurels.index import tuning
from laurels.index.interface import MustWait
from laurels.index.memory.ranking import Ranking
from laurels.index.seats import Seats
from laurels.ledger import events
from laurels.rules.periods import Period
from laurels.rules.records import NONE, Bytes, Numbers, each_once
from laurels.rules.slices import in_steps
from laurels.store.leagues.groups import Groups, all_stay
from laurels.store.leagues.ladder import STORED, Round
from laurels.store.leagues.reading import LeagueView, steps_of
from laurels.store.leagues.rounds import has_ended, period_of, waiting_is_over
from laurels.store.rankings.build import Build
from laurels.store.rankings.replay import Replay, last_address_at
from laurels.store.state.board import Board
from laurels.store.state.state import State
from laurels.store.view import View

if TYPE_CHECKING:
    from laurels.store.replica import Replica
    from laurels.store.transaction import Transaction

# Reading one player's reports costs about as much as folding this many reports in a scan of the period.
_REPORTS_A_LOOK_UP = 200
# After each commit it pauses this many times as long as it worked, since requests need the interpreter.
_PAUSE_FACTOR = 3


def log_moves(
    transaction: "Transaction", board: Board, round: Round, seats: Seats, numbers: Numbers
) -> Bytes:
    """Logs the moves of these groups, by the standings before this commit, and returns them."""
    moves = _moves_now(transaction, board, round, seats, numbers)
    _add_moves(transaction, board, round, numbers, moves)
    return moves


def before_revision(
    transaction: "Transaction", number: int, periods: Container[Period | None] | None, players: Numbers | None
) -> None:
    """Logs the moves that a change to these players' finished periods could alter. None means all."""
    state = transaction._state
    if (ladder := state.ladders.get(number)) is None:
        return
    board = state.catalog.boards[number]
    for round, seats in ladder.unmoved_rounds():
        if has_ended(board, round.key, transaction.now) and (
            periods is None or period_of(board, round.key) in periods
        ):
            if players is None:
                numbers = unmoved_groups(seats)
            else:
                with state.lock:
                    numbers = each_once(seats.unmoved_groups_of(ladder.members.find(players.copy())))
            if len(numbers := numbers[numbers != NONE]):
                log_moves(transaction, board, round, seats, numbers)


def unmoved_groups(seats: Seats) -> Numbers:
    return np.flatnonzero(~seats.moved[: seats.groups])


def periods_to_move(state: State) -> list[tuple[Board, Period]]:
    """The periods of busy boards whose rankings still decide some moves."""
    return [
        (board, period)
        for number, ladder in list(state.ladders.items())
        if (board := state.catalog.boards.get(number)) and board.is_busy
        for round, _ in ladder.unmoved_rounds()
        if (period := period_of(board, round.key))
    ]


def log_due_moves(
    replica: "Replica", number: int, check_running: Callable[[], None] = lambda: None, seconds: float = inf
) -> None:
    """Logs the moves of a board's ended rounds, in small commits, for up to `seconds`."""
    deadline = time.monotonic() + seconds
    state = replica.state
    ladder, board = state.ladders.get(number), state.catalog.boards.get(number)
    if ladder is None or board is None:
        return
    now = replica.now()
    if waiting_is_over(board, ladder, now) or any(
        has_ended(board, each.key, now) for each, _ in ladder.unmoved_rounds()
    ):
        replica.finish_periods([number])
    for round, seats in ladder.unmoved_rounds():
        period = period_of(board, round.key)
        if period and period.ends > board.announced:
            continue
        for numbers in in_steps(unmoved_groups(seats), max(1, tuning.MOVED_SEATS // round.rules.size)):
            check_running()
            began = time.thread_time()
            moves = _moves_when_ready(replica, board, round, seats, numbers)
            with replica.transaction() as transaction:
                is_current = replica.state.ladders.get(number) is ladder
                if moves is None or not is_current or transaction.board_numbered(number) is not board:
                    return
                # Whatever revised a group since it was read has logged its moves.
                are_unmoved = ~seats.moved[numbers]
                _add_moves(transaction, board, round, numbers[are_unmoved], moves[are_unmoved])
            if time.monotonic() > deadline:
                return
            if seats.unmoved:
                time.sleep(_PAUSE_FACTOR * (time.thread_time() - began))


def _moves_when_ready(
    replica: "Replica", board: Board, round: Round, seats: Seats, numbers: Numbers
) -> Bytes | None:
    """None if the board has changed."""
    while replica.state.catalog.boards.get(board.number) is board:
        try:
            return LeagueView(replica.reader, board).final_moves(round, seats, numbers)
        except MustWait as wait:
            (wait.until or replica.catch_up)()
    return None


def _add_moves(
    transaction: "Transaction", board: Board, round: Round, numbers: Numbers, moves: Bytes
) -> None:
    transaction.note_finished(board)
    for rows in steps_of(round.rules, np.arange(len(numbers))):
        transaction.add(
            events.Moved(
                board.number, round.key, numbers[rows].astype(STORED).tobytes(), moves[rows].tobytes()
            )
        )


def _moves_now(
    transaction: "Transaction", board: Board, round: Round, seats: Seats, numbers: Numbers
) -> Bytes:
    if (period := period_of(board, round.key)) is None:
        return all_stay(seats, numbers)
    moves, steps = [], list(steps_of(round.rules, numbers))
    with suppress(MustWait):  # A transaction cannot wait for a load, which needs the write lock.
        try:
            for some in steps:
                with View(transaction, board, period) as view:
                    moves.append(Groups.read(view.scope, round.rules, seats, some).moves(board))
        except Error as error:
            if error.code != "unavailable":
                raise
    if steps := steps[len(moves) :]:
        players = seats.players[np.concatenate(steps)]
        ranking = _private_ranking(
            transaction._state, board, period, players[players != NONE].astype(np.int64)
        )
        scope = ranking.scope(board.rules.ties != "first")
        moves += [Groups.read(scope, round.rules, seats, some).moves(board) for some in steps]
    return np.concatenate(moves)


def _private_ranking(state: State, board: Board, period: Period, players: Numbers) -> Ranking:
    """A ranking from the ledger that holds at least these players."""
    with state.lock:
        is_small = board.rows_in(period) <= _REPORTS_A_LOOK_UP * len(players)
    if is_small or board.tie_places(period):
        (build := Build(state, board, period)).advance(state.mark.position)
        return build.ranking
    ranking = Ranking(state.players, board.fold_for(period), [])
    for some in in_steps(players, tuning.STEP):
        Replay(state.history, board, period, ranking, some.tolist()).finish(
            last_address_at(state.mark.position)
        )
    ranking.arrange()
    return ranking
