"""Milliseconds of what a competition needs, at 1,000 players and at `--large`, through each interface.

The board is a weekly league with teams, rewards and named players, whose first week has settled. Each cell is
a median of a few calls (for a command, one run through a server). "First" is the slower of the first call in
process and the first over HTTP, after a restart.
"""

import json
import shlex
import shutil
import statistics
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path

import polars as pl

import laurels
from benchmarks.checks import expect
from benchmarks.fixtures import BOARD, compiled
from benchmarks.load import seconds_taken
from benchmarks.names import made_up_names
from benchmarks.population import NOON, PLAYERS_A_GUILD, Population, player_id
from benchmarks.run import Run
from benchmarks.servers import Ours, running_laurels
from benchmarks.shifted import ShiftedClock
from benchmarks.suites import awards
from benchmarks.tables import figure

SMALLEST = 1000
CALLS = 5
RULES = awards.RULES | {"windows": ["weekly", "all"], "keep": "sum", "teams": ["guild"], "show": ["guild"]}
NEXT_WEEK = NOON + timedelta(days=7)
INTERFACES = ["First", "Python", "HTTP", "CLI"]


@dataclass(frozen=True)
class Case:
    """A player who won an award last week."""

    player: str
    name: str
    award: str
    sheet: Path

    @property
    def two_reports(self) -> list[dict[str, object]]:
        return [
            {"board": board, "player": self.player, "score": 5, "id": "both"} for board in (BOARD, "level")
        ]


Operation = tuple[Callable[[laurels.Database, laurels.Board, Case], object], str]
"""A call, and the same as a command."""

# In order: the later ones change what the earlier ones read.
OPERATIONS: dict[str, Operation] = {
    "last week's group": (
        lambda _, board, case: board.league(case.player, period="previous"),
        "league {board} {player} --period previous",
    ),
    "ten groups": (
        lambda _, board, case: board.groups(period="previous"),
        "groups {board} --period previous",
    ),
    "team totals": (
        lambda _, board, case: board.segments("guild", window="all"),
        "segments {board} guild --window all",
    ),
    "search": (
        lambda _, board, case: board.search(case.name, window="all"),
        "search {board} {name} --window all",
    ),
    "find a player": (lambda db, _, case: db.players(case.name), "player list {name}"),
    "rank history": (lambda _, board, case: board.history(case.player), "history {board} {player}"),
    "a player on every board": (
        lambda db, _, case: db.standings(case.player, window="all"),
        "standings {player} --window all",
    ),
    "a week's winners": (lambda _, board, case: board.winners(), "winners {board}"),
    "a player's awards": (lambda db, _, case: db.awards(case.player), "awards {player}"),
    "claim": (
        lambda db, _, case: db.claim_award(case.player, case.award, "paid"),
        "claim {player} {award} --claim paid",
    ),
    "submit that seats": (
        lambda _, board, case: board.submit(case.player, 7, id="seat"),
        "submit {board} {player} 7 --id seat",
    ),
    "submit to two boards": (lambda db, _, case: db.submit_together(case.two_reports), "submit-together"),
    "correct a score": (
        lambda _, board, case: board.correct(case.player, "seat", 8),
        "correct {board} {player} seat 8",
    ),
    "preview a sheet of 1,000": (
        lambda _, board, case: board.import_file(case.sheet, dry_run=True),
        "import {board} {sheet} --dry-run",
    ),
    "join": (lambda _, board, case: board.set_member(case.player), "member add {board} {player}"),
    "list members": (lambda _, board, case: board.members(), "member list {board}"),
    "leave": (
        lambda _, board, case: board.remove_member(case.player),
        "member remove {board} {player} --yes",
    ),
    "disqualify": (
        lambda _, board, case: board.set_member(case.player, disqualified=True),
        "member disqualify {board} {player}",
    ),
    "reinstate": (
        lambda _, board, case: board.set_member(case.player, disqualified=False),
        "member reinstate {board} {player}",
    ),
    "rank history after that": (
        lambda _, board, case: board.history(case.player),
        "history {board} {player}",
    ),
    "list the banned": (lambda db, *_: db.players(banned=True), "player list --banned"),
    "audit trail": (lambda db, *_: db.audit(), "audit"),
    "freeze": (
        lambda db, *_: db.set_board(BOARD, freeze_at=NEXT_WEEK),
        "board set {board} --freeze-at 2026-06-24T12:00Z",
    ),
}


