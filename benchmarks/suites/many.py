"""Requests spread over a thousand boards, and a server that holds a hundred thousand."""

import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import psutil

import laurels
from benchmarks.checks import expect
from benchmarks.fixtures import BOARD, arena, compiled
from benchmarks.load import REPORT, Call, http_load, seconds_taken
from benchmarks.population import player_id
from benchmarks.run import Run
from benchmarks.servers import Ours, running_laurels
from benchmarks.suites.core import RANK, SUBMIT
from benchmarks.tables import Row, at_most, ratio_at_most

# As in load.lua.
PLAYERS_A_BOARD = 1000
SPREAD_RANK = Call("/v1/boards/<board>/players/<member>")
SPREAD_SUBMIT = Call("/v1/boards/<board>/scores", REPORT.replace("<player>", "<member>"))
THREADS = 16
# With the default of five seconds, the wait takes in one of housekeeping's minutes.
IDLE_TIMINGS = 13
LIST_BOARDS = "import laurels, sys; print(len(laurels.connect(*sys.argv[1:]).boards().boards))"


def spread(run: Run) -> Iterator[Row]:
    """The same players are on one board, and on boards of a thousand each."""
    settings = run.settings
    boards = settings.players // PLAYERS_A_BOARD
    with running_laurels(run.folder()) as server, laurels.connect(server.url, server.key) as database:
        server.import_scores(BOARD, run.shared(arena).file)
        for number in range(boards):
            board, first = database.set_board(f"b{number}"), number * PLAYERS_A_BOARD
            board.submit_many([{"player": player_id(first + n), "score": n} for n in range(PLAYERS_A_BOARD)])
            expect("the last of a small board", board.rank(player_id(first)).rank, PLAYERS_A_BOARD)
        for name, *calls in [("rank", SPREAD_RANK, RANK), ("durable submit", SPREAD_SUBMIT, SUBMIT)]:
            ours, plain = (
                http_load(settings, server, [call], boards * PLAYERS_A_BOARD).rate for call in calls
            )
            label = f"HTTP {name} spread over {boards:,} boards against one, µs a request"
            yield Row(label, 1e6 / ours, 1e6 / plain, ratio_at_most(1.5))


def idle_percent(run: Run, server: Ours) -> float:
    process, seconds = psutil.Process(server.process.pid), IDLE_TIMINGS * run.settings.seconds
    time.sleep(run.settings.seconds)
    process.cpu_percent()
    time.sleep(seconds)
    return process.cpu_percent()


def small_boards(run: Run) -> Iterator[Row]:
    boards, folder = run.settings.players // 10, run.folder()
    with running_laurels(folder) as server, laurels.connect(server.url, server.key) as database:

        def make(number: int) -> None:
            database.set_board(f"b{number}", windows=["all", "daily"]).submit(player_id(number), 1)

        with ThreadPoolExecutor(THREADS) as threads:
            list(threads.map(make, range(boards)))

    with running_laurels(folder) as server, laurels.connect(server.url, server.key) as database:
        yield Row(f"idle with {boards:,} boards, % of a core", idle_percent(run, server), target=at_most(1))
        board = database.board("b0")
        board.submit("ada", 1)
        # Another process lists them, so that decoding the list does not delay the timed submits.
        command, waits = [sys.executable, "-c", LIST_BOARDS, server.url, server.key], []
        with subprocess.Popen(command, stdout=subprocess.PIPE) as listing:
            while listing.poll() is None or not waits:
                waits.append(seconds_taken(board.submit, "ada", 1))
            expect("the boards listed", int(listing.stdout.read()), boards)
        name = f"slowest submit while {boards:,} boards are listed, ms"
        yield Row(name, 1000 * max(waits), target=at_most(50))


def measure(run: Run) -> Iterator[Row]:
    run.shared(compiled)
    yield from spread(run)
    yield from small_boards(run)
