"""The listening socket, with Granian serving it on this process's event loop."""

import errno
import socket
import sys

from granian.constants import HTTPModes, Interfaces
from granian.http import HTTP1Settings
from granian.log import LogLevels
from granian.net import SocketHolder  # type: ignore[attr-defined]
from granian.server.embed.asyncio import Server

from laurels.api import limits
from laurels.api.errors import Error
from laurels.server.app import App
from laurels.server.logs import LOGGING

# Thousands of pages reconnect at once after a restart.
_BACKLOG = 4096
# Bounds a request's head, and what is held for a reader who has stopped reading.
_BUFFER_BYTES = 128 * 1024
# From linux/tcp.h. Whether the socket module has these names depends on how Python was built.
_TCP_USER_TIMEOUT, _TCP_NOTSENT_LOWAT = 18, 25


def listen(host: str, port: int) -> socket.socket:
    """Granian would bind with SO_REUSEPORT, which lets a second server take half of the callers."""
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
        # ASGI has no way to close a connection, so the kernel closes those that take no more data.
        listener.setsockopt(socket.IPPROTO_TCP, _TCP_USER_TIMEOUT, limits.BODY_SECONDS * 1000)
        listener.setsockopt(socket.IPPROTO_TCP, _TCP_NOTSENT_LOWAT, _BUFFER_BYTES)
    listener.setblocking(False)
    return listener


def url_of(listener: socket.socket) -> str:
    """Where a program on this machine reaches the server."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class HttpServer(Server):
    """Takes over `listener`. It speaks HTTP/1.1 only, so a connection has one request in flight."""

    def __init__(self, app: App, listener: socket.socket) -> None:
        super().__init__(
            app,
            interface=Interfaces.ASGINL,
            http=HTTPModes.http1,
            http1_settings=HTTP1Settings(
                header_read_timeout=limits.BODY_SECONDS * 1000, max_buffer_size=_BUFFER_BYTES
            ),
            websockets=False,
            backlog=_BACKLOG,
            log_level=LogLevels.error,
            log_dictconfig=LOGGING,
        )
        self._listener = listener

    def _init_shared_socket(self) -> None:
        self._shd = SocketHolder(self._listener.detach(), False, _BACKLOG)  # type: ignore[assignment,call-arg]
