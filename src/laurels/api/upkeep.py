"""Looking after the stored data."""

from datetime import datetime

from msgspec import Struct

from laurels.api.operations import Request, operation
from laurels.api.transfer import Stream
from laurels.api.values import Reason


class Restored(Struct):
    """`entries` are those of the ledger's log."""

    entries: int


class Verified(Struct):
    """What was checked. `entries` are those of the ledger's log."""

    entries: int
    players: int
    boards: int
    rankings: int


class Compacted(Struct):
    """The `reports` that were removed, and the finished `periods` that now hold only their best."""

    reports: int
    periods: int


class ClockStatus(Struct):
    """`time` is the one in use. `leap_seconds` is how far the system clock is ahead of it, or else behind.

    With `needs_reset`, the ledger holds reports or finished periods from later than the system's time.
    """

    time: datetime
    system_time: datetime
    leap_seconds: int
    needs_reset: bool


@operation("GET", "/v1/clock", "admin")
class GetClock(Request[ClockStatus]):
    """The time in use, and how this server's system clock differs from it."""


@operation("POST", "/v1/clock/accept", "admin")
class AcceptClock(Request[ClockStatus]):
    """Believe a system clock that has leapt forward, without waiting an hour."""

    reason: Reason = None


@operation("POST", "/v1/clock/reset", "admin")
class ResetClock(Request[ClockStatus]):
    """Put time back to the system clock, with the reports that were stamped later, and reopen periods."""

    reason: Reason = None


@operation("POST", "/v1/compact", "admin")
class Compact(Request[Compacted]):
    """Remove the reports that are past their boards' `retain_days` now, rather than in the background."""

    reason: Reason = None


@operation("GET", "/v1/backup", "admin")
class Backup(Request[Stream]):
    """The whole ledger at one instant, as a file for `laurels restore`. It holds secrets."""


@operation("POST", "/v1/verify", "admin")
class Verify(Request[Verified]):
    """Check the ledger's checksums, and this server's index against a fresh one, serving meanwhile."""
