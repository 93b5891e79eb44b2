"""A pool of connections to PostgreSQL, with timeouts, and errors that never show the password.

psycopg_pool connects in the background, so a wrong password or a dead server would surface only as a timeout.
"""

import os
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar
from weakref import WeakSet

import psycopg
from psycopg.conninfo import conninfo_to_dict

from laurels.api.errors import Error
from laurels.ledger import rows
from laurels.ledger.interface import Rows
from laurels.ledger.postgres_pipeline import Pipeline, Statement, numbered

Result = TypeVar("Result")

ANSWER_SECONDS = 15.0
_READERS = 8
# The address may override these.
_DEFAULTS = {
    "application_name": "laurels",
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 2,
    "keepalives_count": 3,
}
# A standby's data may be stale. If the address lists several hosts, this selects the primary.
_REQUIRED = {"target_session_attrs": "read-write", "client_encoding": "UTF8"}


class _NoAnswer(psycopg.OperationalError):
    pass


class Connection(psycopg.Connection[tuple[Any, ...]]):
    has_timeout = True
    statements: Pipeline

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        # The server's own timeouts do not cover a commit that waits for a standby, or a server that hangs.
        try:
            return super().wait(gen, interval, timeout or (ANSWER_SECONDS if self.has_timeout else None))
        except psycopg.errors._WaitTimeout:
            self.pgconn.finish()
            raise _NoAnswer(f"no answer in {ANSWER_SECONDS:g} seconds") from None

    def exchange(self, statements: Sequence[Statement]) -> Rows:
        """Runs the statements in one round trip, and returns the last one's rows."""
        return self.wait(self.statements.exchange(statements))  # type: ignore[no-any-return]

    def rollback(self) -> None:
        self.exchange([("ROLLBACK", ())])  # psycopg's own would also drop the pipeline's prepared statements.

    def run(self, sql: str, parameters: Sequence[Any] = ()) -> Rows:
        """Runs `sql` and returns its last statement's rows. Without parameters it may hold several."""
        if parameters:
            cursor = self.execute(numbered(sql), parameters, binary=True)
        else:
            cursor = self.execute(sql.encode(), prepare=False)
            while cursor.nextset():
                pass
        return cursor.fetchall() if cursor.pgresult and cursor.pgresult.nfields else []


_open: WeakSet[Connection] = WeakSet()


def _drop_inherited_sockets() -> None:
    """Drops the parent's connections in a forked child, so that the parent's locks end when it dies."""
    with open(os.devnull) as nothing:
        for connection in _open:
            if not connection.closed:
                os.dup2(nothing.fileno(), connection.fileno(), inheritable=False)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_drop_inherited_sockets)


class Connections:
    def __init__(self, address: str) -> None:
        try:
            self._settings: dict[str, Any] = _DEFAULTS | conninfo_to_dict(address) | _REQUIRED
        except (psycopg.Error, UnicodeError):
            raise _unreadable() from None  # libpq's message quotes the address.
        # With a bare @ or / in a password, libpq takes part of it for the host, which errors would show.
        where = [str(self._settings.get(part, "")) for part in ("host", "port", "dbname")]
        if "@" in "".join(where) or not re.fullmatch(r"[\d,]*", where[1]):
            raise _unreadable()
        self._idle: list[Connection] = []
        self._readers = threading.BoundedSemaphore(_READERS)
        self._closed = False

    def read(self, sql: str, parameters: Sequence[Any] = ()) -> Rows:
        with self._readers, self.using(lambda each: each.exchange([(sql, parameters)])) as (_, found):
            return found

    def take(self) -> Connection:
        """A new connection, which the caller must close."""
        try:
            return self._connect()
        except psycopg.Error as error:
            raise self._translated(error) from None

    @contextmanager
    def using(self, first: Callable[[Connection], Result]) -> Iterator[tuple[Connection, Result]]:
        """Lends a connection, after running `first` on it. If the connection was dead, `first` runs again."""
        connection = None
        try:
            try:
                connection = self._idle.pop()
                result = first(connection)
            except (IndexError, psycopg.Error) as error:
                is_lost = connection and (connection.closed or _ends_session(error))
                if connection and (isinstance(error, _NoAnswer) or not is_lost):
                    raise
                if connection:  # It died while idle, so the others will have too.
                    connection.close()
                    self._drop_idle()
                connection = self._connect()
                result = first(connection)
            yield connection, result
        except psycopg.Error as error:
            raise self._translated(error) from None
        finally:
            if connection:
                self._take_back(connection)

    def close(self) -> None:
        self._closed = True
        self._drop_idle()

    def _connect(self) -> Connection:
        if self._closed:
            raise Error("unavailable", "This database has been closed. Open it again.")
        connection = Connection.connect(autocommit=True, cursor_factory=psycopg.RawCursor, **self._settings)
        _open.add(connection)
        # A pooler such as PgBouncer makes up the process id. It may run each transaction on another
        # server connection, which lacks our prepared statements.
        if connection.run("SELECT pg_backend_pid()") != [(connection.info.backend_pid,)]:
            connection.prepare_threshold = None
        connection.statements = Pipeline(connection.pgconn, prepares=connection.prepare_threshold is not None)
        return connection

    def _take_back(self, connection: Connection) -> None:
        if connection.statements.is_broken:
            return connection.close()
        status = psycopg.pq.TransactionStatus
        if connection.pgconn.transaction_status in (
            status.INTRANS,
            status.INERROR,
        ):
            with suppress(psycopg.Error):
                connection.rollback()
        if connection.pgconn.transaction_status != status.IDLE or self._closed:
            connection.close()
        else:
            self._idle.append(connection)

    def _drop_idle(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def _translated(self, error: psycopg.Error) -> Error:
        # A server's details can quote rows, and libpq's further lines are hints.
        cause = error.diag.message_primary or str(error).partition("\n")[0].removeprefix(
            "connection failed: "
        )
        cause = " ".join(cause.split()).rstrip(".")
        if isinstance(error, psycopg.errors.DataCorrupted | psycopg.errors.IndexCorrupted):
            return rows.corrupt(cause)
        remedy = "Check its address and server, and try again."
        if isinstance(error, psycopg.errors.InsufficientPrivilege):
            remedy = "Its user must own the schema `laurels`, or have CREATE on the database."
        return Error("unavailable", f"The PostgreSQL ledger cannot be used: {cause}. {remedy}", 1)


def _ends_session(error: Exception) -> bool:
    return isinstance(error, psycopg.Error) and error.diag.severity_nonlocalized in ("FATAL", "PANIC")


def _unreadable() -> Error:
    return Error(
        "invalid",
        "The ledger's address cannot be read. Its form is postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
        "with any @ / : or % in the password percent-encoded.",
    )
