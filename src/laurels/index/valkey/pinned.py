"""Reading shards as they were at one place in the log, though writers go on.

Each shard keeps its latest steps. It answers as of now and sends the steps that the reader has not seen,
which are undone here. So a read of several rounds never starts again because of a few writes.
"""

from bisect import bisect_left
from collections import defaultdict
from typing import Any, NamedTuple

import msgspec

from laurels.index.interface import Unpinned
from laurels.index.valkey.nodes import Command
from laurels.index.valkey.records import Record, decode, difference, field_of
from laurels.index.valkey.shards import Shards

_decode_step = msgspec.msgpack.Decoder(tuple[list[int], list[Record | None], list[Record]]).decode


class _Since(NamedTuple):
    """What has happened to a shard since it was pinned. The keys are sorted; one may be in both lists."""

    olds: dict[int, Record | None]
    removed: list[bytes]
    added: list[bytes]
    totals: dict[bytes, list[int]]


_NOTHING = _Since({}, [], [], {})


class Pinned:
    """Arguments and answers are by shard. Every call is one round trip, and may raise Unpinned."""

    def __init__(self, shards: Shards, stamps: list[bytes], known: dict[int, Record | None]) -> None:
        """`known` are some players' records at these stamps, which then need not be fetched."""
        self._known = known
        self.shards = shards
        self.stamps = stamps
        self.is_broken = False
        self._last_since: dict[int, tuple[bytes, _Since]] = {}

    def records(self, players: list[int], shards: list[int]) -> list[Record | None]:
        """For players who are in these shards."""
        rows = defaultdict(list)
        for row, shard in enumerate(shards):
            if players[row] not in self._known:
                rows[shard].append(row)
        records = list(map(self._known.get, players))
        fields = {shard: tuple(field_of(players[row]) for row in its) for shard, its in rows.items()}
        for shard, (since, answers) in self._ask(b"records", fields).items():
            for row, found in zip(rows[shard], answers, strict=True):
                records[row] = since.olds.get(players[row], decode(found) if found else None)
        return records

    def counts(self, bounds: list[bytes]) -> list[list[int]]:
        """How many of each shard's keys sort before each bound."""
        return self.counts_in(dict.fromkeys(range(len(self.shards)), bounds))

    def counts_in(self, bounds: dict[int, list[bytes]]) -> list[list[int]]:
        asked = self._ask(b"counts", {shard: tuple(its) for shard, its in bounds.items()})
        return [
            answers
            if since is _NOTHING
            else [
                count + bisect_left(since.removed, bound) - bisect_left(since.added, bound)
                for count, bound in zip(answers, bounds[shard], strict=True)
            ]
            for shard, (since, answers) in asked.items()
        ]

    def keys(self, ranges: dict[int, list[tuple[int, int]]]) -> list[bytes]:
        """The keys in all these ranges of positions, none of which is empty or passes its shard's end."""
        keys = []
        flat = {shard: sum(its, ()) for shard, its in ranges.items()}
        for shard, (since, answers) in self._ask(b"keys", flat).items():
            for (start, stop), (first, found) in zip(ranges[shard], answers, strict=True):
                if since is not _NOTHING:
                    # Removed keys from outside the range land at its ends, which the slice leaves out.
                    first -= bisect_left(since.added, found[0]) if found else 0
                    found = sorted(set(found).difference(since.added).union(since.removed))
                keys += found[start - first : stop - first]
        return keys

    def totals(self) -> dict[bytes, list[int]]:
        """Of each segment, by its prefix, over all shards."""
        totals: dict[bytes, list[int]] = defaultdict(lambda: [0, 0, 0])
        for since, fields in self._ask(b"totals", dict.fromkeys(range(len(self.shards)), ())).values():
            for field, value in zip(fields[::2], fields[1::2], strict=True):
                totals[field[:-1]][b"phl".index(field[-1])] += int(value)
            for prefix, added in since.totals.items():
                totals[prefix] = [now - more for now, more in zip(totals[prefix], added, strict=True)]
        return totals

    def _ask(self, question: bytes, arguments: dict[int, Command]) -> dict[int, tuple[_Since, Any]]:
        questions = {shard: (self.stamps[shard], question, *its) for shard, its in arguments.items()}
        answers = {}
        for shard, (stamp, *rest) in zip(questions, self.shards.read(questions), strict=True):
            if not rest:
                self.is_broken = True
                raise Unpinned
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
