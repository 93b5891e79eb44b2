"""One HTTP request on its way to a reply."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, MutableMapping
from functools import lru_cache
from http import HTTPStatus
from typing import Any

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.values import encode_json
from laurels.dispatch import KEYLESS
from laurels.server.routes import ANY_ORIGIN, Headers, Route
from laurels.server.timeouts import Timeouts

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

EVENT_STREAM = "text/event-stream"


class Disconnected(Exception):
    """The caller has gone, or has stopped reading, so there is nobody to answer."""


def problem(error: Error) -> dict[str, Any]:
    """An error as an RFC 9457 document."""
    return {
        "type": "about:blank",
        "title": HTTPStatus(error.status).phrase,
        "status": error.status,
        "code": error.code,
        # A detail may quote the caller, and text that was not UTF-8 cannot be sent back as it came.
        "detail": error.detail.encode(errors="backslashreplace").decode(),
    }


def _new_refusal(
    route: Route, code: str, detail: str, retry_after_seconds: int | None, *more: tuple[bytes, bytes]
) -> tuple[bytes, Message]:
    error, headers = Error(code, detail), list(more)
    if error.status == 401:
        headers.append((b"www-authenticate", b"Bearer"))
    if retry_after_seconds is not None or error.status in (429, 503):
        headers.append((b"retry-after", b"%d" % (retry_after_seconds or 1)))
        headers.append((b"access-control-expose-headers", b"retry-after"))
    return encode_json(problem(error)), route.start(error.status, "application/problem+json", headers)


# Shedding load helps only if refusing is cheap. Other refusals may name a player, so they are not kept.
_cached_refusal = lru_cache(256)(_new_refusal)


def end_event(reason: Error) -> bytes:
    """The last event of a stream."""
    return b"event: end\ndata: %b\n\n" % encode_json(problem(reason))


class Call:
    """One HTTP request in progress.

    `fields` are the values in the path. `status` is 0 until the reply has begun.
    """

    __slots__ = ("caller", "fields", "receive", "route", "scope", "send", "status", "timeouts")

    fields: dict[str, Any]

    def __init__(
        self, scope: Message, receive: Receive, send: Send, route: Route, timeouts: Timeouts
    ) -> None:
        self.scope = scope
        self.receive = receive
        self.send = send
        self.route = route
        self.timeouts = timeouts
        self.caller = KEYLESS
        self.status = 0

    def header(self, name: bytes) -> bytes | None:
        headers: Headers = self.scope["headers"]
        for found, value in headers:
            if found == name:
                return value
        return None

    def declared_bytes(self, limit: int) -> int | None:
        """The length of the body, where the caller has stated it."""
        stated = self.header(b"content-length")
        if stated is None:
            return None
        size = int(stated)
        if size > limit:
            raise too_large(limit)
        return size

    async def next_chunk(self, seconds: float) -> tuple[bytes, bool]:
        """A piece of the body, and whether more may follow."""
        try:
            has_arrived = self.scope.get("arrived")
            message = await (self.receive() if has_arrived else self.timeouts.wait(self.receive(), seconds))
        except TimeoutError:
            if self.timeouts.stopping:
                raise stopping() from None
            detail = f"The body took over {limits.BODY_SECONDS} seconds to arrive. Send it again, faster."
            raise Error("too_slow", detail) from None
        if message["type"] == "http.disconnect":
            raise Disconnected
        return message.get("body", b""), message.get("more_body", False)

    async def until_disconnected(self) -> None:
        while (await self.receive())["type"] != "http.disconnect":
            pass

    async def reply(self, body: bytes, start: Message | None = None) -> None:
        start = start or self.route.ok
        self.status = start["status"]
        if reply := self.scope.get("reply"):
            reply(start, body)
            return
        await self.send(start)
        await self.send({"type": "http.response.body", "body": body})

    async def reply_with(self, reply: Any) -> None:
        if reply is None:
            await self.reply(b"", self.route.start(204, None))
        else:
            await self.reply(encode_json(reply))

    async def reply_in_pieces(self, json: AsyncIterator[bytes]) -> None:
        await self.begin("application/json")
        async for piece in json:
            await self.write_in_time(piece)
        await self.end()

    async def refuse(self, error: Error, more: Iterable[tuple[bytes, bytes]] = ()) -> None:
        is_for_stream = self.header(b"accept") == EVENT_STREAM.encode() and self.scope["method"] == "GET"
        if error.status == 503 and is_for_stream:
            # An EventSource reconnects after a stream that ends, but never after a status other than 200.
            start = self.route.start(200, EVENT_STREAM, () if self.route.any_origin else ANY_ORIGIN)
            retry = b"retry: %d\n" % (1000 * (error.retry_after_seconds or 1))
            return await self.reply(retry + end_event(error), start)
        refusal = _cached_refusal if error.code == "overloaded" else _new_refusal
        await self.reply(*refusal(self.route, error.code, error.detail, error.retry_after_seconds, *more))

    async def begin(self, content_type: str, more: Iterable[tuple[bytes, bytes]] = ()) -> None:
        """Start a streamed reply. Without `end`, the connection is cut, so it never looks complete."""
        self.status = 200
        start = self.route.start(200, content_type, [(b"x-accel-buffering", b"no"), *more])
        await self.send(start | {"streamed": True})

    def write(self, chunk: bytes) -> Awaitable[None]:
        return self.send({"type": "http.response.body", "body": chunk, "more_body": True})

    async def write_in_time(self, chunk: bytes) -> None:
        try:
            await self.timeouts.wait(self.write(chunk), limits.BODY_SECONDS)
        except TimeoutError:
            raise Disconnected from None

    async def end(self) -> None:
        await self.send({"type": "http.response.body", "body": b""})


def stopping() -> Error:
    return Error("unavailable", "The server is stopping. Use another, or wait for it to return.", 1)


def too_large(limit: int) -> Error:
    return Error("too_large", f"The body is over the limit of {limit // 2**20:,} MiB. Send it in parts.")
