"""Handing a request's outcome to whoever waits for it.

The busiest requests are answered through a callback, since a task and its futures cost more than a rank does.
"""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

Respond = Callable[[Any], None]
"""Is called once, on the event loop, with a reply or an exception. It raises nothing."""

# The event loop holds only weak references to its tasks.
_tasks: set[asyncio.Future[Any]] = set()


def respond_when_done(work: Awaitable[Any], respond: Respond) -> None:
    _tasks.add(task := asyncio.ensure_future(work))
    task.add_done_callback(partial(_done, respond))


def _done(respond: Respond, task: asyncio.Future[Any]) -> None:
    _tasks.discard(task)
    if not task.cancelled():
        respond(task.exception() or task.result())


def response(ask: Callable[..., None], *arguments: Any) -> asyncio.Future[Any]:
    """The outcome of `ask(*arguments, respond)`, for a coroutine to await."""
    future = asyncio.get_running_loop().create_future()
    ask(*arguments, partial(_settle, future))
    return future


def _settle(future: asyncio.Future[Any], outcome: Any) -> None:
    if not future.cancelled():
        future.set_exception(outcome) if isinstance(outcome, Exception) else future.set_result(outcome)
