"""A private copy of a large period in temporary files, made by an external merge sort of its slices."""

import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from laurels.index import tuning
from laurels.index.memory.ranking import Ranking
from laurels.index.memory.scope import FINER, ROW, WIDE_ROW, Scope, as_wide
from laurels.index.players import Players
from laurels.rules.records import Numbers, Records
from laurels.rules.slices import in_steps
from laurels.rules.values import Fold

Block = tuple[NDArray[Any], NDArray[Any]]


def scores_in(ranking: Ranking) -> Block:
    """The players who have a score, whether or not they are ranked, and those scores."""
    members, players = ranking.members, ranking.players_with_standing()
    if len(extras := ranking.standings.extras):
        players = players[extras[members.find(players), 0] <= 0]  # The others have only an outcome.
    steps = map(members.find, in_steps(players, 16 * tuning.GIL_STEP))
    return players, np.concatenate(
        [players[:0], *map(ranking.standings.scores, steps)]
    ) * ranking.fold.score_sign


class SpilledRanking:
    """One scope of a ranking without dense ranks: everyone, or one segment. It is read only by pages."""

    def __init__(
        self, players: Players, fold: Fold, folder: Path, shared: bool, attribute: str | None, value: str
    ) -> None:
        self.fold, self.may_have_meta = fold, False
        self._folder, self._segment = folder, (attribute, value)
        self._ranked = _Pages(players, fold, folder, shared)
        self._listed = _Pages(players, fold, folder, shared=False)
        self.scores = _Blocks(folder)
        """Each slice's `scores_in`."""

    def add(self, ranking: Ranking) -> None:
        """Adds a slice, whose players are in no other."""
        self.may_have_meta |= ranking.may_have_meta
        self.scores.append(scores_in(ranking))
        self._ranked.add(ranking.scope(False, *self._segment))
        if listed := ranking.unranked(*self._segment):
            self._listed.add(listed)

    def scope(self, shared: bool, attribute: str | None, value: str) -> "_Pages":
        assert (attribute, value) == self._segment
        return self._ranked

    def unranked(self, attribute: str | None, value: str) -> "_Pages":
        assert (attribute, value) == self._segment
        return self._listed

    def zeros(self, length: int, dtype: DTypeLike) -> NDArray[Any]:
        """An array mapped from a temporary file, so that the system can page it out."""
        with tempfile.TemporaryFile(dir=self._folder) as file:
            # Written out, since a full disk under a sparse file's mapping would kill the process.
            for some in in_steps(range(length + 1), tuning.PIECE_BYTES):  # type: ignore[type-var]
                file.write(np.zeros(len(some), dtype).data)
            file.flush()
            return np.asarray(np.memmap(file, dtype, "r+"))[:length]


class _Blocks:
    """Pairs of arrays in a temporary file. Append them all, and then iterate."""

    def __init__(self, folder: Path) -> None:
        self._file, self._count = _temporary_file(self, folder), 0

    def append(self, block: Block) -> None:
        for array in block:
            np.save(self._file, array)
        self._count += 1

    def __iter__(self) -> Iterator[Block]:
        self._file.seek(0)
        for _ in range(self._count):
            yield np.load(self._file), np.load(self._file)


class _Pages:
    """Each slice adds a sorted run of keys and rows. The first `page` merges the runs into one file."""

    def __init__(self, players: Players, fold: Fold, folder: Path, shared: bool) -> None:
        self._players, self._fold, self._shared, self._folder = players, fold, shared, folder
        self._runs: list[_Blocks] = []
        self._file = _temporary_file(self, folder)
        self._dtype = ROW
        self.total = 0

    def add(self, scope: Scope) -> None:
        self._runs.append(run := _Blocks(self._folder))
        self.total += scope.total
        for start in range(0, scope.total, tuning.SHARD_STEP):
            rows = scope.page(start, tuning.SHARD_STEP)
            self._dtype = WIDE_ROW if rows.dtype == WIDE_ROW else self._dtype
            run.append((self._keys(rows), rows.view(np.int64).reshape(len(rows), -1)))

    def page(self, position: int, limit: int) -> Records:
        if self._runs:
            self._write_in_order()
        size = self._dtype.itemsize
        self._file.seek(position * size)
        return np.frombuffer(bytearray(self._file.read(limit * size)), self._dtype)

    def _write_in_order(self) -> None:
        position, last_rank, last_merit = 0, 0, None
        for rows in self._merged():
            rows["position"] = np.arange(position, position := position + len(rows))
            ranks = rows["position"] + 1
            if self._shared:
                merits = self._merits(rows)
                ranks[1:][(merits[1:] == merits[:-1]).all(axis=1)] = 0
                ranks[0] = last_rank if merits[0].tolist() == last_merit else ranks[0]
                ranks = np.maximum.accumulate(ranks)
                last_rank, last_merit = ranks.item(-1), merits[-1].tolist()
            rows["rank"] = ranks
            if self._dtype == WIDE_ROW:
                rows["place"] = ranks
            self._file.write(rows.tobytes())
        self._runs.clear()

    def _merged(self) -> Iterator[Records]:
        """Each round takes the rows up to the lowest last key of the runs' current blocks."""
        heads = {run: head for run in map(iter, self._runs) if (head := self._next(run))}
        while heads:
            bound, taken = min(keys[-1] for keys, _ in heads.values()), []
            for run, (keys, rows) in list(heads.items()):
                count = len(keys) if keys[-1] == bound else keys.searchsorted(bound, "right")
                taken.append((keys[:count], rows[:count]))
                if head := (keys[count:], rows[count:]) if count < len(keys) else self._next(run):
                    heads[run] = head
                else:
                    del heads[run]
            keys, rows = map(np.concatenate, zip(*taken, strict=True))
            yield rows.take(keys.argsort(kind="stable"), axis=0).view(self._dtype).ravel()

    def _next(self, run: Iterator[Block]) -> Block | None:
        """A block's keys, and its rows as a table of numbers. Narrow rows get zeros for the other fields."""
        if (block := next(run, None)) is None:
            return None
        keys, rows = block
        return keys, np.pad(rows, ((0, 0), (0, self._dtype.itemsize // rows.itemsize - rows.shape[1])))

    def _merits(self, rows: Records) -> Numbers:
        """The columns that decide a shared rank. Less is better."""
        fold, words = self._fold, ["tiebreak", *FINER][: self._fold.finer_words + 1]
        rows = as_wide(rows) if fold.finer_words or fold.parts_first else rows
        parts = [-rows["parts"]] if fold.parts_first else []
        tiebreaks = [rows[word] * fold.tiebreak_signs[index // 2] for index, word in enumerate(words)]
        return np.column_stack([*parts, rows["score"] * fold.score_sign, *tiebreaks])

    def _keys(self, rows: Records) -> NDArray[np.bytes_]:
        """Byte strings that sort in rank order: merit, time and id."""
        numbers = np.column_stack([self._merits(rows), rows["at"]]).view(np.uint64) ^ np.uint64(2**63)
        with self._players.lock:
            lines = self._players.table.lines(rows["player"])
        ids = np.array(lines.split(b"\n")[: len(rows)])
        table = np.hstack([numbers.astype(">u8").view(np.uint8), ids.view(np.uint8).reshape(len(rows), -1)])
        return table.view(f"S{table.shape[1]}").ravel()


def _temporary_file(owner: object, folder: Path) -> IO[bytes]:
    """A file that is deleted along with its owner."""
    file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
    weakref.finalize(owner, file.close)
    return file
