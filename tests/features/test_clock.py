"""Leaps of the system clock: doubting them, believing them, and undoing them."""

import random
from collections import Counter
from contextlib import closing
from datetime import timedelta

import pytest

from laurels import dispatch
from laurels.api.players import GetPlayer
from laurels.api.reports import ListReports, Void
from laurels.api.standings import ListPeriods, Top
from laurels.api.upkeep import AcceptClock, Backup, Compact, GetClock, ResetClock, Verify
from laurels.index import tuning
from laurels.rules.times import micros
from laurels.store import timekeeper
from tests.deployment import Board, Deployment, refused

TODAY = "2026-03-04"
only_sqlite = pytest.mark.parametrize("back_end", ["sqlite"])


@pytest.fixture(autouse=True)
def no_housekeeping(monkeypatch):
    monkeypatch.setattr(tuning, "HOUSEKEEPING_SECONDS", 3600)


class System:
    """A system clock that is wrong by `error`."""

    def __init__(self):
        self.error = timedelta()

    def leap(self, **span):
        self.error += timedelta(**span)


@pytest.fixture
def system(clock, monkeypatch):
    """`clock` is then the true time, which the monotonic clock follows."""
    system, boot = System(), micros(clock.now)
    monkeypatch.setattr(timekeeper, "system_micros", lambda: micros(clock.now + system.error))
    monkeypatch.setattr(timekeeper, "monotonic_micros", lambda: micros(clock.now) - boot)
    return system


@pytest.fixture
def checked(system, deploy):
    return deploy(None)


def run_chores(deployment):
    deployment.housekeeper.run_round()
    deployment.retention.run_round()


def state(board, period=TODAY):
    return board.call(Top, window="daily", period=period).state


@pytest.mark.parametrize("days", [365, -365])
def test_a_leap_that_ends_within_the_hour_changes_nothing(checked, system, clock, caplog, days):
    arena = checked.board(windows=["daily"], retain_days=7)
    arena.submit("ada", 1)
    system.leap(days=days)
    for _ in range(3):
        clock.advance(minutes=19)
        run_chores(checked)
        assert (checked.service.now(), checked.call(GetClock).leap_seconds) == (clock.now, days * 86400)
    assert arena.submit("bo", 2).late == []
    system.leap(days=-days)
    assert arena.rows(period=TODAY) == [(1, "bo", 2), (2, "ada", 1)]
    assert (state(arena), checked.call(GetClock).leap_seconds) == ("open", 0)
    assert arena.call(ListReports, player="bo").scores[0].received == clock.now
    began, ended = [message for message in caplog.messages if "clock" in message]
    assert "365 days" in began and "in use again" in ended


@only_sqlite
def test_a_leap_is_believed_once_the_same_one_has_lasted_an_hour(checked, system, clock):
    for _ in range(2):
        system.leap(days=1)
        assert checked.service.now() == clock.now
        clock.advance(minutes=59)
        assert checked.service.now() == clock.now
    clock.advance(minutes=1)
    assert checked.service.now() == clock.now + timedelta(days=2)


@only_sqlite
def test_a_machine_that_was_suspended_wakes_to_the_right_day(checked, clock):
    clock.advance(days=7)
    assert (checked.service.now(), checked.call(GetClock).leap_seconds) == (clock.now, 0)


@only_sqlite
def test_a_small_correction_is_followed_at_once(checked, system, clock):
    system.leap(seconds=30)
    assert checked.service.now() == clock.now + timedelta(seconds=30)


@only_sqlite
def test_after_a_step_back_time_goes_on_until_it_meets_the_system_clock(checked, system, clock):
    arena, times = checked.board(), []
    system.leap(minutes=-10)
    for minute in range(180):
        clock.advance(minutes=1)
        arena.submit("ada", 1)
        times.append(checked.service.now())
        if minute == 30:
            checked.restart()
    assert min(later - earlier for earlier, later in zip(times, times[2:], strict=False)) > timedelta(
        seconds=30
    )
    assert abs(times[-1] - (clock.now + system.error)) < timedelta(seconds=1)


@only_sqlite
def test_a_process_that_starts_in_a_leap_compacts_nothing_for_an_hour(checked, system, clock):
    arena = checked.board(retain_days=7)
    arena.submit("ada", 1)
    system.leap(days=365)
    checked.restart()
    assert checked.service.now() == clock.now + system.error
    for minutes, reports in ((59, 1), (1, 0)):
        clock.advance(minutes=minutes)
        run_chores(checked)
        assert arena.call(ListReports, player="ada").total == reports


