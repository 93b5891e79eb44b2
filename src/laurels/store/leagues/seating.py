"""Deciding which reports seat their players, and in which division.

The group is not decided here. Applying a Seated event fills the newest group, so no group can overfill.
"""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from laurels.api.boards import League
from laurels.api.errors import Error
from laurels.index import tuning
from laurels.ledger import events
from laurels.rules.kernels import entry
from laurels.rules.periods import Period, window_code
from laurels.rules.records import NONE, ONLY_WINDOW, ONLY_WINDOW_SHIFT, Numbers, Records
from laurels.rules.slices import in_steps
from laurels.store.leagues.groups import divisions_of
from laurels.store.leagues.ladder import STORED, Ladder
from laurels.store.leagues.moving import log_moves, unmoved_groups
from laurels.store.leagues.rounds import has_begun, has_ended, period_of, round_key, waiting_is_over
from laurels.store.state.board import Board

if TYPE_CHECKING:
    from laurels.store.transaction import Transaction


@entry
def _list_players(reports: Records, bounds: tuple[int, int, int, int], window: int, players: Numbers) -> int:
    """Lists the players of the reports that belong to a period. Returns their count."""
    first_day, last_day, first_at, last_at = bounds
    count = 0
    for report in reports:
        only = report["flags"] & ONLY_WINDOW
        is_inside = first_day <= report["day"] <= last_day and first_at <= report["at"] <= last_at
        if is_inside and (not only or only == window):
            players[count], count = report["player"], count + 1
    return count


def seat_reporters(transaction: "Transaction", board: Board, reports: Records) -> None:
    """Seats the players whose first report in an open period is among these."""
    window, now = board.rules.windows[0], transaction.now
    code, latest = window_code(window) << ONLY_WINDOW_SHIFT, reports["at"].max()
    for period in board.calendar.ending_after(window, board.cutoff_at(now)):
        bounds = period.first_day, period.last_day, period.first_at, period.last_at
        count = _list_players(reports, bounds, code, players := np.empty(len(reports), np.int64))
        if count and has_begun(board, period, now):
            _seat(transaction, board, period, players[:count])
        elif count and board.league_in(period):
            # A sender's clock runs ahead. The division is not known until the present period ends.
            waiting = list(dict.fromkeys(players[:count].tolist()))
            transaction.add(events.Waitlisted(board.number, round_key(period), waiting))
        if latest < period.ends:
            break


def seat_waiting(transaction: "Transaction") -> bool:
    """Seats the early reporters of periods that have begun, if there are any. Commit that before all else."""
    state = transaction._state
    for number in state.waitlists:
        board, ladder = state.catalog.boards[number], state.ladders[number]
        for key in waiting_is_over(board, ladder, transaction.now)[:1]:
            if period := period_of(board, key):
                _seat(transaction, board, period, np.array(ladder.outline.waiting[key]))
            transaction.add(
                events.Seated(number, key, b"", b"")
            )  # It ends the wait, even if nobody is seated.
    return bool(transaction.changes)


def division_set(board: Board, player: int, division: str) -> events.DivisionSet:
    if (rules := board.rules.league) is None:
        raise Error("invalid", f"The board {board.name!r} has no `league`, so a player has no `division`.")
    if division not in rules.divisions:
        raise Error(
            "invalid",
            f"The league has no division {division!r:.80}. Use one of {', '.join(rules.divisions)}.",
        )
    return events.DivisionSet(board.number, player, division, rules.divisions.index(division))


def _seat(transaction: "Transaction", board: Board, period: Period, players: Numbers) -> None:
    state, key = transaction._state, round_key(period)
    ladder = state.ladders.get(board.number) or Ladder()
    round = ladder.outline.rounds.get(key)
    rules = round.rules if round else board.league_in(period)
    if rules is None or ladder.is_closed(key):
        return
    if round:
        with state.lock:
            players = players[ladder.seats[key].groups_of(ladder.members.find(players)) == NONE]
        if not len(players):
            return
    else:
        _open(transaction, board, ladder, period, rules)
    final_moves = partial(log_moves, transaction, board)
    for some in in_steps(players, tuning.STEP):
        divisions = divisions_of(state, ladder, rules, some, lambda other: other != key, final_moves)
        transaction.add(
            events.Seated(
                board.number, key, some.astype(STORED).tobytes(), divisions.astype(np.uint8).tobytes()
            )
        )


def _open(transaction: "Transaction", board: Board, ladder: Ladder, period: Period, rules: League) -> None:
    transaction.note_finished(board)
    for round, seats in ladder.unmoved_rounds():
        # Only one round is open. New rules may have moved the period of the last one, which then ends here.
        if not has_ended(board, round.key, transaction.now):
            log_moves(transaction, board, round, seats, unmoved_groups(seats))
    transaction.add(events.RoundOpened(board.number, round_key(period), rules, period.starts, period.ends))
