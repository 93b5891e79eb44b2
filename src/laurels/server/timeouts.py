"""How long the server waits for a caller to send or take more, which is much less once it is stopping."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

Result = TypeVar("Result")

# With the wait for last replies, it stays under the ten seconds after which Docker kills.
STOPPING_SECONDS = 5


class Timeouts:
    def __init__(self) -> None:
        self.stopping = False
        self._waits: set[asyncio.Timeout] = set()

    async def wait(self, caller: Awaitable[Result], seconds: float) -> Result:
        """Raises TimeoutError."""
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
