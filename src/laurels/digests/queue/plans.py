"""What a run is to send, fixed when it is enqueued. These are stored: add fields, never change one."""

import msgspec
from msgspec import Struct

from laurels.api.digests import DigestRules, Event
from laurels.api.errors import Error


class DigestPlan(Struct, tag=True):
    """The channel and the rate are not here: a change to those applies to runs under way."""

    rules: DigestRules
    window: str
    period: str
    previous: str | None  # the period that `movement` compares with
    fields: list[str]  # those to be found, of the ones that not everyone has
    zones: list[str] | None  # only the players who live by these
    scheduled: bool
    id_prefix: str  # of its messages
    estimate: int
    slices: int
    batch: int
    listed: bool = False  # its players were named, and are its one slice

    @property
    def lifetime_seconds(self) -> int:
        """How long a message is still worth delivering: `expires`, but at least an hour."""
        return max(self.rules.expires, 3600)


class EventPlan(Struct, tag=True, frozen=True):
    event: Event
    board: str
    window: str
    period: str


Plan = DigestPlan | EventPlan

decode_plan = msgspec.json.Decoder(Plan).decode


def encoded(value: Struct) -> str:
    try:
        return msgspec.json.encode(value).decode()
    except UnicodeEncodeError:
        raise Error(
            "invalid", "A setting holds half of a surrogate pair, which is not text. Remove it."
        ) from None
