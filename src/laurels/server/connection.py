"""One HTTP/1.1 connection: httptools parses its requests, which are then answered one at a time."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from time import monotonic
from typing import cast
from urllib.parse import quote_from_bytes

from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser, parse_url

from laurels.api import limits
from laurels.server.calls import Call
from laurels.server.heads import CLOSE, date_line, head_of, header_lines
from laurels.server.timeouts import Timeouts

_HEAD_BYTES = 128 * 1024
_HEADERS = 100
# Reading pauses while the application has yet to take this much of a body.
_UNREAD_BYTES = 256 * 1024
# The parser gets this much at a time, which bounds the pipelined requests that are held as objects.
_PIECE_BYTES = 16 * 1024
# Closing a socket that has unread data resets it, which can lose the reply. So the rest is discarded first.
_DISCARD_SECONDS = 2


class Connection(asyncio.Protocol):
    """One client's HTTP connection. It gives `take` each request once the one before has been answered.

    It is in `connections` until its socket has closed and its last request has been answered.
    """

    def __init__(
        self, take: Callable[[Call], None], connections: set["Connection"], timeouts: Timeouts
    ) -> None:
        self._take, self._connections, self.timeouts = take, connections, timeouts
        self._loop = asyncio.get_running_loop()
        self._parser = HttpRequestParser(self)
        self._unparsed = self._url = self._plain_head = b""
        self._headers: list[tuple[bytes, bytes]] = []
        self._last_headers: list[tuple[bytes, bytes]] = []
        self._by_name: dict[bytes, bytes] = {}
        self._head_bytes = self._discarded_bytes = self._written_bytes = 0
        self._is_paused = self._is_closed = self._is_lost = False
        self._fault: HTTPStatus | None = None
        self._calls: deque[Call] = deque()
        self._arrival: asyncio.Future[None] | None = None
        self._drained: asyncio.Event | None = None  # None unless writing is paused.
        self._idle_since = monotonic()
        self.is_answering = self.has_ended = self.is_stopping = False

    def stop(self) -> None:
        """Close after the request that is under way, if there is one."""
        self.is_stopping = True
        self._go_on()

    def abort(self) -> None:
        self._transport.abort()

    # The event loop calls these.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._connections.add(self)
        self._timer = self._loop.call_later(limits.BODY_SECONDS, self._check_progress, None)

    def data_received(self, data: bytes) -> None:
        if not self.has_ended:
            self._unparsed += data
            self.parse()
            return self._go_on()
        self._discarded_bytes += len(data)
        if self._discarded_bytes > limits.BODY_BYTES:
            self._transport.close()

    def eof_received(self) -> bool:
        """Requests that arrived whole are still answered."""
        was_discarding = self.has_ended
        self._end()
        self._go_on()
        return not was_discarding

    def connection_lost(self, error: Exception | None) -> None:
        self._timer.cancel()
        self._is_closed, self._is_lost, self._is_paused = True, True, False
        self._end()
        del self._parser  # It refers back to this object.
        self.resume_writing()

    def pause_writing(self) -> None:
        self._drained = asyncio.Event()

    def resume_writing(self) -> None:
        if self._drained:
            self._drained.set()
            self._drained = None
        self._go_on()

    def _check_progress(self, taken_before: int | None) -> None:
        """Drops a caller who sends no whole head in time, or who takes nothing of what is written."""
        unsent, seconds = self._transport.get_write_buffer_size(), float(limits.BODY_SECONDS)
        taken = self._written_bytes - unsent if unsent else None
        if unsent and taken == taken_before:
            return self.abort()
        if not self._calls and not unsent:
            seconds -= monotonic() - self._idle_since
            if seconds <= 0:
                return self.abort()
        self._timer = self._loop.call_later(seconds, self._check_progress, taken)

    # Parsing. The parser calls the methods whose names begin with `on`.

    def parse(self) -> None:
        """Parses what has arrived, until a second request or much of a body is waiting."""
        calls = self._calls
        while self._unparsed and (not calls or (len(calls) == 1 and len(calls[0].body) < _UNREAD_BYTES)):
            piece, self._unparsed = self._unparsed, b""
            if len(piece) > _PIECE_BYTES:
                piece, self._unparsed = piece[:_PIECE_BYTES], piece[_PIECE_BYTES:]
            if not piece.isascii() and (not calls or calls[0].has_arrived):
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
        if self._is_paused is not (self._unparsed != b""):
            self._is_paused = not self._is_paused
            self._transport.pause_reading() if self._is_paused else self._transport.resume_reading()

    def on_url(self, piece: bytes) -> None:
        self._url += piece

    def on_header(self, name: bytes, value: bytes) -> None:
        self._headers.append((name, value))

    def on_headers_complete(self) -> None:
        parser, target, sent = self._parser, self._url, self._headers
        if sent != self._last_headers:  # A client mostly repeats its headers.
            if len(sent) > _HEADERS:
                raise ValueError("too many headers")
            self._by_name = {name.lower(): value.rstrip() for name, value in reversed(sent)}
            self._last_headers = sent
        self._url, self._headers, self._head_bytes, self._plain_head = b"", [], 0, b""
        if parser.should_upgrade():
            self._plain_head = _without_upgrade(parser.get_method(), target, parser.get_http_version(), sent)
            return
        if target[0] == 47:  # A slash.
            path, _, query = target.partition(b"?")
        else:
            path, query = (url := parse_url(target)).path or b"/", url.query or b""
        headers, keep_alive = self._by_name, parser.should_keep_alive()
        # Asking for the version is slow, and only HTTP/1.1 stays open without a `Connection` header.
        is_1_1 = (keep_alive and b"connection" not in headers) or parser.get_http_version() == "1.1"
        self._calls.append(
            Call(self, parser.get_method(), path, query, headers, is_1_1, keep_alive and is_1_1)
        )

    def on_body(self, piece: bytes) -> None:
        self._calls[-1].body += piece
        self._head_bytes = 0

    def on_message_complete(self) -> None:
        if not self._plain_head:
            self._calls[-1].has_arrived = True
        if self._headers:  # Trailers must not become the next request's headers.
            self._headers = []

    def _end(self, fault: HTTPStatus | None = None) -> None:
        """Stops parsing this connection's input."""
        self.has_ended, self._fault, self._unparsed = True, fault, b""

    # Answering.

    def _go_on(self) -> None:
        """Begins the next request, closes, or tells the request under way that more has arrived."""
        if self.is_answering:
            if self._arrival and not self._arrival.done():
                self._arrival.set_result(None)
        elif self._is_closed:
            self._calls.clear()
            if self._is_lost:
                self._connections.discard(self)
        elif self._calls:
            if not self._drained:
                self.is_answering = True
                self._take(self._calls[0])
        elif self.has_ended or self.is_stopping:
            self._close(has_replied=False)

    def finish(self, call: Call, now: float) -> None:
        """A reply that has begun and not ended is cut short, which tells the caller that it is not whole."""
        self.is_answering, self._idle_since = False, now
        if call.is_answered and call.keep_alive:
            self._calls.popleft()
            if self._unparsed:
                self.parse()
        elif not self._is_closed:
            self._close(has_replied=bool(call.status))
        self._go_on()

    def _close(self, has_replied: bool) -> None:
        self._is_closed, calls = True, self._calls
        if self._fault and not has_replied:
            self.write(b"%b%bcontent-length: 0\r\n%b\r\n" % (head_of(self._fault).lines, date_line(), CLOSE))
        is_cut = calls and (len(calls) > 1 or not calls[0].has_arrived)
        if self._transport.is_closing() or not (
            self._fault or (not self.has_ended and (self._unparsed or is_cut))
        ):
            return self._transport.close()
        self._end()
        self.parse()
        with suppress(OSError):
            self._transport.write_eof()
        self._loop.call_later(_DISCARD_SECONDS, self._transport.close)

    def arrival(self) -> asyncio.Future[None]:
        """Done when more input has been parsed, or the input has ended."""
        self._arrival = self._loop.create_future()
        return self._arrival

    def write(self, data: bytes) -> None:
        if not self._transport.is_closing():
            self._written_bytes += len(data)
            self._transport.write(data)

    async def drain(self) -> None:
        if self._drained:
            await self._drained.wait()


def _with_ascii_line(head: bytes) -> bytes:
    """Percent-encodes the request line's non-ASCII bytes, which curl sends raw and the parser refuses."""
    line, newline, rest = head.partition(b"\n")
    return quote_from_bytes(line, bytes(range(128))).encode() + newline + rest


def _without_upgrade(method: bytes, target: bytes, version: str, headers: list[tuple[bytes, bytes]]) -> bytes:
    """The head to parse again. Java's client offers HTTP/2 this way, and the parser would skip its body."""
    if method == b"CONNECT":
        raise ValueError("not a proxy")
    kept = [header for header in headers if header[0].lower() != b"upgrade"]
    return b"%b %b HTTP/%b\r\n%b\r\n" % (method, target, version.encode(), header_lines(kept))
