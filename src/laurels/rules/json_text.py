"""Kernels that write JSON values into a buffer. Each writes from `at`, and returns where it stopped."""

import numpy as np

from laurels.rules.kernels import int64, kernel
from laurels.rules.lines import NEWLINE
from laurels.rules.times import DAY, SECOND

NUMBER_BYTES = 27  # a sign, 19 digits, 6 commas and a point
TIME_BYTES = 27
ESCAPE_BYTES = 6
_ZERO, _POINT, _COLON, _COMMA, _PLUS, _MINUS, _QUOTE, _BACKSLASH, _SPACE, _U, _T, _Z = b'0.:,+-"\\ uTZ'
_HEX = np.frombuffer(b"0123456789abcdef", np.uint8)
# The calendar repeats every 400 years. Years are counted from 1 March, so that a leap day comes last.
_DAYS_IN_400_YEARS = 146_097
_DAYS_BEFORE_1970 = 719_468


@kernel
def write_bytes(out: bytearray, at: int, source: bytes, start: int, stop: int) -> int:
    # Unsigned indices skip Numba's check for negative ones, so this loop is vectorised.
    for offset in range(stop - start):
        out[np.uint64(at + offset)] = source[np.uint64(start + offset)]
    return at + stop - start


@kernel
def write_number(
    out: bytearray, at: int, value: int, decimals: int, grouped: bool, signed: bool, clock: bool
) -> int:
    if value < 0 or signed:
        out[at] = _MINUS if value < 0 else _PLUS
        at += 1
    # Digits come out last first, so they are reversed afterwards.
    first = at
    rest = np.uint64(abs(value))
    place = -decimals
    while rest or place <= (2 if clock else 0):
        if place == 0 and decimals:
            out[at] = _POINT
            at += 1
        elif grouped and place > 0 and place % 3 == 0:
            out[at] = _COMMA
            at += 1
        elif clock and place in (2, 4):
            out[at] = _COLON
            at += 1
        if clock and place in (1, 3):
            rest, digit = rest // np.uint64(6), rest % np.uint64(6)
        else:
            rest, digit = rest // np.uint64(10), rest % np.uint64(10)
        out[np.uint64(at)] = _ZERO + np.uint8(digit)
        at += 1
        place += 1
    for step in range((at - first) // 2):
        left, right = np.uint64(first + step), np.uint64(at - 1 - step)
        out[left], out[right] = out[right], out[left]
    return at


@kernel
def write_text(out: bytearray, at: int, lines: bytes, start: int) -> int:
    while lines[np.uint64(start)] != NEWLINE:
        byte = lines[np.uint64(start)]
        start += 1
        if byte < _SPACE or byte in (_QUOTE, _BACKSLASH):
            out[at], out[at + 1], out[at + 2], out[at + 3] = _BACKSLASH, _U, _ZERO, _ZERO
            out[at + 4], out[at + 5] = _HEX[byte >> 4], _HEX[byte & 15]
            at += ESCAPE_BYTES
        else:
            out[np.uint64(at)] = byte
            at += 1
    return at


@kernel
def _write_digits(out: bytearray, at: int, value: int, digits: int, follower: int) -> int:
    rest = np.uint32(value)
    for place in range(digits):
        out[np.uint64(at + digits - 1 - place)] = _ZERO + np.uint8(rest % np.uint32(10))
        rest = np.uint32(rest // np.uint32(10))
    out[np.uint64(at + digits)] = follower
    return at + digits + 1


@kernel
def write_time(out: bytearray, at: int, instant: int) -> int:
    """Microseconds since 1970, as in 2026-03-01T20:15:00.250000Z. A whole second has no fraction."""
    days, micros = divmod(instant, DAY)
    seconds, micros = divmod(micros, SECOND)
    cycle, day = divmod(days + _DAYS_BEFORE_1970, _DAYS_IN_400_YEARS)
    century = min(day // 36_524, 3)
    leap_years, day = divmod(day - century * 36_524, 1_461)
    year = min(day // 365, 3)
    day -= 365 * year
    month = (5 * day + 2) // 153  # From March on, every five months have 153 days.
    day -= (153 * month + 2) // 5
    year += 400 * cycle + 100 * century + 4 * leap_years + (month + 2) // 12
    two = int64(2)
    at = _write_digits(out, at, year, int64(4), int64(_MINUS))
    at = _write_digits(out, at, (month + 2) % 12 + 1, two, int64(_MINUS))
    at = _write_digits(out, at, day + 1, two, int64(_T))
    at = _write_digits(out, at, seconds // 3600, two, int64(_COLON))
    at = _write_digits(out, at, seconds // 60 % 60, two, int64(_COLON))
    at = _write_digits(out, at, seconds % 60, two, int64(_POINT if micros else _Z))
    return _write_digits(out, at, micros, int64(6), int64(_Z)) if micros else at
