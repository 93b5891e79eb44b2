"""Server-sent events of a board's top, or of one player's standing.

One task visits the streams round-robin, and covers them all in under a second. It visits a few at each step,
so thousands of streams do not block other requests. A visit checks that the caller is still authorized, and
sends the latest result if it has changed. A stream buffers only its newest event.
"""

import asyncio
from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass, field
from math import ceil
from time import monotonic
from typing import Annotated, Any
from weakref import WeakValueDictionary

from msgspec import Meta

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.operations import Operation
from laurels.api.standings import Page, Rank, Read, Standing, Top
from laurels.api.values import Offset, encode_json
from laurels.dispatch import Dispatcher, MustWait, admitted, response
from laurels.server.calls import EVENT_STREAM, Call
from laurels.server.logs import as_error
from laurels.server.problems import end_event

_ROUND_SECONDS = 0.8
_STEP_SECONDS = 0.025
# With few streams, one step visits them all. With expensive ones, steps stay short and rounds get longer.
_LEAST_VISITS_A_STEP = 16
_LONGEST_STEP_SECONDS = 0.01
# A view is checked at most this often, and read again only if its version has changed.
_CHECK_SECONDS = 0.1
# Proxies close a connection that is silent for long.
_HEARTBEAT_SECONDS = 15
_HEARTBEAT = b":\n\n"
SLOW_READER_SECONDS = 10


class Live(Read[Page]):
    """Server-sent events: the top, or one player's standing, now and whenever it changes."""

    player: Annotated[str | None, Meta(description="Follow this player instead of the top.")] = None
    limit: Annotated[int, Meta(ge=1, le=limits.STREAM_ENTRIES)] = 10
    offset: Offset = 0

    def plain_read(self) -> Top | Rank:
        ranking = (self.board, self.window, self.period, self.segment, self.details)
        if self.player is None:
            return Top(*ranking, limit=self.limit, offset=self.offset)
        return Rank(*ranking, player=self.player)


# It is not in the table of operations, because only HTTP has it.
LIVE = Operation(Live, Page | Standing | None, "GET", "/v1/boards/{board}/live", "public", frozenset())


@dataclass(eq=False)
class _View:
    """One read by one viewer, shared by every stream that shows it."""

    key: Hashable
    request: Read[Any]
    viewer: int
    event: bytes = b""
    failure: Error | None = None
    version: Hashable = None
    checked_at: float = float("-inf")
    # The streams that are waiting for a background read. None if no read is running.
    waiting: set["_Stream"] | None = None


@dataclass(eq=False, slots=True)
class _Stream:
    call: Call
    view: _View
    shown: bytes
    unsent: bytes
    handed_at: float
    wake: asyncio.Event = field(default_factory=asyncio.Event)
    writing_since: float | None = None
    ending: bool = False
    writer: asyncio.Task[None] = field(init=False)

    def hand(self, event: bytes, now: float) -> None:
        if not self.ending:
            self.unsent, self.handed_at = event, now
            self.wake.set()

    def show_view(self, now: float) -> None:
        if self.view.failure:
            self.end(self.view.failure)
        elif self.view.event and self.view.event != self.shown:
            self.shown = self.view.event
            self.hand(self.shown, now)

    def end(self, reason: Error) -> None:
        self.hand(end_event(reason), monotonic())
        self.ending = True

    async def write_events(self) -> None:
        self.call.begin(EVENT_STREAM)
        while self.unsent or not self.ending:
            if not self.unsent:
                self.wake.clear()
                await self.wake.wait()
            event, self.unsent, self.writing_since = self.unsent, b"", monotonic()
            await self.call.write(event)
            self.writing_since = None
        self.call.end()


