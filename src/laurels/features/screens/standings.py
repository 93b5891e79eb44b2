"""One player's standings on many boards."""

from collections import deque

from laurels.api.errors import Error
from laurels.api.screens import ListStandings, PlayerStandings
from laurels.api.standings import Read, Standing
from laurels.features.keys.reach import Reach
from laurels.features.standings.entries import OnePlayer
from laurels.features.standings.views import unless_hidden, view_of
from laurels.rules.periods import check_window
from laurels.rules.records import NONE
from laurels.store import Reader, Store


class StandingsWithin(ListStandings, kw_only=True):
    """The request of a key that is limited to some boards, or of one of its tokens."""

    reach: Reach


def list_standings(store: Store, request: ListStandings | StandingsWithin, viewer: int) -> PlayerStandings:
    """An unknown player has none, as has one who is hidden from the viewer."""
    if request.window is not None:
        check_window(request.window)
    names, standings = deque(store.read(_boards_played, request, viewer)), list[Standing]()
    while names and len(standings) <= request.limit:
        store.read(_add_standings, request, viewer, names, standings)
    page = standings[: request.limit]
    return PlayerStandings(page, page[-1].board if len(standings) > request.limit else None)


def _player(reader: Reader, request: ListStandings, viewer: int) -> int:
    return unless_hidden(reader, reader.players.find(request.chosen_game, str(request.player)), viewer)


def _boards_played(reader: Reader, request: ListStandings, viewer: int) -> list[str]:
    """The names, in order, of the boards that may have the player. The others' rankings are never loaded."""
    if (player := _player(reader, request, viewer)) == NONE:
        return []
    game, prefix, window, after = request.chosen_game, request.prefix, request.window, request.after or ""
    reach = request.reach if isinstance(request, StandingsWithin) else None
    return sorted(
        board.name
        for board in reader.boards_that_may_have(player)
        if board.name > after
        and board.name.startswith(prefix)
        and board.game == game
        and (window is None or window in board.rules.windows)
        and (reach is None or board.name in reach)
    )


def _add_standings(
    reader: Reader, request: ListStandings, viewer: int, names: deque[str], standings: list[Standing]
) -> None:
    """Takes each name once it is done, so that after a wait it goes on from the board that it waited for."""
    player, read = _player(reader, request, viewer), Read[Standing]("", request.window)
    maker = OnePlayer(reader, player, str(request.player), viewer)
    while names and len(standings) <= request.limit:
        read.board = names[0]
        try:
            with view_of(reader, read, viewer, player) as view:
                row = view.scope.row(player)
        except Error as error:  # The board has just changed, or its first season has not begun.
            if error.code not in ("board_not_found", "unknown_window", "period_not_found"):
                raise
        else:
            if standing := maker.standing_in(view, row):
                standing.board = read.board
                standings.append(standing)
        names.popleft()
