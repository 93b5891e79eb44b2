"""Checksummed files of arrays. They hold only derived data, so a damaged file is treated as missing.

A file is its arrays, then a MessagePack footer, the footer's length, and the footer's checksum. The footer
has a checksum for each piece of each array, so that several threads can read and check a file in one pass.
"""

import logging
import mmap
import os
import struct
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from io import FileIO
from pathlib import Path
from typing import IO, Any, Generic, NamedTuple, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64

from laurels.index import tuning
from laurels.index.arrays import roomy

# Raise this when anything that is saved changes its layout or meaning; older files are then rebuilt.
LAYOUT_VERSION = 8
_TRAILER = struct.Struct("<qQ")
_SYNCED_BYTES = 2 << 20
_READERS = min(os.cpu_count() or 1, 8)
_BYTES_PER_READER = 64 << 20

Arrays = dict[str, NDArray[Any]]
Pieces = Mapping[str, NDArray[Any] | Iterable[NDArray[Any]]]
"""The arrays to save, by name. Each is whole, or yields one or more pieces. They are read in order."""
Header = TypeVar("Header")
log = logging.getLogger("laurels")


class _Section(msgspec.Struct):
    name: str
    dtype: str | list[tuple[str, str]]
    shape: tuple[int, ...]
    pieces: list[tuple[int, int | None]]
    """Each piece's size and checksum. A piece of zeros has no checksum, and is a hole in the file."""


class _Footer(msgspec.Struct, Generic[Header]):
    header: Header
    sections: list[_Section]


class _Read(NamedTuple):
    offset: int
    size: int
    into: memoryview | None  # None only verifies it, so that mapped pages stay unloaded until used
    checksum: int


def save(path: Path, header: Any, arrays: Pieces, pause: Callable[[], None] = lambda: None) -> None:
    """Replace the file atomically. `pause` is called before each piece, and may raise to cancel."""
    _make_private_folder(path.parent)
    with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".partial", delete=False) as file:
        try:
            sections = []
            for name, given in arrays.items():
                rows, pieces = 0, list[tuple[int, int | None]]()
                for piece in [given] if isinstance(given, np.ndarray) else given:
                    rows += len(piece)
                    pieces += _write(file, _bytes_of(np.ascontiguousarray(piece)), pause)
                dtype: Any = np.lib.format.dtype_to_descr(piece.dtype)
                sections.append(_Section(name, dtype, (rows, *piece.shape[1:]), pieces))
            footer = msgspec.msgpack.encode(_Footer(header, sections))
            file.write(footer + _TRAILER.pack(len(footer), _checksum(footer)))
            file.close()
            os.replace(file.name, path)
        finally:
            Path(file.name).unlink(missing_ok=True)


def _make_private_folder(folder: Path) -> None:
    """Create a folder and its parents with mode 0700. `mkdir(parents=True)` sets only the last one's mode."""
    if not folder.parent.exists():
        _make_private_folder(folder.parent)
    folder.mkdir(0o700, exist_ok=True)


def _bytes_of(array: NDArray[Any]) -> NDArray[np.uint8]:
    return array.reshape(-1).view(np.uint8)


def _checksum(raw: bytes | memoryview) -> int:
    checksum = xxh3_64(seed=LAYOUT_VERSION)
    checksum.update(raw)  # This form releases the GIL.
    return checksum.intdigest()


def _write(
    file: IO[bytes], raw: NDArray[np.uint8], pause: Callable[[], None]
) -> Iterator[tuple[int, int | None]]:
    """Syncs every few megabytes. Otherwise the ledger's next fsync could wait for this whole file."""
    for start in range(0, len(raw), tuning.PIECE_BYTES):
        pause()
        piece, before = raw[start : start + tuning.PIECE_BYTES], file.tell()
        if len(piece) == tuning.PIECE_BYTES and not piece[:64].any() and not piece.max():
            file.seek(len(piece), os.SEEK_CUR)
            yield len(piece), None
            continue
        if before // _SYNCED_BYTES != (before + file.write(piece.data)) // _SYNCED_BYTES:
            os.fsync(file.fileno())
        yield len(piece), _checksum(piece.data)


