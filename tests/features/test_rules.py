"""Setting a board's rules, and what a change does to the reports that it already has."""

from decimal import Decimal

import msgspec
import pytest

from laurels.api.boards import DeleteBoard, GetBoard, ListBoards
from laurels.api.standings import Top
from tests.deployment import Board, refused

SPRING = {"name": "spring", "start": "2026-03-01", "end": "2026-06-01"}
SUMMER = {"name": "summer", "start": "2026-06-01", "end": "2026-09-01"}


def test_a_new_board_has_the_default_rules(deployment):
    rules = msgspec.structs.asdict(deployment.board().call(GetBoard))
    expected = {"title": "arena", "keep": "best", "order": "desc", "decimals": 0, "ties": "first"}
    expected |= {"windows": ["all"], "timezone": "UTC", "day_start": "00:00", "week_start": "monday"}
    expected |= {"grace": 3600, "local_days": False, "public": False}
    assert {name: rules[name] for name in expected} == expected


@pytest.mark.parametrize("rules", [{"sum_over": "day"}, {"local_days": True}])
def test_grace_is_three_days_where_phones_sync_late(deployment, rules):
    assert deployment.board(**rules).call(GetBoard).grace == 3 * 86400


def test_rules_that_are_not_sent_stay_as_they_are(deployment):
    arena = deployment.board(keep="sum", max_score=10, min_score=1, title="Arena")
    arena.set(public=True, max_score=None)
    for life in deployment.lives():
        rules = arena.call(GetBoard)
        assert (rules.keep, rules.title, rules.min_score) == ("sum", "Arena", 1), life
        assert (rules.public, rules.max_score) == (True, None), life


@pytest.mark.parametrize(
    "rules",
    [
        {"keep": "max"},
        {"colour": "red"},
        {"decimals": 10},
        {"windows": []},
        {"windows": ["hourly"]},
        {"windows": ["last0d"]},
        {"windows": ["last91d"]},
        {"windows": ["streak91d"]},
        {"windows": ["last7d\n"]},
        {"timezone": "Mars/Olympus"},
        {"timezone": "Europe"},
        {"timezone": ""},
        {"day_start": "24:00"},
        {"grace": -1},
        {"segments": ["a:b"]},
        {"min_score": 5, "max_score": 4},
        {"max_score": Decimal("NaN")},
        {"weights": {}},
        {"weights": {"likes": Decimal("Infinity")}},
        {"tiers": [{"name": "gold"}]},
        {"tiers": [{"name": "gold", "score": 1, "top_rank": 1}]},
        {"tiers": [{"name": "gold", "top_percent": 101}]},
        {"seasons": [SPRING | {"end": "2026-03-01"}]},
        {"seasons": [SPRING | {"end": None}]},
        {"seasons": [SPRING | {"start": "soon"}]},
        {"seasons": [SPRING | {"name": "current"}]},
        {"seasons": [SPRING, SUMMER | {"start": "2026-05-31"}]},
    ],
    ids=str,
)
def test_bad_rules_are_refused_and_make_no_board(deployment, rules):
    with refused(("invalid", "invalid_time", "invalid_score", "unknown_window")):
        deployment.board(**rules)
    assert deployment.call(ListBoards).boards == []


@pytest.mark.parametrize(
    "change",
    [
        {"keep": "sum"},
        {"sum_over": "day"},
        {"order": "asc"},
        {"tiebreak": "asc"},
        {"ties": "shared"},
        {"weights": {"likes": 1}},
        {"timezone": "Asia/Tokyo"},
        {"day_start": "04:00"},
        {"week_start": "sunday"},
        {"local_days": True},
        {"seasons": [SPRING | {"start": "2026-03-02"}]},
        {"seasons": [SPRING | {"end": "2026-03-03"}]},
        {"seasons": [SPRING | {"start": None, "end": None}]},
    ],
    ids=str,
)
def test_a_change_to_past_rankings_needs_rewrite_once_there_are_reports(deployment, change):
    deployment.board("empty", windows=["weekly", "season"], seasons=[SPRING]).set(**change)
    arena = deployment.board(windows=["weekly", "season"], seasons=[SPRING])
    arena.submit("a", 1)
    before = arena.call(GetBoard)
    with refused("rewrite_required", "rewrite"):
        arena.set(**change)
    assert arena.call(GetBoard) == before
    assert arena.set(**change, rewrite=True) != before


def test_sending_the_same_rules_again_or_a_future_season_needs_no_rewrite(deployment):
    rules = {"keep": "sum", "timezone": "Asia/Tokyo", "windows": ["season"], "seasons": [SPRING]}
    arena = deployment.board(**rules)
    arena.submit("a", 1)
    arena.set(**rules)
    arena.set(seasons=[SUMMER])
    seasons = arena.set(seasons=[SUMMER | {"end": "2026-08-01"}]).seasons
    assert [season.name for season in seasons] == ["spring", "summer"]


