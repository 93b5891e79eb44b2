"""Writing and reading backup files, on the caller's machine."""

import os
import tempfile
from pathlib import Path

from laurels.api.backups import FIRST_LINE, sync_folder
from laurels.api.data_files import LEDGER_FILE
from laurels.api.errors import Error
from laurels.api.transfer import Stream, abandon
from laurels.api.upkeep import Restored
from laurels.client.transfer import File


def save_backup(stream: Stream, file: File) -> None:
    """An existing file is replaced only once the backup is complete. Only its owner can read the new one."""
    try:
        if isinstance(file, str | os.PathLike):
            _save_as(stream, file)
        else:
            file.writelines(stream)
    finally:
        abandon(stream)


def _save_as(stream: Stream, file: str | os.PathLike[str]) -> None:
    path = Path(file).resolve()
    try:
        if path.exists() and not _is_replaceable(path):
            raise Error("conflict", f"{file} exists, and is not an earlier backup. Choose another name.")
        descriptor, draft = tempfile.mkstemp(".partial", ".laurels-", path.parent)
        try:
            with open(descriptor, "wb") as output:
                output.writelines(stream)
                output.flush()
                os.fsync(descriptor)
            os.replace(draft, path)
        finally:
            Path(draft).unlink(missing_ok=True)
        sync_folder(path.parent)
    except OSError as error:
        raise Error(
            "invalid_file", f"Cannot write {file}: {error.strerror}. Check the path and disk."
        ) from error


def _is_replaceable(path: Path) -> bool:
    # Opening and closing a live SQLite file would drop this process's locks on it.
    if not path.is_file() or path.name.startswith(LEDGER_FILE):
        return False
    with path.open("rb") as existing:
        return existing.read(len(FIRST_LINE)) in (FIRST_LINE, b"")


def restore(
    file: File, folder: str | os.PathLike[str] | None = None, *, ledger: str | None = None
) -> Restored:
    """Make a data folder, or a PostgreSQL `ledger`, from a backup. It must hold no ledger yet.

    Digests and webhooks are held until `resume_deliveries`.
    """
    from laurels import dispatch

    if (folder is None) == (ledger is None):
        raise Error("invalid", "A restore has one target. Give either a folder or `ledger`.")
    target = str(ledger) if folder is None else Path(folder)
    if not isinstance(file, str | os.PathLike):
        return dispatch.restore(file, target)
    try:
        source = Path(file).open("rb")  # noqa: SIM115
    except OSError as error:
        raise Error("invalid_file", f"Cannot read {file}: {error.strerror}. Check the path.") from error
    with source:
        return dispatch.restore(source, target)