def load(path: Path, kind: type[Header], *, mapped: bool = False) -> tuple[Header, Arrays] | None:
    """Read a file's header and arrays, or return None if it is missing or damaged.

    The arrays have spare rows. With `mapped`, they are views of the file instead.
    """
    return _read_or_none(path, lambda file: _read(path, file, kind, mapped))


def header_of(path: Path, kind: type[Header]) -> Header | None:
    """Read only the header. The arrays are not verified, so `load` may still fail."""
    return _read_or_none(path, lambda file: _footer(file, kind).header)


def _read_or_none(path: Path, read: Callable[[FileIO], Header]) -> Header | None:
    try:
        with FileIO(path) as file:
            return read(file)
    except FileNotFoundError:
        return None
    except (OSError, ValueError, TypeError, SyntaxError, struct.error, msgspec.MsgspecError):
        log.warning("Ignoring the unreadable index file %s; it will be rebuilt.", path.name)
        return None


def _footer(file: FileIO, kind: type[Header]) -> _Footer[Header]:
    end = file.seek(-_TRAILER.size, os.SEEK_END)
    footer_bytes, checksum = _TRAILER.unpack(file.read())
    if not 0 < footer_bytes <= end:
        raise ValueError("no footer")
    file.seek(end - footer_bytes)
    if _checksum(footer := file.read(footer_bytes)) != checksum:
        raise ValueError("wrong checksum")
    return msgspec.msgpack.decode(footer, type=_Footer[kind])  # type: ignore[valid-type]


def _read(path: Path, file: FileIO, kind: type[Header], mapped: bool) -> tuple[Header, Arrays]:
    footer, arrays, reads, offset = _footer(file, kind), {}, [], 0
    for section in footer.sections:
        dtype, first = np.dtype(section.dtype), offset
        if mapped:
            contents = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            array = np.frombuffer(contents, dtype, section.shape[0], offset)
        else:
            array = roomy(section.shape, dtype)[: section.shape[0]]
        arrays[section.name], raw = array, _bytes_of(array).data
        for size, checksum in section.pieces:
            if mapped:
                reads.append(
                    _Read(offset, size, None, _checksum(bytes(size)) if checksum is None else checksum)
                )
            elif checksum is not None:
                reads.append(_Read(offset, size, raw[offset - first :][:size], checksum))
            offset += size
    readers = min(_READERS, offset // _BYTES_PER_READER + 1)
    share = -(-len(reads) // readers)
    with ExitStack() as stack, ThreadPoolExecutor() as threads:
        others = [
            threads.submit(_fill, stack.enter_context(FileIO(path)), reads[place * share :][:share])
            for place in range(1, readers)
        ]
        _fill(file, reads[:share])
        for other in others:
            other.result()
    return footer.header, arrays


def _fill(file: FileIO, reads: list[_Read]) -> None:
    scratch = np.empty(max((each.size for each in reads if each.into is None), default=0), np.uint8).data
    for offset, size, into, checksum in reads:
        into = scratch[:size] if into is None else into
        file.seek(offset)
        if file.readinto(into) != size or _checksum(into) != checksum:
            raise ValueError("wrong checksum")


def with_spare_rows(loaded: NDArray[Any]) -> NDArray[Any]:
    """The longer array that `load` read this one into."""
    whole: NDArray[Any] = loaded.base  # type: ignore[assignment]
    return whole.reshape(-1, *loaded.shape[1:]) if len(loaded) else loaded


def with_prefix(part: str, pieces: Pieces) -> Pieces:
    """Names the arrays of one part of a file."""
    return {f"{part}.{name}": each for name, each in pieces.items()}


def part_of(saved: Arrays, part: str) -> Arrays:
    prefix = f"{part}."
    return {name.removeprefix(prefix): each for name, each in saved.items() if name.startswith(prefix)}
