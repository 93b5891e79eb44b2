"""One HTTP request on its way to a reply."""

from collections.abc import AsyncIterator
from time import monotonic
from types import AsyncGeneratorType
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.values import encode_json
from laurels.dispatch import KEYLESS, Caller, respond_when_done
from laurels.server.heads import CLOSE, Head, Headers, date_line
from laurels.server.logs import as_error, log
from laurels.server.problems import end_event, refusal, stopping, too_large
from laurels.server.routes import ANY_ORIGIN, Route

if TYPE_CHECKING:
    from laurels.server.connection import Connection

EVENT_STREAM = "text/event-stream"
# nginx's status for a caller who left before the reply. It is counted, never sent.
_CALLER_LEFT = 499
_NOT_YET: Any = None


class Disconnected(Exception):
    """The caller has gone, or has stopped reading, so there is nobody to answer."""


class Call(Struct, eq=False, gc=False):
    """One HTTP request in progress. It ends with one call of `respond`."""

    connection: "Connection"
    method: bytes
    path: bytes
    query: bytes
    headers: dict[bytes, bytes]  # by name in lower case
    is_http_1_1: bool
    keep_alive: bool
    body: bytearray = bytearray()  # what has arrived and has not been taken
    has_arrived: bool = False  # whether the body is whole
    began: float = 0
    route: Route = _NOT_YET
    fields: dict[str, Any] = _NOT_YET  # the values in the path
    caller: Caller = KEYLESS
    status: int = 0  # until the reply has begun
    is_answered: bool = False
    was_invited: bool = False  # to send its body

    def respond(self, outcome: Any) -> None:
        """Takes a reply, its JSON whole or in pieces, or an exception. Once a reply has begun, None."""
        try:
            if type(outcome) is bytes:
                self.reply(outcome)
            elif isinstance(outcome, Struct):
                self.reply(encode_json(outcome))
            elif isinstance(outcome, Exception):
                self._fail(outcome)
            elif type(outcome) is AsyncGeneratorType:
                return respond_when_done(self._reply_in_pieces(outcome), self.respond)
            elif outcome is not None:
                self.reply(encode_json(outcome))
            elif not self.status:
                self.reply(b"", self.route.head(204, None))
        except Exception as failure:
            self._fail(failure)
        route, now = self.route, monotonic()
        route.counters.add(self.status or _CALLER_LEFT, now - self.began)
        if route.is_logged and self.caller.role == "admin":
            seconds = round(now - self.began, 4)
            log("admin", method=route.method, route=route.path, status=self.status, seconds=seconds)
        self.connection.finish(self, now)

    def _fail(self, failure: Exception) -> None:
        if not isinstance(failure, Disconnected):
            error = as_error(failure, self.route.path)
            if not self.status:
                self.refuse(error)
        # Its frames hold the parsed body, in a cycle that would keep it until the next full collection.
        failure.__traceback__ = failure.__context__ = failure.__cause__ = None

    # Reading the body.

    def declared_bytes(self, limit: int) -> int | None:
        """The length of the body, where the caller has stated it."""
        stated = self.headers.get(b"content-length")
        if stated is None:
            return None
        size = int(stated)
        if size > limit:
            raise too_large(limit)
        return size

    async def next_chunk(self, seconds: float) -> tuple[bytes, bool]:
        """A piece of the body, and whether more may follow."""
        connection = self.connection
        if not (self.body or self.has_arrived):
            try:
                await connection.timeouts.wait(self._more_body(), seconds)
            except TimeoutError:
                if connection.timeouts.stopping:
                    raise stopping() from None
                detail = f"The body took over {limits.BODY_SECONDS} seconds to arrive. Send it again, faster."
                raise Error("too_slow", detail) from None
        chunk, more = bytes(self.body), not self.has_arrived
        self.body.clear()
        connection.parse()
        return chunk, more

    async def _more_body(self) -> None:
        expects = self.headers.get(b"expect", b"").lower() == b"100-continue"
        if expects and self.is_http_1_1 and not (self.was_invited or self.status):
            self.was_invited = True
            self.connection.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        while not (self.body or self.has_arrived):
            if self.connection.has_ended:
                raise Disconnected
            await self.connection.arrival()

    async def until_disconnected(self) -> None:
        while not self.connection.has_ended:
            self.body.clear()
            self.connection.parse()
            if not (self.body or self.connection.has_ended):
                await self.connection.arrival()

    # Writing the reply.

    def reply(self, body: bytes, head: Head | None = None) -> None:
        head = head or self.route.ok
        self.status, self.is_answered = head.status, True
        closing = self._connection_line()
        if head.status == 204:
            return self.connection.write(b"%b%b%b\r\n" % (head.lines, date_line(), closing))
        sent = b"" if self.method == b"HEAD" else body
        self.connection.write(
            b"%b%bcontent-length: %d\r\n%b\r\n%b" % (head.lines, date_line(), len(body), closing, sent)
        )

    def refuse(self, error: Error, *more: tuple[bytes, bytes]) -> None:
        route = self.route
        if (
            error.status == 503
            and self.headers.get(b"accept") == EVENT_STREAM.encode()
            and self.method == b"GET"
        ):
            # An EventSource reconnects after a stream that ends, but never after a status other than 200.
            head = route.head(200, EVENT_STREAM, () if route.any_origin else ANY_ORIGIN)
            return self.reply(
                b"retry: %d\n%b" % (1000 * (error.retry_after_seconds or 1), end_event(error)), head
            )
        self.reply(*refusal(route, error, *more))

    async def _reply_in_pieces(self, json: AsyncIterator[bytes]) -> None:
        self.begin("application/json")
        async for piece in json:
            await self.write_in_time(piece)
        self.end()

    def begin(self, content_type: str, more: Headers = ()) -> None:
        """Start a streamed reply. Without `end`, the connection is cut, so it never looks complete."""
        self.status = 200
        framing = [(b"transfer-encoding", b"chunked")] if self.is_http_1_1 else []
        head = self.route.head(200, content_type, [(b"x-accel-buffering", b"no"), *more, *framing])
        self.connection.write(b"%b%b%b\r\n" % (head.lines, date_line(), self._connection_line()))

    def _connection_line(self) -> bytes:
        if self.connection.is_stopping or not self.has_arrived:
            self.keep_alive = False
        return b"" if self.keep_alive else CLOSE

    async def write(self, piece: bytes) -> None:
        if piece and self.method != b"HEAD":
            self.connection.write(b"%x\r\n%b\r\n" % (len(piece), piece) if self.is_http_1_1 else piece)
        await self.connection.drain()

    async def write_in_time(self, piece: bytes) -> None:
        try:
            await self.connection.timeouts.wait(self.write(piece), limits.BODY_SECONDS)
        except TimeoutError:
            raise Disconnected from None

    def end(self) -> None:
        self.is_answered = True
        if self.is_http_1_1 and self.method != b"HEAD":
            self.connection.write(b"0\r\n\r\n")
