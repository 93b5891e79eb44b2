"""The ledger in PostgreSQL, which any number of processes share.

A commit is two round trips: one locks the head and fetches what others have added, and one writes.
"""

import logging
import secrets
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from psycopg.errors import Diagnostic
from psycopg.sql import SQL as Composed
from psycopg.sql import Identifier

from laurels.api.backups import Table
from laurels.api.errors import Error
from laurels.ledger import rows
from laurels.ledger.connections import Connection, Connections, Rows, numbered
from laurels.ledger.interface import (
    FORMAT_VERSION,
    Changes,
    Execute,
    Item,
    LogEntry,
    News,
    Restoring,
    WouldBlock,
)
from laurels.ledger.statements import named_statements
from laurels.rules.records import START, Mark

Result = TypeVar("Result")

SQL = named_statements("postgres.sql")
_NEWS = SQL["news"].format(after="$1", limit="$2")
_BEGIN_APPENDING = f"{SQL['begin']};\n{SQL['lock_head']};\n"
_BEGIN_ON_TABLES = f"{SQL['begin']};\n{SQL['lock_tables']}"
# These serve PostgreSQL itself, so a backup has no need of them.
_OWN_TABLES = ("format", "head")

log = logging.getLogger("laurels")


class PostgresLedger:
    shared = True

    def __init__(self, address: str, *, create: bool = True) -> None:
        self._connections = Connections(address)
        self._in_transaction = threading.RLock()
        self._appending = threading.RLock()
        self._hurried: set[int] = set()
        try:
            version = _format(self._connections.read)
            if not version and not create:
                raise Error("not_found", "That PostgreSQL database holds no ledger. Check its address.")
            if version < FORMAT_VERSION:
                with self.transaction() as execute:
                    if not _migrate(execute):
                        execute(SQL["add_secret"], (secrets.token_bytes(32),))
            self.secret: bytes = self._query("secret")[0][0]
            if not self._query("fsync")[0][0]:
                log.warning("PostgreSQL has fsync off, so a power cut can lose acknowledged reports.")
        except BaseException:
            self.close()
            raise

    def head(self) -> Mark:
        found = self._query("head")
        return Mark(*found[0]) if found else START

    def server_time(self) -> int:
        return int(self._query("server_time")[0][0])

    def holds(self, mark: Mark) -> bool:
        return mark == START or self._query("token_at", mark.position) == [(mark.token,)]

    def news(self, mark: Mark) -> News:
        return self._news(mark, self._connections.read(_NEWS, (mark.position, rows.news_limit(mark))))

    def entries(self, after: int, through: int, stream: int | None = None) -> Iterator[list[LogEntry]]:
        def fetch(after: int, limit: int) -> Rows:
            if stream is None:
                return self._query("entries", after, limit)
            return self._query("stream_entries", stream, after, through, limit)

        return rows.pages(fetch, after, through, gapless=stream is None)

    def entries_at(self, positions: list[int]) -> list[LogEntry]:
        return list(map(rows.entry_of, self._query("entries_at", _array(positions))))

    def items(self, kind: Item, numbers: list[int]) -> dict[int, bytes]:
        keys = [rows.item_key(kind, number) for number in numbers]
        return rows.items_of(self._query("items", _array(keys))) if keys else {}

    def item_numbers(self, kind: Item, after: int, limit: int) -> list[int]:
        return rows.numbers_of(self._query("item_keys", *rows.item_range(kind, after), limit))

    def without_waiting(self, read: Callable[..., Result], *arguments: Any) -> Result:
        self._hurried.add(thread := threading.get_ident())
        try:
            return read(*arguments)
        finally:
            self._hurried.discard(thread)

    @contextmanager
    def appending(self, mark: Mark) -> Iterator[News]:
        begin = _BEGIN_APPENDING + _news_after(mark)
        with self._appending, self._connections.using(lambda each: each.run(begin)) as (connection, found):
            self._writer: Connection | None = connection
            yield self._news(mark, found)
            if self._writer:
                self.commit(Changes())

    def commit(self, changes: Changes) -> None:
        connection, self._writer = self._writer, None
        assert connection, "a commit comes once, within `appending`"
        with _replicated(connection), connection.pipeline():
            for name, its_rows in rows.of_changes(changes).items():
                for row in its_rows:
                    connection.execute(numbered(SQL[name]), row)
            connection.execute("COMMIT", prepare=False)

    @contextmanager
    def transaction(self) -> Iterator[Execute]:
        with self._in_transaction, _transaction(self._connections) as connection:
            yield connection.run

    def tables(self) -> Generator[Table, None, None]:
        begin = f"{SQL['begin_snapshot']};\n{SQL['take_time']};\n{SQL['tables']}"
        with self._connections.using(lambda each: each.run(begin)) as (connection, names):
            for name in [name for (name,) in names if name not in _OWN_TABLES]:
                with connection.cursor("dump", binary=True) as cursor:
                    cursor.execute(Composed("SELECT * FROM {} ORDER BY 1").format(Identifier(name)))
                    columns = [column.name for column in cursor.description or ()]
                    yield from rows.in_parts(name, columns, cursor.fetchmany)

    def scrub(self) -> None:
        """PostgreSQL's own vacuum and the recycling of its log decide when."""

    def check_structure(self) -> None:
        """That takes `pg_amcheck`, and rights that a ledger's user should not have."""

    def close(self) -> None:
        self._connections.close()

    def _query(self, name: str, *parameters: Any) -> Rows:
        if threading.get_ident() in self._hurried:
            raise WouldBlock
        return self._connections.read(SQL[name], parameters)

    def _news(self, mark: Mark, found: Rows) -> News:
        news = rows.news(mark, found)
        # Keys, tokens and the hashes in the log all depend on the secret, so another's cannot be taken up.
        if (news is None or mark == START) and self._query("secret") != [(self.secret,)]:
            raise Error("unavailable", "The database now holds a different ledger. Start Laurels again.")
        return news


