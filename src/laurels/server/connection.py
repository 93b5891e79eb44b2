"""One HTTP/1.1 connection: httptools parses its requests, and one task answers them in order.

It calls an ASGI application, and adds three keys of its own. A scope has `arrived`, which is true once the
whole body is here, and `reply`, which sends a start and a whole body in one call. The start of a reply has
`streamed` if the body will come in pieces.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from email.utils import formatdate
from functools import lru_cache
from http import HTTPStatus
from time import monotonic, time
from typing import Any, cast
from urllib.parse import quote_from_bytes

from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser, parse_url
from msgspec import Struct

from laurels.api import limits
from laurels.server.calls import Message, Receive, Send
from laurels.server.routes import Headers

Application = Callable[[Message, Receive, Send], Awaitable[None]]

_HEAD_BYTES = 128 * 1024
_HEADERS = 100
# Reading pauses while the application has yet to take this much of a body.
_UNREAD_BYTES = 256 * 1024
# The parser gets this much at a time, which bounds the pipelined requests that are held as objects.
_PIECE_BYTES = 16 * 1024
# Closing a socket that has unread data resets it, which can lose the reply. So the rest is discarded first.
_DISCARD_SECONDS = 2
_CLOSE = b"connection: close\r\n"


class _Request(Struct, gc=False):
    scope: dict[str, Any]
    keep_alive: bool
    expects_continue: bool
    body: bytearray
    is_read: bool = False


class Connection(asyncio.Protocol):
    """One client's HTTP connection.

    It is in `connections` until its socket has closed and its last request has been answered.
    """

    def __init__(self, app: Application, connections: set["Connection"]) -> None:
        self._app, self._connections = app, connections
        self._loop = asyncio.get_running_loop()
        self._parser = HttpRequestParser(self)
        self._unparsed = self._url = self._plain_head = b""
        self._headers: list[tuple[bytes, bytes]] = []
        self._head_bytes = self._discarded_bytes = 0
        self._expects_continue = self._is_paused = self._has_ended = self._is_stopping = False
        self._fault: HTTPStatus | None = None
        self._requests: deque[_Request] = deque()  # The first is being answered.
        self._arrival = self._loop.create_future()
        self._closed = self._loop.create_future()
        self._drained: asyncio.Event | None = None  # None unless writing is paused.
        self._start: Message | None = None
        self._is_answered = self._is_chunked = False
        self._idle_since = monotonic()
        self._written_bytes = 0

    def stop(self) -> None:
        """Close after the request that is under way, if there is one."""
        self._is_stopping = True
        self._wake()

    def abort(self) -> None:
        self._transport.abort()

    # The event loop calls these.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._connections.add(self)
        self._timer = self._loop.call_later(limits.BODY_SECONDS, self._check_progress, None)
        self._task = self._loop.create_task(self._serve())
        self._task.add_done_callback(lambda _: self._connections.discard(self))

    def data_received(self, data: bytes) -> None:
        if not self._has_ended:
            self._unparsed += data
            return self._parse()
        self._discarded_bytes += len(data)
        if self._discarded_bytes > limits.BODY_BYTES:
            self._transport.close()

    def eof_received(self) -> bool:
        """Requests that arrived whole are still answered."""
        was_discarding = self._has_ended
        self._end()
        return not was_discarding

    def connection_lost(self, error: Exception | None) -> None:
        self._timer.cancel()
        self._closed.set_result(None)
        self._end()
        self.resume_writing()
        del self._parser  # It refers back to this object.

    def pause_writing(self) -> None:
        self._drained = asyncio.Event()

    def resume_writing(self) -> None:
        if self._drained:
            self._drained.set()
            self._drained = None

    def _check_progress(self, taken_before: int | None) -> None:
        """Drops a caller who sends no whole head in time, or who takes nothing of what is written."""
        unsent, seconds = self._transport.get_write_buffer_size(), float(limits.BODY_SECONDS)
        taken = self._written_bytes - unsent if unsent else None
        if unsent and taken == taken_before:
            return self.abort()
        if not self._requests and not unsent:
            seconds -= monotonic() - self._idle_since
            if seconds <= 0:
                return self.abort()
        self._timer = self._loop.call_later(seconds, self._check_progress, taken)

    # Parsing. The parser calls the methods whose names begin with `on`.

    def _parse(self) -> None:
        requests = self._requests
        while self._unparsed and (not requests or (len(requests) == 1 and self._has_room())):
            piece, self._unparsed = self._unparsed[:_PIECE_BYTES], self._unparsed[_PIECE_BYTES:]
            if not piece.isascii() and (not requests or requests[0].scope["arrived"]):
                piece = _with_ascii_line(piece)
            self._head_bytes += len(piece)
            try:
                self._parser.feed_data(piece)
            except HttpParserUpgrade as upgrade:
                self._unparsed = self._plain_head + piece[upgrade.args[0] :] + self._unparsed
                self._parser = HttpRequestParser(self)
            except HttpParserError:
                self._end(HTTPStatus.BAD_REQUEST)
            if self._head_bytes > _HEAD_BYTES or len(self._headers) > _HEADERS:
                self._end(HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE)
        if self._is_paused != bool(self._unparsed):
            self._is_paused = not self._is_paused
            self._transport.pause_reading() if self._is_paused else self._transport.resume_reading()
        self._wake()

    def _has_room(self) -> bool:
        return len(self._requests[0].body) < _UNREAD_BYTES

    def on_url(self, piece: bytes) -> None:
        self._url += piece

    def on_header(self, name: bytes, value: bytes) -> None:
        name = name.lower()
        self._headers.append((name, value.rstrip()))
        if name == b"expect":
            self._expects_continue = value.lower().rstrip() == b"100-continue"

    def on_headers_complete(self) -> None:
        parser, target, headers = self._parser, self._url, self._headers
        if len(headers) > _HEADERS:
            raise ValueError("too many headers")
        method, version = parser.get_method(), parser.get_http_version()
        self._url, self._headers, self._head_bytes, self._plain_head = b"", [], 0, b""
        if parser.should_upgrade():
            self._plain_head = _without_upgrade(method, target, version, headers)
            return
        if target[0] == 47:  # A slash.
            path, _, query = target.partition(b"?")
        else:
            path, query = (url := parse_url(target)).path or b"/", url.query or b""
        scope = {
            "method": method.decode(),
            "http_version": version,
            "raw_path": path,
            "query_string": query,
            "headers": headers,
            "arrived": False,
            "reply": self._reply,
        }
        keep_alive = version == "1.1" and parser.should_keep_alive()
        self._requests.append(_Request(scope, keep_alive, self._expects_continue, bytearray()))

    def on_body(self, piece: bytes) -> None:
        self._requests[-1].body += piece
        self._head_bytes = 0

    def on_message_complete(self) -> None:
        if not self._plain_head:
            self._requests[-1].scope["arrived"] = True
        self._headers.clear()  # Trailers must not become the next request's headers.
        self._expects_continue = False

    def _end(self, fault: HTTPStatus | None = None) -> None:
        """Stops parsing this connection's input."""
        self._has_ended, self._fault, self._unparsed = True, fault, b""
        self._wake()

    def _wake(self) -> None:
        if not self._arrival.done():
            self._arrival.set_result(None)

    # Answering.

    async def _serve(self) -> None:
        requests, app, receive, send = self._requests, self._app, self._receive, self._send
        try:
            while not self._closed.done():
                if not requests:
                    if self._has_ended or self._is_stopping:
                        break
                    self._arrival = self._loop.create_future()
                    await self._arrival
                    continue
                self._start, self._is_answered = None, False
                await app(requests[0].scope, receive, send)
                if not (self._is_answered and requests[0].keep_alive):
                    break
                requests.popleft()
                self._start, self._idle_since = None, monotonic()
                if self._drained:
                    await self._drained.wait()
                if self._unparsed:
                    self._parse()
                if requests:
                    await asyncio.sleep(0)  # Other connections get their turn between pipelined requests.
        finally:
            self._close()
        await self._closed
        requests.clear()  # They refer back to this object.

    def _close(self) -> None:
        """A reply that has begun and not ended is cut short."""
        if self._transport.is_closing():
            return
        if self._fault and self._start is None:
            self._write(_head(self._fault, (), int(time())) + b"content-length: 0\r\n" + _CLOSE + b"\r\n")
        requests = self._requests
        is_cut = requests and (len(requests) > 1 or not requests[0].scope["arrived"])
        if self._fault or (not self._has_ended and (self._unparsed or is_cut)):
            self._end()
            self._parse()
            with suppress(OSError):
                self._transport.write_eof()
            self._loop.call_later(_DISCARD_SECONDS, self._transport.close)
        else:
            self._transport.close()

    async def _receive(self) -> Message:
        request = self._requests[0]
        if request.expects_continue and self._start is None and request.scope["http_version"] == "1.1":
            request.expects_continue = False
            self._write(b"HTTP/1.1 100 Continue\r\n\r\n")
        while request.is_read or not (request.body or request.scope["arrived"]):
            if self._has_ended:
                return {"type": "http.disconnect"}
            self._arrival = self._loop.create_future()
            await self._arrival
        body, request.is_read = bytes(request.body), request.scope["arrived"]
        request.body.clear()
        if self._unparsed:
            self._parse()
        return {"type": "http.request", "body": body, "more_body": not request.is_read}

    async def _send(self, message: Message) -> None:
        request = self._requests[0]
        scope = request.scope
        if (body := message.get("body")) is None:
            self._begin(request, message)
            if "streamed" in message:
                self._is_chunked = scope["http_version"] == "1.1"
                framing = b"transfer-encoding: chunked\r\n" if self._is_chunked else b""
                head = _head(message["status"], message["headers"], int(time()))
                self._write(b"%b%b%b\r\n" % (head, framing, b"" if request.keep_alive else _CLOSE))
            return
        assert self._start is not None
        if "streamed" in self._start:
            return await self._send_piece(body, message.get("more_body", False), scope["method"] == "HEAD")
        self._reply(self._start, body)

    def _begin(self, request: _Request, start: Message) -> None:
        self._start = start
        if self._is_stopping or not request.scope["arrived"]:
            request.keep_alive = False

    def _reply(self, start: Message, body: bytes) -> None:
        self._begin(request := self._requests[0], start)
        head, closing = (
            _head(start["status"], start["headers"], int(time())),
            b"" if request.keep_alive else _CLOSE,
        )
        if start["status"] == 204:
            self._write(b"%b%b\r\n" % (head, closing))
        else:
            sent = b"" if request.scope["method"] == "HEAD" else body
            self._write(b"%bcontent-length: %d\r\n%b\r\n%b" % (head, len(body), closing, sent))
        self._is_answered = True

    async def _send_piece(self, piece: bytes, more: bool, is_head: bool) -> None:
        if piece and not is_head:
            self._write(b"%x\r\n%b\r\n" % (len(piece), piece) if self._is_chunked else piece)
        if not more:
            self._is_answered = True
            if self._is_chunked and not is_head:
                self._write(b"0\r\n\r\n")
        elif self._drained:
            await self._drained.wait()

    def _write(self, data: bytes) -> None:
        if not self._transport.is_closing():
            self._written_bytes += len(data)
            self._transport.write(data)


@lru_cache(256)
def _head(status: int, headers: Headers, second: int) -> bytes:
    lines = [(b"date", formatdate(second, usegmt=True).encode()), *headers]
    return b"HTTP/1.1 %d %b\r\n%b" % (status, HTTPStatus(status).phrase.encode(), _joined(lines))


def _with_ascii_line(head: bytes) -> bytes:
    """Percent-encodes the request line's non-ASCII bytes, which curl sends raw and the parser refuses."""
    line, newline, rest = head.partition(b"\n")
    return quote_from_bytes(line, bytes(range(128))).encode() + newline + rest


def _without_upgrade(method: bytes, target: bytes, version: str, headers: list[tuple[bytes, bytes]]) -> bytes:
    """The head to parse again. Java's client offers HTTP/2 this way, and the parser would skip its body."""
    if method == b"CONNECT":
        raise ValueError("not a proxy")
    kept = [header for header in headers if header[0] != b"upgrade"]
    return b"%b %b HTTP/%b\r\n%b\r\n" % (method, target, version.encode(), _joined(kept))


def _joined(headers: list[tuple[bytes, bytes]]) -> bytes:
    return b"".join([b"%b: %b\r\n" % header for header in headers])
