"""The ledger in PostgreSQL, which any number of processes share.

A commit is two round trips: one locks the head and fetches what others have added, and one writes.
"""

import logging
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from psycopg.errors import Diagnostic
from psycopg.sql import SQL as Composed
from psycopg.sql import Identifier

from laurels.api.backups import Table
from laurels.api.errors import Error
from laurels.ledger import rows, schema
from laurels.ledger.interface import FORMAT_VERSION, Changes, Execute, News, Restoring, Rows
from laurels.ledger.postgres_connections import Connection, Connections
from laurels.ledger.postgres_poll import PostgresPoll
from laurels.ledger.reader import Reader
from laurels.rules.records import START, Mark

SQL = schema.statements("postgres.sql", "laurels.")
_BEGIN_APPENDING = [(SQL[name], ()) for name in ("begin", "set_up_commit", "lock_head")]
_BEGIN_ON_TABLES = ";\n".join(SQL[name] for name in ("begin", "set_up_commit", "lock_tables"))
# Only the PostgreSQL ledger has these, so backups leave them out.
_OWN_TABLES = ("format", "head")

log = logging.getLogger("laurels")


class PostgresLedger(Reader):
    shared = True

    def __init__(self, address: str, *, follower: bool = False) -> None:
        self._connections = Connections(address)
        self._in_transaction = threading.RLock()
        self._appending = threading.RLock()
        try:
            version = _format(self._connections.read)
            if not version and follower:
                raise Error("not_found", "That PostgreSQL database holds no ledger. Check its address.")
            if version < FORMAT_VERSION and not follower:
                with self.transaction() as execute:
                    schema.migrate(execute, SQL, _format(execute))  # Another server may just have done it.
            self.secret = rows.secret_of(self._query("settings"))
            if not self._query("fsync")[0][0]:
                log.warning("PostgreSQL has fsync off, so a power cut can lose acknowledged reports.")
        except BaseException:
            self.close()
            raise

    def news(self, mark: Mark) -> News:
        return self._of_this_ledger(mark, super().news(mark))

    def open_poll(self) -> PostgresPoll:
        return PostgresPoll(self._connections.take(), SQL["news"])

    @contextmanager
    def appending(self, mark: Mark) -> Iterator[News]:
        begin = [*_BEGIN_APPENDING, (SQL["news"], (mark.position, mark.position, rows.news_limit(mark)))]
        with self._appending, self._connections.using(lambda it: it.exchange(begin)) as (connection, found):
            self._writer: Connection | None = connection
            yield self._of_this_ledger(mark, rows.news(mark, found))
            if self._writer:
                self.commit(Changes())

    def commit(self, changes: Changes) -> None:
        connection, self._writer = self._writer, None
        assert connection, "commit must be called once, within `appending`"
        writes = [(SQL[name], row) for name, its_rows in rows.of_changes(changes).items() for row in its_rows]
        with _replicated(connection):
            connection.exchange([*writes, ("COMMIT", ())])

    @contextmanager
    def transaction(self) -> Iterator[Execute]:
        with self._in_transaction, _transaction(self._connections) as connection:
            yield connection.run

    def tables(self) -> Generator[Table, None, None]:
        begin = f"{SQL['begin_snapshot']};\n{SQL['no_timeouts']}"
        with self._connections.using(lambda each: each.run(begin)) as (connection, _):
            yield from _tables(connection)

    def scrub(self) -> None:
        """Does nothing: old rows stay until PostgreSQL's vacuum reuses their space."""

    def check_structure(self) -> None:
        """Does nothing: `pg_amcheck` needs rights that a ledger's user should not have."""

    def close(self) -> None:
        self._connections.close()

    def _query(self, name: str, *parameters: Any) -> Rows:
        if parameters and type(parameters[0]) is list:  # An array, as text.
            parameters = ("{" + ",".join(map(str, parameters[0])) + "}",)
        return self._connections.read(SQL[name], parameters)

    def _of_this_ledger(self, mark: Mark, news: News) -> News:
        # Keys, tokens and the hashes in the log depend on the secret, so we cannot switch to another ledger.
        if (news is None or mark == START) and rows.secret_of(self._query("settings")) != self.secret:
            raise Error("unavailable", "The database now holds a different ledger. Start Laurels again.")
        return news


@contextmanager
def restoring(address: str, check: Callable[[Iterable[Table]], None]) -> Iterator[Restoring]:
    """One transaction, under the lock that a starting server needs to create the tables."""
    connections = Connections(address)
    try:
        with _transaction(connections) as connection:
            if connection.run(SQL["tables"]):
                raise Error(
                    "conflict",
                    "That database already holds a ledger. Restore to a new one, before any server uses it.",
                )
            connection.has_timeout = False
            connection.run(SQL["no_timeouts"])
            schema.create_tables(connection.run, SQL)

            def insert(table: Table) -> None:
                columns = Composed(", ").join(map(Identifier, table.columns))
                statement = Composed("COPY {} ({}) FROM STDIN").format(Identifier(table.name), columns)
                with connection.cursor().copy(statement) as copy:
                    for row in table.rows:
                        copy.write_row(row)

            yield Restoring(connection.run, insert)
            schema.add_checksums(connection.run, SQL)
            with closing(_tables(connection)) as tables:
                check(tables)
    finally:
        connections.close()


def _tables(connection: Connection) -> Generator[Table, None, None]:
    for name in [name for (name,) in connection.run(SQL["tables"]) if name not in _OWN_TABLES]:
        with connection.cursor("dump", binary=True) as cursor:
            cursor.execute(Composed("SELECT * FROM {} ORDER BY 1").format(Identifier(name)))
            columns = [column.name for column in cursor.description or ()]
            yield from rows.in_parts(name, columns, cursor.fetchmany)


@contextmanager
def _transaction(connections: Connections) -> Iterator[Connection]:
    with connections.using(lambda each: each.run(_BEGIN_ON_TABLES)) as (connection, _):
        yield connection
        with _replicated(connection):
            connection.run("COMMIT")


@contextmanager
def _replicated(connection: Connection) -> Iterator[None]:
    """Fails a commit whose wait for the standby was cancelled. PostgreSQL only warns, and reports success."""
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
    exists = ("format",) in execute(SQL["tables"], ())
    return rows.checked_format(execute(SQL["format"], ())[0][0] if exists else 0)
