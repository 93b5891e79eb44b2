"""Reports on their way in: retries, limits, batches, review and imports."""

import json
from decimal import Decimal

import pytest

from laurels.api import limits
from laurels.api.boards import GetBoard, ListBoards
from laurels.api.players import GetPlayer
from laurels.api.reports import Approve, ListHeld, ListReports, SubmitBatch, Void
from laurels.api.standings import Top
from laurels.api.values import encode_json
from tests.deployment import Board, refused


def test_an_integer_id_stands_for_its_digits(deployment):
    arena = deployment.board(keep="sum")
    arena.submit(42, 5, id=7)
    assert arena.submit("42", 5, id="7").status == "duplicate"
    assert arena.submit("042", 5, id="7").status == "counted"
    assert arena.rank(42).player == "42"


def test_an_id_belongs_to_one_board_and_one_player(deployment):
    boards = [deployment.board("one"), deployment.board("two")]
    assert {board.submit(player, 1, id="match").status for board in boards for player in "ab"} == {"counted"}


def test_a_report_without_an_id_is_given_one_that_makes_a_retry_safe(deployment):
    arena = deployment.board(keep="sum")
    first, second = arena.submit("a", 1), arena.submit("a", 1)
    assert first.id != second.id
    assert arena.submit("a", 1, id=first.id).status == "duplicate"
    assert arena.rank("a").score == 2


def test_a_repeat_is_a_duplicate_however_late_and_whatever_the_rules_now_refuse(deployment, clock):
    arena = deployment.board(windows=["daily"])
    arena.submit("a", 50, id="match", name="Ada")
    clock.advance(days=4000)
    arena.set(max_score=10, max_per_hour=1, tiebreak="asc", sum_over="part", rewrite=True)
    arena.submit("a", 1, tiebreak=0, part="A", name="Ada L")
    reply = arena.submit("a", 50, id="match", name="Ada")
    assert (reply.status, reply.standings["daily"].period, reply.late) == ("duplicate", "2026-03-04", [])
    assert deployment.call(GetPlayer, player="a").name == "Ada L"


@pytest.mark.parametrize("change", [{"score": 6}, {"at": "2026-03-04T11:00:01Z"}, {"at": None}], ids=str)
def test_the_same_id_with_another_score_or_time_is_a_conflict(deployment, change):
    arena = deployment.board()
    report = {"player": "a", "score": 5, "id": "match", "at": "2026-03-04T11:00:00Z"}
    arena.submit(**report)
    with refused("conflict", "match"):
        arena.submit(**report | change)
    assert arena.call(ListReports, player="a").total == 1


@pytest.mark.parametrize("player", ["", "a\nb", "a\x00", "\ud800", "x" * 257, "é" * 129])
def test_an_id_past_its_limits_is_refused(deployment, player):
    with refused("invalid"):
        deployment.board().submit(player, 1)


def test_the_longest_ids_and_meta_come_back_unchanged(deployment):
    arena = deployment.board()
    player, meta = "é" * 128, "m" * (limits.META_BYTES - 2)
    arena.submit(player, 1, id="/" * 256, meta=meta, name=" \u2028<b>")
    with refused("too_large"):
        arena.submit(player, 2, meta=meta + "m")
    for life in deployment.lives():
        (entry,) = arena.call(Top).entries
        assert (entry.player, entry.name, entry.meta) == (player, " \u2028<b>", meta), life
        assert arena.call(ListReports, player=player).scores[0].id == "/" * 256, life


@pytest.mark.parametrize("meta", [0, False, "", [], {"lap": 1.1, "seed": 2**70, "text": "a\nb"}], ids=repr)
def test_any_json_is_meta(deployment, meta):
    arena = deployment.board()
    arena.submit("a", 1, meta=meta)
    assert encode_json(arena.rank("a").meta) == encode_json(meta)


def test_no_meta_can_make_a_page_unreadable(deployment):
    arena = deployment.board()
    metas = [Decimal("1e999"), Decimal("NaN"), float("inf"), 10**400, json.loads("[" * 500 + "]" * 500)]
    reply = arena.call(
        SubmitBatch, scores=[{"player": n, "score": 1, "meta": m} for n, m in enumerate(metas)]
    )
    assert len(json.loads(encode_json(arena.call(Top)))["entries"]) == reply.counted
    assert sum(len(chunk) for chunk in deployment.reports("arena")) == reply.counted


def test_a_bad_item_stops_no_other(deployment):
    arena = deployment.board(windows=["all", "daily"], max_score=100, review_beyond=50)
    good = {"player": "a", "score": 1, "id": "one"}
    late = {"player": "b", "score": 2, "at": "2026-01-01"}
    bad = [
        good | {"score": 2},
        7,
        {"player": "c", "scor": 1},
        {"player": "c", "score": 101},
        late | {"at": "noon"},
    ]
    reply = arena.call(SubmitBatch, scores=[good, good, *bad, late, {"player": "d", "score": 51}])
    assert (reply.counted, reply.duplicate, reply.held, reply.late) == (2, 1, 1, 1)
    codes = ["conflict", "invalid", "invalid", "score_out_of_range", "invalid_time"]
    assert [(refusal.index, refusal.code) for refusal in reply.refused] == list(enumerate(codes, 2))
    assert arena.rows() == [(1, "b", 2), (2, "a", 1)]


def test_a_batch_holds_from_none_to_ten_thousand_reports(deployment):
    arena = deployment.board()
    scores = [{"player": number, "score": number} for number in range(10_001)]
    with refused("too_large"):
        arena.call(SubmitBatch, scores=scores)
    assert arena.call(SubmitBatch, scores=[]).counted == 0
    assert arena.call(SubmitBatch, scores=scores[1:]).counted == 10_000
    assert arena.rows(offset=9_999) == [(10_000, "1", 1)]
    assert arena.rows(offset=2**62) == []


