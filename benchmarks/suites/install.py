"""A first `laurels serve` after an install, with nothing in Numba's cache."""

import time
from collections.abc import Iterator
from itertools import count

import psutil

import laurels
from benchmarks.checks import expect
from benchmarks.fixtures import BOARD
from benchmarks.load import seconds_taken
from benchmarks.population import player_id
from benchmarks.run import Run
from benchmarks.servers import running_laurels
from benchmarks.tables import Row, at_most

BETWEEN_ROUNDS_SECONDS = 0.02
LOADING_SECONDS = 3


def measure(run: Run) -> Iterator[Row]:
    # As pip does at an install, a first start leaves Python's own bytecode.
    variables = {"PYTHONPYCACHEPREFIX": str(run.folder()), "PYTHONDONTWRITEBYTECODE": ""}
    with running_laurels(run.folder(), variables=variables | {"NUMBA_CACHE_DIR": str(run.folder())}):
        pass
    variables["NUMBA_CACHE_DIR"], began = str(run.folder()), time.monotonic()
    with (
        running_laurels(run.folder(), variables=variables) as server,
        laurels.connect(server.url, server.key) as database,
    ):
        board, numbers = database.set_board(BOARD), count()

        def play() -> None:
            board.submit(player := player_id(number := next(numbers)), number)
            expect("the newest player's rank", board.rank(player).rank, 1)

        def seconds_of_a_round() -> float:
            time.sleep(BETWEEN_ROUNDS_SECONDS)
            return max(seconds_taken(play), seconds_taken(board.top))

        play()
        yield Row(
            "from the command to a first submit and rank, s", time.monotonic() - began, target=at_most(5)
        )
        waits = []
        while psutil.Process(server.process.pid).children():
            waits.append(seconds_of_a_round())
        compiled_at = time.monotonic()
        yield Row("until everything is compiled, s", compiled_at - began)
        while time.monotonic() < compiled_at + LOADING_SECONDS:
            waits.append(seconds_of_a_round())
        yield Row("median submit and rank, or top page, meanwhile, ms", 1000 * sorted(waits)[len(waits) // 2])
        yield Row("the slowest, ms", 1000 * max(waits))
