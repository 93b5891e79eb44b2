"""A server with a sharded index refills, exports and digests a large board, under a limit on its memory."""

import re
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl

from benchmarks.checks import check_ranks, expect
from benchmarks.fixtures import ARENA, BOARD, Arena, compiled
from benchmarks.population import PLAYER_ID, Population
from benchmarks.receiver import running_receiver
from benchmarks.run import Run
from benchmarks.servers import Ours, running_laurels
from benchmarks.suites.core import TOP
from benchmarks.suites.digests import DIGEST, finish
from benchmarks.suites.sharded import bytes_in_use
from benchmarks.tables import Row, at_most
from tests.programs import running_redis_cluster

CAP_MB = 1000


def peak_mb(server: Ours) -> float:
    """Since the server started, mapped files included. Linux only."""
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


def measure(run: Run) -> Iterator[Row]:
    run.shared(compiled)
    players, folder, exported = run.settings.large, run.folder(), run.folder() / "standings.csv"
    data = Arena.of(Population.one_a_second(players), run)
    with running_laurels(folder) as server:
        server.import_scores(BOARD, data.file)

    def refill() -> None:
        while not server.http.get(TOP.path).is_success:
            time.sleep(0.5)
        check_ranks(lambda player: server.get(f"{ARENA}/players/{player}"), data.standings)

    def export() -> None:
        with server.http.stream("GET", f"{ARENA}/export?format=csv") as reply, exported.open("wb") as file:
            file.writelines(reply.raise_for_status().iter_bytes())
        columns = "rank", PLAYER_ID.alias("player"), "score"
        found, expected = (
            pl.read_csv(exported, columns=["rank", "player", "score"]),
            data.standings.select(columns),
        )
        expect("whether the export is right", found.equals(expected), True)

    def digest() -> None:
        channel = {"type": "webhook", "url": receiver.url, "secret": receiver.secret}
        server.request("PUT", DIGEST, json={"board": BOARD, "text": "Number {rank}.", "channel": channel})
        expect("the messages sent", finish(server, server.post(f"{DIGEST}/runs", {})["id"]), players)
        ranks = data.standings.sort("number")["rank"]
        for message in receiver.take_tally()["sample"]:
            expect("a rank", message["rank"], ranks[int(message["player"].removeprefix("user"))])

    jobs: list[Callable[[], None]] = [refill, export, digest]
    with (
        running_redis_cluster(3, node_timeout_seconds=60) as cluster,
        running_receiver() as receiver,
        running_laurels(folder, f"--index={cluster.url}", cap_bytes=CAP_MB * 10**6) as server,
    ):
        for job in jobs:
            began = time.monotonic()
            job()
            yield Row(f"{job.__name__}, standings/s", players / (time.monotonic() - began))
            yield Row(f"peak MB after the {job.__name__}", peak_mb(server), target=at_most(CAP_MB))
        yield Row("bytes a standing in the shards", bytes_in_use(cluster) / players, target=at_most(180))
