"""Loaded data that several suites use, made once a run by `run.shared`."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from benchmarks.checks import check_ranks
from benchmarks.load import BATCH_CONNECTIONS, Call, wrk
from benchmarks.peer.stores import fill_ledger, fill_sorted_set
from benchmarks.population import Population
from benchmarks.run import Run
from benchmarks.servers import Ours, Peer, resident_bytes, running_laurels, running_peer
from tests.programs import Program, running_postgres, running_redis

BOARD = "arena"
ARENA = f"/v1/boards/{BOARD}"


def bulk_ranks(window: str = "all") -> Call:
    return Call.batch(f"{ARENA}/ranks?window={window}", "players", '"<player>"')


@dataclass(frozen=True)
class Arena:
    """One window of players, as a file to import and as the standings that it should give."""

    population: Population
    file: Path
    standings: pl.DataFrame

    @classmethod
    def of(cls, population: Population, run: Run) -> "Arena":
        return cls(population, population.write(run.folder()), population.standings())


@contextmanager
def arena(run: Run) -> Iterator[Arena]:
    yield Arena.of(Population.one_a_second(run.settings.players), run)


@contextmanager
def loaded_peer(run: Run) -> Iterator[tuple[Peer, Program]]:
    """The peer and its Redis, holding the arena. Not for sharing, since submits change it."""
    data = run.shared(arena)
    with running_redis() as sets, running_postgres() as ledger:
        fill_sorted_set(sets, BOARD, data.standings)
        fill_ledger(ledger, BOARD, data.population.rows)
        with running_peer(sets, ledger) as peer:
            yield peer, sets


@contextmanager
def compiled(run: Run) -> Iterator[None]:
    """Fill Numba's cache, so that compiling adds to no later server's time or memory."""
    folder = run.folder()
    with running_laurels(folder) as server:
        server.import_scores(BOARD, Population.one_a_second(2000).write(run.folder()))
    with running_laurels(folder):  # With this much data, it compiles everything before it is ready.
        pass
    yield


def read_everything(run: Run, server: Ours, players: int, windows: list[str]) -> None:
    """Read at random in bulk, so that the parts of the index that are mapped from disk become resident."""
    wrk(server, [bulk_ranks(window) for window in windows], players, run.settings.seconds, BATCH_CONNECTIONS)


@dataclass(frozen=True)
class Large:
    """A board of `--large` players in a closed data folder and in Redis, with the bytes a player of each."""

    standings: pl.DataFrame
    folder: Path
    our_bytes: float
    sets: Program
    redis_bytes: float


@contextmanager
def large(run: Run) -> Iterator[Large]:
    run.shared(compiled)
    players, folder = run.settings.large, run.folder()
    data = Arena.of(Population.one_a_second(players), run)
    with running_redis() as sets:
        with running_laurels(folder) as server, ThreadPoolExecutor() as threads:
            empty, empty_redis = resident_bytes(server.process), resident_bytes(sets.process)
            filling = threads.submit(fill_sorted_set, sets, BOARD, data.standings)
            server.import_scores(BOARD, data.file)
            filling.result()
            check_ranks(lambda player: server.get(f"{ARENA}/players/{player}"), data.standings)
            read_everything(run, server, players, ["all"])
            our_bytes = (resident_bytes(server.process) - empty) / players
        redis_bytes = (resident_bytes(sets.process) - empty_redis) / players
        yield Large(data.standings, folder, our_bytes, sets, redis_bytes)
