"""The store's time: the system clock, checked against a monotonic clock.

A leap is a sudden change in the offset between the two, in either direction. After a leap, time follows the
monotonic clock. The system clock is trusted again once the new offset has lasted an hour.
"""

import logging
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

from laurels.api.errors import Error
from laurels.ledger.interface import Ledger
from laurels.rules.records import EARLIEST, LATEST
from laurels.rules.times import HOUR, MINUTE, SECOND, micros
from laurels.store.state.catalog import Catalog

Clock = Callable[[], datetime]

TOLERANCE = MINUTE
"""A smaller step is an ordinary correction, and is followed at once."""
_BELIEVED_AFTER = HOUR
# To converge on a system clock that is behind the log, time runs slow by one part in this many.
_SLEW = 10

log = logging.getLogger("laurels")


def system_micros() -> int:
    return time.time_ns() // 1000


def monotonic_micros() -> int:
    """A monotonic clock that includes time spent suspended. `time.monotonic` does so only on Windows."""
    if sys.platform == "linux":
        return time.clock_gettime_ns(time.CLOCK_BOOTTIME) // 1000
    if sys.platform == "darwin":
        return time.clock_gettime_ns(time.CLOCK_MONOTONIC) // 1000
    return time.monotonic_ns() // 1000


class Timekeeper:
    """Uses a clock that the caller supplied, without checking it for leaps."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.unchecked()

    def unchecked(self) -> int:
        now = self._clock()
        if not isinstance(now, datetime) or now.utcoffset() is None:
            raise Error("invalid", f"`clock` gave {now!r}. It must return a datetime that has a time zone.")
        return micros(now)

    def start(self, ledger: Ledger, catalog: Catalog) -> None:
        """Call once, when the log has been replayed."""

    def read(self, catalog: Catalog) -> int:
        return self.unchecked()

    def leap(self, catalog: Catalog) -> int:
        """How far the system's clock is ahead of the time in use; negative if it is behind."""
        return 0

    def accept(self) -> None:
        """Trusts a system clock that leapt ahead, without waiting an hour."""

    def latest_certain(self) -> int:
        """The latest time that background work may rely on when it deletes old data."""
        return LATEST


class CheckedTimekeeper(Timekeeper):
    """Checks the system's clock. Time is the monotonic clock plus `_offset`."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._started = self._last_read = monotonic_micros()
        self._offset = system_micros() - self._started
        self._resets = 0
        self._stamp_at_start = EARLIEST
        self._leap_began: int | None = None
        self._leap_offset = 0

    def unchecked(self) -> int:
        return system_micros()

    def start(self, ledger: Ledger, catalog: Catalog) -> None:
        self._resets, self._stamp_at_start = catalog.clock_resets, catalog.stamp
        # A new process has no earlier reading to compare with, so it checks against PostgreSQL's clock.
        with suppress(Error):
            if (theirs := ledger.server_time()) is not None:
                self._offset = min(self._offset, theirs - monotonic_micros())

    def read(self, catalog: Catalog) -> int:
        now = system_micros()
        offset = now - monotonic_micros()
        is_steady = self._leap_began is None and abs(offset - self._offset) <= TOLERANCE
        if is_steady and catalog.stamp - now <= TOLERANCE and catalog.clock_resets == self._resets:
            self._offset = offset
            return now
        with self._lock:
            return self._read_in_doubt(catalog)

    def leap(self, catalog: Catalog) -> int:
        now = self.read(catalog)
        return 0 if self._leap_began is None else system_micros() - now

    def accept(self) -> None:
        with self._lock:
            self._offset = max(self._offset, system_micros() - monotonic_micros())
            self._stamp_at_start = EARLIEST

    def latest_certain(self) -> int:
        """The clock may have leapt while no process ran, so the downtime is trusted only after an hour."""
        running = monotonic_micros() - self._started
        if running >= _BELIEVED_AFTER or self._stamp_at_start == EARLIEST:
            return LATEST
        return self._stamp_at_start + running

    def _read_in_doubt(self, catalog: Catalog) -> int:
        elapsed = monotonic_micros()
        system = system_micros() - elapsed
        # Read in this order, since a reset lowers `stamp` before it increments `clock_resets`.
        resets, logged = catalog.clock_resets, catalog.stamp - elapsed
        if resets > self._resets:
            # The reset may have come from another server, while this one's system clock is still wrong.
            self._offset = min(self._offset, system)
            self._offset = logged if self._offset - logged > HOUR else self._offset
        self._resets = resets
        if self._has_lasted(system, elapsed):
            if system >= logged:
                self._offset = system
            elif self._offset - system <= HOUR:
                self._offset = max(system, self._offset - (elapsed - self._last_read) // _SLEW)
        if abs(system - self._offset) <= TOLERANCE:
            self._offset = system
        if logged - self._offset > TOLERANCE:
            self._offset = logged
        self._note_leap(system, elapsed)
        self._last_read = elapsed
        return elapsed + self._offset

    def _has_lasted(self, system: int, elapsed: int) -> bool:
        began, is_same = self._leap_began, abs(system - self._leap_offset) <= TOLERANCE
        return began is not None and is_same and elapsed - began >= _BELIEVED_AFTER

    def _note_leap(self, system: int, elapsed: int) -> None:
        if system == self._offset:
            if self._leap_began is not None:
                log.warning("The system clock is in use again.")
            self._leap_began = None
        elif self._leap_began is None or abs(system - self._leap_offset) > TOLERANCE:
            self._leap_began, self._leap_offset = elapsed, system
            ahead = system > self._offset
            log.warning(
                "The system clock is %s %s the time in use, which goes on by the monotonic clock. "
                "If the system clock is right, run `laurels clock %s`.",
                timedelta(seconds=round(abs(system - self._offset) / SECOND)),
                "ahead of" if ahead else "behind",
                "accept" if ahead else "reset",
            )


def timekeeper_for(clock: Clock | None) -> Timekeeper:
    return CheckedTimekeeper() if clock is None else Timekeeper(clock)
