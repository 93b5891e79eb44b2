"""Choosing a ledger by its address: the path of a SQLite file, or a PostgreSQL URL."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from importlib.util import find_spec
from pathlib import Path

from laurels.api.backups import Table
from laurels.api.data_files import CACHE_FILE, LEDGER_FILE
from laurels.api.errors import Error
from laurels.ledger import sqlite
from laurels.ledger.interface import Ledger, Restoring

_SCHEMES = ("postgresql://", "postgres://")


def address_of(folder: Path, url: str | None) -> str:
    """`url` if one is given, and the folder is then only a cache. Otherwise the folder's SQLite file."""
    file = folder.absolute() / LEDGER_FILE
    if url is None:
        if (folder / CACHE_FILE).exists():
            raise Error(
                "conflict",
                f"The folder {folder} is the cache of a PostgreSQL ledger. Give its address with --ledger.",
            )
        return str(file)
    # Erasures would miss this file, and a command run without the address would read its stale data.
    if file.exists():
        raise Error(
            "conflict",
            f"The folder {folder} holds a ledger of its own. With PostgreSQL the folder is a cache, "
            "so name another with --data.",
        )
    return checked_url(url)


def checked_url(url: str) -> str:
    if not url.startswith(_SCHEMES):
        raise Error(
            "invalid", "A ledger's address starts with postgresql://. For SQLite, give only a folder."
        )
    if find_spec("psycopg") is None:
        raise Error("invalid", "A PostgreSQL ledger needs its driver. Run: pip install 'laurels[cluster]'")
    return url


def open_ledger(address: str, *, follower: bool = False) -> Ledger:
    """A follower reads a ledger that another process has created, and never upgrades it."""
    if address.startswith(_SCHEMES):
        from laurels.ledger.postgres import PostgresLedger

        return PostgresLedger(address, follower=follower)
    return sqlite.SqliteLedger(Path(address), shared=follower)


def restoring(address: str, check: Callable[[Iterable[Table]], None]) -> AbstractContextManager[Restoring]:
    """Creates a ledger where there is none, for the block to fill. Its rows are then read back for `check`.

    If the block or the check raises, nothing is left.
    """
    if address.startswith(_SCHEMES):
        from laurels.ledger import postgres

        return postgres.restoring(address, check)
    return sqlite.restoring(Path(address), check)
