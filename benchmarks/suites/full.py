"""The default deployment at full size, with a fifth of the players in the day, week and season."""

import random
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import psutil

from benchmarks.checks import SAMPLE, check_stored, expect
from benchmarks.fixtures import ARENA, BOARD, compiled, read_everything
from benchmarks.load import REPORT, Call, LoadFailed, http_load, seconds_taken
from benchmarks.population import (
    DAY,
    FOUR_WINDOWS,
    NOON,
    PLAYER_ID,
    SCORES,
    TODAY,
    Cohort,
    Population,
    player_id,
)
from benchmarks.run import Run, Settings
from benchmarks.servers import Ours, resident_bytes, running_laurels
from benchmarks.shifted import ShiftedClock
from benchmarks.steady import steady_load
from benchmarks.tables import FailedRow, Row, at_least, at_most, ratio_at_least

ACTIVE_SHARE = 5
RANK = Call(f"{ARENA}/players/<player>")
SUBMIT = Call(f"{ARENA}/scores", REPORT)

# The chosen players sent nothing after the import, so whoever reached their score since is behind them.
COUNT_AHEAD = """
WITH improved AS (SELECT player, max(score) AS score FROM sent GROUP BY player),
kept AS NOT MATERIALIZED (
    SELECT greatest(imported.score, improved.score) AS score,
           CASE WHEN improved.score > imported.score THEN 'infinity' ELSE imported."at" END AS reached
    FROM imported LEFT JOIN improved USING (player)
),
spread AS (SELECT score, count(*) AS players FROM kept GROUP BY score),
chosen AS (SELECT * FROM imported SEMI JOIN sample USING (player) ANTI JOIN improved USING (player))
SELECT player, score, 1
    + (SELECT coalesce(sum(players), 0) FROM spread WHERE spread.score > chosen.score)
    + (SELECT count(*) FROM kept WHERE kept.score = chosen.score AND reached < chosen."at")
FROM chosen
"""


def write_population(run: Run, players: int) -> Path:
    active = players // ACTIVE_SHARE
    before_the_season = Cohort(range(active, players), TODAY - 60 * DAY, TODAY - 30 * DAY)
    return Population(before_the_season, Cohort(range(active), TODAY, NOON)).write(run.folder())


def count_ranks(file: Path, players: int, sent: pl.DataFrame) -> list[tuple[str, int, int]]:
    """Some players with their all-time score and rank, after the file and the reports sent."""
    numbers = np.random.default_rng(5).integers(players, size=SAMPLE)
    with duckdb.connect() as counter:
        counter.read_parquet(str(file)).create_view("imported")
        counter.register("sent", sent.select(PLAYER_ID.alias("player"), "score"))
        counter.register("sample", pl.DataFrame({"player": map(player_id, numbers.tolist())}))
        counted = counter.execute(COUNT_AHEAD).fetchall()
    expect("some ranks were counted", bool(counted), True)
    return counted


def check_against(server: Ours, counted: list[tuple[str, int, int]]) -> None:
    for player, score, rank in counted:
        standing = server.get(f"{ARENA}/players/{player}")
        expect(f"the score and rank of {player}", (standing["score"], standing["rank"]), (score, rank))


class Traffic:
    """Every five requests from today's players are a rank, an around, a top and two submits."""

    def __init__(self, settings: Settings) -> None:
        generator, count = np.random.default_rng(6), settings.steady_rate * settings.steady_seconds
        self.numbers = generator.integers(settings.full // ACTIVE_SHARE, size=count)
        self.scores = generator.integers(SCORES, size=count)
        self.sent = pl.DataFrame({"number": self.numbers, "score": self.scores}).filter(
            np.arange(count) % 5 >= 3
        )

    def call(self, index: int) -> Call:
        player = player_id(self.numbers[index])
        match index % 5:
            case 0:
                return Call(f"{ARENA}/players/{player}")
            case 1:
                return Call(f"{ARENA}/players/{player}/around?window=weekly")
            case 2:
                return Call(f"{ARENA}/top?window=daily")
        return Call(SUBMIT.path, f'{{"player":"{player}","score":{self.scores[index]},"id":"{index:016d}"}}')


def peak_bytes(server: Ours, done: threading.Event) -> int:
    """The most that the server and the process that takes its snapshots held together."""
    parent, peak = psutil.Process(server.process.pid), 0
    while not (peak and done.is_set()):
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(member.memory_info().rss for member in [parent, *parent.children()]))
        done.wait(2)
    return peak


