"""A player's group, as a page."""

import numpy as np
from numpy.typing import NDArray

from laurels.api.errors import Error
from laurels.api.leagues import GetLeague, LeaguePage
from laurels.features.standings.entries import entries_of
from laurels.features.standings.entry_json import Listing
from laurels.features.standings.group_tiers import reached_in
from laurels.features.standings.views import BoardView
from laurels.rules.kernels import entry
from laurels.rules.moves import NO_MOVE, ZONES
from laurels.rules.player_flags import PRIVATE, UNRANKED
from laurels.rules.records import NONE, Bytes, Numbers, Records
from laurels.rules.viewers import TRUSTED
from laurels.store import Groups, LeagueView, Reader, as_wide


@entry
def _summarise(players: NDArray[np.int32], moves: Bytes, ranks: Numbers, player: int) -> tuple[int, int, int]:
    """Of one group: how many are ranked, how many are seated, and the move of `player`."""
    ranked, seated, own = 0, 0, NO_MOVE
    for seat in range(len(ranks)):
        ranked += ranks[seat] != 0
        seated += players[0, seat] != NONE
        own = moves[0, seat] if players[0, seat] == player else own
    return ranked, seated, own


def league_page(reader: Reader, request: GetLeague, viewer: int, listing: Listing = entries_of) -> LeaguePage:
    board, now = reader.board(request.board), reader.now
    if not board.league_terms:
        raise Error("no_league", f"The board {board.name!r} has no league. Set its `league`.")
    period = board.calendar.find(board.rules.windows[0], request.period, now)
    reader.require_finish_logged(board, period, now)
    league, player = LeagueView(reader, board), reader.players.find(board.game, str(request.player))
    view = BoardView(reader, board, period, viewer, None, request.details)
    found = league.round(period)
    if found is None or (group := league.group_of(found[1], player)) == NONE:
        return _without_seat(league, view, player)
    round, seats = found
    with view:
        groups = Groups.read_one(view.scope, round.rules, seats, group)
    # A report that came after a freeze may have seated the player, filled the group or moved anyone.
    rows, hides_moves = groups.rows, view.frozen and period.ends > board.freeze_time
    if hides_moves and (period.starts > board.freeze_time or player not in rows["player"]):
        return _without_seat(league, view, player)
    moves = np.zeros(groups.players.shape, np.uint8) if hides_moves else league.moves(view, seats, groups)
    ranked, seated, own_move = _summarise(groups.players, moves, rows["rank"], player)
    if ranked < len(rows):
        rows = rows[:ranked] if ranked == seated else _listed(rows[:seated], player)
    extras = None
    if view.tiers:  # The group is at hand, so `listing` need not read it again.
        tiers = [
            None if each == NONE else view.tiers[each].name for each in reached_in(view, groups).tolist()
        ]
        extras, view.tiers = {"tier": tiers[: len(rows)]}, []
    return LeaguePage(
        *view.heading(ranked),
        listing(view, rows, extras=extras, moves=moves),
        round.rules.divisions[groups.divisions.item()],
        group + 1,
        None if hides_moves else seated,
        ZONES[own_move],
        frozen=view.frozen,
    )


def _without_seat(league: LeagueView, view: BoardView, player: int) -> LeaguePage:
    if (rules := league.rules(view.period)) is None:
        raise Error(
            "no_league",
            f"The board {view.board.name!r} has no league in the period {view.period.name}. "
            "A change to `league` applies from the period after it was made.",
        )
    places = league.divisions(rules, view.period, np.array([player]), as_public=view.viewer != TRUSTED)
    return LeaguePage(
        *view.heading(0), [], rules.divisions[places.item()], None, None, None, frozen=view.frozen
    )


def _listed(rows: Records, player: int) -> Records:
    """The ranked, then those with an outcome or too few scores, and the player if they are private."""
    rows = as_wide(rows)
    is_own = (rows["player"] == player) & (rows["flags"] & UNRANKED == PRIVATE)
    is_shown = (rows["no_rank"] != 0) & (rows["flags"] & UNRANKED == 0)
    rows = rows.compress((rows["rank"] != 0) | is_shown | is_own)
    rows["no_rank"][rows["rank"] == 0] = 1
    return rows
