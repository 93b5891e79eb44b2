"""Two weeks on a board with `retain_days`: what a report costs on disk, and that the folder levels off."""

import secrets
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np

from benchmarks.checks import SAMPLE, expect
from benchmarks.fixtures import ARENA, BOARD, compiled
from benchmarks.load import BATCH, REPORT, Call, seconds_taken, wrk
from benchmarks.population import DAY, FOUR_WINDOWS, NOON, SCORES, Population, player_id
from benchmarks.run import Run
from benchmarks.servers import Ours, running_laurels
from benchmarks.shifted import ShiftedClock
from benchmarks.tables import Row, at_most, ratio_at_most

DAYS = 14
RETAIN_DAYS = 2
MB = 1e6


def size_of(folder: Path, *patterns: str) -> int:
    size = 0
    for path in {path for pattern in patterns for path in folder.glob(pattern)}:
        with suppress(FileNotFoundError):
            size += path.stat().st_size
    return size


def report(player: int, score: int) -> dict[str, object]:
    return {"player": player_id(player), "score": score, "id": secrets.token_hex(8)}


def send_a_day(server: Ours, best: np.ndarray, random: np.random.Generator) -> None:
    """A report for every other player."""
    for _ in range(len(best) // 2 // BATCH):
        players, scores = random.integers(len(best), size=BATCH), random.integers(SCORES, size=BATCH)
        reports = list(map(report, players.tolist(), scores.tolist()))
        expect("a batch", server.post(f"{ARENA}/scores/batch", {"scores": reports})["counted"], BATCH)
        np.maximum.at(best, players, scores)


def slowest_while_compacting(server: Ours) -> float:
    """In seconds, of ranks and submits sent one after another. No submit changes an all-time standing."""
    slowest = 0.0
    with ThreadPoolExecutor() as threads:
        compacting = threads.submit(server.post, "/v1/compact")
        while not compacting.done():
            read = seconds_taken(server.get, f"{ARENA}/players/{player_id(0)}")
            slowest = max(slowest, read, seconds_taken(server.post, f"{ARENA}/scores", report(0, 0)))
        compacting.result()
    return slowest


def check_standings(server: Ours, best: np.ndarray) -> None:
    players = np.random.default_rng(3).integers(len(best), size=SAMPLE).tolist()
    entries = server.post(f"{ARENA}/ranks", {"players": list(map(player_id, players))})["entries"]
    expected = [(best[player], np.count_nonzero(best > best[player]) + 1) for player in players]
    expect("scores and ranks", [(entry["score"], entry["rank"]) for entry in entries], expected)


def bytes_a_report(run: Run, call: Call, connections: int) -> float:
    """What the ledger and the receipts gain, once closed, from reports by players who are known."""
    players, folder, sizes, reports = run.settings.players, run.folder(), [], []
    with running_laurels(folder) as server:
        server.import_scores(BOARD, Population.one_a_second(players).write(run.folder()))
    for _ in range(2):
        with running_laurels(folder) as server:
            wrk(server, [call], players, run.settings.seconds if sizes else 1, connections)
            time.sleep(1)
            reports.append(server.stored_reports())
        sizes.append(size_of(folder, "ledger.db", "index/receipts/*"))
    return (sizes[1] - sizes[0]) / (reports[1] - reports[0])


def measure(run: Run) -> Iterator[Row]:
    run.shared(compiled)
    batches, singles = Call.batch(f"{ARENA}/scores/batch", "scores", REPORT), Call(f"{ARENA}/scores", REPORT)
    for name, call, connections in (
        (f"{BATCH:,} a request", batches, 8),
        (f"one a request on {run.settings.connections} connections", singles, run.settings.connections),
        ("one at a time", singles, 1),
    ):
        yield Row(
            f"disk a report with its index, {name}, bytes",
            bytes_a_report(run, call, connections),
            None,
            at_most(50),
        )

    folder, clock = run.folder(), ShiftedClock.starting(NOON, run.folder())
    population, random = Population.one_a_second(run.settings.players), np.random.default_rng(2)
    best = population.rows.sort("number")["score"].to_numpy().astype(np.int64)
    with running_laurels(folder, clock=clock) as server:
        server.import_scores(BOARD, population.write(run.folder()), ties="shared", **FOUR_WINDOWS)
        server.request("PUT", ARENA, json={"retain_days": RETAIN_DAYS, "rewrite": True})
        sizes, seconds, slowest = [], [], 0.0
        for day in range(1, DAYS + 1):
            send_a_day(server, best, random)
            clock.set(NOON + day * DAY)
            started = time.perf_counter()
            slowest = max(slowest, slowest_while_compacting(server))
            seconds.append(time.perf_counter() - started)
            sizes.append(size_of(folder, "ledger.db*", "index/**/*") / MB)
            yield Row(f"folder after day {day}, of {len(best) // 2:,} reports each, MB", sizes[-1])
        check_standings(server, best)
        server.post("/v1/rebuild")
        check_standings(server, best)
    third = DAYS // 3
    last, before = max(sizes[-third:]), max(sizes[-2 * third : -third])
    yield Row(
        f"largest folder of the last {third} days, against the {third} before, MB",
        last,
        before,
        ratio_at_most(1.1),
    )
    yield Row("longest compaction of a day, s", max(seconds))
    yield Row("slowest rank or submit meanwhile, ms", 1000 * slowest, None, at_most(100))
