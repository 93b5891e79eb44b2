"""When players turned private or public, or were erased. A finished period ignores the later changes."""

from array import array
from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from laurels.index.files import Arrays, Pieces
from laurels.rules.records import EARLIEST, Flags, Numbers

_CACHED_TIMES = 16
_COLUMNS = {"times": "q", "players": "q", "were_private": "b"}


class Earlier(NamedTuple):
    """The players who have changed since some time, in order, and whether each was private then."""

    players: Numbers
    were_private: Flags


class PrivacyLog:
    """The changes in order of time. Use it under the index lock."""

    def __init__(self, saved: Arrays | None = None) -> None:
        self._times, self._players, self._were_private = (
            array(kind, saved[name].tobytes() if saved else b"") for name, kind in _COLUMNS.items()
        )
        self.latest = self._times[-1] if self._times else EARLIEST
        """The time of the last change. A period that finishes later uses the players' present flags."""
        self._cache: dict[int, Earlier] = {}

    def add(self, time: int, player: int, was_private: bool) -> None:
        self._times.append(time)
        self._players.append(player)
        self._were_private.append(was_private)
        self.latest, self._cache = time, {}

    def before(self, time: int) -> Earlier:
        if time not in self._cache:
            if len(self._cache) >= _CACHED_TIMES:
                self._cache = {}
            start = bisect_left(self._times, time)
            players, firsts = np.unique(np.array(self._players[start:], np.int64), return_index=True)
            self._cache[time] = Earlier(players, np.array(self._were_private[start:], np.bool_)[firsts])
        return self._cache[time]

    def rewind(self, time: int) -> None:
        """Changes that were dated later move to `time`."""
        for row in range(bisect_left(self._times, time), len(self._times)):
            self._times[row] = time
        self.latest, self._cache = min(self.latest, time), {}

    def to_save(self) -> Pieces:
        columns = self._times, self._players, self._were_private
        return {name: np.array(column) for name, column in zip(_COLUMNS, columns, strict=True)}
