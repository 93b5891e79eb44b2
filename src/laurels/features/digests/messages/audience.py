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
from laurels.api.players import LANGUAGE
from laurels.api.values import decode_json
from laurels.features.digests.messages import templates
from laurels.features.digests.messages.json_writer import NUMBERS, TEXTS, Columns, Layout
from laurels.features.digests.messages.languages import text_in, translations
from laurels.features.digests.messages.streaks import streaks_of
from laurels.features.digests.queue.plans import DigestPlan
from laurels.features.friends.lists import friend_lists
from laurels.features.standings.views import parse_segment
from laurels.rules.kernels import entry, kernel, long_entry
from laurels.rules.lines import as_lines
from laurels.rules.periods import ALL
from laurels.rules.player_flags import BANNED, ERASED, MUTED
from laurels.rules.records import LATEST, NONE, Bytes, Numbers
from laurels.store import ABSENT, Board, LeagueView, Reader, ScoreTable, Store

_FRIEND_LISTS_AT_ONCE = 500
_RANKED = frozenset({"rank", "friend_rank", "movement", "leader"})
_AMONG_FRIENDS = frozenset({"friend_rank", "leader"})

Wording = tuple[str, str]
"""A `text` and a `fallback_text`, each in one language."""


def fields_of(rules: DigestRules, channel: Channel) -> set[str]:
    """The optional fields that a digest uses. They are costly, so the others are not computed."""
    fields = set[str](rules.include)
    for text, setting in translations(rules.text, "text"):
        fields |= templates.named(templates.parse(text, setting))
    for name, text in channel.data.items() if isinstance(channel, WechatChannel) else ():
        fields |= templates.named(templates.parse(text, f"data.{name}", (*templates.FIELDS, "text")))
    fields.intersection_update(templates.SOMETIMES)
    return fields | {"rank", "total"} if fields & {"rank", "total"} else fields


def segment_of(reader: Reader, board: Board, rules: DigestRules) -> tuple[str | None, str]:
    """The attribute and the value of the digest's segment. The attribute is None if it has none."""
    return parse_segment(reader, board, ALL, rules.segment, None) if rules.segment else (None, "")


class Snapshot:
    """A copy of the standings of a run's period, with its players grouped by slice."""

    def __init__(self, reader: Reader, plan: DigestPlan) -> None:
        board = reader.board_in(plan.game, plan.rules.board)
        self.rules, segment = board.rules, segment_of(reader, board, plan.rules)
        self.before = None
        if plan.previous is not None:
            period = board.calendar.named(plan.window, plan.previous)
            self.before, _ = ScoreTable.of_everyone(reader, board, period, segment, ranked=True)
        period, ranked = board.calendar.named(plan.window, plan.period), not _RANKED.isdisjoint(plan.fields)
        self.standings, players = ScoreTable.of_everyone(reader, board, period, segment, ranked=ranked)
        if plan.zones is not None:
            zones = reader.players.zones(players)
            due = [(name or board.rules.timezone) in plan.zones for name in reader.players.zone_names]
            players = players[np.array(due)[zones]]
        self.streaks = _streaks(reader, board, plan, self.standings, players)
        self._ends, self.players = np.zeros(plan.slices + 1, np.int64), np.empty(len(players), np.int32)
        _group(players, self._ends, self.players)

    def slice(self, number: int) -> Numbers:
        return self.players[self._ends[number - 1] if number else 0 : self._ends[number]].astype(np.int64)


class Live:
    """The current standings of a few players and their friends, in place of a whole snapshot."""

    def __init__(self, reader: Reader, plan: DigestPlan, players: Numbers) -> None:
        board = reader.board_in(plan.game, plan.rules.board)
        segment = segment_of(reader, board, plan.rules)

        def now(period: str, some: Numbers) -> ScoreTable:
            return ScoreTable.of_some(reader, board, board.calendar.named(plan.window, period), some, segment)

        friends = players if _AMONG_FRIENDS.isdisjoint(plan.fields) else _friends_of(reader, players)[0]
        self.rules = board.rules
        self.before = None if plan.previous is None else now(plan.previous, players)
        self.standings = now(plan.period, np.concatenate([players, friends]))
        scored = players[self.standings.scores_of(players) != ABSENT]
        self.streaks = _streaks(reader, board, plan, self.standings, scored)


