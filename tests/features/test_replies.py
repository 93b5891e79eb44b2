"""What the reply to a report says, and reports that are stored together."""

import pytest

from laurels.api.errors import Error
from laurels.api.players import ErasePlayer, SetFriends
from laurels.api.reports import ListReports, SubmitBatch, SubmitTogether, Void
from laurels.api.standings import Previous, Ranks
from laurels.api.upkeep import Compact
from laurels.store.history import report_counts
from tests.deployment import refused
from tests.model.internals import submit_in_one_commit

SEASONS = [
    {"name": "winter", "start": "2026-01-01", "end": "2026-03-01"},
    {"name": "summer", "start": "2026-06-01", "end": "2026-09-01"},
]


def change(reply, window="all"):
    standing = reply.standings[window]
    return standing.improved, standing.previous and (standing.previous.rank, standing.previous.score)


def report(player, score, board="arena", **fields):
    return {"board": board, "player": player, "score": score, **fields}


def together(deployment, *reports):
    return deployment.call(SubmitTogether, scores=list(reports)).results


def stored(board, player):
    return board.call(ListReports, player=player).total


def test_two_items_with_one_id_are_not_called_stored(deployment):
    arena = deployment.board()
    with refused("conflict", "shares its id"):
        together(deployment, report("ada", 1, id="7", part="A"), report("ada", 1, id="7", part="B"))
    assert stored(arena, "ada") == 0


def test_reports_of_one_day_and_one_commit_may_be_in_different_seasons(deployment):
    morning = {"name": "morning", "start": "2026-03-01T06:00:00Z", "end": "2026-03-01T12:00:00Z"}
    evening = {"name": "evening", "start": "2026-03-01T18:00:00Z", "end": "2026-03-01T23:00:00Z"}
    deployment.board(windows=["season"], seasons=[morning, evening])
    times = [f"2026-03-01T{hour}:00:00Z" for hour in ("07", "13", "19")]
    replies = together(deployment, *(report(at, 1, at=at, backfill=True) for at in times))
    assert [[each.period for each in reply.standings.values()] for reply in replies] == [
        ["morning"],
        [],
        ["evening"],
    ]


@pytest.mark.parametrize(
    ("changed", "named"),
    [
        ({"tiebreak": 5}, "`tiebreak`"),
        ({"part": "B"}, "`part`"),
        ({"metrics": {"laps": 4}}, "`metrics`"),
        ({"metrics": None}, "`metrics`"),
        ({"at": "2026-03-03"}, "`at`"),
        ({"score": 2}, "score 1"),
        ({"score": None, "outcome": "DNF"}, "score 1"),
    ],
)
def test_a_repeated_id_with_any_difference_is_a_conflict(deployment, changed, named):
    arena = deployment.board(sum_over="part", tiebreak="asc")
    first = report("ada", 1, id="s1", part="A", tiebreak=40, metrics={"laps": 3, "pits": 1})
    together(deployment, first)
    with refused("conflict", named):
        together(deployment, first | changed)
    with refused("conflict", named):
        together(deployment, first | {"id": "s2"}, first | changed | {"id": "s2"})
    assert together(deployment, first | {"metrics": {"pits": 1.0, "laps": 3}})[0].status == "duplicate"
    assert stored(arena, "ada") == 1


def test_a_report_that_counts_in_no_period_is_uncounted(deployment):
    arena = deployment.board(windows=["season"], seasons=SEASONS)
    between, late = arena.submit("ada", 1, id="1"), arena.submit("ada", 2, at="2026-02-01")
    assert (between.status, between.late, between.standings) == ("uncounted", [], {})
    assert (late.status, late.late) == ("uncounted", ["season"])
    assert arena.submit("ada", 1, id="1").status == "duplicate"
    scores = [{}, {"at": "2026-02-01"}, {"at": "2026-02-01", "backfill": True}]
    batch = arena.call(SubmitBatch, scores=[{"player": "bo", "score": 3} | each for each in scores])
    assert (batch.counted, batch.uncounted, batch.late) == (1, 2, 1)
    arena.set(windows=["season", "all"])
    assert arena.rows(window="all") == [(1, "bo", 3), (2, "ada", 2)]
    assert arena.submit("cy", 1).status == "counted"


