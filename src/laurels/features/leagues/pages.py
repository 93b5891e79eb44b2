"""A player's group, as a page."""

import numpy as np

from laurels.api.errors import Error
from laurels.api.leagues import GetLeague, LeaguePage
from laurels.features.standings.entries import entries_of
from laurels.features.standings.entry_json import Listing
from laurels.features.standings.views import BoardView
from laurels.rules.moves import NO_MOVE, ZONES
from laurels.rules.player_flags import PRIVATE, UNRANKED
from laurels.rules.records import NONE, Records
from laurels.rules.viewers import TRUSTED
from laurels.store import Groups, LeagueView, Reader, as_wide


class GroupView(BoardView):
    """A ranking, seen from inside one group."""

    ranked = 0

    @property
    def total(self) -> int:
        return self.ranked


def league_page(reader: Reader, request: GetLeague, viewer: int, listing: Listing = entries_of) -> LeaguePage:
    board, now = reader.board(request.board), reader.now
    if not board.league_terms:
        raise Error("no_league", f"The board {board.name!r} has no league. Set its `league`.")
    period = board.calendar.find(board.rules.windows[0], request.period, now)
    reader.require_finish_logged(board, period, now)
    league, player = LeagueView(reader, board), reader.players.find(board.game, str(request.player))
    view = GroupView(reader, board, period, viewer, None, request.details)
    found = league.round(period)
    if found is None or (group := league.group_of(found[1], player)) == NONE:
        return _without_seat(league, view, player)
    round, seats = found
    with view:
        groups = Groups.read(view.scope, round.rules, seats, np.array([group]))
    rows, players, division = groups.rows, groups.players[0].tolist(), groups.divisions.item()
    # A report that came after a freeze may have seated the player, filled the group or moved anyone.
    hides_moves = view.frozen and period.ends > board.freeze_time
    if hides_moves and (period.starts > board.freeze_time or player not in rows["player"]):
        return _without_seat(league, view, player)
    view.ranked, seated = int(np.count_nonzero(rows["rank"])), len(players) - players.count(NONE)
    rows = rows[:seated] if view.ranked == seated else _listed(rows[:seated], player)
    moves = [NO_MOVE] * seated if hides_moves else league.moves(view, seats, groups)[0].tolist()
    return LeaguePage(
        *view.heading(),
        listing(view, rows, extras={"zone": [ZONES[moves[seat]] for seat in rows["position"].tolist()]}),
        round.rules.divisions[division],
        group + 1,
        None if hides_moves else seated,
        ZONES[moves[players.index(player)]],
        frozen=view.frozen,
    )


def _without_seat(league: LeagueView, view: GroupView, player: int) -> LeaguePage:
    if (rules := league.rules(view.period)) is None:
        raise Error(
            "no_league",
            f"The board {view.board.name!r} has no league in the period {view.period.name}. "
            "A change to `league` applies from the period after it was made.",
        )
    division = league.divisions(
        rules, view.period, np.array([player]), as_public=view.viewer != TRUSTED
    ).item()
    return LeaguePage(*view.heading(0), [], rules.divisions[division], None, None, None, frozen=view.frozen)


def _listed(rows: Records, player: int) -> Records:
    """The ranked, then those with an outcome or too few scores, and the player if they are private."""
    rows = as_wide(rows)
    is_own = (rows["player"] == player) & (rows["flags"] & UNRANKED == PRIVATE)
    is_shown = (rows["no_rank"] != 0) & (rows["flags"] & UNRANKED == 0)
    rows = rows.compress((rows["rank"] != 0) | is_shown | is_own)
    rows["no_rank"][rows["rank"] == 0] = 1
    return rows
