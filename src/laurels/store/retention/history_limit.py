"""Choosing the players that a period keeps once it is past its board's `retain_days`."""

from operator import mul

import numpy as np

from laurels.index import tuning
from laurels.index.memory.scope import FINER, as_wide
from laurels.rules.fold import fold_for
from laurels.rules.periods import Period
from laurels.rules.player_flags import ERASED
from laurels.rules.records import NONE, Numbers, Records
from laurels.rules.slices import in_steps
from laurels.rules.values import Fold
from laurels.store.rankings.build import Build
from laurels.store.state.board import Board
from laurels.store.state.state import State


def best_of(state: State, board: Board, period: Period) -> tuple[Numbers | None, int]:
    """Returns the players to keep (None means all), and the number of ranked players who are dropped."""
    most = board.rules.history
    with state.lock:
        if board.rows_in(period) <= most and not fold_for(board.rules, period).streak_days:
            return None, 0
    build = Build(state, board, period)
    build.advance(state.mark.position)
    ranking, scope = build.ranking, build.ranking.scope(shared=False)
    if scope.total <= most:
        return ranking.players_with_standing(), 0
    players, (last,) = ranking.players_in_order(), _keys(state, ranking.fold, scope.page(most - 1, 1))
    kept = [players[:most]]
    # A banned or private player may be ranked again later. Keep those who would then be above the cut-off.
    for unranked in in_steps(players[scope.total :], tuning.STEP):
        rows = as_wide(scope.rows(unranked))
        rows = rows[(rows["player"] != NONE) & (rows["flags"] & ERASED == 0) & (rows["no_rank"] == 0)]
        kept.append(
            rows["player"][np.array([key < last for key in _keys(state, ranking.fold, rows)], np.bool_)]
        )
    return np.concatenate(kept), scope.total - most


def _keys(state: State, fold: Fold, rows: Records) -> list[tuple[int, int, list[int], int, bytes]]:
    with state.lock:
        ids = state.players.table.texts(rows["player"])
    signs = np.repeat(fold.tiebreak_signs, 2).tolist()
    keys = as_wide(rows)[["parts", "score", "at", "tiebreak", *FINER]].tolist()
    return [
        (-parts, score * fold.score_sign, list(map(mul, words, signs)), at, id.encode())
        for (parts, score, at, *words), id in zip(keys, ids, strict=True)
    ]
