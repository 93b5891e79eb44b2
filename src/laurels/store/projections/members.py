"""Applying the events that join, leave or disqualify from one board."""

from typing import TYPE_CHECKING

from laurels.ledger import events
from laurels.rules.records import ROW_BITS
from laurels.store.projections.reports import finish_replays
from laurels.store.rankings.replay import Replay
from laurels.store.state.board import Board
from laurels.store.state.roster import Departure

if TYPE_CHECKING:
    from laurels.store.state.state import State


def join(state: "State", event: events.MemberJoined, position: int) -> None:
    with state.lock:
        state.catalog.boards[event.board].roster.members[event.player] = event.time


def leave(state: "State", event: events.MemberLeft, position: int) -> None:
    board = state.catalog.boards[event.board]
    with state.lock:
        board.roster.end_membership(event.player, event.time)
        board.roster.departures.setdefault(event.player, []).append(Departure(position, event.time))
    _refold(state, board, event.player, position)


def disqualify(state: "State", event: events.Disqualified, position: int) -> None:
    board = state.catalog.boards[event.board]
    with state.lock:
        if event.disqualified:
            board.roster.disqualified[event.player] = event.time
        else:
            board.roster.disqualified.pop(event.player, None)
    _refold(state, board, event.player, position)


def _refold(state: "State", board: Board, player: int, position: int) -> None:
    with state.lock:
        board.roster.refolds.append((position, player))
        replays = [
            Replay(state.history, board, period, ranking, {player})
            for period, ranking in board.rankings.items()
        ]
    finish_replays(state, replays, position << ROW_BITS)
