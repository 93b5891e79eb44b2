"""What a channel is given, and what it says became of it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC
from email.utils import parsedate_to_datetime
from enum import IntEnum
from typing import NamedTuple

from laurels.api.players import Device

Pace = Callable[[int], None]
"""Blocks until so many messages may leave. A channel calls it last thing before it sends."""

TIMEOUT_SECONDS = 15.0
_LONGEST_WAIT_SECONDS = 86_400


class Fate(IntEnum):
    """Of a player's several devices, the highest decides."""

    SKIPPED = 0  # there is nowhere to send it
    DEAD = 1  # this message would fail again
    SENT = 2
    RETRY = 3
    HALTED = 4  # every message of the run would fail, until its settings or the day change
    DISABLED = 5  # the receiver asks for nothing more


class Verdict(NamedTuple):
    """`reason` is stored and logged, so it never quotes a reply, an address or a URL."""

    fate: Fate
    reason: str | None = None
    wait_seconds: float = 0  # before this message is tried again
    slow_down: bool = False  # the wait holds for all of the channel's messages
    drop_before: float | None = None  # the address is dead, unless registered after this Unix time


SENT = Verdict(Fate.SENT)


@dataclass
class Pushed:
    """A verdict for each player, in order, and the dead addresses with whose they are."""

    verdicts: list[Verdict]
    dead_devices: list[tuple[int, Device, float]] = field(default_factory=list)


def retry_after(header: str | None, now: float) -> float | None:
    """The seconds that a Retry-After header asks for, as a count or a date. None if it says neither."""
    if header is None:
        return None
    try:
        if header.strip().isdecimal():
            seconds = float(header)
        else:
            moment = parsedate_to_datetime(header)
            seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - now
    except (ValueError, OverflowError):
        return None
    return min(max(seconds, 0), _LONGEST_WAIT_SECONDS)
