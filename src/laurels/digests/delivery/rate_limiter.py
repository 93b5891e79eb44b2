"""Holds a digest to its `rate` across every sender, by handing out the time line in turns.

A sender reserves a turn for n messages, which takes n / pace seconds off a line that all share, and
may send them within SLACK of the turn's start; later, they are forfeit. So the messages of any one
second come from turns that start within a span of 1 + SLACK seconds, and all of those turns but the
last lie inside it. The pace is set so that this is at most `rate`.

This is real time, whatever clock the engine has: it is the receiver's second that counts.
"""

import time
from collections.abc import Callable

from laurels.rules.times import SECOND

_SLACK_SECONDS = 0.08
# A request takes a while to arrive, and not always the same while.
_TRANSIT_SECONDS = 0.04
_TURNS_A_SECOND = 25


def largest_turn(rate: int) -> int:
    return max(1, rate // _TURNS_A_SECOND)


class Pacer:
    """`reserve(earliest, length)` returns the start of a turn, in microseconds. `wait` takes seconds."""

    def __init__(self, rate: int, reserve: Callable[[int, int], int], wait: Callable[[float], None]) -> None:
        self._rate = rate
        self._reserve = reserve
        self._wait = wait
        self._left = self._used = 0
        self._ends = 0.0

    def take(self, count: int) -> None:
        """Block until `count` messages may leave."""
        lead = 0.0
        while self._left < count or time.monotonic() > self._ends:
            # A turn costs a commit, so a fast sender asks for several batches. A slow one would waste them.
            wanted = count + min(self._used, largest_turn(self._rate) - count) // count * count
            wanted = max(wanted, count)
            pace = max(self._rate - largest_turn(self._rate) + 1, 1) / (1 + _SLACK_SECONDS + _TRANSIT_SECONDS)
            # Senders share the system's time, but wait by the monotonic clock, which cannot leap.
            now, asked = time.time(), time.monotonic()
            turn = self._reserve(int((now + lead) * SECOND), int(wanted / pace * SECOND) + 1)
            starts = asked + turn / SECOND - now
            # If the commit itself was slow enough to cost the turn, the next is booked that far ahead.
            lead = time.monotonic() - asked
            while (seconds := starts - time.monotonic()) > 0:
                self._wait(seconds)
            self._left, self._used, self._ends = wanted, 0, starts + _SLACK_SECONDS
        self._left -= count
        self._used += count
