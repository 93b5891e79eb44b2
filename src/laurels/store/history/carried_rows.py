"""Locating and reading carried rows, the subtotals that replace compacted reports."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from msgspec import Struct, field

from laurels.api.errors import Error
from laurels.index.interface import MustWait
from laurels.ledger.chunks import Chunk, unpack_chunk
from laurels.ledger.events import Carried
from laurels.ledger.interface import Item, Ledger
from laurels.rules.periods import Period
from laurels.rules.records import EARLIEST, NO_DAY, Flags, Numbers
from laurels.rules.slices import in_steps

CHUNKS_AT_ONCE = 16


class Outdated(MustWait, Error):
    """Compaction or deletion may have removed data during a read. A read is retried; other work fails."""

    def __init__(self) -> None:
        Error.__init__(self, "unavailable", "The board was changed while it was being read. Try again.", 1)
        MustWait.__init__(self)


class Compaction(Struct, dict=True):
    """The combined effect of a board's Compacted events. See `events.Compacted` for the fields."""

    position: int = 0  # of the last event that replaced any chunks or reports
    horizon: int = NO_DAY
    cut: int = NO_DAY
    carried: list[Carried] = []
    whole_since: int = 0
    """A ranking can catch up from the log only if it has reached this position. Otherwise it is rebuilt."""
    reports: int = 0
    garbage_spans: list[tuple[int, int]] = field(default_factory=list, name="unswept")
    """Log ranges (after, through) whose entries may now be garbage collected."""
    last_gone: int = EARLIEST

    @cached_property
    def by_period(self) -> dict[Period, Carried]:
        return {each.period: each for each in self.carried}

    @cached_property
    def listed_players(self) -> list[Numbers]:
        """A cache for `presence.py`: empty, or one sorted array of the players in the periods' rows."""
        return []

    @cached_property
    def unlisted(self) -> list[Period]:
        """The carried periods whose players can be found only in their chunks."""
        return [each.period for each in self.carried if not each.is_listed]

    def is_frozen(self, period: Period) -> bool:
        """Whether the period ended before the horizon, so that it is built from carried rows alone."""
        return period.last_day < self.horizon

    def are_gone(self, days: Numbers) -> Flags:
        gone: Flags = (days < self.cut) & (days != NO_DAY)
        return gone

    def dropped(self, period: Period) -> int:
        carried = self.by_period.get(period.live) if self.carried else None
        return carried.dropped if carried else 0

    def dropped_from(self, period: Period, groups: Numbers) -> list[int]:
        """For these groups of a league, in a period that has dropped any."""
        return [self.by_period[period.live].dropped_by_group.get(group, 0) for group in groups.tolist()]


def chunk_numbers(carried: Carried, players: Numbers | None = None) -> list[int]:
    """The numbers of the period's chunks. With `players`, only the chunks that may hold their rows."""
    places = np.arange(len(carried.first_players))
    if players is not None:
        firsts, players = np.array(carried.first_players, np.int64), np.sort(players)
        # One player's rows may continue in the next chunk.
        beyond = np.append(players.searchsorted(firsts[1:], "right"), len(players))
        places = places[players.searchsorted(firsts) < beyond[: len(firsts)]]
    numbers: list[int] = (carried.first_chunk + places).tolist()
    return numbers


def read_chunks(ledger: Ledger, numbers: list[int]) -> Iterator[tuple[int, Chunk | None]]:
    for some in in_steps(numbers, CHUNKS_AT_ONCE):
        bodies = ledger.items(Item.CHUNK, some)
        yield from ((number, unpack_chunk(bodies[number]) if number in bodies else None) for number in some)
