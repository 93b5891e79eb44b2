"""The rule `freeze_at`, on every back end. tests/server/test_freeze.py walks the routes."""

from datetime import timedelta

import pytest

from laurels.api.members import SetMember
from laurels.api.players import ErasePlayer
from laurels.api.reports import Void
from laurels.api.standings import ListPeriods, Top
from laurels.api.upkeep import Compact, Verify
from laurels.index.memory.ranking import Ranking
from laurels.rules.viewers import STRANGER
from tests.deployment import refused

only_sqlite = pytest.mark.parametrize("back_end", ["sqlite"])


def public(board, **fields):
    page = board.call(Top, STRANGER, **fields)
    return page.frozen, [(entry.player, entry.score) for entry in page.entries]


def test_the_public_view_is_fixed_and_the_admins_is_live(deployment, clock):
    """Case 43."""
    board = deployment.board(keep="sum", freeze_at="2026-03-04T13:00:00Z")
    board.submit_each(a=5, b=4)
    assert public(board) == (False, [("a", 5), ("b", 4)])
    clock.advance(hours=1)
    reply = board.submit("b", 10, id="late", at="2026-03-04T12:30:00Z")
    assert (reply.standings["all"].rank, reply.standings["all"].frozen) == (1, False)
    board.submit_each(c=1)
    for _ in deployment.lives():
        assert public(board) == (True, [("a", 5), ("b", 4)])
        assert board.rank("b", deployment.token_of("b")).frozen
        assert board.rows() == [(1, "b", 14), (2, "a", 5), (3, "c", 1)]
    board.call(Void, player="b", id="late")
    assert public(board) == (True, [("a", 5), ("b", 4)])
    deployment.call(Verify)
    board.set(freeze_at=None)
    assert public(board) == (False, [("a", 5), ("b", 4), ("c", 1)])


def test_bans_privacy_and_erasure_apply_under_a_freeze(deployment, clock):
    board = deployment.board()
    board.submit_each(a=6, b=5, c=4, d=3, e=2)
    clock.advance(seconds=1)
    board.set(freeze_at=clock())
    assert len(public(board)[1]) == 5
    deployment.set_player("a", banned=True)
    deployment.set_player("b", visibility="private")
    deployment.call(ErasePlayer, player="c")
    board.call(SetMember, player="d", disqualified=True)
    deployment.set_player("e", visibility="anonymous")
    assert public(board) == (True, [(None, 2)])


@only_sqlite
def test_compaction_waits_for_a_freeze_and_limits_how_early_one_can_be(deployment, clock):
    board = deployment.board(keep="sum", retain_days=1, freeze_at="2026-03-04T13:00")
    for _ in range(2):
        board.submit("a", 1)
        clock.advance(days=3)
    assert deployment.call(Compact).reports == 0
    assert public(board) == (True, [("a", 1)])
    board.set(freeze_at=None)
    assert deployment.call(Compact).reports == 2
    with refused("compacted", "2026-03-07T12:00:00Z"):
        board.set(freeze_at="2026-03-06")
    with refused("invalid_time", "freeze_at"):
        board.set(freeze_at="soon")


@only_sqlite
def test_a_season_is_not_listed_for_a_report_that_is_hidden(deployment, clock):
    board = deployment.board(schedule={"cron": "0 * * * *", "hours": 1}, freeze_at="2026-03-04T13:30")
    for _ in range(3):
        board.submit("a", 1)
        clock.advance(minutes=95)
    assert [each.period for each in board.call(ListPeriods, STRANGER).periods] == ["2026-03-04T12:00"]


def test_now_is_the_servers_time_and_a_retry_keeps_the_first(deployment, clock):
    board = deployment.board(freeze_at="2030-01-01")
    board.submit("early", 1)
    clock.advance(seconds=1)
    first = board.set(freeze_at="now").freeze_at
    board.submit("later", 2)
    clock.advance(seconds=1)
    assert board.set(freeze_at="now").freeze_at == first
    assert board.rows(viewer=STRANGER) == [(1, "early", 1)]


@only_sqlite
@pytest.mark.parametrize("saved_after_the_freeze", [False, True])
def test_a_freeze_starts_from_a_saved_ranking_only_if_that_is_older(
    tiny, deployment, clock, monkeypatch, saved_after_the_freeze
):
    board = deployment.board()
    board.submit_each(**{f"p{score}": score for score in range(100)})
    assert board.rows(limit=1) == [(1, "p99", 99)]
    freeze_at = clock() + timedelta(hours=1)
    clock.advance(hours=1 if saved_after_the_freeze else 0.5)
    board.submit("second", 100)
    deployment.close()
    deployment.open()
    clock.advance(hours=1)
    board.submit("third", 101)
    folded, add = [], Ranking.add
    monkeypatch.setattr(Ranking, "add", lambda *given: folded.append(len(given[1])) or add(*given))
    board.set(freeze_at=freeze_at)
    assert public(board, limit=1) == (True, [("p99", 99) if saved_after_the_freeze else ("second", 100)])
    assert sum(folded) == (100 if saved_after_the_freeze else 0)
