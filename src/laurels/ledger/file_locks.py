"""Locks that keep another copy of SQLite in this process from deleting the ledger's write-ahead log.

SQLite uses POSIX locks, which belong to the whole process. So Python's `sqlite3` module does not see the
ones that apsw holds. It would take itself for the only user and delete the log on closing, and later commits
would go to the deleted file. Open file description (OFD) locks do conflict within a process, so we take
SQLite's two "in use" locks again in that form. Their byte ranges are at https://sqlite.org/walformat.html.
"""

import struct
import sys
from contextlib import suppress
from io import FileIO
from pathlib import Path


def hold(ledger: Path) -> list[FileIO]:
    """Close the files only after SQLite has closed the ledger, as that drops the process's POSIX locks."""
    if sys.platform not in ("linux", "darwin") or not Path(f"{ledger}-shm").exists():
        return []
    return [_set(FileIO(ledger), 0x40000002, 510), _set(FileIO(f"{ledger}-shm"), 128, 1)]


def release(files: list[FileIO]) -> None:
    for file in files:
        _set(file, 0, 0, "F_UNLCK")


def _set(file: FileIO, start: int, length: int, kind: str = "F_RDLCK") -> FileIO:
    import fcntl  # Windows lacks it, and has no need: its locks belong to each handle.

    # 37 and 90 are F_OFD_SETLK, which not every build of Python names. Some sandboxes do not support it.
    with suppress(OSError):
        if sys.platform == "linux":
            fcntl.fcntl(file, 37, struct.pack("hhqqi4x", getattr(fcntl, kind), 0, start, length, 0))
        else:
            fcntl.fcntl(file, 90, struct.pack("qqihh", start, length, 0, getattr(fcntl, kind), 0))
    return file
