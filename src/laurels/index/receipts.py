"""An index from players and report ids to log addresses, for duplicates, histories, voids and erasure.

A receipt is 16 bytes. Its key is the player and a hash of the report's id; its value is the report's address
and the low bits of its board. A lookup can give false matches, so the caller confirms each in the log.

It is an LSM tree. New receipts go into an in-memory tail, a full tail is sorted into a run, and runs of
similar size are merged into files. All writes are sequential, unlike those of a B-tree on random keys.
"""

import logging
import threading
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from laurels.index import files, tuning
from laurels.index.arrays import with_room
from laurels.rules.kernels import entry, int64, kernel, prefetch
from laurels.rules.records import NONE, ROW_BITS, Mark, Numbers, Records, taken

RECEIPT = np.dtype([("key", np.int64), ("place", np.int64)])
_BOARD_BITS = 12
DISTINCT_BOARDS = 1 << _BOARD_BITS
"""A receipt's tag is its board's number modulo this."""
_BOARD_MASK = DISTINCT_BOARDS - 1
_WHOLE_KEY, _PLAYER_ONLY = -1, -1 << 32
_NO_HASHES = np.zeros(0, np.int64)
_BUCKET_BITS = 16
_MERGED_AT_ONCE = 500_000
_SAMPLED = 10_000
_BISECTED_ROWS = 32
_SEARCHED_TOGETHER = 16
_ROW, _BEYOND, _LOW, _HIGH = range(4)  # The rows that may hold a key, and the two to read next.
_LIVE_SHARE = 0.8


class Tail(NamedTuple):
    """The newest receipts, in two chained hash tables: by whole key and by player. Links count from 1."""

    receipts: Records
    earlier: NDArray[np.int32]  # [receipt, chain]
    latest: NDArray[np.int32]  # [bucket, chain]


class Search(NamedTuple):
    players: Numbers
    hashes: Numbers  # of a report's id for each player; or empty, to find all their receipts
    board: int  # NONE for any
    first_address: int
    dropped_bits: int  # of a match's place: with those of the tag dropped, it is an address
    found: Numbers  # [match, 0] is an index into `players`, and [match, 1] the address
    bounds: Numbers  # scratch space: [lane, _ROW to _HIGH]


class Tagged(NamedTuple):
    rows: Numbers  # indexes into the players that were asked for
    tags: Numbers
    addresses: Numbers


class Run(NamedTuple):
    """The receipts of log positions in the range (`after`, `through`], sorted by key."""

    after: int
    through: Mark
    receipts: Records
    path: Path | None = None


@kernel
def _bucket(key: int) -> int:
    return ((key >> 32) ^ (key >> 48) ^ key) & (1 << _BUCKET_BITS) - 1


@entry
def _append(
    tail: Tail, count: int, players: Numbers, hashes: Numbers, addresses: Numbers, board: int
) -> None:
    for index in range(len(players)):
        key, row = players[index] << 32 | hashes[index], count + index
        tail.receipts[row]["key"] = key
        tail.receipts[row]["place"] = addresses[index] << _BOARD_BITS | board & _BOARD_MASK
        for chain, bucket in enumerate((_bucket(key), _bucket(key & _PLAYER_ONLY))):
            tail.earlier[row, chain], tail.latest[bucket, chain] = tail.latest[bucket, chain], row + 1


@kernel
def _wanted(search: Search, index: int) -> tuple[int, int]:
    """A key to look for, and the mask of its bits that must match."""
    key = search.players[index] << 32
    return (key | search.hashes[index], _WHOLE_KEY) if len(search.hashes) else (key, _PLAYER_ONLY)


@kernel
def _add_match(search: Search, count: int, index: int, place: int) -> int:
    if place >> _BOARD_BITS < search.first_address:
        return count
    if search.board != NONE and (place ^ search.board) & _BOARD_MASK:
        return count
    if count < len(search.found):
        search.found[count, 0], search.found[count, 1] = index, place >> search.dropped_bits
    return count + 1


@entry
def _search_tail(tail: Tail, search: Search) -> int:
    count, chain = int64(0), 0 if len(search.hashes) else 1
    for index in range(len(search.players)):
        key, mask = _wanted(search, index)
        link = tail.latest[_bucket(key), chain]
        while link:
            receipt = tail.receipts[link - 1]
            if receipt["key"] & mask == key:
                count = _add_match(search, count, index, receipt["place"])
            link = tail.earlier[link - 1, chain]
    return count


