"""Copying a ledger of either kind to a backup, and making one of either kind from a backup."""

import logging
import re
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import IO

from laurels.api import backups
from laurels.api.errors import Error
from laurels.api.transfer import Stream
from laurels.api.upkeep import Restored
from laurels.digests import targets
from laurels.engine.engine import hold_folder
from laurels.ledger import rows
from laurels.ledger.interface import FORMAT_VERSION, Ledger
from laurels.ledger.opening import address_of, checked_url, open_ledger, restoring

_NAME = re.compile("[a-z_0-9]+")

log = logging.getLogger("laurels")


def backup(ledger: Ledger) -> Stream:
    """Raises `corrupt_ledger` rather than copy damage."""
    began = int(time.time())
    with closing(ledger.tables()) as tables:
        yield from backups.encoded(FORMAT_VERSION, rows.checked_tables(tables))
    try:
        with ledger.transaction() as execute:
            execute("DELETE FROM settings WHERE name = 'last_backup'", ())
            execute("INSERT INTO settings VALUES ('last_backup', ?)", (b"%d" % began,))
    except Error as error:  # A full disk is the very time for a backup.
        log.warning("The backup is whole, but its time was not noted. %s", error)


def backup_without_index(folder: Path, url: str | None) -> Stream:
    with closing(open_ledger(address_of(folder, url), follower=True)) as ledger:
        yield from backup(ledger)


def last_backup(ledger: Ledger) -> int:
    """When the last whole backup began, in seconds since 1970; or zero."""
    with ledger.transaction() as execute:
        found = execute("SELECT value FROM settings WHERE name = 'last_backup'", ())
    return int(found[0][0]) if found else 0


def restore(file: IO[bytes], target: Path | str) -> Restored:
    """To a folder, or to PostgreSQL's address. It all happens or none of it does."""
    version, tables = backups.decoded(file)
    rows.check_format(version)
    with ExitStack() as stack:
        if isinstance(target, Path):
            stack.callback(hold_folder(target).release)
        address = address_of(target, None) if isinstance(target, Path) else checked_url(target)
        execute, insert = stack.enter_context(restoring(address))
        targets.create_tables(execute)
        entries = 0
        for table in rows.checked_tables(tables):
            if not all(map(_NAME.fullmatch, [table.name, *table.columns])):
                raise backups.damaged("it names a table that no ledger has")
            insert(table)
            entries += len(table.rows) if table.name == "log" else 0
        if not execute("SELECT 1 FROM settings WHERE name = 'secret'", ()):
            raise backups.damaged("it lacks the ledger's secret")
        # The original may still be sending, or may have sent these since.
        targets.set_paused(execute, True)
    return Restored(entries)
