"""The backup file, which is the same for every ledger.

After its first line it is frames: a length, a checksum, and that many bytes of MessagePack. The first
frame is the ledger's format, the next ones are parts of tables, and the last is empty. Each checksum
covers everything before it, so no frame can be lost, repeated or moved unnoticed.
"""

import os
import struct
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any

import msgspec
from msgspec import Struct
from xxhash import xxh3_64_intdigest

from laurels.api.errors import Error

FIRST_LINE = b"Laurels backup\n"
_FRAME = struct.Struct("<IQ")
# Many times the largest part, so that a damaged length cannot exhaust memory.
_FRAME_BYTES = 1 << 30


class Table(Struct, array_like=True):
    """Some of the rows of one of the ledger's tables."""

    name: str
    columns: list[str]
    rows: list[tuple[Any, ...]]


def encoded(version: int, tables: Iterable[Table]) -> Iterator[bytes]:
    checksum, start = 0, FIRST_LINE
    for body in chain(map(msgspec.msgpack.encode, chain([version], tables)), [b""]):
        checksum = xxh3_64_intdigest(body, checksum)
        yield start + _FRAME.pack(len(body), checksum) + body
        start = b""


def decoded(file: IO[bytes]) -> tuple[int, Iterator[Table]]:
    """The ledger's format, and its tables. Damage may be raised as late as the end of the last table."""
    if file.read(len(FIRST_LINE)) != FIRST_LINE:
        detail = "This is not a Laurels backup. Give a file as `laurels backup` wrote it, not compressed."
        raise Error("invalid_file", detail)
    bodies = _bodies(file)
    return _as(int, next(bodies, b"")), (_as(Table, body) for body in bodies)


def sync_folder(folder: Path) -> None:
    """A renamed file survives a loss of power only after its folder is synced. Windows has no such call."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def damaged(how: str) -> Error:
    return Error("invalid_file", f"The backup is damaged: {how}. Use another copy.")


def _bodies(file: IO[bytes]) -> Iterator[bytes]:
    checksum = 0
    while len(frame := file.read(_FRAME.size)) == _FRAME.size:
        size, expected = _FRAME.unpack(frame)
        if size > _FRAME_BYTES or len(body := file.read(size)) < size:
            break
        if (checksum := xxh3_64_intdigest(body, checksum)) != expected:
            raise damaged("a part of it fails its checksum")
        if not body:
            if file.read(1):
                raise damaged("something follows its end")
            return
        yield body
    raise damaged("it is cut short")


def _as(kind: type, body: bytes) -> Any:
    try:
        return msgspec.msgpack.decode(body, type=kind)
    except msgspec.DecodeError as error:
        raise damaged("a part of it cannot be read") from error
