"""A league's groups, as pages."""

import numpy as np
from numpy.typing import NDArray

from laurels.api.boards import League
from laurels.api.errors import Error
from laurels.api.leagues import GetLeague, LeagueGroups, LeaguePage, ListGroups
from laurels.features.standings.entries import entries_of
from laurels.features.standings.entry_json import Listing
from laurels.features.standings.group_tiers import reached_in
from laurels.features.standings.views import BoardView, visible_player
from laurels.rules.kernels import entry
from laurels.rules.moves import NO_MOVE, ZONES
from laurels.rules.periods import Period
from laurels.rules.player_flags import PRIVATE, UNRANKED
from laurels.rules.records import NONE, Bytes, Numbers, Records
from laurels.rules.viewers import TRUSTED
from laurels.store import Board, Groups, LeagueView, Reader, Seats, as_wide, steps_of

Query = tuple[GetLeague, int]
"""A request and its viewer."""

# NONE would match an empty seat.
_NOBODY = NONE - 1


@entry
def _summarise(
    players: NDArray[np.int32], moves: Bytes, ranks: Numbers, standing: Numbers, group: int, player: int
) -> tuple[int, int, int, bool]:
    """How many of a group are ranked and seated; the move of `player`, and whether they have a standing."""
    ranked, seated, own, stands, size = 0, 0, NO_MOVE, False, players.shape[1]
    for seat in range(size):
        ranked += ranks[group * size + seat] != 0
        stands |= standing[group * size + seat] == player
        seated += players[group, seat] != NONE
        own = moves[group, seat] if players[group, seat] == player else own
    return ranked, seated, own, stands


def league_page(reader: Reader, request: GetLeague, viewer: int, listing: Listing = entries_of) -> LeaguePage:
    return league_pages(reader, [(request, viewer)], listing)[0]


def league_pages(reader: Reader, queries: list[Query], listing: Listing) -> list[LeaguePage]:
    """Answers queries that differ only in their player and token, with one read of the ranking."""
    request, viewer = queries[0]
    board, period = _period_asked(reader, request)
    league = LeagueView(reader, board)
    view = BoardView(reader, board, period, viewer=viewer, details=request.details)
    players = [visible_player(reader, board.name, str(each.player), asker) for each, asker in queries]
    pages: dict[int, LeaguePage] = {}
    # The seats of a period that began after a freeze would show who had moved.
    if (found := league.round(period)) and not (view.frozen and period.starts > board.freeze_time):
        numbers = league.group_of_each(found[1], players)
        if seated := [index for index, number in enumerate(numbers) if number != NONE]:
            with view:
                groups = Groups.read(
                    view.scope, found[0].rules, found[1], np.array([numbers[each] for each in seated])
                )
            reading = _Reading(league, view, found[1], groups, listing)
            for place, index in enumerate(seated):
                if page := reading.page(place, players[index], queries[index][1]):
                    pages[index] = page
    if len(pages) < len(queries):
        others = [index for index in range(len(queries)) if index not in pages]
        pages.update(
            zip(others, _without_seats(league, view, [players[each] for each in others]), strict=True)
        )
    return [pages[index] for index in range(len(queries))]


def list_groups(reader: Reader, request: ListGroups, viewer: int) -> LeagueGroups:
    board, period = _period_asked(reader, request)
    league, view = LeagueView(reader, board), BoardView(reader, board, period)
    rules = _rules_in(league, view)
    if request.division not in (None, *rules.divisions):
        raise Error("invalid", f"`division` is {request.division!r:.60}. Use {', '.join(rules.divisions)}.")
    if (found := league.round(period)) is None:
        return LeagueGroups(board.name, period.name, 0, [])
    seats, pages = found[1], list[LeaguePage]()
    divisions = seats.divisions[: league.group_count(period)].astype(np.int64)
    numbers = (-divisions).argsort(kind="stable")
    if request.division is not None:
        numbers = numbers[divisions[numbers] == rules.divisions.index(request.division)]
    for some in steps_of(rules, numbers[request.offset :][: request.limit]):
        with BoardView(reader, board, period) as view:
            groups = Groups.read(view.scope, rules, seats, some)
        reading = _Reading(league, view, seats, groups, entries_of)
        pages += filter(None, (reading.page(place, _NOBODY, viewer) for place in range(len(some))))
    return LeagueGroups(board.name, period.name, len(numbers), pages)


