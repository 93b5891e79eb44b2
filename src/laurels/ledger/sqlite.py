"""The ledger as one SQLite file."""

import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import apsw
import msgspec

from laurels.api.errors import Error
from laurels.ledger import rows
from laurels.ledger.interface import FORMAT_VERSION, Changes, Execute, Item, LogEntry
from laurels.ledger.statements import named_statements
from laurels.rules.records import START, Mark

SQL = named_statements("sqlite.sql")
# Before this, two connections that write or checkpoint at the same moment can corrupt a WAL database.
_SAFE_VERSION = (3, 51, 3)
_BUSY_MILLISECONDS = 30_000


class SqliteLedger:
    """One process appends: the one that holds the data folder. A `shared` one only follows it."""

    def __init__(self, path: Path, *, shared: bool = False) -> None:
        if tuple(map(int, apsw.sqlite_lib_version().split("."))) < _SAFE_VERSION:
            raise Error("unavailable", f"SQLite {apsw.sqlite_lib_version()} is unsafe. Upgrade apsw.")
        self.shared = shared
        self._path = path
        self._lock = threading.RLock()
        self._connections: list[apsw.Connection] = []
        self._idle: list[apsw.Connection] = []
        self._head: Mark | None = None
        self._closed = False
        if not path.exists():
            path.touch(0o600)
        try:
            self._writer = self._connect()
            self._migrate()
        except BaseException as error:
            self.close()
            raise _translated(error) if isinstance(error, apsw.Error) else error from error
        self.secret: bytes = self._query("secret")[0][0]

    def head(self) -> Mark:
        found = self._query("head")
        return Mark(*found[0]) if found else START

    def holds(self, mark: Mark) -> bool:
        return mark == START or self._query("token_at", mark.position) == [(mark.token,)]

    def entries(self, after: int, through: int, stream: int | None = None) -> Iterator[list[LogEntry]]:
        name, rest = ("entries", (through,)) if stream is None else ("stream_entries", (through, stream))
        return rows.pages(
            lambda *page: self._query(name, *page, *rest), after, through, gapless=stream is None
        )

    def entries_at(self, positions: list[int]) -> list[LogEntry]:
        return list(map(rows.entry_of, self._query("entries_at", msgspec.json.encode(positions).decode())))

    def items(self, kind: Item, numbers: list[int]) -> dict[int, bytes]:
        keys = [rows.item_key(kind, number) for number in numbers]
        if len(keys) == 1:
            return rows.items_of(self._query("item", *keys))
        return rows.items_of(self._query("items", msgspec.json.encode(keys).decode()))

    @contextmanager
    def appending(self) -> Iterator[Mark]:
        if self.shared:
            raise Error(
                "unavailable", "Only the process that holds the data folder can write. Use its server."
            )
        self._head = self._head or self.head()
        yield self._head

    def commit(self, changes: Changes) -> None:
        head, self._head = self._head, None
        # Each statement gives up the GIL, which is slow to get back; so the usual commit is only one.
        if len(changes.appended) == 1 and not changes.redacted and not changes.items:
            with self._lock:
                self._execute(SQL["append"], rows.entry_row(changes.appended[0]))
        else:
            items = changes.items.items()
            with self.transaction():
                for name, parameters in {
                    "append": list(map(rows.entry_row, changes.appended)),
                    "redact": list(map(rows.entry_row, changes.redacted)),
                    "put_item": [rows.item_row(*item, body) for item, body in items if body is not None],
                    "delete_item": [(rows.item_key(*item),) for item, body in items if body is None],
                }.items():
                    if parameters:
                        self._writer.executemany(SQL[name], parameters)
        self._head = Mark(*changes.appended[-1][:2]) if changes.appended else head

    @contextmanager
    def transaction(self) -> Iterator[Execute]:
        with self._lock:
            try:
                self._execute("BEGIN IMMEDIATE", ())
                yield self._execute
                self._execute("COMMIT", ())
            except apsw.Error as error:
                raise _translated(error) from error
            finally:
                if not self._closed and self._writer.in_transaction:
                    self._execute("ROLLBACK", ())

    def close(self) -> None:
        """The last connection to close folds the write-ahead log into the file, and deletes it."""
        with self._lock:
            self._closed = True
            for connection in reversed(self._connections):
                connection.close()

    def _connect(self) -> apsw.Connection:
        if self._closed:
            raise apsw.ConnectionClosedError("it has been closed")
        connection = apsw.Connection(str(self._path))
        self._connections.append(connection)
        connection.set_busy_timeout(_BUSY_MILLISECONDS)
        connection.execute(SQL["connection_settings"]).fetchall()
        return connection

    def _migrate(self) -> None:
        rows.check_format(version := self._writer.pragma("user_version"))
        if version == FORMAT_VERSION:
            return
        self._writer.pragma("journal_mode", "WAL")
        with self.transaction() as execute:
            for step in range(version + 1, FORMAT_VERSION + 1):
                execute(SQL[f"migration_{step}"], ())
            if version == 0:
                execute(SQL["add_secret"], (secrets.token_bytes(32),))
            self._writer.pragma("user_version", FORMAT_VERSION)

    def _execute(self, sql: str, parameters: Sequence[Any]) -> list[tuple[Any, ...]]:
        try:
            return self._writer.execute(sql, parameters).fetchall()
        except apsw.Error as error:
            raise _translated(error) from error

    def _query(self, name: str, *parameters: Any) -> list[tuple[Any, ...]]:
        try:
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                return connection.execute(SQL[name], parameters).fetchall()
            finally:
                self._idle.append(connection)
        except apsw.Error as error:
            raise _translated(error) from error


def _translated(error: apsw.Error) -> Error:
    if isinstance(error, apsw.CorruptError | apsw.NotADBError):
        return rows.corrupt(str(error))
    return Error("unavailable", f"The ledger cannot be used: {error}. Try again once that is put right.", 1)
