"""Snapshot reads: reads shards as they were at one log position, while writers carry on.

Each shard keeps an undo log of its latest writes, called steps. It answers from its current data and adds the
steps since the reader's stamp, which are undone here. So concurrent writes rarely make a read start again.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from operator import add, sub
from typing import Any, NamedTuple

import msgspec
import numpy as np

from laurels.index import tuning
from laurels.index.interface import MustWait
from laurels.index.players import Players
from laurels.index.valkey.records import PAST_ALL, WHOLE, Record, difference, unpacked
from laurels.index.valkey.shards import Counting, Shards, Write
from laurels.rules.player_flags import ERASED
from laurels.rules.records import NONE, Numbers

REMEMBERED = 256
"""The most records that a write passes on to the next snapshot."""

_decode_step = msgspec.msgpack.Decoder(tuple[list[int], list[Record | None], list[Record]]).decode


class _Since(NamedTuple):
    """A shard's changes since the reader's stamp. The keys are sorted, and one may be in both lists."""

    olds: dict[int, Record | None]
    removed: list[bytes]
    added: list[bytes]
    totals: dict[bytes, list[int]]

    def lost_before(self, bound: bytes) -> int:
        return bisect_left(self.removed, bound) - bisect_left(self.added, bound)

    def undone(self, keys: list[bytes]) -> list[bytes]:
        """Removed keys from outside the range of `keys` land at its ends."""
        return sorted(set(keys).difference(self.added).union(self.removed))


_NOTHING = _Since({}, [], [], {})


Cut = Sequence[int]
"""A place in the merged order, as a count for each shard. The cut [2, 0, 1] is position 3."""


@dataclass
class Known:
    """Answers that a write leaves for the next snapshot, which then need not ask the shards."""

    records: dict[int, Record | None] = field(default_factory=dict)
    cuts: dict[bytes, Cut] = field(default_factory=dict)  # by a bound in the whole ranking

    def after(self, writes: list[Write]) -> "Known":
        """Moves cuts that were counted before the writes, of which there is one for each shard."""
        if not self.cuts:
            return self
        bounds, columns = [bound.removeprefix(WHOLE) for bound in self.cuts], []
        for write, counts in zip(writes, zip(*self.cuts.values(), strict=True), strict=True):
            removed, added = (
                map(partial(bisect_left, sorted(each.key for each in its if each and each.is_ranked)), bounds)
                for its in (write.olds or [], write.news)
            )
            columns.append(map(add, map(sub, counts, removed), added))
        return Known(self.records, dict(zip(self.cuts, zip(*columns, strict=True), strict=True)))


class Pinned:
    """Shards as of `stamps`. A call is one round trip, and raises MustWait if an undo log is too short."""

    def __init__(
        self, directory: Players, shards: Shards, stamps: list[bytes], known: Known | None = None
    ) -> None:
        self._directory, self._known = directory, known or Known()
        self.shards = shards
        self.stamps = stamps
        self.is_broken = False
        self._last_since: dict[int, tuple[bytes, _Since]] = {}

    def records(self, numbers: Numbers) -> list[Record | None]:
        """Each player's record. A player may be NONE, who has none."""
        players, known = numbers.tolist(), self._known.records
        records = list(map(known.get, players))
        if known.keys() >= set(players):
            return records
        rows = defaultdict(list)
        for row, shard in enumerate(self.shards.shards_of(numbers).tolist()):
            if players[row] != NONE and players[row] not in known:
                rows[shard].append(row)
        if not rows:
            return records
        table, head = self._directory.table, self.shards.head
        with self._directory.lock:  # A player whom this server does not know yet had no record.
            numbers = np.maximum(0, np.minimum(numbers, table.count - 1, dtype=np.int64))
            ids, erased = table.lines(numbers).split(b"\n"), (table.ids.flags[numbers] & ERASED).tolist()
        places = {shard: self.shards.places_of([players[row] for row in its]) for shard, its in rows.items()}
        for shard, (since, answers) in self._ask(b"records", places).items():
            for row, stored in zip(rows[shard], answers, strict=True):
                if (player := players[row]) in since.olds:
                    records[row] = since.olds[player]
                elif stored:
                    id = self._erased_id(shard, stored, player) if erased[row] else ids[row]
                    records[row] = unpacked(stored, head, player, id)
        return records

    def _erased_id(self, shard: int, stored: bytes, player: int) -> bytes:
        """The directory may have lost it. A key that still has it is among those of its merit and time."""
        head = self.shards.head
        record = unpacked(stored, head, player, b"?")
        if not record.key[head]:
            return b""
        opening, number = record.prefixes[0] + record.key[:head], player.to_bytes(4)
        start, stop = self.counts_in({shard: [opening, opening + PAST_ALL]})[shard]
        for first in range(start, stop, tuning.SHARD_STEP):
            for key in self.keys({shard: [(first, min(stop, first + tuning.SHARD_STEP))]}):
                id, _, rest = key[len(opening) :].partition(b"\0")
                if rest.startswith(number):
                    return id
        return b""

    def cuts(self, bounds: list[bytes], counted: Counting | None = None) -> list[Cut]:
        """The cut at each bound. One that is known, or is repeated, costs the shards nothing.

        `counted` is from a write that followed this snapshot.
        """
        cuts = self._known.cuts
        if counted and len(counted.counts) == len(self.shards):
            columns = map(counted.counts.__getitem__, range(len(self.shards)))
            cuts = dict(zip(counted.bounds, zip(*columns, strict=True), strict=True))
        if unknown := [bound for bound in dict.fromkeys(bounds) if bound not in cuts]:
            cuts = cuts | dict(zip(unknown, zip(*self.counts(unknown).values(), strict=True), strict=True))
        return list(map(cuts.__getitem__, bounds))

    def counts(self, bounds: list[bytes]) -> dict[int, list[int]]:
        """For each shard, how many of its keys sort before each bound."""
        return self.counts_in(dict.fromkeys(range(len(self.shards)), bounds))

    def counts_in(self, bounds: dict[int, list[bytes]]) -> dict[int, list[int]]:
        counts = {}
        for shard, (since, answers) in self._ask(b"counts", bounds).items():
            counts[shard] = answers
            for place, bound in enumerate(bounds[shard] if since is not _NOTHING else ()):
                answers[place] += since.lost_before(bound)
        return counts

    def keys(self, ranges: dict[int, list[tuple[int, int]]]) -> list[bytes]:
        """The keys in these (start, stop) ranges of each shard. No range may be empty or out of bounds."""
        keys = []
        flat = {shard: sum(its, ()) for shard, its in ranges.items()}
        for shard, (since, answers) in self._ask(b"keys", flat).items():
            for (start, stop), (first, found) in zip(ranges[shard], answers, strict=True):
                if since is not _NOTHING:
                    first -= bisect_left(since.added, found[0]) if found else 0
                    found = since.undone(found)
                keys += found[start - first : stop - first]
        return keys

    def near(self, bound: bytes, span: int) -> tuple[int, list[bytes], list[bytes]]:
        """How many keys sort before `bound`, the last `span` of those, and the next `span + 1`."""
        total, keys = 0, list[bytes]()
        for since, (count, found) in self._ask(
            b"near", dict.fromkeys(range(len(self.shards)), (span, bound))
        ).values():
            total += count + since.lost_before(bound)
            keys += found if since is _NOTHING else since.undone(found)
        keys.sort()
        middle = bisect_left(keys, bound)
        return total, keys[max(0, middle - span) : middle], keys[middle : middle + span + 1]

    def totals(self) -> dict[bytes, list[int]]:
        """By each segment's prefix: its players, and the high and low halves of their summed scores."""
        totals: dict[bytes, list[int]] = defaultdict(lambda: [0, 0, 0])
        for since, fields in self._ask(b"totals", dict.fromkeys(range(len(self.shards)), ())).values():
            for name, value in zip(fields[::2], fields[1::2], strict=True):
                totals[name[:-1]][b"phl".index(name[-1])] += int(value)
            for prefix, added in since.totals.items():
                totals[prefix] = [now - more for now, more in zip(totals[prefix], added, strict=True)]
        return totals

    def _ask(self, question: bytes, arguments: Mapping[int, Sequence[Any]]) -> dict[int, tuple[_Since, Any]]:
        questions = {shard: (self.stamps[shard], question, *its) for shard, its in arguments.items()}
        answers = {}
        for shard, (stamp, *rest) in zip(questions, self.shards.read(questions), strict=True):
            if not rest:
                self.is_broken = True
                raise MustWait
            steps, answer = rest
            answers[shard] = self._since(shard, stamp, steps) if steps else _NOTHING, answer
        return answers

    def _since(self, shard: int, stamp: bytes, newest_first: list[bytes]) -> _Since:
        last = self._last_since.get(shard)
        if last and last[0] == stamp:
            return last[1]
        olds: dict[int, Record | None] = {}
        news: dict[int, Record] = {}
        for players, its_olds, its_news in map(_decode_step, newest_first):
            olds.update(zip(players, its_olds, strict=True))
            news = dict(zip(players, its_news, strict=True)) | news
        removed, added, totals = difference(filter(None, olds.values()), news.values())
        since = _Since(olds, sorted(removed), sorted(added), totals)
        self._last_since[shard] = stamp, since
        return since
