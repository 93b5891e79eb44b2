"""Finds a run's recipients, and the values that go in their messages."""

import threading
from collections.abc import Hashable
from functools import cached_property

import msgspec
import numpy as np
from numpy.typing import NDArray

from laurels.api.boards import Rules
from laurels.api.channels import Channel, WechatChannel
from laurels.api.digests import DigestRules, Message
from laurels.api.values import decode_json
from laurels.features.digests.messages import templates
from laurels.features.digests.messages.json_writer import NUMBERS, Columns, Layout
from laurels.features.digests.queue.plans import DigestPlan
from laurels.features.friends.lists import friend_lists
from laurels.rules.kernels import kernel, long_entry
from laurels.rules.player_flags import BANNED, ERASED, MUTED
from laurels.rules.records import Flags, Numbers
from laurels.rules.slices import in_steps
from laurels.store import ABSENT, Reader, ScoreTable, Store

_FRIEND_LISTS_AT_ONCE = 500
_RANKED = frozenset({"rank", "friend_rank", "movement"})


def fields_of(rules: DigestRules, channel: Channel) -> set[str]:
    """The optional fields that a digest uses. They are costly, so the others are not computed."""
    fields = templates.named(templates.parse(rules.text, "text")).union(rules.include)
    for name, text in channel.data.items() if isinstance(channel, WechatChannel) else ():
        fields |= templates.named(templates.parse(text, f"data.{name}", (*templates.FIELDS, "text")))
    fields.intersection_update(templates.SOMETIMES)
    return fields | {"rank", "total"} if fields & {"rank", "total"} else fields


class Snapshot:
    """A copy of the standings of a run's period, with its players grouped by slice."""

    def __init__(self, reader: Reader, plan: DigestPlan) -> None:
        board = reader.board_in(plan.game, plan.rules.board)
        self.rules = board.rules
        self.before = None
        if plan.previous is not None:
            period = board.calendar.named(plan.window, plan.previous)
            self.before, _ = ScoreTable.of_everyone(reader, board, period, ranked=True)
        period, ranked = board.calendar.named(plan.window, plan.period), not _RANKED.isdisjoint(plan.fields)
        self.standings, players = ScoreTable.of_everyone(reader, board, period, ranked=ranked)
        if plan.zones is not None:
            zones = reader.players.zones(players)
            due = [(name or board.rules.timezone) in plan.zones for name in reader.players.zone_names]
            players = players[np.array(due)[zones]]
        self._ends, self.players = np.zeros(plan.slices + 1, np.int64), np.empty(len(players), np.int32)
        _group(players, self._ends, self.players)

    def slice(self, number: int) -> Numbers:
        return self.players[self._ends[number - 1] if number else 0 : self._ends[number]].astype(np.int64)


class Live:
    """The current standings of a few players and their friends, in place of a whole snapshot."""

    def __init__(self, reader: Reader, plan: DigestPlan, players: Numbers) -> None:
        board = reader.board_in(plan.game, plan.rules.board)

        def now(period: str, some: Numbers) -> ScoreTable:
            return ScoreTable.of_some(reader, board, board.calendar.named(plan.window, period), some)

        friends = _friends_of(reader, players)[0] if "friend_rank" in plan.fields else players
        self.rules = board.rules
        self.before = None if plan.previous is None else now(plan.previous, players)
        self.standings = now(plan.period, np.concatenate([players, friends]))


