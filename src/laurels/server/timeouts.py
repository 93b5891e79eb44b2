"""Timeouts for reading from and writing to clients. They are shortened during shutdown."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

Result = TypeVar("Result")

# Keeps the whole shutdown under the ten seconds after which Docker kills a container.
STOPPING_SECONDS = 5


class Timeouts:
    def __init__(self) -> None:
        self.stopping = False
        self._waits: set[asyncio.Timeout] = set()

    async def wait(self, caller: Awaitable[Result], seconds: float) -> Result:
        """Awaits `caller`, or raises TimeoutError after `seconds`."""
        async with asyncio.timeout(min(seconds, STOPPING_SECONDS) if self.stopping else seconds) as wait:
            self._waits.add(wait)
            try:
                return await caller
            finally:
                self._waits.remove(wait)

    def begin_stopping(self) -> None:
        self.stopping = True
        latest = asyncio.get_running_loop().time() + STOPPING_SECONDS
        for wait in self._waits:
            if not wait.expired():
                wait.reschedule(min(latest, wait.when() or latest))
