"""Finding the tier that each standing has reached.

A tier becomes a *mark*: a test, and the whole number to test against. Of 250 players, `top_percent: 1` is
(PLACE, 2). With one decimal and `order: desc`, `score: 9.5` is (AT_LEAST, 95).
"""

import math
from collections.abc import Iterable
from fractions import Fraction

import numpy as np

from laurels.api import limits
from laurels.api.boards import League, Rules, Tier
from laurels.api.values import Score
from laurels.rules.kernels import entry, kernel
from laurels.rules.records import NONE, Bytes, Flags, Numbers, Records

_NEVER, _AT_LEAST, _AT_MOST, _RANK, _PLACE = range(5)
_NO_NUMBERS = np.zeros(0, np.int64)


def marks_for(tiers: list[Tier], rules: Rules, total: int) -> Numbers:
    """int64[tier, 2]: the marks of these tiers among `total` ranked players, outside a league."""
    marks = [_mark(tier, rules, total) if tier.division is None else (_NEVER, 0) for tier in tiers]
    return np.array(marks, np.int64)


def tiers_reached(rows: Records, marks: Numbers) -> Numbers:
    """For each row of a ranking, the index of the first tier that it reaches, or NONE."""
    is_wide, reached = "place" in (rows.dtype.names or ()), np.empty(len(rows), np.int64)
    places, no_ranks = (rows["place"], rows["no_rank"]) if is_wide else (rows["rank"], _NO_NUMBERS)
    _find_tiers(rows["score"], rows["rank"], places, no_ranks, marks, reached)
    return reached


class GroupTiers:
    """Tiers within a league's groups. It works out the marks for every size of group, so keep it."""

    def __init__(self, tiers: list[Tier], rules: Rules, league: League) -> None:
        self.tiers, self.league = tiers, league
        self._marks = np.array([[_mark(tier, rules, 0) for tier in tiers]] * (league.size + 1), np.int64)
        for index, tier in enumerate(tiers):
            if tier.top_percent is not None:
                self._marks[:, index, 1] = _last_places(tier.top_percent, range(league.size + 1))
        self._applies = np.array([[it.division in (None, name) for it in tiers] for name in league.divisions])
        # A score of zero earns no award, so its tier must not promise one.
        self._needs_score = np.array([tier.reward is not None and rules.order == "desc" for tier in tiers])

    def reached(self, rows: Records, divisions: Bytes, totals: Numbers = _NO_NUMBERS) -> Numbers:
        """As `tiers_reached`, for `size` rows of each group. Without `totals`, it counts the ranked."""
        places = rows["place" if "place" in (rows.dtype.names or ()) else "rank"]
        reached, terms = np.empty(len(rows), np.int64), (self._marks, self._applies, self._needs_score)
        _find_in_groups(rows["score"], rows["rank"], places, divisions, totals, *terms, reached)
        return reached


def _last_places(percent: Score, totals: Iterable[int]) -> list[int]:
    numerator, denominator = percent.as_integer_ratio()
    return [max(1, numerator * total // (100 * denominator)) for total in totals]


def _mark(tier: Tier, rules: Rules, total: int) -> tuple[int, int]:
    if tier.top_rank:
        return _RANK, tier.top_rank
    if tier.score is None:
        return _PLACE, _last_places(tier.top_percent or 0, [total])[0]
    sign = 1 if rules.order == "desc" else -1
    least = math.ceil(sign * Fraction(tier.score) * 10**rules.decimals)
    if least > limits.SCORE_UNITS:
        return _NEVER, 0
    return _AT_LEAST if sign > 0 else _AT_MOST, sign * max(least, -limits.SCORE_UNITS)


@kernel
def _passes(test: int, bound: int, score: int, rank: int, place: int) -> bool:
    if test == _AT_LEAST:
        return score >= bound
    if test == _AT_MOST:
        return score <= bound
    return test != _NEVER and 0 < (rank if test == _RANK else place) <= bound


@entry
def _find_tiers(
    scores: Numbers, ranks: Numbers, places: Numbers, no_ranks: Numbers, marks: Numbers, reached: Numbers
) -> None:
    for row in range(len(scores)):
        reached[row] = NONE
        for tier in range(0 if len(no_ranks) and no_ranks[row] else len(marks)):
            if _passes(marks[tier, 0], marks[tier, 1], scores[row], ranks[row], places[row]):
                reached[row] = tier
                break


@entry
def _find_in_groups(
    scores: Numbers,
    ranks: Numbers,
    places: Numbers,
    divisions: Bytes,
    totals: Numbers,
    marks: Numbers,  # [total, tier, 2]
    applies: Flags,  # [division, tier]
    needs_score: Flags,  # [tier]
    reached: Numbers,
) -> None:
    size = len(marks) - 1
    for group in range(len(divisions)):
        ranked = 0
        for row in range(group * size, (group + 1) * size):
            reached[row], ranked = NONE, ranked + (ranks[row] != 0)
        own = marks[totals[group] if len(totals) else ranked]
        for row in range(group * size, group * size + ranked):
            for tier in range(len(own)):
                passes = _passes(own[tier, 0], own[tier, 1], scores[row], ranks[row], places[row])
                if passes and applies[divisions[group], tier]:
                    reached[row] = NONE if needs_score[tier] and not scores[row] else tier
                    break
