"""Makes SQLite's file locks hold against another copy of SQLite in the same process, on Linux.

SQLite uses POSIX locks, which belong to the whole process. So Python's `sqlite3` module does not see the
ones that apsw holds, and drops them all when it closes the file. It would then delete the write-ahead log,
and another process could write during our commit. Open file description (OFD) locks have neither fault.
The byte ranges are at https://sqlite.org/walformat.html.
"""

import os
import struct
import sys
from contextlib import suppress
from functools import cache
from io import FileIO
from pathlib import Path
from typing import Any

import apsw
import numba
from numba import types

_SETLK, _OFD_SETLK = 6, 37  # Not every build of Python names the second.
_READ, _UNLOCK = 0, 2
_fcntl: Any = types.ExternalFunction("fcntl", types.intc(types.intc, types.intc, types.CPointer(types.int64)))


def use_ofd_locks(enabled: bool) -> None:
    """Turns open file description (OFD) locks on or off for SQLite's transactions.

    Without them, a forked child's unlocking has no effect.
    """
    if compiled := _compiled():
        (vfs := apsw.VFS("laurels", "unix")).xSetSystemCall("fcntl", compiled.address if enabled else 0)
        vfs.unregister()


def hold(ledger: Path) -> list[FileIO]:
    """Takes the two locks that mean "in use". Close the files only after SQLite has closed the ledger."""
    if not (_compiled() and Path(f"{ledger}-shm").exists()):
        return []
    return [_lock(FileIO(ledger), _READ, 0x40000002, 510), _lock(FileIO(f"{ledger}-shm"), _READ, 128, 1)]


def release(file: FileIO) -> None:
    _lock(file, _UNLOCK, 0, 0)


def _lock(file: FileIO, kind: int, start: int, length: int) -> FileIO:
    import fcntl

    fcntl.fcntl(file, _OFD_SETLK, struct.pack("hhqqi4x", kind, 0, start, length, 0))
    return file


def _fcntl_with_ofd(descriptor: int, command: int, flock: Any) -> Any:
    if command == _SETLK and 120 <= flock[1] < 128:  # l_start
        command, flock[3] = _OFD_SETLK, 0  # l_pid
    return _fcntl(descriptor, command, flock)


@cache
def _compiled() -> Any:
    """A compiled `fcntl`, which SQLite calls without the GIL.

    None where there are no OFD locks, as in some sandboxes.
    """
    if sys.platform == "linux":
        with suppress(OSError), FileIO(os.devnull) as probe:
            release(probe)
            return numba.cfunc(_fcntl.sig)(_fcntl_with_ofd)
    return None
