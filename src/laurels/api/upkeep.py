"""Looking after the stored data."""

from msgspec import Struct

from laurels.api.operations import Request, operation
from laurels.api.transfer import Stream


class Restored(Struct):
    """`entries` are those of the ledger's log."""

    entries: int


class Verified(Struct):
    """What was checked. `entries` are those of the ledger's log."""

    entries: int
    players: int
    boards: int
    rankings: int


@operation("GET", "/v1/backup", "admin")
class Backup(Request[Stream]):
    """The whole ledger at one instant, as a file for `laurels restore`. It holds secrets."""


@operation("POST", "/v1/verify", "admin")
class Verify(Request[Verified]):
    """Check the ledger's checksums, and this server's index against a fresh one, serving meanwhile."""
