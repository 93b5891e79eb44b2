"""The asyncio API. It runs each blocking method of the client on a thread."""

import asyncio
import inspect
import os
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial, wraps
from typing import Any, Self, TypeVar

from laurels import client
from laurels.api.errors import Error
from laurels.client.board import BoardCalls
from laurels.client.calls import CALLS, CONCURRENT_CALLS, Arguments, Awaited
from laurels.client.database import DatabaseCalls

__all__ = ["Board", "Database", "Error", "connect", "open"]

Facade = TypeVar("Facade", bound=type)

# A pool of its own, since writes that wait for the disk would fill the event loop's small default pool.
_threads = ThreadPoolExecutor(CONCURRENT_CALLS, thread_name_prefix="laurels")


def _replace_threads() -> None:
    """A forked child inherits the pool but not its threads, so its calls would wait for ever."""
    global _threads
    _threads = ThreadPoolExecutor(CONCURRENT_CALLS, thread_name_prefix="laurels")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_replace_threads)


def _on_a_thread(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    async def awaited(*arguments: Any, **keywords: Any) -> Any:
        return await asyncio.wrap_future(_threads.submit(partial(method, *arguments, **keywords)))

    return awaited


def _with_awaited_calls(facade: Facade) -> Facade:
    for name, method in inspect.getmembers(facade, inspect.isfunction):
        if method in CALLS:
            setattr(facade, name, _on_a_thread(method))
    return facade


@_with_awaited_calls
class Board(BoardCalls, Awaited):
    """One board, for asyncio."""


@_with_awaited_calls
class Database(DatabaseCalls[Board], Awaited):
    """Boards, players and keys, for asyncio. Safe to share between tasks."""

    _board_type = Board

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()


class Opening:
    """A database that is being opened: await it, or use it in `async with`."""

    def __init__(self, start: Callable[[], client.Database]) -> None:
        self._start = start

    def __await__(self) -> Generator[Any, None, Database]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Database:
        started = _threads.submit(self._start)
        try:
            self._database = Database((await asyncio.wrap_future(started))._transport)
        except asyncio.CancelledError:
            started.add_done_callback(_close_unwanted)
            raise
        return self._database

    async def __aexit__(self, *exception: object) -> None:
        await self._database.close()


def _close_unwanted(started: Future[client.Database]) -> None:
    # The thread that opens it cannot be cancelled, and would leave the data folder locked.
    if not started.cancelled() and not started.exception():
        started.result().close()


def _opener(start: Callable[Arguments, client.Database]) -> Callable[Arguments, Opening]:
    return wraps(start)(lambda *arguments, **keywords: Opening(partial(start, *arguments, **keywords)))


open = _opener(client.open)
connect = _opener(client.connect)
