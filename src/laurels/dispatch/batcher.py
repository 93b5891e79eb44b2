"""Answering concurrent requests with one call.

These use callbacks instead of a task, since under load each event loop iteration costs a millisecond.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from laurels.dispatch.overload import overloaded

AnswerAll = Callable[[list[Any]], Sequence[Any]]
"""Gives a reply or an exception for each question, in order. If it raises, all get that exception."""

WAITING = 8192


class TurnBatcher:
    """Answers on the event loop, once for all the questions of one turn."""

    def __init__(self, answer_all: AnswerAll) -> None:
        self._answer_all = answer_all
        self._questions: list[Any] = []
        self._futures: list[asyncio.Future[Any]] = []

    def ask(self, question: Any) -> asyncio.Future[Any]:
        if not self._questions:
            self._loop = asyncio.get_running_loop()
            self._loop.call_soon(self._answer)
        self._questions.append(question)
        self._futures.append(future := self._loop.create_future())
        return future

    def _answer(self) -> None:
        questions, futures, self._questions, self._futures = self._questions, self._futures, [], []
        settle(futures, _answers(self._answer_all, questions))


class Batcher:
    """Answers on a thread, one round at a time. A caller always gets a round that starts after it asks.

    `finish` turns a round's answers into the final ones, on the event loop and before the next round.
    `pause` takes a round's size, and gives the seconds to wait before the next.
    """

    def __init__(
        self,
        name: str,
        answer_all: AnswerAll,
        finish: AnswerAll = list,
        bound: float = WAITING,
        pause: Callable[[int], float] = lambda size: 0,
    ) -> None:
        self._answer_all, self._finish, self._bound, self._pause = answer_all, finish, bound, pause
        self._thread = ThreadPoolExecutor(1, f"laurels-{name}")
        self._waiting: deque[tuple[Any, asyncio.Future[Any]]] = deque()
        self._running = False

    def ask(self, question: Any = None) -> asyncio.Future[Any]:
        if len(self._waiting) >= self._bound:
            raise overloaded()
        if not self._running:
            self._running, self._loop = True, asyncio.get_running_loop()
            self._loop.call_soon(self._begin)
        self._waiting.append((question, future := self._loop.create_future()))
        return future

    def _begin(self) -> None:
        self._running = bool(self._waiting)
        if self._running:
            self._thread.submit(self._run)

    def _run(self) -> None:
        # Taken here, so that it includes all who asked while this thread waited for the GIL.
        group = [self._waiting.popleft() for _ in range(len(self._waiting))]
        answers = _answers(self._answer_all, [question for question, _ in group])
        self._loop.call_soon_threadsafe(self._end, [future for _, future in group], answers)

    def _end(self, futures: list[asyncio.Future[Any]], answers: Sequence[Any]) -> None:
        settle(futures, _answers(self._finish, list(answers)))
        # After the replies, so that the next round does not compete with them for the GIL.
        if seconds := self._pause(len(futures)):
            self._loop.call_later(seconds, self._begin)
        else:
            self._loop.call_soon(self._begin)

    def close(self) -> None:
        self._waiting.clear()
        self._thread.shutdown()


def _answers(answer_all: AnswerAll, questions: list[Any]) -> Sequence[Any]:
    try:
        return answer_all(questions)
    except Exception as error:
        return [error] * len(questions)


def settle(futures: list[asyncio.Future[Any]], answers: Sequence[Any]) -> None:
    for future, answer in zip(futures, answers, strict=True):
        if not future.cancelled():
            future.set_exception(answer) if isinstance(answer, Exception) else future.set_result(answer)
