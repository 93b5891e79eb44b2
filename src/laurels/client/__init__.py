"""The Python API. The same classes work in process and over HTTP."""

import os
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from laurels.client.board import Board
from laurels.client.database import Database

__all__ = ["Board", "Database", "connect", "open"]


def open(
    folder: str | os.PathLike[str],
    *,
    clock: Callable[[], datetime] | None = None,
    ledger: str | None = None,
    index: str | None = None,
    schedule: bool = False,
) -> Database:
    """Run Laurels in this process, on a data folder that is made if need be and held until `close`.

    `clock` returns an aware `datetime`. Pass one to test your own resets. With a `ledger`, which is
    a postgresql:// address that others may share, the folder is only this process's cache. With
    an `index`, which is a redis:// address, the rankings are kept there and not in memory.

    With `schedule`, digests and webhooks go out by themselves, as they do from a server.
    """
    # Imported here, since the store imports NumPy and Numba.
    from laurels.client.local import LocalTransport

    return Database(LocalTransport(Path(folder), clock, ledger, index, schedule))


def connect(url: str, key: str | None = None, *, timeout_seconds: float = 30, retries: int = 4) -> Database:
    """Use a server, with a key, a player token, or neither for public boards. Nothing is sent yet.

    A call that is safe to repeat is tried up to `retries` more times.
    """
    from laurels.client.http import HttpTransport

    return Database(HttpTransport(url, key, timeout_seconds, retries))