@contextmanager
def restoring(address: str) -> Iterator[Restoring]:
    """One transaction, which makes the tables too."""
    connections = Connections(address)
    try:
        with _transaction(connections) as connection:
            if connection.run(SQL["tables"]):
                raise Error(
                    "conflict",
                    "That database already holds a ledger. Restore to a new one, before any server uses it.",
                )
            connection.patient = True
            connection.run(SQL["take_time"])
            _migrate(connection.run)

            def insert(table: Table) -> None:
                columns = Composed(", ").join(map(Identifier, table.columns))
                statement = Composed("COPY {} ({}) FROM STDIN").format(Identifier(table.name), columns)
                with connection.cursor().copy(statement) as copy:
                    for row in table.rows:
                        copy.write_row(row)

            yield Restoring(connection.run, insert)
    finally:
        connections.close()


@contextmanager
def _transaction(connections: Connections) -> Iterator[Connection]:
    with connections.using(lambda each: each.run(_BEGIN_ON_TABLES)) as (connection, _):
        yield connection
        with _replicated(connection):
            connection.run("COMMIT")


@contextmanager
def _replicated(connection: Connection) -> Iterator[None]:
    """When a commit's wait for the standby is cancelled, PostgreSQL warns and then reports success."""
    warnings = []

    def note(notice: Diagnostic) -> None:
        if notice.severity_nonlocalized == "WARNING" and notice.sqlstate in ("01000", "57P01"):
            warnings.append(notice.message_primary)

    connection.add_notice_handler(note)
    try:
        yield
    finally:
        connection.remove_notice_handler(note)
    if warnings:
        raise Error("unavailable", f"PostgreSQL did not confirm the commit: {warnings[0]}. Send it again.", 1)


def _format(execute: Execute) -> int:
    version: int = execute(SQL["format"], ())[0][0] if ("format",) in execute(SQL["tables"], ()) else 0
    rows.check_format(version)
    return version


def _migrate(execute: Execute) -> int:
    """Returns the format that it found. Another server may have come first."""
    version = _format(execute)
    if not execute(SQL["has_schema"], ())[0][0]:
        execute(SQL["add_schema"], ())
    for step in range(version + 1, FORMAT_VERSION + 1):
        execute(SQL[f"migration_{step}"], ())
    execute(SQL["set_format"], (FORMAT_VERSION,))
    return version


def _news_after(mark: Mark) -> str:
    """Its numbers are in the text, since only statements without parameters can share a round trip."""
    return SQL["news"].format(after=int(mark.position), limit=rows.news_limit(mark))


def _array(numbers: list[int]) -> str:
    """Several times quicker than the driver's adapter for lists."""
    return "{" + ",".join(map(str, numbers)) + "}"
