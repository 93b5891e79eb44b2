"""When a report happened, which periods that puts it in, and when those finish."""

from datetime import UTC, date, datetime, timedelta

import pytest

from laurels.api.errors import Error
from laurels.api.standings import ListPeriods, Top
from laurels.api.transfer import Import
from tests.clock import utc
from tests.deployment import refused

CALENDAR = ["daily", "weekly", "monthly", "yearly"]


def periods(reply):
    return [standing.period for standing in reply.standings.values()]


@pytest.mark.parametrize(
    ("at", "instant"),
    [
        ("2026-03-01T20:15:00.123456Z", "2026-03-01T20:15:00.123456"),
        ("2026-03-01T20:15:00+05:45", "2026-03-01T14:30"),
        ("2026-03-01t20:15:00z", "2026-03-01T20:15"),
        ("2026-03-01T20:15:00", "2026-03-02T01:15"),
        ("2026-03-01", "2026-03-01T09:00"),
        ("2025-11-02T01:30:00", "2025-11-02T05:30"),  # shown twice: the first
        ("2025-03-09T02:30:00", "2025-03-09T07:30"),  # skipped: by the offset before
        ("1916-07-02T12:00:00", "1916-07-02T17:00"),
        ("1850-01-01T12:00:00", "1850-01-01T16:56:02"),  # local mean time
        ("1969-12-31T23:59:59.999999Z", "1969-12-31T23:59:59.999999"),
        (datetime(2026, 3, 1, 20, 15, tzinfo=UTC), "2026-03-01T20:15"),
        (datetime(2026, 3, 1, 20, 15), "2026-03-02T01:15"),
        (date(2026, 3, 1), "2026-03-01T09:00"),
    ],
    ids=str,
)
def test_each_way_of_writing_a_time_names_its_instant(deployment, at, instant):
    arena = deployment.board(timezone="America/New_York", day_start="04:00")
    assert arena.submit("a", 1, at=at).standings["all"].at == utc(instant)


@pytest.mark.parametrize(
    "at",
    [
        "",
        "yesterday",
        "2026-02-30",
        "03/01/2026",
        "2026-03",
        1772366400,
        True,
        [],
        "9999-12-31",
        "9999-12-31T23:59:59-23:59",
    ],
    ids=repr,
)
def test_what_is_not_a_past_time_is_refused(deployment, at):
    with refused("invalid_time"):
        deployment.board(windows=CALENDAR, timezone="America/New_York").submit("a", 1, at=at)


@pytest.mark.parametrize("at", ["0001-01-01", "0001-06-01T00:00:00Z", "9999-12-31T23:59:59"])
def test_a_time_at_either_end_of_the_calendar_is_refused_in_a_file_too(deployment, tmp_path, at):
    arena = deployment.board(windows=CALENDAR, timezone="Asia/Tokyo")
    with refused("invalid_time"):
        arena.submit("a", 1, at=at, backfill=True)
    (file := tmp_path / "scores.csv").write_text(f"player,score,at\na,1,{at}\n")
    with refused(("invalid_file", "invalid_time"), "Line 2"):
        deployment.service.upload(Import(board="arena"), file, lambda *_: None)


@pytest.mark.parametrize("at", ["0002-01-03", "0002-01-03T00:00:00+23:59"])
@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/New_York"])
def test_the_earliest_times_are_readable_in_every_window(deployment, zone, at):
    arena = deployment.board(windows=[*CALENDAR, "last7d", "all"], timezone=zone, week_start="sunday")
    arena.submit("a", 1, at=at, backfill=True)
    for window in [*CALENDAR, "last7d", "all"]:
        oldest = arena.call(ListPeriods, window=window).periods[-1]
        assert arena.rows(window=window, period=oldest.period) == [(1, "a", 1)]


@pytest.mark.parametrize(
    "period",
    ["0001-01-01", "9999-12-31", "0000", "9999", "9999-12", "9999-W52", "2025-W53", "2026-13", "soon", ""],
)
def test_any_period_asked_for_is_empty_or_refused(deployment, period):
    arena = deployment.board(windows=[*CALENDAR, "last90d"], timezone="Asia/Tokyo")
    arena.submit("a", 1)
    for window in [*CALENDAR, "last90d"]:
        try:
            assert arena.rows(window=window, period=period) == []
        except Error as error:
            assert error.code in ("period_not_found", "invalid", "invalid_time")


def test_five_minutes_ahead_is_taken_and_more_is_refused(deployment, clock):
    arena = deployment.board()
    with refused("invalid_time"):
        arena.submit("a", 1, at=clock() + timedelta(seconds=301))
    assert arena.submit("a", 1, at=clock() + timedelta(seconds=300)).status == "counted"


def test_stamps_increase_when_the_clock_steps_back_even_across_restarts(deployment, clock):
    arena = deployment.board(windows=["daily"])
    arrivals = []
    for life in deployment.lives():
        arena.submit(life, 1)
        arrivals.append(life)
        clock.advance(days=-1)
    assert [player for _, player, _ in arena.rows()] == arrivals


