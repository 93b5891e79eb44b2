"""What a void or an approval does to a standing, where the player's other reports are not needed."""

import numpy as np

from laurels.rules.fold import NO_CELLS, SCORED, SUM, Fold, Standings, choose
from laurels.rules.records import HELD, NONE, VOID, Records


def amendment(
    fold: Fold, standings: Standings, member: int, report: Records, *, void: bool
) -> Records | None:
    """The reports to fold in, or None if the member must be folded afresh. `report` is as it was before.

    The order in which reports are folded matters only among those of one instant, and a standing has the
    time of the report that it rests on. So a report of any other time can be added late, or done without.
    """
    counted, nothing = not report["flags"].item() & (HELD | VOID), report[:0]
    report = report.copy()
    report["flags"] &= ~(HELD | VOID)
    if counted != void or not choose(fold, report, *np.empty((2, 1), np.int64))[0]:
        return nothing
    if fold.cells != NO_CELLS or fold.streak_days:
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
