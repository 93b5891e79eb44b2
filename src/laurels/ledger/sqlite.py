"""The ledger as one SQLite file."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import apsw
import msgspec

from laurels.api.backups import Table, sync_folder
from laurels.api.errors import Error
from laurels.ledger import rows, schema, wal
from laurels.ledger.interface import FORMAT_VERSION, Changes, Execute, News, Restoring, Rows
from laurels.ledger.reader import Reader
from laurels.ledger.sqlite_connections import Connection
from laurels.rules.records import Mark

SQL = schema.statements("sqlite.sql")
# Before this, two connections that write or checkpoint at the same moment can corrupt a WAL database.
_SAFE_VERSION = (3, 51, 3)
# Checking the structure reads the whole file. A larger one is checked by an upgrade, `verify` and `backup`.
_CHECKED_AT_START_BYTES = 32 << 20


class SqliteLedger(Reader):
    """A ledger in SQLite. Only the process that has locked the data folder appends to it.

    Other processes open it as `shared`, to read the log.
    """

    def __init__(self, path: Path, *, shared: bool = False) -> None:
        if tuple(map(int, apsw.sqlite_lib_version().split("."))) < _SAFE_VERSION:
            raise Error("unavailable", f"SQLite {apsw.sqlite_lib_version()} is unsafe. Upgrade apsw.")
        wal.check(path)
        self.shared = shared
        self._path = path
        self._connections: list[Connection] = []
        self._idle: list[Connection] = []
        self._head: Mark | None = None
        self._closed = False
        self._needs_scrub = not shared  # The last owner may have been killed before it scrubbed.
        if not path.exists():
            path.touch(0o600)
        try:
            self._writer = self._connect()
            version = rows.checked_format(self._writer.run(SQL["format"])[0][0])
            # An older server may have locked the folder, so a follower reads an older format as it is.
            upgrades = version < FORMAT_VERSION and not (shared and version)
            if upgrades or path.stat().st_size <= _CHECKED_AT_START_BYTES:
                self.check_structure()
            if upgrades:
                self._writer.run("PRAGMA journal_mode = WAL")
                with self.transaction() as execute:
                    schema.migrate(execute, SQL, execute(SQL["format"], ())[0][0])
            self.secret = rows.secret_of(self._query("settings"))
            self.entries_at([self.head().position])  # Checks the head against its checksum.
            self._writer.guard(path)
        except BaseException:
            self.close()
            raise

    def appending(self, mark: Mark) -> AbstractContextManager[News]:
        if self.shared:
            raise Error(
                "unavailable", "Only the process that holds the data folder can write. Use its server."
            )
        self._head = self._head or self.head()
        return nullcontext([] if self._head == mark else self.news(mark))

    def commit(self, changes: Changes) -> None:
        head, self._head = self._head, None
        # Each statement releases the GIL, which is slow to get back, so the usual commit is one statement.
        if len(changes.appended) == 1 and not (changes.redacted or changes.removed or changes.items):
            self._writer.run(SQL["append"], rows.entry_row(changes.appended[0]))
        else:
            with self.transaction():
                for name, parameters in rows.of_changes(changes).items():
                    if parameters:
                        self._writer.call(self._writer.raw.executemany, SQL[name], parameters)
                self._needs_scrub |= bool(changes.redacted) or None in changes.items.values()
        self._head = Mark(*changes.appended[-1][:2]) if changes.appended else head

    @contextmanager
    def transaction(self) -> Iterator[Execute]:
        with (writer := self._writer).lock:
            try:
                writer.run("BEGIN IMMEDIATE")
                yield writer.run
                writer.run("COMMIT")
            finally:
                if not self._closed and writer.raw.in_transaction:
                    writer.run("ROLLBACK")

    def tables(self) -> Generator[Table, None, None]:
        with self._uncached_connection() as connection:
            connection.run("BEGIN")
            for (name,) in connection.run(SQL["tables"]):
                columns = [column[1] for column in connection.run(f'PRAGMA table_info("{name}")')]
                cursor = connection.call(connection.raw.execute, f'SELECT * FROM "{name}" ORDER BY 1')
                yield from rows.in_parts(name, columns, partial(connection.call, _take, cursor))

    def scrub(self) -> None:
        """Old pages stay in the file until a checkpoint, and in the write-ahead log until it is truncated."""
        with self._writer.lock:
            if self._needs_scrub:
                try:
                    self._needs_scrub = bool(self._writer.run(SQL["scrub"])[-1][0])
                finally:
                    self._writer.run(SQL["connection_settings"])

    def check_structure(self) -> None:
        with self._uncached_connection() as connection, closing(Connection(":memory:")) as empty:
            if (finding := connection.run(SQL["integrity"])[0][0]) != "ok":
                raise rows.corrupt(" ".join(finding.split()))
            if connection.run(SQL["format"]) == [(FORMAT_VERSION,)]:
                empty.run("BEGIN")
                schema.create_tables(empty.run, SQL)
                if lost := set(empty.run(SQL["columns"])) - set(connection.run(SQL["columns"])):
                    raise rows.corrupt(f"it lacks the column {min(lost)[0]}")

    def close(self) -> None:
        """The last connection to close copies the write-ahead log into the file, and deletes it."""
        self._closed = True
        for connection in self._connections[::-1]:
            connection.close()

    def _connect(self) -> Connection:
        if self._closed:
            raise Error("unavailable", "This database has been closed. Open it again.")
        self._connections.append(connection := Connection(self._path))
        connection.run(SQL["connection_settings"])
        return connection

    @contextmanager
    def _uncached_connection(self) -> Iterator[Connection]:
        """A new connection, since cached pages would hide damage to the file."""
        with closing(self._connect()) as connection:
            try:
                yield connection
            finally:
                self._connections.remove(connection)

    def _query(self, name: str, *parameters: Any) -> Rows:
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self._connect()
        if parameters and type(parameters[0]) is list:
            parameters = (msgspec.json.encode(parameters[0]).decode(),)
        try:
            return connection.run(SQL[name], parameters)
        finally:
            self._idle.append(connection)

    def _item_rows(self, keys: list[int]) -> Rows:
        """A damaged key hides rows from a search, which then ends beside that key. So check both sides."""
        found = self._query("item", *keys) if len(keys) == 1 else self._query("items", keys)
        if len(found) < len(keys):
            rows.items_of(self._query("items_beside", list(set(keys).difference(row[0] for row in found))))
        return found


def _take(cursor: apsw.Cursor, limit: int) -> Rows:
    return list(islice(cursor, limit))


@contextmanager
def restoring(path: Path, check: Callable[[Iterable[Table]], None]) -> Iterator[Restoring]:
    """Creates a ledger to restore a backup into. The caller must have locked the data folder.

    The file has a temporary name until it is complete and checked.
    """
    _check_absent(path)
    draft = Path(f"{path}.partial")
    _remove(draft)
    try:
        draft.touch(0o600)
        with closing(Connection(draft)) as connection:

            def insert(table: Table) -> None:
                columns, marks = '", "'.join(table.columns), ", ".join("?" * len(table.columns))
                statement = f'INSERT INTO "{table.name}" ("{columns}") VALUES ({marks})'
                connection.call(connection.raw.executemany, statement, table.rows)

            connection.run(f"{SQL['connection_settings']}; PRAGMA journal_mode = MEMORY; BEGIN")
            schema.create_tables(connection.run, SQL)
            yield Restoring(connection.run, insert)
            schema.add_checksums(connection.run, SQL)
            connection.run("COMMIT; PRAGMA journal_mode = WAL")
        with closing(SqliteLedger(draft)) as written, closing(written.tables()) as tables:
            written.check_structure()
            check(tables)
        # Unlike a rename, a link fails if something has just made the file. Some file systems have no links.
        _check_absent(path)
        try:
            os.link(draft, path)
        except OSError:
            _check_absent(path)
            os.replace(draft, path)
    finally:
        _remove(draft)
    sync_folder(path.parent)


def _check_absent(path: Path) -> None:
    # A write-ahead log that was left behind would be applied to the new file.
    if found := [each.name for each in (path, Path(f"{path}-wal")) if each.exists()]:
        raise Error("conflict", f"{path.parent} already holds {found[0]}. Restore to a new folder.")


def _remove(path: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)
