"""The default deployment at full size, with a fifth of the players in the day, week and season."""

import os
import random
import shutil
import threading
import time
import traceback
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
from benchmarks.load import REPORT, Call, LoadFailed, http_load, seconds_taken, wrk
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
from benchmarks.servers import Ours, running_laurels
from benchmarks.shifted import ShiftedClock
from benchmarks.steady import offered_load, steady_load
from benchmarks.tables import FailedRow, Row, at_least, at_most, ratio_at_least

ACTIVE_SHARE = 5
KEPT_PARTS = ("prepare", "steady")
# Reading a process's memory holds up its allocations, so it is done no more often than a snapshot needs.
WATCH_SECONDS = 1
NEARLY_SAVED = 0.9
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


Rows = Iterator[Row | FailedRow]


def population(players: int) -> Population:
    active = players // ACTIVE_SHARE
    before_the_season = Cohort(range(active, players), TODAY - 60 * DAY, TODAY - 30 * DAY)
    return Population(before_the_season, Cohort(range(active), TODAY, NOON))


def count_ranks(file: Path, players: int, sent: pl.DataFrame) -> list[tuple[str, int, int]]:
    """Some players with their all-time score and rank, after the file and the reports sent."""
    numbers = np.random.default_rng(5).integers(players, size=SAMPLE)
    with duckdb.connect(config={"memory_limit": "4GB", "temp_directory": str(file.parent)}) as counter:
        counter.read_parquet(str(file)).create_view("imported")
        counter.register("sent", sent.select(PLAYER_ID.alias("player"), "score"))
        counter.register("sample", pl.DataFrame({"player": map(player_id, numbers.tolist())}))
        counted = counter.execute(COUNT_AHEAD).fetchall()
    expect("some ranks were counted", bool(counted), True)
    return counted


def checked(when: str, server: Ours, counted: list[tuple[str, int, int]]) -> Rows:
    standings = [server.get(f"{ARENA}/players/{player}") for player, _, _ in counted]
    found = [(each["player"], each["score"], each["rank"]) for each in standings]
    name = f"ranks that equal DuckDB's count {when}"
    wrong = [(ours, theirs) for ours, theirs in zip(found, counted, strict=True) if ours != theirs]
    yield FailedRow(name, f"ours and DuckDB's: {wrong[:3]}") if wrong else Row(name, len(found))


def attempt(name: str, rows: Rows) -> Rows:
    """A run is long, so one measurement that fails must not cost those after it."""
    try:
        yield from rows
    except Exception as error:
        traceback.print_exc()
        yield FailedRow(name, repr(error))


