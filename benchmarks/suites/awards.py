"""A league of `--large` players in groups of 30 settles under load. Every player wins something."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import polars as pl
import psutil

from benchmarks.checks import SAMPLE, expect
from benchmarks.fixtures import ARENA, BOARD, compiled
from benchmarks.load import REPORT, Call, http_load, wrk
from benchmarks.population import DAY, NOON, TODAY, Cohort, Population, player_id
from benchmarks.run import Run, Settings
from benchmarks.servers import Ours, running_laurels
from benchmarks.shifted import ShiftedClock
from benchmarks.tables import Row, at_most

SIZE, PODIUM = 30, 3
RULES = {
    "windows": ["weekly"],
    "league": {"size": SIZE, "divisions": ["bronze", "silver", "gold"], "promote": 7, "demote": 5},
    "tiers": [
        {"name": "podium", "top_rank": PODIUM, "division": "bronze", "reward": {"gems": 50}},
        {"name": "played", "top_percent": 100, "reward": {"gems": 1}},
    ],
}
END = TODAY + 5 * DAY
DUE = END + timedelta(hours=1)
AWARDS = Call("/v1/players/<player>/awards")
GROUP = Call(f"{ARENA}/players/<player>/league")
CALLS = [GROUP, GROUP, Call(f"{ARENA}/top"), *[Call(f"{ARENA}/scores", REPORT)] * 2]
IDLE_PERCENT = 3
LEAD = timedelta(seconds=2)


def population(players: int) -> Population:
    return Population(Cohort(range(players), TODAY, NOON))


def expected_ranks(rows: pl.DataFrame) -> dict[str, int | None]:
    """Of some players, the last to be seated among them. None for a score of zero, which wins nothing."""
    rank = (-pl.col("score")).rank("ordinal").over(pl.int_range(pl.len()) // SIZE)
    ranks = rows.select("number", rank=pl.when(pl.col("score") != 0).then(rank))
    sample = pl.concat([ranks.sample(SAMPLE, seed=3), ranks.tail(1)])
    return {player_id(number): rank for number, rank in sample.iter_rows()}


def prepare(folder: Path, players: Population) -> None:
    """Leaves a data folder whose week has ended, and whose moves are logged, but which has not settled."""
    clock = ShiftedClock.starting(NOON, folder)
    with running_laurels(folder / "data", clock=clock) as server:
        server.import_scores(BOARD, file := players.write(folder), **RULES)
        file.unlink()
        clock.set(END)
        wait_until_idle(server)


def wait_until_idle(server: Ours) -> None:
    process = psutil.Process(server.process.pid)
    while process.cpu_percent(interval=2) > IDLE_PERCENT:
        pass


def awards_of(server: Ours, player: str) -> list[tuple[int, str]]:
    awards = server.get(AWARDS.path.replace("<player>", player))["awards"]
    return [(award["rank"], award["tier"]) for award in awards]


def settle(settings: Settings, folder: Path, ranks: dict[str, int | None]) -> Iterator[Row]:
    clock, players = ShiftedClock.starting(END, folder), settings.large
    winner = next(player for player, rank in ranks.items() if rank)
    with running_laurels(folder / "data", clock=clock) as server, ThreadPoolExecutor() as threads:
        server.get(f"{ARENA}/top?period=previous")
        wait_until_idle(server)
        before = http_load(settings, server, CALLS, players)
        expect("awards before settling", awards_of(server, winner), [])
        clock.set(DUE - LEAD)
        loading = threads.submit(wrk, server, CALLS, players, 2 + settings.seconds, settings.connections)
        slowest_poll = 0.0
        while True:
            began, found = clock(), awards_of(server, winner)
            slowest_poll = max(slowest_poll, (clock() - began).total_seconds())
            if found:
                break
            time.sleep(0.05)
        seconds, during = (clock() - DUE).total_seconds(), loading.result()
        for player, rank in ranks.items():
            expected = [(rank, "podium" if rank <= PODIUM else "played")] if rank else []
            expect("a player's awards", awards_of(server, player), expected)
        listing = http_load(settings, server, [AWARDS], players)
    name = f"{players:,} players settle"
    yield Row(f"{name}: from falling due until every award is readable, s", seconds, target=at_most(5))
    slowest_ms = max(during.max_ms, 1000 * slowest_poll)
    yield Row(f"{name}: slowest request against before, ms", slowest_ms, before.max_ms, at_most(50))
    yield Row(f"{name}: requests/s against before", during.rate, before.rate)
    yield Row("HTTP list of a player's awards, requests/s", listing.rate)


def measure(run: Run) -> Iterator[Row]:
    run.shared(compiled)
    players, folder = population(run.settings.large), run.folder()
    prepare(folder, players)
    yield from settle(run.settings, folder, expected_ranks(players.rows))