def _period_asked(reader: Reader, request: GetLeague | ListGroups) -> tuple[Board, Period]:
    board, now = reader.board(request.board), reader.now
    if not board.league_terms:
        raise Error("no_league", f"The board {board.name!r} has no league. Set its `league`.")
    period = board.calendar.find(board.rules.windows[0], request.period, now)
    reader.require_finish_logged(board, period, now)
    return board, period


class _Reading:
    """Some groups that were read together, and what their pages share."""

    def __init__(
        self, league: LeagueView, view: BoardView, seats: Seats, groups: Groups, listing: Listing
    ) -> None:
        self._view, self._groups, self._listing = view, groups, listing
        # A report that came after a freeze may have seated the player, filled the group or moved anyone.
        self._hides_moves = hides = view.frozen and view.period.ends > view.board.freeze_time
        self._moves = np.zeros(groups.players.shape, np.uint8) if hides else league.moves(view, seats, groups)
        self._columns = groups.rows["rank"], groups.rows["player"]
        self._heading, self._tiers = view.heading(0)[:-1], None
        if view.tiers:  # The groups are at hand, so `listing` need not read them again.
            names = [*(tier.name for tier in view.tiers), None]
            self._tiers, view.tiers = [names[each] for each in reached_in(view, groups).tolist()], []

    def page(self, place: int, player: int, viewer: int) -> LeaguePage | None:
        """The page of the group at this place among those read. None if a freeze hides the player's seat."""
        view, groups, first = self._view, self._groups, place * self._groups.rules.size
        ranked, seated, move, stands = _summarise(groups.players, self._moves, *self._columns, place, player)
        if self._hides_moves and not stands:
            return None
        view.viewer, rows = viewer, groups.rows[first : first + seated]
        if ranked < seated:
            rows = _listed(rows, player)
        extras = self._tiers and {"tier": self._tiers[first : first + len(rows)]}
        return LeaguePage(
            *self._heading,
            ranked,
            self._listing(view, rows, extras=extras, moves=self._moves[place]),
            groups.rules.divisions[groups.divisions.item(place)],
            groups.numbers.item(place) + 1,
            None if self._hides_moves else seated,
            ZONES[move],
            frozen=view.frozen,
        )


def _rules_in(league: LeagueView, view: BoardView) -> League:
    if (rules := league.rules(view.period)) is None:
        raise Error(
            "no_league",
            f"The board {view.board.name!r} has no league in the period {view.period.name}. "
            "A change to `league` applies from the period after it was made.",
        )
    return rules


def _without_seats(league: LeagueView, view: BoardView, players: list[int]) -> list[LeaguePage]:
    rules = _rules_in(league, view)
    places = league.divisions(rules, view.period, np.array(players), as_public=view.viewer != TRUSTED)
    return [
        LeaguePage(*view.heading(0), [], rules.divisions[place], None, None, None, frozen=view.frozen)
        for place in places.tolist()
    ]


def _listed(rows: Records, player: int) -> Records:
    """The ranked, then those with an outcome or too few scores, and the player if they are private."""
    rows = as_wide(rows)
    is_own = (rows["player"] == player) & (rows["flags"] & UNRANKED == PRIVATE)
    is_shown = (rows["no_rank"] != 0) & (rows["flags"] & UNRANKED == 0)
    rows = rows.compress((rows["rank"] != 0) | is_shown | is_own)
    rows["no_rank"][rows["rank"] == 0] = 1
    return rows
