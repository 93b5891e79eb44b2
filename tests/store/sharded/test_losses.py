"""A shard that is lost, stale or from another history is noticed, and refilled from the ledger."""

import shutil
import threading
from contextlib import closing

import pytest
from redis.crc import key_slot

from laurels.api.boards import Rebuild
from laurels.api.errors import Error
from laurels.api.reports import SubmitBatch
from laurels.api.standings import Segments
from laurels.index import tuning
from laurels.index.valkey.nodes import Nodes
from laurels.index.valkey.shards import Shards
from laurels.store.rankings.build import Build
from tests.deployment import Board, Deployment, refused
from tests.programs import running_redis, running_redis_cluster, wait_until
from tests.store.sharded.shards import client, copy_of, keys, move_slot, rankings

SCORES = {f"p{number}": number for number in range(30)}


def ranked(scores):
    return [
        (rank, player, scores[player]) for rank, player in enumerate(sorted(scores, key=scores.get)[::-1], 1)
    ]


@pytest.fixture
def arena(deployment):
    arena = deployment.board(segments=["team"])
    reports = [
        {"player": player, "score": score, "attrs": {"team": "red"}} for player, score in SCORES.items()
    ]
    arena.call(SubmitBatch, scores=reports)
    assert arena.rows(limit=100) == ranked(SCORES)
    return arena


@pytest.mark.parametrize("kind", ["head", "standings", "order", "totals", "*"])
def test_an_evicted_key_is_never_read_as_an_empty_one(arena, redis_cluster, kind):
    for primary in redis_cluster.primaries:
        node = client(primary)
        assert node.delete(*node.keys(f"*}}:{kind}"))
        assert arena.rows(limit=100) == ranked(SCORES)
        assert arena.rank("p0").rank == 30
        assert arena.call(Segments, attr="team").entries[0].score == sum(SCORES.values())


def test_a_shard_that_went_back_in_time_catches_up(arena, deployment, redis_cluster):
    put_back = copy_of(redis_cluster.primaries[1])
    later = {player: 100 - score for player, score in SCORES.items()}
    arena.submit_each(**later)
    deployment.set_player("p3", banned=True)
    del later["p3"]
    assert arena.rows(limit=100) == ranked(later)
    put_back()
    assert arena.rows(limit=100) == ranked(later)


@pytest.mark.parametrize("reports_since", [0, 1, 5])
def test_an_index_ahead_of_a_restored_ledger_is_not_believed(arena, deployment, tmp_path, reports_since):
    deployment.close()
    shutil.copy(deployment.folder / "ledger.db", tmp_path / "older.db")
    deployment.open()
    assert arena.submit("p0", 1000).standings["all"].rank == 1
    deployment.close()
    shutil.copy(tmp_path / "older.db", deployment.folder / "ledger.db")
    deployment.open()
    # The log comes to be shorter than the index's position, as long, or longer.
    for number in range(reports_since):
        arena.submit_each(p29=30 + number)
    assert arena.rows(limit=100) == ranked(SCORES | {"p29": 29 + reports_since})


def test_a_restart_uses_what_the_shards_hold(arena, deployment, monkeypatch):
    arena.submit_each(p0=50)
    deployment.delete_derived()
    monkeypatch.delattr(Build, "advance")
    assert arena.rows(limit=100) == ranked(SCORES | {"p0": 50})


def test_during_a_long_refill_reads_are_refused_and_reports_are_stored(arena, redis_cluster, monkeypatch):
    monkeypatch.setattr(tuning, "SAVED_REPORTS", 5)
    monkeypatch.setattr(tuning, "TRACED_ROWS", 5)
    monkeypatch.setattr(tuning, "REFILL_PATIENCE_SECONDS", 0.05)
    go_on, advance = threading.Event(), Build.advance
    monkeypatch.setattr(Build, "advance", lambda *arguments: go_on.wait(60) and advance(*arguments))
    client(redis_cluster.primaries[0]).flushall()
    try:
        with refused("unavailable", "being filled") as caught:
            arena.rank("p0")
        assert (caught.value.status, caught.value.retry_after_seconds) == (503, 1)
        reply = arena.submit("p0", 50)
        assert (reply.status, reply.standings) == ("counted", {})
    finally:
        go_on.set()
    monkeypatch.setattr(tuning, "REFILL_PATIENCE_SECONDS", 60)
    assert arena.rows(limit=100) == ranked(SCORES | {"p0": 50})


