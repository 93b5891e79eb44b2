"""Questions that are put to a sharded index together, since it charges by the round trip."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any

from laurels.server.overload import overloaded
from laurels.server.rounds import Rounds

_WAITING = 8192


class Gathering:
    """`answer_all` gives a reply or an exception for each question, in order. It runs on a thread."""

    def __init__(self, name: str, answer_all: Callable[[list[Any]], Sequence[Any]]) -> None:
        self._answer_all = answer_all
        self._asked: deque[tuple[Any, Future[Any]]] = deque()
        self._rounds = Rounds(name, self._work)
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
