"""Correcting a ranking's team totals for players who changed teams, and for members with no score."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from laurels.rules.records import NONE, Flags, Numbers, Records, each_once
from laurels.rules.slices import in_steps
from laurels.store import Leaders, MustWait, Readable, tuning

if TYPE_CHECKING:
    from laurels.features.standings.views import BoardView

Result = TypeVar("Result")

_NOBODY = np.zeros(0, np.int64)
_NO_SHARES = Leaders(_NOBODY, _NOBODY, _NOBODY, _NOBODY)


class Shares(NamedTuple):
    """A share is one player's part in one team's total. These are in no order."""

    removed: Leaders = _NO_SHARES
    added: Leaders = _NO_SHARES

    def totals(self, ranking: Readable, attribute: str) -> tuple[Records, Numbers]:
        """`ranking.totals`, corrected."""
        totals, values = ranking.totals(attribute)
        if not len(self.removed.values) and not len(self.added.values):
            return totals, values
        teams = each_once(np.concatenate([values, self.removed.values, self.added.values]))
        corrected = np.zeros(len(teams), totals.dtype)
        corrected[teams.searchsorted(values)] = totals
        for shares, sign in ((self.removed, -1), (self.added, 1)):
            add_shares(corrected, teams.searchsorted(shares.values), shares.scores, sign)
        return corrected[corrected["players"] > 0], teams[corrected["players"] > 0]

    def leaders(self, ranking: Readable, attribute: str, most: int) -> Leaders:
        """`ranking.best_of_each`, corrected. It may give more than `most` of a team."""
        leaders = ranking.best_of_each(attribute, most + int(np.bincount(self.removed.values).max(initial=0)))
        if not len(self.removed.values) and not len(self.added.values):
            return leaders
        leaders = _together(_where(leaders, ~np.isin(leaders.players, self.removed.players)), self.added)
        return _where(leaders, np.lexsort((leaders.scores, -leaders.parts, leaders.values)))


def add_shares(totals: Records, places: Numbers, scores: Numbers, sign: int) -> None:
    for field, amounts in (("players", 1), ("high", scores >> 32), ("low", scores & 0xFFFFFFFF)):
        np.add.at(totals[field], places, sign * amounts)


def read_with_shares(
    view: "BoardView", attribute: str, read: Callable[[Shares], Result], *, mean: bool
) -> Result:
    """Opens the view, and calls `read` with the corrections that go with it.

    A move between reading the credits and opening the view would put a score in the wrong team. If there was
    one, the read is repeated with commits held back, so that a stream of moves cannot starve it.
    """
    reader, board, period = view.reader, view.board, view.ranked_period
    # Where a lower score is better, a zero would reward a team for each member who stayed away.
    counts_absent = mean and board.rules.order == "desc" and board.takes_only_members(period)
    members = reader.members_before(board, period.ends) if counts_absent else _NOBODY
    for holding_back in (nullcontext, reader.without_commits):
        with holding_back():
            credits = (
                reader.team_credits(board, period, attribute) if attribute in board.rules.teams else None
            )
            with view:
                shares = _of_movers(view, attribute, credits.rows) if credits else Shares()
                if len(members) and view.scope.total:
                    shares = _with_absent(view, attribute, members, shares)
                result = read(shares)
            if credits is None or reader.team_credits(board, period, attribute).moves == credits.moves:
                return result
    raise MustWait  # Another server had moved the shards on.


def _of_movers(view: "BoardView", attribute: str, credits: Records) -> Shares:
    movers, sign = each_once(credits["player"]), view.ranking.fold.score_sign
    are_ranked, scores = _standings(view, movers)
    credits = credits.compress(are_ranked[movers.searchsorted(credits["player"])])
    movers, scores = movers[are_ranked], scores[are_ranked]
    teams = view.reader.players.values_before(attribute, movers, view.period.ends)
    removed = Leaders(teams, movers, scores * sign, np.zeros_like(movers))
    added = Leaders(credits["team"], credits["player"], credits["score"] * sign, credits["parts"])
    return Shares(_where(removed, removed.values != NONE), _where(added, added.values != NONE))


def _with_absent(view: "BoardView", attribute: str, members: Numbers, shares: Shares) -> Shares:
    """Adds a zero for each member who has no share in their own team."""
    players = view.reader.players
    teams = players.values_before(attribute, members, view.period.ends)
    are_counted = (teams != NONE) & ~players.are_left_out(members, view.board.finish_time(view.period.ends))
    members, teams = members[are_counted], teams[are_counted]
    has_share = _standings(view, members)[0]
    has_share[_places_in(members, shares.removed.players)] = False
    has_share[_places_in(members << 32 | teams, shares.added.players << 32 | shares.added.values)] = True
    zeros = np.zeros_like(members)
    absent = _where(Leaders(teams, members, zeros, zeros), ~has_share)
    return Shares(shares.removed, _together(shares.added, absent))


def _standings(view: "BoardView", players: Numbers) -> tuple[Flags, Numbers]:
    """Whether each player is ranked, and their score."""
    pages = [view.scope.rows(some) for some in in_steps(players, tuning.SHARD_STEP)]
    ranks, scores = (np.concatenate([_NOBODY, *(rows[name] for rows in pages)]) for name in ("rank", "score"))
    return ranks != 0, scores


def _places_in(in_order: Numbers, wanted: Numbers) -> Numbers:
    """The places in a sorted array of those of `wanted` that it has."""
    places = in_order.searchsorted(wanted)
    return places[in_order.searchsorted(wanted, "right") > places]


def _where(shares: Leaders, chosen: np.ndarray) -> Leaders:
    return Leaders(*(column[chosen] for column in shares))


def _together(first: Leaders, second: Leaders) -> Leaders:
    return Leaders(*map(np.concatenate, zip(first, second, strict=True)))
