"""The benchmark harness measures, judges and refuses rightly. No speed is asserted."""

import shutil
import subprocess
import sys
import time

import pytest

from benchmarks.checks import WrongAnswer, check_ranks, check_stored, entries
from benchmarks.load import Call, LoadFailed, wrk
from benchmarks.population import Population
from benchmarks.servers import ROOT, running_laurels
from benchmarks.shapes import Mix
from benchmarks.steady import steady_load
from benchmarks.suites.shapes import Summary, Timing
from benchmarks.tables import Row, at_most, ratio_at_least, ratio_at_most
from tests.programs import postgres_programs, redis_program

needs_wrk = pytest.mark.skipif(not shutil.which("wrk"), reason="needs wrk")
needs_stores = pytest.mark.skipif(
    not (postgres_programs() and redis_program()), reason="needs PostgreSQL and Redis"
)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running_laurels(tmp_path_factory.mktemp("data")) as server:
        yield server


@needs_wrk
@needs_stores
@pytest.mark.parametrize(("suite", "targets"), [("core", 11), ("bare", 2), ("reports", 4)])
def test_a_suite_prints_a_verdict_for_each_target(suite, targets):
    options = ["--players=20000", "--large=20000", "--seconds=1", "--warm-up=0", "--connections=4"]
    command = [sys.executable, "-m", "benchmarks", suite, *options]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("| met |") + done.stdout.count("| **missed** |") == targets
    assert "--players 20000" in done.stdout


@needs_wrk
def test_a_refused_request_fails_a_closed_load(server):
    with pytest.raises(LoadFailed, match="refusals"):
        wrk(server, [Call("/healthz"), Call("/v1/boards/missing/top")], players=10, seconds=1, connections=2)


def test_a_refused_request_fails_a_steady_load(server):
    with pytest.raises(LoadFailed, match="404"):
        steady_load(server, lambda _: Call("/v1/boards/missing/top"), rate=100, seconds=1)


def test_a_stall_is_charged_to_the_requests_that_it_held_back(server):
    def stall_at_the_start(number):
        if number == 0:
            time.sleep(0.5)
        return Call("/healthz")

    latencies_ms = steady_load(server, stall_at_the_start, rate=100, seconds=1)
    assert len(latencies_ms) == 100
    assert all(latencies_ms[number] >= 500 - 10 * number for number in range(50))


def test_a_rank_that_is_off_by_one_is_refused():
    standings = Population.one_a_second(100).standings()
    right = {entry["player"]: entry | {"total": 100} for entry in entries(standings)}
    check_ranks(right.get, standings)
    with pytest.raises(WrongAnswer):
        check_ranks(lambda player: right[player] | {"rank": right[player]["rank"] + 1}, standings)


@pytest.mark.parametrize("stored", [99, 165])
def test_lost_or_doubled_reports_are_refused(stored):
    with pytest.raises(WrongAnswer):
        check_stored(stored, acknowledged=100, in_flight=64)


@pytest.mark.parametrize(
    ("target", "result"),
    [
        (ratio_at_least(4), "met"),
        (ratio_at_least(4.1), "**missed**"),
        (ratio_at_most(3.9), "**missed**"),
        (at_most(40), "met"),
        (at_most(39), "**missed**"),
    ],
)
def test_a_target_bounds_our_figure_or_its_ratio(target, result):
    assert Row("rank", ours=40, peer=10, target=target).cells()["result"] == result


@pytest.mark.parametrize(("operation", "flagged"), [("rank", True), ("export", False)])
def test_growth_is_judged_against_the_size_of_the_job(operation, flagged):
    times = {1000: 1, 1_000_000: 1000}
    timings = [Timing(operation, "HTTP", Mix("uuid-ids", size), each) for size, each in times.items()]
    cells = Summary(operation, timings, list(times)).cells()
    assert (cells["Python"], cells["HTTP"]) == ("- / -", "1 / 1,000")
    assert ("uuid-ids" in cells["grows faster than its job on"]) == flagged
