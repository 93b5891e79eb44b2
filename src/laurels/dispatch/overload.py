"""Bounded waiting: when a queue counts as overloaded, and threads that refuse work past a bound."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from laurels.api.errors import Error

Result = TypeVar("Result")

# A read that has waited this long is late.
PATIENCE_SECONDS = 0.025
# Late reads are refused once they have been the rule for this long.
_SUSTAINED_SECONDS = 0.04
# The most that one observation counts for, so that a single pause is not taken for overload.
_OBSERVATION_SECONDS = 0.004


def overloaded() -> Error:
    return Error("overloaded", "The server has more work than it can do. Try again shortly.", 1)


class Lateness:
    """Tells a queue that stays behind from one that is working off a burst or a pause."""

    def __init__(self) -> None:
        self._behind_seconds = 0.0
        self._observed = 0.0

    @property
    def sustained(self) -> bool:
        return self._behind_seconds >= _SUSTAINED_SECONDS

    def should_refuse(self, queued: float, now: float) -> bool:
        """Note the wait of the work at the head of the queue."""
        elapsed, self._observed = now - self._observed, now
        if now - queued <= PATIENCE_SECONDS:
            # Refusing keeps waits just under the mark, so only a clearly short one shows recovery.
            if now - queued <= PATIENCE_SECONDS / 2:
                self._behind_seconds = max(0.0, self._behind_seconds - elapsed)
            return False
        step = min(elapsed, _OBSERVATION_SECONDS)
        self._behind_seconds = min(self._behind_seconds + step, 2 * _SUSTAINED_SECONDS)
        return self.sustained


class Threads:
    """Runs blocking work for the event loop, with at most `bound` pieces running or waiting."""

    def __init__(self, name: str, threads: int, bound: int) -> None:
        self._pool = ThreadPoolExecutor(threads, f"laurels-{name}")
        self._room = bound

    async def run(self, work: Callable[..., Result], *arguments: Any) -> Result:
        if not self._room:
            raise overloaded()
        self._room -= 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._pool, work, *arguments)
        finally:
            self._room += 1

    def close(self) -> None:
        self._pool.shutdown()
