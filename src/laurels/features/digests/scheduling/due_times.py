"""Computes when a digest is due, from its `at` and `on` settings and a set of time zones."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple, get_args
from zoneinfo import ZoneInfo

from laurels.api.boards import Weekday
from laurels.api.digests import DigestRules

_WEEKDAYS = get_args(Weekday)


class Occurrence(NamedTuple):
    """The instant at which the local time in `zones` is `wall`."""

    instant: datetime
    wall: datetime
    zones: tuple[str, ...]


def occurrences(
    rules: DigestRules, zones: Iterable[str], after: datetime, until: datetime
) -> list[Occurrence]:
    """The times when a digest is due, later than `after` and no later than `until`, earliest first.

    Each zone has one a day, even when daylight saving changes. A local time that occurs twice counts the
    first time. A skipped one keeps the earlier offset, so 02:30 becomes 03:30.
    """
    if rules.at is None:
        return []
    at = time.fromisoformat(rules.at)
    # No zone is a whole day away from UTC.
    first, last = (moment.astimezone(UTC).date().toordinal() for moment in (after, until))
    days = map(date.fromordinal, range(first - 1, last + 2))
    walls = [datetime.combine(day, at) for day in days if _WEEKDAYS[day.weekday()] in (rules.on or _WEEKDAYS)]
    found: dict[tuple[datetime, datetime], list[str]] = {}
    for zone in sorted(set(zones)):
        for wall in walls:
            instant = wall.replace(tzinfo=ZoneInfo(zone)).astimezone(UTC)
            if after < instant <= until:
                found.setdefault((instant, wall), []).append(zone)
    return sorted(Occurrence(instant, wall, tuple(names)) for (instant, wall), names in found.items())


def next_instant(rules: DigestRules, zones: Iterable[str], now: datetime) -> datetime | None:
    coming = occurrences(rules, zones, now, now + timedelta(days=8))
    return coming[0].instant if coming else None
