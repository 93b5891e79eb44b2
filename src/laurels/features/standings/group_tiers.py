"""Tiers in a league, where a player reaches one by their standing in their group."""

import numpy as np
from numpy.typing import NDArray

from laurels.features.standings.views import BoardView
from laurels.rules.kernels import entry
from laurels.rules.records import NONE, Numbers
from laurels.store import Groups, LeagueView


def reached_in(view: BoardView, groups: Groups) -> Numbers:
    """For each of the groups' rows, an index into `view.tiers`, or NONE."""
    within = view.board.group_tiers(view.tiers, groups.rules)
    if (compaction := view.board.compaction).dropped(view.period):  # They still count for a percentage.
        totals = groups.totals + compaction.dropped_from(view.period, groups.numbers)
        return within.reached(groups.rows, groups.divisions, totals)
    return within.reached(groups.rows, groups.divisions)


@entry
def _pick(
    players: Numbers, own_groups: Numbers, groups: Numbers, seated: Numbers, tiers: Numbers, reached: Numbers
) -> None:
    """Copies the tier of each player whose group is among the sorted `groups`."""
    size = len(seated) // len(groups)
    for index in range(len(players)):
        low, high = 0, len(groups) - 1
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if groups[middle] < own_groups[index] else (low, middle)
        for row in range(low * size, (low + 1) * size):
            if seated[row] == players[index]:
                reached[index] = tiers[row]


def reached_by(view: BoardView, players: Numbers) -> Numbers:
    """The same for any players. It reads their groups, so it may raise MustWait."""
    if view.tiers_by_player is not None:
        return view.tiers_by_player.take(players, mode="clip").astype(np.int64)
    league, reached = LeagueView(view.reader, view.board), np.full(len(players), NONE)
    numbers = league.groups_of(view.period, players)
    for groups in league.each_step(view, np.array(sorted(set(numbers.tolist()) - {NONE}), np.int64)):
        _pick(players, numbers, groups.numbers, groups.rows["player"], reached_in(view, groups), reached)
    return reached


def reached_by_everyone(view: BoardView) -> NDArray[np.int8]:
    """Indexed by player, for a read of the whole period. The last item stands for any newer player."""
    league, known = LeagueView(view.reader, view.board), view.reader.players.count
    by_player = np.full(known + 1, NONE, np.int8)
    for groups in league.each_step(view, np.arange(league.group_count(view.period))):
        players = groups.rows["player"]
        are_known = (players != NONE) & (players < known)
        by_player[players[are_known]] = reached_in(view, groups)[are_known]
    return by_player
