"""Decompresses and decodes a file, within the limits on its unpacked size and its line length."""

import codecs
import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO, TextIO

from laurels.api import limits
from laurels.api.errors import Error

GZIP, PARQUET, ZIP = b"\x1f\x8b", b"PAR1", b"PK\x03\x04"
BOM = "\ufeff"


def is_packed(path: Path) -> bool:
    """Whether the file is compressed, so that its size does not predict the memory needed to read it."""
    with path.open("rb") as file:
        return file.read(4).startswith((GZIP, PARQUET, ZIP))


def check_unpacked_size(size: int, packed_size: int) -> None:
    limit = max(limits.UNPACKED_BYTES, limits.UNPACK_RATIO * packed_size)
    if size > limit:
        raise Error(
            "too_large",
            f"The file unpacks to over {limit:,} bytes, the limit for its size. Import it as plain CSV.",
        )


def first_bytes(file: BinaryIO, count: int) -> bytes:
    file.seek(0)
    start = file.read(count)
    file.seek(0)
    return start


@contextmanager
def unpacked(path: Path, scratch: Path) -> Iterator[BinaryIO]:
    """Open the file. A gzipped one is unpacked to an unlinked file in `scratch`, which no crash leaks."""
    with path.open("rb") as file:
        if first_bytes(file, 2) != GZIP:
            yield file
            return
        with TemporaryFile(dir=scratch) as copy, gzip.open(file) as packed:
            while block := packed.read(1 << 20):
                check_unpacked_size(copy.tell() + len(block), path.stat().st_size)
                copy.write(block)
            copy.seek(0)
            yield copy


def as_text(file: BinaryIO, encoding: str) -> TextIO:
    """The file as text, with every kind of line end as a newline."""
    try:
        # Spreadsheets start UTF-8 with a byte-order mark, which must not become part of an id.
        return io.TextIOWrapper(file, "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding)
    except (LookupError, ValueError) as error:
        raise Error("invalid", f"{encoding!r:.80} is not a text encoding. Try utf-8 or cp1252.") from error


def read_lines(text: TextIO, characters: int) -> str:
    """About that many characters, up to the end of a line."""
    return text.read(characters) + read_line(text)


def read_line(text: TextIO) -> str:
    line = text.readline(limits.LINE_CHARACTERS + 1)
    if len(line) > limits.LINE_CHARACTERS:
        raise Error(
            "too_large",
            f"The file has a line of over {limits.LINE_CHARACTERS:,} characters. Give each row a line.",
        )
    return line
