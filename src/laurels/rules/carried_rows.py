"""Reduces a player's reports to one carried row, which folds to the same standing as they do.

Compaction stores these rows in place of the reports. Reads with `details` use them too.
"""

import numpy as np

from laurels.api.boards import Rules
from laurels.rules.fold import NON_ZERO, SUM, Fold, choose, combine, value_of
from laurels.rules.kernels import long_entry
from laurels.rules.records import EARLIEST, HAS_META, REPORT, SUMS_NON_ZERO, Numbers, Records

_AS_IN_A_REPORT = ["player", "score", "decimals", "tiebreak", "part", "flags", "at", "day", "address"]
_OF_THE_LAST = ["score", "at", "address"]

CARRIED = np.dtype(
    [(name, np.int64) for name in (*_AS_IN_A_REPORT, *(f"last_{name}" for name in _OF_THE_LAST), "count")]
)
"""A summary of `count` reports: their combined score, with the time and meta that the standing shows."""


def carried_of(fold: Fold, reports: Records) -> Records:
    """A row for each report that counts in the period."""
    chosen, players = np.empty((2, len(reports)), np.int64)
    reports = reports.take(chosen[: choose(fold, reports, chosen, players)[0]])
    rows = np.empty(len(reports), CARRIED)
    for name in _AS_IN_A_REPORT:
        rows[name] = reports[name]
    for name in _OF_THE_LAST:
        rows[f"last_{name}"] = reports[name]
    rows["flags"] &= HAS_META
    rows["count"] = 1
    return rows


def as_reports(rows: Records) -> Records:
    reports = np.zeros(len(rows), REPORT)
    for name in _AS_IN_A_REPORT:
        reports[name] = rows[name]
    reports["cutoff"] = reports["received"] = EARLIEST
    return reports


def by_cell(rules: Rules, fold: Fold, rows: Records) -> Records:
    """One row for each player, sorted by player. With `sum_over`, one for each of their days or parts."""
    return _reduced(fold, fold.keep, rows, rules.sum_over)


def by_player(rules: Rules, fold: Fold, cells: Records) -> Records:
    """Sum the rows from `by_cell` into one for each player."""
    return _reduced(fold, SUM, cells, None) if rules.sum_over else cells


def _reduced(fold: Fold, keep: int, rows: Records, cell: str | None) -> Records:
    cells = np.ascontiguousarray(rows[cell]) if cell else np.zeros(len(rows), np.int64)
    players = np.ascontiguousarray(rows["player"])
    order = np.lexsort((cells, players)) if cell else players.argsort(kind="stable")
    reduced = np.empty(len(rows), CARRIED)
    return reduced[: _reduce(fold, keep, rows, cells, order, reduced)]


@long_entry
def _reduce(fold: Fold, keep: int, rows: Records, cells: Numbers, order: Numbers, reduced: Records) -> int:
    count = 0
    for index in range(len(order)):
        row, before = rows[order[index]], order[max(index - 1, 0)]
        if not index or row["player"] != rows[before]["player"] or cells[order[index]] != cells[before]:
            reduced[count] = row
            count += 1
            continue
        kept, new = reduced[count - 1], value_of(fold, row)
        score, tiebreak, at, source, marks = combine(keep, value_of(fold, kept), new)
        if source == new[3]:
            kept["day"], kept["address"], kept["flags"] = row["day"], row["address"], row["flags"]
        kept["score"], kept["tiebreak"] = score * fold.score_sign, tiebreak * fold.tiebreak_sign
        kept["at"], kept["count"] = at, kept["count"] + row["count"]
        kept["flags"] |= SUMS_NON_ZERO if marks == NON_ZERO else 0
        if (row["last_at"], row["last_address"]) > (kept["last_at"], kept["last_address"]):
            kept["last_score"], kept["last_at"] = row["last_score"], row["last_at"]
            kept["last_address"] = row["last_address"]
    return count
