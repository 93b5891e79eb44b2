"""The history of one attribute: each player's values, with the time that each took effect."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from laurels.index.arrays import with_room
from laurels.index.copy_on_write import Freezer, chained
from laurels.index.files import Arrays, Pieces, with_spare_rows
from laurels.index.ids import HashKey, Ids, IdTable, start_of
from laurels.rules.kernels import entry, int64, kernel, prefetch
from laurels.rules.lines import NEWLINE
from laurels.rules.records import LATEST, NONE, Bytes, Numbers, Records, each_once

# A player's changes are a linked list, latest first. Row 0 is unused, so that a link of zero ends a list.
CHANGE = np.dtype([("since", np.int64), ("value", np.int32), ("earlier", np.int32)])


@entry
def _record(
    latest: NDArray[np.int32], changes: Records, count: int, players: Numbers, since: Numbers, values: Numbers
) -> int:
    """Insert changes sorted by player and then latest first, so that each list is walked once."""
    later = int64(0)
    for index in range(len(players)):
        player = players[index]
        later = later if index and player == players[index - 1] else 0
        change = int64(changes[later]["earlier"] if later else latest[player])
        while change and changes[change]["since"] > since[index]:
            later, change = change, int64(changes[change]["earlier"])
        if change and changes[change]["since"] == since[index] and changes[change]["value"] == values[index]:
            continue
        made = changes[count]
        made["since"], made["value"], made["earlier"] = since[index], values[index], change
        if later:
            changes[later]["earlier"] = count
        else:
            latest[player] = count
        count += 1
    return count


@kernel
def _value_before(latest: NDArray[np.int32], changes: Records, old_rows: int, player: int, end: int) -> int:
    change = int64(latest[player]) if 0 <= player < len(latest) else 0
    first_old = int64(0)
    while change and changes[change]["since"] >= end:
        first_old = change if change < old_rows else first_old
        change = int64(changes[change]["earlier"])
    change = change or first_old
    return int64(changes[change]["value"]) if change else NONE


@entry
def _look_up_each(
    latest: NDArray[np.int32],
    changes: Records,
    old_rows: int,
    players: Numbers,
    ends: Numbers,
    values: Numbers,
) -> None:
    for index in range(len(players)):
        values[index] = _value_before(latest, changes, old_rows, players[index], ends[index])


@entry
def _look_up(
    latest: NDArray[np.int32], changes: Records, old_rows: int, players: Numbers, end: int, values: Numbers
) -> None:
    for index in range(len(players)):
        values[index] = _value_before(latest, changes, old_rows, players[index], end)


@entry
def _write_lines(
    latest: NDArray[np.int32],
    changes: Records,
    old_rows: int,
    ids: Ids,
    players: Numbers,
    end: int,
    values: Numbers,
    lines: Bytes,
    at: int,
) -> int:
    """Each step has a loop of its own, so that the rows' cache misses overlap."""
    for player in players:
        prefetch(latest, player)
    for player in players:
        prefetch(changes, int64(latest[player]) if player < len(latest) else 0)
    for index in range(len(players)):
        values[index] = _value_before(latest, changes, old_rows, players[index], end)
        prefetch(ids.offsets, values[index])
    for index in range(len(players)):
        prefetch(ids.arena, start_of(ids, max(values[index], 0)))
    for index in range(len(players)):
        if values[index] != NONE:
            start = start_of(ids, values[index])
            length = start_of(ids, values[index] + 1) - start
            for offset in range(length):
                lines[np.uint64(at + offset)] = ids.arena[np.uint64(start + offset)]
            at += length
        lines[at] = NEWLINE
        at += 1
    return at


@entry
def _find_ends(
    latest: NDArray[np.int32],
    changes: Records,
    players: Numbers,
    since: Numbers,
    values: Numbers,
    ends: Numbers,
) -> None:
    for index in range(len(players)):
        change = int64(latest[players[index]]) if players[index] < len(latest) else 0
        ends[index] = LATEST
        while change and changes[change]["since"] > since[index]:
            ends[index], change = changes[change]["since"], int64(changes[change]["earlier"])
        if change and changes[change]["value"] == values[index]:
            ends[index] = since[index]


