"""The files in the data folder through which its owner reaches the server."""

import hashlib
import logging
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from laurels.api.errors import Error
from laurels.api.values import encode_json
from laurels.dispatch import TEMPORARY_KEY_PREFIX, Service
from laurels.server.logs import log

ADMIN_KEY_FILE = "admin.key"
_SERVER_FILE = "server.json"


def check_given_key(secret: str) -> None:
    if not (secret.isascii() and secret.isprintable()) or " " in secret:
        detail = "The admin key cannot be sent in a header. Use ASCII letters, digits and punctuation only."
        raise Error("invalid", detail)


def ensure_admin_key(service: Service) -> None:
    """Creates an admin key unless its file exists. A revoked key is never recreated."""
    file = service.store.folder / ADMIN_KEY_FILE
    if not file.exists():
        secret = _new_secret()
        # Store the key first. A crash then leaves an unused key, rather than a file with an invalid one.
        service.add_key(secret, "admin", ADMIN_KEY_FILE)
        _write_private(file, f"{secret}\n".encode())


@contextmanager
def announced(folder: Path, url: str, ledger: str | None) -> Iterator[str]:
    """Writes the server's URL and a temporary admin key to a file for local commands. Yields the key."""
    secret, file = _new_secret(TEMPORARY_KEY_PREFIX), folder / _SERVER_FILE
    which = {"ledger": hashlib.sha256(os.fsencode(ledger)).hexdigest()} if ledger else {}
    file.unlink(missing_ok=True)  # Remove any stale file, in case the write below fails.
    try:
        _write_private(file, encode_json({"url": url, "key": secret, **which}))
    except OSError as error:  # On a full disk, reads can still be served.
        log("commands will need --url and --key", logging.WARNING, file=_SERVER_FILE, cause=error.strerror)
    try:
        yield secret
    finally:
        file.unlink(missing_ok=True)


def _new_secret(prefix: str = "lk_") -> str:
    return prefix + secrets.token_urlsafe(32)


def _write_private(file: Path, content: bytes) -> None:
    descriptor, draft = tempfile.mkstemp(dir=file.parent, prefix=f"{file.name}.")
    try:
        with open(descriptor, "wb") as opened:
            opened.write(content)
            opened.flush()
            os.fsync(descriptor)
        os.replace(draft, file)
    finally:
        Path(draft).unlink(missing_ok=True)
