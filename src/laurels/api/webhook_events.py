"""The bodies that Laurels posts to a webhook."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from laurels.api.digests import Event, Message
from laurels.api.standings import TopPage


class PeriodResults(TopPage, kw_only=True):
    """A period's top 100 as the event is sent. `held` counts the board's reports that await approval."""

    held: int


class PeriodEvent(Struct):
    """Something has happened to a period of a board."""

    type: Event
    timestamp: datetime
    data: PeriodResults


class MessageBatch(Struct):
    digest: str
    period: str
    run: str
    messages: list[Message]


class DigestEvent(Struct):
    """Some of the messages of a digest's run."""

    type: Literal["digest.batch"]
    timestamp: datetime
    data: MessageBatch