def test_a_rewrite_recounts_the_stored_reports(deployment):
    arena = deployment.board()
    for player, score in [("a", 5), ("b", 4), ("b", 3)]:
        arena.submit(player, score)
    arena.set(keep="sum", rewrite=True)
    assert arena.rows() == [(1, "b", 7), (2, "a", 5)]
    arena.set(keep="best", order="asc", rewrite=True)
    assert arena.rows() == [(1, "b", 3), (2, "a", 5)]


def test_new_weights_recount_the_stored_metrics(deployment):
    arena = deployment.board(weights={"likes": 1, "replies": 3})
    arena.submit("a", metrics={"likes": 4, "replies": 2}, id="post")
    assert arena.rank("a").score == 10
    arena.set(weights={"likes": 2, "replies": 10}, rewrite=True)
    assert arena.rank("a").score == 28
    assert arena.submit("a", metrics={"replies": 2, "likes": 4}, id="post").status == "duplicate"


def test_a_retry_is_a_duplicate_after_weights_come_and_go(deployment):
    arena = deployment.board()
    arena.submit("a", 5, id="plain")
    arena.set(weights={"likes": 2}, rewrite=True)
    assert arena.submit("a", 5, id="plain").status == "duplicate"
    arena.submit("a", metrics={"likes": 4}, id="weighed")
    for weights in ({"replies": 1}, None):
        arena.set(weights=weights, rewrite=True)
        assert arena.submit("a", metrics={"likes": 4}, id="weighed").status == "duplicate"
    with refused("conflict"):
        arena.submit("a", metrics={"likes": 5}, id="weighed")


def test_a_window_and_a_segment_added_today_have_last_month(deployment, clock):
    arena = deployment.board()
    arena.submit("moved", 3, attrs={"country": "FR"})
    arena.submit("placed later", 2)
    clock.advance(days=31)
    deployment.set_player("moved", attrs={"country": "DE"})
    deployment.set_player("placed later", attrs={"country": "FR"})
    clock.advance(days=1)
    deployment.set_player("placed later", attrs={"country": "JP"})
    arena.set(windows=["all", "monthly"], segments=["country"])
    march = arena.rows(window="monthly", period="2026-03", segment="country:FR")
    assert march == [(1, "moved", 3)]


def test_decimals_can_be_raised_but_not_lowered(deployment):
    arena = deployment.board(keep="sum", decimals=1)
    arena.submit("a", Decimal("1.24"), id="first")
    arena.set(decimals=3)
    arena.submit("a", Decimal("0.005"))
    assert arena.submit("a", Decimal("1.24"), id="first").status == "duplicate"
    assert str(arena.rank("a").score) == "1.205"
    with refused("conflict", "decimals"):
        arena.set(decimals=2)


@pytest.mark.parametrize(
    "change",
    [{"decimals": 1}, {"keep": "sum"}, {"sum_over": "day"}, {"weights": {"likes": 2}}],
    ids=str,
)
def test_a_change_under_which_stored_scores_would_overflow_is_refused(deployment, change):
    arena = deployment.board(weights={"likes": 1})
    arena.submit("a", metrics={"likes": 2**62}, at="2026-03-03")
    arena.submit("a", metrics={"likes": 2**62}, at="2026-03-04")
    with refused(("overflow", "invalid_score")):
        arena.set(**change, rewrite=True)
    assert arena.rows() == [(1, "a", 2**62)]


def test_the_first_window_is_the_default_and_others_are_unknown(deployment):
    arena = deployment.board(windows=["weekly", "all"], segments=["country"])
    assert arena.call(Top).window == "weekly"
    with refused("unknown_window", "weekly"):
        arena.call(Top, window="daily")
    with refused("unknown_segment", "country"):
        arena.call(Top, segment="guild:owls")


def test_a_deleted_board_takes_its_reports_with_it(deployment):
    arena = deployment.board(keep="sum")
    arena.submit("a", 5, id="match")
    deployment.restart()
    arena.call(DeleteBoard)
    for ask in (arena.rows, lambda: arena.submit("a", 1), lambda: arena.call(DeleteBoard)):
        with refused("board_not_found", "arena"):
            ask()
    assert deployment.board().submit("a", 2, id="match").status == "counted"
    for life in deployment.lives():
        assert Board(deployment, "arena").rows() == [(1, "a", 2)], life


@pytest.mark.parametrize("name", ["a/b", "..", "Ünï 😀", "x" * 256])
def test_any_text_names_a_board(deployment, name):
    board = deployment.board(name, windows=["season"], seasons=[SPRING | {"name": name}])
    board.submit("a", 1)
    for life in deployment.lives():
        assert board.rows(period=name) == [(1, "a", 1)], life
