"""The model's calendar: days and periods worked out one at a time with `zoneinfo`."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

DAY = timedelta(days=1)
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
# In these names the sign is reversed: Etc/GMT+12 is 12 hours behind UTC.
FIRST_ZONE, LAST_ZONE = "Etc/GMT-14", "Etc/GMT+12"
SCHEDULED_AROUND = "2026-03-06"


@dataclass(frozen=True)
class Period:
    """`all` has no bounds, and a season no days."""

    name: str
    start: datetime | None = None
    end: datetime | None = None
    first_day: date | None = None
    last_day: date | None = None

    def holds(self, at, day):
        if self.end is None:
            return True
        if day is None:
            return False
        return self.first_day <= day <= self.last_day if self.first_day else self.start <= at < self.end

    def ended_by(self, instant):
        return self.end is not None and self.end <= instant


@lru_cache(maxsize=4096)
def start_of(day, zone, day_start):
    return datetime.combine(day, time.fromisoformat(day_start), ZoneInfo(zone)).astimezone(UTC)


@lru_cache(maxsize=4096)
def day_of(instant, zone, day_start):
    day = instant.date() + DAY
    while start_of(day, zone, day_start) > instant:
        day -= DAY
    return day


@lru_cache(maxsize=4096)
def placed(text, zone, day_start):
    """The instant and the day that a report's `at` names."""
    if "T" not in text:
        return start_of(date.fromisoformat(text), zone, day_start), date.fromisoformat(text)
    moment = datetime.fromisoformat(text)
    instant = moment.replace(tzinfo=moment.tzinfo or ZoneInfo(zone)).astimezone(UTC)
    return instant, day_of(instant, zone, day_start)


def rolling_days(window):
    """The N of `lastNd` and `streakNd`, else zero."""
    return int("0" + "".join(filter(str.isdigit, window)))


def period_of_day(rules, window, day):
    calendar = (rules[rule] for rule in ("timezone", "day_start", "week_start", "local_days"))
    return _period_of_day(window, day, *calendar)


@lru_cache(maxsize=4096)
def _period_of_day(window, day, timezone, day_start, week_start, local_days):
    if window == "all":
        return Period("all")
    if window == "weekly":
        first = day - DAY * ((day.weekday() - WEEKDAYS.index(week_start)) % 7)
        last = first + 6 * DAY
        name = (first + 3 * DAY).strftime("%G-W%V")
    elif window == "monthly":
        first = day.replace(day=1)
        last = (first + 31 * DAY).replace(day=1) - DAY
        name = day.strftime("%Y-%m")
    elif window == "yearly":
        first, last, name = date(day.year, 1, 1), date(day.year, 12, 31), str(day.year)
    else:
        first, last, name = day - DAY * ((rolling_days(window) or 1) - 1), day, day.isoformat()
    opens, closes = (FIRST_ZONE, LAST_ZONE) if local_days else (timezone, timezone)
    start = start_of(first, opens, day_start)
    return Period(name, start, start_of(last + DAY, closes, day_start), first, last)


def seasons(rules):
    """Oldest first."""
    if schedule := rules["schedule"]:
        return _scheduled(schedule["cron"], schedule["hours"], rules["timezone"])

    def instant(text):
        return placed(text, rules["timezone"], rules["day_start"])[0]

    found = [Period(each["name"], instant(each["start"]), instant(each["end"])) for each in rules["seasons"]]
    return sorted(found, key=lambda season: season.start)


@lru_cache
def _scheduled(cron, hours, zone):
    """Only for lists of hours and weekdays, and only around the times that the simulation uses."""
    minute, start_hours, _, _, weekdays = cron.split()
    days = [date(1959, 12, 25) + n * DAY for n in range(14)]
    days += [date.fromisoformat(SCHEDULED_AROUND) + n * DAY for n in range(-60, 200)]
    names = [
        f"{day}T{int(hour):02}:{int(minute):02}"
        for day in days
        if str(day.isoweekday() % 7) in weekdays
        for hour in start_hours.split(",")
    ]
    starts = [placed(name, zone, "00:00")[0] for name in names]
    return [
        Period(name, start, min(start + timedelta(hours=hours), following))
        for name, start, following in zip(names, starts, starts[1:], strict=False)
    ]


def periods_holding(rules, window, at, day):
    """Oldest first. Only a rolling window has several."""
    if window == "all":
        return [Period("all")]
    if day is None:
        return []
    if window == "season":
        return [season for season in seasons(rules) if season.holds(at, day)]
    return [period_of_day(rules, window, day + n * DAY) for n in range(rolling_days(window) or 1)]


def periods_ending(rules, window, after, through):
    if window == "season":
        found = seasons(rules)
    else:
        days = range(after.toordinal() - 3, through.toordinal() + 2)
        found = dict.fromkeys(period_of_day(rules, window, date.fromordinal(day)) for day in days)
    return [period for period in found if period.ended_by(through) and not period.ended_by(after)]


def day_range(rules, period):
    """The first and the last day that any of its reports can have."""
    if period.end is None:
        return date.min, date.max
    if period.first_day:
        return period.first_day, period.last_day
    opens, closes = (FIRST_ZONE, LAST_ZONE) if rules["local_days"] else (rules["timezone"],) * 2
    last_instant = period.end - timedelta(microseconds=1)
    return day_of(period.start, closes, rules["day_start"]), day_of(last_instant, opens, rules["day_start"])


def seasons_within_a_day(rules, window, times):
    """Seasons between one day's first and last reports. The engine cannot tell whether they have any."""
    return [
        season
        for season in (seasons(rules) if window == "season" else ())
        if {day for at, day in times if at < season.start} & {day for at, day in times if at >= season.end}
    ]
