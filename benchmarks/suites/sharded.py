"""A PostgreSQL ledger and a Redis Cluster index, against the peer service on the same PostgreSQL."""

from collections.abc import Iterator
from contextlib import contextmanager

import psutil
import psycopg
import redis

from benchmarks.checks import check_ranks
from benchmarks.fixtures import BOARD, arena, compiled, loaded_peer
from benchmarks.load import Call, http_load, seconds_taken
from benchmarks.run import Run
from benchmarks.servers import Ours, running_laurels
from benchmarks.suites.core import AROUND, RANK, SUBMIT, TOP, check_reads, check_submit
from benchmarks.tables import Row, at_least, at_most, ratio_at_least
from tests.programs import Cluster, running_redis_cluster, wait_until

SHARDS = (1, 3, 8)
JUDGED_SHARDS = 3
APPROX = Call(f"{RANK.path}?approx=true")


def summed(cluster: Cluster, *fields: str) -> float:
    """Of INFO, over all shards."""
    total = 0.0
    for primary in cluster.primaries:
        with redis.Redis.from_url(primary.url) as client:
            info = client.info()
        total += sum(info[field] for field in fields)
    return total


def bytes_in_use(cluster: Cluster) -> float:
    """Beyond what the shards use at start-up."""
    return summed(cluster, "used_memory") - summed(cluster, "used_memory_startup")


def cpu_seconds(server: Ours) -> float:
    return sum(psutil.Process(server.process.pid).cpu_times()[:2])


def refill(server: Ours, cluster: Cluster) -> None:
    for primary in cluster.primaries:
        with redis.Redis.from_url(primary.url) as client:
            client.flushall(asynchronous=True)
    wait_until(lambda: server.http.get(TOP.path).is_success, "the refill", seconds=3600)


@contextmanager
def loaded(run: Run, postgres_url: str, shards: int) -> Iterator[tuple[Ours, Cluster]]:
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE shards_{shards}")
    ledger = f"--ledger={postgres_url.removesuffix('postgres')}shards_{shards}"
    # A busy node must not be taken for a dead one.
    with (
        running_redis_cluster(shards, node_timeout_seconds=60) as cluster,
        running_laurels(run.folder(), ledger, f"--index={cluster.url}") as server,
    ):
        server.import_scores(BOARD, run.shared(arena).file)
        yield server, cluster


def measure(run: Run) -> Iterator[Row]:
    run.shared(compiled)
    settings, data, players = run.settings, run.shared(arena), run.settings.players
    with loaded_peer(run) as (peer, _):
        check_reads(peer, data.standings)
        theirs = {RANK: http_load(settings, peer, [RANK], players).rate}
        check_submit(peer)
        theirs[SUBMIT] = http_load(settings, peer, [SUBMIT], players).rate
        targets = {RANK: ratio_at_least(4), SUBMIT: ratio_at_least(2.5)}
        for shards in SHARDS:
            with loaded(run, peer.ledger.url, shards) as (server, cluster):
                judged, name = shards == JUDGED_SHARDS, f"{shards} shard{'s' * (shards > 1)}"
                check_reads(server, data.standings)
                size = bytes_in_use(cluster) / players
                yield Row(
                    f"{name}: bytes a player in the shards", size, target=at_most(180) if judged else None
                )
                rate = players / seconds_taken(refill, server, cluster)
                check_ranks(lambda player: server.get(RANK.path.replace("<player>", player)), data.standings)
                yield Row(f"{name}: refill, standings/s", rate, target=at_least(200_000) if judged else None)
                # Submits come last, because they change the standings that the reads are checked against.
                for what, call, connections in [
                    ("exact rank", RANK, None),
                    ("approximate rank", APPROX, None),
                    # Few connections, since a queue of pages that stays late is refused.
                    ("around, two at a time", AROUND, 2),
                    ("100 from the middle, one at a time", Call(f"{TOP.path}&offset={players // 2}"), 1),
                    ("durable submit", SUBMIT, None),
                ]:
                    if call is SUBMIT:
                        check_submit(server)
                    before = summed(cluster, "used_cpu_user", "used_cpu_sys")
                    servers_before = cpu_seconds(server)
                    ours = http_load(settings, server, [call], players, connections)
                    spent = summed(cluster, "used_cpu_user", "used_cpu_sys") - before
                    target = targets.get(call) if judged else None
                    yield Row(f"{name}: {what}, requests/s", ours.rate, theirs.get(call), target)
                    requests = ours.rate * (settings.warm_up + settings.seconds)
                    yield Row(f"{name}: {what}, µs of the shards' CPU each", 1e6 * spent / requests)
                    spent = cpu_seconds(server) - servers_before
                    yield Row(f"{name}: {what}, µs of the server's CPU each", 1e6 * spent / requests)
