"""When digests are due, in any zone and on any day."""

from datetime import UTC, date, datetime, timedelta

import pytest

from laurels.api.digests import DigestRules
from laurels.features.digests.scheduling.due_times import next_instant, occurrences


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize("at", ["22:00", "02:30", "00:00"])
@pytest.mark.parametrize(
    "zone", ["Europe/Paris", "America/Santiago", "Australia/Lord_Howe", "Pacific/Kiritimati"]
)
def test_a_year_looked_at_in_steps_has_one_occurrence_a_day(zone, at):
    rules = DigestRules("steps", at=at)
    steps = [utc("2025-12-28") + timedelta(minutes=310) * step for step in range(1750)]
    found = [
        each for step in steps for each in occurrences(rules, [zone], step, step + timedelta(minutes=310))
    ]
    days = [each.wall.date() for each in found if each.wall.year == 2026]
    assert days == [date(2026, 1, 1) + timedelta(days=day) for day in range(365)]


@pytest.mark.parametrize(
    ("at", "day", "instant"),
    [
        ("22:00", "2026-03-28", "2026-03-28T21:00"),
        ("22:00", "2026-03-29", "2026-03-29T20:00"),
        ("02:30", "2026-03-29", "2026-03-29T01:30"),
        ("02:30", "2026-10-25", "2026-10-25T00:30"),
    ],
)
def test_a_skipped_time_runs_an_hour_on_and_a_repeated_one_the_first_time(at, day, instant):
    assert next_instant(DigestRules("steps", at=at), ["Europe/Paris"], utc(day)) == utc(instant)


def test_weekdays_are_those_of_the_zone():
    rules = DigestRules("steps", at="07:00", on=["monday"])
    assert next_instant(rules, ["Asia/Tokyo"], utc("2026-03-02")) == utc("2026-03-08T22:00")


def test_zones_share_an_occurrence_only_when_their_date_is_the_same_too():
    zones = ["Pacific/Kiritimati", "Pacific/Honolulu", "Pacific/Tahiti"]
    found = occurrences(DigestRules("steps", at="22:00"), zones, utc("2026-03-02"), utc("2026-03-03"))
    assert {each.instant for each in found} == {utc("2026-03-02T08:00")}
    assert [(each.wall.day, each.zones) for each in found] == [(1, tuple(zones[1:])), (2, (zones[0],))]


def test_a_digest_without_a_time_is_never_due():
    assert next_instant(DigestRules("steps"), ["UTC"], utc("2026-03-02")) is None
