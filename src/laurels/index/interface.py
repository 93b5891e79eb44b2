"""What a read needs of a ranking, whether it is in memory or in shards.

All the answers of one `Scope` are true of the same instant.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from laurels.index.memory.scope import Row, as_tuples
from laurels.index.memory.scope import Scope as InMemory
from laurels.rules.records import Numbers, Records
from laurels.rules.values import Fold


class Scope(Protocol):
    """Everyone who is ranked in a period, or one segment of them. Rows have the type ROW or WIDE_ROW."""

    total: int

    def row(self, player: int) -> Row: ...

    def rows(self, players: Numbers) -> Records: ...

    def rough_rows(self, players: Numbers) -> list[tuple[Row, int]]:
        """Rows whose ranks may be estimates, each with its margin of error."""

    def page(self, position: int, limit: int) -> Records: ...

    def position(self, player: int, span: int) -> int:
        """The player's position, or NONE. It may fetch `span` places either side, for the next `page`."""

    def count_better(
        self, score: int, tiebreak: Sequence[int] = (), *, or_equal: bool = False, parts: int = 0
    ) -> int:
        """`tiebreak` is eight words, or none to compare only scores. `parts` is as in a WIDE_ROW."""

    def counts_reaching(self, scores: list[int], parts: int = 0) -> list[int]:
        """For each score, how many have it or a better one, or have more parts."""

    def among(self, me: int, friends: NDArray[np.int32], first: int) -> tuple[Records, int, Records, int]:
        """A friend board: `first` or more top rows, its size, the row of `me`, and how many beat `me`."""

    def groups(self, players: NDArray[np.int32]) -> Records:
        """Ranks each row of `players` among itself. NONE fills a row's empty seats, which come last.

        There is a result for each seat: group by group, the ranked in order, and then the others by seat. A
        `rank` is within the group, and a `position` is the seat.
        """


def rows_of(scope: Scope, players: list[int]) -> list[Row]:
    # In memory, one call for a batch costs as much as several for one player each.
    if len(players) <= (4 if type(scope) is InMemory else 1):
        return [scope.row(player) for player in players]
    return as_tuples(scope.rows(np.array(players)))


class Leaders(NamedTuple):
    """The best players of each segment. Those of one segment are together, and in order."""

    values: Numbers
    players: Numbers
    scores: Numbers  # less is better
    parts: Numbers  # more outrank a better score; zeros unless the fold has `parts_first`


class Readable(Protocol):
    fold: Fold
    position: int
    """The log position that it holds; or LATEST, if every commit updates it."""

    @property
    def may_have_meta(self) -> bool: ...

    def scope(self, shared: bool, attribute: str | None = None, value: str = "") -> Scope:
        """Everyone, or those with one value of an attribute. `shared`: equal scores share a rank."""

    def rows_in_segments(
        self, shared: bool, attribute: str, values: list[str], players: list[int]
    ) -> tuple[list[Row], list[int]]:
        """Each player's row in the `scope` of the value beside them, and that scope's total."""

    def unranked(self, attribute: str | None = None, value: str = "") -> Scope | None:
        """The players who have an outcome or have not qualified, if there may be any. Ignore their ranks."""

    def best_of_each(self, attribute: str, most: int) -> Leaders: ...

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
