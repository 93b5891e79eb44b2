"""Joining a board, leaving it, and being disqualified from it."""

import pytest

from laurels.api.audit import GetAudit
from laurels.api.members import ListMembers, RemoveMember, SetMember
from laurels.api.players import ErasePlayer
from laurels.api.reports import SubmitBatch, Void
from laurels.api.standings import Top
from laurels.api.upkeep import Compact, ResetClock, Verify
from tests.deployment import refused

DAY = "2026-03-04"
only_sqlite = pytest.mark.parametrize("back_end", ["sqlite"])


def members(board, **fields):
    return [member.player for member in board.call(ListMembers, **fields).members]


def result(board, **fields):
    page = board.call(Top, **fields)
    return page.revision, [(entry.player, entry.score) for entry in page.entries]


def test_only_members_report_and_only_so_many_join(deployment, clock):
    board = deployment.board(entry="members", max_members=2)
    first = board.call(SetMember, player="a")
    clock.advance(seconds=5)
    board.call(SetMember, player="b")
    board.submit("a", 1, id="one")
    for _ in deployment.lives():
        assert board.call(SetMember, player="a") == first
        with refused("board_full", "`max_members` is 2"):
            board.call(SetMember, player="c")
        with refused("not_member", "'c'"):
            board.submit("c", 9)
        assert deployment.token_of("c") is None
        assert members(board) == ["a", "b"]
    board.call(RemoveMember, player="a")
    assert board.submit("a", 1, id="one").status == "duplicate"
    reply = board.call(SubmitBatch, scores=[{"player": "a", "score": 2}, {"player": "b", "score": 3}])
    assert (reply.counted, [(each.index, each.code) for each in reply.refused]) == (1, [(0, "not_member")])
    board.call(SetMember, player="c")
    deployment.call(ErasePlayer, player="b")
    board.call(SetMember, player="d")
    assert members(board) == ["c", "d"]
    assert members(board, offset=1) == ["d"]


def test_leaving_clears_the_periods_that_have_not_ended(deployment, clock):
    board = deployment.board(keep="sum", windows=["daily", "all"], grace=86_400)
    board.submit("a", 10, id="old", metrics={"wins": 1})
    board.submit("b", 5)
    clock.advance(days=1)  # The first day has ended, and is in its grace.
    board.submit("a", 20, id="new", metrics={"wins": 1})
    assert board.rank("a", window="all", details=True).streak == 2
    board.call(RemoveMember, player="a")
    assert (board.rows(), board.rows(window="all")) == ([], [(1, "b", 5)])
    assert board.submit("a", 20, id="new", metrics={"wins": 1}).status == "duplicate"
    board.submit("a", 1, metrics={"wins": 1})
    board.call(Void, player="a", id="new")
    for _ in deployment.lives():
        assert board.rows(period=DAY) == [(1, "a", 10), (2, "b", 5)]
        assert board.rows() == [(1, "a", 1)]
        own = board.rank("a", window="all", details=True)
        assert (own.score, own.count, own.metrics, own.streak, own.reports) == (1, 1, {"wins": 1}, 1, 3)
    deployment.call(Verify)


@pytest.mark.parametrize("leaves_first", [True, False])
def test_leaving_agrees_with_compaction_in_either_order(deployment, clock, leaves_first):
    board = deployment.board(keep="sum", windows=["all", "daily"], retain_days=1, max_attempts=5)
    board.submit("a", 10, metrics={"wins": 4})
    board.submit("b", 5)
    for leaves in (leaves_first, not leaves_first):
        if leaves:
            board.call(RemoveMember, player="a")
            board.submit("a", 1, metrics={"wins": 1})
        clock.advance(days=3)
        deployment.call(Compact)
    for _ in deployment.lives():
        own = board.rank("a", details=True)
        assert (own.rank, own.score, own.metrics, own.attempts_left) == (2, 1, {"wins": 1}, 3)
        assert board.rank("a", window="daily", period=DAY).score == (1 if leaves_first else 10)


def test_a_disqualified_player_is_off_that_board_only(deployment, clock):
    """Case 42."""
    contest, other = deployment.board(windows=["daily", "all"]), deployment.board("other", windows=["daily"])
    for board in (contest, other):
        board.submit_each(a=9, b=5)
    clock.advance(days=1)
    assert result(contest, period=DAY) == (0, [("a", 9), ("b", 5)])
    for _ in range(2):
        member = contest.call(SetMember, player="a", disqualified=True, reason="copied")
    assert (member.joined, member.disqualified) == (None, True)
    contest.call(RemoveMember, player="a")
    assert contest.submit("a", 7).standings == {}
    for _ in deployment.lives():
        assert result(contest, period=DAY) == (1, [("b", 5)])
        assert (contest.rows(), contest.rows(window="all")) == ([], [(1, "b", 5)])
        assert result(other, period=DAY) == (0, [("a", 9), ("b", 5)])
        assert (members(contest), members(contest, disqualified=True)) == ([], ["a"])
    contest.call(SetMember, player="a", disqualified=False)
    assert result(contest, period=DAY) == (2, [("a", 9), ("b", 5)])
    assert contest.rows(window="all") == [(1, "a", 7), (2, "b", 5)]
    trail = deployment.call(GetAudit, player="a").entries
    assert [(each.action, each.reason) for each in trail] == [("reinstate", None), ("disqualify", "copied")]
    deployment.call(Verify)


@only_sqlite
def test_compaction_keeps_a_disqualified_player_who_would_make_its_cut(deployment, clock):
    board = deployment.board(windows=["daily"], retain_days=1, history=2)
    board.submit_each(a=9, b=8, c=7, d=6, e=5)
    for player in "ae":
        board.call(SetMember, player=player, disqualified=True)
    clock.advance(days=3)
    deployment.call(Compact)
    assert result(board, period=DAY) == (0, [("b", 8), ("c", 7)])
    for player in "ae":
        board.call(SetMember, player=player, disqualified=False)
    for _ in deployment.lives():
        assert result(board, period=DAY) == (1, [("a", 9), ("b", 8), ("c", 7)])


@only_sqlite
def test_nobody_is_made_by_a_removal_or_a_disqualification(deployment):
    board = deployment.board()
    board.call(RemoveMember, player="ghost")
    with refused("player_not_found"):
        board.call(SetMember, player="ghost", disqualified=True)
    assert deployment.token_of("ghost") is None


@only_sqlite
def test_a_board_that_an_import_replaces_keeps_its_roster(deployment):
    board = deployment.board(entry="members")
    for player in "ab":
        board.call(SetMember, player=player)
    board.call(SetMember, player="a", disqualified=True)
    board.load([{"player": "a", "score": 2, "id": "1"}, {"player": "b", "score": 1, "id": "1"}], replace=True)
    for _ in deployment.lives():
        assert (members(board), board.rows()) == (["a", "b"], [(1, "b", 1)])


@only_sqlite
def test_a_departure_dated_by_a_clock_that_leapt_applies_once_it_is_reset(deployment, clock):
    board = deployment.board(windows=["daily"])
    board.submit("a", 1)
    clock.advance(days=365)
    board.call(RemoveMember, player="a")
    assert board.rows(period=DAY) == [(1, "a", 1)]
    clock.advance(days=-365)
    deployment.call(ResetClock)
    for _ in deployment.lives():
        assert board.rows(period=DAY) == []
