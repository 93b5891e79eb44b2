"""Finding the periods that have finished, and the finished periods that a report changes.

The clock decides when a period stops taking reports. A read shows it as finished only after a Finished event
is logged. Until then a report may still be committing, or the clock may step back.
"""

from itertools import takewhile

from laurels.ledger import events
from laurels.rules.periods import Period, window_code
from laurels.rules.records import ONLY_WINDOW, ONLY_WINDOW_SHIFT, Records
from laurels.store.state.board import Board
from laurels.store.state.day_index import DayIndex


def newly_finished(board: Board, now: int) -> list[Period]:
    cutoff = board.cutoff_at(now)
    following = (board.calendar.ending_after(window, board.announced) for window in board.rules.windows)
    periods = [period for each in following for period in takewhile(lambda it: it.ends <= cutoff, each)]
    return sorted(periods, key=lambda period: period.ends)


def revised_by(board: Board, reports: Records) -> list[events.PeriodName]:
    if not len(reports):
        return []
    day_index = DayIndex()
    day_index.add(reports)
    limited_to = set(((reports["flags"] & ONLY_WINDOW) >> ONLY_WINDOW_SHIFT).tolist())
    periods = {
        period[:2]: None
        for window in board.rules.windows
        if limited_to & {0, window_code(window)}
        for number, day in day_index.days.items()
        for period in board.calendar.all_holding(window, number, day.first_at, day.last_at)
        if day_index.cutoff < period.ends <= board.announced
    }
    return list(periods)
