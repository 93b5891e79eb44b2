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

import laurels
from benchmarks.checks import expect
from benchmarks.fixtures import BOARD, compiled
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
    with running_laurels(folder) as server:
        names = pl.lit(made_up_names(players))
        server.import_scores(BOARD, Population.one_a_second(players).write(scratch, name=names))


def check_search(folder: Path, players: int) -> None:
    names = made_up_names(players)
    rows = Population.one_a_second(players).rows.with_columns(name=names)
    with laurels.open(folder) as database:
        for name in names.filter(names.str.contains("^[A-Za-z]+[0-9]+$")).head(2):
            pattern = "(?i)^" + re.sub("[oO]", "[oö]", re.sub("[eE]", "[eé]", name))
            found = rows.filter(pl.col("name").str.contains(pattern))
            order = [pl.col("name").str.contains(f"{pattern}$"), "score"]
            best = found.sort(order, descending=True, maintain_order=True)["number"].head(20)
            entries = database.board(BOARD).search(name).entries
            expect("a search", [each.player for each in entries], list(map(player_id, best)))


def restart_seconds(folder: Path) -> float:
    """The better of two."""

    def once() -> float:
        began = time.perf_counter()
        with running_laurels(folder):
            return time.perf_counter() - began

    return min(once(), once())


def time_search(folder: Path, players: int) -> Iterator[Row]:
    """The folder must not have been searched yet."""
    restart = restart_seconds(folder)
    with (
        running_laurels(folder) as server,
        laurels.connect(server.url, key=server.key, timeout_seconds=LONG_WAIT_SECONDS) as database,
    ):
        board = database.board(BOARD)
        names = [each.name for each in board.ranks(random_ids(players, SEARCHED_NAMES)).entries]
        before = resident_bytes(server.process)
        yield Row("the first search ever, which builds the index, s", seconds_taken(board.search, names[0]))
        memory = (resident_bytes(server.process) - before) / players
        times = milliseconds(board.search, typed_searches(names))
    yield Row("HTTP search as names are typed, median ms", statistics.median(times))
    yield Row("HTTP search, p99 ms", np.percentile(times, 99), target=at_most(10))
    yield Row("HTTP search, slowest ms", max(times))
    yield Row("memory for search, bytes a named player", memory, target=at_most(30))
    yield Row("restart with the index, against none, s", restart_seconds(folder), restart, ratio_at_most(1.2))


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


def day_of_scores(back: int, players: int) -> Population:
    day = TODAY - (back + 2) * DAY
    population = Population(Cohort(range(players), day, day + DAY))
    population.rows = population.rows.with_columns(pl.col("score").shuffle(back))
    return population


def fill_days(folder: Path, scratch: Path, players: int, days: range) -> None:
    with laurels.open(folder, clock=lambda: NOON) as database:
        for back in days:
            database.board(BOARD).import_file(day_of_scores(back, players).write(scratch), windows=["daily"])


def time_first_history(folder: Path, players: int, days: int) -> Iterator[Row]:
    with laurels.open(folder, clock=lambda: NOON) as database:
        began = time.process_time()
        entries = database.board(BOARD).history(player_id(0), days).entries
        seconds = time.process_time() - began
    expected = day_of_scores(days - 1, players).standings().filter(number=0)["rank"].item()
    expect("a history", (len(entries), entries[-1].rank), (days, expected))
    yield Row("the first history after an import, which writes the files, CPU s", seconds)


def time_history(folder: Path, players: int) -> Iterator[Row]:
    with laurels.open(folder, clock=lambda: NOON) as database:
        times = milliseconds(database.board(BOARD).history, random_ids(players, CALLS))
    yield Row(
        f"{DAYS} days of history, none in memory, median ms", statistics.median(times), target=at_most(50)
    )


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
    check_search(folder, settings.large)
    fill_levels(folder := run.folder())
    yield from time_standings(folder)
    fill_days(folder := run.folder(), run.folder(), settings.players, range(DAYS))
    yield from time_first_history(folder, settings.players, DAYS)
    yield from time_history(folder, settings.players)
    fill_shown(folder := run.folder(), run.folder(), settings.players)
    yield from time_shown(folder, settings)