@dataclass(frozen=True)
class Timings:
    operation: str
    milliseconds: dict[str, list[float]]  # by interface, and then by size

    def cells(self) -> dict[str, str]:
        def cell(interface: str) -> str:
            return " / ".join(figure(float(f"{each:.2g}")) for each in self.milliseconds[interface])

        return {"operation": self.operation, **{interface: cell(interface) for interface in INTERFACES}}


def prepare(folder: Path, players: int) -> list[Case]:
    population, names = awards.population(players), made_up_names(players)
    guild = pl.format("g{}", pl.col("number") % (players // PLAYERS_A_GUILD))
    file = population.write(folder, name=pl.lit(names), guild=guild)
    sheet = Population.one_a_second(SMALLEST).write(folder, "csv")
    clock = ShiftedClock.starting(NOON, folder)
    with running_laurels(folder / "data", clock=clock) as server:
        server.upload(f"/v1/boards/{BOARD}/import", file, attr="guild", rules=json.dumps(RULES))
        server.request("PUT", "/v1/boards/level")
        clock.set(NEXT_WEEK)
        awards.wait_until_idle(server)
        rows = population.rows.with_columns(name=names).filter(pl.col("score") != 0)
        cases = []
        for row in rows.sample(2 * CALLS + 1, seed=4).iter_rows(named=True):
            won = server.get(f"/v1/players/{(player := player_id(row['number']))}/awards")["awards"]
            expect("a player's awards", len(won), 1)
            cases.append(Case(player, row["name"], won[0]["id"], sheet))
    return cases


def call_times(database: laurels.Database, operation: Operation, cases: list[Case]) -> list[float]:
    call = partial(operation[0], database, database.board(BOARD))
    return [1000 * seconds_taken(call, case) for case in cases]


def command_time(server: Ours, operation: Operation, case: Case) -> float:
    words = [word.format(board=BOARD, **vars(case)) for word in shlex.split(operation[1])]
    piped = "\n".join(map(json.dumps, case.two_reports))
    return 1000 * seconds_taken(partial(server.command, *words, piped=piped))


def timed(run: Run, players: int) -> Iterator[tuple[str, dict[str, float]]]:
    cases = prepare(folder := run.folder(), players)
    clock = ShiftedClock.starting(NEXT_WEEK + timedelta(hours=1), folder)
    with laurels.open(shutil.copytree(folder / "data", folder / "copy"), clock=clock) as database:
        local = {name: call_times(database, each, cases[:CALLS]) for name, each in OPERATIONS.items()}
    with (
        running_laurels(folder / "data", clock=clock) as server,
        laurels.connect(server.url, server.key, timeout_seconds=3600) as database,
    ):
        for name, operation in OPERATIONS.items():
            remote = call_times(database, operation, cases[CALLS:-1])
            medians = map(statistics.median, (local[name], remote))
            times = max(local[name][0], remote[0]), *medians, command_time(server, operation, cases[-1])
            print(f"{players:,}", name, *map(figure, times), sep=" | ", file=sys.stderr)
            yield name, dict(zip(INTERFACES, times, strict=True))


def measure(run: Run) -> Iterator[Timings]:
    run.shared(compiled)
    list(timed(run, SMALLEST))  # Loads the kernels, which the first calls would otherwise pay for.
    found: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for players in (SMALLEST, run.settings.large):
        for name, times in timed(run, players):
            for interface, milliseconds in times.items():
                found[name][interface].append(milliseconds)
    for name, milliseconds in found.items():
        yield Timings(name, milliseconds)
