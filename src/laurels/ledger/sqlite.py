"""The ledger as one SQLite file."""

import os
import secrets
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import apsw
import msgspec

from laurels.api.backups import Table, sync_folder
from laurels.api.errors import Error
from laurels.ledger import page_checksums, rows
from laurels.ledger.interface import (
    FORMAT_VERSION,
    Changes,
    Execute,
    Item,
    LogEntry,
    News,
    Restoring,
)
from laurels.ledger.statements import named_statements
from laurels.rules.records import START, Mark

Result = TypeVar("Result")

SQL = named_statements("sqlite.sql")
# Before this, two connections that write or checkpoint at the same moment can corrupt a WAL database.
_SAFE_VERSION = (3, 51, 3)
_BUSY_MILLISECONDS = 30_000
# Writers wait meanwhile, so it is long enough for a query to end but not for a backup.
_SCRUB_MILLISECONDS = 10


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
        self._needs_scrub = not shared  # A server that was killed may have left some undone.
        if not path.exists():
            path.touch(0o600)
        try:
            self._writer = self._connect()
            rows.check_format(version := self._writer.pragma("user_version"))
            page_checksums.check(self._writer, version)
            # An older server may hold the folder, so a follower reads an older format as it is.
            if version < FORMAT_VERSION and not (shared and version):
                self._migrate(version)
        except BaseException as error:
            self.close()
            raise _translated(error) if isinstance(error, apsw.Error) else error from error
        self.secret: bytes = self._query("secret")[0][0]

    def head(self) -> Mark:
        found = self._query("head")
        return Mark(*found[0]) if found else START

    def server_time(self) -> None:
        return None

    def holds(self, mark: Mark) -> bool:
        return mark == START or self._query("token_at", mark.position) == [(mark.token,)]

    def news(self, mark: Mark) -> News:
        return rows.news(mark, self._query("news", mark.position, rows.news_limit(mark)))

    def entries(self, after: int, through: int, stream: int | None = None) -> Iterator[list[LogEntry]]:
        name, rest = ("entries", ()) if stream is None else ("stream_entries", (through, stream))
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

    def item_numbers(self, kind: Item, after: int, limit: int) -> list[int]:
        return rows.numbers_of(self._query("item_keys", *rows.item_range(kind, after), limit))

    def without_waiting(self, read: Callable[..., Result], *arguments: Any) -> Result:
        return read(*arguments)

    @contextmanager
    def appending(self, mark: Mark) -> Iterator[News]:
        if self.shared:
            raise Error(
                "unavailable", "Only the process that holds the data folder can write. Use its server."
            )
        self._head = self._head or self.head()
        yield [] if self._head == mark else self.news(mark)

    def commit(self, changes: Changes) -> None:
        head, self._head = self._head, None
        # Each statement gives up the GIL, which is slow to get back; so the usual commit is only one.
        if len(changes.appended) == 1 and not (changes.redacted or changes.removed or changes.items):
            with self._lock:
                self._execute(SQL["append"], rows.entry_row(changes.appended[0]))
        else:
            with self.transaction():
                for name, parameters in rows.of_changes(changes).items():
                    if parameters:
                        self._writer.executemany(SQL[name], parameters)
                self._needs_scrub |= bool(changes.redacted) or None in changes.items.values()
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

    def tables(self) -> Generator[Table, None, None]:
        with self._own_connection() as connection:
            connection.execute("BEGIN")
            for (name,) in connection.execute(SQL["tables"]).fetchall():
                columns = [column[1] for column in connection.execute(f'PRAGMA table_info("{name}")')]
                found = connection.execute(f'SELECT * FROM "{name}" ORDER BY 1')
                yield from rows.in_parts(str(name), columns, lambda limit: list(islice(found, limit)))  # noqa: B023

    def scrub(self) -> None:
        """The file has its old pages until a checkpoint, and the write-ahead log until it is cut."""
        if not self._needs_scrub:
            return
        with self._lock:
            try:
                self._writer.set_busy_timeout(_SCRUB_MILLISECONDS)
                try:
                    self._writer.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
                    self._needs_scrub = False
                finally:
                    self._writer.set_busy_timeout(_BUSY_MILLISECONDS)
            except apsw.BusyError:
                pass
            except apsw.Error as error:
                raise _translated(error) from error

    def check_structure(self) -> None:
        with self._own_connection() as connection:
            if (finding := connection.execute(SQL["integrity"]).get) != "ok":
                raise rows.corrupt(" ".join(finding.split()))

    def close(self) -> None:
        """The last connection to close folds the write-ahead log into the file, and deletes it."""
        with self._lock:
            self._closed = True
            for connection in reversed(self._connections):
                connection.close()

    def _connect(self) -> apsw.Connection:
        if self._closed:
            raise apsw.ConnectionClosedError("it has been closed")
        connection = page_checksums.connect(self._path)
        self._connections.append(connection)
        connection.set_busy_timeout(_BUSY_MILLISECONDS)
        connection.execute(SQL["connection_settings"]).fetchall()
        return connection

    @contextmanager
    def _own_connection(self) -> Iterator[apsw.Connection]:
        """It has no cached pages, which would hide damage to the file."""
        try:
            connection = self._connect()
            try:
                yield connection
            finally:
                self._connections.remove(connection)
                connection.close()
        except apsw.Error as error:
            raise _translated(error) from error

    def _migrate(self, version: int) -> None:
        page_checksums.add(self._writer)
        self._connections.pop().close()
        self._writer = self._connect()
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


@contextmanager
def restoring(path: Path) -> Iterator[Restoring]:
    """Under another name until it is whole and synced. The caller holds the folder."""
    # A write-ahead log that was left behind would be applied to the new file.
    if found := [each.name for each in (path, Path(f"{path}-wal")) if each.exists()]:
        raise Error("conflict", f"{path.parent} already holds {found[0]}. Restore to a new folder.")
    draft = Path(f"{path}.partial")
    draft.unlink(missing_ok=True)
    try:
        draft.touch(0o600)
        with closing(page_checksums.connect(draft)) as connection:
            page_checksums.reserve(connection)

            def execute(sql: str, parameters: Sequence[Any]) -> list[tuple[Any, ...]]:
                return connection.execute(sql, parameters).fetchall()

            def insert(table: Table) -> None:
                columns, marks = '", "'.join(table.columns), ", ".join("?" * len(table.columns))
                connection.executemany(
                    f'INSERT INTO "{table.name}" ("{columns}") VALUES ({marks})', table.rows
                )

            execute(f"{SQL['connection_settings']}; PRAGMA journal_mode = MEMORY; BEGIN", ())
            for step in range(1, FORMAT_VERSION + 1):
                execute(SQL[f"migration_{step}"], ())
            yield Restoring(execute, insert)
            execute(f"PRAGMA user_version = {FORMAT_VERSION}; COMMIT; PRAGMA journal_mode = WAL", ())
        os.replace(draft, path)
        sync_folder(path.parent)
    except apsw.Error as error:
        raise _translated(error) from error
    finally:
        draft.unlink(missing_ok=True)


def _translated(error: apsw.Error) -> Error:
    if isinstance(error, apsw.CorruptError | apsw.NotADBError):
        return rows.corrupt(str(error))
    if getattr(error, "extendedresult", None) == apsw.SQLITE_IOERR_DATA:
        return rows.corrupt("a page of it fails its checksum")
    return Error("unavailable", f"The ledger cannot be used: {error}. Try again once that is put right.", 1)
