"""The interface through which reads use a ranking, in memory or sharded.

The caller holds the index lock exactly once. The built-in index answers without releasing it. The sharded
index releases it while waiting for the network, and reads as of one log position. Either way, all answers
from one scope are consistent with each other.
"""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from laurels.index.memory.scope import Row
from laurels.rules.fold import Fold
from laurels.rules.records import NONE, Numbers, Records


class Scope(Protocol):
    """Everyone who is ranked in a period, or one segment of them. Rows have the type ROW."""

    total: int

    def row(self, player: int) -> Row: ...

    def rows(self, players: Numbers) -> Records: ...

    def rough_rows(self, players: Numbers) -> list[tuple[Row, int]]:
        """Rows whose ranks may be estimates, each with its margin of error."""

    def page(self, position: int, limit: int) -> Records: ...

    def count_better(self, score: int, tiebreak: int | None = None, *, or_equal: bool = False) -> int:
        """Without a tiebreak, only scores are compared."""

    def counts_reaching(self, scores: list[int]) -> list[int]:
        """For each score, how many have it or a better one."""

    def among(self, me: int, friends: NDArray[np.int32], first: int) -> tuple[Records, int, Records, int]:
        """A friend board: `first` or more top rows, its size, the row of `me`, and how many beat `me`."""


class Readable(Protocol):
    fold: Fold

    @property
    def may_have_meta(self) -> bool: ...

    def scope(self, shared: bool, attribute: str | None = None, value: int = NONE) -> Scope:
        """Everyone, or those with one value of an attribute. `shared`: equal scores share a rank."""

    def totals(self, attribute: str) -> tuple[Records, Numbers]:
        """A TOTAL for each segment that has players, and the numbers of the segments' values."""


class Unpinned(Exception):
    """A shard was lost, or no longer has the version that a read was using. The read must start again."""
