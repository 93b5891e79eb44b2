"""Team totals with the rule `teams`, and with members."""

import pytest

from laurels.api.members import SetMember
from laurels.api.players import ErasePlayer
from laurels.api.reports import Void
from laurels.api.standings import Segments, Top
from laurels.api.upkeep import Compact
from laurels.features.standings import team_shares
from laurels.rules.viewers import STRANGER, TRUSTED
from tests.deployment import refused

DAY = "2026-03-04"
only_sqlite = pytest.mark.parametrize("back_end", ["sqlite"])


def teams(board, viewer=TRUSTED, **fields):
    page = board.call(Segments, viewer, attr="clan", **fields)
    return [(entry.segment, entry.score, entry.players) for entry in page.entries]


def test_a_teams_best_in_a_stage_race_are_those_with_most_stages_whoever_moves(deployment, clock):
    board = deployment.board(order="asc", sum_over="part", teams=["clan"])
    for player, clan, times in [("a", "red", [5, 5]), ("b", "red", [2]), ("c", "blue", [3, 3])]:
        for stage, time in enumerate(times):
            board.submit(player, time, part=str(stage), attrs={"clan": clan})
    assert teams(board, best=1) == [("blue", 6, 1), ("red", 10, 2)]
    clock.advance(seconds=1)
    board.submit("c", 1, part="2", attrs={"clan": "red"})
    assert teams(board, best=1) == [("blue", 6, 1), ("red", 10, 3)]
    board.submit("c", 1, part="3")
    assert teams(board, best=1) == [("red", 2, 3), ("blue", 6, 1)]


def test_points_stay_with_the_team_that_they_were_scored_for(deployment, clock):
    """Case 41."""
    board = deployment.board(keep="sum", windows=["all", "daily"], teams=["clan"], retain_days=1)
    board.submit("a", 100, attrs={"clan": "red"})
    assert teams(board) == [("red", 100, 1)]
    clock.advance(seconds=1)
    deployment.set_player("a", attrs={"clan": "blue"})
    assert teams(board) == [("red", 100, 1)]
    board.submit("a", 1)
    board.submit("a", 7, id="wrong")
    assert teams(board) == [("red", 100, 1), ("blue", 8, 1)]
    board.call(Void, player="a", id="wrong")
    assert board.rows(segment="clan:blue") == [(1, "a", 101)]
    clock.advance(days=3)
    deployment.call(Compact)
    for _ in deployment.lives():
        assert teams(board) == teams(board, best=1) == [("red", 100, 1), ("blue", 1, 1)]
    deployment.call(ErasePlayer, player="a")
    for _ in deployment.lives():
        assert (teams(board), teams(board, window="daily", period=DAY)) == (
            [],
            [("red", 100, 1), ("blue", 1, 1)],
        )


@only_sqlite
def test_a_days_total_goes_to_the_team_of_the_report_that_gave_it(deployment, clock):
    board = deployment.board(sum_over="day", teams=["clan"])
    for steps, clan, hours in [(4000, "red", 24), (1000, "red", 1), (3000, "blue", 1)]:
        board.submit("a", steps, attrs={"clan": clan})
        clock.advance(hours=hours)
    assert teams(board) == [("red", 4000, 1), ("blue", 3000, 1)]
    deployment.set_player("a", visibility="anonymous")
    assert teams(board, STRANGER) == []
    board.call(SetMember, player="a", disqualified=True)
    assert teams(board) == []


@only_sqlite
def test_a_move_during_a_read_takes_no_points_along(deployment, clock, monkeypatch):
    board, of_movers = deployment.board(keep="sum", teams=["clan"]), team_shares._of_movers
    board.submit("a", 100, attrs={"clan": "red"})
    assert teams(board) == [("red", 100, 1)]
    clock.advance(seconds=1)

    def move_first(view, *arguments):
        deployment.set_player("a", attrs={"clan": "blue"})
        view.ranking.follow_players()
        return of_movers(view, *arguments)

    monkeypatch.setattr(team_shares, "_of_movers", move_first)
    assert teams(board) == [("red", 100, 1)]


