"""Tiers in a league, where a player reaches one by their standing in their group."""

import numpy as np
from numpy.typing import NDArray

from laurels.features.standings.views import BoardView
from laurels.rules.records import NONE, Numbers, each_once
from laurels.rules.tiers import GroupTiers
from laurels.store import Groups, LeagueView


def reached_in(view: BoardView, groups: Groups) -> Numbers:
    """For each of the groups' rows, an index into `view.tiers`, or NONE."""
    rows, rules = groups.rows, view.board.rules
    # Compaction may have dropped some of a group, and a percentage must not move for that.
    totals = groups.seated if view.board.compaction.dropped(view.period) else groups.totals
    reached = GroupTiers(view.tiers, rules, groups.rules).reached(rows, groups.divisions, totals)
    reached[rows["rank"] == 0] = NONE
    if rules.order == "desc":  # A score of zero earns no award, so its tier must not promise one.
        has_reward = np.array([tier.reward is not None for tier in view.tiers])
        reached[(rows["score"] == 0) & has_reward[reached]] = NONE
    return reached


def reached_by(view: BoardView, players: Numbers) -> Numbers:
    """The same for any players. It reads their groups, so it may raise MustWait."""
    if view.tiers_by_player is not None:
        return view.tiers_by_player.take(players, mode="clip").astype(np.int64)
    league, reached = LeagueView(view.reader, view.board), np.full(len(players), NONE)
    numbers = league.groups_of(view.period, players)
    for groups in league.each_step(view, each_once(numbers[numbers != NONE])):
        own = np.flatnonzero((groups.numbers[0] <= numbers) & (numbers <= groups.numbers[-1]))
        places = groups.numbers.searchsorted(numbers[own])
        is_theirs = groups.rows["player"].reshape(groups.players.shape)[places] == players[own, None]
        tiers = reached_in(view, groups).reshape(groups.players.shape)[places]
        reached[own] = np.where(is_theirs, tiers, NONE).max(axis=1)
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
