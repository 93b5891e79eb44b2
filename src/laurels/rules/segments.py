"""Joined segments, such as `gender+age`, whose values are the attributes' values joined, such as F+40-49."""

from collections.abc import Sequence
from hashlib import blake2s

from laurels.api import limits

_HASH_BYTES = 8


def attributes_of(segment: str) -> list[str]:
    """The attributes that a segment depends on. One may have a plus in its own name, so that is first."""
    return [segment, *segment.split("+")] if "+" in segment else [segment]


def joined_value(values: Sequence[str]) -> str:
    """The value of a joined segment, such as `F+40-49`. It is empty if any of the values is."""
    if not all(values):
        return ""
    # A full-width plus keeps ("70+", "F") apart from ("70", "+F").
    text = "+".join([*(value.replace("+", "\uff0b") for value in values[:-1]), values[-1]])
    if len(encoded := text.encode(errors="replace")) <= limits.TEXT_BYTES:
        return text
    start = encoded[: limits.TEXT_BYTES - 2 * _HASH_BYTES - 1].decode(errors="ignore")
    return f"{start}~{blake2s(encoded, digest_size=_HASH_BYTES).hexdigest()}"