class Audience:
    """The recipients of one run. A process's senders share it, so the snapshot is taken once."""

    def __init__(self, store: Store, plan: DigestPlan) -> None:
        self._store = store
        self._plan = plan
        self._lock = threading.Lock()
        self.is_loading = self._lock.locked
        self._snapshot: Snapshot | None = None
        self._layouts: dict[Hashable, Layout] = {}

    def snapshot(self) -> Snapshot:
        with self._lock:
            self._snapshot = self._snapshot or self._store.read(Snapshot, self._plan)
            return self._snapshot

    @cached_property
    def title(self) -> str:
        board = self._store.reader.board_in(self._plan.game, self._plan.rules.board)
        return board.rules.title or board.name

    def can_notify(self, players: Numbers) -> Flags:
        """Whether each may be sent a message. Checked for every batch, since a player can opt out mid-run."""
        return ~(self._store.reader.players.all_flags[players] & (ERASED | BANNED | MUTED)).astype(bool)

    def render(self, players: Numbers, before: bytes = b"", after: bytes = b"") -> tuple[Numbers, bytes]:
        """The recipients among `players`, and a JSON array of their messages between `before` and `after`."""
        store, fields = self._store, self._plan.fields
        players = players[self.can_notify(players)]
        source: Snapshot | Live | None = None if self._plan.listed else self.snapshot()
        # Another worker may have listed the slice's members from a later snapshot, with newer players.
        if source is None or ABSENT in (scores := source.standings.scores_of(players)):
            source = store.read(Live, self._plan, players)
            scores = source.standings.scores_of(players)
            players, scores = players[scores != ABSENT], scores[scores != ABSENT]
        standings, earlier = source.standings, source.before
        numbers = np.full((len(NUMBERS), len(players)), ABSENT)
        columns = dict(zip(NUMBERS, numbers, strict=True))
        columns["number"][:], columns["score"][:] = players, scores
        if "rank" in fields:
            columns["rank"][:] = standings.ranks_of(players)
            columns["total"][columns["rank"] != ABSENT] = standings.total
        if "friend_rank" in fields:
            columns["friend_rank"][:] = _friend_ranks(store.reader, standings, players)
        if earlier:
            then, now = earlier.ranks_of(players), standings.ranks_of(players)
            columns["movement"][:] = np.where((then == ABSENT) | (now == ABSENT), ABSENT, then - now)
        ids = store.reader.players.id_lines(players)
        names = store.reader.players.name_lines(players) if "name" in fields else b"\n" * len(players)
        return players, self._layout(source.rules).render(Columns(numbers, ids, names), before, after)

    def messages(self, players: Numbers) -> tuple[Numbers, list[Message]]:
        players, rendered = self.render(players)
        return players, msgspec.convert(decode_json(rendered), list[Message])

    def _layout(self, rules: Rules) -> Layout:
        # A layout is not thread-safe.
        plan, key = self._plan, (threading.get_ident(), rules.decimals, rules.format, rules.unit)
        if key not in self._layouts:
            text = templates.parse(plan.rules.text, "text")
            fallback = templates.parse(plan.rules.fallback_text, "fallback_text")
            constants = {"period": plan.period, "title": self.title}
            self._layouts[key] = Layout(plan.id_prefix, text, fallback, plan.fields, constants, rules)
        return self._layouts[key]


def _friends_of(reader: Reader, players: Numbers) -> tuple[NDArray[np.int32], Numbers]:
    """The players' friend lists concatenated, and the offset at which each ends."""
    lists = friend_lists(reader, players.tolist())
    ends = np.cumsum(np.fromiter(map(len, lists), np.int64, len(lists)))
    # Not np.concatenate, which would release the GIL and wait for it again after every list.
    return np.frombuffer(bytearray().join(lists), np.int32), ends  # type: ignore[arg-type]


def _friend_ranks(reader: Reader, table: ScoreTable, players: Numbers) -> Numbers:
    steps = in_steps(players, _FRIEND_LISTS_AT_ONCE)
    ranks = [table.ranks_among(some, *_friends_of(reader, some), reader.players.all_flags) for some in steps]
    return np.concatenate([players[:0], *ranks])


@kernel
def _slice_of(player: int, slices: int) -> int:
    """The player's slice. Fibonacci hashing spreads consecutive numbers evenly, the same in every run."""
    return (player * 0x9E3779B1 & 0xFFFFFFFF) * slices >> 32


@long_entry
def _group(players: Numbers, ends: Numbers, grouped: NDArray[np.int32]) -> None:
    """A counting sort of `players` by slice. Pass `ends` as zeros, one more than there are slices."""
    slices = len(ends) - 1
    for player in players:
        ends[_slice_of(player, slices) + 1] += 1
    for number in range(slices):
        ends[number + 1] += ends[number]
    for player in players:
        number = _slice_of(player, slices)
        grouped[ends[number]] = player
        ends[number] += 1
