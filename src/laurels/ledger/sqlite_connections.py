"""Connections to SQLite that raise our errors, and that a forked child does not inherit.

A child that used or closed its parent's connection could delete commits. So a fork waits until no statement
or write transaction is running, and the child at once closes its copies without touching the files.
"""

import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from io import FileIO
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakSet

import apsw

from laurels.api.errors import Error
from laurels.ledger import file_locks, rows
from laurels.ledger.interface import Rows

Result = TypeVar("Result")

_open: WeakSet["Connection"] = WeakSet()
_opening = threading.RLock()
_paused: list[ExitStack] = []


class Connection:
    def __init__(self, path: Path | str) -> None:
        self.lock = threading.RLock()
        self._files: list[FileIO] = []
        with _opening:
            file_locks.use_ofd_locks(True)
            self.raw = self.call(apsw.Connection, str(path))
            _open.add(self)

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Every call into SQLite goes through here."""
        try:
            with self.lock:
                return function(*arguments)
        except (apsw.CorruptError, apsw.NotADBError, UnicodeDecodeError) as error:
            raise rows.corrupt(str(error)) from error
        except apsw.Error as error:
            detail = f"The ledger cannot be used: {error}. Try again once that is fixed."
            raise Error("unavailable", detail, 1) from error

    def run(self, sql: str, parameters: Sequence[Any] = ()) -> Rows:
        return self.call(lambda: self.raw.execute(sql, parameters).fetchall())

    def guard(self, path: Path) -> None:
        """Holds the locks of `file_locks` until this connection closes."""
        with self.lock:
            self._files = file_locks.hold(path)

    def close(self) -> None:
        with self.lock, _opening:
            if self in _open:
                for file in self._files:
                    file_locks.release(file)  # Or SQLite would not checkpoint as it closes.
                self._close()

    def abandon(self) -> None:
        """Closes a forked child's copy, leaving the parent's locks and files as they are."""
        file_locks.use_ofd_locks(False)
        self.raw.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
        self._close()

    def _close(self) -> None:
        _open.remove(self)
        self.raw.close(True)
        for file in self._files:
            file.close()


def _pause() -> None:
    """Takes the lock of every connection, until the fork is over."""
    while True:
        with ExitStack() as held:
            held.enter_context(_opening)
            for connection in list(_open):
                # Its holder may be waiting for a lock that we hold, so release them all and start again.
                if not connection.lock.acquire(timeout=0.05):
                    break
                held.callback(connection.lock.release)
            else:
                return _paused.append(held.pop_all())
        time.sleep(0.001)


def _resume_in_child() -> None:
    _paused.pop().close()
    for connection in list(_open):
        connection.abandon()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_pause, after_in_parent=lambda: _paused.pop().close(), after_in_child=_resume_in_child
    )
