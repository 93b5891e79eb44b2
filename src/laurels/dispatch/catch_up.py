"""Keeping up with the other servers of a shared ledger.

Before it is authenticated, each request waits for a poll of the log that began after it arrived. So it sees
every report, key and revocation that any server had acknowledged. It can then be answered from memory.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from laurels.api.errors import Error
from laurels.dispatch.batcher import Batcher
from laurels.dispatch.service import Service

_WATCH_SECONDS = 0.1
_TRY_SECONDS = 1


class CatchUp:
    """Polls the log on demand. It also polls on a timer while `is_watched()`, as for live streams."""

    def __init__(self, service: Service, is_watched: Callable[[], bool]) -> None:
        self._service = service
        self._looks = Batcher("head", self._look)
        self.reached = self._looks.ask
        self._watching = asyncio.create_task(self._watch(is_watched))

    def _look(self, waiting: list[None]) -> list[None]:
        self._service.store.catch_up()
        return waiting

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