@pytest.mark.parametrize("sum_over", ["day", None])
@pytest.mark.parametrize("zones", [["America/New_York", "Europe/London", "Asia/Tokyo"], ["Asia/Tokyo", None]])
def test_of_two_reports_with_one_bare_date_the_later_wins_whatever_the_zones(deployment, zones, sum_over):
    steps = deployment.board(keep="latest", sum_over=sum_over, local_days=True, windows=["all", "daily"])
    for score, zone in zip([3000, 8000, 5000], zones, strict=False):
        deployment.set_player("ada", timezone=zone)
        standings = steps.submit("ada", score, at="2026-03-03").standings
        assert (standings["all"].score, standings["daily"].score) == (score, score)
    for _ in deployment.lives():
        assert (
            steps.rank("ada").score == steps.rank("ada", window="daily", period="2026-03-03").score == score
        )


def test_with_local_days_each_read_names_its_day(deployment):
    steps = deployment.board(local_days=True, windows=["daily"])
    deployment.set_player("bo", timezone="Pacific/Kiritimati")
    steps.submit("bo", 1, at="2026-03-04")
    steps.submit("bo", 2)
    own, page = steps.rank("bo"), steps.call(Ranks, players=["bo"])
    assert (own.period, own.score, page.period, page.entries[0].score) == ("2026-03-05", 2, "2026-03-04", 1)
    assert steps.call(Ranks, players=["bo"], period=own.period).entries[0].score == 2


def test_a_reply_says_what_its_report_changed(deployment):
    arena = deployment.board(tiebreak="asc", windows=["all", "daily"])
    assert change(arena.submit("ada", 10, tiebreak=5)) == (True, None)
    arena.submit("bo", 20, tiebreak=5)
    assert change(arena.submit("ada", 9, tiebreak=1)) == (False, (2, 10))
    assert change(arena.submit("ada", 10, tiebreak=4, id="1")) == (True, (2, 10))
    assert change(arena.submit("ada", 10, tiebreak=4, id="1")) == (False, None)
    deployment.clock.advance(days=1)
    reply = arena.submit("ada", 1, tiebreak=1)
    assert (change(reply), change(reply, "daily")) == ((False, (2, 10)), (True, None))
    for score, _ in enumerate(deployment.lives(), 30):
        assert arena.submit("cy", score, tiebreak=1).standings["all"].previous == (
            Previous(1, score - 1) if score > 30 else None
        )


@pytest.mark.parametrize("is_loaded", [True, False])
@pytest.mark.parametrize("ties", ["first", "shared", "dense"])
def test_reports_that_share_a_commit_are_each_told_their_own_effect(deployment, ties, is_loaded):
    arena = deployment.board(ties=ties)
    arena.submit_each(ada=10, bo=20, cy=25, di=5)
    deployment.call(SetFriends, player="ada", friends=["bo", "cy"])
    deployment.call(SetFriends, player="bo", friends=["ada", "cy", "di"])
    if is_loaded:
        arena.rows()
    sent = [("di", 22), ("ada", 21), ("cy", 26), ("ada", 15), ("ada", 30), ("bo", 40), ("ada", 35)]
    calls = [[report(player, score, passed=row > 2)] for row, (player, score) in enumerate(sent)]
    replies = submit_in_one_commit(deployment, calls)
    assert [(*change(reply), reply.passed) for reply in replies] == [
        (True, (4, 5), None),
        (True, (4, 10), None),
        (True, (1, 25), None),
        (False, (3, 21), []),
        (True, (3, 21), ["cy"]),
        (True, (4, 20), ["ada", "cy", "di"]),
        (True, (2, 30), []),
    ]