@only_sqlite
def test_a_reset_does_not_take_up_a_leap_that_is_in_doubt(checked, system, clock):
    system.leap(days=365)
    assert checked.call(ResetClock).time == clock.now


@pytest.mark.parametrize("back_end", ["postgres", "postgres+valkey"])
def test_every_server_follows_an_accept_and_a_reset(checked, system, clock, tmp_path):
    with closing(Deployment(tmp_path / "second", None, checked.ledger, checked.index)) as second:
        arena, there = checked.board(windows=["daily"]), Board(second, "arena")
        system.leap(days=365)
        checked.call(AcceptClock)
        assert second.call(GetClock).time == clock.now + system.error
        there.submit("ada", 1)
        assert state(there) == "finished"
        system.leap(days=-365)
        clock.advance(seconds=5)
        assert second.call(GetClock).needs_reset
        checked.call(ResetClock)
        there.submit("bo", 2)
        for board in (arena, there):
            assert (state(board), board.rows(period=TODAY)) == ("open", [(1, "bo", 2), (2, "ada", 1)])
            assert not board.deployment.call(GetClock).needs_reset
            board.deployment.call(Verify)


RULES = [
    {"keep": "best", "segments": ["team"]},
    {"keep": "latest", "sum_over": "day", "timezone": "Asia/Tokyo"},
    {"keep": "sum", "local_days": True, "grace": 0},
]
WINDOWS = ["all", "daily", "weekly", "last3d"]


def answers(deployment, names):
    found = []
    for board in (Board(deployment, name) for name in names):
        for window in WINDOWS:
            periods = board.call(ListPeriods, window=window)
            found.append(
                [(it.period, it.state, it.start, it.end) for it in (periods.current, *periods.periods)]
            )
            for period in periods.periods:
                page = board.call(Top, window=window, period=period.period, details=True)
                found.append([(it.player, it.score, it.count, f"{it.at:%F %T}") for it in page.entries])
    return found


def test_after_a_reset_the_answers_are_those_of_a_clock_that_never_leapt(
    tiny, checked, deploy, system, clock, tmp_path
):
    rng, twin, names = random.Random(1), deploy(clock), [f"board{number}" for number in range(len(RULES))]
    for deployment in (checked, twin):
        for name, rules in zip(names, RULES, strict=True):
            deployment.board(name, windows=WINDOWS, **rules)

    def play(turns):
        for _ in range(turns):
            clock.advance(hours=rng.randrange(4), seconds=1)
            name, player, score = rng.choice(names), f"p{rng.randrange(5)}", rng.randrange(9)
            at = rng.choice([None, None, (clock.now - timedelta(hours=rng.randrange(30))).isoformat()])
            is_void, id = rng.random() < 0.1, str(rng.random())
            for board in (Board(checked, name), Board(twin, name)):
                board.submit(player, score, id=id, at=at)
                if is_void:
                    board.call(Void, player=player, id=id)

    for days in (365, 40):
        play(15)
        system.leap(days=days)
        checked.call(AcceptClock)
        play(30)
        system.leap(days=-days)
        checked.call(ResetClock)
    play(10)
    expected = answers(twin, names)
    for life in checked.lives():
        assert answers(checked, names) == expected, life
        checked.call(Verify)
    (file := tmp_path / "backup").write_bytes(b"".join(checked.call(Backup)))
    with file.open("rb") as backup:
        dispatch.restore(backup, tmp_path / "restored")
    with closing(Deployment(tmp_path / "restored", None)) as restored:
        assert answers(restored, names) == expected


def test_a_reset_mends_attributes_quotas_and_the_times_that_senders_gave(deployment, clock):
    arena = deployment.board(windows=["daily"], segments=["team"], max_per_hour=2)
    arena.submit("ada", 1, attrs={"team": "red"})
    clock.advance(days=365)
    sent = {"id": "ahead", "at": clock.now.isoformat()}
    arena.submit("ada", 2, attrs={"team": "blue"}, **sent)
    clock.advance(days=-365, minutes=1)
    deployment.call(ResetClock)
    for _ in deployment.lives():
        assert arena.rows(segment="team:blue") == [(1, "ada", 2)]
        assert arena.submit("ada", 2, **sent).status == "duplicate"
        with refused("rate_limited"):
            arena.submit("ada", 3)
    clock.advance(minutes=61)
    arena.submit("ada", 3, attrs={"team": "green"})
    assert arena.rows(segment="team:green") == [(1, "ada", 3)]
    assert deployment.call(GetPlayer, player="ada").attrs == {"team": "green"}