def _streaks(reader: Reader, board: Board, plan: DigestPlan, table: ScoreTable, players: Numbers) -> Numbers:
    """Indexed as the table's scores are. Empty unless the run needs them."""
    if "streak" not in plan.fields:
        return players[:0]
    streaks = np.full(len(table.scores), ABSENT)
    streaks[table.members.find(players)] = streaks_of(reader, board, players)
    return streaks


class Audience:
    """The recipients of one run. A process's senders share it, so the snapshot is taken once."""

    def __init__(self, store: Store, plan: DigestPlan) -> None:
        self._store = store
        self._plan = plan
        self._lock = threading.Lock()
        self.is_loading = self._lock.locked
        self._snapshot: Snapshot | None = None
        self._layouts: dict[Hashable, Layout] = {}
        self._wordings: dict[int, Wording] = {}  # by the number of a language

    def snapshot(self) -> Snapshot:
        with self._lock:
            self._snapshot = self._snapshot or self._store.read(Snapshot, self._plan)
            return self._snapshot

    @cached_property
    def title(self) -> str:
        board = self._store.reader.board_in(self._plan.game, self._plan.rules.board)
        return board.rules.title or board.name

    def notifiable(self, players: Numbers) -> Numbers:
        """Those who may be sent a message. Checked for every batch, since a player can opt out mid-run."""
        kept = players.astype(np.int64)
        return kept[: _keep_notifiable(kept, self._store.reader.players.all_flags)]

    def render(self, players: Numbers, before: bytes = b"", after: bytes = b"") -> tuple[Numbers, bytes]:
        """The recipients among `players`, and a JSON array of their messages between `before` and `after`."""
        players = self.notifiable(players)
        source: Snapshot | Live | None = None if self._plan.listed else self.snapshot()
        # Another worker may have listed the slice's members from a later snapshot, with newer players.
        if source is None or not _has_all(source, players):
            source = self._store.read(Live, self._plan, players)
            players = players[source.standings.scores_of(players) != ABSENT]
        groups = self._by_wording(players)
        if len(groups) == 1:
            return players, self._layout(source.rules, *groups).render(
                self._columns(source, players), before, after
            )
        arrays = (
            self._layout(source.rules, key).render(self._columns(source, some))
            for key, some in groups.items()
        )
        joined = b",".join(array[1:-1] for array in arrays)
        return np.concatenate([players[:0], *groups.values()]), b"".join((before, b"[", joined, b"]", after))

    def _by_wording(self, players: Numbers) -> dict[Wording, Numbers]:
        """The players, grouped by the texts that their languages choose."""
        rules, directory = self._plan.rules, self._store.reader.players
        if isinstance(rules.text, str) and isinstance(rules.fallback_text, str):
            return {(rules.text, rules.fallback_text): players}
        languages = directory.values_before(LANGUAGE, players, LATEST)
        groups: dict[Wording, list[int]] = {}
        for language in np.unique(languages).tolist():
            if language not in self._wordings:
                tag = "" if language == NONE else directory.segment_names(LANGUAGE, np.array([language]))[0]
                self._wordings[language] = text_in(rules.text, tag), text_in(rules.fallback_text, tag)
            groups.setdefault(self._wordings[language], []).append(language)
        return {wording: players[np.isin(languages, same)] for wording, same in groups.items()}

    def _columns(self, source: Snapshot | Live, players: Numbers) -> Columns:
        reader, fields = self._store.reader, self._plan.fields
        standings, earlier = source.standings, source.before
        numbers = np.full((len(NUMBERS), len(players)), ABSENT)
        columns = dict(zip(NUMBERS, numbers, strict=True))
        columns["number"][:], columns["score"][:] = players, standings.scores_of(players)
        if "rank" in fields:
            columns["rank"][:] = standings.ranks_of(players)
            columns["total"][columns["rank"] != ABSENT] = standings.total
        if "streak" in fields:
            columns["streak"][:] = source.streaks[standings.members.find(players)]
        if earlier:
            then, now = earlier.ranks_of(players), standings.ranks_of(players)
            columns["movement"][:] = np.where((then == ABSENT) | (now == ABSENT), ABSENT, then - now)
        texts = dict.fromkeys(TEXTS, b"\n" * len(players)) | {"player": reader.players.id_lines(players)}
        if "name" in fields:
            texts["name"] = reader.players.name_lines(players)
        if "division" in fields:
            texts["division"] = self._store.read(_divisions, self._plan, players)
        if not _AMONG_FRIENDS.isdisjoint(fields):
            leaders = np.empty(len(players), np.int64)
            for start in range(0, len(players), _FRIEND_LISTS_AT_ONCE):
                step = slice(start, start + _FRIEND_LISTS_AT_ONCE)
                among = players[step], *_friends_of(reader, players[step]), reader.players.all_flags
                if "friend_rank" in fields:
                    columns["friend_rank"][step] = standings.ranks_among(*among)
                if "leader" in fields:
                    leaders[step] = standings.leaders_among(*among)
            if "leader" in fields:
                texts["leader"] = _names_or_ids(reader, leaders)
        return Columns(numbers, list(texts.values()))

    def messages(self, players: Numbers) -> tuple[Numbers, list[Message]]:
        players, rendered = self.render(players)
        return players, msgspec.convert(decode_json(rendered), list[Message])

    def _layout(self, rules: Rules, wording: Wording) -> Layout:
        # A layout is not thread-safe.
        plan, key = self._plan, (threading.get_ident(), rules.decimals, rules.format, rules.unit, wording)
        if key not in self._layouts:
            text, fallback = map(templates.parse, wording, ("text", "fallback_text"))
            constants = {"period": plan.period, "title": self.title}
            self._layouts[key] = Layout(plan.id_prefix, text, fallback, plan.fields, constants, rules)
        return self._layouts[key]


