"""Choosing the players that a period keeps once it is past its board's `retain_days`."""

from collections import Counter
from functools import partial
from operator import mul

import numpy as np

from laurels.index import tuning
from laurels.index.interface import MustWait
from laurels.index.memory.ranking import Ranking
from laurels.index.memory.scope import FINER, as_wide
from laurels.rules.fold import fold_for
from laurels.rules.periods import Period
from laurels.rules.player_flags import ERASED
from laurels.rules.records import EARLIEST, NONE, Numbers, Records
from laurels.rules.slices import in_steps
from laurels.rules.values import Fold
from laurels.store.leagues.reading import LeagueView
from laurels.store.rankings.build import EVERYONE, Build, Slice
from laurels.store.replica import Replica
from laurels.store.state.board import Board
from laurels.store.state.state import State

NOBODY: Numbers = np.zeros(0, np.int64)


def best_of(
    state: State, board: Board, period: Period, slices: list[Slice]
) -> tuple[Numbers | None, Numbers]:
    """Returns the players to keep (None means all), and the ranked players who are dropped."""
    most = board.rules.history
    with state.lock:
        if board.rows_in(period) <= most and not fold_for(board.rules, period).streak_days:
            return None, NOBODY
        disqualified = {*board.roster.disqualified}
    before = board.revision(period)
    contenders, beaten = _contenders(state, board, period, slices) if len(slices) > 1 else (EVERYONE, NOBODY)
    build = Build(state, board, period, contenders)
    build.advance(state.mark.position)
    if len(beaten) and (board.revision(period) != before or board.tie_places(period)):
        return best_of(state, board, period, [EVERYONE])  # The slices may have seen different orders.
    reinstated = _as_if_reinstated(state, board, period, disqualified.union(list(board.roster.disqualified)))
    ranking, scope = build.ranking, build.ranking.scope(shared=False)
    if scope.total <= most:
        return np.concatenate([ranking.players_with_standing(), reinstated.players_with_standing()]), NOBODY
    players, (last,) = ranking.players_in_order(), _keys(state, ranking.fold, scope.page(most - 1, 1))
    kept = [players[:most]]
    # A banned, disqualified or private player may be ranked again. Keep those who would make the cut-off.
    hidden = [(scope, some) for some in in_steps(players[scope.total :], tuning.STEP)]
    for its_scope, unranked in [
        *hidden,
        (reinstated.scope(shared=False), reinstated.players_with_standing()),
    ]:
        rows = as_wide(its_scope.rows(unranked))
        rows = rows[(rows["player"] != NONE) & (rows["flags"] & ERASED == 0) & (rows["no_rank"] == 0)]
        kept.append(
            rows["player"][np.array([key < last for key in _keys(state, ranking.fold, rows)], np.bool_)]
        )
    return np.concatenate(kept), np.concatenate([players[most : scope.total], beaten])


def dropped_by_group(
    replica: Replica, board: Board, period: Period, kept: Numbers, dropped: Numbers
) -> dict[int, int]:
    """How many are dropped from each of a league's groups that keeps anyone."""
    while True:
        try:
            groups_of = partial(LeagueView(replica.reader, board).groups_of, period)
            staying, losing = (
                np.concatenate([groups_of(some) for some in in_steps(players, tuning.STEP)])
                for players in (kept, dropped)
            )
        except MustWait as wait:
            (wait.until or replica.catch_up)()
        else:
            return dict(Counter(losing[np.isin(losing, staying[staying != NONE])].tolist()))


def _contenders(state: State, board: Board, period: Period, slices: list[Slice]) -> tuple[Slice, Numbers]:
    """Everyone but those who miss the cut-off even within their own slice, and who those are."""
    beaten = np.zeros(state.players.table.count + 1, np.bool_)
    for players in slices:
        (build := Build(state, board, period, players)).advance(state.mark.position)
        ranked = build.ranking.players_in_order()[: build.ranking.scope(shared=False).total]
        beaten[ranked[board.rules.history + 1 :]] = True  # One stays, to show that there is a cut-off.
    return Slice(0, 1, beaten), np.flatnonzero(beaten)


def _as_if_reinstated(state: State, board: Board, period: Period, disqualified: set[int]) -> Ranking:
    """A ranking of these players alone."""
    ranking, players = (
        Ranking(state.players, board.fold_for(period), []),
        np.array(sorted(disqualified), np.int64),
    )
    if disqualified:
        reports = state.history.of_players(board, players, state.mark.position)
        reports = state.history.with_carried(board, period, players, reports)
        ranking.add(reports.compress(~board.roster.departed(period, reports)), EARLIEST)
    ranking.arrange()
    return ranking


def _keys(state: State, fold: Fold, rows: Records) -> list[tuple[int, int, list[int], int, bytes]]:
    with state.lock:
        ids = state.players.table.texts(rows["player"])
    signs = np.repeat(fold.tiebreak_signs, 2).tolist()
    keys = as_wide(rows)[["parts", "score", "at", "tiebreak", *FINER]].tolist()
    return [
        (-parts, score * fold.score_sign, list(map(mul, words, signs)), at, id.encode())
        for (parts, score, at, *words), id in zip(keys, ids, strict=True)
    ]
