"""Resolving a request to a ranking, and applying the viewer's privacy rules."""

from functools import partial
from typing import Any, Self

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
from laurels.store import Board, Readable, Reader, Row, Scope, View

# Looking up this many ids in one call is quicker than one at a time.
_FOUND_TOGETHER = 8


class BoardView(View):
    """A ranking as one viewer may see it."""

    tiers_by_player: NDArray[np.int8] | None = None
    """In a league, what `group_tiers.reached_by_everyone` gave, if it was called."""

    def __init__(
        self,
        reader: Reader,
        board: Board,
        period: Period,
        viewer: int = TRUSTED,
        segment: str | list[str] | None = None,
        details: bool = False,
        player: int | None = None,
    ) -> None:
        """A `segment` without a value is that of `player`."""
        attribute, value = (None, "")
        if segment is not None:
            attribute, value = parse_segment(reader, board, period, segment, player)
        super().__init__(reader, board, period, attribute, value, for_strangers=viewer != TRUSTED)
        self.viewer, self.details = viewer, details
        if attribute is not None:
            self.require_everyone("segments")

    def _open(self, ranking: Readable, through: int) -> Self:
        super()._open(ranking, through)
        self._ranked = self.scope.total
        if self._attribute:
            self.scope = self._as_seen_by(self.viewer, self.scope)
        return self

    def _as_seen_by(self, viewer: int, segment: Scope) -> Scope:
        if viewer != TRUSTED and segment.total < limits.SMALL_SEGMENT:
            return SmallSegment(segment, viewer, dense=self.ranking.fold.dense)
        return segment

    def unranked(self) -> Scope | None:
        """The unranked players, who are listed after the ranked ones."""
        scope = self.ranking.unranked(self._attribute, self._segment)
        is_small = scope and self._attribute and self._ranked + scope.total < limits.SMALL_SEGMENT
        return SmallSegment(scope, self.viewer) if scope and is_small and self.viewer != TRUSTED else scope

    def rows_of(self, players: list[int]) -> list[Row]:
        return _rows_of(self.scope, players)

    def rows_in_segments(
        self, values: list[str], viewers: list[int], players: list[int]
    ) -> tuple[list[Row], list[int]]:
        """Each player's row and total in another segment of the view's attribute, as each viewer sees it."""
        assert self._attribute
        asked: dict[tuple[str, int], list[int]] = {}
        for place, key in enumerate(zip(values, viewers, strict=True)):
            asked.setdefault(key, []).append(place)
        shared = self.board.rules.ties != "first"
        scopes = self.ranking.scopes(shared, self._attribute, [value for value, _ in asked])
        rows: list[Row] = [()] * len(players)
        totals = [0] * len(players)
        for ((_, viewer), places), whole in zip(asked.items(), scopes, strict=True):
            scope = self._as_seen_by(viewer, whole)
            if len(places) == 1:
                rows[places[0]], totals[places[0]] = scope.row(players[places[0]]), scope.total
                continue
            for place, row in zip(places, _rows_of(scope, [players[each] for each in places]), strict=True):
                rows[place], totals[place] = row, scope.total
        return rows, totals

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
        if self._attribute is None:
            return True
        return (
            self.reader.players.segment_of(self._attribute, player, self.period.ends) == self._segment != ""
        )

    def heading(self, total: int | None = None) -> tuple[str, str, str, State, int | None, int]:
        """The fields of a `Heading`."""
        period, total = self.period, self.total if total is None else total
        state: State = "open" if self.revision is None else "finished"
        return self.board.name, period.window, period.name, state, self.revision, total

    def not_ranked(self, id: str) -> Error:
        remedy = "Check the id, the window and the period."
        if self.board.compaction.dropped(self.period):
            remedy = "It is past the board's `retain_days`, and holds only its best."
        where = f"on {self.board.name!r} in the period {self.period.name}"
        return Error("not_ranked", f"The player {id!r:.300} has no rank {where}. {remedy}")


def _rows_of(scope: Scope, players: list[int]) -> list[Row]:
    return [scope.row(players[0])] if len(players) == 1 else scope.rows(np.array(players)).tolist()


def view_of(reader: Reader, request: Read[Any], viewer: int, player: int | None = None) -> BoardView:
    """The view that a request names. With `local_days`, `current` uses the time zone of `player`."""
    board = reader.board(request.board)
    window, period = board.window(request.window), ALL
    if window != "all" or request.period != "current":
        zone = reader.players.zone(player) if board.rules.local_days and player is not None else None
        period = board.calendar.find(window, request.period, now := reader.now, zone)
        reader.require_finish_logged(board, period, now)
    return BoardView(reader, board, period, viewer, request.segment, request.details, player)


def state_of(board: Board, period: Period) -> State:
    return "finished" if period.ends <= board.announced else "open"


def visible_player(reader: Reader, board: str, id: str, viewer: int) -> int:
    """The player's number, or NONE if they are unknown or hidden from this viewer."""
    return unless_hidden(reader, reader.players.find(reader.board(board).game, id), viewer)


def visible_players(reader: Reader, board: str, ids: list[str], viewers: list[int]) -> list[int]:
    """`visible_player` for each id and its viewer."""
    if len(ids) < _FOUND_TOGETHER:
        return list(map(partial(visible_player, reader, board), ids, viewers))
    players = reader.players.find_all(reader.board(board).game, ids).tolist()
    return list(map(partial(unless_hidden, reader), players, viewers))


def unless_hidden(reader: Reader, player: int, viewer: int) -> int:
    if viewer in (TRUSTED, player) or player == NONE:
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
