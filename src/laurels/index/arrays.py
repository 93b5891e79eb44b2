"""Allocates arrays with spare capacity, so that growing a large one needs no copy."""

import ctypes
import math
import mmap
import sys
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

if sys.platform != "win32":
    import resource

_MAPPED_BYTES = 2 << 20
# Address space, not memory: only the pages that are written cost anything.
_RESERVED_BYTES = 2 << 30
_C_LIBRARY = ctypes.CDLL(None) if sys.platform == "linux" else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
# Large enough for one piece of an index file, since a save allocates thousands of those in a row.
_LARGEST_ON_HEAP = 3 << 20


def zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An array of zeros. A large one gets its own mmap, so that freeing it returns memory to the system."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size < _MAPPED_BYTES:
        return np.zeros(shape, dtype)
    mapping = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    # Access is random, so with small pages most of a lookup's time would go to TLB misses.
    with suppress(AttributeError, OSError):
        mapping.madvise(mmap.MADV_HUGEPAGE)
    if size >= _RESERVED_BYTES // 2 and sys.platform == "linux":
        # Linux merges like mappings, and refuses to fork a process with one that is larger than the
        # machine's memory. Different advice for the last page keeps this mapping apart from the next.
        mapping.madvise(mmap.MADV_RANDOM, (size - 1) // mmap.PAGESIZE * mmap.PAGESIZE)
    return np.frombuffer(mapping, dtype).reshape(shape)


def roomy(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros with spare rows. A large array reserves enough address space that it rarely has to move."""
    rows, row_shape = shape[0], shape[1:]
    row_bytes = math.prod(row_shape) * np.dtype(dtype).itemsize
    if 2 * rows * row_bytes < _MAPPED_BYTES:
        return zeros((2 * rows, *row_shape), dtype)
    if not _is_address_space_limited():
        with suppress(OSError):  # A small machine may refuse to reserve that much.
            return zeros((max(2 * rows, _RESERVED_BYTES // row_bytes), *row_shape), dtype)
    return zeros((rows + rows // 8, *row_shape), dtype)


def _is_address_space_limited() -> bool:
    """As by `ulimit -d` or `-v`. Unlike a container's limit, those count pages that are never written."""
    if sys.platform == "win32":
        return False
    limits = map(resource.getrlimit, (resource.RLIMIT_DATA, resource.RLIMIT_AS))
    return any(soft != resource.RLIM_INFINITY for soft, _ in limits)


def claim_pages(array: NDArray[Any]) -> None:
    """Fault in a new array's pages now. This releases the GIL, which page faults in a kernel would hold."""
    array.reshape(-1).view(np.uint8).fill(0)


def release_freed_memory() -> None:
    """Call after long work. glibc otherwise keeps tens of megabytes that each thread has freed."""
    _call_glibc("malloc_trim", 0)


def keep_heap_small() -> None:
    """Tune malloc to return freed memory. Call before starting threads, and never in a host program."""
    _call_glibc("mallopt", _M_ARENA_MAX, 1)  # glibc trims only the main arena.
    # Left unset, glibc raises these thresholds as large blocks are freed, and may keep 64 MB idle.
    _call_glibc("mallopt", _M_MMAP_THRESHOLD, _LARGEST_ON_HEAP)
    _call_glibc("mallopt", _M_TRIM_THRESHOLD, 2 * _LARGEST_ON_HEAP)


def _call_glibc(name: str, *arguments: int) -> None:
    if function := getattr(_C_LIBRARY, name, None):
        function(*arguments)


def with_room(array: NDArray[Any], rows: int) -> NDArray[Any]:
    """`array` if it has that many rows, else a longer copy whose new rows are zero."""
    if rows <= len(array):
        return array
    longer = roomy((rows, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer
