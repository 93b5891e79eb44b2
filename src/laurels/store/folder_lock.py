"""The lock that lets one process at a time open a data folder."""

from pathlib import Path

import filelock

from laurels.api.errors import Error


def hold_folder(folder: Path) -> filelock.BaseFileLock:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = filelock.FileLock(folder / "lock", mode=0o600, thread_local=False)
        # Waits briefly, since a command takes the lock for a moment to see whether a server is running.
        lock.acquire(timeout=0.2, poll_interval=0.02)
    except filelock.Timeout:
        raise Error(
            "folder_in_use",
            f"The folder {folder} is open elsewhere. Only one process may hold it; "
            "others can reach a running `laurels serve` with `laurels.connect`.",
        ) from None
    except OSError as error:
        raise Error("invalid", f"{folder} cannot be used as a data folder: {error.strerror}.") from error
    return lock
