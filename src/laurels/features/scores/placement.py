"""Which periods a stored report counts in, and which it came too late for."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct, structs

from laurels.rules.periods import Period
from laurels.rules.records import Flags, Records
from laurels.rules.times import DAY
from laurels.store import Board, Reader


class Placement(Struct, gc=False):
    """The fields of a stored report that say whose it is, and which periods it belongs to."""

    player: int
    day: int
    at: int
    cutoff: int
    received: int
    zone: int


class OwnPeriods(NamedTuple):
    counted: list[Period]  # in the order of the board's windows
    late: list[str]  # windows


def placements(reports: Records) -> list[Placement]:
    return list(map(Placement, *[reports[field].tolist() for field in Placement.__struct_fields__]))


def own_periods(reader: Reader, board: Board, placement: Placement) -> OwnPeriods:
    _, day, at, cutoff, received, zone = structs.astuple(placement)
    calendar, found = board.calendar, OwnPeriods([], [])
    today = day if at == received else calendar.days_for(reader.players.zone_names[zone]).day_of(received)
    for window in board.rules.windows:
        if period := calendar.of_report(window, day, at, cutoff, today):
            if period.ends <= cutoff:
                found.late.append(window)
            else:
                found.counted.append(period)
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