class Streams:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._service, self._reads, self._dispatcher = dispatcher.service, dispatcher.reads, dispatcher
        self._views: WeakValueDictionary[Hashable, _View] = WeakValueDictionary()
        self._ring: deque[_Stream] = deque()
        self._visitor: asyncio.Task[None] | None = None
        self._stopping = False
        self.open = 0

    async def follow(self, call: Call, live: Live) -> None:
        if self.open >= limits.STREAMS:
            detail = f"{limits.STREAMS:,} live streams are open. Try again later, or use the plain read."
            raise Error("overloaded", detail, 5)
        self.open += 1
        try:
            await self._follow(call, live.plain_read(), call.caller.viewer)
        finally:
            self.open -= 1

    async def _follow(self, call: Call, request: Read[Any], viewer: int) -> None:
        key = (encode_json(request), viewer)
        first = await self._first_event(key, request, viewer)
        if call.method == b"HEAD":
            call.begin(EVENT_STREAM)
            return call.end()
        view = self._views.get(key)
        if view is None or view.failure:
            view = self._views[key] = _View(key, request, viewer)
        # Force a refresh, since the view's cached event may be older than this stream's first.
        view.checked_at = float("-inf")
        stream = _Stream(call, view, first, first, monotonic())
        writer = stream.writer = asyncio.create_task(stream.write_events())
        gone = asyncio.create_task(call.until_disconnected())
        self._ring.append(stream)
        if self._visitor is None:
            self._visitor = asyncio.create_task(self._visit_while_any())
        try:
            await asyncio.wait([writer, gone], return_when=asyncio.FIRST_COMPLETED)
        finally:
            writer.cancel()
            gone.cancel()

    async def _first_event(self, key: Hashable, request: Read[Any], viewer: int) -> bytes:
        """Reads before the stream begins, so that a bad request gets an ordinary error response."""
        try:
            return _event(await response(self._reads.of(viewer).in_turn, key, request, viewer))
        except Error as error:
            if error.code == "not_ranked":
                return _NOT_RANKED
            if error.code == "overloaded":
                # Open the stream anyway. Waiting for the first visit is cheaper than reconnecting.
                return _HEARTBEAT
            raise

    def end_all(self) -> None:
        """Ends every stream at its next visit, including streams that open later."""
        self._stopping = True

    async def _visit_while_any(self) -> None:
        ring, stepped = self._ring, monotonic()
        while ring:
            await asyncio.sleep(_STEP_SECONDS)
            now = monotonic()
            due = ceil(len(ring) * (now - stepped) / _ROUND_SECONDS)
            stepped = now
            for _ in range(min(len(ring), max(due, _LEAST_VISITS_A_STEP))):
                stream = ring.popleft()
                if stream.writer.done():
                    # Break the reference cycle through the task's traceback, to free the stream now.
                    del stream.writer
                else:
                    ring.append(stream)
                    self._visit(stream, now)
                if monotonic() - now > _LONGEST_STEP_SECONDS:
                    break
        self._visitor = None

    def _visit(self, stream: _Stream, now: float) -> None:
        if stream.writing_since is not None and now - stream.writing_since > SLOW_READER_SECONDS:
            stream.writer.cancel()
            return
        call, view = stream.call, stream.view
        try:
            if self._stopping:
                raise Error("unavailable", "The server is stopping. Connect again.", 1)
            self._dispatcher.credentials.check_alive(call.caller)
            admitted(self._service, call.caller, LIVE.access, call.fields)
            self._refresh(view, now)
        except Exception as failure:
            stream.end(as_error(failure, LIVE.path))
            return
        if view.waiting is None:
            stream.show_view(now)
        else:
            view.waiting.add(stream)
        if now - stream.handed_at > _HEARTBEAT_SECONDS and not stream.unsent:
            stream.hand(_HEARTBEAT, now)

    def _refresh(self, view: _View, now: float) -> None:
        if now - view.checked_at < _CHECK_SECONDS or view.waiting is not None:
            return
        version = self._service.version_of(view.request, getattr(view.request, "player", None))
        view.checked_at = now
        if version == view.version:
            return
        view.version = version
        try:
            view.event = _event(encode_json(self._service.call_now(view.request, view.viewer, True)))
        except MustWait:
            view.waiting = set()
            read = self._reads.of(view.viewer).on_thread(view.key, view.request, view.viewer)
            read.add_done_callback(lambda _: _finish_refresh(view, read))
        except Error as error:
            _note_failure(view, error)


def _finish_refresh(view: _View, read: asyncio.Task[bytes]) -> None:
    waiting, view.waiting = view.waiting or (), None
    if read.cancelled():
        return
    if failure := read.exception():
        _note_failure(view, as_error(failure, LIVE.path))
    else:
        view.event = _event(read.result())
    for stream in waiting:
        stream.show_view(monotonic())


def _note_failure(view: _View, error: Error) -> None:
    if error.code == "not_ranked":
        view.event = _NOT_RANKED
    elif error.code == "overloaded":
        view.event, view.version = b"", None
    else:
        view.failure = error


def _event(json: bytes) -> bytes:
    return b"data: %b\n\n" % json


_NOT_RANKED = _event(b"null")
