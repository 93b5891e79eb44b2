"""The listening socket, and the connections that it has accepted."""

import asyncio
import errno
import logging
import socket
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from time import monotonic

from laurels.api import limits
from laurels.api.errors import Error
from laurels.server.app import App
from laurels.server.connection import Connection
from laurels.server.logs import log

# Thousands of pages reconnect at once after a restart.
_BACKLOG = 4096
# Bounds what the kernel holds for a reader who has stopped reading.
_BUFFER_BYTES = 128 * 1024
# The time that callers get, at the end, to take replies that are already made.
_LINGER_SECONDS = 3
_CHECK_SECONDS = 0.02
# More would let one worker take all of a burst of connections.
_ACCEPTED_A_TURN = 32
_ACCEPT_AGAIN_SECONDS = 1
# From linux/tcp.h. Whether the socket module has these names depends on how Python was built.
_TCP_USER_TIMEOUT, _TCP_NOTSENT_LOWAT = 18, 25


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except (OSError, OverflowError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            detail = f"Port {port} on {host} is in use. Stop what is using it, or choose another with --port."
            raise Error("port_in_use", detail) from error
        raise Error(
            "invalid", f"Cannot listen on {host}, port {port}: {error}. Check --host and --port."
        ) from error
    # Connections inherit these options.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if sys.platform == "linux":
        # The kernel drops a caller who takes no more of what it already holds.
        listener.setsockopt(socket.IPPROTO_TCP, _TCP_USER_TIMEOUT, limits.BODY_SECONDS * 1000)
        listener.setsockopt(socket.IPPROTO_TCP, _TCP_NOTSENT_LOWAT, _BUFFER_BYTES)
    listener.setblocking(False)
    return listener


def url_of(listener: socket.socket) -> str:
    """Where a program on this machine reaches the server."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@asynccontextmanager
async def serving(app: App, listener: socket.socket) -> AsyncIterator[None]:
    """Takes over `listener`. At the end it takes no more requests, and finishes those in flight."""
    opening: set[asyncio.Task[None]] = set()
    accepting = asyncio.create_task(_accept(listener, app.new_connection, opening))
    try:
        yield
    finally:
        accepting.cancel()
        app.begin_stopping()
        await asyncio.wait([accepting])
        listener.close()
        busy_at = monotonic()
        while app.connections or opening:
            if app.in_flight:
                busy_at = monotonic()
            for connection in list(app.connections):
                connection.abort() if monotonic() - busy_at > _LINGER_SECONDS else connection.stop()
            await asyncio.sleep(_CHECK_SECONDS)


async def _accept(
    listener: socket.socket, new_connection: Callable[[], Connection], opening: set[asyncio.Task[None]]
) -> None:
    """Takes many connections at a time. uvloop's own server takes one a turn, which is too few under load."""
    loop = asyncio.get_running_loop()
    while True:
        try:
            accepted = [(await loop.sock_accept(listener))[0]]
        except ConnectionError:
            continue
        except OSError as error:  # Such as too many open files.
            log("accept failed", logging.ERROR, cause=error.strerror)
            await asyncio.sleep(_ACCEPT_AGAIN_SECONDS)
            continue
        with suppress(OSError):
            while len(accepted) < _ACCEPTED_A_TURN:
                accepted.append(listener.accept()[0])
        for connection in accepted:
            opening.add(task := loop.create_task(_open(connection, new_connection)))
            task.add_done_callback(opening.discard)


async def _open(connection: socket.socket, new_connection: Callable[[], Connection]) -> None:
    try:
        await asyncio.get_running_loop().connect_accepted_socket(new_connection, connection)
    except OSError:
        connection.close()