class Traffic:
    """Every five requests from today's players are a rank, an around, a top and two submits."""

    def __init__(self, settings: Settings) -> None:
        generator, count = np.random.default_rng(6), settings.steady_rate * settings.steady_seconds
        self.numbers = generator.integers(settings.full // ACTIVE_SHARE, size=count)
        self.scores = generator.integers(SCORES, size=count)
        self.is_submit = np.arange(count) % 5 >= 3
        self.accepted = np.zeros(count, bool)

    @property
    def sent(self) -> pl.DataFrame:
        reports = pl.DataFrame({"number": self.numbers, "score": self.scores})
        return reports.filter(self.is_submit & self.accepted)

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


def memory_gb(server: Ours) -> float:
    """The proportional set size of the server and all its descendants, mapped files included."""
    parent, total = psutil.Process(server.process.pid), 0
    for member in [parent, *parent.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += member.memory_full_info().pss
    return total / 1e9


class Watch:
    """Samples a server's memory, and what it is doing to its snapshot, until it is left."""

    def __init__(self, server: Ours, folder: Path) -> None:
        self.server, self.index = server, folder / "index"
        self.peak_gb = 0.0
        self.saving_at: list[float] = []
        self.versions: set[float] = set()
        self._left = threading.Event()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self) -> "Watch":
        self._sample()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._left.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._left.wait(WATCH_SECONDS):
            self._sample()

    def _sample(self) -> None:
        self.peak_gb = max(self.peak_gb, memory_gb(self.server))
        self.versions.add(max((each.stat().st_mtime for each in self.index.glob("*.snapshot")), default=0))
        if [*self.index.glob("*.partial"), *self.index.glob("rankings/*/*.partial")]:
            self.saving_at.append(time.perf_counter())


def fixed_rate(settings: Settings, server: Ours, clock: ShiftedClock, traffic: Traffic, folder: Path) -> Rows:
    rate, seconds, before = settings.steady_rate, settings.steady_seconds, server.stored_reports()
    clock.set(TODAY + DAY - timedelta(seconds=seconds / 2))
    first_day = server.get(f"{ARENA}/top?window=daily")["period"]
    with Watch(server, folder) as watch:
        schedule = offered_load(server, traffic.call, rate, seconds)
    traffic.accepted, latencies = schedule.statuses < 300, schedule.latencies_ms
    name, due = f"{rate:,} requests/s for {seconds} s", np.arange(len(latencies)) / rate
    yield Row(f"{name}, p50 ms", np.median(latencies))
    yield Row(f"{name}, p99 ms", np.percentile(latencies, 99), target=at_most(5))
    yield Row(f"{name}, slowest ms", latencies.max(), target=at_most(100))
    yield Row("the slowest came this many s into the load", due[latencies.argmax()])
    yield Row("requests refused", np.count_nonzero(~traffic.accepted), target=at_most(0))
    new_day = server.get(f"{ARENA}/top?window=daily")["period"] != first_day
    yield Row("midnights crossed", int(new_day), target=at_least(1))
    yield Row("slowest within 5 s of midnight, ms", latencies[abs(due - seconds / 2) < 5].max())
    yield Row("snapshots finished meanwhile", len(watch.versions) - 1, target=at_least(1))
    saving = np.isin(due.astype(int), (np.array(watch.saving_at) - schedule.started).astype(int))
    if saving.any():
        yield Row("seconds in which a snapshot was being written", np.count_nonzero(saving) / rate)
        yield Row("p99 in those seconds, ms", np.percentile(latencies[saving], 99))
    yield Row("peak memory while serving, snapshots included, GB", watch.peak_gb, target=at_most(7))
    mapped = psutil.Process(server.process.pid).memory_info().shared
    yield Row("of which at the end was mapped files, which the system may take back, GB", mapped / 1e9)
    check_stored(server.stored_reports() - before, len(traffic.sent), in_flight=0)


def rebuild(server: Ours, players: int) -> Iterator[Row]:
    def rank(_: int) -> Call:
        return Call(f"{ARENA}/players/{player_id(random.randrange(players))}")

    with ThreadPoolExecutor() as threads:
        seconds, slowest_ms = threads.submit(seconds_taken, server.post, "/v1/rebuild"), 0.0
        while not (slowest_ms and seconds.done()):
            slowest_ms = max(slowest_ms, steady_load(server, rank, rate=1000, seconds=2).max())
    yield Row("rebuild from the ledger while serving 1,000 ranks/s, s", seconds.result(), target=at_most(300))
    yield Row("slowest of those ranks, ms", slowest_ms)


def wait_until_idle(server: Ours) -> None:
    """An import or a rebuild is followed by a snapshot, within about half a minute."""
    process, busy_until = psutil.Process(server.process.pid), time.monotonic() + 35
    while process.cpu_percent(interval=2) > 10 or time.monotonic() < busy_until:
        pass


def throughput(settings: Settings, server: Ours, players: int) -> list[float]:
    """Ranks are of anyone, and submits are from the players who are in all four windows."""
    wait_until_idle(server)
    among = [(RANK, players), (SUBMIT, players // ACTIVE_SHARE)]
    return [http_load(settings, server, [call], count).rate for call, count in among]


def against_small(run: Run, server: Ours, clock: ShiftedClock) -> Rows:
    settings = run.settings
    at_full_size = throughput(settings, server, settings.full)
    server.process.kill()  # So that nothing that it does next slows the small one.
    with running_laurels(run.folder(), clock=clock) as small:
        small.import_scores(BOARD, population(settings.players).write(run.folder()), **FOUR_WINDOWS)
        at_small_size = throughput(settings, small, settings.players)
    for name, ours, smaller in zip(["ranks", "submits"], at_full_size, at_small_size, strict=True):
        yield Row(
            f"HTTP {name}/s against our own at {settings.players:,}", ours, smaller, ratio_at_least(0.7)
        )


def is_nearly_saved(index: Path) -> bool:
    """Whether a new snapshot is about to replace the last one."""
    with suppress(FileNotFoundError):
        last = max(each.stat().st_size for each in index.glob("*.snapshot"))
        return any(each.stat().st_size > NEARLY_SAVED * last for each in index.glob("*.partial"))
    return False


def longest_backlog(settings: Settings, folder: Path, clock: ShiftedClock) -> Rows:
    """Submits at full speed, and kills the server just before its next snapshot would have been whole."""
    with running_laurels(folder, clock=clock) as server:
        before, deadline = server.stored_reports(), time.monotonic() + settings.steady_seconds
        while not is_nearly_saved(folder / "index") and time.monotonic() < deadline:
            wrk(server, [SUBMIT], settings.full // ACTIVE_SHARE, 1, settings.connections)
        stored = server.stored_reports()
        server.process.kill()
    yield Row("reports sent at full speed before a second `kill -9`", stored - before)
    started = time.perf_counter()
    with running_laurels(folder, clock=clock) as server:
        yield Row("restart to ready at that backlog, s", time.perf_counter() - started, target=at_most(10))
        check_stored(server.stored_reports(), stored, in_flight=settings.connections)


def written(settings: Settings, folder: Path) -> Path:
    """Writes the players as Parquet for DuckDB, and returns them in the format to import."""
    everyone = population(settings.full)
    files = {format: everyone.write(folder, format) for format in {"parquet", settings.full_format}}
    return files[settings.full_format]


def restarts_and_load(run: Run, folder: Path, parquet: Path, clock: ShiftedClock, *, goes_on: bool) -> Rows:
    settings, players, traffic = run.settings, run.settings.full, Traffic(run.settings)
    counted, started = count_ranks(parquet, players, traffic.sent), time.perf_counter()
    with running_laurels(folder, clock=clock) as server:
        yield Row("clean restart to ready, s", time.perf_counter() - started, target=at_most(10))
        yield from checked("after the restart", server, counted)
        with suppress(LoadFailed):  # It is there to touch memory, and measures nothing.
            read_everything(run, server, players, FOUR_WINDOWS["windows"])
        yield from attempt("load at a fixed rate", fixed_rate(settings, server, clock, traffic, folder))
        server.process.kill()
    if saved := [each.stat().st_mtime for each in folder.glob("index/*.snapshot")]:
        yield Row("age of the snapshot at the `kill -9`, s", time.time() - max(saved))

    started = time.perf_counter()
    with running_laurels(folder, clock=clock) as server:
        yield Row("restart to ready after `kill -9`, s", time.perf_counter() - started, target=at_most(10))
        counted = count_ranks(parquet, players, traffic.sent)
        yield from checked("after the kill", server, counted)
        if goes_on:
            yield from attempt("rebuild", rebuild(server, players))
            yield from checked("after the rebuild", server, counted)
            yield from attempt("throughput", against_small(run, server, clock))
    yield from attempt("the longest backlog", longest_backlog(settings, folder, clock))


def measure(run: Run) -> Rows:
    settings, players, part = run.settings, run.settings.full, run.settings.full_part
    expect("--full-format is parquet or csv", settings.full_format in ("parquet", "csv"), True)
    expect("--full-part is a known part", part in ("all", "import", "prepare", "steady"), True)
    expect("only prepare and steady have a --full-folder", bool(settings.full_folder), part in KEPT_PARTS)
    run.shared(compiled)
    files, clock = (
        Path(settings.full_folder or run.folder()).absolute(),
        ShiftedClock.starting(NOON, run.folder()),
    )
    folder, parquet = files / "data", files / "scores.parquet"
    if part == "steady":
        copy = shutil.copytree(folder, run.folder() / "data")
        os.sync()  # Or the copy would still be on its way to the disk during the load.
        yield from restarts_and_load(run, copy, parquet, clock, goes_on=False)
        return

    folder.mkdir(parents=True)
    file = written(settings, files)
    with running_laurels(folder, clock=clock) as server:
        seconds = seconds_taken(lambda: server.import_scores(BOARD, file, **FOUR_WINDOWS))
        yield Row(f"import of {players:,} from {file.name}, s", seconds, target=at_most(600))
        yield Row("memory after the import, GB", memory_gb(server), target=at_most(7))
        yield Row("disk after the import, GB", sum(file.stat().st_size for file in folder.rglob("*")) / 1e9)
        if part == "prepare":
            server.process.terminate()
            server.process.wait()  # However long its snapshot takes.
            return
        yield from checked("after the import", server, count_ranks(parquet, players, Traffic(settings).sent))
        if part == "import":
            yield from against_small(run, server, clock)
            return
        stopping = time.perf_counter()
    yield Row("clean stop, s", time.perf_counter() - stopping)
    yield from restarts_and_load(run, folder, parquet, clock, goes_on=True)
