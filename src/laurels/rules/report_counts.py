"""The carried rows that say how many of each player's reports were compacted, void and held ones too."""

import numpy as np

from laurels.api.boards import Rules
from laurels.rules.carried_rows import CARRIED, reduced
from laurels.rules.fold import fold_for
from laurels.rules.periods import ALL, Period, days_before
from laurels.rules.records import LATEST, Records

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


def summed_counts(rows: Records) -> Records:
    return reduced(fold_for(Rules(), ALL), rows, None)