@kernel
def _narrow(receipts: Records, key: int, bounds: Numbers) -> bool:
    """One step of the search for the first receipt that is at least `key`. Returns whether it needs more.

    Keys are spread about evenly, so interpolation takes a few cache misses where bisection takes dozens.
    Each step reads both sides of its guess. Bisection finishes, and takes over once a guess is wrong.
    """
    row, beyond, low, high = bounds[_ROW], bounds[_BEYOND], bounds[_LOW], bounds[_HIGH]
    least, most = receipts[low]["key"], receipts[high]["key"]
    if least >= key:
        beyond = low
    elif most < key:
        row = high + 1
    else:
        row, beyond = low + 1, high
    low = high = (row + beyond) // 2
    if beyond - row > _BISECTED_ROWS and least < key <= most:
        guess = row + int((key - least) / (most - least) * (beyond - row))
        margin = int((beyond - row) ** 0.5)
        low, high = max(row, guess - margin), min(beyond - 1, guess + margin)
    bounds[_ROW], bounds[_BEYOND], bounds[_LOW], bounds[_HIGH] = row, beyond, low, high
    return bool(row < beyond)


@entry
def _search_run(receipts: Records, search: Search, count: int) -> int:
    """The keys take their steps in turn, so that their cache misses overlap."""
    players, bounds = search.players, search.bounds
    for first in range(0, len(players), len(bounds)):
        size, goes_on = min(len(bounds), len(players) - first), True
        for lane in range(size):
            # A new player has no receipts, so the file is not read.
            rows = len(receipts) if players[first + lane] >= 0 else 0
            bounds[lane, _ROW], bounds[lane, _BEYOND] = 0, rows
            bounds[lane, _LOW], bounds[lane, _HIGH] = 0, rows - 1
        while goes_on:
            goes_on = False
            for lane in range(size):
                if bounds[lane, _ROW] < bounds[lane, _BEYOND]:
                    prefetch(receipts, bounds[lane, _LOW])
                    prefetch(receipts, bounds[lane, _HIGH])
            for lane in range(size):
                if bounds[lane, _ROW] < bounds[lane, _BEYOND]:
                    goes_on |= _narrow(receipts, _wanted(search, first + lane)[0], bounds[lane])
        for lane in range(size):
            (key, mask), row = _wanted(search, first + lane), bounds[lane, _ROW]
            while key >= 0 and row < len(receipts) and receipts[row]["key"] & mask == key:
                count = _add_match(search, count, first + lane, receipts[row]["place"])
                row += 1
    return count


