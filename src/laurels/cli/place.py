"""Where a command finds the data: a folder, the server that has it open, or a server elsewhere."""

import hashlib
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec
from cyclopts import Group, Parameter

from laurels import client
from laurels.api.data_files import CACHE_FILE, LEDGER_FILE
from laurels.api.errors import Error
from laurels.cli.terminal import mention_compiling, note

DEFAULT_FOLDER = Path("laurels-data")
_DATA_FILES = LEDGER_FILE, CACHE_FILE


class ServerFile(msgspec.Struct):
    """`server.json`, which tells commands how to reach the server that has a data folder open."""

    url: str
    key: str
    ledger: str | None = None  # the SHA-256 of its PostgreSQL address


@Parameter(name="*", group=Group("Where the data is", sort_key=9))
@dataclass(frozen=True, kw_only=True)
class Place:
    # Variables are read late, so that --data overrides LAURELS_URL and --url overrides LAURELS_DATA.
    data: Annotated[Path | None, Parameter(metavar="DIR")] = None
    "The data folder. [env var: LAURELS_DATA] [default: laurels-data]"

    url: Annotated[str | None, Parameter(metavar="URL")] = None
    "A server, in place of a folder. [env var: LAURELS_URL]"

    key: Annotated[str | None, Parameter(metavar="KEY", allow_leading_hyphen=True)] = None
    "The server's key. [env var: LAURELS_KEY]"

    ledger: Annotated[str | None, Parameter(metavar="URL")] = None
    "A PostgreSQL ledger, of which the folder is a cache. [env var: LAURELS_LEDGER]"

    def folder(self) -> Path:
        return self.data or Path(os.environ.get("LAURELS_DATA") or DEFAULT_FOLDER)

    def ledger_url(self) -> str | None:
        return os.environ.get("LAURELS_LEDGER") or None if self.ledger is None else self.ledger

    def open(self, *, create: bool = False) -> client.Database:
        """Connect to the server if there is one, or else open the folder. `create` makes a missing folder."""
        if server := self.server():
            return server
        if not create:
            self.check_exists()
        elif self.ledger_url() is None and not self.folder().exists() and sys.stderr.isatty():
            note(f"Making the data folder {self.folder()}. To use another, give --data.")
        mention_compiling()
        return client.open(self.folder(), ledger=self.ledger_url())

    def server_url(self) -> str | None:
        here = "--data" if self.data is not None else "--ledger" if self.ledger is not None else None
        if here and self.url is not None:
            raise Error("invalid", f"{here} and --url name two places. Give one of them.")
        return os.environ.get("LAURELS_URL") or None if self.url is None and not here else self.url

    def server(self) -> client.Database | None:
        """A client for the server that --url names, or for the one that has the folder open."""
        if (url := self.server_url()) is not None:
            return client.connect(url, self.key or os.environ.get("LAURELS_KEY"), retries=2)
        running, ledger = _server_using(self.folder()), self.ledger_url()
        if running and (ledger is None or running.ledger == hashlib.sha256(os.fsencode(ledger)).hexdigest()):
            return client.connect(running.url, self.key or running.key)
        return None

    def check_exists(self) -> None:
        """The cache of a PostgreSQL ledger passes, since opening it says what is missing."""
        if self.ledger_url() is None and not any((self.folder() / name).exists() for name in _DATA_FILES):
            raise Error(
                "not_found",
                f"There is no Laurels data in {self.folder()}. Say where it is with --data or --url, "
                "or start with `laurels board set` or `laurels import`.",
            )


HERE = Place()


def _server_using(folder: Path) -> ServerFile | None:
    try:
        running = msgspec.json.decode((folder / "server.json").read_bytes(), type=ServerFile)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    import filelock

    # A killed server leaves its file behind, and its port may now be someone else's.
    try:
        with filelock.FileLock(folder / "lock", mode=0o600, blocking=False):
            return None
    except filelock.Timeout:
        return running
