"""The carried rows that stand in for compacted reports: where they are, and reading them back."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from msgspec import Struct

from laurels.api.errors import Error
from laurels.index.interface import MustWait
from laurels.ledger.chunks import Chunk, unpack_chunk
from laurels.ledger.events import Carried
from laurels.ledger.interface import Item, Ledger
from laurels.rules.periods import Period
from laurels.rules.records import NO_DAY, Flags, Numbers
from laurels.rules.slices import in_steps

CHUNKS_AT_ONCE = 16


class Outdated(MustWait, Error):
    """What was being read may have been removed meanwhile. A read starts again; other work fails."""

    def __init__(self) -> None:
        Error.__init__(self, "unavailable", "The board was changed while it was being read. Try again.", 1)
        MustWait.__init__(self)


class Compaction(Struct, dict=True):
    """The sum of a board's Compacted events, which explain the fields."""

    position: int = 0  # of the last event that replaced any chunks or reports
    horizon: int = NO_DAY
    cut: int = NO_DAY
    carried: list[Carried] = []
    whole_since: int = 0
    """A ranking that holds the log through this position can still catch up from there."""
    reports: int = 0
    unswept: list[tuple[int, int]] = []
    """Ranges (after, through) of the log with entries that may now be removed."""

    @cached_property
    def by_period(self) -> dict[Period, Carried]:
        return {each.period: each for each in self.carried}

    def is_frozen(self, period: Period) -> bool:
        """Whether its carried rows are all that it has."""
        return period.last_day < self.horizon

    def are_gone(self, days: Numbers) -> Flags:
        gone: Flags = (days < self.cut) & (days != NO_DAY)
        return gone

    def dropped(self, period: Period) -> int:
        carried = self.by_period.get(period) if self.carried else None
        return carried.dropped if carried else 0


def chunk_numbers(carried: Carried, players: Numbers | None = None) -> list[int]:
    """All, or those that may hold these players."""
    places = np.arange(len(carried.first_players))
    if players is not None:
        firsts, players = np.array(carried.first_players, np.int64), np.sort(players)
        # A player's parts may run on into the next chunk.
        beyond = np.append(players.searchsorted(firsts[1:], "right"), len(players))
        places = places[players.searchsorted(firsts) < beyond[: len(firsts)]]
    numbers: list[int] = (carried.first_chunk + places).tolist()
    return numbers


def read_chunks(ledger: Ledger, numbers: list[int]) -> Iterator[tuple[int, Chunk | None]]:
    for some in in_steps(numbers, CHUNKS_AT_ONCE):
        bodies = ledger.items(Item.CHUNK, some)
        yield from ((number, unpack_chunk(bodies[number]) if number in bodies else None) for number in some)
