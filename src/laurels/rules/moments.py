"""Turning a column of instants into `datetime` objects.

They are written as MessagePack timestamps and decoded, since msgspec makes a datetime with a time zone three
times as fast as NumPy and `datetime` arithmetic do.
"""

from datetime import datetime

import numpy as np
from msgspec import msgpack

from laurels.rules.kernels import deferred_entry, int64, kernel
from laurels.rules.records import Numbers
from laurels.rules.times import SECOND

_ARRAY, _TIMESTAMP = 0xDD, 0xC70CFF  # The tags of an array with a 32-bit length, and of a 96-bit timestamp.
_ARRAY_BYTES, _TIMESTAMP_BYTES = 5, 15
_decode = msgpack.Decoder(list[datetime]).decode


@kernel
def _put(out: bytearray, at: int, value: int, width: int) -> int:
    for byte in range(width):
        out[np.uint64(at + byte)] = value >> 8 * (width - 1 - byte) & 0xFF
    return at + width


@deferred_entry
def _write_timestamps(instants: Numbers, out: bytearray) -> None:
    at = _put(out, int64(0), _ARRAY << 32 | len(instants), int64(_ARRAY_BYTES))
    for instant in instants:
        seconds, micros = divmod(instant, SECOND)
        at = _put(out, at, _TIMESTAMP << 32 | micros * 1000, int64(7))
        at = _put(out, at, seconds, int64(8))


def moments(instants: Numbers) -> list[datetime]:
    """`times.moment` of each."""
    _write_timestamps(instants, out := bytearray(_ARRAY_BYTES + _TIMESTAMP_BYTES * len(instants)))
    return _decode(out)
