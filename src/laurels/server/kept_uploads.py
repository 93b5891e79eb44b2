"""Files that were uploaded for a dry run, kept for a while so that the next run need not send them again."""

import asyncio
import os
import secrets
from contextlib import suppress
from pathlib import Path

from laurels.api import limits
from laurels.api.errors import Error

Name = tuple[str | None, bytes]
"""The id of the caller's key, and their `Upload-Id`."""


class KeptUploads:
    """Each file is a hard link, so dropping it takes nothing from an import that is reading it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[Name, tuple[Path, asyncio.TimerHandle]] = {}

    def keep(self, name: Name, file: Path) -> None:
        self.drop(name)
        if len(self._files) == limits.KEPT_UPLOADS:
            self.drop(next(iter(self._files)))
        with suppress(OSError):  # On a disk without links, the caller sends the file each time.
            os.link(file, kept := self._folder / secrets.token_hex())
            expiry = asyncio.get_running_loop().call_later(limits.KEPT_UPLOAD_SECONDS, self.drop, name)
            self._files[name] = kept, expiry

    def restore(self, name: Name, file: Path) -> None:
        try:
            file.unlink()
            os.link(self._files[name][0], file)
        except (KeyError, OSError):
            raise Error(
                "not_found", "This server keeps no file with that Upload-Id. Send it again."
            ) from None

    def drop(self, name: Name) -> None:
        if name in self._files:
            kept, expiry = self._files.pop(name)
            expiry.cancel()
            kept.unlink(missing_ok=True)

    def close(self) -> None:
        for name in [*self._files]:
            self.drop(name)