def test_passed_names_only_friends_whom_the_player_may_see(deployment):
    arena, friends = deployment.board(), ["open", "anonymous", "private", "banned", "erased", "ahead"]
    arena.submit_each(ada=1, stranger=3, **dict(zip(friends, [2, 3, 4, 5, 6, 99], strict=True)))
    deployment.call(SetFriends, player="ada", friends=[*friends, "ada", "absent"])
    for visibility in ("anonymous", "private"):
        deployment.set_player(visibility, visibility=visibility)
    deployment.set_player("banned", banned=True)
    deployment.call(ErasePlayer, player="erased")
    assert arena.submit("ada", 50, id="1", passed=True).passed == ["open"]
    assert arena.submit("ada", 50, id="1", passed=True).passed is None
    assert arena.submit("ada", 100).passed is None


def test_reports_sent_together_are_stored_in_one_commit_or_not_at_all(deployment):
    arena, wins = deployment.board(max_score=100), deployment.board("wins", keep="sum")
    deployment.board("elsewhere", game="chess")
    good = [report("ada", 5, id="m", name="Ada"), report("ada", 1, "wins", id="m"), report("bo", 3, id="m")]
    for bad, code in [
        (report("cy", 101), "score_out_of_range"),
        (report("cy", 1, "missing"), "board_not_found"),
        (report("cy", 1, "elsewhere"), "invalid"),
        (report("cy", 1, if_reports=1), "precondition_failed"),
    ]:
        with refused(code, "`scores[3]`"):
            together(deployment, *good, bad)
        assert deployment.service.store.reader.players.count == 0
    with refused("too_large"):
        together(deployment, *[good[0]] * 101)
    assert [each.standings["all"].rank for each in together(deployment, *good)] == [1, 1, 2]
    for _ in deployment.lives():
        assert (arena.rows(), wins.rows()) == ([(1, "ada", 5), (2, "bo", 3)], [(1, "ada", 1)])
        assert wins.rank("ada").name == "Ada"
        assert {each.status for each in together(deployment, *good)} == {"duplicate"}


def test_a_refused_call_leaves_no_mark_on_those_that_share_its_commit(deployment):
    arena = deployment.board(max_score=100, max_per_hour=1)
    calls = [
        [report("ada", 1, id="1"), report("bo", 1), report("cy", 101)],
        [report("ada", 2, id="1", if_reports=0)],
        [report("bo", 3)],
        [report("ada", 2, id="1", if_reports=0), report("di", 4, if_reports=0)],
        [report("eve", 5), report("di", 6, if_reports=0, backfill=True)],
    ]
    replies = submit_in_one_commit(deployment, calls)
    codes = [reply.code if isinstance(reply, Error) else None for reply in replies]
    assert codes == ["score_out_of_range", None, None, None, "precondition_failed"]
    assert arena.rows() == [(1, "di", 4), (2, "bo", 3), (3, "ada", 2)]


@pytest.mark.parametrize("distinct_boards", [4096, 1])
def test_reports_counts_the_void_the_held_and_the_compacted(deployment, monkeypatch, distinct_boards):
    monkeypatch.setattr(report_counts, "DISTINCT_BOARDS", distinct_boards)
    arena = deployment.board(retain_days=2, review_beyond=50)
    deployment.board("other").submit("ada", 1)
    for count in (0, 3, 6):
        arena.submit("ada", 1, if_reports=count)
        arena.call(Void, player="ada", id=arena.submit("ada", 2).id)
        assert arena.submit("ada", 99).status == "held"
        deployment.clock.advance(days=2)
        deployment.call(Compact)
    assert stored(arena, "ada") == 3
    for _ in deployment.lives():
        assert arena.rank("ada", details=True).reports == 9
        with refused("precondition_failed", "is 9"):
            arena.submit("ada", 1, if_reports=3)
    assert arena.submit("ada", 1, if_reports=9, id="last").status == "counted"
    assert arena.submit("ada", 1, if_reports=9, id="last").status == "duplicate"
