"""Reads a ranking that is spread over shards: a rank is a sum of their counts, and a page is a merge."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import compress, groupby, islice
from operator import sub
from typing import cast

import numpy as np
from numpy.typing import NDArray

from laurels.index import tuning
from laurels.index.interface import Leaders, rows_of
from laurels.index.memory.order import TOTAL
from laurels.index.memory.scope import FINER, WIDE_ROW, Row
from laurels.index.players import Players
from laurels.index.valkey.pinned import Cut, Pinned
from laurels.index.valkey.records import (
    PAST_ALL,
    WHOLE,
    Record,
    key_start,
    listed,
    merit_bytes,
    parsed,
    prefix_of,
)
from laurels.index.valkey.shards import unpacked
from laurels.rules.fold import MISSED_DAYS, NO_RANK, SCORED
from laurels.rules.player_flags import HIDDEN
from laurels.rules.records import NONE, Numbers, Records
from laurels.rules.slices import in_steps
from laurels.rules.values import Fold

_NO_ROW = NONE, 0, NONE, *[0] * (WIDE_ROW.itemsize // 8 - 3)
_WORDS = "tiebreak", *FINER
# An estimate's stated error, in standard deviations. About 3 estimates in 1,000 are further out.
_DEVIATIONS = 3


class ShardedRanking:
    """A period as it was at one `position` of the log. Any number of threads may read it."""

    may_have_meta = True

    def __init__(
        self, directory: Players, fold: Fold, attributes: list[str], pinned: Pinned, position: int
    ) -> None:
        self.directory = directory
        self.fold = fold
        self.pinned = pinned
        self.position = position
        self._attributes = attributes
        self._whole = [[0, unpacked(stamp).ranked] for stamp in pinned.stamps]

    def scope(self, shared: bool, attribute: str | None = None, value: str = "") -> "ShardedScope":
        if attribute is None:
            return ShardedScope(self, WHOLE, self._whole, shared)
        return self._scope(self._prefix(attribute, value), shared)

    def rows_in_segments(
        self, shared: bool, attribute: str, values: list[str], players: list[int]
    ) -> tuple[list[Row], list[int]]:
        asked = defaultdict(list)
        for value, player in zip(values, players, strict=True):
            asked[value].append(player)
        scopes = {value: self.scope(shared, attribute, value) for value in asked}
        rows = {value: iter(rows_of(scopes[value], its)) for value, its in asked.items()}
        return [next(rows[value]) for value in values], [scopes[value].total for value in values]

    def unranked(self, attribute: str | None = None, value: str = "") -> "ShardedScope":
        return self._scope(listed(WHOLE if attribute is None else self._prefix(attribute, value)), False)

    def best_of_each(self, attribute: str, most: int) -> Leaders:
        """The best `most` players of each segment, merged from all shards a few segments at a time."""
        segments, found = [], []
        for values in in_steps(self.totals(attribute)[1], max(1, tuning.SHARD_STEP // most)):
            texts = self.directory.segment_names(attribute).texts(values)
            prefixes = dict(
                zip((self._prefix(attribute, text) for text in texts), values.tolist(), strict=True)
            )
            bounds = [bound for prefix in prefixes for bound in (prefix, prefix + PAST_ALL)]
            ranges = {}
            for shard, edges in self.pinned.counts(bounds).items():
                pairs = zip(edges[::2], edges[1::2], strict=True)
                if its := [(start, min(stop, start + most)) for start, stop in pairs if start < stop]:
                    ranges[shard] = its
            keys = sorted(self.pinned.keys(ranges))
            for prefix, of_segment in groupby(keys, lambda key: key[: key.index(0) + 1]):
                for key in islice(of_segment, most):
                    segments.append(prefixes[prefix])
                    found.append(key[len(prefix) :])
        players, _, _, parts, scores, *_ = parsed(self.fold, found)
        return Leaders(np.array(segments, np.int64), players, scores, parts)

    def totals(self, attribute: str) -> tuple[Records, Numbers]:
        opening = prefix_of(self._attributes.index(attribute), b"")[0]
        totals = {
            prefix[1:-1].decode(): tuple(total)
            for prefix, total in self.pinned.totals().items()
            if prefix[0] == opening and total[0]
        }
        if not totals:
            return np.zeros(0, TOTAL), np.zeros(0, np.int64)
        names = self.directory.segment_names(attribute)
        with self.directory.lock:  # Another server may have joined the values.
            values = names.intern(list(totals)) if "+" in attribute else names.find_all(list(totals))
        return np.array(list(totals.values()), TOTAL)[values != NONE], values[values != NONE]

    def _prefix(self, attribute: str, value: str) -> bytes:
        value = "" if "\0" in value else value  # Nobody has either.
        return prefix_of(self._attributes.index(attribute), value.encode(errors="surrogatepass"))

    def _scope(self, prefix: bytes, shared: bool) -> "ShardedScope":
        edges = list(self.pinned.counts([prefix, prefix + PAST_ALL]).values())
        return ShardedScope(self, prefix, edges, shared)


class ShardedScope:
    """A whole ranking or one segment, for one thread. `edges` are its start and stop in each shard."""

    def __init__(self, ranking: ShardedRanking, prefix: bytes, edges: list[list[int]], shared: bool) -> None:
        self._ranking = ranking
        self._pinned = ranking.pinned
        self._prefix = prefix
        self._shared = shared
        self._starts = [start for start, _ in edges]
        self._sizes = [stop - start for start, stop in edges]
        self._last_cut: Cut = self._sizes
        self._near: tuple[int, list[bytes]] = 0, []  # consecutive keys, and the position of the first
        self.total = sum(self._sizes)

    def row(self, player: int) -> Row:
        """The player's row. It takes two round trips: one to their shard, then one to every shard."""
        return cast(Row, self.rows(np.array([player])).item())

    def rows(self, players: Numbers) -> Records:
        return self._rows(self._pinned.records(players))

    def rough_rows(self, players: Numbers) -> list[tuple[Row, int]]:
        """Estimated ranks and their errors, scaled up from each player's rank in their own shard."""
        records, homes = self._pinned.records(players), self._pinned.shards.shards_of(players).tolist()
        bounds = defaultdict(list)
        for record, shard in zip(records, homes, strict=True):
            if record and self._prefix in record.prefixes:
                bounds[shard].append(self._prefix + self._ranked_as(record.key))
        counts = self._pinned.counts_in(bounds)
        ranks, errors = [], []
        for record, shard in zip(records, homes, strict=True):
            if record and self._prefix in record.prefixes:
                ahead, size = counts[shard].pop(0) - self._starts[shard], self._sizes[shard]
                rank, error = _estimate(ahead, size - 1, self.total - size)
            else:
                rank = error = 0
            ranks.append(rank)
            errors.append(error)
        rows = self._placed(records, ranks, [rank - 1 for rank in ranks])
        return list(zip(rows.tolist(), errors, strict=True))

    def position(self, player: int, span: int) -> int:
        """Two round trips, after which that page usually needs none."""
        (record,), prefix = self._pinned.records(np.array([player])), self._prefix
        if not record or prefix not in record.prefixes:
            return NONE
        # One key more shows whether the page starts within a tie.
        count, *sides = self._pinned.near(prefix + record.key, span + 1)
        before, after = ([key[len(prefix) :] for key in keys if key.startswith(prefix)] for keys in sides)
        position = count - sum(self._starts)
        self._near = position - len(before), before + after
        return position

    def page(self, position: int, limit: int) -> Records:
        """One round trip near the top. A deep page takes a few more, to find where it starts."""
        count = min(limit, self.total - position)
        if count <= 0:
            return np.zeros(0, WIDE_ROW)
        first, near = self._near
        if first <= position and position + count <= first + len(near):
            earlier, keys = near[: position - first], near[position - first :][:count]
        else:
            earlier, keys = [], self._keys_from(position, count)
        if self._prefix == listed(self._prefix):  # Outcomes are in records, not in keys.
            return self.rows(parsed(self._ranking.fold, keys)[0])
        merit, rank = self._ranked_as(keys[0]), position + 1
        if self._shared and position and (not earlier or self._ranked_as(earlier[-1]) == merit):
            rank = 1 + sum(self._cuts([merit])[0])
        merits = list(map(self._ranked_as, keys))
        ranks = {merits[0]: rank}
        ranked = [ranks.setdefault(merit, place) for place, merit in enumerate(merits, position + 1)]
        return self._table(keys, ranked, range(position, position + len(keys)))

    def count_better(
        self, score: int, tiebreak: Sequence[int] = (), *, or_equal: bool = False, parts: int = 0
    ) -> int:
        fold = self._ranking.fold
        words = (word * fold.tiebreak_signs[index // 2] for index, word in enumerate(tiebreak))
        bound = (self._bound(score, parts) + key_start(*words))[: merit_bytes(fold)]
        return sum(self._cuts([bound + PAST_ALL if or_equal else bound])[0])

    def counts_reaching(self, scores: list[int], parts: int = 0) -> list[int]:
        return list(map(sum, self._cuts([self._bound(score, parts) + PAST_ALL for score in scores])))

    def among(self, me: int, friends: NDArray[np.int32], first: int) -> tuple[Records, int, Records, int]:
        friends = friends[friends != me]
        own, *others = self._pinned.records(np.array([me, *friends.tolist()]))
        flags = self._ranking.directory.table.ids.flags
        shown = [
            record
            for friend, record in zip(friends.tolist(), others, strict=True)
            if record and self._prefix in record.prefixes and not flags[friend] & HIDDEN
        ]
        mine = [own] if own and self._prefix in own.prefixes else []
        ahead = sum(each.key < self._ranked_as(mine[0].key) for each in shown) if mine else NONE
        rows = self._rows([*mine, *sorted(shown + mine, key=lambda each: each.key)[:first]])
        return rows[len(mine) :], len(shown) + len(mine), rows[: len(mine)], ahead

    def groups(self, players: NDArray[np.int32]) -> Records:
        """One round trip, since a group is ranked from its players' records alone."""
        seated = (players != NONE).sum(axis=1).tolist()
        found = iter(self._pinned.records(players[players != NONE]))
        placed: list[tuple[Record | None, int, int]] = []
        for count in seated:
            records = [*islice(found, count), *[None] * (players.shape[1] - count)]
            keys = {seat: each.key for seat, each in enumerate(records) if each and WHOLE in each.prefixes}
            ranks: dict[bytes, int] = {}
            for place, seat in enumerate(sorted(keys, key=keys.__getitem__), 1):
                placed.append((records[seat], ranks.setdefault(self._ranked_as(keys[seat]), place), seat))
            placed += [(each, 0, seat) for seat, each in enumerate(records) if seat not in keys]
        seats = [seat for _, _, seat in placed]
        rows = self._placed([each[0] for each in placed], [each[1] for each in placed], seats)
        rows["position"] = seats
        return rows

    def _bound(self, score: int, parts: int) -> bytes:
        fold = self._ranking.fold
        return key_start(-parts) * fold.parts_first + key_start(score * fold.score_sign)

    def _rows(self, records: list[Record | None]) -> Records:
        prefix = self._prefix
        keys = [record.key for record in records if record and prefix in record.prefixes]
        ahead = list(map(sum, self._cuts([*keys, *map(self._ranked_as, keys)] if self._shared else keys)))
        positions, ranks = ahead[: len(keys)], [count + 1 for count in ahead[len(ahead) - len(keys) :]]
        if len(keys) < len(records):
            are_in = [bool(record and prefix in record.prefixes) for record in records]
            positions, ranks = _spread(positions, are_in, NONE), _spread(ranks, are_in, 0)
        return self._placed(records, ranks, positions)

    def _placed(
        self, records: list[Record | None], ranks: Sequence[int], positions: Sequence[int]
    ) -> Records:
        """The rows of these records. Those that hold no standing give a row with no player."""
        stands = [bool(each and each.marks & (SCORED | MISSED_DAYS) == SCORED) for each in records]
        found = cast(list[Record], list(compress(records, stands)))
        rows = self._table(
            [each.key for each in found], [*compress(ranks, stands)], [*compress(positions, stands)]
        )
        rows["no_rank"] = [each.marks & NO_RANK for each in found]
        rows["outcome"] = [each.outcome for each in found]
        if len(found) == len(records):
            return rows
        with_gaps = np.full(len(records), np.array(_NO_ROW, WIDE_ROW))
        with_gaps[stands] = rows
        return with_gaps

    def _table(self, keys: list[bytes], ranks: Sequence[int], positions: Sequence[int]) -> Records:
        fold, rows = self._ranking.fold, np.zeros(len(keys), WIDE_ROW)
        players, rows["meta"], rows["at"], rows["parts"], scores, *words = parsed(fold, keys)
        rows["player"], rows["flags"] = players, self._ranking.directory.table.ids.flags[players]
        rows["rank"], rows["position"], rows["score"] = ranks, positions, scores * fold.score_sign
        rows["place"] = rows["rank"]
        for index, word in enumerate(words if fold.finer_words else ()):
            rows[_WORDS[index]] = word * fold.tiebreak_signs[index // 2]
        return rows

    def _ranked_as(self, key: bytes) -> bytes:
        """The part of the key that decides its rank: with shared ties, only the merit."""
        return key[: merit_bytes(self._ranking.fold)] if self._shared else key

    def _cuts(self, bounds: list[bytes]) -> list[Cut]:
        prefix = self._prefix
        cuts = self._pinned.cuts([prefix + bound for bound in bounds])
        if any(self._starts):
            cuts = [list(map(sub, cut, self._starts)) for cut in cuts]
        if cuts:
            self._last_cut = cuts[0]
        return cuts

    def _keys(self, ranges: dict[int, list[tuple[int, int]]]) -> list[bytes]:
        length = len(self._prefix)
        return [key[length:] for key in self._pinned.keys(ranges)]

    def _keys_from(self, position: int, count: int) -> list[bytes]:
        lows, highs = self._close_to(position)
        ranges = {
            shard: [(start + lows[shard], start + min(highs[shard] + count, self._sizes[shard]))]
            for shard, start in enumerate(self._starts)
            if lows[shard] < self._sizes[shard]
        }
        return sorted(self._keys(ranges))[position - sum(lows) :][:count]

    def _close_to(self, position: int) -> tuple[list[int], list[int]]:
        """Search for the cut at `position`. Returns close lower and upper bounds on each of its counts."""
        lows, highs, cuts = [0] * len(self._sizes), self._sizes, [self._last_cut]
        while True:
            for cut in cuts:
                if sum(cut) <= position:
                    lows = list(map(max, lows, cut))
                if sum(cut) >= position:
                    highs = list(map(min, highs, cut))
            short, over = position - sum(lows), sum(highs) - position
            lows, highs = (
                [max(low, high - over) for low, high in zip(lows, highs, strict=True)],
                [min(high, low + short) for low, high in zip(lows, highs, strict=True)],
            )
            width, shard = max((highs[shard] - lows[shard], shard) for shard in range(len(lows)))
            if width <= tuning.SHARD_SLACK:
                return lows, highs
            # Interpolation search: shards are random samples, so a guess is out by about sqrt(width).
            # The midpoint is probed too, so that each round at least halves the width.
            guess, margin = width * (position - sum(lows)) // (sum(highs) - sum(lows)), math.isqrt(width)
            places = {width // 2, max(0, guess - margin), min(width - 1, guess + margin)}
            first = self._starts[shard] + lows[shard]
            cuts = self._cuts(self._keys({shard: [(first + place, first + place + 1) for place in places]}))


def _spread(values: list[int], are_given: list[bool], filler: int) -> list[int]:
    given = iter(values)
    return [next(given) if is_given else filler for is_given in are_given]


def _estimate(ahead: int, sample: int, others: int) -> tuple[int, int]:
    """A rank and its error, when `ahead` of `sample` players are ahead and `others` were not counted."""
    rank = 1 + ahead + round(others * (ahead / sample if sample else 0.5))
    # Agresti and Coull's interval, which stays accurate near the top, where few of the sample are ahead.
    padded = sample + _DEVIATIONS**2
    share = (ahead + _DEVIATIONS**2 / 2) / padded
    spread = math.sqrt(share * (1 - share) * others * (1 + others / padded))
    error = _DEVIATIONS * spread + abs(1 + ahead + others * share - rank)
    return rank, min(others, math.ceil(error))
