"""Median milliseconds of each operation on boards of `--players` reports, in shapes that nothing is tuned to.

HTTP is the Python client. The command line goes through a running server, and includes Python's start.
"""

import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

import laurels
from benchmarks.checks import expect
from benchmarks.fixtures import BOARD, compiled
from benchmarks.load import BATCH, seconds_taken
from benchmarks.run import Run
from benchmarks.servers import Ours, running_laurels
from benchmarks.shapes import SHAPES, Shape
from benchmarks.tables import figure

INTERFACES = ["Python", "HTTP", "CLI"]
CASES = 50
COLUMNS = {"player": "player", "score": "score", "at": "at", "id": "id"}


@dataclass(frozen=True)
class Case:
    """One stored report, with the period that holds it and that period's number of players."""

    player: str
    id: str
    score: int
    period: str
    total: int
    others: list[str]
    file: Path
    next_scores: Iterator[int]


@dataclass(frozen=True)
class Operation:
    call: Callable[[laurels.Database, laurels.Board, Case], object]
    command: Callable[[Case], list[Any]] | None = None
    once: bool = False


def read(method: str, arguments: Callable[[Case], list[Any]] = lambda _: []) -> Operation:
    """A read of the case's period, whose command is named as its method is."""
    return Operation(
        lambda _, board, case: getattr(board, method)(*arguments(case), period=case.period),
        lambda case: [method.replace("_", "-"), BOARD, *arguments(case), "--period", case.period],
    )


def last_page(case: Case) -> int:
    return max(0, case.total - 10)


# Reads come first, and what takes players off the board comes last.
OPERATIONS = {
    "top": read("top"),
    "last page": Operation(
        lambda _, board, case: board.top(offset=last_page(case), period=case.period),
        lambda case: ["top", BOARD, "--offset", last_page(case), "--period", case.period],
    ),
    "rank": read("rank", lambda case: [case.player]),
    "around": read("around", lambda case: [case.player]),
    "1,000 ranks": Operation(
        lambda _, board, case: board.ranks(case.others, period=case.period),
        lambda case: ["ranks", BOARD, *case.others, "--period", case.period],
    ),
    "rank of a score": read("rank_of_score", lambda case: [case.score]),
    "friends": read("friends", lambda case: [case.player]),
    "segments": read("segments", lambda _: ["guild"]),
    "histogram": read("histogram"),
    "periods": Operation(lambda _, board, case: board.periods(), lambda _: ["periods", BOARD]),
    "a player's reports": Operation(
        lambda _, board, case: board.reports(case.player), lambda case: ["reports", BOARD, case.player]
    ),
    "list boards": Operation(lambda db, *_: db.boards(), lambda _: ["board", "list"]),
    "export": Operation(
        lambda _, board, case: board.export(case.file, window="all"),
        lambda _: ["export", BOARD, "--window", "all"],
        once=True,
    ),
    "submit": Operation(
        lambda _, board, case: board.submit(case.player, next(case.next_scores)),
        lambda case: ["submit", BOARD, case.player, next(case.next_scores)],
    ),
    "1,000 submits": Operation(
        lambda _, board, case: board.submit_many(
            {"player": other, "score": next(case.next_scores)} for other in case.others
        )
    ),
    "rebuild": Operation(lambda db, *_: db.rebuild(), lambda _: ["rebuild"], once=True),
    "void": Operation(
        lambda _, board, case: board.void(case.player, case.id),
        lambda case: ["void", BOARD, case.player, case.id, "--yes"],
    ),
    "ban": Operation(
        lambda db, _, case: db.set_player(case.player, banned=True),
        lambda case: ["player", "ban", case.player],
        once=True,
    ),
    "erase": Operation(
        lambda db, _, case: db.erase_player(case.player),
        lambda case: ["player", "erase", case.player, "--yes"],
        once=True,
    ),
}


@dataclass(frozen=True)
class Timings:
    shape: str
    operation: str
    milliseconds: dict[str, float]
    plain: dict[str, float] | None

    def cells(self) -> dict[str, str]:
        times = {
            name: figure(self.milliseconds[name]) if name in self.milliseconds else "" for name in INTERFACES
        }
        gap = f"{figure(self.milliseconds['Python'] / self.plain['Python'])}×" if self.plain else ""
        return {"shape": self.shape, "operation": self.operation, **times, "Python against plain": gap}


