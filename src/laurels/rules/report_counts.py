"""The carried rows that say how many of each player's reports were compacted, void and held ones too."""

import numpy as np

from laurels.api.boards import Rules
from laurels.rules.carried_rows import CARRIED, reduced
from laurels.rules.fold import fold_for
from laurels.rules.periods import ALL, Period, days_before
from laurels.rules.records import LATEST, Flags, Numbers, Records

COUNTS = days_before(LATEST + 1, ALL._replace(window="reports", name="reports"))
"""The period under which compaction stores a row for each player, with the `count` of their reports."""

UNCOUNTED = COUNTS._replace(window="uncounted", name="uncounted")
"""The same for the attempts that no other carried row counts: held reports, and those of players who left."""


def count_rows(reports: Records, days: Period) -> Records:
    """A row for each report of these days, yet to be reduced by `summed_counts`."""
    players = reports["player"][(days.first_day <= reports["day"]) & (reports["day"] <= days.last_day)]
    rows = np.zeros(len(players), CARRIED)
    rows["player"], rows["count"] = players, 1
    return rows


def attempt_rows(period: Period, attempts: Records, counts: Numbers | int) -> Records:
    """A row for each report or carried row, yet to be reduced by `summed_attempts`."""
    rows = np.zeros(len(attempts), CARRIED)
    for field in ("player", "day", "at"):
        rows[field] = attempts[field]
    rows["part"], rows["count"] = period.starts, counts
    return rows


def summed_attempts(rows: Records) -> Records:
    """One row for each player and period."""
    return reduced(fold_for(Rules(), ALL), rows, "part")


def dated_in(period: Period, rows: Records) -> Flags:
    """Whether each report or carried row is dated in the period. It need not count there."""
    day, at = rows["day"], rows["at"]
    in_days = (period.first_day <= day) & (day <= period.last_day)
    inside: Flags = in_days & (period.first_at <= at) & (at <= period.last_at)
    return inside


def summed_counts(rows: Records) -> Records:
    return reduced(fold_for(Rules(), ALL), rows, None)
