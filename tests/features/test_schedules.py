"""Seasons that recur."""

from datetime import timedelta
from decimal import Decimal

import pytest

from laurels.api.reports import SubmitBatch
from laurels.api.standings import ListPeriods, Top
from laurels.api.upkeep import Compact
from tests.clock import utc
from tests.deployment import refused

WEEKEND = {"cron": "0 18 * * fri", "hours": 48}
only_sqlite = pytest.mark.parametrize("back_end", ["sqlite"])


def test_a_weekend_event_recurs_with_no_job(deployment, clock):
    board = deployment.board(schedule=WEEKEND, timezone="Europe/Paris", max_attempts=1, retain_days=3)
    assert board.submit("early", 1).status == "uncounted"
    clock.set("2026-03-06T17:00:00Z")
    assert board.submit("a", 5).standings["season"].period == "2026-03-06T18:00"
    clock.set("2026-03-08T17:00:00Z")
    assert board.call(SubmitBatch, scores=[{"player": "a", "score": 9}]).uncounted == 1
    clock.set("2026-03-14T09:00:00Z")
    board.submit("a", 7)
    deployment.call(Compact)
    for _ in deployment.lives():
        assert board.rows() == [(1, "a", 7)]
        for period in ("previous", "2026-03-06T18:00", "2026-03-06", "2026-03-08"):
            assert board.rows(period=period) == [(1, "a", 5)]
        listed = [(each.period, each.state, each.end) for each in board.call(ListPeriods).periods]
        assert listed == [
            ("2026-03-13T18:00", "open", utc("2026-03-15T17:00")),
            ("2026-03-06T18:00", "finished", utc("2026-03-08T17:00")),
        ]
    for name in ("2026-03-06T19:00", "2026-03-10", "9999-01-01T18:00"):
        with refused("period_not_found", "a season's start"):
            board.call(Top, period=name)


@only_sqlite
@pytest.mark.parametrize(
    ("now", "name", "start", "hours"),
    [
        ("2026-03-28T12:00", "2026-03-28T02:30", "2026-03-28T01:30", 24),
        ("2026-03-29T12:00", "2026-03-29T02:30", "2026-03-29T01:30", 23),  # The clocks skip 02:30.
        ("2026-10-25T01:45", "2026-10-25T02:30", "2026-10-25T00:30", 24),  # They show it twice.
    ],
)
def test_each_start_happens_once_when_the_clocks_change(deployment, clock, now, name, start, hours):
    clock.set(now)
    board = deployment.board(schedule={"cron": "30 2 * * *", "hours": 24}, timezone="Europe/Paris")
    current = board.call(ListPeriods).current
    assert (current.period, current.start, current.end - current.start) == (
        name,
        utc(start),
        timedelta(hours=hours),
    )


@only_sqlite
def test_a_season_may_last_a_minute_or_come_once_in_four_years(deployment):
    brief = deployment.board("brief", schedule={"cron": "* * * * *", "hours": Decimal("0.0167")})
    assert brief.submit("a", 1).standings["season"].period == "2026-03-04T12:00"
    rare = deployment.board("rare", schedule={"cron": "0 0 29 2 *", "hours": 1})
    assert rare.call(Top, period="previous").period == "2020-02-29T00:00"


@only_sqlite
def test_bad_schedules_are_refused_by_cause(deployment):
    season = {"name": "one", "start": "2026-01-01", "end": "2026-02-01"}
    for rules, cause in [
        ({"schedule": {"cron": "friday", "hours": 1}}, "'0 18 * * fri'"),
        ({"schedule": {"cron": "0 25 * * *", "hours": 1}}, "hour"),
        ({"schedule": {"cron": "0 0 31 2 *", "hours": 1}}, "day"),
        ({"schedule": WEEKEND | {"hours": 0}}, "more than 0"),
        ({"schedule": WEEKEND | {"hours": Decimal("1e40")}}, "hours"),
        ({"schedule": {"cron": "0 18 * * fri,sun", "hours": 49}}, "48 hours after another"),
        ({"schedule": WEEKEND, "windows": ["daily"]}, "needs `season`"),
        ({"schedule": WEEKEND, "seasons": [season]}, "either"),
    ]:
        with refused(("invalid", "invalid_score"), cause):
            deployment.board(**rules)


@only_sqlite
def test_another_schedule_needs_rewrite(deployment, clock):
    clock.set("2026-03-07T12:00")
    board = deployment.board(schedule=WEEKEND)
    board.submit("a", 1)
    later = {"cron": "0 9 * * sat", "hours": 8}
    with refused("rewrite_required", "schedule"):
        board.set(schedule=later)
    board.set(schedule=later, rewrite=True)
    assert board.rank("a").period == "2026-03-07T09:00"
