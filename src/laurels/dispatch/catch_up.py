"""Keeping up with the other servers of a shared ledger.

Before it is authenticated, each request waits for a poll of the log that began after it arrived. So it sees
every report, key and revocation that any server had acknowledged. It can then be answered from memory.

The event loop polls, on a connection of its own, since a thread would cost more than the query. A thread
applies whatever is new. After any failure the thread polls instead, and so reports the cause.
"""

import asyncio
from collections.abc import Callable, Generator
from contextlib import suppress
from functools import partial
from time import monotonic
from typing import Any

from laurels.api.errors import Error
from laurels.dispatch.batcher import WAITING, Batcher
from laurels.dispatch.overload import overloaded
from laurels.dispatch.responding import Respond, response
from laurels.dispatch.service import Service
from laurels.store import Poll, Polled

_WATCH_SECONDS = 0.1
_TRY_SECONDS = 1

_Waiters = tuple[list[Respond], list[Respond]]
"""Those who need every entry, and those who need only the events."""


class CatchUp:
    """Polls the log on demand. It also polls on a timer while `is_watched()`, as for live streams."""

    def __init__(self, service: Service, is_watched: Callable[[], bool]) -> None:
        self._store, self._loop = service.store, asyncio.get_running_loop()
        self._thread = Batcher("head", self._catch_up)
        self._poll: Poll | None = None
        self._query: Generator[object, Any, Polled | None] | None = None
        self._next: _Waiters = [], []
        self._asking: _Waiters = [], []
        self._asked_at, self._is_running, self._on_thread = 0.0, False, 0
        self._watching = asyncio.create_task(self._watch(is_watched))
        self._polling = asyncio.create_task(self._keep_polling())

    def reach(self, only_events: bool, respond: Respond) -> None:
        """`only_events` is for a submit: it needs keys and rules, and its commit applies the reports."""
        waiting = self._next[only_events]
        if len(waiting) + self._on_thread >= WAITING:
            return respond(overloaded())
        if not self._is_running:
            self._is_running = True
            self._loop.call_soon(self._begin)
        waiting.append(respond)

    def reached(self) -> asyncio.Future[None]:
        return response(self.reach, False)

    async def tried(self) -> None:
        """Tries to catch up, for a request that must be answered even while the ledger is down."""
        with suppress(Error, TimeoutError):
            await asyncio.wait_for(self.reached(), _TRY_SECONDS)

    def close(self) -> None:
        self._watching.cancel()
        self._polling.cancel()
        self._next = self._asking = [], []
        self._drop_poll()
        self._thread.close()

    def _begin(self) -> None:
        self._is_running = any(self._next)
        if self._is_running:
            self._asking, self._next, self._asked_at = self._next, ([], []), monotonic()
            if self._poll is None:
                return self._end(None)
            self._query = self._store.poll(self._poll)
            self._resume(None)

    def _resume(self, is_readable: bool | None = True) -> None:
        if self._query is None:  # A server speaks unasked only to close the connection.
            return self._drop_poll()
        try:
            self._query.send(is_readable)
        except StopIteration as stop:
            self._end(stop.value)
        except Exception:
            self._drop_poll()

    def _end(self, polled: Polled | None) -> None:
        asking, self._asking, self._query, behind = self._asking, ([], []), None, []
        self._loop.call_soon(self._begin)
        for only_events, responds in enumerate(asking):
            if responds and polled and self._store.has_applied(polled, only_events=bool(only_events)):
                for respond in responds:
                    respond(None)
            else:
                behind += responds
        if behind:
            self._on_thread += len(behind)
            self._thread.ask(polled, partial(self._caught_up, behind))

    def _catch_up(self, polls: list[Polled | None]) -> list[None]:
        self._store.catch_up(polls[-1] if all(polls) else None)
        return [None] * len(polls)

    def _caught_up(self, responds: list[Respond], failure: Exception | None) -> None:
        self._on_thread -= len(responds)
        for respond in responds:
            respond(failure)

    def _drop_poll(self) -> None:
        if poll := self._poll:
            self._poll = None
            self._loop.remove_reader(poll.socket)
            poll.close()
        if self._query:
            self._end(None)

    async def _keep_polling(self) -> None:
        """Opens the loop's connection, and replaces one that has failed or is silent."""
        while True:
            if self._query and monotonic() > self._asked_at + _TRY_SECONDS:
                self._drop_poll()
            if self._poll is None:
                with suppress(Error):
                    poll = await asyncio.to_thread(self._store.open_poll)
                    try:
                        self._loop.add_reader(poll.socket, self._resume)
                    except NotImplementedError:  # On Windows.
                        return poll.close()
                    self._poll = poll
            await asyncio.sleep(_TRY_SECONDS)

    async def _watch(self, is_watched: Callable[[], bool]) -> None:
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            if is_watched():
                with suppress(Exception):  # Requests and housekeeping will report the same error.
                    await self.reached()
