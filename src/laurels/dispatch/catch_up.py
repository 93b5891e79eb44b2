"""Keeping up with the other servers of a shared ledger.

Before it is authenticated, each request waits for a poll of the log that began after it arrived. So it sees
every report, key and revocation that any server had acknowledged. It can then be answered from memory.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from laurels.api.errors import Error
from laurels.dispatch.coalescer import Coalescer
from laurels.dispatch.overload import overloaded
from laurels.dispatch.service import Service

_WAITING_REQUESTS = 8192
_WATCH_SECONDS = 0.1
_TRY_SECONDS = 1


class CatchUp:
    """Polls the log on demand. It also polls on a timer while `is_watched()`, as for live streams."""

    def __init__(self, service: Service, is_watched: Callable[[], bool]) -> None:
        self._looks = Coalescer("head", service.store.catch_up)
        self._watching = asyncio.create_task(self._watch(is_watched))

    def reached(self) -> asyncio.Future[None]:
        if self._looks.waiting >= _WAITING_REQUESTS:
            raise overloaded()
        return self._looks.next()

    async def tried(self) -> None:
        """Tries to catch up, for a request that must be answered even while the ledger is down."""
        with suppress(Error, TimeoutError):
            await asyncio.wait_for(self.reached(), _TRY_SECONDS)

    async def _watch(self, is_watched: Callable[[], bool]) -> None:
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            if is_watched():
                with suppress(Exception):  # Requests and housekeeping will report the same error.
                    await self.reached()

    def close(self) -> None:
        self._watching.cancel()
        self._looks.close()