@pytest.mark.parametrize(
    ("rules", "at", "names"),
    [
        ({}, "2016-04-25", ["2016-04-25", "2016-W17", "2016-04", "2016"]),
        ({}, "2021-01-03", ["2021-01-03", "2020-W53", "2021-01", "2021"]),
        ({}, "2024-12-30", ["2024-12-30", "2025-W01", "2024-12", "2024"]),
        ({}, "1969-12-31T23:59:59Z", ["1969-12-31", "1970-W01", "1969-12", "1969"]),
        ({}, "1900-02-28T23:59:59Z", ["1900-02-28", "1900-W09", "1900-02", "1900"]),
        ({"week_start": "sunday"}, "2021-01-03", ["2021-01-03", "2021-W01", "2021-01", "2021"]),
        ({"day_start": "04:00"}, "2024-01-01T03:59:59Z", ["2023-12-31", "2023-W52", "2023-12", "2023"]),
        ({"day_start": "04:00"}, "2024-01-01", ["2024-01-01", "2024-W01", "2024-01", "2024"]),
        # Samoa skipped 30 December.
        ({"timezone": "Pacific/Apia"}, "2011-12-30T10:00:00Z", ["2011-12-31", "2011-W52", "2011-12", "2011"]),
    ],
)
def test_periods_are_named_and_found_by_name(deployment, rules, at, names):
    arena = deployment.board(windows=CALENDAR, **rules)
    assert periods(arena.submit("a", 1, at=at, backfill=True)) == names
    for window, name in zip(CALENDAR, names, strict=True):
        page = arena.call(Top, window=window, period=name)
        assert (page.period, page.state, page.total) == (name, "finished", 1)
        assert arena.call(Top, window=window, period=names[0]) == page


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [
        ("America/New_York", "2026-03-08", 23),
        ("America/New_York", "2026-11-01", 25),
        ("America/New_York", "2100-03-14", 23),
        ("Australia/Lord_Howe", "2026-04-05", 24.5),
        ("America/Havana", "2026-03-08", 23),
    ],
)
def test_a_day_is_as_long_as_the_clocks_make_it(deployment, clock, zone, day, hours):
    arena = deployment.board(windows=["daily"], timezone=zone)
    clock.set(f"{day}T10:00Z")
    today = arena.call(ListPeriods).current
    assert (today.period, today.end - today.start) == (day, timedelta(hours=hours))


def test_a_period_takes_reports_through_its_grace_and_then_only_backfill(deployment, clock):
    arena = deployment.board(windows=["daily", "weekly"], keep="sum")
    clock.set("2026-03-05T00:59:59.999Z")
    assert arena.rows() == []
    assert arena.submit("a", 1, at="2026-03-04").late == []
    assert arena.call(Top, period="previous").state == "open"

    clock.set("2026-03-05T01:00Z")
    assert arena.call(Top, period="previous").state == "finished"
    reply = arena.submit("a", 10, at="2026-03-04")
    assert (reply.status, reply.late, periods(reply)) == ("counted", ["daily"], ["2026-W10"])
    assert arena.submit("a", 100, at="2026-03-04", backfill=True).late == []
    for life in deployment.lives():
        assert arena.rank("a", period="previous").score == 101, life
        assert arena.rank("a", window="weekly").score == 111, life


def test_a_longer_grace_does_not_reopen_a_finished_period(deployment, clock):
    arena = deployment.board(windows=["daily"])
    arena.submit("winner", 1)
    clock.set("2026-03-05T02:00Z")
    arena.set(grace=86400)
    assert arena.call(Top, period="previous").state == "finished"
    assert arena.submit("latecomer", 2, at="2026-03-04").late == ["daily"]
    assert arena.rows(period="previous") == [(1, "winner", 1)]


def test_with_local_days_each_player_has_their_own_today(deployment, clock):
    arena = deployment.board(windows=["daily"], local_days=True, grace=0)
    deployment.set_player("east", timezone="Pacific/Kiritimati")
    deployment.set_player("west", timezone="America/Los_Angeles")
    arena.submit_each(east=1, west=2, unplaced=3)
    days = [arena.rank(player).period for player in ("east", "west", "unplaced")]
    assert days == ["2026-03-05", "2026-03-04", "2026-03-04"]
    assert arena.submit("west", 5, at="2026-03-04T01:00:00").standings["daily"].at == utc("2026-03-04T09:00")

    clock.set("2026-03-05T11:59:59Z")
    assert arena.call(Top, period="2026-03-04").state == "open"
    clock.advance(seconds=1)
    assert arena.call(Top, period="2026-03-04").state == "finished"


def test_a_season_excludes_its_end_and_stays_current_until_the_next(deployment, clock):
    seasons = [
        {"name": "one", "start": "2026-03-05", "end": "2026-03-10"},
        {"name": "two", "start": "2026-03-20", "end": "2026-03-30"},
    ]
    arena = deployment.board(windows=["season"], seasons=seasons, timezone="Asia/Tokyo")
    with refused("period_not_found"):
        arena.rows()
    clock.set("2026-03-05T00:00+09:00")
    assert periods(arena.submit("a", 1)) == ["one"]
    clock.set("2026-03-10T00:00+09:00")
    between = arena.submit("a", 2)
    assert (between.status, between.standings, between.late) == ("uncounted", {}, [])
    assert arena.rows() == [(1, "a", 1)]
    clock.set("2026-03-20T00:00+09:00")
    assert arena.rows() == []
    assert arena.rows(period="previous") == arena.rows(period="2026-03-07") == [(1, "a", 1)]


def test_a_rolling_window_drops_its_oldest_day_and_a_streak_needs_every_one(deployment, clock):
    arena = deployment.board(windows=["last3d", "streak3d"], keep="sum")
    for day, score in enumerate([1, 10, 100, 1000]):
        clock.set(f"2026-03-1{day}T12:00Z")
        arena.submit("daily", score)
        if day != 1:
            arena.submit("skipper", 2 * score)
    assert arena.call(Top).period == "2026-03-13"
    assert arena.rows() == [(1, "skipper", 2200), (2, "daily", 1110)]
    assert arena.rows(period="previous") == [(1, "skipper", 202), (2, "daily", 111)]
    assert arena.rows(window="streak3d") == [(1, "daily", 1110)]
    clock.advance(days=3)
    assert arena.rows() == []
