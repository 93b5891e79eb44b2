"""Where days begin in one time zone. A day is numbered from 1970-01-01."""

from functools import cache, lru_cache
from zoneinfo import ZoneInfo

import numpy as np

from laurels.rules.records import Numbers, Records, TimeKind, each_once
from laurels.rules.times import DAY, MICROSECOND, SECOND, WALL_EPOCH


class Days:
    def __init__(self, zone: str, day_start: str) -> None:
        self._zone = ZoneInfo(zone)
        hours, minutes = map(int, day_start.split(":"))
        self._day_start = (hours * 60 + minutes) * 60 * SECOND
        self.start = lru_cache(4096)(self._start)
        self.last_asked = 0, 0, 0
        """The day that `day_of` last gave, with its start and end."""

    def instant_of(self, wall: int) -> int:
        """The instant of a local wall time. Where the clocks change, it uses the offset from before."""
        offset = self._zone.utcoffset(WALL_EPOCH + MICROSECOND * wall)
        assert offset is not None
        return wall - offset // MICROSECOND

    def _start(self, day: int) -> int:
        return self.instant_of(day * DAY + self._day_start)

    def day_of(self, instant: int) -> int:
        day, start, end = self.last_asked
        if not start <= instant < end:
            day = instant // DAY + 1
            while self.start(day) > instant:
                day -= 1
            self.last_asked = day, self.start(day), self.start(day + 1)
        return day

    def place(self, reports: Records) -> None:
        """Turn `at` from the time as sent into an instant, and fill in `day`."""
        at, kinds = reports["at"], reports["time_kind"]
        if (walls := kinds == TimeKind.WALL).any():
            at[walls] = self._instants_of(at[walls])
        dates = kinds == TimeKind.DATE
        named_days, which = np.unique(at[dates] // DAY, return_inverse=True)
        reports["day"] = self._days_of(at)
        reports["day"][dates] = named_days[which]
        at[dates] = self._starts(named_days)[which]

    def _starts(self, days: Numbers) -> Numbers:
        return np.fromiter(map(self.start, days.tolist()), np.int64, len(days))

    def _days_of(self, instants: Numbers) -> Numbers:
        # A local day is always within this range of the UTC day, whatever the offset and day start.
        nearby = each_once(each_once(instants // DAY)[:, None] + np.arange(-2, 2))
        days: Numbers = nearby[np.searchsorted(self._starts(nearby), instants, "right") - 1]
        return days

    def _instants_of(self, walls: Numbers) -> Numbers:
        """Converts with one UTC offset for each day. Only days when the clocks change go row by row."""
        midnights, which = np.unique(walls // DAY * DAY, return_inverse=True)
        first, last = (
            np.array([wall - self.instant_of(wall) for wall in edge.tolist()])
            for edge in (midnights, midnights + DAY - 1)
        )
        instants: Numbers = walls - first[which]
        changing = (first != last)[which]
        instants[changing] = [self.instant_of(wall) for wall in walls[changing].tolist()]
        return instants


@cache
def days_in(zone: str, day_start: str) -> Days:
    return Days(zone, day_start)
