"""Requests spread over a thousand boards, and a server that holds a hundred thousand."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from datetime import timedelta
from functools import partial
from pathlib import Path

import psutil

import laurels
from benchmarks.checks import expect
from benchmarks.fixtures import BOARD, arena, compiled
from benchmarks.load import REPORT, Call, http_load, seconds_taken, wrk
from benchmarks.population import DAY, NOON, player_id
from benchmarks.run import Run
from benchmarks.servers import Ours, resident_bytes, running_laurels
from benchmarks.shifted import ShiftedClock
from benchmarks.suites.core import RANK, SUBMIT
from benchmarks.tables import Row, at_most, ratio_at_most
from laurels.api.boards import SetBoard
from laurels.api.reports import SubmitBatch
from laurels.dispatch import Service
from laurels.features.scores.submissions import Submission
from laurels.store import events
from laurels.store.state.state import SNAPSHOT
from tests.programs import wait_until

# As in load.lua.
PLAYERS_A_BOARD = 1000
SPREAD_RANK = Call("/v1/boards/<board>/players/<member>")
SPREAD_SUBMIT = Call("/v1/boards/<board>/scores", REPORT.replace("<player>", "<member>"))
WINDOWS = ["all", "daily"]
READERS = 4
BETWEEN_SUBMITS_SECONDS = 0.005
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


def fill(folder: Path, clock: ShiftedClock, boards: int) -> None:
    """Boards with two windows and a report each, a thousand to a commit. Requests would take minutes."""
    with closing(Service(folder, clock)) as service:
        service.call(SetBoard(board="b0", windows=WINDOWS))
        first = service.store.reader.board("b0")
        for start in range(1, boards, 1000):
            with service.store.transaction() as transaction:
                for number in range(start, min(boards, start + 1000)):
                    made = first.number + number, f"b{number}", first.rules, first.cutoff
                    transaction.add(events.RulesSet(*made, time=transaction.rules_time))
        for number in range(boards):
            report = {"player": player_id(number * PLAYERS_A_BOARD), "score": 1}
            service.commits.enqueue(Submission(SubmitBatch(f"b{number}", [report])))
            if number % 1000 == 999 or number == boards - 1:
                service.commits.flush()


def in_the_way(server: Ours, what: str, job: Callable[[], object]) -> Iterator[Row]:
    """How long the job takes, and how long it holds up one caller's submits."""
    with laurels.connect(server.url, server.key) as database, ThreadPoolExecutor(1) as thread:
        submit, waits = partial(database.board("b0").submit, "ada", 1), []
        submit()
        running = thread.submit(seconds_taken, job)
        while not waits or wait([running], BETWEEN_SUBMITS_SECONDS).not_done:
            waits.append(seconds_taken(submit))
    yield Row(f"{what}, s", running.result())
    yield Row(f"{what}: slowest submit meanwhile, ms", 1000 * max(waits), target=at_most(50))


def idle_percent(run: Run, server: Ours, clock: ShiftedClock) -> float:
    """Across the turn of a minute, when boards are checked. So it overstates a longer wait."""
    process, seconds = psutil.Process(server.process.pid), 2 * run.settings.seconds
    clock.set(NOON + timedelta(minutes=5, seconds=-1))
    time.sleep(3)  # The first pass over the boards, which is repeated only every ten minutes.
    clock.set(NOON + timedelta(minutes=6, seconds=-seconds / 2))
    process.cpu_percent()
    time.sleep(seconds)
    return process.cpu_percent()


def small_boards(run: Run) -> Iterator[Row]:
    boards, folder = run.settings.players // 10, run.folder()
    clock, more = ShiftedClock.starting(NOON, run.folder()), boards // 100
    fill(folder, clock, boards)

    def list_all() -> None:
        """In another process, so that decoding the list does not delay the timed submits."""
        listed = subprocess.check_output([sys.executable, "-c", LIST_BOARDS, server.url, server.key])
        expect("the boards listed", int(listed), boards)

    def create() -> None:
        with laurels.connect(server.url, server.key) as database:
            for number in range(more):
                database.set_board(f"new{number}", windows=WINDOWS)

    def read_at_random() -> None:
        calls = [Call(f"/v1/boards/<board>/top?window={window}") for window in WINDOWS]
        wrk(server, calls, boards * PLAYERS_A_BOARD, 3 * run.settings.seconds, READERS)

    def pass_midnight() -> None:
        before = server.metric("ledger_position")
        clock.set(NOON + DAY)
        wait_until(lambda: time.sleep(0.5) or server.metric("ledger_position") > before + boards, "midnight")

    def snapshot() -> None:
        """An erasure is followed by one."""
        file, began = folder / "index" / SNAPSHOT, time.time()
        wait_until(lambda: file.exists() and file.stat().st_mtime > began, "a snapshot", seconds=120)

    began = time.monotonic()
    with running_laurels(folder, clock=clock) as server:
        yield Row(f"start with {boards:,} boards, s", time.monotonic() - began)
        yield Row("memory then, MB", resident_bytes(server.process) / 1e6)
        yield Row("idle, % of a core", idle_percent(run, server, clock), target=at_most(1))
        yield from in_the_way(server, "listing them all", list_all)
        yield from in_the_way(server, "/metrics", lambda: expect("boards", server.metric("boards"), boards))
        yield from in_the_way(server, f"creating {more:,} more, one at a time", create)
        yield from in_the_way(server, "first reads of random boards", read_at_random)
        yield Row("rankings in memory then", server.metric("loaded_rankings"))
        yield Row("memory then, MB", resident_bytes(server.process) / 1e6)
        yield from in_the_way(server, "finishing every board's day", pass_midnight)
        erase = partial(server.request, "DELETE", f"/v1/players/{player_id(0)}")
        yield from in_the_way(server, "erasing a player", erase)
        yield from in_the_way(server, "waiting for the next snapshot", snapshot)
        server.process.kill()
        server.process.wait()
    began = time.monotonic()
    with running_laurels(folder, clock=clock) as server:
        yield Row("restart after `kill -9`, s", time.monotonic() - began, target=at_most(10))
        expect("the boards", server.metric("boards"), boards + more)
        last = server.get(f"/v1/boards/b{boards - 1}/top")["entries"]
        expect(
            "the last board", [each["player"] for each in last], [player_id((boards - 1) * PLAYERS_A_BOARD)]
        )


def measure(run: Run) -> Iterator[Row]:
    run.shared(compiled)
    yield from small_boards(run)
    yield from spread(run)
