"""Players' display names, which cost no memory until someone has one."""

from collections.abc import Callable

import numpy as np

from laurels.api import limits
from laurels.index import tuning
from laurels.index.arrays import with_room
from laurels.index.copy_on_write import Freezer
from laurels.index.files import Arrays, Pieces, with_spare_rows
from laurels.rules.kernels import HINT_LEAD, entry, hint, int64
from laurels.rules.lines import NEWLINE, as_lines, from_lines, line_end
from laurels.rules.records import Bytes, Flags, Numbers
from laurels.rules.slices import in_steps

LENGTH_BITS = 9
LENGTH_MASK = (1 << LENGTH_BITS) - 1


@entry
def _set(places: Numbers, arena: Bytes, end: int, players: Numbers, lines: bytes) -> int:
    start = 0
    for player in players:
        length = line_end(lines, int64(start)) - start
        offset, old_length = places[player] >> LENGTH_BITS, places[player] & LENGTH_MASK
        for index in range(old_length):  # Zero the old name, so that erasure leaves no copy.
            arena[offset + index] = 0
        if length > old_length:
            offset, end = end, end + length
        for index in range(length):
            arena[offset + index] = lines[start + index]
        places[player] = offset << LENGTH_BITS | length
        start += length + 1
    return end


@entry
def _gather(places: Numbers, arena: Bytes, players: Numbers, lines: Bytes) -> int:
    end = 0
    for row in range(len(players)):
        player = players[row]
        if row + 4 * HINT_LEAD < len(players):
            hint(places, players[row + 4 * HINT_LEAD])
            later = players[row + 2 * HINT_LEAD]
            if 0 <= later < len(places):
                hint(arena, places[later] >> LENGTH_BITS)
        place = places[player] if 0 <= player < len(places) else 0
        for index in range(place & LENGTH_MASK):
            lines[end] = arena[(place >> LENGTH_BITS) + index]
            end += 1
        lines[end] = NEWLINE
        end += 1
    return end


class Names:
    def __init__(self, saved: Arrays | None = None) -> None:
        saved = saved or {"places": np.zeros(0, np.int64), "arena": np.zeros(0, np.uint8)}
        self._players, self._end = len(saved["places"]), len(saved["arena"])
        self._arrays = with_spare_rows(saved["places"]), with_spare_rows(saved["arena"])
        self.in_use = self._end > 0
        self._freezer = Freezer()
        self.on_change: Callable[[Numbers], None] | None = None
        """Called with the players whose names have been set."""

    @property
    def players(self) -> int:
        """Every named player's number is below this."""
        return self._players

    def set(self, players: Numbers, names: list[str]) -> None:
        """An empty name removes it."""
        lines = as_lines(names)
        self._players = max(self._players, int(players.max()) + 1)
        places, arena = self._arrays
        self._arrays = with_room(places, self._players), with_room(arena, self._end + len(lines))
        if self._freezer:
            old = self._arrays[0][players]
            lengths = old & LENGTH_MASK
            shifts = ((old >> LENGTH_BITS) - (lengths.cumsum() - lengths)).repeat(lengths)
            self._freezer.keep(shifts + np.arange(len(shifts)), "arena")
            self._freezer.keep(players, "places")
        self._end = _set(*self._arrays, self._end, players, lines)
        self.in_use = self._end > 0
        if self.on_change:
            self.on_change(players)

    def are_named(self, players: Numbers) -> Flags:
        """The players' numbers must be below `self.players`."""
        named: Flags = self._arrays[0][players] & LENGTH_MASK != 0
        return named

    def count_named(self) -> int:
        pieces = in_steps(self._arrays[0][: self._players], 64 * tuning.GIL_STEP)
        return sum(int(np.count_nonzero(places & LENGTH_MASK)) for places in pieces)

    def lines(self, players: Numbers) -> bytes:
        """The players' names as lines, empty for a player without one. Call under the index lock."""
        lines = np.empty(len(players) * (limits.TEXT_BYTES + 1), np.uint8)
        return lines[: _gather(*self._arrays, players, lines)].tobytes()

    def texts(self, players: Numbers) -> list[str]:
        return from_lines(self.lines(players))

    def to_save(self) -> Pieces:
        arrays = {"places": self._arrays[0][: self._players], "arena": self._arrays[1][: self._end]}
        return {name: self._freezer.freeze(name, array) for name, array in arrays.items()}
