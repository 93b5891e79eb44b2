"""Sorts a batch of lookups roughly by memory address, so that neighbours share TLB entries."""

import numpy as np

from laurels.rules.kernels import int64, kernel
from laurels.rules.records import NONE, Numbers

_VALUES_PER_BUCKET = 8


def scratch_for(count: int) -> Numbers:
    """Scratch space for `roughly_sorted`. The last row is free for the caller to use."""
    return np.empty((4, count + 2), np.int64)


@kernel
def roughly_sorted(values: Numbers, scratch: Numbers) -> tuple[Numbers, Numbers]:
    """Counting-sort values below 2**31 into buckets, dropping NONE. Returns them and their old indexes."""
    ends, in_order, indexes = scratch[0], scratch[1], scratch[2]
    buckets, limit = len(values) // _VALUES_PER_BUCKET + 1, 1
    for value in values:
        limit = max(limit, value + 1)
    scale = (buckets << 32) // limit
    for bucket in range(buckets + 1):
        ends[bucket] = 0
    for value in values:
        if value != NONE:
            ends[np.uint64((value * scale >> 32) + 1)] += 1
    for bucket in range(buckets):
        ends[bucket + 1] += ends[bucket]
    for index in range(len(values)):
        if values[index] != NONE:
            end = np.uint64(values[index] * scale >> 32)
            in_order[np.uint64(ends[end])], indexes[np.uint64(ends[end])] = values[index], index
            ends[end] += 1
    count = int64(ends[buckets])
    return in_order[:count], indexes[:count]
