"""Backup and restore. A backup of SQLite or of PostgreSQL restores to either."""

import logging
import re
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import IO

from laurels.api import backups
from laurels.api.errors import Error
from laurels.api.transfer import Stream
from laurels.api.upkeep import Restored
from laurels.ledger import rows
from laurels.ledger.interface import FORMAT_VERSION, Execute, Ledger
from laurels.ledger.opening import address_of, checked_url, open_ledger, restoring
from laurels.store.folder_lock import hold_folder

_NAME = re.compile("[a-z_0-9]+")

log = logging.getLogger("laurels")


def backup(ledger: Ledger) -> Stream:
    """Streams a backup of the ledger. Raises `corrupt_ledger` if the ledger is damaged."""
    began = int(time.time())
    ledger.check_structure()
    with closing(ledger.tables()) as tables:
        yield from backups.encoded(FORMAT_VERSION, rows.checked_tables(tables))
    try:
        with ledger.transaction() as execute:
            execute("DELETE FROM settings WHERE name = 'last_backup'", ())
            execute("INSERT INTO settings VALUES ('last_backup', ?)", (b"%d" % began,))
    except Error as error:  # A backup must still succeed when the ledger's disk is full.
        log.warning("The backup is complete, but its time could not be recorded. %s", error)


def backup_without_index(folder: Path | None, url: str | None) -> Stream:
    address = address_of(folder, url) if folder else checked_url(url or "")
    with closing(open_ledger(address, follower=True)) as ledger:
        yield from backup(ledger)


def last_backup(ledger: Ledger) -> int:
    """The start of the last complete backup, in seconds since 1970. Zero if there has been none."""
    with ledger.transaction() as execute:
        found = execute("SELECT value FROM settings WHERE name = 'last_backup'", ())
    return int(found[0][0]) if found else 0


def restore_ledger(file: IO[bytes], target: Path | str, before_commit: Callable[[Execute], None]) -> Restored:
    """Restores to a folder or a PostgreSQL address. If anything fails, no ledger is left there."""
    version, tables = backups.decoded(file)
    rows.checked_format(version)
    written = Counter[str]()

    def check(read_back: Iterable[backups.Table]) -> None:
        missing = written.copy()
        for table in rows.checked_tables(read_back):
            missing[table.name] -= len(table.rows)
        if +missing:
            raise Error("unavailable", f"The restore lost rows of {min(+missing)}. Check the target's disk.")

    with ExitStack() as stack:
        if isinstance(target, Path):
            stack.callback(hold_folder(target).release)
        address = address_of(target, None) if isinstance(target, Path) else checked_url(target)
        execute, insert = stack.enter_context(restoring(address, check))
        for table in rows.checked_tables(tables):
            if not all(map(_NAME.fullmatch, [table.name, *table.columns])):
                raise backups.damaged("it names a table that no ledger has")
            insert(table)
            written[table.name] += len(table.rows)
        before_commit(execute)
    return Restored(written["log"])
