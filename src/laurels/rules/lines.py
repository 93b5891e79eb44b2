"""Texts as one run of UTF-8 bytes with a newline after each, which is how compiled code takes them."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from laurels.rules.kernels import int64, kernel

NEWLINE = 10


def as_lines(texts: Iterable[str]) -> bytes:
    return "\n".join([*texts, ""]).encode()


def from_lines(lines: bytes) -> list[str]:
    return lines.decode().split("\n")[:-1]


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
