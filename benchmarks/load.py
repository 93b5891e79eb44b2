"""Closed-loop load: wrk against a server, or one thread against a function."""

import itertools
import json
import secrets
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.checks import check_stored
from benchmarks.population import PLAYERS_A_GUILD, SCORES
from benchmarks.run import Settings
from benchmarks.servers import Server

BATCH = 1000
# Enough batches in flight to keep a server busy, and few enough that those cut off at the end hardly count.
BATCH_CONNECTIONS = 8
REPORT = '{"player":"<player>","score":<score>,"id":"<id>"}'


class LoadFailed(Exception):
    """A request was refused or lost."""


@dataclass(frozen=True)
class Call:
    """A GET, or with a body a POST. Fields such as <player> are filled anew in each request, by load.lua."""

    path: str
    body: str = ""

    @classmethod
    def batch(cls, path: str, field: str, item: str) -> "Call":
        return cls(path, f'{{"{field}":[{",".join([item] * BATCH)}]}}')


@dataclass(frozen=True)
class Load:
    requests: int
    seconds: float
    p99_ms: float
    max_ms: float

    @property
    def rate(self) -> float:
        return self.requests / self.seconds


def wrk(server: Server, calls: Sequence[Call], players: int, seconds: int, connections: int) -> Load:
    """Send the calls in turn, for random players numbered below `players`."""
    command = [
        "wrk",
        "--threads=1",
        f"--connections={connections}",
        f"--duration={seconds}s",
        "--timeout=60s",
    ]
    command += [f"--header=Authorization: Bearer {server.key}", "--header=Content-Type: application/json"]
    command += [f"--script={Path(__file__).with_name('load.lua')}", server.url, "--"]
    # The seed is also the start of every report id, so it must differ from one load to the next.
    command += map(str, [players, players // PLAYERS_A_GUILD, SCORES, secrets.randbits(28)])
    command += [part for call in calls for part in (call.path, call.body)]
    totals = json.loads(subprocess.check_output(command, text=True).splitlines()[-1])
    refused, socket_errors = totals.pop("refused"), totals.pop("socket_errors")
    if refused or socket_errors or not totals["requests"]:
        raise LoadFailed(
            f"{calls[0].path}: {totals['requests']:,} replies, {refused:,} of them refusals, "
            f"and {socket_errors:,} socket errors; the slowest took {totals['max_ms']:,.0f} ms"
        )
    return Load(**totals)


def http_load(
    settings: Settings, server: Server, calls: Sequence[Call], players: int, connections: int | None = None
) -> Load:
    """Time the calls after a warm-up. If each sends reports, check that those acknowledged were stored."""
    connections = connections or settings.connections
    reports = min(call.body.count("<id>") for call in calls)
    before = server.stored_reports() if reports else 0
    durations = [seconds for seconds in (settings.warm_up, settings.seconds) if seconds]
    loads = [wrk(server, calls, players, seconds, connections) for seconds in durations]
    if reports:
        acknowledged = sum(load.requests for load in loads) * reports
        check_stored(server.stored_reports() - before, acknowledged, len(loads) * connections * reports)
    return loads[-1]


def calls_a_second(settings: Settings, function: Callable[[Any], object], arguments: Sequence[Any]) -> float:
    """Call `function` with one argument after another, after a warm-up."""
    turns = itertools.cycle(arguments)

    def rate(seconds: float) -> float:
        calls, started = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - started) < seconds or not calls:
            # Growing rounds keep the clock's own cost out of calls that take a microsecond.
            more = calls // 16 + 1
            for argument in itertools.islice(turns, more):
                function(argument)
            calls += more
        return calls / elapsed

    rate(settings.warm_up)
    return rate(settings.seconds)


def seconds_taken(function: Callable[..., object], *arguments: Any) -> float:
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started