def latency_rows(settings: Settings, server: Ours, traffic: Traffic) -> list[Row | FailedRow]:
    name = f"{settings.steady_rate:,} requests/s for {settings.steady_seconds} s across midnight"
    try:
        latencies = steady_load(server, traffic.call, settings.steady_rate, settings.steady_seconds)
    except LoadFailed as failure:
        return [FailedRow(name, str(failure))]
    return [
        Row(f"{name}, p50 ms", np.median(latencies)),
        Row(f"{name}, p99 ms", np.percentile(latencies, 99), target=at_most(10)),
        Row(f"{name}, slowest ms", latencies.max(), target=at_most(100)),
    ]


def fixed_rate(
    settings: Settings, server: Ours, clock: ShiftedClock, traffic: Traffic, folder: Path
) -> Iterator[Row | FailedRow]:
    before, started, done = server.stored_reports(), time.time(), threading.Event()
    clock.set(TODAY + DAY - timedelta(seconds=settings.steady_seconds / 2))
    with ThreadPoolExecutor() as threads:
        peak = threads.submit(peak_bytes, server, done)
        try:
            rows = latency_rows(settings, server, traffic)
        finally:
            done.set()
    yield from rows
    check_stored(server.stored_reports() - before, len(traffic.sent), in_flight=0)
    saved = any(file.stat().st_mtime > started for file in folder.glob("index/*.snapshot"))
    yield Row("a snapshot was finished meanwhile (1 if so)", int(saved), target=at_least(1))
    yield Row("memory while serving, GB", resident_bytes(server.process) / 1e9, target=at_most(7))
    yield Row("peak memory with the snapshot's process, GB", peak.result() / 1e9, target=at_most(7))


def rebuild(server: Ours, players: int) -> Iterator[Row]:
    def rank(_: int) -> Call:
        return Call(f"{ARENA}/players/{player_id(random.randrange(players))}")

    with ThreadPoolExecutor() as threads:
        seconds, slowest_ms = threads.submit(seconds_taken, server.post, "/v1/rebuild"), 0.0
        while not (slowest_ms and seconds.done()):
            slowest_ms = max(slowest_ms, steady_load(server, rank, rate=1000, seconds=2).max())
    yield Row("rebuild from the ledger while serving 1,000 ranks/s, s", seconds.result(), target=at_most(300))
    yield Row("slowest of those ranks, ms", slowest_ms)


def throughput(settings: Settings, server: Ours, players: int) -> list[float]:
    """Ranks are of anyone, and submits are from the players who are in all four windows."""
    among = [(RANK, players), (SUBMIT, players // ACTIVE_SHARE)]
    return [http_load(settings, server, [call], count).rate for call, count in among]


def measure(run: Run) -> Iterator[Row | FailedRow]:
    run.shared(compiled)
    settings, players, folder = run.settings, run.settings.full, run.folder()
    file, traffic = write_population(run, players), Traffic(settings)
    imported, afterwards = (count_ranks(file, players, sent) for sent in (traffic.sent.clear(), traffic.sent))
    clock = ShiftedClock.starting(NOON, run.folder())

    with running_laurels(folder, clock=clock) as server:
        seconds = seconds_taken(lambda: server.import_scores(BOARD, file, **FOUR_WINDOWS))
        yield Row(f"import of {players:,} from Parquet, s", seconds, target=at_most(600))
        check_against(server, imported)
        yield Row("memory after the import, GB", resident_bytes(server.process) / 1e9, target=at_most(7))
        yield Row("disk after the import, GB", sum(file.stat().st_size for file in folder.rglob("*")) / 1e9)

    started = time.perf_counter()
    with running_laurels(folder, clock=clock) as server:
        yield Row("clean restart to ready, s", time.perf_counter() - started, target=at_most(10))
        check_against(server, imported)
        read_everything(run, server, players, FOUR_WINDOWS["windows"])
        yield from fixed_rate(settings, server, clock, traffic, folder)
        server.process.kill()

    started = time.perf_counter()
    with running_laurels(folder, clock=clock) as server:
        yield Row("restart to ready after `kill -9`, s", time.perf_counter() - started, target=at_most(10))
        check_against(server, afterwards)
        yield from rebuild(server, players)
        check_against(server, afterwards)
        at_full_size = throughput(settings, server, players)

    with running_laurels(run.folder(), clock=clock) as server:
        server.import_scores(BOARD, write_population(run, settings.players), **FOUR_WINDOWS)
        at_small_size = throughput(settings, server, settings.players)
    for name, ours, smaller in zip(["ranks", "submits"], at_full_size, at_small_size, strict=True):
        yield Row(
            f"HTTP {name}/s against our own at {settings.players:,}", ours, smaller, ratio_at_least(0.7)
        )
