"""The interface that the SQLite and PostgreSQL ledgers both implement."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple, Protocol

from laurels.api.backups import Table
from laurels.rules.records import Mark

Rows = list[tuple[Any, ...]]

FORMAT_VERSION = 3
NEWS_ENTRIES = 128

EVENTS = 0
JOINS = -1
REMOVED = -2
"""Streams of the log. A positive stream holds the reports of the board with that number."""


class LogEntry(NamedTuple):
    """A row of the log. Positions run 1, 2, 3, ... with no gap. A purged entry has an empty body.

    When compaction removes entries 5 to 9, entry 9 stays in the stream REMOVED, with 5 as its body.
    """

    position: int
    token: int
    stream: int
    body: bytes

    @property
    def first_position(self) -> int:
        return int.from_bytes(self.body, "little") if self.stream == REMOVED else self.position

    def removing_from(self, first_position: int) -> "LogEntry":
        return self._replace(stream=REMOVED, body=first_position.to_bytes(8, "little"))


News = list[LogEntry] | None
"""The entries after a mark: all, or the first NEWS_ENTRIES. None if the log does not hold the mark."""


class Item(IntEnum):
    """What is kept beside the log, by number, since only its latest value matters."""

    FRIENDS = 1  # by player
    DEVICES = 2  # by player
    META = 3  # by the report's address
    CHUNK = 4  # of rows that compaction carried, by its number
    COMPACTION = 5  # by board: a reader that knows of no compaction at this position may have missed rows
    STAGED = 6  # rows of an import that have yet to be stored
    AUDIT = 7  # entries of the audit trail, newest first
    AUDITED = 8  # by player: the numbers of the entries about them
    AWARDS = 20  # a chunk of one period's awards, by its number
    CLAIMS = 21  # by player


@dataclass
class Changes:
    """What one commit writes."""

    appended: list[LogEntry] = field(default_factory=list)
    redacted: list[LogEntry] = field(default_factory=list)  # new bodies for old entries
    removed: list[LogEntry] = field(default_factory=list)  # each replaces the range that it covers
    items: dict[tuple[Item, int], bytes | None] = field(default_factory=dict)  # None deletes

    def __bool__(self) -> bool:
        return bool(self.appended or self.redacted or self.removed or self.items)


Execute = Callable[[str, Sequence[Any]], Rows]
"""Runs one statement with `?` for its parameters, and returns its rows."""


class Restoring(NamedTuple):
    """A ledger that is being filled from a backup."""

    execute: Execute
    insert: Callable[[Table], None]


class Poll(Protocol):
    """A connection that asks for `news` without blocking. After a ConnectionError, close it."""

    socket: int
    close: Callable[[], None]

    def news(self, mark: Mark) -> Generator[object, bool, News]:
        """Whenever it yields, wait until the socket is readable, and then send it True."""


class Ledger(Protocol):
    """The durable database.

    Safe to share between threads. Failures are `Error`s: `unavailable`, or `corrupt_ledger`.
    """

    secret: bytes
    """32 random bytes, made with the ledger."""

    shared: bool
    """Whether another process may append, so that a read must first catch up with the log."""

    def head(self) -> Mark:
        """The position and random token of the last entry."""

    def server_time(self) -> int | None:
        """The database server's time in microseconds, or None if there is no server."""

    def holds(self, mark: Mark) -> bool:
        """Whether the log has this position with this token. After a restore or a failover it may not."""

    def news(self, mark: Mark) -> News:
        """The entries after `mark`, in one query."""

    def open_poll(self) -> Poll:
        """Only for a shared ledger."""

    def entries(self, after: int, through: int, stream: int | None = None) -> Iterator[list[LogEntry]]:
        """The log entries in order, in pages of a few megabytes. No transaction stays open between pages.

        Without a `stream`, the last entry may be a REMOVED one whose range ends after `through`.
        """

    def entries_at(self, positions: list[int]) -> list[LogEntry]:
        """The log entries at these positions, in order of position."""

    def items(self, kind: Item, numbers: list[int]) -> dict[int, bytes]: ...

    def item_numbers(self, kind: Item, after: int, limit: int) -> list[int]:
        """The numbers of up to `limit` items of this kind that are greater than `after`, in order."""

    def appending(self, mark: Mark) -> AbstractContextManager[News]:
        """Locks out other writers, and gives the entries that they have added since `mark`."""

    def commit(self, changes: Changes) -> None:
        """Stores the changes atomically, and syncs them. Call it once, as the last step within `appending`.

        After a failure the outcome is unknown until the next `appending` shows what is there.
        """

    def transaction(self) -> AbstractContextManager[Execute]:
        """A short, durable transaction on tables other than the log, one at a time across all processes."""

    def tables(self) -> Generator[Table, None, None]:
        """Every row of every table in key order, from one snapshot. Close it to release the snapshot."""

    def scrub(self) -> None:
        """Erases old copies of redacted and deleted rows from disk.

        If SQLite is busy, a later call does it. PostgreSQL leaves it to vacuum.
        """

    def check_structure(self) -> None:
        """Runs the database's own check of its pages and indexes, if it has one."""

    def close(self) -> None: ...