class Trial:
    """One shape, loaded afresh through each interface."""

    def __init__(self, run: Run, shape: Shape, size: int) -> None:
        self.run, self.shape, self.file = run, shape, run.folder() / "scores.parquet"
        rows = shape.rows(size)
        rows, *self.other_boards = rows.iter_slices(max(10, len(rows) // shape.boards))
        rows.write_parquet(self.file)
        self.expected = rows["player"].n_unique(), rows["score"].max()
        period = pl.col("at").dt.date().cast(pl.String) if shape.days > 1 else pl.lit("all")
        rows = rows.with_columns(period=period).with_columns(total=pl.col("player").n_unique().over("period"))
        chosen = rows.sample(min(CASES, len(rows)), seed=8).select("player", "id", "score", "period", "total")
        next_scores = shape.next_scores(rows)
        self.cases = [
            Case(
                *row,
                rows["player"].sample(BATCH, with_replacement=True, seed=seed).to_list(),
                self.file.with_suffix(".csv"),
                next_scores,
            )
            for seed, row in enumerate(chosen.rows())
        ]
        self.milliseconds: dict[str, dict[str, float]] = defaultdict(dict)

    def time(self, operation: str, interface: str, function: Callable[[Case], object], once: bool) -> None:
        seconds = []
        for case in self.cases[: 1 if once else CASES]:
            seconds.append(seconds_taken(function, case))
            if sum(seconds) > self.run.settings.seconds / 10:
                break
        self.milliseconds[operation][interface] = 1000 * statistics.median(seconds)

    def exercise(self, interface: str, database: laurels.Database, server: Ours | None = None) -> None:
        """With a `server`, the operations are commands."""
        board, windows = database.board(BOARD), self.shape.windows
        flags = [f"--{name}={value}" for name, value in COLUMNS.items()]
        loading = Operation(
            lambda *_: board.import_file(self.file, **COLUMNS, attr=["guild"], windows=windows),
            lambda _: ["import", BOARD, self.file, *flags, "--attr=guild", f"--windows={','.join(windows)}"],
            once=True,
        )

        def time(name: str, operation: Operation) -> None:
            if not server:
                self.time(name, interface, lambda case: operation.call(database, board, case), operation.once)
            elif operation.command:
                self.time(
                    name, interface, lambda case: server.command(*operation.command(case)), operation.once
                )

        for number, rows in enumerate(self.other_boards):
            database.set_board(f"board-{number}").submit_many(rows.select("player", "score", "id"))
        time("import", loading)
        top = board.top(window="all")
        expect("the players and best score", (top.total, top.entries[0].score), self.expected)
        for case in self.cases:
            database.set_friends(case.player, case.others[:200])
        for name, operation in OPERATIONS.items():
            time(name, operation)

    def measure(self) -> dict[str, dict[str, float]]:
        folder = self.run.folder()
        with laurels.open(folder) as database:
            self.exercise("Python", database)
        self.time("open and close", "Python", lambda _: laurels.open(folder).close(), once=True)
        for interface in ("HTTP", "CLI"):
            with (
                running_laurels(self.run.folder()) as server,
                laurels.connect(server.url, server.key, timeout_seconds=3600) as database,
            ):
                self.exercise(interface, database, server if interface == "CLI" else None)
        return self.milliseconds


def measure(run: Run) -> Iterator[Timings]:
    names = list(SHAPES) if run.settings.shapes == "all" else run.settings.shapes.split(",")
    if unknown := set(names) - set(SHAPES):
        raise ValueError(f"There is no shape {unknown.pop()!r}. Choose from {', '.join(SHAPES)}.")
    run.shared(compiled)
    # Loads the kernels and libraries into this process, which the first shape would otherwise pay for.
    with laurels.open(run.folder()) as database:
        Trial(run, SHAPES["plain"], size=BATCH).exercise("Python", database)
    plain = {}
    for name in names:
        with Run(run.settings) as own_scratch:
            timings = Trial(own_scratch, SHAPES[name], run.settings.players).measure()
        yield from (
            Timings(name, operation, times, plain.get(operation)) for operation, times in timings.items()
        )
        if name == "plain":
            plain = timings
