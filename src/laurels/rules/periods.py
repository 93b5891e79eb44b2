"""A board's calendar: which periods its windows have, and which of them a time falls in."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple, get_args

import numpy as np
from msgspec import msgpack

from laurels.api import limits
from laurels.api.boards import Rules, Season, Weekday
from laurels.api.errors import Error
from laurels.rules.days import Days, days_in
from laurels.rules.kernels import entry
from laurels.rules.records import EARLIEST, LATEST, NO_DAY, Records, TimeKind
from laurels.rules.schedules import Occurrence, Recurrence
from laurels.rules.times import DAY, FIRST_DAY, LAST_DAY, date_of, day_number, parse_time

FIXED_WINDOWS = ("all", "daily", "weekly", "monthly", "yearly", "season")
_CALENDAR_RULES = ("timezone", "day_start", "week_start", "local_days", "seasons", "schedule")
_ROLLING = re.compile(r"(last|streak)([1-9][0-9]?)d")
_WEEK_NAME = re.compile(r"(\d{4})-W(\d\d)", re.ASCII)
# The zones where a day begins first and ends last. Etc/GMT-14 is UTC+14: the signs are reversed.
_FIRST_ZONE, _LAST_ZONE = "Etc/GMT-14", "Etc/GMT+12"
_STAMPED, _INSTANT, _UNTIMED = int(TimeKind.STAMPED), int(TimeKind.INSTANT), int(TimeKind.UNTIMED)
# The order is a stored format.
_WINDOWS = (
    None,
    *FIXED_WINDOWS,
    *(f"{kind}{days}d" for days in range(1, 100) for kind in ("last", "streak")),
)
_WINDOW_CODES = {window: code for code, window in enumerate(_WINDOWS)}


def window_code(window: str | None) -> int:
    """A number under 256 for each window, and zero for none."""
    return _WINDOW_CODES.get(window, 0)


def window_of(code: int) -> str | None:
    return _WINDOWS[code]


class Period(NamedTuple):
    """One period of a window. A report belongs to it if both its day and its instant are within bounds."""

    window: str
    name: str
    first_day: int
    last_day: int
    starts: int  # with `local_days`, in the earliest time zone
    ends: int  # exclusive
    first_at: int = EARLIEST  # only a season can begin or end in the middle of a day
    last_at: int = LATEST
    received_before: int = LATEST  # set only in the key of the ranking that a freeze shows

    @property
    def live(self) -> "Period":
        """The same period without a freeze."""
        return self if self.received_before == LATEST else self._replace(received_before=LATEST)

    def holds(self, day: int, at: int) -> bool:
        return self.first_day <= day <= self.last_day and self.first_at <= at <= self.last_at


ALL = Period("all", "all", NO_DAY, LATEST, EARLIEST, LATEST)


def days_before(day: int, period: Period = ALL) -> Period:
    """The part of `period` before `day`. It excludes reports that have no time."""
    return period._replace(first_day=max(period.first_day, NO_DAY + 1), last_day=day - 1)


@lru_cache(256)
def rolling_days(window: str) -> int:
    """The N of `lastNd` or `streakNd`; zero for any other window."""
    rolling = _ROLLING.fullmatch(window)
    return int(rolling[2]) if rolling else 0


def check_window(window: str) -> None:
    if window not in FIXED_WINDOWS and not 0 < rolling_days(window) <= limits.ROLLING_DAYS:
        raise Error(
            "invalid",
            f"There is no window {window!r:.60}. Use {', '.join(FIXED_WINDOWS)}, "
            f"or lastNd or streakNd with N from 1 to {limits.ROLLING_DAYS}.",
        )


@entry
def _copy_times(reports: Records, day: int) -> tuple[int, int, bool]:
    """Set `at` to the time sent, or else received, and `day` to a guess.

    Returns the range of `at`, and whether all are UTC instants.
    """
    earliest, latest, instants = LATEST, EARLIEST, True
    for report in reports:
        kind = report["time_kind"]
        stamped = kind == _STAMPED or (kind == _UNTIMED and not report["sent_at"])
        report["at"], report["day"] = report["received"] if stamped else report["sent_at"], day
        earliest, latest = min(earliest, report["at"]), max(latest, report["at"])
        instants = instants and kind in (_STAMPED, _INSTANT)
    return earliest, latest, instants


class Calendar:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self.days = days_in(rules.timezone, rules.day_start)
        self._first = days_in(_FIRST_ZONE, rules.day_start) if rules.local_days else self.days
        self._last = days_in(_LAST_ZONE, rules.day_start) if rules.local_days else self.days
        self.seasons = sorted(map(self._season, rules.seasons), key=lambda season: season.starts)
        """The listed seasons. A `schedule` has no last one, so prefer the methods, which cover both."""
        self._recurrence = rules.schedule and Recurrence(rules.schedule, self.days)
        self._scheduled = lru_cache(256)(self._season_of)
        self.period_on = lru_cache(256)(self._period_on)
        self._before = lru_cache(64)(self._period_before)
        self.named = lru_cache(256)(self._named)

    def has_season(self, period: Period) -> bool:
        return self._latest_scheduled(period.starts) == period if self._recurrence else period in self.seasons

    def season_before(self, season: Period) -> Period | None:
        if self._recurrence:
            return self._latest_scheduled(season.starts - 1)
        return next((each for each in reversed(self.seasons) if each.starts < season.starts), None)

    def seasons_between(self, first_at: int, last_at: int) -> list[Period]:
        """Those that overlap these times, in order."""
        following = self.ending_after("season", first_at)
        return list(takewhile(lambda each: each.starts <= last_at, following))

    def days_for(self, zone: str | None) -> Days:
        """The day boundaries for a player in `zone`. They are the board's unless it has `local_days`."""
        return days_in(zone, self._rules.day_start) if zone and self._rules.local_days else self.days

    def last_day_begun(self, instant: int) -> int:
        """The latest day that has begun in every time zone that the board uses."""
        return self._last.day_of(instant)

    def place(self, reports: Records, zones: list[str | None]) -> None:
        """Fill in each report's `at` and `day`. A report's `zone` field is an index into `zones`."""
        if not len(reports):
            return
        day, start, end = self.days.last_asked
        earliest, latest, instants = _copy_times(reports, day)
        if instants and start <= earliest and latest < end and not self._rules.local_days:
            return
        if not instants and (reports["time_kind"] == _UNTIMED).all():
            reports["day"] = NO_DAY
            return
        if self._rules.local_days:
            for zone in np.unique(reports["zone"]).tolist():
                rows = np.flatnonzero(reports["zone"] == zone)
                in_zone = reports[rows]
                self.days_for(zones[zone]).place(in_zone)
                reports[rows] = in_zone
        elif instants and (day := self.days.day_of(earliest)) == self.days.day_of(latest):
            reports["day"] = day
        else:
            self.days.place(reports)
        if not instants:
            reports["day"][reports["time_kind"] == TimeKind.UNTIMED] = NO_DAY

    def holding(self, window: str, day: int, at: int) -> Period | None:
        """The period of a report with this day and time. For a rolling window, the one that ends that day."""
        if window == "all":
            return ALL
        if day == NO_DAY:
            return None
        if window == "season" and self._recurrence:
            return latest if (latest := self._latest_scheduled(at)) and latest.holds(day, at) else None
        if window == "season":
            return next((season for season in self.seasons if season.holds(day, at)), None)
        return self.period_on(window, day)

    def of_report(self, window: str, day: int, at: int, cutoff: int, today: int) -> Period | None:
        """The period to show in the reply to a report.

        It is that of `holding`, unless that is a rolling period that has finished. Then it is the latest
        period so far that includes the day: in `last7d`, a report for 1 March sent on the 4th gets the one
        ending on the 4th.
        """
        period = self.holding(window, day, at)
        if period and period.ends <= cutoff and (length := rolling_days(window)):
            return self.period_on(window, max(day, min(today, day + length - 1)))
        return period

    def all_holding(self, window: str, day: int, first_at: int, last_at: int) -> list[Period]:
        """Every period that may hold a report of this day with a time from `first_at` to `last_at`."""
        if window == "season":
            is_scheduled = self._recurrence and day != NO_DAY
            seasons = self.seasons_between(first_at, last_at) if is_scheduled else self.seasons
            on_day = (each for each in seasons if each.first_day <= day <= each.last_day)
            return [each for each in on_day if each.first_at <= last_at and first_at <= each.last_at]
        if day == NO_DAY:
            return [ALL] if window == "all" else []
        return [self.period_on(window, day + later) for later in range(rolling_days(window) or 1)]

    def last_days(self, window: str, days: list[int]) -> list[int]:
        """The last day of each period that holds one of the sorted `days`. Not for `all` or `season`."""
        if window == "daily":
            return days
        found, reached, length = list[int](), NO_DAY, rolling_days(window)
        for day in days:
            if length:
                found += range(max(day, reached + 1), day + length)
            elif day > reached:
                found.append(self.period_on(window, day).last_day)
            reached = found[-1]
        return found

    def find(self, window: str, period: str, now: int, zone: str | None = None) -> Period:
        """Resolve `current`, `previous`, a name or a date, for a reader in `zone` at the instant `now`."""
        if period not in ("current", "previous"):
            return self.named(window, period)
        today = (self.days_for(zone) if zone else self.days).day_of(now)
        if window == "season":
            begun = [each for each in self.seasons if each.first_day <= today and each.first_at <= now]
            if latest := self._latest_scheduled(now):
                before = self.season_before(latest) if period == "previous" else None
                begun = [before, latest] if before else [latest]
            back = 1 if period == "current" else 2
            if len(begun) < back:
                raise Error("period_not_found", f"There is no {period} season. Name one, or add `seasons`.")
            return begun[-back]
        return self.period_on(window, today) if period == "current" else self._before(window, today)

    def _period_before(self, window: str, today: int) -> Period:
        current = self.period_on(window, today)
        if window == "all":
            raise Error("period_not_found", "The window `all` has no previous period. Choose another window.")
        return self.period_on(window, today - 1 if rolling_days(window) else current.first_day - 1)

    def ending_after(self, window: str, instant: int) -> Iterator[Period]:
        """The window's periods that end after `instant`, in order."""
        if window == "season" and self._recurrence:
            yield from map(self._scheduled, self._recurrence.ending_after(instant))
        elif window == "season":
            yield from (season for season in self.seasons if season.ends > instant)
        elif window != "all":
            day = self._last.day_of(instant)
            while day <= LAST_DAY:
                yield (period := self.period_on(window, day))
                day = period.last_day + 1

    def _named(self, window: str, name: str) -> Period:
        if window == "all" and name == "all":
            return ALL
        for season in self.seasons if window == "season" else ():
            if season.name == name:
                return season
        with suppress(ValueError, Error):
            if window == "season" and self._recurrence and "T" in name:
                start = self._latest_scheduled(self.instant_of(*parse_time(name)))
                if start and start.name == name:
                    return start
            day = _day_named(window, name)
            if FIRST_DAY <= day <= LAST_DAY and (period := self.holding(window, day, self.days.start(day))):
                return period
            # A season that starts at noon is found by that date too.
            of_day = self.days.start(day), self.days.start(day + 1) - 1
            for season in self.seasons_between(*of_day) if window == "season" else ():
                if self.days.day_of(season.starts) == day:
                    return season
        if window == "season":
            example = self.seasons[-1].name if self.seasons else "a season's name"
            example = "2027-01-08T18:00, a season's start" if self._recurrence else example
        else:
            example = self.period_on(window, day_number(date(2026, 3, 1))).name
        raise Error(
            "period_not_found",
            f"The window {window!r} has no period {name!r:.60}. "
            f"Use `current`, `previous`, a date inside the period, or a name such as {example}.",
        )

    def _period_on(self, window: str, day: int) -> Period:
        if window == "all":
            return ALL
        on = date_of(day)
        if window == "weekly":
            first = day - (on.weekday() - get_args(Weekday).index(self._rules.week_start)) % 7
            year, week, _ = date_of(first + 3).isocalendar()
            name, last = f"{year:04}-W{week:02}", first + 6
        elif window == "monthly":
            name, first = on.isoformat()[:7], day - on.day + 1
            last = first + 31 - date_of(first + 31).day
        elif window == "yearly":
            name = f"{on.year:04}"
            first, last = day_number(date(on.year, 1, 1)), day_number(date(on.year, 12, 31))
        else:
            name, first, last = on.isoformat(), day - max(rolling_days(window) - 1, 0), day
        return self._of_days(window, name, first, last)

    def _of_days(self, window: str, name: str, first: int, last: int) -> Period:
        return Period(window, name, first, last, self._first.start(first), self._last.start(last + 1))

    def _season(self, season: Season) -> Period:
        bounds = [parse_time(season.start, "start"), parse_time(season.end, "end")]
        if all(kind == TimeKind.DATE for kind, _ in bounds):
            return self._of_days("season", season.name, bounds[0][1] // DAY, bounds[1][1] // DAY - 1)
        return self._season_of(Occurrence(season.name, *(self.instant_of(*bound) for bound in bounds)))

    def _season_of(self, occurrence: Occurrence) -> Period:
        name, starts, ends = occurrence
        first, last = self._last.day_of(starts), self._first.day_of(ends - 1)
        return Period("season", name, first, last, starts, ends, starts, ends - 1)

    def _latest_scheduled(self, instant: int) -> Period | None:
        latest = self._recurrence and self._recurrence.latest(instant)
        return self._scheduled(latest) if latest else None

    def instant_of(self, kind: TimeKind, time: int) -> int:
        """The instant of a parsed time. Dates and wall times are in the board's zone."""
        if kind == TimeKind.DATE:
            return self.days.start(time // DAY)
        return self.days.instant_of(time) if kind == TimeKind.WALL else time


def calendar_for(rules: Rules) -> Calendar:
    """Boards with the same calendar rules share one `Calendar`, and so its cache of periods."""
    return _calendar_of(msgpack.encode({name: getattr(rules, name) for name in _CALENDAR_RULES}))


@lru_cache(256)
def _calendar_of(rules: bytes) -> Calendar:
    return Calendar(msgpack.decode(rules, type=Rules))


def _day_named(window: str, name: str) -> int:
    """A day inside the period with this name. Raises ValueError or Error if the name is not valid."""
    if window == "weekly" and (week := _WEEK_NAME.fullmatch(name)):
        # The week's middle day may be any day of that ISO week, so only its Thursday is sure to be inside.
        return day_number(date.fromisocalendar(int(week[1]), int(week[2]), 4))
    padded = name + {("monthly", 7): "-01", ("yearly", 4): "-01-01"}.get((window, len(name)), "")
    kind, time = parse_time(padded)
    if kind != TimeKind.DATE:
        raise ValueError(name)
    return time // DAY