def test_a_score_outside_the_limits_is_refused_and_leaves_nothing(deployment):
    arena = deployment.board(min_score=0, max_score=10)
    for score in (-1, 11):
        with refused("score_out_of_range", str(score)):
            arena.submit("cheat", score, id="match", name="Cheat")
    with refused("player_not_found"):
        deployment.call(GetPlayer, player="cheat")
    arena.submit_each(a=0, b=10)
    assert arena.submit("cheat", 5, id="match").status == "counted"


def test_max_per_hour_holds_across_restarts_and_says_when_to_retry(deployment, clock):
    arena = deployment.board(max_per_hour=2)
    arena.submit("a", 1)
    clock.advance(minutes=20)
    arena.submit("a", 2)
    for _ in deployment.lives():
        with refused("rate_limited") as caught:
            arena.submit("a", 3)
    assert arena.submit("b", 3).status == arena.submit("a", 3, backfill=True).status == "counted"
    assert 2400 <= caught.value.retry_after_seconds <= 2401
    clock.advance(seconds=caught.value.retry_after_seconds)
    assert arena.submit("a", 3).status == "counted"


@pytest.mark.parametrize(("order", "better"), [("desc", 101), ("asc", 99)])
def test_a_report_beyond_review_is_held_and_approved_as_of_its_receipt(deployment, clock, order, better):
    arena = deployment.board(windows=["daily"], order=order, review_beyond=100)
    assert arena.submit("a", 100).status == "counted"
    reply = arena.submit("a", better, id="record")
    assert (reply.status, reply.standings) == ("held", {})
    assert [report.id for report in arena.call(ListHeld).scores] == ["record"]
    clock.advance(days=5)
    assert arena.rows(period="2026-03-04") == [(1, "a", 100)]
    arena.call(Approve, player="a", id="record")
    assert arena.rows(period="2026-03-04") == [(1, "a", better)]
    assert arena.rows() == arena.call(ListHeld).scores == []


def test_a_void_report_stays_void(deployment):
    arena = deployment.board(keep="sum")
    arena.submit("a", 5, id="match")
    assert arena.call(Void, player="a", id="match").status == "void"
    assert arena.submit("a", 5, id="match").status == "duplicate"
    with refused("not_held"):
        arena.call(Approve, player="a", id="match")
    with refused("report_not_found", "other"):
        arena.call(Void, player="a", id="other")
    assert arena.rows() == []


def test_an_import_with_a_bad_row_changes_nothing(deployment):
    rows = [{"player": "a", "id": "1", "score": 5, "name": "Ada"}, {"player": "b", "id": "1", "score": 500}]
    loaded = Board(deployment, "new").load(rows, rules={"max_score": 100}, batch_rows=1)
    assert (loaded.stored, [(each.index, each.code) for each in loaded.refusals]) == (
        False,
        [(1, "score_out_of_range")],
    )
    assert deployment.call(ListBoards).boards == []
    with refused("player_not_found"):
        deployment.call(GetPlayer, player="a")

    arena = deployment.board()
    arena.submit("c", 1)
    assert not arena.load(rows, rules={"max_score": 100}, replace=True).stored
    assert (arena.rows(), arena.call(GetBoard).max_score) == ([(1, "c", 1)], None)


def test_rows_without_times_count_only_in_all_and_rank_in_the_files_order(deployment):
    arena = deployment.board(windows=["all", "daily"])
    arena.load([{"player": player, "id": "1", "score": 5} for player in "mza"], batch_rows=2)
    assert arena.rows() == [(1, "m", 5), (2, "z", 5), (3, "a", 5)]
    assert arena.rows(window="daily") == []


def test_an_imported_rows_attributes_count_in_its_own_periods(deployment):
    arena = deployment.board(windows=["yearly"], segments=["club"])
    deployment.set_player("a", attrs={"club": "today's"})
    years = {"2019": "first", "2020": "second"}
    arena.load(
        [
            {"player": "a", "id": y, "score": 1, "at": f"{y}-06-01", "attrs": {"club": c}}
            for y, c in years.items()
        ]
    )
    for year, club in years.items():
        assert arena.rows(period=year, segment=f"club:{club}") == [(1, "a", 1)]
    assert deployment.call(GetPlayer, player="a").attrs == {"club": "today's"}


def test_a_row_dated_a_little_ahead_does_not_delay_anyones_move(deployment, clock):
    clock.set("2026-03-04T23:58Z")
    arena = deployment.board(windows=["daily"], segments=["club"])
    arena.submit("a", 1, attrs={"club": "old"})
    arena.load([{"player": "b", "id": "1", "score": 1, "at": "2026-03-05", "attrs": {"club": "old"}}])
    deployment.set_player("a", attrs={"club": "new"})
    assert arena.rows(segment="club:new") == [(1, "a", 1)]


@pytest.mark.timeout(60)
def test_a_reply_may_need_more_finished_periods_than_stay_in_memory(tiny, deployment):
    windows = ["daily", "weekly", "monthly", "yearly", "last3d", "last7d"]
    reply = deployment.board(windows=windows).submit("a", 1, at="2020-01-01", backfill=True)
    assert list(reply.standings) == windows


@pytest.mark.parametrize("unreadable", [{"score": 0.5}, {"score": 0, "at": "noon"}])
def test_a_retry_that_cannot_be_read_is_no_duplicate_of_a_zero(deployment, unreadable):
    arena = deployment.board(decimals=0)
    arena.submit("a", 0, id="match")
    with refused("conflict", "match"):
        arena.submit("a", id="match", **unreadable)