def test_a_refill_that_its_server_abandoned_is_taken_over(
    tiny, arena, deployment, redis_cluster, monkeypatch
):
    monkeypatch.setattr(tuning, "ABANDONED_REFILL_SECONDS", 0.1)
    client(redis_cluster.primaries[0]).flushall()
    write = Shards.write

    def die_after_writing(*arguments):
        write(*arguments)
        raise SystemError

    with monkeypatch.context() as patch, pytest.raises(SystemError):
        patch.setattr(Shards, "write", die_after_writing)
        arena.rows()
    deployment.crash()
    assert arena.rows(limit=100) == ranked(SCORES)


def test_housekeeping_refills_a_busy_board_before_anyone_reads_it(tiny, arena, deployment, redis_cluster):
    before = keys(redis_cluster, "order")
    client(redis_cluster.primaries[2]).flushall()
    deployment.housekeeper.run_round()
    assert keys(redis_cluster, "order") == before


def test_a_rebuild_mends_damage_that_keeps_the_sizes(arena, deployment, redis_cluster):
    node = client(redis_cluster.primaries[0])
    (key,) = node.keys("*:totals")
    for field in node.hkeys(key):
        node.hincrby(key, field, 7)
    deployment.call(Rebuild)
    assert arena.call(Segments, attr="team").entries[0].score == sum(SCORES.values())
    assert len(rankings(redis_cluster)) == 1


def test_a_full_or_silent_server_refuses_reads_but_no_report(tmp_path, clock):
    with running_redis() as program:
        deployment, node = (
            Deployment(tmp_path, clock, index=f"{program.url}?socket_timeout=0.5"),
            client(program),
        )
        try:
            arena = deployment.board()
            arena.submit_each(**SCORES)
            assert arena.rank("p29").rank == 1
            node.config_set("maxmemory", 1)
            assert arena.rank("p29").rank == 1
            assert arena.submit("p0", 50).status == "counted"
            with refused("unavailable", "out of memory"):
                arena.rank("p29")
            node.config_set("maxmemory", 0)
            node.client_pause(1500)
            assert arena.submit("p1", 60).status == "counted"
            with refused("unavailable", "Timeout"):
                arena.rank("p29")
            wait_until(lambda: Board(deployment, "arena").submit("p1", 0).standings, "the server to answer")
            assert arena.rows(limit=100) == ranked(SCORES | {"p0": 50, "p1": 60})
        finally:
            deployment.close()


def test_commands_follow_a_slot_that_is_half_moved_and_give_up_on_one_that_stays_split():
    with running_redis_cluster() as cluster, closing(Nodes(f"{cluster.url}?socket_timeout=0.3")) as nodes:
        slot, (source, target, _) = key_slot(b"b"), cluster.primaries
        nodes.run([(slot, (b"MSET", b"{b}1", 1, b"{b}2", 2))])
        both = []

        def read():
            assert nodes.run([(slot, (b"GET", b"{b}1")), (slot, (b"GET", b"{b}2"))]) == [b"1", b"2"]
            with closing(Nodes(f"{cluster.url}?socket_timeout=0.3")) as other:
                try:
                    both.append(other.run([(slot, (b"MGET", b"{b}1", b"{b}2"))])[0])
                except Error as error:
                    both.append(error.code if "still being moved" in error.detail else error)

        move_slot(cluster, slot, source, target, pause=read)
        read()
        assert both == [[b"1", b"2"], "unavailable", [b"1", b"2"], [b"1", b"2"]]
