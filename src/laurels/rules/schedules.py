"""The seasons of a `schedule`: when each starts and ends, and its name.

The cron expression is matched against wall times. A start that the clocks skip happens as much later as they
jumped, and one that they repeat happens once. `hours` are elapsed time, but a season ends no later than the
next one starts.
"""

from bisect import bisect_right
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from itertools import chain, islice, pairwise, takewhile
from typing import NamedTuple

from cronsim import CronSim, CronSimError

from laurels.api.boards import Schedule
from laurels.api.errors import Error
from laurels.rules.days import Days
from laurels.rules.records import LATEST
from laurels.rules.scores import exact
from laurels.rules.times import DAY, FIRST_DAY, HOUR, LAST_DAY, MICROSECOND, WALL_EPOCH, date_of, day_number

_FIELDS = 5
_MOST_HOURS = 24 * 366
# The shortest gap is sought among this many starts. If a rarer one is shorter, it cuts its season short.
_CHECKED_STARTS = 400
_CHECKED_FROM = datetime(2000, 1, 1)
_CHECKED_YEARS = 60
_MINUTE = timedelta(minutes=1)


class Occurrence(NamedTuple):
    name: str
    starts: int
    ends: int


def check_schedule(schedule: Schedule) -> None:
    cron, hours = schedule.cron, exact(schedule.hours, "schedule.hours")
    example = "Give a minute, hour, day, month and weekday, as in '0 18 * * fri'."
    if len(cron.split()) != _FIELDS:
        raise Error("invalid", f"`schedule.cron` is {cron!r:.80}. {example}")
    try:
        matches = takewhile(
            lambda each: each.year < _CHECKED_FROM.year + _CHECKED_YEARS, CronSim(cron, _CHECKED_FROM)
        )
        starts = list(islice(matches, _CHECKED_STARTS))
    except CronSimError as error:
        raise Error("invalid", f"`schedule.cron` is {cron!r:.80}: {error}. {example}") from error
    if len(starts) < 2:
        raise Error("invalid", f"`schedule.cron` is {cron!r:.80}, which matches no date. {example}")
    if not 0 < _length(schedule) <= _MOST_HOURS * HOUR:
        raise Error("invalid", f"`schedule.hours` is {hours}. Give more than 0, and up to {_MOST_HOURS:,}.")
    gap = min(later - earlier for earlier, later in pairwise(starts)) // MICROSECOND
    if _length(schedule) > gap:
        raise Error(
            "invalid",
            f"The seasons would overlap: `schedule.hours` is {hours}, but {cron!r:.80} can start one "
            f"{gap / HOUR:g} hours after another. Use fewer hours.",
        )


def _length(schedule: Schedule) -> int:
    """To the second, so that 0.0167 hours is one minute."""
    return round(exact(schedule.hours, "schedule.hours") * 3600) * (HOUR // 3600)


class Recurrence:
    def __init__(self, schedule: Schedule, days: Days) -> None:
        self._cron, self._length, self._days = schedule.cron, _length(schedule), days
        self._starts_on = lru_cache(64)(self._find_starts_on)
        self._next_date = lru_cache(64)(self._find_next_date)
        self._last_asked: tuple[int, int, Occurrence | None] = 0, 0, None

    def latest(self, instant: int) -> Occurrence | None:
        """The last one that had started by `instant`. It may be over."""
        start, stop, found = self._last_asked
        if start <= instant < stop:
            return found
        day = self._next_date(instant // DAY + 1, -1)
        while day is not None:
            if begun := bisect_right(starts := self._starts_on(day), (instant, "~")):
                start, name = starts[begun - 1]
                stop = next(self._starts_after(start), (LATEST, ""))[0]
                found = Occurrence(name, start, min(start + self._length, stop))
                self._last_asked = start, stop, found
                return found
            day = self._next_date(day - 1, -1)
        return None

    def ending_after(self, instant: int) -> Iterator[Occurrence]:
        """In order, and without end."""
        if (under_way := self.latest(instant)) and under_way.ends > instant:
            yield under_way
        for (start, name), (stop, _) in pairwise(chain(self._starts_after(instant), [(LATEST, "")])):
            yield Occurrence(name, start, min(start + self._length, stop))

    def _starts_after(self, instant: int) -> Iterator[tuple[int, str]]:
        day = self._next_date(instant // DAY - 1, 1)
        while day is not None:
            starts = self._starts_on(day)
            yield from starts[bisect_right(starts, (instant, "~")) :]
            day = self._next_date(day + 1, 1)

    def _find_next_date(self, day: int, step: int) -> int | None:
        """The nearest date with a start, from this one forwards or backwards."""
        day = max(day, FIRST_DAY) if step > 0 else min(day, LAST_DAY)
        if not FIRST_DAY <= day <= LAST_DAY:
            return None
        origin = _midnight(date_of(day)) - _MINUTE if step > 0 else _midnight(date_of(day + 1))
        try:
            found = day_number(next(CronSim(self._cron, origin, reverse=step < 0)).date())
        except (StopIteration, OverflowError, ValueError):  # The last two: past the years of `datetime`.
            return None
        return found if FIRST_DAY <= found <= LAST_DAY else None

    def _find_starts_on(self, day: int) -> list[tuple[int, str]]:
        """The instant and name of each start on a date, in order. The date must have one."""
        on = date_of(day)
        walls = takewhile(lambda wall: wall.date() == on, CronSim(self._cron, _midnight(on) - _MINUTE))
        starts = {
            self._days.instant_of((wall - WALL_EPOCH) // MICROSECOND): wall.isoformat(timespec="minutes")
            for wall in walls
        }
        return sorted(starts.items())


def _midnight(on: date) -> datetime:
    return datetime.combine(on, time())
