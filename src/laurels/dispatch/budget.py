"""A CPU time budget for expensive reads by callers who have no key.

Work waits in named queues, and each queue runs one job at a time. After a job, its queue pauses in proportion
to the CPU time that the job used. The paused queues share one budget, `CORE_SHARE`. So the total is bounded,
and a queue of cheap jobs hardly waits.
"""

import asyncio
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from time import thread_time
from weakref import WeakValueDictionary

from laurels.dispatch.overload import Result, Threads, overloaded

# The budget for all queues together, in CPU seconds a second.
CORE_SHARE = 1 / 3
WAIT_SECONDS = 10
_WAITING_IN_A_QUEUE = 1024
_THREADS = 4
_REPAYMENT_SECONDS = 0.1


@dataclass
class _Queue:
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    waiting: int = 0
    owed_seconds: float = 0.0


class Budget:
    def __init__(self) -> None:
        self._queues: WeakValueDictionary[Hashable, _Queue] = WeakValueDictionary()
        self._paused = 0
        self._threads = Threads("costly", _THREADS, _WAITING_IN_A_QUEUE)
        self.close = self._threads.close

    async def run(self, name: Hashable, work: Callable[[], Result]) -> Result:
        """Runs `work` in the named queue. Raises `overloaded` if the queue is full or the wait times out."""
        queue = self._queues.setdefault(name, _Queue())
        await _take_turn(queue)
        try:
            return await self._threads.run(_charged, queue, work)
        finally:
            self._paused += 1
            self._repay(queue)

    def _repay(self, queue: _Queue) -> None:
        if queue.owed_seconds <= 0:
            self._paused -= 1
            queue.turn.release()
            return
        rate = CORE_SHARE / self._paused
        pause = min(queue.owed_seconds / rate, _REPAYMENT_SECONDS)
        queue.owed_seconds = max(0, queue.owed_seconds - rate * _REPAYMENT_SECONDS)
        asyncio.get_running_loop().call_later(pause, self._repay, queue)


async def _take_turn(queue: _Queue) -> None:
    if queue.waiting >= _WAITING_IN_A_QUEUE:
        raise overloaded()
    queue.waiting += 1
    try:
        async with asyncio.timeout(WAIT_SECONDS):
            await queue.turn.acquire()
    except TimeoutError:
        raise overloaded() from None
    finally:
        queue.waiting -= 1


def _charged(queue: _Queue, work: Callable[[], Result]) -> Result:
    began = thread_time()
    try:
        return work()
    finally:
        queue.owed_seconds += thread_time() - began
