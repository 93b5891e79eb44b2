"""Checksummed files of arrays. They are all derived, so one that is damaged is simply not there.

A file is its arrays, then a MessagePack footer, the footer's length, and a checksum of all that.
"""

import logging
import mmap
import os
import struct
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO, Any, BinaryIO, Generic, TypeVar

import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from laurels.index.arrays import roomy

# Raise this when anything that is saved changes its layout or meaning; older files are then rebuilt.
LAYOUT_VERSION = 1
_TRAILER = struct.Struct("<qQ")
_STEP_BYTES = 8 << 20

Arrays = dict[str, NDArray[Any]]
Header = TypeVar("Header")
log = logging.getLogger("laurels")


class _Section(msgspec.Struct):
    name: str
    dtype: str | list[tuple[str, str]]
    shape: tuple[int, ...]


class _Footer(msgspec.Struct, Generic[Header]):
    header: Header
    sections: list[_Section]


def save(path: Path, header: Any, arrays: Mapping[str, NDArray[Any] | Iterable[NDArray[Any]]]) -> None:
    """Replace the file in one step. An array may come as pieces, at least one."""
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    checksum, sections = xxhash.xxh3_64(seed=LAYOUT_VERSION), []
    with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".partial", delete=False) as file:
        try:
            for name, pieces in arrays.items():
                rows = 0
                for piece in [pieces] if isinstance(pieces, np.ndarray) else pieces:
                    raw = np.ascontiguousarray(piece).reshape(-1).view(np.uint8).data
                    _write(file, raw)
                    checksum.update(raw)
                    rows += len(piece)
                dtype: Any = np.lib.format.dtype_to_descr(piece.dtype)
                sections.append(_Section(name, dtype, (rows, *piece.shape[1:])))
            footer = msgspec.msgpack.encode(_Footer(header, sections))
            checksum.update(footer)
            file.write(footer + _TRAILER.pack(len(footer), checksum.intdigest()))
            file.close()
            os.replace(file.name, path)
        finally:
            Path(file.name).unlink(missing_ok=True)


def _write(file: IO[bytes], raw: memoryview) -> None:
    """Syncs as it goes. The ledger's next sync could otherwise wait for the whole file to be written out."""
    for start in range(0, len(raw), _STEP_BYTES):
        before = file.tell()
        if before // _STEP_BYTES != (before + file.write(raw[start : start + _STEP_BYTES])) // _STEP_BYTES:
            os.fsync(file.fileno())


def load(path: Path, kind: type[Header], *, mapped: bool = False) -> tuple[Header, Arrays] | None:
    """Each array is a view of the start of a longer one, its `base`; or if `mapped`, of the file."""
    try:
        with path.open("rb") as file:
            return _read(file, kind, mapped)
    except FileNotFoundError:
        return None
    except (OSError, ValueError, TypeError, SyntaxError, struct.error, msgspec.MsgspecError):
        log.warning("Ignoring the unreadable index file %s; it will be rebuilt.", path.name)
        return None


def _read(file: BinaryIO, kind: type[Header], mapped: bool) -> tuple[Header, Arrays]:
    end = file.seek(-_TRAILER.size, os.SEEK_END)
    footer_bytes, expected = _TRAILER.unpack(file.read())
    # The checksum comes first, so that nothing is allocated on the word of a damaged footer.
    checksum, buffer = xxhash.xxh3_64(seed=LAYOUT_VERSION), memoryview(bytearray(min(end, _STEP_BYTES)))
    file.seek(0)
    for start in range(0, end, _STEP_BYTES):
        checksum.update(buffer[: file.readinto(buffer[: end - start])])  # type: ignore[attr-defined]
    if checksum.intdigest() != expected:
        raise ValueError("wrong checksum")
    file.seek(end - footer_bytes)
    footer = msgspec.msgpack.decode(file.read(footer_bytes), type=_Footer[kind])  # type: ignore[valid-type]
    arrays, offset = {}, 0
    for section in footer.sections:
        dtype = np.dtype(section.dtype)
        if mapped:
            contents = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            array = np.frombuffer(contents, dtype, section.shape[0], offset)
        else:
            array = roomy(section.shape, dtype)[: section.shape[0]]
            file.seek(offset)
            file.readinto(array.reshape(-1).view(np.uint8).data)  # type: ignore[attr-defined]
        arrays[section.name] = array
        offset += array.nbytes
    return footer.header, arrays


def with_spare_rows(loaded: NDArray[Any]) -> NDArray[Any]:
    """The longer array that `load` read this one into."""
    whole: NDArray[Any] = loaded.base  # type: ignore[assignment]
    return whole.reshape(-1, *loaded.shape[1:]) if len(loaded) else loaded
