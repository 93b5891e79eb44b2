"""Reduces a player's reports to one carried row, which folds to the same standing as they do.

Compaction stores these rows in place of the reports. Reads with `details` use them too. A row with the flag
METRIC holds the total of one metric instead: `part` is the hash of its name, and `finer` has its value.
"""

import numpy as np

from laurels.api.boards import Rules
from laurels.rules.fold import choose
from laurels.rules.kernels import long_entry
from laurels.rules.records import (
    EARLIEST,
    EXTRAS,
    FINER_WORDS,
    HAS_META,
    METRIC,
    REPORT,
    SUMS_NON_ZERO,
    Numbers,
    Records,
)
from laurels.rules.values import NON_ZERO, Fold, combine, value_of

_AS_IN_A_REPORT = ["player", "score", "decimals", "tiebreak", "part", "flags", "at", "day", "address"]
_OF_THE_LAST = ["score", "at", "address"]

CARRIED = np.dtype(
    [(name, np.int64) for name in (*_AS_IN_A_REPORT, *(f"last_{name}" for name in _OF_THE_LAST), "count")]
    + EXTRAS
)
"""A summary of `count` reports: their combined score, with the time and meta that the standing shows."""

_COPIED = [*_AS_IN_A_REPORT, "outcome", "finer", "addends"]


def counted_in(fold: Fold, reports: Records) -> Numbers:
    """The rows of the reports that count in the period."""
    chosen, players = np.empty((2, len(reports)), np.int64)
    rows: Numbers = chosen[: choose(fold, reports, chosen, players)[0]]
    return rows


def carried_of(fold: Fold, reports: Records) -> Records:
    """A row for each report that counts in the period."""
    reports = reports.take(counted_in(fold, reports))
    rows = np.empty(len(reports), CARRIED)
    for name in _COPIED:
        rows[name] = reports[name]
    for name in _OF_THE_LAST:
        rows[f"last_{name}"] = reports[name]
    rows["last_at"][rows["outcome"] > 0] = EARLIEST  # An outcome is nobody's last score.
    rows["flags"] &= HAS_META
    rows["count"] = 1
    return rows


def scores_among(rows: Records) -> Records:
    """The carried rows that hold scores, without those that hold metrics."""
    are_scores = rows["flags"] & METRIC == 0
    return rows if are_scores.all() else rows.compress(are_scores)


def as_reports(rows: Records) -> Records:
    rows = scores_among(rows)
    reports = np.zeros(len(rows), REPORT)
    for name in _COPIED:
        reports[name] = rows[name]
    reports["cutoff"] = reports["received"] = EARLIEST
    return reports


def by_cell(rules: Rules, fold: Fold, rows: Records) -> Records:
    """One row for each player, sorted by player. With `sum_over`, one for each of their days or parts."""
    return reduced(fold, rows, rules.sum_over)


def by_player(rules: Rules, fold: Fold, cells: Records) -> Records:
    """Sum the rows from `by_cell` into one for each player."""
    return reduced(fold, cells, None, across_parts=True) if rules.sum_over else cells


def reduced(fold: Fold, rows: Records, cell: str | None, *, across_parts: bool = False) -> Records:
    """One row for each player and value of the field `cell`, and for each of their metrics."""
    cells = np.ascontiguousarray(rows[cell]) if cell else np.zeros(len(rows), np.int64)
    players, metrics = np.ascontiguousarray(rows["player"]), rows["flags"] & METRIC
    if metrics.any():
        cells = np.where(metrics, rows["part"], cells)
        order = np.lexsort((cells, metrics, players))
    else:
        order = np.lexsort((cells, players)) if cell else players.argsort(kind="stable")
    result = np.empty(len(rows), CARRIED)
    return result[: _reduce(fold, across_parts, rows, cells, order, result)]


@long_entry
def _reduce(
    fold: Fold, across_parts: bool, rows: Records, cells: Numbers, order: Numbers, result: Records
) -> int:
    count = 0
    for index in range(len(order)):
        row, before = rows[order[index]], order[max(index - 1, 0)]
        if (
            not index
            or row["player"] != rows[before]["player"]
            or cells[order[index]] != cells[before]
            or (row["flags"] ^ rows[before]["flags"]) & METRIC
        ):
            result[count] = row
            count += 1
            continue
        kept = result[count - 1]
        if row["flags"] & METRIC:
            for word in range(FINER_WORDS):
                kept["finer"][word] += row["finer"][word]
            continue
        new = value_of(fold, row)
        score, words, at, source, marks, outcome, addends = combine(
            fold, value_of(fold, kept), new, across_parts
        )
        if source == new[3]:
            kept["day"], kept["address"], kept["flags"] = row["day"], row["address"], row["flags"]
        kept["score"] = 0 if outcome > 0 else score * fold.score_sign
        kept["tiebreak"] = words[0] * fold.tiebreak_signs[0]
        for word in range(FINER_WORDS):
            kept["finer"][word] = words[word + 1] * fold.tiebreak_signs[(word + 1) // 2]
        kept["at"], kept["count"] = at, kept["count"] + row["count"]
        kept["outcome"], kept["addends"] = outcome, addends
        kept["flags"] |= SUMS_NON_ZERO if marks == NON_ZERO else 0
        if (row["last_at"], row["last_address"]) > (kept["last_at"], kept["last_address"]):
            kept["last_score"], kept["last_at"] = row["last_score"], row["last_at"]
            kept["last_address"] = row["last_address"]
    return count
