"""Texts as one run of UTF-8 bytes with a newline after each, which is how compiled code takes them."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from laurels.rules.kernels import entry, int64, kernel

NEWLINE = 10


def as_lines(texts: Iterable[str]) -> bytes:
    return "\n".join([*texts, ""]).encode()


def from_lines(lines: bytes) -> list[str]:
    texts = lines.decode().split("\n")
    texts.pop()
    return texts


@entry
def count_lines(lines: bytes) -> int:
    """On a long text it is several times quicker than `lines.count`."""
    count = 0
    for index in range(len(lines)):
        count += lines[np.uint64(index)] == NEWLINE
    return count


@kernel
def line_end(lines: bytes, start: int) -> int:
    while lines[np.uint64(start)] != NEWLINE:
        start += 1
    return start


@kernel
def find_groups(lines: bytes, size: int, starts: NDArray[np.int64]) -> None:
    """Finds where each group of `size` lines starts."""
    start = int64(0)
    for group in range(len(starts)):
        for _ in range(size if group else 0):
            start = line_end(lines, start) + 1
        starts[group] = start
