"""Finding the tier that each standing has reached.

A tier becomes a *mark*: a test, and the whole number to test against. Of 250 players, `top_percent: 1` is
(PLACE, 2). With one decimal and `order: desc`, `score: 9.5` is (AT_LEAST, 95).
"""

import math
from fractions import Fraction
from functools import cache

import numpy as np

from laurels.api import limits
from laurels.api.boards import League, Rules, Tier
from laurels.rules.kernels import entry, kernel
from laurels.rules.records import NONE, Bytes, Numbers, Records

_NEVER, _AT_LEAST, _AT_MOST, _RANK, _PLACE = range(5)
_NO_NUMBERS = np.zeros(0, np.int64)


def marks_for(tiers: list[Tier], rules: Rules, total: int, division: str | None = None) -> Numbers:
    """int64[tier, 2]: the marks of these tiers among `total` ranked players, in a league's `division`."""
    marks = [
        _mark(tier, rules, total) if tier.division in (None, division) else (_NEVER, 0) for tier in tiers
    ]
    return np.array(marks, np.int64)


class GroupTiers:
    """Tiers within a league's groups. Groups of one division with equally many ranked share their marks."""

    def __init__(self, tiers: list[Tier], rules: Rules, league: League) -> None:
        self._marks = cache(lambda place, total: marks_for(tiers, rules, total, league.divisions[place]))

    def reached(self, rows: Records, divisions: Bytes, totals: Numbers) -> Numbers:
        """As `tiers_reached`, for equally many rows of each group. Ignore the results for unranked rows."""
        kinds: dict[tuple[int, int], int] = {}
        pairs = zip(divisions.tolist(), totals.tolist(), strict=True)
        choices = np.array([kinds.setdefault(pair, len(kinds)) for pair in pairs], np.int64)
        return tiers_reached(rows, np.array([self._marks(*kind) for kind in kinds]), choices)


def _mark(tier: Tier, rules: Rules, total: int) -> tuple[int, int]:
    if tier.top_rank:
        return _RANK, tier.top_rank
    if tier.score is None:
        return _PLACE, max(1, math.floor(Fraction(tier.top_percent or 0) * total / 100))
    sign = 1 if rules.order == "desc" else -1
    least = math.ceil(sign * Fraction(tier.score) * 10**rules.decimals)
    if least > limits.SCORE_UNITS:
        return _NEVER, 0
    return _AT_LEAST if sign > 0 else _AT_MOST, sign * max(least, -limits.SCORE_UNITS)


def tiers_reached(rows: Records, marks: Numbers, choices: Numbers = _NO_NUMBERS) -> Numbers:
    """For each row of a ranking, the index of the first tier that it reaches, or NONE.

    `marks` is one result of `marks_for`; or a stack of them, with a choice for each equal run of rows.
    """
    is_wide, reached = "place" in (rows.dtype.names or ()), np.empty(len(rows), np.int64)
    places, no_ranks = (rows["place"], rows["no_rank"]) if is_wide else (rows["rank"], _NO_NUMBERS)
    stacked = marks.reshape(-1, *marks.shape[-2:])
    _find_tiers(rows["score"], rows["rank"], places, no_ranks, stacked, choices, reached)
    return reached


@kernel
def _passes(test: int, bound: int, score: int, rank: int, place: int) -> bool:
    if test == _AT_LEAST:
        return score >= bound
    if test == _AT_MOST:
        return score <= bound
    return test != _NEVER and 0 < (rank if test == _RANK else place) <= bound


@entry
def _find_tiers(
    scores: Numbers,
    ranks: Numbers,
    places: Numbers,
    no_ranks: Numbers,
    marks: Numbers,
    choices: Numbers,
    reached: Numbers,
) -> None:
    run = len(scores) // max(1, len(choices))
    for row in range(len(scores)):
        reached[row], choice = NONE, choices[row // run] if len(choices) else 0
        for tier in range(0 if len(no_ranks) and no_ranks[row] else marks.shape[1]):
            if _passes(marks[choice, tier, 0], marks[choice, tier, 1], scores[row], ranks[row], places[row]):
                reached[row] = tier
                break
