"""Open-loop load: requests fall due at a fixed rate, whether or not the server keeps up.

A request's latency counts from when it was due. So a stall is charged to every request that it held back,
and none is omitted because the generator was waiting. The generator's timer adds up to a millisecond.
"""

import asyncio
import gc
import time
from collections import Counter, deque
from collections.abc import Callable
from urllib.parse import urlsplit

import httptools
import numpy as np
import uvloop

from benchmarks.load import Call, LoadFailed
from benchmarks.servers import Server

CONNECTIONS = 256
DRAIN_SECONDS = 60


class Schedule:
    """Request number `n` is due `n / rate` seconds after the start, and goes on the next idle connection."""

    def __init__(self, server: Server, make_call: Callable[[int], Call], rate: int, count: int) -> None:
        self.address = urlsplit(server.url)
        self.headers = f"HTTP/1.1\r\nHost: {self.address.netloc}\r\nAuthorization: Bearer {server.key}\r\n"
        self.make_call, self.rate = make_call, rate
        self.latencies_ms = np.zeros(count)
        self.statuses = np.zeros(count, int)
        self.idle: deque[Connection] = deque()
        self.sent = self.answered = 0
        self.started = 0.0
        self.failure: str | None = None

    def send_due(self) -> None:
        due = min(len(self.latencies_ms), int((time.perf_counter() - self.started) * self.rate) + 1)
        while self.sent < due and self.idle:
            call, connection = self.make_call(self.sent), self.idle.popleft()
            body = f"Content-Type: application/json\r\nContent-Length: {len(call.body)}\r\n\r\n{call.body}"
            text = (
                f"POST {call.path} {self.headers}{body}"
                if call.body
                else f"GET {call.path} {self.headers}\r\n"
            )
            connection.number = self.sent
            connection.transport.write(text.encode())
            self.sent += 1

    def record(self, connection: "Connection", status: int) -> None:
        elapsed = time.perf_counter() - self.started
        self.latencies_ms[connection.number] = 1000 * (elapsed - connection.number / self.rate)
        self.statuses[connection.number] = status
        self.answered += 1
        self.idle.append(connection)
        self.send_due()

    async def run(self) -> None:
        loop, count = asyncio.get_running_loop(), len(self.latencies_ms)
        address = self.address.hostname, self.address.port
        opened = [
            await loop.create_connection(lambda: Connection(self), *address) for _ in range(CONNECTIONS)
        ]
        self.started = time.perf_counter()
        while self.answered < count and not self.failure:
            self.send_due()
            await asyncio.sleep(0.001)
            if time.perf_counter() - self.started > count / self.rate + DRAIN_SECONDS:
                self.failure = f"only {self.answered:,} of {count:,} requests were answered"
        failure = self.failure
        for transport, _ in opened:
            transport.abort()
        if failure:
            raise LoadFailed(failure)


class Connection(asyncio.Protocol):
    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule
        self.parser = httptools.HttpResponseParser(self)
        self.number = 0

    def connection_made(self, transport: asyncio.Transport) -> None:
        self.transport = transport
        self.schedule.idle.append(self)

    def data_received(self, data: bytes) -> None:
        self.parser.feed_data(data)

    def on_message_complete(self) -> None:
        self.schedule.record(self, self.parser.get_status_code())

    def connection_lost(self, error: Exception | None) -> None:
        self.schedule.failure = f"the server closed a connection: {error}"


def offered_load(server: Server, make_call: Callable[[int], Call], rate: int, seconds: int) -> Schedule:
    """Send `make_call(0)`, `make_call(1)` and so on, whatever the replies."""
    schedule = Schedule(server, make_call, rate, rate * seconds)
    gc.disable()  # A collection here would be charged to the server.
    try:
        uvloop.run(schedule.run())
    finally:
        gc.enable()
    return schedule


def steady_load(server: Server, make_call: Callable[[int], Call], rate: int, seconds: int) -> np.ndarray:
    """Each request's latency in milliseconds. None may be refused."""
    schedule = offered_load(server, make_call, rate, seconds)
    if refusals := Counter(schedule.statuses[schedule.statuses >= 300].tolist()):
        p99, slowest = np.percentile(schedule.latencies_ms, [99, 100])
        raise LoadFailed(
            f"refusals by status: {dict(refusals)}; p99 {p99:,.1f} ms, slowest {slowest:,.0f} ms"
        )
    return schedule.latencies_ms
