"""Runs and events that come due by themselves."""

from collections import Counter

import pytest

from laurels.features.digests.scheduling.scheduler import Scheduler
from tests.deployment import refused


def subscribe(rig, receiver, **settings):
    return rig.db.set_webhook("prizes", url=receiver.url, secret=receiver.secret, **settings)


def told(receiver):
    return [(each.event["type"], each.event["data"]["period"]) for each in receiver.accepted]


@pytest.mark.parametrize("back_end", ["sqlite"])
@pytest.mark.parametrize("at", ["22:00", "02:30"])
@pytest.mark.parametrize("first_day", ["2026-03-28", "2026-10-24"])
def test_there_is_one_run_a_day_across_a_clock_change(rig, receiver, clock, at, first_day):
    clock.set(f"{first_day}T00:10:00+01:00")
    rig.fill(1, windows=["all"], timezone="Europe/Paris")
    rig.digest(receiver.channel, at=at)
    for _ in range(70 * 2):
        rig.tick(minutes=30)
    days = [run.started.date().toordinal() for run in rig.db.digest_runs("nightly").runs]
    assert days == [days[0], days[0] - 1, days[0] - 2]
    assert len({message["id"] for message in receiver.messages}) == len(receiver.messages) == 3


def test_two_schedulers_make_one_run_and_one_event(rig, receiver, clock):
    rig.fill(3, grace=0)
    rig.digest(receiver.channel, at="00:00", period="previous")
    subscribe(rig, receiver)
    clock.set("2026-03-05T00:00")
    rig.housekeeper.run_round()
    with rig.worker() as other:
        second = Scheduler(other.store)
        plan = second._plan

        def overtaken(*arguments):
            rig.scheduler.enqueue_due()
            return plan(*arguments)

        second._plan = overtaken
        second.enqueue_due()
    rig.drain()
    assert sorted(told(receiver)) == [("digest.batch", "2026-03-04"), ("period.finished", "2026-03-04")]


@pytest.mark.parametrize(("minutes_late", "periods"), [(59, ["2026-03-04"]), (61, [])])
def test_a_missed_run_is_made_up_for_its_own_day_unless_it_has_expired(
    rig, receiver, clock, minutes_late, periods
):
    rig.fill(3)
    rig.digest(receiver.channel, at="23:30")
    rig.close()
    clock.set("2026-03-04T23:30")
    rig.open()
    rig.tick(minutes=minutes_late)
    assert [period for _, period in told(receiver)] == periods
    (run,) = rig.db.digest_runs("nightly").runs
    assert (run.state, run.period) == ("done" if periods else "missed", "2026-03-04")
    if not periods:
        assert f"{run.started:%H:%M}" == "23:30" and "down or paused" in run.error
        with refused("conflict", "missed"):
            rig.db.replay_digest("nightly", run.id)


def test_a_run_asked_for_does_not_replace_the_scheduled_one(rig, receiver):
    rig.fill(1)
    rig.digest(receiver.channel, at="12:05")
    rig.run()
    rig.tick(minutes=5)
    assert [run.scheduled for run in rig.db.digest_runs("nightly").runs] == [True, False]
    assert len({message["id"] for message in receiver.messages}) == 2


def test_setting_a_time_that_has_just_passed_sends_nothing(rig, receiver):
    rig.fill(1)
    rig.digest(receiver.channel, at="11:59")
    rig.tick(minutes=1)
    assert receiver.attempts == []


def test_with_local_days_each_player_is_told_at_their_own_ten_o_clock(rig, receiver, clock):
    rig.db.set_player("p1", timezone="Asia/Tokyo")
    rig.db.set_player("p2", timezone="America/New_York")
    rig.fill(3, local_days=True)
    rig.digest(receiver.channel, at="22:00")
    heard = {}
    for _ in range(16):
        rig.tick(hours=1)
        heard = dict.fromkeys(receiver.by_player, clock().hour) | heard
    assert heard == {"p1": 13, "p0": 22, "p2": 3}
    assert told(receiver) == [("digest.batch", "2026-03-04")] * 3


def test_players_are_staggered_evenly_and_the_same_way_each_time(rig, receiver):
    rig.fill(1000)
    rig.digest(receiver.channel, spread=10)
    rig.tick(seconds=1)
    seconds = [{}, {}]
    for heard in seconds:
        receiver.attempts.clear()
        rig.run()
        for second in range(10):
            heard |= dict.fromkeys(receiver.by_player.keys() - heard.keys(), second)
            rig.tick(seconds=1)
    assert seconds[0] == seconds[1]
    assert all(90 <= count <= 110 for count in Counter(seconds[0].values()).values())
    assert len(seconds[0]) == 1000


def test_a_day_that_ends_while_the_server_is_down_is_announced_once_with_one_id(rig, receiver, clock):
    board = rig.fill(120, review_beyond=500)
    board.submit("cheat", 900)
    subscribe(rig, receiver)
    receiver.behave = lambda attempt: 500 if len(receiver.attempts) == 1 else 200
    for _ in range(3):
        rig.close()
        clock.set("2026-03-05T06:00") if not receiver.attempts else clock.advance(minutes=1)
        rig.open()
        rig.tick()
    assert told(receiver) == [("period.finished", "2026-03-04")]
    assert [attempt.id for attempt in receiver.attempts] == [receiver.attempts[0].id] * 2
    data = receiver.accepted[0].event["data"]
    assert (data["board"], data["window"], data["total"], data["held"]) == ("steps", "daily", 120, 1)
    assert [entry["player"] for entry in data["entries"]] == [f"p{119 - place}" for place in range(100)]


