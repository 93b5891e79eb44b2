"""Resolving a request to a ranking, and applying the viewer's privacy rules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.standings import Read, State
from laurels.features.standings.small_segments import SmallSegment
from laurels.rules.periods import ALL, Period
from laurels.rules.player_flags import ANONYMOUS, PRIVATE
from laurels.rules.records import NONE
from laurels.rules.segments import joined_value
from laurels.rules.viewers import TRUSTED
from laurels.store import Board, Reader, Row, Scope, View


class BoardView(View):
    """A ranking as one viewer may see it."""

    tiers_by_player: NDArray[np.int8] | None = None
    """In a league, what `group_tiers.reached_by_everyone` gave, if it was called."""
    _ranked: int = 0  # in the segment, with those who are hidden

    def _as_seen(self, segment: Scope) -> Scope:
        self._ranked = segment.total
        if self.is_small(segment.total):
            return SmallSegment(segment, self.viewer, dense=self.ranking.fold.dense)
        return segment

    def is_small(self, total: int) -> bool:
        """Whether a segment of this size hides its anonymous players from the viewer."""
        return self.viewer != TRUSTED and total < limits.SMALL_SEGMENT

    def unranked(self) -> Scope | None:
        """The unranked players, who are listed after the ranked ones."""
        scope = self.ranking.unranked(self.attribute, self.segment)
        if scope and self.attribute and self.is_small(self._ranked + scope.total):
            return SmallSegment(scope, self.viewer)
        return scope

    def rows_in_segments(self, values: list[str], players: list[int]) -> tuple[list[Row], list[int]]:
        """Each player's row and total in another segment of the view's attribute. It hides nobody."""
        assert self.attribute
        return self.ranking.rows_in_segments(
            self.board.rules.ties != "first", self.attribute, values, players
        )

    def require_everyone(self, wanted: str) -> None:
        """Raises `compacted` if compaction has dropped some of the period's players."""
        if self.board.compaction.dropped(self.period):
            raise Error(
                "compacted",
                f"The period {self.period.name} is past the board's `retain_days` and holds only its best, "
                f"so it has no {wanted}. Read its top, or a later period.",
            )

    def includes(self, player: int) -> bool:
        """Whether the player's attribute puts them in the scope, even if they are not ranked."""
        if self.attribute is None:
            return True
        return self.reader.players.segment_of(self.attribute, player, self.period.ends) == self.segment != ""

    def heading(self, total: int | None = None) -> tuple[str, str, str, State, int | None, int]:
        """The fields of a `Heading`."""
        period, total = self.period, self.total if total is None else total
        state: State = "open" if self.revision is None else "finished"
        return self.board.name, period.window, period.name, state, self.revision, total

    def not_ranked(self, id: str) -> Error:
        remedy = "Check the id, the window and the period, and whether they are banned or disqualified."
        if self.board.compaction.dropped(self.period):
            remedy = "It is past the board's `retain_days`, and holds only its best."
        where = f"on {self.board.name!r} in the period {self.period.name}"
        return Error("not_ranked", f"The player {id!r:.300} has no rank {where}. {remedy}")


def view_of(reader: Reader, request: Read[Any], viewer: int, player: int | None = None) -> BoardView:
    """The view that a request names.

    A segment without a value is that of `player`. With `local_days`, `current` uses their time zone.
    """
    board, period = reader.board(request.board), ALL
    window = board.rules.windows[0] if request.window is None else board.window(request.window)
    if window != "all" or request.period != "current":
        zone = reader.players.zone(player) if board.rules.local_days and player is not None else None
        period = board.calendar.find(window, request.period, now := reader.now, zone)
        reader.require_finish_logged(board, period, now)
    if request.segment is None:
        return BoardView(reader, board, period, None, "", viewer, request.details)
    attribute, value = parse_segment(reader, board, period, request.segment, player)
    view = BoardView(reader, board, period, attribute, value, viewer, request.details)
    view.require_everyone("segments")
    return view


def state_of(board: Board, period: Period) -> State:
    return "finished" if period.ends <= board.announced else "open"


def visible_player(reader: Reader, board: str, id: str, viewer: int) -> int:
    """The player's number, or NONE if they are unknown or hidden from this viewer."""
    player = reader.players.find(reader.board(board).game, id)
    return player if viewer == TRUSTED else unless_hidden(reader, player, viewer)


def visible_players(reader: Reader, board: str, ids: list[str], viewers: list[int]) -> list[int]:
    """`visible_player` for each id and its viewer."""
    players: list[int] = reader.players.find_all(reader.board(board).game, ids).tolist()
    if viewers.count(TRUSTED) == len(viewers):
        return players
    return [unless_hidden(reader, player, viewers[place]) for place, player in enumerate(players)]


def unless_hidden(reader: Reader, player: int, viewer: int) -> int:
    if viewer == TRUSTED or player in (viewer, NONE):
        return player
    return NONE if reader.players.flags(player) & (ANONYMOUS | PRIVATE) else player


def check_attribute(board: Board, attribute: str) -> None:
    if attribute not in board.rules.segments:
        listed = f"Use one of {', '.join(board.rules.segments)}, or add" if board.rules.segments else "Add"
        raise Error(
            "unknown_segment",
            f"The board {board.name!r} is not ranked by {attribute!r:.60}. {listed} it to its `segments`.",
        )


def parse_segment(
    reader: Reader, board: Board, period: Period, segment: str | list[str], player: int | None
) -> tuple[str, str]:
    """One of the board's `segments`, and a value of it."""
    texts, values = [segment] if isinstance(segment, str) else segment, {}
    if len(texts) == 1:
        attribute, _, value = texts[0].partition(":")
        if value and attribute in board.rules.segments:
            return attribute, value
    for text in texts or [""]:
        name, colon, values[name] = text.partition(":")
        if not values[name] and (colon or player is None):
            raise Error(
                "invalid", f"`segment` is {text!r:.60}. Give an attribute and a value, as in country:FR."
            )
    names = [text.partition(":")[0] for text in texts]
    attribute = "+".join(names)
    if len(names) > 1:  # They may come in any order.
        joined = (each for each in board.rules.segments if sorted(each.split("+")) == sorted(names))
        attribute = next(joined, attribute)
    check_attribute(board, attribute)
    for name in names:
        if not values[name] and player is not None:
            values[name] = reader.players.segment_of(name, player, period.ends)
    if len(names) == 1:
        return attribute, values[attribute]
    return attribute, joined_value([values.get(name, "") for name in attribute.split("+")])
