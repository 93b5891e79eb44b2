"""Limits a digest to `rate` messages in any one second, across all senders and processes.

The ledger stores when the digest's next free turn starts. To send n messages, a sender reserves a turn of
n / pace seconds, and must send within SLACK of its start or reserve again. So one second's messages come from
turns that start within 1 + SLACK seconds, and `pace` is set low enough that those hold at most `rate`.

It uses real time, whatever clock the store was given, since the limit protects a real receiver.
"""

import time
from collections.abc import Callable

from laurels.rules.times import SECOND

_SLACK_SECONDS = 0.08
# Allows for network jitter, which can bunch requests together at the receiver.
_TRANSIT_SECONDS = 0.04
_TURNS_A_SECOND = 25


def largest_turn(rate: int) -> int:
    return max(1, rate // _TURNS_A_SECOND)


class Pacer:
    """Keeps a sender within a rate limit.

    `reserve(earliest, length)` returns the start of a turn, in microseconds. `wait` takes seconds.
    """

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
            # A reservation costs a commit, so ask for one batch more than the last turn had time for.
            wanted = count + max(0, min(self._used, largest_turn(self._rate) - count)) // count * count
            pace = max(self._rate - largest_turn(self._rate) + 1, 1) / (1 + _SLACK_SECONDS + _TRANSIT_SECONDS)
            # Senders share the system's time, but wait by the monotonic clock, which cannot jump.
            now, asked = time.time(), time.monotonic()
            turn = self._reserve(int((now + lead) * SECOND), int(wanted / pace * SECOND) + 1)
            starts = asked + turn / SECOND - now
            # If the commit took so long that the turn was missed, reserve the next one that far ahead.
            lead = time.monotonic() - asked
            while (seconds := starts - time.monotonic()) > 0:
                self._wait(seconds)
            self._left, self._used, self._ends = wanted, 0, starts + _SLACK_SECONDS
        self._left -= count
        self._used += count
