"""What a reply's `previous` and `improved` cost, and a commit across two boards. One caller, in process."""

import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import count
from typing import Any
from unittest import mock

import laurels
from benchmarks.checks import expect
from benchmarks.fixtures import BOARD, arena, compiled
from benchmarks.population import SCORES, random_ids
from benchmarks.run import Run
from benchmarks.tables import Row, at_most
from laurels.store.state.state import State

CALLS_A_ROUND = 100
ROUNDS_A_SECOND = 4
CLOCKS = {"elapsed": time.perf_counter, "CPU": time.process_time}


def timed(call: Callable[[], object], setting: AbstractContextManager[Any]) -> dict[str, float]:
    """Microseconds a call, by each clock."""
    with setting:
        began = {name: clock() for name, clock in CLOCKS.items()}
        for _ in range(CALLS_A_ROUND):
            call()
        return {name: (clock() - began[name]) * 1e6 / CALLS_A_ROUND for name, clock in CLOCKS.items()}


def measure(run: Run) -> Iterator[Row]:
    run.shared(compiled)
    players, numbers = random_ids(run.settings.players, run.settings.players), count(SCORES)
    with laurels.open(run.folder()) as database:
        board, other = database.board(BOARD), database.board("other")
        for each in (board, other):
            each.import_file(run.shared(arena).file)
            each.top()

        def report() -> dict[str, Any]:
            return {"player": players[(score := next(numbers)) % len(players)], "score": score}

        def single() -> object:
            return board.submit(**report()).standings["all"].improved

        def across() -> object:
            sent = report()
            return database.submit_together([sent | {"board": each.name} for each in (board, other)])

        # No option turns the two fields off, so the commit is kept from asking for them.
        apply = State.apply
        unwatched = mock.patch.object(State, "apply", lambda state, entries, *_: apply(state, entries))
        with unwatched:
            expect("a submit without effects", single(), None)
        expect("a new record", single(), True)
        # The three take turns, so that a change in the machine's speed affects them alike.
        rounds = [
            (timed(single, unwatched), timed(single, nullcontext()), timed(across, nullcontext()))
            for _ in range(ROUNDS_A_SECOND * run.settings.seconds)
        ]
    for clock in CLOCKS:
        plain, full, both = (
            statistics.median(each[clock] for each in kind) for kind in zip(*rounds, strict=True)
        )
        yield Row(f"submit, {clock} µs", full)
        yield Row(
            f"against one without `previous` and `improved`, {clock}", full / plain, target=at_most(1.1)
        )
        yield Row(f"two boards in one commit against a submit, {clock}", both / full, target=at_most(1.5))
