"""One server compacts a shared ledger under another, which must never answer from what is left half read."""

import io

import pytest

import laurels
from laurels.api.reports import Void
from laurels.api.upkeep import Backup, Compact, Verify
from laurels.store.history.history import History
from tests.databases import sql
from tests.deployment import Board, Deployment, refused

pytestmark = pytest.mark.usefixtures("tiny")

TOTALS = [(1, "ada", 30), (2, "bo", 3)]


@pytest.fixture(params=["in memory", "sharded"])
def servers(request, tmp_path, clock, databases):
    ledger, index = (
        databases(),
        request.getfixturevalue("sharded_index") if request.param == "sharded" else None,
    )
    both = [Deployment(tmp_path / name, clock, ledger, index) for name in ("one", "other")]
    both[0].board(keep="sum", retain_days=1)
    yield [Board(each, "arena") for each in both]
    for each in both:
        each.close()


def play(board, clock, days):
    for day in days:
        board.submit_each(ada=10, bo=1)
        board.submit("cy", 99, id=f"cheat-{day}")
        board.call(Void, player="cy", id=f"cheat-{day}")
        clock.advance(days=1)


def compact(board, clock):
    clock.advance(days=2)
    assert board.deployment.call(Compact).reports


def test_a_server_that_fell_behind_a_sweep_catches_up(servers, clock):
    one, other = servers
    play(one, clock, [1])
    assert other.rows() == [(1, "ada", 10), (2, "bo", 1)]
    play(one, clock, [2, 3])
    compact(one, clock)
    assert other.rows() == TOTALS
    assert other.deployment.replica.reloads == 0
    other.deployment.call(Verify)


def test_a_server_whose_last_entry_was_removed_starts_afresh(servers, clock):
    one, other = servers
    play(one, clock, [1, 2])
    one.submit("ada", 10)
    assert other.rank("ada").score == 30
    one.submit("bo", 1)
    compact(one, clock)
    assert other.rows() == TOTALS
    assert other.deployment.replica.reloads == 1


def test_a_ranking_that_was_being_built_meanwhile_is_not_used(servers, clock, monkeypatch):
    one, other = servers
    play(one, clock, [1, 2, 3])
    other.deployment.replica.catch_up()
    scan = History.scan

    def compact_first(*arguments):
        monkeypatch.setattr(History, "scan", scan)
        compact(one, clock)
        return scan(*arguments)

    monkeypatch.setattr(History, "scan", compact_first)
    assert [(each.rank, each.player, each.score) for each in other.export()[1]] == TOTALS
    assert History.scan is scan
    assert other.rows() == TOTALS


def test_a_compacted_ledger_is_backed_up_whole_and_a_lost_row_is_still_named(servers, clock, tmp_path):
    one, _ = servers
    play(one, clock, [1, 2, 3])
    compact(one, clock)
    laurels.restore(io.BytesIO(b"".join(one.deployment.call(Backup))), tmp_path / "restored")
    with laurels.open(tmp_path / "restored", clock=clock) as db:
        assert [(each.rank, each.player, each.score) for each in db.board("arena").top().entries] == TOTALS
    sql(one.deployment.ledger, "DELETE FROM laurels.log WHERE stream = -2")
    with refused("corrupt_ledger", "lacks entry"):
        one.deployment.call(Verify)
