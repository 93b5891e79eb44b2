"""Correcting a ranking's team totals for players who changed teams, and for members with no score."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from laurels.rules.records import NONE, Numbers, Records, each_once, joined
from laurels.rules.slices import in_steps
from laurels.store import WIDE_ROW, Leaders, MustWait, Readable, as_wide, tuning

if TYPE_CHECKING:
    from laurels.features.standings.views import BoardView

_NOBODY = np.zeros(0, np.int64)
_NO_SHARES = Leaders(_NOBODY, _NOBODY, _NOBODY)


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
        return _where(leaders, np.lexsort((leaders.scores, leaders.values)))


def add_shares(totals: Records, places: Numbers, scores: Numbers, sign: int) -> None:
    for field, amounts in (("players", 1), ("high", scores >> 32), ("low", scores & 0xFFFFFFFF)):
        np.add.at(totals[field], places, sign * amounts)


@contextmanager
def view_with_shares(view: "BoardView", attribute: str, *, mean: bool) -> Iterator[Shares]:
    """Opens the view, and gives the corrections that go with it."""
    reader, board, period = view.reader, view.board, view.ranked_period
    credits = reader.team_credits(board, period, attribute) if attribute in board.rules.teams else None
    # Where a lower score is better, a zero would reward a team for each member who stayed away.
    counts_absent = mean and board.rules.order == "desc" and board.takes_only_members(period)
    members = reader.members_before(board, period.ends) if counts_absent else _NOBODY
    with view:
        shares = _of_movers(view, attribute, credits.rows) if credits else Shares()
        yield _with_absent(view, attribute, members, shares) if len(members) and view.scope.total else shares
    if credits and reader.team_credits(board, period, attribute).moves != credits.moves:
        raise MustWait  # The view may be from after a move that the credits lacked.


def _of_movers(view: "BoardView", attribute: str, credits: Records) -> Shares:
    rows, sign = _ranked_rows(view, each_once(credits["player"])), view.ranking.fold.score_sign
    credits = credits.compress(np.isin(credits["player"], movers := rows["player"].copy()))
    teams = view.reader.players.values_before(attribute, movers, view.period.ends)
    removed = Leaders(teams, movers, rows["score"] * sign)
    added = Leaders(credits["team"], credits["player"], credits["score"] * sign)
    return Shares(_where(removed, removed.values != NONE), _where(added, added.values != NONE))


def _with_absent(view: "BoardView", attribute: str, members: Numbers, shares: Shares) -> Shares:
    """Adds a zero for each member who has no share in their own team."""
    players = view.reader.players
    teams = players.values_before(attribute, members, view.period.ends)
    are_counted = (teams != NONE) & ~players.are_left_out(members, view.board.finish_time(view.period.ends))
    members, teams = members[are_counted], teams[are_counted]
    has_share = np.isin(members, _ranked_rows(view, members)["player"])
    has_share &= ~np.isin(members, shares.removed.players)
    has_share |= np.isin(members << 32 | teams, shares.added.players << 32 | shares.added.values)
    absent = _where(Leaders(teams, members, np.zeros_like(members)), ~has_share)
    return Shares(shares.removed, _together(shares.added, absent))


def _ranked_rows(view: "BoardView", players: Numbers) -> Records:
    rows = joined([as_wide(view.scope.rows(some)) for some in in_steps(players, tuning.SHARD_STEP)], WIDE_ROW)
    return rows.compress((rows["rank"] != 0) & (rows["no_rank"] == 0))


def _where(shares: Leaders, chosen: np.ndarray) -> Leaders:
    return Leaders(*(column[chosen] for column in shares))


def _together(first: Leaders, second: Leaders) -> Leaders:
    return Leaders(*map(np.concatenate, zip(first, second, strict=True)))
