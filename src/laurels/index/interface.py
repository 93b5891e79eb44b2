"""What a read needs of a ranking, whether it is in memory or in shards.

All the answers of one `Scope` are true of the same instant.
"""

from collections.abc import Callable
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
    position: int
    """The log position that it holds; or LATEST, if every commit updates it."""

    @property
    def may_have_meta(self) -> bool: ...

    def scope(self, shared: bool, attribute: str | None = None, value: int = NONE) -> Scope:
        """Everyone, or those with one value of an attribute. `shared`: equal scores share a rank."""

    def totals(self, attribute: str) -> tuple[Records, Numbers]:
        """A TOTAL for each segment that has players, and the numbers of the segments' values."""


class MustWait(Exception):
    """A read cannot answer yet, and must be run again.

    `until` does the work that it waits for, such as loading a ranking. Without `until`, what was being read
    changed under it, and catching up with the log is enough. `brief` means one round trip to another server.
    """

    def __init__(self, until: Callable[[], None] | None = None, *, brief: bool = False) -> None:
        self.until = until
        self.brief = brief
