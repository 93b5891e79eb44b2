"""The only reader of the system's time."""

import time
from collections.abc import Callable
from datetime import datetime

from laurels.api.errors import Error
from laurels.rules.times import micros

Clock = Callable[[], datetime]


def microsecond_clock(clock: Clock | None) -> Callable[[], int]:
    if clock is None:
        return lambda: time.time_ns() // 1000

    def read() -> int:
        now = clock()
        if not isinstance(now, datetime) or now.utcoffset() is None:
            raise Error("invalid", f"`clock` gave {now!r}. It must return a datetime that has a time zone.")
        return micros(now)

    read()
    return read
