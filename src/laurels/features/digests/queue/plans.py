"""The stored description of a run, written when it is enqueued. Add fields, but never change one."""

import msgspec
from msgspec import Struct

from laurels.api.digests import DigestRules, Event
from laurels.api.errors import Error
from laurels.api.games import DEFAULT_GAME


class DigestPlan(Struct, tag=True):
    """The settings that a run of a digest started with.

    Senders take the channel and rate from the digest itself, so a change to them applies at once.
    """

    rules: DigestRules
    window: str
    period: str
    previous: str | None  # the period that `movement` compares with
    fields: list[str]  # the optional fields to compute, such as `rank`
    zones: list[str] | None  # if set, only players in these time zones are sent to
    scheduled: bool
    id_prefix: str  # of its messages
    estimate: int  # of the number of players
    slices: int
    batch: int
    listed: bool = False  # whether the request listed the players, who then form one slice
    game: str = DEFAULT_GAME  # the board's name may pass to another game while the run waits
    given_id: str | None = None  # the caller's id for the run, which is stored under a hash of it
    asked: str = ""  # a hash of the period and the players that came with `given_id`

    @property
    def lifetime_seconds(self) -> int:
        """How long a message is still worth delivering: `expires`, but at least an hour."""
        return max(self.rules.expires, 3600)


class MissedPlan(Struct, tag=True):
    """The record of a scheduled run that could not start. It has no slices."""

    period: str  # empty if there was none to report


class EventPlan(Struct, tag=True, frozen=True):
    event: Event
    board: str
    window: str
    period: str


Plan = DigestPlan | MissedPlan | EventPlan

decode_plan = msgspec.json.Decoder(Plan).decode


def encoded(value: Struct) -> str:
    try:
        return msgspec.json.encode(value).decode()
    except UnicodeEncodeError:
        raise Error("invalid", "A setting holds a lone surrogate, which is not Unicode. Remove it.") from None