def test_a_mean_counts_members_with_no_score_and_stays_final(deployment, clock):
    board = deployment.board(keep="sum", windows=["daily"], segments=["clan"], entry="members")
    for player, clan in zip("abcde", ["red", "red", "red", "blue", "green"], strict=True):
        deployment.set_player(player, attrs={"clan": clan})
        board.call(SetMember, player=player)
    board.submit_each(a=90, d=40)
    means = [("blue", 40, 1), ("red", 30, 3), ("green", 0, 1)]
    assert (teams(board, combine="mean"), teams(board)) == (means, [("red", 90, 1), ("blue", 40, 1)])
    clock.advance(days=1)
    deployment.call(ErasePlayer, player="b")
    deployment.set_player("late", attrs={"clan": "blue"})
    board.call(SetMember, player="late")
    board.set(entry="anyone")
    for _ in deployment.lives():
        assert teams(board, combine="mean", period=DAY) == means
    deployment.set_player("c", banned=True)
    page = board.call(Segments, attr="clan", combine="mean", period=DAY)
    assert (page.revision, page.entries[0].segment, page.entries[0].score) == (1, "red", 45)


@only_sqlite
def test_bad_teams_are_refused_by_cause(deployment):
    with refused("invalid", "adds scores up"):
        deployment.board(teams=["clan"])
    with refused("invalid", "one attribute"):
        deployment.board(keep="sum", teams=["clan+age"])
    board = deployment.board(keep="sum", teams=["clan"])
    with refused("invalid", "must stay in `segments`"):
        board.set(segments=[])
    board.submit("a", 1)
    with refused("rewrite_required", "teams"):
        board.set(teams=[])


@only_sqlite
def test_the_tiebreak_decides_which_of_two_equal_parts_is_credited(deployment, clock):
    board = deployment.board(sum_over="part", best_parts=1, tiebreak="asc", teams=["clan"])
    for part, tiebreak, clan in [("A", 9, "red"), ("B", 1, "blue")]:
        board.submit("a", 5, part=part, tiebreak=tiebreak, attrs={"clan": clan})
        clock.advance(seconds=1)
    assert teams(board) == [("blue", 5, 1)]


def test_turning_private_or_an_erasure_leaves_a_finished_small_team_as_the_public_saw_it(deployment, clock):
    board = deployment.board(keep="sum", windows=["daily"], teams=["clan"])
    for player, score, clan in [("a", 100, "red"), ("b", 10, "red"), ("c", 60, "blue"), ("d", 70, "blue")]:
        board.submit(player, score, attrs={"clan": clan})
    deployment.set_player("d", visibility="anonymous")
    clock.advance(days=2)

    def check():
        assert teams(board, STRANGER, period=DAY) == [("red", 110, 2), ("blue", 60, 1)]
        assert teams(board, STRANGER, period=DAY, best=1) == [("red", 100, 2), ("blue", 60, 1)]
        pages = (board.call(Top, STRANGER, period=DAY, segment=f"clan:{each}") for each in ("red", "blue"))
        return [(entry.rank, entry.player, entry.score) for page in pages for entry in page.entries]

    assert check() == [(1, "a", 100), (2, "b", 10), (1, "c", 60)]
    for player in "ad":
        deployment.set_player(player, visibility="private")
    assert check() == [(1, None, 100), (2, "b", 10), (1, "c", 60)]
    for player in "ad":
        deployment.call(ErasePlayer, player=player)
    for _ in deployment.lives():
        assert check() == [(1, None, 100), (2, "b", 10), (1, "c", 60)]


def test_a_dated_report_counts_for_the_team_that_it_names_and_takes_no_others_along(deployment, clock):
    board = deployment.board(keep="sum", teams=["clan"])
    clock.set(f"{DAY}T12:00")
    board.submit("a", 100, at=f"{DAY}T11:00Z", attrs={"clan": "red"})
    assert teams(board) == [("red", 100, 1)]
    board.submit("a", 20)
    clock.advance(hours=1)
    board.submit("a", 3, at=f"{DAY}T10:00Z", attrs={"clan": "blue"})
    board.submit("a", 4, at=f"{DAY}T12:30Z", attrs={"clan": "blue"})
    board.submit("a", 5, at=f"{DAY}T12:40Z")
    for _ in deployment.lives():
        assert teams(board) == [("red", 125, 1), ("blue", 7, 1)]


@only_sqlite
def test_a_dated_report_that_names_a_team_changes_no_finished_period(deployment, clock):
    board = deployment.board(keep="sum", windows=["daily", "all"], teams=["clan"])
    board.submit("a", 100, at=DAY, attrs={"clan": "red"})
    clock.advance(days=2)
    board.submit("a", 1, at=DAY, attrs={"clan": "blue"})
    assert teams(board, period=DAY) == [("red", 100, 1)]
    assert board.call(Top, period=DAY).revision == 0