def _divisions(reader: Reader, plan: DigestPlan, players: Numbers) -> bytes:
    """As lines: where each player is now, so after the moves of a period that has ended."""
    board = reader.board_in(plan.game, plan.rules.board)
    if (rules := board.rules.league) is None:
        return b"\n" * len(players)
    places = LeagueView(reader, board).divisions(rules, None, players, as_public=True)
    return as_lines([rules.divisions[place] for place in places.tolist()])


def _friends_of(reader: Reader, players: Numbers) -> tuple[NDArray[np.int32], Numbers]:
    """The players' friend lists concatenated, and the offset at which each ends."""
    lists = friend_lists(reader, players.tolist())
    ends = np.cumsum(np.fromiter(map(len, lists), np.int64, len(lists)))
    # Not np.concatenate, which would release the GIL and wait for it again after every list.
    return np.frombuffer(bytearray().join(lists), np.int32), ends  # type: ignore[arg-type]


def _has_all(source: Snapshot | Live, players: Numbers) -> bool:
    members = source.standings.members.find(players)
    lacks_streak = len(source.streaks) and _any_absent(source.streaks, members)
    return not lacks_streak and not _any_absent(source.standings.scores, members)


# In NumPy, each step of these two would give up the GIL, and then wait for the other senders.
@entry
def _keep_notifiable(players: Numbers, flags: Bytes) -> int:
    """Moves them to the front, and returns how many they are."""
    count = 0
    for player in players:
        players[count] = player
        count += flags[player] & (ERASED | BANNED | MUTED) == 0
    return count


@entry
def _any_absent(values: Numbers, members: Numbers) -> bool:
    absent = 0
    for member in members:
        absent += values[member] == ABSENT
    return absent > 0


def _names_or_ids(reader: Reader, players: Numbers) -> bytes:
    """As lines. That of NONE is empty."""
    names = reader.players.names(players)
    unnamed = [row for row in np.flatnonzero(players != NONE).tolist() if not names[row]]
    for row, id in zip(unnamed, reader.players.ids(players[unnamed]), strict=True):
        names[row] = id
    return as_lines(names)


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
