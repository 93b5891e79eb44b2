"""Blocking work that is done once for all who ask at about the same time."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor


class Rounds:
    """One round runs at a time, on its own thread. Nobody shares a round that began before they asked."""

    def __init__(self, name: str, work: Callable[[], None]) -> None:
        self._work = work
        self._thread = ThreadPoolExecutor(1, f"laurels-{name}")
        self._waiting: list[asyncio.Future[None]] = []
        self._running: asyncio.Task[None] | None = None

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def next(self) -> asyncio.Future[None]:
        """Ends with the next round, and fails if that does."""
        done = asyncio.get_running_loop().create_future()
        self._waiting.append(done)
        if self._running is None:
            self._running = asyncio.create_task(self._run_while_any_wait())
        return done

    async def _run_while_any_wait(self) -> None:
        try:
            while self._waiting:
                group, self._waiting, failure = self._waiting, [], None
                try:
                    await asyncio.get_running_loop().run_in_executor(self._thread, self._work)
                except Exception as error:
                    failure = error
                for done in group:
                    if not done.cancelled():
                        done.set_exception(failure) if failure else done.set_result(None)
                # Let the replies go out before the next round competes with them for the index.
                await asyncio.sleep(0)
        finally:
            self._running = None

    def close(self) -> None:
        self._thread.shutdown()
