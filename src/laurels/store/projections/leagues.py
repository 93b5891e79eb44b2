"""Applying the events of leagues."""

from typing import TYPE_CHECKING

from laurels.store.leagues.ladder import Ladder, LeagueEvent

if TYPE_CHECKING:
    from laurels.store.state.state import State


def apply(state: "State", event: LeagueEvent, position: int) -> None:
    with state.lock:
        ladder = state.ladders.get(event.board) or Ladder()
        ladder.apply(event, position)
        state.put_ladder(event.board, ladder)
        # A restart replays a seat or a move in about a tenth of the time of a report.
        state.unsaved += len(getattr(event, "moves", b"")) // 10
