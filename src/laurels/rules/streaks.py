"""Streaks: days in a row with a score other than zero, whatever the window.

A day is a carried row whose `score` is 1 or 0. Compaction keeps one row for each streak that reaches the
last day compacted, with the number of days before that one in `part`.
"""

import numpy as np

from laurels.api.boards import Rules
from laurels.rules.carried_rows import carried_of, counted_in, reduced
from laurels.rules.fold import fold_for
from laurels.rules.periods import ALL, Period, days_before
from laurels.rules.records import LATEST, Numbers, Records
from laurels.rules.values import Fold

STREAKS = days_before(LATEST + 1, ALL._replace(window="streaks", name="streaks"))
"""The period under which a board's compacted streaks are stored."""


def day_rows(reports: Records, days: Period = STREAKS) -> Records:
    """A row for each report that counts, yet to be reduced by `by_day`."""
    rows = carried_of(_fold_over(days), reports)
    rows["score"], rows["part"], rows["flags"], rows["decimals"] = rows["score"] != 0, 0, 0, 0
    rows["tiebreak"] = rows["finer"] = rows["outcome"] = rows["last_score"] = 0
    return rows


def counted_on(days: Period, reports: Records) -> Numbers:
    """The indexes of the reports that `day_rows` would take."""
    return counted_in(_fold_over(days), reports)


def by_day(rules: Rules, rows: Records) -> Records:
    """One row for each player and day, in order."""
    return reduced(_fold_of_days(rules), rows, "day")


def runs(days: Records) -> Records:
    """The last row of each run of scoring days, with the number of earlier days in `part`."""
    days = days.compress(days["score"] != 0)
    if not len(days):
        return days
    is_last = np.r_[(np.diff(days["player"]) != 0) | (np.diff(days["day"]) != 1), True]
    lasts = days.compress(is_last)
    lasts["part"] = np.diff((days["part"] + 1).cumsum()[is_last], prepend=0) - 1
    return lasts


def later_report_replaces(rules: Rules) -> bool:
    """If so, a day may be corrected to zero."""
    return rules.keep == "latest" and rules.sum_over != "part"


def _fold_over(days: Period) -> Fold:
    return fold_for(Rules(), days._replace(window="daily"))


def _fold_of_days(rules: Rules) -> Fold:
    return fold_for(Rules(keep="latest" if later_report_replaces(rules) else "best"), STREAKS)
