"""The events of awards. Their names and fields are a stored format."""

from msgspec import Struct

from laurels.rules.periods import Period
from laurels.store import events


class Prize(Struct, array_like=True):
    tier: str
    reward: bytes  # JSON


class AwardChunks(Struct, array_like=True):
    """Where some awards are stored. See `chunks.py`."""

    number: int
    """The position of the Settling event; or of the Settled event, if they were stored in its commit."""
    first_players: list[int]  # of each chunk
    winners: bytes  # the players as int32, if there is only one chunk
    prizes: list[Prize]  # by tier


class Settling(events.Event):
    """A server began on a period's awards. Nobody sees them until a Settled event lists them."""

    board: int
    period: events.PeriodName


class Settled(events.Event):
    """A period has settled, except for the `waiting` groups of a league.

    `span` is empty if the period was not eligible, as when it overlaps one that had settled.
    """

    board: int
    period: Period
    time: int
    span: tuple[int, int] | None = None
    chunks: AwardChunks | None = None
    waiting: list[int] = []


class SettlingDelayed(events.Event):
    """The period was due, but could not settle. Its awards' 90 days start when it does."""

    board: int
    period: events.PeriodName


class AwardsExpired(events.Event):
    numbers: list[int]  # of AwardChunks


class AwardsDeleted(events.Event):
    """Nothing is left of these chunks, which had expired or were never published."""

    numbers: list[int]
