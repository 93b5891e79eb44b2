"""What the engine's reads need of a ranking, wherever it is kept.

Every call is made under the index lock, held once. The built-in index answers within that hold. A sharded
one lets go of the lock while it waits, as `Condition.wait` does, and is pinned to one place in the log.
Either way, all that one scope says is true of one instant.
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
        """Rows whose ranks may be estimates, each with how far that may be from the truth."""

    def page(self, position: int, limit: int) -> Records: ...

    def count_better(self, score: int, tiebreak: int | None = None, *, or_equal: bool = False) -> int:
        """Without a tiebreak, only scores are compared."""

    def counts_reaching(self, scores: list[int]) -> list[int]:
        """For each score, how many have it or a better one."""

    def among(self, me: int, friends: NDArray[np.int32], first: int) -> tuple[Records, int, Records, int]:
        """A friend board: its `first` rows or more, its size, my row if any, and how many are ahead of me."""


class Readable(Protocol):
    fold: Fold

    @property
    def may_have_meta(self) -> bool: ...

    def scope(self, shared: bool, attribute: str | None = None, value: int = NONE) -> Scope:
        """Everyone, or those with one value of an attribute. `shared`: equal scores share a rank."""

    def totals(self, attribute: str) -> tuple[Records, Numbers]:
        """A TOTAL for each segment that has players, and the numbers of the segments' values."""


class Unpinned(Exception):
    """A shard was lost, or moved on too far, in the middle of a read. The read must start again."""
