"""The stored form of awards: columns of player, rank and tier, in chunks that are sorted by player.

A chunk is an item in the ledger, and takes about four bytes for each award. Memory holds only the first
player of each chunk, so finding a player's award reads one chunk.
"""

from bisect import bisect_right
from collections.abc import Iterator

import numpy as np

from laurels.features.awards.events import AwardChunks
from laurels.rules.kernels import entry
from laurels.rules.records import NONE, Flags, Numbers, Records
from laurels.store import ROW, pack_columns, rows_in, tuning, unpack_columns

CHUNK_BITS = 20
"""A chunk's item number is `AwardChunks.number`, shifted left by this, plus a count."""

_COLUMNS = 3
_LOW = 2**32 - 1


class Winners:
    """The awards of one settlement, while they are collected in any order."""

    def __init__(self, most: int) -> None:
        # player << 32 | row in `_values`, and rank << 32 | tier. Pages that are never written cost nothing.
        self._keys, self._values = np.empty((2, most), np.int64)
        self.count = 0

    def add(self, rows: Records, tiers: Numbers, is_rewarded: Flags) -> None:
        """Adds the rows whose tier `is_rewarded`."""
        assert self.count + len(rows) <= len(self._keys)
        columns = rows["player"], rows["rank"], tiers
        self.count = _collect(*columns, is_rewarded, self._keys, self._values, self.count)

    def sort(self) -> None:
        self._keys[: self.count].sort()

    @property
    def first_players(self) -> list[int]:
        return (self._keys[: self.count : tuning.STEP] >> 32).tolist()  # type: ignore[no-any-return]

    @property
    def few_players(self) -> bytes:
        """See `AwardChunks.winners`."""
        return (self._keys[: self.count] >> 32).astype("<i4").tobytes() if self.count <= tuning.STEP else b""

    def chunks(self) -> Iterator[bytes]:
        for start in range(0, self.count, tuning.STEP):
            keys = self._keys[start : min(self.count, start + tuning.STEP)]
            _gather(keys, self._values, table := np.empty((len(keys), _COLUMNS), np.int64))
            yield pack_columns(table, _COLUMNS)


def chunk_that_may_hold(chunks: AwardChunks, player: int) -> int | None:
    """A match in `winners` may straddle two players, which only costs a read."""
    if chunks.winners and player.to_bytes(4, "little") not in chunks.winners:
        return None
    count = bisect_right(chunks.first_players, player)
    return (chunks.number << CHUNK_BITS) + count - 1 if count else None


def chunk_numbers(chunks: AwardChunks) -> range:
    return range(first := chunks.number << CHUNK_BITS, first + len(chunks.first_players))


def table_of(chunk: bytes) -> Numbers:
    """A row of player, rank and tier for each award."""
    unpack_columns(chunk, table := np.empty((rows_in(chunk), _COLUMNS), np.int64), _COLUMNS)
    return table


def rank_and_tier(chunk: bytes, player: int) -> tuple[int, int] | None:
    table = table_of(chunk)
    row = bisect_right(table[:, 0], player) - 1
    found, rank, tier = table[row].tolist()
    return (rank, tier) if found == player else None


def warm_up() -> None:
    """Compiles the kernels, which would otherwise hold up requests when the first period settles."""
    winners = Winners(1)
    winners.add(np.ones(1, ROW), np.zeros(1, np.int64), np.ones(1, np.bool_))
    rank_and_tier(next(winners.chunks()), 1)


@entry
def _collect(
    players: Numbers,
    ranks: Numbers,
    tiers: Numbers,
    is_rewarded: Flags,
    keys: Numbers,
    values: Numbers,
    count: int,
) -> int:
    for row in range(len(players)):
        if tiers[row] != NONE and is_rewarded[tiers[row]]:
            keys[count], values[count] = players[row] << 32 | count, ranks[row] << 32 | tiers[row]
            count += 1
    return count


@entry
def _gather(keys: Numbers, values: Numbers, table: Numbers) -> None:
    for row in range(len(keys)):
        value = values[keys[row] & _LOW]
        table[row, 0], table[row, 1], table[row, 2] = keys[row] >> 32, value >> 32, value & _LOW
