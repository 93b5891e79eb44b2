"""The events of imports. Their names and fields are a stored format."""

import msgspec

from laurels.api.boards import Rules
from laurels.api.games import DEFAULT_GAME
from laurels.store import events


class ImportBegun(events.Event):
    """Starts an import. Its log position is the job's number. `board` is None for friend lists."""

    board: str | None
    at: int
    token: int  # random; identifies the job if a restore lets its position be reused


class ImportAccepted(events.Event):
    """All `parts` are staged, and will be stored in `board`. A new or replacement board is still staged."""

    job: int
    parts: int
    board: int = 0
    rules: Rules = msgspec.field(default_factory=Rules)  # those used to validate the rows
    replaced_rules: Rules = msgspec.field(default_factory=Rules)
    game: str = DEFAULT_GAME  # of friend lists


class ImportCancelled(events.Event):
    job: int


class ImportEnded(events.Event):
    """The import is over, and all its staged rows have been deleted."""

    job: int


class Unfriended(events.Event):
    """Logged only during an import of friend lists, which must not add these friends again."""

    player: int
    friends: list[int]
