"""Single requests, against FastAPI on two workers with a sorted set and a PostgreSQL ledger."""

import random
import statistics
import subprocess
from collections.abc import Iterator
from contextlib import closing
from functools import partial

import apsw
import msgspec
import polars as pl

import laurels
from benchmarks.checks import check_entries, check_ranks, entries, expect, sample
from benchmarks.fixtures import ARENA, BOARD, arena, compiled, large, loaded_peer
from benchmarks.load import REPORT, Call, calls_a_second, http_load, seconds_taken
from benchmarks.peer.stores import connect
from benchmarks.population import SCORES, player_id, random_ids
from benchmarks.run import Run
from benchmarks.servers import ENVIRONMENT, LAURELS, Server, running_laurels
from benchmarks.tables import Row, at_most, ratio_at_least, ratio_at_most

SPAN = 10
RANK = Call(f"{ARENA}/players/<player>")
TOP = Call(f"{ARENA}/top?limit=100")
AROUND = Call(f"{ARENA}/players/<player>/around?span={SPAN}")
SUBMIT = Call(f"{ARENA}/scores", REPORT)


def check_reads(server: Server, standings: pl.DataFrame) -> None:
    check_ranks(lambda player: server.get(RANK.path.replace("<player>", player)), standings)
    check_entries("the top", server.get(TOP.path)["entries"], entries(standings.head(100)))
    for entry in sample(standings):
        page = server.get(AROUND.path.replace("<player>", entry["player"]))
        near = pl.col("rank").is_between(max(1, entry["rank"] - SPAN), entry["rank"] + SPAN)
        check_entries("around", page["entries"], entries(standings.filter(near)))


def check_submit(server: Server) -> None:
    report = {"player": player_id(0), "score": SCORES, "id": "record"}
    for status in ("counted", "duplicate"):
        reply = server.post(SUBMIT.path, report)
        expect("a new record", (reply["status"], reply["standings"]["all"]["rank"]), (status, 1))
    expect("the leader", server.get(TOP.path)["entries"][0]["player"], report["player"])


def command_seconds(run: Run, *arguments: object) -> float:
    command = partial(subprocess.check_output, [*LAURELS, *map(str, arguments)], env=ENVIRONMENT)
    return statistics.median(seconds_taken(command) for _ in range(run.settings.seconds))


def commits_a_second(run: Run) -> float:
    """With the ledger's own durability, on the same disk."""
    with closing(apsw.Connection(str(run.folder() / "bare.db"))) as database:
        database.pragma("journal_mode", "wal")
        database.execute("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; CREATE TABLE log (entry BLOB)")
        return calls_a_second(
            run.settings, partial(database.execute, "INSERT INTO log VALUES (?)"), [(bytes(100),)]
        )


def side_by_side(run: Run) -> Iterator[Row]:
    settings, data, folder = run.settings, run.shared(arena), run.folder()
    players = random_ids(settings.players, settings.players)
    with loaded_peer(run) as (peer, sets):

        def compare(name: str, call: Call, times: int) -> Iterator[Row]:
            # The peer goes first, since our submits can leave a snapshot running.
            theirs, ours = (http_load(settings, side, [call], settings.players) for side in (peer, server))
            yield Row(f"HTTP {name}, requests/s", ours.rate, theirs.rate, ratio_at_least(times))
            yield Row(
                f"HTTP {name}, p99 ms", ours.p99_ms, theirs.p99_ms, at_most(2) if call is RANK else None
            )

        with running_laurels(folder) as server:
            server.import_scores(BOARD, data.file)
            for side in (server, peer):
                check_reads(side, data.standings)
            yield from compare("rank", RANK, 12)
            yield from compare("top 100 (both sides share work among equal requests)", TOP, 3)
            yield from compare(f"around, {2 * SPAN + 1} entries", AROUND, 5)
            with laurels.connect(server.url, server.key) as database:
                rate = calls_a_second(settings, database.board(BOARD).rank, players)
            yield Row("`laurels.connect`, one rank at a time, µs", 1e6 / rate, target=at_most(150))
            yield Row("`laurels --help`, s", command_seconds(run, "--help"), target=at_most(0.3))
            top_seconds = command_seconds(run, "top", BOARD, "--data", folder)
            yield Row("`laurels top` through a server, s", top_seconds, target=at_most(0.5))

        with laurels.open(folder) as database, connect(sets) as client:
            board = database.board(BOARD)
            check_ranks(lambda player: msgspec.to_builtins(board.rank(player)), data.standings)
            ours = calls_a_second(settings, board.rank, players)
            theirs = calls_a_second(settings, lambda player: client.zrevrank(BOARD, player), players)
            yield Row("Python `rank()` against `ZREVRANK`, calls/s", ours, theirs, ratio_at_least(5))

        # Submits come last, because they change the standings that the other checks expect.
        with running_laurels(folder) as server:
            for side in (server, peer):
                check_submit(side)
            yield from compare("durable submit", SUBMIT, 10)

    with laurels.open(folder) as database:
        board = database.board(BOARD)
        ours = calls_a_second(
            settings, lambda player: board.submit(player, random.randrange(SCORES)), players
        )
    name = "Python `submit()` against a SQLite commit of one row, µs"
    yield Row(name, 1e6 / ours, 1e6 / commits_a_second(run), ratio_at_most(2))


def measure(run: Run) -> Iterator[Row]:
    run.shared(compiled)
    yield from side_by_side(run)
    loaded = run.shared(large)
    name = f"memory at {run.settings.large:,}, one window, bytes a player"
    yield Row(name, loaded.our_bytes, loaded.redis_bytes, at_most(60))
