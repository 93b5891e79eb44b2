"""Updating a standing after a void or an approval, without rereading the player's other reports."""

import numpy as np

from laurels.rules.fold import NO_CELLS, SCORED, Standings, choose
from laurels.rules.records import HELD, NONE, VOID, Records
from laurels.rules.values import SUM, Fold


def amendment(
    fold: Fold, standings: Standings, member: int, report: Records, *, void: bool
) -> Records | None:
    """The reports to fold in, or None if all of the member's reports must be folded again.

    `report` has its flags from before the change. Folding order matters only among reports with the same
    time, and a standing has the time of the report that decided it. So a report with any other time can be
    handled alone: voiding a 5 in a sum folds in a -5, and voiding a score that was not the best changes
    nothing.
    """
    counted, nothing = not report["flags"].item() & (HELD | VOID), report[:0]
    report = report.copy()
    report["flags"] &= ~(HELD | VOID)
    if counted != void or not choose(fold, report, *np.empty((2, 1), np.int64))[0]:
        return nothing
    if (
        fold.cells != NO_CELLS
        or fold.streak_days
        or fold.counts
        or report["outcome"]
        or report["finer"].any()
    ):
        return None
    stands = member != NONE and standings.marks[member] & SCORED
    if stands and standings.kept["at"][member] == report["at"].item():
        return None
    if not void:
        return report
    if fold.keep != SUM:
        return nothing
    report["score"] *= -1
    report["tiebreak"] *= -1
    return report
