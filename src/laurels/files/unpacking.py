"""Getting at a file's bytes and text, within the limits on how far it may grow."""

import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO, TextIO

import chardet

from laurels.api import limits
from laurels.api.errors import Error

# Unicode, and one Windows code page a script. A list of names is too little to tell the Latin ones apart.
ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "cp932", "cp949", "gb18030", "big5"),
]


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
    """The file, or if it is gzipped a nameless copy in `scratch`, which no crash can leave behind."""
    with path.open("rb") as file:
        if first_bytes(file, 2) != b"\x1f\x8b":
            yield file
            return
        with TemporaryFile(dir=scratch) as copy, gzip.open(file) as packed:
            while block := packed.read(1 << 20):
                check_unpacked_size(copy.tell() + len(block), path.stat().st_size)
                copy.write(block)
            copy.seek(0)
            yield copy


def as_text(file: BinaryIO, encoding: str | None, choices: list[str]) -> TextIO:
    """The file as text, with every kind of line end as a newline."""
    if encoding is None:
        blocks = iter(partial(file.read, 1 << 17), b"")
        sample = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
        encoding = chardet.detect(sample, include_encodings=ENCODINGS)["encoding"] or "utf-8"
        if not encoding.lower().startswith("utf"):
            lines = sample.decode(encoding, "replace").splitlines()
            example = next((line for line in lines if not line.isascii()), "")
            choices.append(
                f"The text was read as {encoding}, as in {example[:80]!r}. "
                "If that looks wrong, --encoding names another, such as cp1250."
            )
    file.seek(0)
    try:
        return io.TextIOWrapper(file, encoding)
    except (LookupError, ValueError) as error:
        raise Error("invalid", f"{encoding!r} is not a text encoding. Try utf-8 or cp1252.") from error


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
