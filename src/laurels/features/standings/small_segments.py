"""Hiding anonymous players in small segments, where a guild or a country would identify them.

Ranks, totals and counts exclude them too, since a gap or a sum would reveal their score.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from laurels.api import limits
from laurels.features.standings.team_shares import Shares, add_shares
from laurels.rules.player_flags import HIDDEN, KEPT_ANONYMOUS, UNRANKED
from laurels.rules.records import NONE, Numbers, Records, joined
from laurels.rules.slices import in_steps
from laurels.store import WIDE_ROW, Directory, Leaders, MustWait, Readable, Row, Scope, as_wide, tuning


class SmallSegment:
    """A scope without the players who are anonymous to `viewer`."""

    def __init__(self, whole: Scope, viewer: int, *, dense: bool = False) -> None:
        rows = as_wide(whole.page(0, whole.total))
        is_hidden = (rows["flags"] & KEPT_ANONYMOUS != 0) & (rows["player"] != viewer)
        self._whole, self._hidden = whole, rows[is_hidden]
        self._lost_ranks = self._hidden["rank"]
        if dense:
            self._lost_ranks = np.setdiff1d(self._lost_ranks, rows["rank"][~is_hidden])
        self._shown = self._renumbered(rows[~is_hidden])
        self.total = len(self._shown)

    def row(self, player: int) -> Row:
        row: Row = self.rows(np.array([player])).tolist()[0]
        return row

    def rows(self, players: Numbers) -> Records:
        return self._renumbered(
            self._whole.rows(np.where(np.isin(players, self._hidden["player"]), NONE, players))
        )

    def rough_rows(self, players: Numbers) -> list[tuple[Row, int]]:
        return [(row, 0) for row in self.rows(players).tolist()]

    def position(self, player: int, span: int) -> int:
        return self.row(player)[2]

    def page(self, position: int, limit: int) -> Records:
        return self._shown[position:][:limit]

    def count_better(
        self, score: int, tiebreak: Sequence[int] = (), *, or_equal: bool = False, parts: int = 0
    ) -> int:
        count = self._whole.count_better(score, tiebreak, or_equal=or_equal, parts=parts)
        return self._shown_among_first(count)

    def counts_reaching(self, scores: list[int], parts: int = 0) -> list[int]:
        return list(map(self._shown_among_first, self._whole.counts_reaching(scores, parts)))

    def among(self, me: int, friends: NDArray[np.int32], first: int) -> tuple[Records, int, Records, int]:
        rows, total, mine, ahead = self._whole.among(me, friends, first)
        return self._renumbered(rows), total, self._renumbered(mine), ahead

    def groups(self, players: NDArray[np.int32]) -> Records:
        raise NotImplementedError("A league's groups are not read within a segment.")

    def _shown_among_first(self, count: int) -> int:
        return count - int(self._hidden["position"].searchsorted(count))

    def _renumbered(self, rows: Records) -> Records:
        rows = as_wide(rows).copy()
        rows["rank"] -= self._lost_ranks.searchsorted(rows["rank"])
        for field in ("place", "position"):
            rows[field] -= self._hidden[field].searchsorted(rows[field])
        return rows


def shown_totals(
    players: Directory, ranking: Readable, attribute: str, viewer: int, changes: int, shares: Shares
) -> tuple[Records, Numbers]:
    """`shares.totals` without small segments' anonymous players.

    `changes` is the value of `players.changes` from before the read began.
    """
    totals, values = shares.totals(ranking, attribute)
    hidden = np.flatnonzero((players.all_flags & KEPT_ANONYMOUS).astype(np.bool_))
    hidden = hidden[hidden != viewer]
    if changes != players.changes:  # The totals may be from before or after the change.
        changed = players.changed_since(changes, None)[1]
        if changed is None or (players.all_flags[changed] & (HIDDEN | UNRANKED)).any():
            raise MustWait
    if not len(hidden) or not len(small := np.flatnonzero(totals["players"] < limits.SMALL_SEGMENT)):
        return totals, values
    place_of_value = np.full(values.max() + 2, NONE)  # The last slot is for NONE and for larger values.
    place_of_value[values[small]] = small
    added = Leaders(*(column[np.isin(shares.added.players, hidden)] for column in shares.added))
    added_places = place_of_value[added.values]
    add_shares(totals, added_places[added_places != NONE], added.scores[added_places != NONE], -1)
    hidden = hidden[~np.isin(hidden, shares.removed.players)]
    places = place_of_value[
        players.values_before(attribute, hidden, ranking.fold.ends).clip(max=values.max() + 1)
    ]
    hidden, places, scope = hidden[places != NONE], places[places != NONE], ranking.scope(False)
    rows = joined([as_wide(scope.rows(some)) for some in in_steps(hidden, tuning.SHARD_STEP)], WIDE_ROW)
    places, scores = places[rows["rank"] != 0], rows["score"][rows["rank"] != 0] * ranking.fold.score_sign
    add_shares(totals, places, scores, -1)
    return totals[totals["players"] > 0], values[totals["players"] > 0]


def shown_leaders(
    players: Directory, ranking: Readable, attribute: str, most: int, viewer: int, shares: Shares
) -> Leaders:
    """`shares.leaders` without small segments' anonymous players."""
    leaders = shares.leaders(ranking, attribute, max(most, limits.SMALL_SEGMENT))
    is_hidden = (players.all_flags[leaders.players] & KEPT_ANONYMOUS != 0) & (leaders.players != viewer)
    is_hidden &= np.bincount(leaders.values)[leaders.values] < limits.SMALL_SEGMENT
    return Leaders(*(column[~is_hidden] for column in leaders))
