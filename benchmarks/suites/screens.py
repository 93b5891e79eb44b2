"""Search, standings across boards, history and `show`. One caller, in process unless a row says otherwise."""

import re
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import psutil

import laurels
from benchmarks.checks import expect
from benchmarks.fixtures import ARENA, BOARD, compiled
from benchmarks.load import Call, seconds_taken, wrk
from benchmarks.names import made_up_names, typed_searches
from benchmarks.population import DAY, NOON, TODAY, Cohort, Population, player_id, random_ids
from benchmarks.run import Run, Settings
from benchmarks.servers import resident_bytes, running_laurels
from benchmarks.tables import Row, at_most, ratio_at_most

SEARCHED_NAMES = 200
LEVELS = 500
PLAYERS_A_LEVEL = 1000
DAYS = 30
CALLS = 100
ROUNDS = 3
LONG_WAIT_SECONDS = 900


def milliseconds(function: Callable[[Any], object], arguments: list[Any]) -> list[float]:
    return [1000 * seconds_taken(function, each) for each in arguments]


def fill_named(folder: Path, scratch: Path, players: int) -> None:
    population, names = Population.one_a_second(players), made_up_names(players)
    with running_laurels(folder) as server:
        server.import_scores(BOARD, population.write(scratch, name=pl.lit(names)))
        ranked = population.rows.with_columns(name=names).sort("score", descending=True, maintain_order=True)
        for name in names.filter(names.str.contains("^[A-Za-z]+[0-9]+$")).head(2):
            # Whole names only, so that the pattern need not ignore accents.
            found = server.get(f"{ARENA}/search?q={name}")["entries"]
            pattern = "^" + re.sub("[oO]", "[oöÖ]", re.sub("[eE]", "[eéÉ]", name))
            best = ranked.filter(pl.col("name").str.contains(f"(?i){pattern}"))["number"].head(20)
            expect("a search", [each["player"] for each in found], list(map(player_id, best)))


def time_search(folder: Path, players: int) -> Iterator[Row]:
    began = time.perf_counter()
    with running_laurels(folder) as server:
        restart = time.perf_counter() - began
        with laurels.connect(server.url, key=server.key, timeout_seconds=LONG_WAIT_SECONDS) as database:
            board = database.board(BOARD)
            names = [each.name for each in board.ranks(random_ids(players, SEARCHED_NAMES)).entries]
            before = resident_bytes(server.process)
            first = seconds_taken(board.search, names[0])
            memory = (resident_bytes(server.process) - before) / players
            times = milliseconds(board.search, typed_searches(names))
    began = time.perf_counter()
    with running_laurels(folder):
        restart_after_searches = time.perf_counter() - began
    yield Row("HTTP search as names are typed, median ms", statistics.median(times))
    yield Row("HTTP search, p99 ms", np.percentile(times, 99), target=at_most(10))
    yield Row("memory for search, bytes a named player", memory, target=at_most(30))
    yield Row(
        "restart after searches, against one after none, s",
        restart_after_searches,
        restart,
        ratio_at_most(1.2),
    )
    yield Row("the first search after a restart, s", first)


def fill_levels(folder: Path) -> None:
    random = np.random.default_rng(1)
    with laurels.open(folder) as database:
        for level in range(LEVELS):
            scores = enumerate(random.permutation(PLAYERS_A_LEVEL).tolist())
            reports = [
                {"player": player_id(each), "score": score, "name": f"P {each}"} for each, score in scores
            ]
            database.set_board(f"level-{level:03}").submit_many(reports)


def time_standings(folder: Path) -> Iterator[Row]:
    with laurels.open(folder) as database:
        standings = database.standings(player_id(0)).standings
        expect("the standings", [each.rank + each.score for each in standings], [PLAYERS_A_LEVEL] * LEVELS)
        times = milliseconds(database.standings, random_ids(PLAYERS_A_LEVEL, CALLS))
    yield Row(
        f"a player's standings on {LEVELS} boards, median ms", statistics.median(times), target=at_most(5)
    )


def fill_days(folder: Path, scratch: Path, players: int) -> Iterator[Row]:
    days = [TODAY - (back + 2) * DAY for back in range(DAYS)]
    population = Population(*(Cohort(range(players), day, day + DAY) for day in days))
    expected = [
        population.standings(pl.col("at").dt.date() == day.date()).filter(number=0)["rank"].item()
        for day in days
    ]
    with laurels.open(folder, clock=lambda: NOON) as database:
        board = database.board(BOARD)
        board.import_file(population.write(scratch), windows=["daily"])
        first = seconds_taken(board.history, player_id(0))
        expect("a history", [each.rank for each in board.history(player_id(0)).entries], expected)
    yield Row(f"the first history after an import of {DAYS} days, which writes their files, s", first)


def time_history(folder: Path, players: int) -> Iterator[Row]:
    with laurels.open(folder, clock=lambda: NOON) as database:
        before = resident_bytes(process := psutil.Process())
        times = milliseconds(database.board(BOARD).history, random_ids(players, CALLS))
        grown = resident_bytes(process) - before
    yield Row(
        f"{DAYS} days of history, none in memory, median ms", statistics.median(times), target=at_most(50)
    )
    yield Row(f"memory gained by {CALLS} of those, MB", grown / 1e6)


def fill_shown(folder: Path, scratch: Path, players: int) -> None:
    """Two boards of the same named players, of which one shows an avatar of their own and a clan."""
    number = pl.col("number")
    profile = {
        "name": pl.format("Player {}", number),
        "avatar": pl.format("avatars/{}.png", number),
        "clan": pl.format("clan {}", number % 1000),
    }
    file = Population.one_a_second(players).write(scratch, **profile)
    with running_laurels(folder) as server:
        server.import_scores("plain", file, ("avatar", "clan"))
        server.import_scores("shown", file, show=["avatar", "clan"])
        best = server.get("/v1/boards/shown/top")["entries"][0]
        expect("an avatar", best["attrs"]["avatar"], f"avatars/{int(best['player'][4:])}.png")


def time_shown(folder: Path, settings: Settings) -> Iterator[Row]:
    """No two requests are alike, so none shares another's answer."""
    pages = {
        "21 entries": "players/<player>/around?span=10",
        "101 entries": "players/<player>/around?span=50",
    }
    with running_laurels(folder) as server:
        load = partial(wrk, server, players=settings.players, connections=settings.connections)
        for name, path in pages.items():
            calls = [[Call(f"/v1/boards/{board}/{path}")] for board in ("shown", "plain")]
            seconds = max(1, settings.seconds // ROUNDS)
            rounds = [[load(each, seconds=seconds).rate for each in calls] for _ in range(ROUNDS)]
            shown, plain = (1e6 / max(rates) for rates in zip(*rounds, strict=True))
            yield Row(
                f"HTTP page of {name} with two attributes, against none, µs", shown, plain, ratio_at_most(1.3)
            )


def measure(run: Run) -> Iterator[Row]:
    run.shared(compiled)
    settings = run.settings
    fill_named(folder := run.folder(), run.folder(), settings.large)
    yield from time_search(folder, settings.large)
    fill_levels(folder := run.folder())
    yield from time_standings(folder)
    yield from fill_days(folder := run.folder(), run.folder(), settings.players)
    yield from time_history(folder, settings.players)
    fill_shown(folder := run.folder(), run.folder(), settings.players)
    yield from time_shown(folder, settings)
