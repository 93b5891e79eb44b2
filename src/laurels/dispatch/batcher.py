"""Answering concurrent requests with one call, which saves round trips to the shards."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any

from laurels.dispatch.coalescer import Coalescer
from laurels.dispatch.overload import overloaded

_WAITING = 8192


class Batcher:
    """`answer_all` runs on a thread, and returns a reply or an exception for each request, in order."""

    def __init__(self, name: str, answer_all: Callable[[list[Any]], Sequence[Any]]) -> None:
        self._answer_all = answer_all
        self._asked: deque[tuple[Any, Future[Any]]] = deque()
        self._rounds = Coalescer(name, self._work)
        self.close = self._rounds.close

    async def ask(self, question: Any) -> Any:
        if self._rounds.waiting >= _WAITING:
            raise overloaded()
        answer: Future[Any] = Future()
        self._asked.append((question, answer))
        await self._rounds.next()
        return answer.result()

    def _work(self) -> None:
        asked = [self._asked.popleft() for _ in range(len(self._asked))]
        try:
            replies = self._answer_all([question for question, _ in asked])
        except Exception as error:
            replies = [error] * len(asked)
        for (_, answer), reply in zip(asked, replies, strict=True):
            answer.set_exception(reply) if isinstance(reply, Exception) else answer.set_result(reply)