def test_a_report_that_was_late_only_by_a_wrong_finish_counts_after_a_reset(deployment, clock):
    arena = deployment.board(windows=["daily"])
    clock.advance(days=365)
    assert state(arena) == "finished"
    clock.advance(days=-365)
    assert arena.submit("ada", 1).late == ["daily"]
    assert deployment.call(GetClock).needs_reset
    deployment.call(ResetClock)
    for _ in deployment.lives():
        assert (state(arena), arena.rows()) == ("open", [(1, "ada", 1)])
    assert state(arena, "2026-03-03") == "finished"


@pytest.mark.parametrize("days", [365, 4])
def test_a_board_that_was_compacted_in_a_leap_takes_reports_again(tiny, deployment, clock, days):
    windows = ["all", "daily", "weekly", "last3d"]
    arena = deployment.board(keep="sum", windows=windows, retain_days=2, history=2)
    # Kept for ever, so that the entry which it shares with the next is too.
    arena.load(
        [{"player": "old", "id": "a", "score": 50}, {"player": "ada", "id": "a", "score": 9, "at": TODAY}]
    )
    arena.submit_each(bo=8, cy=1)
    clock.advance(days=days)
    assert deployment.call(Compact).periods
    arena.submit("bo", 2)
    clock.advance(days=-days, minutes=1)
    deployment.call(ResetClock)
    arena.submit("cy", 3)
    whole = [(1, "bo", 10), (2, "ada", 9), (3, "cy", 4)]
    # In the long leap, cy's first score was not among the best two. In the short one, the rolling
    # window kept the reports.
    best = [*whole[:2], (3, "cy", 3)] if days == 365 else whole

    def check(compacted_again=False):
        for life in deployment.lives():
            assert [row[1:] for row in arena.rows()] == [("old", 50), *(row[1:] for row in whole)], life
            for window in windows[1:]:
                assert arena.rows(window=window, period=TODAY) == (best[:2] if compacted_again else best), (
                    life
                )
            deployment.call(Verify)

    check()
    assert state(arena) == "open"
    clock.advance(days=20)
    deployment.call(Compact)
    check(compacted_again=True)


@only_sqlite
def test_a_new_report_does_not_replace_the_days_that_were_compacted_with_today(deployment, clock):
    steps = deployment.board(keep="latest", sum_over="day", windows=["all", "daily"], retain_days=1)
    steps.submit("ada", 100, at="2026-03-03")
    steps.submit("ada", 1)
    clock.advance(days=365)
    deployment.call(Compact)
    clock.advance(days=-365, minutes=1)
    deployment.call(ResetClock)
    steps.submit("ada", 2)
    assert steps.rank("ada", window="daily").score == 2
    assert steps.rank("ada").score == 103  # Today's first report can no longer be told from the rest.


@only_sqlite
@pytest.mark.parametrize("seed", range(3))
def test_no_mix_of_leaps_resets_and_compactions_loses_or_repeats_a_score(tiny, checked, system, clock, seed):
    rng, totals = random.Random(seed), Counter()
    arena = checked.board(keep="sum", windows=WINDOWS, retain_days=rng.choice([1, 2, 5]))

    def play(turns):
        for _ in range(turns):
            clock.advance(hours=rng.randrange(9), seconds=1)
            totals[player := f"p{rng.randrange(4)}"] += 1
            assert arena.submit(player, 1).late == []
            if rng.random() < 0.25:
                checked.call(Compact)

    for days in rng.sample([1, 3, 6, 365], 2):
        play(8)
        system.leap(days=days)
        checked.call(AcceptClock)
        play(10)
        system.leap(days=-days)
        if rng.random() < 0.5:
            checked.restart()
        checked.call(ResetClock)
        play(2)
    expected = answers(checked, ["arena"])
    for life in checked.lives():
        assert {player: score for _, player, score in arena.rows()} == totals, life
        assert answers(checked, ["arena"]) == expected, life
        checked.call(Verify)


def test_a_reset_reopens_periods_under_a_new_revision_and_undates_privacy(checked, system, clock):
    arena = checked.board(windows=["daily"])
    arena.submit_each(ada=2, bo=1)
    system.leap(days=3)
    checked.call(AcceptClock)
    checked.set_player("ada", visibility="private")
    assert (arena.call(Top, period=TODAY).revision, len(arena.rows(period=TODAY))) == (0, 2)
    system.leap(days=-3)
    checked.call(ResetClock)
    assert (state(arena), arena.rows()) == ("open", [(1, "bo", 1)])
    clock.advance(days=1)
    checked.set_player("ada", visibility="public")
    for _ in checked.lives():
        assert (arena.call(Top, period=TODAY).revision, arena.rows(period=TODAY)) == (1, [(1, "bo", 1)])
        assert arena.call(Top, period="2026-03-03").revision == 0
