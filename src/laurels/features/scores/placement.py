"""Which periods a stored report counts in, and which it came too late for."""

import numpy as np
from msgspec import Struct

from laurels.rules.periods import Period
from laurels.rules.records import Flags, Records, unpacker
from laurels.rules.times import DAY
from laurels.store import Board, Reader

_unpack = unpacker("zone", "received", "cutoff", "at", "day")


class OwnPeriods(Struct, gc=False):
    counted: list[Period]  # in the order of the board's windows
    late: list[str]  # windows


def own_periods(reader: Reader, board: Board, reports: Records) -> list[OwnPeriods]:
    """Of each report. Neighbours usually have the same ones, and then share an object."""
    calendar, windows, found = board.calendar, board.rules.windows, list[OwnPeriods]()
    has_seasons, last = "season" in windows, None
    for zone, received, cutoff, at, day in _unpack(reports):
        today = day if at == received else calendar.days_for(reader.players.zone_names[zone]).day_of(received)
        if (key := (day, cutoff, today, has_seasons and at)) != last:  # Only a season can end within a day.
            own, last = OwnPeriods([], []), key
            for window in windows:
                if period := calendar.of_report(window, day, at, cutoff, today):
                    if period.ends <= cutoff:
                        own.late.append(window)
                    else:
                        own.counted.append(period)
        found.append(own)
    return found


def may_miss_a_window(board: Board, reports: Records) -> Flags:
    """False for a report that is surely late for no window, and counts in at least one."""
    at, day = reports["at"], reports["day"]
    doubtful: Flags = at < reports["cutoff"]
    if board.rules.windows == ["season"] and len(reports):
        in_season, calendar = np.zeros(len(reports), np.bool_), board.calendar
        latest = int(at.max())  # A schedule has seasons without number, so earlier reports stay doubtful.
        for each in calendar.seasons or calendar.seasons_between(max(int(at.min()), latest - DAY), latest):
            in_days = (each.first_day <= day) & (day <= each.last_day)
            in_season |= in_days & (each.first_at <= at) & (at <= each.last_at)
        doubtful |= ~in_season
    return doubtful
