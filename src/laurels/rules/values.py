"""What the fold keeps of some reports, and the one function that combines two of those.

Scores and tiebreaks are multiplied by a sign so that less is always better.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from laurels.rules.kernels import int64, kernel
from laurels.rules.outcomes import UNRANKING
from laurels.rules.records import HAS_META, SUMS_NON_ZERO
from laurels.rules.tiebreaks import BILLION

BEST, LATEST, SUM = 0, 1, 2
NON_ZERO = 2  # a mark: `at` comes from a non-zero addend
NO_SCORE = 2**63 - 1
"""The score of a value that is only an outcome, so that it sorts last."""

Words = tuple[int, int, int, int, int, int, int, int]
Value = tuple[int, Words, int, int, int, int, int]
"""Score, tiebreaks, time, source, marks, outcome, and the count of scores or parts.

A source is twice a report's address, plus one if it has meta.
"""


class Fold(NamedTuple):
    """A board's rules and a period's bounds, as kernels see them."""

    keep: int
    cells: int
    score_sign: int
    tiebreak_signs: tuple[int, int, int, int]  # zero past the board's last
    finer_words: int  # how many of a record's `finer` the board compares
    sums_parts: bool
    counts: bool  # whether the count of scores or parts matters
    best_parts: int  # zero for all
    qualify: int
    parts_first: bool  # more parts outrank a better score
    dense: bool
    streak_days: int
    first_day: int
    last_day: int
    first_at: int
    last_at: int
    ends: int
    only_window: int  # the flags of a report that counts in this window alone
    finishes: int = 2**63 - 1  # later changes of privacy do not affect the period


@kernel
def signed(signs: tuple[int, int, int, int], first: int, finer: Sequence[int]) -> Words:
    a, b, c, d = signs
    return (
        first * a,
        finer[0] * a,
        finer[1] * b,
        finer[2] * b,
        finer[3] * c,
        finer[4] * c,
        finer[5] * d,
        finer[6] * d,
    )


@kernel
def word(finer: np.ndarray, index: int) -> int:
    """A row of words may be short, or empty. Those that it lacks are zero."""
    return int64(finer[index]) if index < len(finer) else 0


@kernel
def words_from(first: int, finer: np.ndarray) -> Words:
    if not len(finer):
        return first, 0, 0, 0, 0, 0, 0, 0
    zero = int64(0)
    return (
        first,
        word(finer, zero),
        word(finer, zero + 1),
        word(finer, zero + 2),
        word(finer, zero + 3),
        word(finer, zero + 4),
        word(finer, zero + 5),
        word(finer, zero + 6),
    )


@kernel
def value_of(fold: Fold, report: np.void) -> Value:
    outcome = report["outcome"]
    words = (0, 0, 0, 0, 0, 0, 0, 0)
    if fold.finer_words:
        words = signed(fold.tiebreak_signs, report["tiebreak"], report["finer"])
    return (
        NO_SCORE if outcome > 0 else report["score"] * fold.score_sign,
        words,
        report["at"],
        2 * report["address"] + (1 if report["flags"] & HAS_META else 0),
        NON_ZERO if report["score"] or report["flags"] & SUMS_NON_ZERO else 0,
        outcome,
        max(report["addends"], 0 if outcome > 0 else 1) if fold.counts else 0,
    )


@kernel
def combine(fold: Fold, old: Value, new: Value, across_parts: bool) -> Value:
    """Merges two values by the board's `keep`. With `across_parts`, adds up different parts or days."""
    keep, later = SUM if across_parts else fold.keep, (new[2], new[3]) > (old[2], old[3])
    if keep == LATEST or (old[5] > 0 and new[5] > 0):
        kept = new if later else old
    elif old[5] > 0 or new[5] > 0:
        kept = new if old[5] > 0 else old
    elif keep == BEST:
        kept = new if new[:3] < old[:3] else old
    else:
        kept = _sum(old, new, later)
    outcome, count = kept[5], old[6] + new[6]
    if fold.sums_parts and (old[5] or new[5]):
        for code in UNRANKING:
            if code in (abs(old[5]), abs(new[5])):
                outcome = code if outcome > 0 else -code
                break
    if fold.sums_parts and not across_parts:
        count = 0 if outcome > 0 else max(old[6], new[6])
    return kept[0], kept[1], kept[2], kept[3], kept[4], outcome, count


@kernel
def _sum(old: Value, new: Value, later: bool) -> Value:
    if new[4] != old[4]:
        gives_time = new[4] == NON_ZERO
    else:
        gives_time = later if new[4] == NON_ZERO or new[2] == old[2] else not later
    timed, a, b = new if gives_time else old, old[1], new[1]
    words = (
        _carried(a[0] + b[0], a[1] + b[1])
        + _carried(a[2] + b[2], a[3] + b[3])
        + _carried(a[4] + b[4], a[5] + b[5])
        + _carried(a[6] + b[6], a[7] + b[7])
    )
    return old[0] + new[0], words, timed[2], timed[3], timed[4], 0, 0


@kernel
def _carried(whole: int, billionths: int) -> tuple[int, int]:
    carry = 1 if billionths >= BILLION else -1 if billionths <= -BILLION else 0
    return whole + carry, billionths - carry * BILLION
