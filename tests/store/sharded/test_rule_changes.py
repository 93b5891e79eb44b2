"""Every server reads the old ranking until the one under the new rules is ready."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from laurels.api.players import ErasePlayer
from laurels.index import tuning
from laurels.store.rankings.build import Build
from laurels.store.rankings.sharded.prefill import Prefill
from tests.deployment import Board
from tests.programs import running_redis
from tests.store.sharded.shards import contents, rankings

SCORES = {f"p{number}": number for number in range(30)}


@pytest.mark.parametrize(
    ("change", "best"),
    [({"order": "asc", "rewrite": True}, (1, "p0", 0)), ({"segments": ["team"]}, (1, "late", 99))],
)
def test_no_read_is_refused_during_or_after_a_change_of_rules(
    tiny, servers, sharded_index, redis_cluster, clock, monkeypatch, change, best
):
    one, other = servers(sharded_index), servers(sharded_index)
    boards = [one.board(windows=["all", "daily"]), Board(other, "arena")]
    boards[0].submit_each(**SCORES, forgotten=5)
    assert boards[1].rows(window="daily", limit=1) == [(1, "p29", 29)]
    clock.advance(days=1)
    is_building, go_on, advance = threading.Event(), threading.Event(), Build.advance

    def stall_in_the_second_slice(build, through):
        if build._players.number:
            is_building.set()
            assert go_on.wait(60)
        advance(build, through)

    boards[0].submit("p1", 1)
    monkeypatch.setattr(Build, "advance", stall_in_the_second_slice)
    with ThreadPoolExecutor() as threads:
        try:
            before, changing = rankings(redis_cluster), threads.submit(boards[0].set, **change)
            assert is_building.wait(60)
            assert boards[1].submit("late", 99).standings["all"].rank == 1
            other.call(ErasePlayer, player="forgotten")
            for server, board in zip((one, other), boards, strict=True):
                clock.advance(minutes=10)
                server.housekeeper.run_round()
                assert board.rows(limit=1) == [(1, "late", 99)]
            assert rankings(redis_cluster) > before
        finally:
            go_on.set()
        changing.result()
    monkeypatch.setattr(tuning, "REFILL_PATIENCE_SECONDS", 0)
    monkeypatch.delattr(Build, "advance")
    for board in boards:
        assert board.rows(limit=1) == [best]
        assert len(board.rows(window="daily", period="previous", limit=100)) == len(SCORES) + 1
    clock.advance(minutes=10)
    other.housekeeper.run_round()
    assert not rankings(redis_cluster) & before and "forgotten" not in contents(redis_cluster)


def test_a_batch_waits_for_shards_that_replay_a_backlog_under_the_next_rules(
    tiny, servers, sharded_index, monkeypatch
):
    arena = servers(sharded_index).board()
    arena.submit_each(**SCORES)
    backlog = {f"q{number}": 100 + number for number in range(10 * tuning.SHARD_STEP)}
    is_replaying, go_on, refill, step = threading.Event(), threading.Event(), Prefill._refill, Prefill._step

    def refill_during_writes(*arguments):
        refill(*arguments)
        arena.submit_each(**backlog)
        time.sleep(0.3)

    def stall_in_the_background(*arguments):
        if threading.current_thread().name.startswith("laurels-refill"):
            is_replaying.set()
            assert go_on.wait(60)
        return step(*arguments)

    monkeypatch.setattr(tuning, "REFILL_PATIENCE_SECONDS", 60)
    monkeypatch.setattr(Prefill, "_refill", refill_during_writes)
    monkeypatch.setattr(Prefill, "_step", stall_in_the_background)
    with ThreadPoolExecutor() as threads:
        try:
            changing = threads.submit(arena.set, order="asc", rewrite=True)
            assert is_replaying.wait(60)
            batch = threads.submit(arena.submit_each, late=-1)
            assert arena.submit("single", 1000).standings["all"].rank == 1
            assert not wait([batch], 0.3).done
        finally:
            go_on.set()
        changing.result(), batch.result()
    assert arena.rows(limit=1) == [(1, "late", -1)]


def test_a_batch_leaves_no_backlog_in_shards_that_are_being_read(tiny, servers, sharded_index, monkeypatch):
    arena = servers(sharded_index).board()
    arena.submit("first", 1000)
    arena.submit_each(**{f"p{number}": number for number in range(10 * tuning.SHARD_STEP)})
    monkeypatch.setattr(tuning, "REFILL_PATIENCE_SECONDS", 0)
    assert arena.rank("first").rank == 1


def test_a_change_of_grace_refills_the_open_periods_before_it_is_committed(
    tiny, servers, sharded_index, monkeypatch
):
    arena = servers(sharded_index).board(windows=["daily"])
    arena.submit_each(**SCORES)
    arena.set(grace=7)
    monkeypatch.setattr(tuning, "REFILL_PATIENCE_SECONDS", 0)
    monkeypatch.delattr(Build, "advance")
    assert arena.rows(limit=1) == [(1, "p29", 29)]


def test_the_rules_change_while_the_index_is_down(tiny, servers):
    with running_redis() as program:
        arena = servers(program.url).board()
        arena.submit_each(**SCORES)
    assert arena.set(order="asc", rewrite=True).order == "asc"