class Attribute:
    def __init__(self, key: HashKey, saved: Arrays | None = None) -> None:
        self.values = IdTable(key, saved)
        saved = saved or {"latest": np.zeros(0, np.int32), "changes": np.zeros(2, CHANGE)[:1]}
        self._players, self._count = len(saved["latest"]), len(saved["changes"])
        self._latest, self._changes = with_spare_rows(saved["latest"]), with_spare_rows(saved["changes"])
        self._old_rows = int(saved["old_rows"][0]) if "old_rows" in saved else 0
        """The rows before this are from formats 1 and 2, where a first value applied to earlier periods."""
        self._freezer = Freezer()

    def set(self, players: Numbers, since: Numbers, texts: list[str], reaches_back: bool = False) -> None:
        """An empty text removes the attribute."""
        values = self.values.intern(texts)
        self._players = max(self._players, int(players.max()) + 1)
        self._latest = with_room(self._latest, self._players)
        self._changes = with_room(self._changes, self._count + len(players))
        self._before_changing(players)
        order = np.lexsort((-since, players))
        self._count = _record(
            self._latest, self._changes, self._count, players[order], since[order], values[order]
        )
        self._old_rows = self._count if reaches_back else self._old_rows

    def before(self, players: Numbers, end: int) -> Numbers:
        """Each player's last value before the instant `end`. NONE if it was not set."""
        values = np.empty(len(players), np.int64)
        _look_up(self._latest, self._changes, self._old_rows, players, end, values)
        return values

    def at(self, players: Numbers, times: Numbers) -> Numbers:
        """Each player's value at their own instant."""
        values = np.empty(len(players), np.int64)
        _look_up_each(self._latest, self._changes, self._old_rows, players.copy(), times + 1, values)
        return values

    def write_lines(self, players: Numbers, end: int, scratch: Numbers, lines: Bytes, at: int) -> int:
        """Writes the texts of `before` into `lines` from `at`, and returns where they stop."""
        arrays = self._latest, self._changes, self._old_rows, self.values.ids
        return _write_lines(*arrays, players, end, scratch, lines, at)

    def ends_of(self, players: Numbers, since: Numbers, texts: list[str]) -> Numbers:
        """Until when each value would replace another, if it were set. That is `since` if it would not."""
        values, ends = self.values.find_all(texts), np.empty(len(players), np.int64)
        values[(values == NONE) & np.array(list(map(bool, texts)))] = self.values.count
        _find_ends(self._latest, self._changes, players, since, values, ends)
        return ends

    def rewind(self, time: int) -> None:
        """Changes that were dated later hold from `time`."""
        since = self._changes["since"]
        self._freezer.keep(later := np.flatnonzero(since[: self._count] > time), "changes")
        since[later] = time

    def forget(self, player: int) -> None:
        if player >= self._players:
            return
        self._before_changing(np.array([player]))
        self._changes["value"][chained(self._changes["earlier"], self._latest[player : player + 1])] = NONE
        self._latest[player] = 0

    def is_only_theirs(self, player: int, value: int) -> bool:
        """Whether no other player has ever had the value."""
        values = self._changes["value"][: self._count]
        own = chained(self._changes["earlier"], self._latest[player : player + 1])
        return bool(np.count_nonzero(values[1:] == value) == np.count_nonzero(values[own] == value))

    def to_save(self) -> Pieces:
        """A value that only erased players had is left out, since it could identify them."""
        frozen_changes = self._freezer.freeze("changes", self._changes[: self._count])
        unused = np.ones(self.values.count + 1, np.bool_)  # NONE is the last.

        def changes() -> Iterator[Records]:
            for start, piece in frozen_changes.pieces():
                unused[piece["value"][0 if start else 1 :]] = False
                yield piece

        latest = self._freezer.freeze("latest", self._latest[: self._players])
        old_rows = np.array([self._old_rows])
        return {
            "latest": latest,
            "old_rows": old_rows,
            "changes": changes(),
            **self.values.to_save(unused[:-1]),
        }

    def _before_changing(self, players: Numbers) -> None:
        if self._freezer:
            self._freezer.keep(players, "latest")
            self._freezer.keep(chained(self._changes["earlier"], self._latest[each_once(players)]), "changes")
