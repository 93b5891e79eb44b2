"""Which ranking a read means, and for whose eyes."""

from typing import Any

import numpy as np

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.standings import Read
from laurels.api.standings import State as PeriodState
from laurels.engine.board import Board
from laurels.engine.core import Core
from laurels.engine.finishing import check_finish_recorded
from laurels.engine.rankings import ready
from laurels.engine.small_segments import SmallSegment
from laurels.engine.state import State
from laurels.index.interface import Readable, Scope
from laurels.index.memory.ranking import Ranking
from laurels.index.players import ANONYMOUS, PRIVATE
from laurels.rules.periods import ALL, Period
from laurels.rules.records import LATEST, NONE

TRUSTED = -2
STRANGER = -3
"""A viewer is one of these, or the number of the player whose token is used."""


class View:
    """Make one, and use its `scope`, under the index lock; unless its ranking is a private one."""

    __slots__ = (
        "board",
        "details",
        "period",
        "period_state",
        "ranking",
        "received",
        "scope",
        "settled",
        "state",
        "through",
        "viewer",
    )

    def __init__(
        self,
        state: State,
        board: Board,
        period: Period,
        viewer: int,
        segment: str | None = None,
        details: bool = False,
        ranking: Ranking | None = None,
    ) -> None:
        self.state = state
        self.board = board
        self.period = period
        self.period_state = state_of(board, period)
        self.viewer = viewer
        self.details = details
        # The ranking holds no report past this stamp or this position, so its details must not either.
        self.received, self.through = board.tally.received, LATEST
        self.settled = state.facts.mark.position  # No report through it is past that stamp.
        attribute, value = (None, NONE) if segment is None else segment_of(state, board, segment)
        if attribute is not None:
            self.check_whole("segments")
        self.ranking: Readable
        if not ranking and state.sharded and (pinned := state.sharded(state, board, period)):
            (self.ranking, self.through), self.received = pinned, LATEST
        else:
            self.ranking = ranking or ready(board, period, viewer != TRUSTED)
        self.scope: Scope = self.ranking.scope(board.rules.ties == "shared", attribute, value)
        if attribute is not None and viewer != TRUSTED and self.scope.total < limits.SMALL_SEGMENT:
            self.scope = SmallSegment(self.scope, viewer)

    @property
    def total(self) -> int:
        """Those whom compaction dropped still count, so that no percentile or tier changes."""
        return self.scope.total + self.board.compaction.dropped(self.period)

    def check_whole(self, wanted: str) -> None:
        if self.board.compaction.dropped(self.period):
            raise Error(
                "compacted",
                f"The period {self.period.name} is past the board's `retain_days` and holds only its best, "
                f"so it has no {wanted}. Read its top, or a later period.",
            )

    def in_segment(self, player: int, segment: str) -> bool:
        """For a private player, who is in no tree."""
        attribute, value = segment_of(self.state, self.board, segment)
        own = self.state.players.values_before(attribute, np.array([player]), self.period.ends)
        return bool(own[0] == value != NONE)

    def heading(self, total: int | None = None) -> tuple[str, str, str, PeriodState, int]:
        """The fields of a `Heading`."""
        period, total = self.period, self.total if total is None else total
        return self.board.name, period.window, period.name, self.period_state, total


def state_of(board: Board, period: Period) -> PeriodState:
    return "finished" if period.ends <= board.announced else "open"


def period_of(core: Core, board: Board, request: Read[Any], zone: str | None = None) -> Period:
    window = board.window(request.window)
    if window == "all" and request.period == "current":
        return ALL
    period = board.calendar.find(window, request.period, now := core.now_micros(), zone)
    check_finish_recorded(core, board, period, now)
    return period


def view_of(core: Core, state: State, request: Read[Any], viewer: int, player: int = NONE) -> View:
    """With `local_days`, `current` is the day of `player`."""
    board = state.board(request.board)
    period = period_of(core, board, request, state.players.zone(player) if board.rules.local_days else None)
    return View(state, board, period, viewer, request.segment, request.details)


def visible_player(state: State, id: str, viewer: int) -> int:
    """Their number; or NONE, just as for an unknown id, if they are hidden from this viewer."""
    player = state.players.table.find(id)
    if viewer in (TRUSTED, player) or player == NONE:
        return player
    return NONE if state.players.flags(player) & (ANONYMOUS | PRIVATE) else player


def check_attribute(board: Board, attribute: str) -> None:
    if attribute not in board.rules.segments:
        listed = f"Use one of {', '.join(board.rules.segments)}, or add" if board.rules.segments else "Add"
        raise Error(
            "unknown_segment",
            f"The board {board.name!r} is not ranked by {attribute!r:.60}. {listed} it to its `segments`.",
        )


def segment_of(state: State, board: Board, segment: str) -> tuple[str, int]:
    attribute, _, value = segment.partition(":")
    if not value:
        raise Error(
            "invalid", f"`segment` is {segment!r:.60}. Give an attribute and a value, as in country:FR."
        )
    check_attribute(board, attribute)
    known = state.players.attributes.get(attribute)
    return attribute, known.values.find(value) if known else NONE
