"""Texts as one run of UTF-8 bytes with a newline after each, which is how compiled code takes them."""

from collections.abc import Iterable

import numpy as np

from laurels.rules.kernels import kernel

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
