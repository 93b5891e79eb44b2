"""Times as whole microseconds since 1970, and how they are read from callers."""

import re
from datetime import UTC, date, datetime, timedelta
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from laurels.api.errors import Error
from laurels.api.type_errors import shown
from laurels.rules.records import TimeKind

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
WALL_EPOCH = datetime(1970, 1, 1)
MICROSECOND = timedelta(microseconds=1)

# These stay a year inside `datetime`'s range, so that zones, weeks and rolling windows cannot overflow it.
FIRST_DAY = (date(2, 1, 1) - WALL_EPOCH.date()).days
LAST_DAY = (date(9997, 12, 31) - WALL_EPOCH.date()).days

# `fromisoformat` alone would also take "20260301" and "2026-W09", which here could be mistakes.
_TIME_FORMAT = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?", re.ASCII)


def micros(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


def moment(instant: int) -> datetime:
    return EPOCH + MICROSECOND * instant


def date_of(day: int) -> date:
    return WALL_EPOCH.date() + timedelta(day)


def day_number(day: date) -> int:
    return (day - WALL_EPOCH.date()).days


def parse_time(sent: Any, field: str = "at") -> tuple[TimeKind, int]:
    """Parse a time with an offset, a time without one, or a date. Returns its kind and microseconds."""
    value = sent
    if isinstance(sent, str) and (spelled := _TIME_FORMAT.fullmatch(sent.upper())):
        try:
            value = datetime.fromisoformat(spelled[0]) if spelled[1] else date.fromisoformat(sent)
        except ValueError as error:
            raise Error("invalid_time", f"`{field}` is {sent[:60]!r}: {error}.") from error
    if isinstance(value, datetime):
        if value.utcoffset() is None:
            kind, time = TimeKind.WALL, (value - WALL_EPOCH) // MICROSECOND
        else:
            kind, time = TimeKind.INSTANT, micros(value)
    elif isinstance(value, date):
        kind, time = TimeKind.DATE, day_number(value) * DAY
    else:
        raise Error(
            "invalid_time",
            f"`{field}` is {shown(sent)}. Send a time like 2026-03-01T20:15:00Z, or a date like 2026-03-01.",
        )
    if not FIRST_DAY <= time // DAY <= LAST_DAY:
        raise Error("invalid_time", f"`{field}` is {sent!s:.60}. Send a time in the years 2 to 9997.")
    return kind, time


@cache
def _zone_names() -> set[str]:
    # "localtime" would make a board's days depend on the host.
    return available_timezones() - {"localtime"}


def checked_zone(name: str) -> ZoneInfo:
    if name != "UTC" and name not in _zone_names():
        raise Error("invalid", f"There is no time zone {name!r:.60}. Use an IANA name such as Europe/Paris.")
    return ZoneInfo(name)