def test_corrections_to_a_finished_period_are_announced_together(rig, receiver):
    board = rig.fill(2)
    board.submit("cheat", 900, id="odd")
    subscribe(rig, receiver, events=["period.revised"])
    rig.tick(days=1)
    board.void("cheat", "odd")
    rig.scheduler.enqueue_due()
    board.submit("late", 5, at="2026-03-04", backfill=True)
    board.submit("today", 5)
    rig.tick()
    assert told(receiver) == [("period.revised", "2026-03-04")]
    assert [entry["player"] for entry in receiver.accepted[0].event["data"]["entries"]] == [
        "late",
        "p1",
        "p0",
    ]


def test_a_webhook_that_names_it_is_told_of_the_end_before_the_grace(rig, receiver, clock):
    rig.fill(2)
    rig.tick(days=1)
    subscribe(rig, receiver, events=["period.ended", "period.finished"])
    clock.set("2026-03-05T23:59:59Z")
    rig.tick()
    assert told(receiver) == []
    rig.tick(seconds=1)
    assert told(receiver) == [("period.ended", "2026-03-05")]
    assert receiver.accepted[0].event["data"]["state"] == "open"
    rig.close()
    clock.advance(days=1, hours=1)
    rig.open()
    for _ in range(2):
        rig.tick()
    assert sorted(told(receiver)) == [
        (event, day) for event in ("period.ended", "period.finished") for day in ("2026-03-05", "2026-03-06")
    ]


def test_a_ban_a_rewrite_and_a_replacing_import_are_each_announced_and_privacy_is_not(
    rig, receiver, tmp_path
):
    board = rig.fill(3)
    subscribe(rig, receiver, events=["period.revised"])
    rig.tick(days=2)
    (file := tmp_path / "scores.csv").write_text("player,score,at\nz,1,2026-03-05\n")
    for act in (
        lambda: rig.db.set_player("p2", visibility="private"),
        lambda: rig.db.erase_player("p0"),
        lambda: rig.db.set_player("p1", banned=True),
        lambda: rig.db.set_board("steps", order="asc", rewrite=True),
        lambda: board.import_file(file, replace=True),
    ):
        act()
        rig.tick()
    pages = [each.event["data"] for each in receiver.accepted]
    assert [
        (page["period"], page["revision"], [it["player"] for it in page["entries"]]) for page in pages
    ] == [
        ("2026-03-04", 1, ["p2", None]),
        ("2026-03-04", 2, [None, "p2"]),
        ("2026-03-04", 3, []),
        ("2026-03-05", 2, ["z"]),
    ]


def test_the_event_of_a_season_that_a_new_schedule_removes_is_a_dead_letter(rig, receiver, clock):
    rig.fill(1, windows=["season"], schedule={"cron": "0 6 * * *", "hours": 12})
    subscribe(rig, receiver, events=["period.finished"])
    clock.set("2026-03-04T20:00")
    rig.db.set_board("steps", schedule={"cron": "0 7 * * *", "hours": 2}, rewrite=True)
    rig.tick()
    assert (told(receiver), rig.db.webhook("prizes").dead) == ([], 1)
    rig.tick(days=1)
    assert told(receiver) == [("period.finished", "2026-03-05T07:00")]


def test_a_webhook_hears_only_of_its_boards_and_of_nothing_before_it_was_set(rig, receiver):
    rig.fill(1)
    rig.db.set_board("other", windows=["daily"])
    rig.tick(days=1)
    subscribe(rig, receiver, boards=["steps"])
    rig.tick(days=1)
    assert told(receiver) == [("period.finished", "2026-03-05")]


def test_a_webhook_that_is_gone_is_left_alone_until_it_is_replayed(rig, receiver):
    rig.fill(1)
    subscribe(rig, receiver)
    receiver.behave = lambda attempt: 410
    rig.tick(days=1)
    rig.tick(days=1)
    hook = rig.db.webhook("prizes")
    assert (len(receiver.attempts), hook.dead, hook.disabled) == (1, 2, "The receiver answered 410.")
    receiver.behave = lambda attempt: 200
    rig.db.replay_webhook("prizes")
    rig.drain()
    assert sorted(period for _, period in told(receiver)) == ["2026-03-04", "2026-03-05"]
    assert (rig.db.webhook("prizes").disabled, rig.db.deliveries().dead) == (None, 0)


def test_a_pause_outlasts_a_restart_and_holds_everything(rig, receiver):
    rig.fill(1)
    rig.digest(receiver.channel, at="12:05")
    rig.db.pause_deliveries()
    rig.close()
    rig.open()
    assert rig.run().paused
    rig.tick(minutes=10)
    assert receiver.attempts == []
    rig.db.resume_deliveries()
    rig.tick()
    assert len(receiver.messages) == 2


def test_a_finish_just_before_a_replacing_import_is_announced(rig, receiver, clock, tmp_path):
    board = rig.fill(1)
    subscribe(rig, receiver, events=["period.finished"])
    clock.advance(days=1)
    (file := tmp_path / "scores.csv").write_text("player,score,at\nz,1,2026-03-04\n")
    board.import_file(file, replace=True)
    rig.tick()
    assert told(receiver) == [("period.finished", "2026-03-04")]
