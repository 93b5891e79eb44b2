"""The events of imports. Their names and fields are a stored format."""

import msgspec

from laurels.api.boards import Rules
from laurels.store import events


class ImportBegun(events.Event):
    """Its position in the log is the job's number. An import of friend lists has no board."""

    board: str | None
    at: int
    token: int  # random, to tell it from another that has its position after a restore


class ImportAccepted(events.Event):
    """All `parts` are staged, and will be stored in `board`, which is a staged one if it is new."""

    job: int
    parts: int
    board: int = 0
    rules: Rules = msgspec.field(default_factory=Rules)  # by which the rows were checked
    replaced_rules: Rules = msgspec.field(default_factory=Rules)


class ImportCancelled(events.Event):
    job: int


class ImportEnded(events.Event):
    """None of its staged rows is left."""

    job: int


class Unfriended(events.Event):
    """Logged only during an import of friend lists, which must not add these friends again."""

    player: int
    friends: list[int]
