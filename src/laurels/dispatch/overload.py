"""Load shedding: detecting an overloaded queue, and a thread pool with a bounded queue."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from laurels.api.errors import Error

Result = TypeVar("Result")

# A read that has waited this long is late.
PATIENCE_SECONDS = 0.025
# Under overload, a read is refused as it arrives if it would wait this long.
SHORT_WAIT_SECONDS = 0.01
# Late reads are refused once reads have been consistently late for this long.
_SUSTAINED_SECONDS = 0.04
# Caps the time that one observation adds, so that a single pause does not look like overload.
_OBSERVATION_SECONDS = 0.004


def overloaded() -> Error:
    return Error("overloaded", "The server has more work than it can do. Try again shortly.", 1)


class Lateness:
    """Distinguishes sustained overload from a short burst or pause."""

    def __init__(self) -> None:
        self._behind_seconds = 0.0
        self._observed = 0.0

    def should_turn_away(self, now: float) -> bool:
        """For a read that would wait long. The overload lasts for as long as such reads keep coming.

        Otherwise the short waits that shedding brings would look like recovery, and the queue would refill.
        """
        if self._behind_seconds < _SUSTAINED_SECONDS or now - self._observed > _SUSTAINED_SECONDS:
            return False
        self._behind_seconds = 2 * _SUSTAINED_SECONDS
        return True

    def should_refuse(self, queued: float, now: float) -> bool:
        """Records the wait of the oldest queued request, and returns whether to refuse it."""
        elapsed, self._observed = now - self._observed, now
        if now - queued <= PATIENCE_SECONDS:
            # Shedding keeps waits just under the threshold, so only a much shorter wait shows recovery.
            if now - queued <= PATIENCE_SECONDS / 2:
                self._behind_seconds = max(0.0, self._behind_seconds - elapsed)
            return False
        step = min(elapsed, _OBSERVATION_SECONDS)
        self._behind_seconds = min(self._behind_seconds + step, 2 * _SUSTAINED_SECONDS)
        return self._behind_seconds >= _SUSTAINED_SECONDS


class Threads:
    """A thread pool for the event loop. It raises `overloaded` if `bound` jobs are running or waiting."""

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