class Receipts:
    """One thread adds; any may search."""

    _tail: Tail
    _count: int  # of receipts in the tail
    _after: int  # the position where the tail starts

    def __init__(self, saved_in: Path, folder: Path, in_ledger: Callable[[Mark], bool]) -> None:
        """Reads the runs in `saved_in` that belong to this ledger, and writes new ones to `folder`."""
        self._folder = folder
        self._lock = threading.Lock()
        self._compacting = threading.Lock()
        self._saves = True
        self._runs = _saved_runs(saved_in, in_ledger)
        self._new_tail(self._runs[-1].through.position if self._runs else 0)
        for path in set(folder.glob("*")) - {run.path for run in self._runs}:
            path.unlink()

    @property
    def sorted_through(self) -> int:
        return self._after

    def add(self, board: int, players: Numbers, id_hashes: Numbers, addresses: Numbers) -> None:
        """Receipts that are already in a run are skipped, since replay after a restart adds them again."""
        if addresses.item(0) >> ROW_BITS <= self._after:
            new = addresses >> ROW_BITS > self._after
            players, id_hashes, addresses = players[new], id_hashes[new], addresses[new]
        with self._lock:
            (receipts, earlier, latest), count = self._tail, self._count + len(players)
            if count > len(receipts) or count > len(earlier):
                self._tail = Tail(with_room(receipts, count), with_room(earlier, count), latest)
            _append(self._tail, self._count, players, id_hashes, addresses, board)
            self._count = count

    def reached(self, mark: Mark, *, closing: bool = False) -> None:
        """Turn the tail into a sorted run if it is full. Call once everything through `mark` is added."""
        if mark.position > self._after and (closing or self._count >= tuning.RECEIPT_TAIL):
            run = Run(self._after, mark, _sorted(self._tail.receipts[: self._count], "quicksort"))
            with self._lock:
                self._runs = [*self._runs, run]
                self._new_tail(mark.position)

    def of_reports(self, board: int, players: Numbers, id_hashes: Numbers) -> Numbers:
        """Possible matches for these reports, as rows of (index into `players`, address)."""
        return self._search(players, id_hashes, board, 0)

    def of_players(self, board: int, players: Numbers, after_position: int = 0) -> Numbers:
        """Like `of_reports`, for all of these players' reports on a board, or on any if it is NONE."""
        return self._search(players, _NO_HASHES, board, after_position)

    def tags_of(self, players: Numbers) -> Tagged:
        """All of these players' receipts."""
        rows, places = self._search(players, _NO_HASHES, NONE, 0, dropped_bits=0).T
        return Tagged(rows, places & _BOARD_MASK, places >> _BOARD_BITS)

    def compact(self) -> None:
        """Save the new runs, merging as needed. It can take long. Any that cannot be saved stay in memory."""
        with self._compacting:
            try:
                self._compact()
            except OSError as error:
                logging.getLogger("laurels").warning("Receipts could not be saved: %s.", error)

    def forget(self, removed: Numbers) -> None:
        """Rewrite runs where over a fifth points to deleted log entries. `removed` has rows (first, last)."""
        with self._compacting:
            for place, run in enumerate(self._runs if self._saves else []):
                sample = run.receipts[:: len(run.receipts) // _SAMPLED + 1]
                if len(_without(removed, sample)) < len(sample) * _LIVE_SHARE:
                    self._replace(self._runs, place, place + 1, removed)

    def stop_saving(self) -> None:
        """Stop writing to the folder, so that another instance can take it over."""
        with self._compacting:
            self._saves = False

    def _compact(self) -> None:
        while self._saves:
            runs = self._runs
            first, sizes = len(runs) - 1, [len(run.receipts) for run in runs]
            # Only runs of like size, so that a receipt is rewritten a logarithmic number of times.
            while first > 0 and sizes[first - 1] <= 2 * max(sizes[first:]):
                first -= 1
            if len(runs) - first >= tuning.RUNS_MERGED:
                self._replace(runs, first, len(runs))
            elif unsaved := [place for place, run in enumerate(runs) if run.path is None]:
                self._replace(runs, unsaved[0], len(runs))
            else:
                return

    def _replace(self, runs: list[Run], first: int, stop: int, removed: Numbers | None = None) -> None:
        after, through = runs[first].after, runs[stop - 1].through
        path = self._folder / f"{after}-{through.position}.run"
        pieces = _merged([run.receipts for run in runs[first:stop]])
        if removed is not None:
            pieces = map(partial(_without, removed), pieces)
        files.save(path, through, {"receipts": pieces})
        if (merged := _read_run(path)) is None:
            raise OSError(f"{path} does not read back as it was written")
        with self._lock:
            self._runs = [*self._runs[:first], merged, *self._runs[stop:]]
        for run in runs[first:stop]:
            if run.path and run.path != path and run.path.parent == self._folder:
                run.path.unlink(missing_ok=True)

    def _new_tail(self, after: int) -> None:
        latest = np.zeros((1 << _BUCKET_BITS, 2), np.int32)
        self._tail = Tail(np.zeros(0, RECEIPT), np.zeros((0, 2), np.int32), latest)
        self._after, self._count = after, 0

    def _search(
        self,
        players: Numbers,
        hashes: Numbers,
        board: int,
        after_position: int,
        dropped_bits: int = _BOARD_BITS,
    ) -> Numbers:
        players, room = np.asarray(players, np.int64), len(players) + 64
        while True:
            search = Search(
                players,
                hashes,
                board,
                after_position + 1 << ROW_BITS,
                dropped_bits,
                np.empty((room, 2), np.int64),
                np.empty((_SEARCHED_TOGETHER, 4), np.int64),
            )
            with self._lock:
                runs, count = self._runs, _search_tail(self._tail, search)
            for run in runs:
                if run.through.position > after_position:
                    count = _search_run(run.receipts, search, count)
            if count <= room:
                return search.found[:count]
            room = int(count) + 64


def _sorted(receipts: Records, kind: Literal["quicksort", "stable"]) -> Records:
    return taken(receipts, np.ascontiguousarray(receipts["key"]).argsort(kind=kind))


def _without(removed: Numbers, receipts: Records) -> Records:
    positions = receipts["place"] >> _BOARD_BITS + ROW_BITS
    begun, ended = removed[:, 0].searchsorted(positions, "right"), removed[:, 1].searchsorted(positions)
    return taken(np.ascontiguousarray(receipts), np.flatnonzero(begun == ended))


def _merged(runs: list[Records]) -> Iterator[Records]:
    """Merge sorted runs one range of keys at a time, so that memory use stays small."""
    cuts = np.unique(np.concatenate([run["key"][::_MERGED_AT_ONCE] for run in runs]))[1:].tolist()
    edges = [[0, *(bisect_left(run["key"], cut) for cut in cuts), len(run)] for run in runs]
    for ranges in zip(*map(pairwise, edges), strict=True):
        pieces = [run[start:stop].view(np.int64) for run, (start, stop) in zip(runs, ranges, strict=True)]
        yield _sorted(np.concatenate(pieces).view(RECEIPT), "stable")


def _read_run(path: Path) -> Run | None:
    loaded = files.load(path, Mark, mapped=True)
    return loaded and Run(int(path.stem.split("-")[0]), loaded[0], loaded[1]["receipts"], path)


def _saved_runs(folder: Path, in_ledger: Callable[[Mark], bool]) -> list[Run]:
    """Contiguous runs from the start of the log. If an interrupted merge left overlaps, the longest wins."""
    runs: list[Run] = []
    while True:
        after = runs[-1].through.position if runs else 0
        longest_first = sorted(folder.glob(f"{after}-*.run"), key=lambda path: -int(path.stem.split("-")[1]))
        if (run := next(filter(None, map(_read_run, longest_first)), None)) is None:
            break
        runs.append(run)
    # Only the last run is checked against the ledger, since compaction may have removed the earlier marks.
    while runs and not in_ledger(runs[-1].through):
        runs.pop()
    return runs
