"""Matching a league's rounds with a board's periods, and reading old rounds back from the log."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, get_args

import numpy as np

from laurels.api.errors import Error
from laurels.index.number_table import NumberTable
from laurels.index.seats import Seats
from laurels.ledger import events
from laurels.ledger.interface import EVENTS
from laurels.rules.periods import Period
from laurels.store.leagues.ladder import STORED, Ladder, LeagueEvent, Round, move_all, seat_all
from laurels.store.state.board import Board
from laurels.store.state.finality import key_of

if TYPE_CHECKING:
    from laurels.store.state.state import State

LEAGUE_EVENTS = get_args(LeagueEvent)
_RELOADED_ROUNDS = 8
_RELOADED_SEATS = 1_000_000


def round_key(period: Period) -> str:
    return key_of(period.window, period.name)


def period_of(board: Board, key: str) -> Period | None:
    """None if the board no longer has it, as when a season was removed."""
    window, _, name = key.partition("/")
    try:
        period = board.calendar.named(window, name)
    except Error:
        return None
    return period if period.name == name and board.has(period) else None


def has_ended(board: Board, key: str, now: int) -> bool:
    return (period := period_of(board, key)) is None or period.ends <= board.cutoff_at(now)


def has_begun(board: Board, period: Period, now: int) -> bool:
    return period.starts <= now or period.starts <= board.cutoff_at(now)


def waiting_is_over(board: Board, ladder: Ladder, now: int) -> list[str]:
    """The periods that have begun, and whose early reporters have yet to be seated. Oldest first."""
    periods = {key: period_of(board, key) for key in list(ladder.outline.waiting)}
    due = [
        (each.starts if each else 0, key)
        for key, each in periods.items()
        if not each or has_begun(board, each, now)
    ]
    return [key for _, key in sorted(due)]


def reload_seats(state: "State", board: Board, ladder: Ladder, round: Round) -> None:
    """Puts an old round in the ladder's cache. All its moves are logged, so its events are complete."""
    with ladder.reloading:
        if round.key not in ladder.reloaded:
            _reload(state, board, ladder, round)


def _reload(state: "State", board: Board, ladder: Ladder, round: Round) -> None:
    seats, moves = round.no_seats(NumberTable()), list[events.Moved]()
    for position, event in _events(state, board, round.first - 1, round.last):
        if type(event) is events.Seated and event.period == round.key and event.players:
            seat_all(seats, event)
        elif type(event) is events.Moved and event.period == round.key:
            moves += [] if _undone_at(board, position, round.opened.ends - 1) else [event]
    for event in moves:
        move_all(seats, event)
    with state.lock:
        kept: dict[str, Seats] = {round.key: seats}
        for key, other in reversed(ladder.reloaded.items()):
            held = sum(each.members.count for each in (*kept.values(), other))
            if len(kept) < _RELOADED_ROUNDS and held <= _RELOADED_SEATS:
                kept.setdefault(key, other)
        ladder.reloaded = dict(reversed(kept.items()))


def rewound(state: "State", board: Board) -> Ladder:
    """The ladder after the clock reset that is the last of `board.rewinds`.

    Rounds that the wrong clock opened are dropped, and moves that it made early are undone. The reports of
    the dropped rounds return to the present period, so their players wait for a seat in that.
    """
    ladder, reset, opened, unseated = (
        Ladder(),
        board.rewinds[-1],
        dict[str, events.RoundOpened](),
        list[int](),
    )
    for position, event in _events(state, board, 0, reset.position):
        undone_at = None
        if type(event) is events.RoundOpened:
            opened[event.period] = event
            undone_at = _undone_at(board, position, event.starts)
        elif type(event) is events.Seated and event.players:
            undone_at = _undone_at(board, position, opened[event.period].starts)
            if undone_at == reset.position:
                unseated += np.frombuffer(event.players, STORED).tolist()
        elif type(event) is events.Moved:
            undone_at = _undone_at(board, position, opened[event.period].ends - 1)
        if undone_at is None:
            ladder.apply(event, position)
    today = board.calendar.days.day_of(reset.time)
    if unseated and (period := board.calendar.holding(board.rules.windows[0], today, reset.time)):
        ladder.apply(events.Waitlisted(board.number, round_key(period), unseated), reset.position)
    return ladder


def _undone_at(board: Board, position: int, time: int) -> int | None:
    """The position of the first later clock reset that went back to before `time`."""
    return next(
        (each.position for each in board.rewinds if each.position > position and each.time < time), None
    )


def _events(state: "State", board: Board, after: int, through: int) -> Iterator[tuple[int, LeagueEvent]]:
    for entries in state.ledger.entries(after, through, EVENTS):
        for entry in entries:
            if isinstance(event := events.decode(entry.body), LEAGUE_EVENTS) and event.board == board.number:
                yield entry.position, event
