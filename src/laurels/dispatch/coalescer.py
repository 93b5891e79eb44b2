"""Running blocking work once for all the callers who ask at about the same time."""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor


class Coalescer:
    """Runs one round at a time, on its own thread. A caller always gets a round that starts after it asks.

    It uses callbacks instead of a task, since under load each event loop iteration costs a millisecond.
    """

    def __init__(self, name: str, work: Callable[[], None]) -> None:
        self._work = work
        self._thread = ThreadPoolExecutor(1, f"laurels-{name}")
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._running = False

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def next(self) -> asyncio.Future[None]:
        """A future that completes when the next round does, with its exception if it fails."""
        loop = asyncio.get_running_loop()
        self._waiting.append(done := loop.create_future())
        if not self._running:
            self._running = True
            loop.call_soon(self._begin, loop)
        return done

    def _begin(self, loop: asyncio.AbstractEventLoop) -> None:
        self._running = bool(self._waiting)
        if self._running:
            self._thread.submit(self._run, loop)

    def _run(self, loop: asyncio.AbstractEventLoop) -> None:
        # Form the group here, to include callers who arrived while this thread waited for the GIL.
        group, failure = [self._waiting.popleft() for _ in range(len(self._waiting))], None
        try:
            self._work()
        except Exception as error:
            failure = error
        loop.call_soon_threadsafe(self._end, loop, group, failure)

    def _end(
        self, loop: asyncio.AbstractEventLoop, group: list[asyncio.Future[None]], failure: Exception | None
    ) -> None:
        for done in group:
            if not done.cancelled():
                done.set_exception(failure) if failure else done.set_result(None)
        # Start after the replies are sent, so that the next round does not compete for the index lock.
        loop.call_soon(self._begin, loop)

    def close(self) -> None:
        self._waiting.clear()
        self._thread.shutdown()
