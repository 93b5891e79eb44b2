"""Three times the reads that a server can answer, and thousands of live streams."""

import itertools
import random
import resource
import secrets
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import numpy as np

from benchmarks.checks import expect
from benchmarks.fixtures import ARENA, BOARD, arena, compiled
from benchmarks.load import Call, http_load
from benchmarks.population import SCORES, player_id
from benchmarks.run import Run
from benchmarks.servers import Ours, resident_bytes, running_laurels
from benchmarks.steady import offered_load
from benchmarks.suites.boards import FRIENDS, WHOLE_BOARD, choose_friends, import_friends
from benchmarks.suites.core import RANK, SUBMIT
from benchmarks.tables import Row, at_most, ratio_at_least

OVERLOAD = 3
# Too few for a queue to fall behind, so nothing is shed while capacity is measured.
UNHURRIED_CONNECTIONS = 8
ESSENTIAL_EVERY = 20
STREAMS = 5000
RECORDS_A_SECOND = 4

records = itertools.count(SCORES)


def overload(run: Run, server: Ours, name: str, call: Call, owners: int) -> Iterator[Row]:
    """One request in twenty is a submit, and one a player's own rank."""
    settings = run.settings
    capacity = http_load(settings, server, [call], owners, UNHURRIED_CONNECTIONS).rate

    def make_call(number: int) -> Call:
        player = player_id(random.randrange(owners))
        if number % ESSENTIAL_EVERY == 0:
            return Call(SUBMIT.path, f'{{"player":"{player}","score":1,"id":"{secrets.token_hex(8)}"}}')
        path = RANK.path if number % ESSENTIAL_EVERY == 1 else call.path
        return Call(path.replace("<player>", player))

    rate = round(OVERLOAD * capacity * ESSENTIAL_EVERY / (ESSENTIAL_EVERY - 2))
    offered_load(server, make_call, rate, settings.seconds)
    before = resident_bytes(server.process), server.metric("partial_friend_boards_total")
    load = offered_load(server, make_call, rate, 2 * settings.seconds)
    accepted = load.statuses == 200
    essential = np.arange(len(accepted)) % ESSENTIAL_EVERY < 2
    expect("the submits and own ranks that were refused", int((essential & ~accepted).sum()), 0)
    whole = (accepted & ~essential).sum() - (server.metric("partial_friend_boards_total") - before[1])
    yield Row(
        f"{name}: answered in full at {OVERLOAD}× against capacity, a second",
        whole / (2 * settings.seconds),
        capacity,
    )
    yield Row(
        f"{name}: accepted requests, p99 ms",
        np.percentile(load.latencies_ms[accepted], 99),
        target=at_most(50),
    )
    yield Row(f"{name}: growth in memory, MB", (resident_bytes(server.process) - before[0]) / 1e6)


def set_record(server: Ours) -> int:
    server.post(SUBMIT.path, {"player": player_id(0), "score": (score := next(records))})
    return score


@contextmanager
def changing_top(server: Ours) -> Iterator[None]:
    stopping = threading.Event()

    def change() -> None:
        while not stopping.wait(1 / RECORDS_A_SECOND):
            set_record(server)

    thread = threading.Thread(target=change)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def wait_for(stream: socket.socket, text: bytes) -> None:
    seen = b""
    while text not in seen:
        expect("a stream is open", bool(more := stream.recv(1 << 20)), True)
        seen = seen[-len(text) :] + more


def live(run: Run, server: Ours) -> Iterator[Row]:
    """The streams are read only between timings, so that reading them takes no core from the server."""
    settings, address = run.settings, urlsplit(server.url)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    request = (
        f"GET {ARENA}/live HTTP/1.1\r\nHost: {address.netloc}\r\nAuthorization: Bearer {server.key}\r\n\r\n"
    )
    with changing_top(server):
        alone = http_load(settings, server, [RANK], settings.players).rate
    with ExitStack() as opened:
        streams = []
        for _ in range(min(STREAMS, settings.players // 100)):
            streams.append(
                opened.enter_context(socket.create_connection((address.hostname, address.port), 30))
            )
            streams[-1].sendall(request.encode())
        for stream in streams:
            wait_for(stream, b"entries")
        with changing_top(server):
            beside = http_load(settings, server, [RANK], settings.players).rate
        name = f"{len(streams):,} streams of a changing top"
        yield Row(f"HTTP rank beside {name}, against none, requests/s", beside, alone, ratio_at_least(0.8))
        started, score = time.perf_counter(), set_record(server)
        for stream in streams:
            wait_for(stream, b'"score":%d' % score)
        yield Row(f"a new record reaches all {name}, s", time.perf_counter() - started, target=at_most(1))


def measure(run: Run) -> Iterator[Row]:
    run.shared(compiled)
    players = run.settings.players
    owners = players // 100
    with running_laurels(run.folder()) as server:
        server.import_scores(BOARD, run.shared(arena).file)
        import_friends(server, choose_friends(range(owners), FRIENDS, players), run.folder())
        yield from overload(run, server, "friend boards", WHOLE_BOARD, owners)
        yield from overload(run, server, "around, 201 entries", Call(f"{RANK.path}/around?span=100"), players)
        yield from live(run, server)
