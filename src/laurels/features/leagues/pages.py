"""A player's group, as a page."""

import numpy as np

from laurels.api.boards import League
from laurels.api.errors import Error
from laurels.api.leagues import GetLeague, LeaguePage
from laurels.features.standings.entries import entries_of
from laurels.features.standings.entry_json import Listing
from laurels.features.standings.views import BoardView
from laurels.rules.moves import ZONES
from laurels.rules.periods import Period
from laurels.rules.player_flags import PRIVATE, UNRANKED
from laurels.rules.records import NONE, Records
from laurels.store import Board, Groups, LeagueView, Reader, as_wide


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
        rules = league.rules(period) or _no_league(board, period)
        division = league.next_divisions(rules, np.array([player])).item()
        return LeaguePage(*view.heading(), [], rules.divisions[division], None, None, None)
    round, seats = found
    with view:
        groups = Groups.read(view.scope, round.rules, seats, np.array([group]))
    rows, moves, players = (
        groups.rows,
        league.moves(view, seats, groups)[0].tolist(),
        groups.players[0].tolist(),
    )
    view.ranked, seated = int(np.count_nonzero(rows["rank"])), len(players) - players.count(NONE)
    rows = rows[:seated] if view.ranked == seated else _listed(rows[:seated], player)
    zones = [ZONES[moves[seat]] for seat in rows["position"].tolist()]
    return LeaguePage(
        *view.heading(),
        listing(view, rows, extras={"zone": zones}),
        round.rules.divisions[groups.divisions.item()],
        group + 1,
        seated,
        ZONES[moves[players.index(player)]],
    )


def _listed(rows: Records, player: int) -> Records:
    """The ranked, then those with an outcome or too few scores, and the player if they are private."""
    rows = as_wide(rows)
    is_own = (rows["player"] == player) & (rows["flags"] & UNRANKED == PRIVATE)
    is_shown = (rows["no_rank"] != 0) & (rows["flags"] & UNRANKED == 0)
    rows = rows.compress((rows["rank"] != 0) | is_shown | is_own)
    rows["no_rank"][rows["rank"] == 0] = 1
    return rows


def _no_league(board: Board, period: Period) -> League:
    remedy = "A change to `league` applies from the period after it was made."
    raise Error("no_league", f"The board {board.name!r} has no league in the period {period.name}. {remedy}")
