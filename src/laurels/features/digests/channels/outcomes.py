"""The results of sending, in the same terms for every channel."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from laurels.api.players import Device

Pace = Callable[[int], None]
"""Blocks until the rate limit allows this many messages. A channel calls it just before it sends."""

TIMEOUT_SECONDS = 15.0


class Fate(IntEnum):
    """The result of trying to send a message. If a player has several devices, the highest value applies."""

    SKIPPED = 0  # there is nowhere to send it
    DEAD = 1  # a permanent failure: it becomes a dead letter
    SENT = 2
    RETRY = 3
    HALTED = 4  # every message of the run would fail, until its settings or the day change
    DISABLED = 5  # a webhook answered 410, so nothing more is sent to it


class Verdict(NamedTuple):
    """The result of a request. `reason` is stored and logged, so it never quotes a reply, address or URL."""

    fate: Fate
    reason: str | None = None
    wait_seconds: float = 0  # before this message is tried again
    slow_down: bool = False  # the wait applies to all of the channel's messages
    drop_before: float | None = None  # the address is dead, unless registered after this Unix time


SENT = Verdict(Fate.SENT)


class DeadDevice(NamedTuple):
    message: int  # an index into the messages that were pushed
    device: Device
    since: float  # Unix time


class Pushed(NamedTuple):
    verdicts: list[Verdict]  # one for each message
    dead_devices: list[DeadDevice]
