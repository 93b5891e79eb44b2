"""Answering concurrent requests with one call on a thread."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from laurels.dispatch.overload import overloaded
from laurels.dispatch.responding import Respond

AnswerAll = Callable[[list[Any]], Sequence[Any]]
"""Gives a reply or an exception for each question, in order. If it raises, all get that exception."""

WAITING = 8192


def respond_to_each(responds: Sequence[Respond], answers: Sequence[Any]) -> None:
    for respond, answer in zip(responds, answers, strict=True):
        respond(answer)


class Batcher:
    """Answers one round at a time. A caller always gets a round that starts after it asks.

    `deliver` hands out a round's answers, on the event loop and before the next round.
    `pause` takes a round's size, and gives the seconds to wait before the next.
    """

    def __init__(
        self,
        name: str,
        answer_all: AnswerAll,
        deliver: Callable[[Sequence[Respond], Sequence[Any]], None] = respond_to_each,
        bound: float = WAITING,
        pause: Callable[[int], float] = lambda size: 0,
    ) -> None:
        self._answer_all, self._deliver, self._bound, self._pause = answer_all, deliver, bound, pause
        self._thread = ThreadPoolExecutor(1, f"laurels-{name}")
        self._waiting: deque[tuple[Any, Respond]] = deque()
        self._running = False

    def ask(self, question: Any, respond: Respond) -> None:
        if len(self._waiting) >= self._bound:
            return respond(overloaded())
        if not self._running:
            self._running, self._loop = True, asyncio.get_running_loop()
            self._loop.call_soon(self._begin)
        self._waiting.append((question, respond))

    def _begin(self) -> None:
        self._running = bool(self._waiting)
        if self._running:
            self._thread.submit(self._run)

    def _run(self) -> None:
        # Taken here, so that it includes all who asked while this thread waited for the GIL.
        group = [self._waiting.popleft() for _ in range(len(self._waiting))]
        answers = answers_to(self._answer_all, [question for question, _ in group])
        self._loop.call_soon_threadsafe(self._end, [respond for _, respond in group], answers)

    def _end(self, responds: list[Respond], answers: Sequence[Any]) -> None:
        # The next round begins after the replies, so that it does not compete with them for the GIL.
        if seconds := self._pause(len(responds)):
            self._loop.call_later(seconds, self._begin)
        else:
            self._loop.call_soon(self._begin)
        self._deliver(responds, answers)

    def close(self) -> None:
        self._waiting.clear()
        self._thread.shutdown()


def answers_to(answer_all: AnswerAll, questions: list[Any]) -> Sequence[Any]:
    try:
        return answer_all(questions)
    except Exception as error:
        return [error] * len(questions)
