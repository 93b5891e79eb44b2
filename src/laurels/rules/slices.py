"""Slices of a sequence, so that long work never holds a lock, the GIL or much memory for long."""

from collections.abc import Iterator
from typing import Any, TypeVar

from numpy.typing import NDArray

Items = TypeVar("Items", bound=list[Any] | NDArray[Any])


def in_steps(items: Items, size: int) -> Iterator[Items]:
    for start in range(0, len(items), size):
        yield items[start : start + size]  # type: ignore[misc]
