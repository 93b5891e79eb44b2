"""Updating one period's shards to a log position, when a read needs them there.

No server owns a ranking. A server that needs one reads the shards' stamps, computes the missing changes, and
writes them with compare-and-set on those stamps.

Two rules make racing servers agree on where each step ends. Lagging shards catch up with the others before
any shard advances further. While other servers are writing, the first shard is written before the rest.
"""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from typing import NamedTuple

import msgspec
import numpy as np

from laurels.api.errors import Error
from laurels.index import tuning
from laurels.index.interface import MustWait
from laurels.index.memory.ranking import NOBODY, Ranking
from laurels.index.valkey.keyspace import Keyspace
from laurels.index.valkey.pinned import REMEMBERED, Known, Pinned
from laurels.index.valkey.records import bounds_of, layout_of, ranking_of, records_of
from laurels.index.valkey.scope import ShardedRanking
from laurels.index.valkey.shards import FILLING, LOST, Counting, Shards, Stamp, Write, unpacked
from laurels.rules.changes import RECOUNTING_RULES
from laurels.rules.periods import Period
from laurels.rules.records import START, Mark, Numbers
from laurels.store.rankings.effects import Watch
from laurels.store.rankings.sharded.effects import Tracer, trace_from
from laurels.store.rankings.sharded.slices import built, slices_of
from laurels.store.rankings.sharded.steps import Step, next_step, records_in, replay_into
from laurels.store.replica import Replica
from laurels.store.state.board import Board
from laurels.store.state.state import State

_ROUNDS_IN_A_READ = 6
_POLL_SECONDS = 0.05
_FILLING = Stamp(FILLING, START)


class Shared(NamedTuple):
    """The resources that a server's followers share."""

    replica: Replica
    keyspace: Keyspace
    background: Executor
    builds: threading.Semaphore
    stopping: threading.Event


class _TooLong(Exception):
    """The remaining work is too slow for the reader's thread, and must move to the background."""


def shards_for(keyspace: Keyspace, board: Board, period: Period) -> Shards:
    """The period's shards.

    Their name depends on the rules, so servers with different rules never share them.
    """
    rules = [getattr(board.rules, name) for name in (*sorted(RECOUNTING_RULES), "segments")]
    rules += [board.finish_time(period.ends)]
    rules += ["frozen"] if board.compaction.is_frozen(period) else []
    identity = msgspec.json.encode([board.number, board.recounts, period, rules])
    return keyspace.shards(identity, layout_of(board.fold_for(period)))


class Follower:
    def __init__(self, shared: Shared, state: State, board: Board, period: Period) -> None:
        self._shared, self._state, self.board, self.period = shared, state, board, period
        self.shards = shards_for(shared.keyspace, board, period)
        self.ranking: ShardedRanking | None = None
        self.was_read = self.is_evicted = False
        self._fold = board.fold_for(period)
        self._began_at = state.mark.position
        self._turn = threading.Lock()
        self._in_background: Future[ShardedRanking] | None = None
        self._in_background_since = 0.0
        self._is_replaying = False
        self.is_alone = False
        """Whether its last update found the shards as it had left them."""

    @property
    def is_current(self) -> bool:
        return self._has_board() and self.shards.tags == self._shared.keyspace.tags and not self.is_evicted

    def _has_board(self) -> bool:
        return self._shared.replica.state.catalog.boards.get(self.board.number) is self.board

    def _indexed(self, position: int) -> int:
        """Returns `position` once the board's day index has reached it, as that of a board in use has."""
        return position

    def at_least(self, position: int) -> ShardedRanking | None:
        """The ranking as last read from the shards, if it is current through `position`.

        Call under the index lock.
        """
        ranking = self.ranking
        if ranking is None or ranking.pinned.is_broken:
            return None
        if ranking.position < position:
            spans = self.board.spans
            if self._state.last_event > ranking.position or spans(self.period, ranking.position, position):
                return None
            ranking.position = position
        return ranking

    def reach(self, position: int, patience: float) -> ShardedRanking:
        """Returns the ranking at `position` or later, updating the shards if needed.

        Slow updates run in the background. Callers get `unavailable` once an update has taken `patience`
        seconds.
        """
        began = time.monotonic()
        while self._turn.acquire(timeout=max(0, began + patience - time.monotonic())):
            try:
                with self._state.lock:
                    if ranking := self.at_least(position):
                        return ranking
                if self._in_background is None or self._in_background.done():
                    try:
                        return self._catch_up(position, in_a_read=True)
                    except _TooLong:
                        self._check()
                        self._in_background = self._shared.background.submit(self._catch_up, position, False)
                        self._in_background_since = time.monotonic()
                update, began = self._in_background, min(began, self._in_background_since)
            finally:
                self._turn.release()
            try:
                update.result(max(0, began + patience - time.monotonic()))
            except TimeoutError:
                break
        detail = f"The index of {self.board.name!r} is being filled from the ledger. Ask again shortly."
        raise Error("unavailable", detail, 1)

    def wait_for_replay(self, patience: float) -> None:
        """Waits for a background update that is replaying a backlog, but not for one that is refilling."""
        if self._is_replaying and (update := self._in_background):
            wait([update], patience)

    def as_it_is(self) -> ShardedRanking | None:
        """A snapshot of the shards that does not bring them up to date. None unless they are level."""
        stamps = self.shards.stamps()
        position, *others = set(self._positions(stamps, set(), {}))
        if others or position is None or position == FILLING:
            return None
        return self._ranking_at(position, Pinned(self._state.players, self.shards, stamps))

    def _ranking_at(self, position: int, pinned: Pinned) -> ShardedRanking:
        return ShardedRanking(self._state.players, self._fold, self.board.rules.segments, pinned, position)

    def notice_loss(self) -> None:
        """Drops the pinned ranking if the shards' stamps changed, so that a refill can start before the next
        read.
        """
        if (ranking := self.ranking) and self.shards.stamps() != ranking.pinned.stamps:
            self.ranking = None

    def _catch_up(self, needed: int, in_a_read: bool) -> ShardedRanking:
        state, last, rounds = self._state, self.ranking and self.ranking.pinned, 0
        trusted = set(last.stamps if last else ())
        # If no other server has been writing, reuse the last stamps. If they are stale, the write just fails.
        stamps = list(last.stamps) if last and self.is_alone and not last.is_broken else self.shards.stamps()
        self.is_alone = True
        recent = Known()
        first_seen: dict[bytes, float] = {}
        while True:
            self._check()
            self.is_alone &= trusted.issuperset(stamps)
            positions = self._positions(stamps, trusted, first_seen)
            # A refill may have read an id just before its erasure, and written it after garbage collection.
            needed = max(needed, min(state.catalog.last_erasure, state.mark.position))
            known = [position for position in positions if position is not None]
            if len(known) == len(positions) and min(known) == max(known) >= needed:
                self.ranking = self._ranking_at(known[0], Pinned(state.players, self.shards, stamps, recent))
                return self.ranking
            lost = [shard for shard, position in enumerate(positions) if position is None]
            rounds, recent = rounds + 1, Known()
            self._is_replaying = not lost and FILLING not in known
            if in_a_read and (rounds > _ROUNDS_IN_A_READ or FILLING in known or (lost and self._is_large())):
                raise _TooLong
            if FILLING in known:
                self._shared.stopping.wait(_POLL_SECONDS)
                stamps = self.shards.stamps()
            elif lost:
                self._refill(lost, stamps, trusted)
            else:
                after, through = min(known), state.mark.position if min(known) == max(known) else max(known)
                behind = [shard for shard, position in enumerate(known) if position == after]
                try:
                    recent = self._step(behind, stamps, trusted, after, self._indexed(through))
                except MustWait:
                    stamps = self.shards.stamps()

    def _positions(
        self, stamps: list[bytes], trusted: set[bytes], first_seen: dict[bytes, float]
    ) -> list[int | None]:
        """Each shard's log position, or None if it must be refilled.

        That is so if it lost its data, its refill was abandoned, it is behind a compaction, or a restore
        undid its mark.
        """
        state, holds = self._state, dict[Mark, bool]()
        positions: list[int | None] = []
        for stamp in stamps:
            position, seen = (None, START) if stamp == LOST else unpacked(stamp)[:2]
            if position == FILLING:
                waited = time.monotonic() - first_seen.setdefault(stamp, time.monotonic())
                position = None if waited > tuning.ABANDONED_REFILL_SECONDS else FILLING
            elif position is not None and position < self.board.compaction.whole_since:
                position = None
            elif position is not None and stamp not in trusted:
                if seen not in holds:
                    holds[seen] = seen == state.mark or state.ledger.holds(seen)
                if not holds[seen]:
                    position = None
                elif position > state.mark.position:  # It may name players this server lacks.
                    self._shared.replica.catch_up()
                    self._check()
                    if position > state.mark.position:
                        raise MustWait
            positions.append(position)
        return positions

    def _step(
        self, group: list[int], stamps: list[bytes], trusted: set[bytes], after: int, through: int
    ) -> Known:
        """Advances the shards in `group` by one step. Returns what the replies to its commits will ask."""
        state, board, period = self._state, self.board, self.period
        has_events = after < max(state.last_event, self._began_at)
        step = next_step(state, board, period, self._fold, after, through, has_events=has_events)
        pinned = self.ranking and self.ranking.pinned
        if not pinned or pinned.stamps != stamps:
            pinned = Pinned(state.players, self.shards, list(stamps))
        players, is_level = step.players(), len(group) == len(self.shards)
        if not is_level:
            step.keep_only(players := players[np.isin(self.shards.shards_of(players), group)])
        watches = self._watches(pinned, after, step) if is_level else []
        tracer = Tracer(state, period, watches, only_watched=False)
        fetched = pinned.records(np.concatenate([players, tracer.others(players)]))
        scratch = ranking_of(state.players, self._fold, folded := list(filter(None, fetched)))
        replay_into(scratch, state, board, period, step, tracer.fold(scratch, step), step.through)
        olds, news = fetched[: len(players)], records_in(scratch, state, board, players)
        known = Known(dict(zip(players.tolist(), news, strict=True)) if len(news) <= REMEMBERED else {})
        replied = (known.records.get(player) for each in tracer.reporters for player in each.tolist())
        bounds = bounds_of(filter(None, replied), self._fold, shared=board.rules.ties != "first")
        traced = tracer.bounds()
        counting = Counting(list(dict.fromkeys(traced + bounds)), {})

        # Without a read of the ledger, no restore or purge can have changed what the step found.
        stamp = Stamp(step.through, self._seen() if step.reads_ledger or scratch.refolds else state.newest)
        self._check()
        changed: dict[int, list[int]] = {shard: [] for shard in group}
        for row, home in enumerate(self.shards.shards_of(players).tolist()):
            if olds[row] != news[row]:
                changed[home].append(row)
        writes = []
        for shard, rows in changed.items():
            its_news, its_olds = [new for row in rows if (new := news[row])], [olds[row] for row in rows]
            following = stamp.following(stamps[shard], its_olds, its_news)
            writes.append(
                Write(shard, stamps[shard], following, players[rows], its_news, its_olds, forgets=step.erases)
            )
        is_written = self._write(writes, stamps, trusted, counting, first_alone=not self.is_alone) == group
        cuts = pinned.cuts(traced + bounds, counting)
        tracer.finish(folded, traced, cuts[: len(traced)])
        known.cuts = dict(zip(bounds, cuts[len(traced) :], strict=True))
        return known.after(writes) if is_written else Known()

    def _watches(self, pinned: Pinned, after: int, step: Step) -> list[Watch]:
        """Those within the step that lack their effects. One that the step cuts short is traced at once."""
        with self._state.lock:
            watches = [each for each in self.board.watches.values() if after <= each.after < step.through]
        wanted = [each for each in watches if self.period in each.periods and self.period not in each.effects]
        if wanted and wanted[-1].through > step.through:
            trace_from(self._state, wanted.pop(), self.period, self._ranking_at(after, pinned))
        return wanted

    def _refill(self, group: list[int], stamps: list[bytes], trusted: set[bytes]) -> None:
        """Builds the ranking a slice at a time, and sends each shard in `group` its players."""
        state, shared, board, period = self._state, self._shared, self.board, self.period
        shared.keyspace.agree_on_layout()
        about = msgspec.json.encode((board.number, period))

        def send(ranking: Ranking | None, parts: dict[int, Numbers], stamp: Stamp = _FILLING) -> None:
            """The first call empties the shards. A shard that another server has written leaves `group`."""
            nonlocal group, about
            writes = []
            for shard in group:
                part = parts.get(shard, NOBODY)
                news = records_of(state.players, ranking, board.rules.segments, part) if ranking else []
                following = stamp.following(LOST if about else stamps[shard], [], news)
                writes.append(Write(shard, stamps[shard], following, part, news, about=about))
            self._check()
            group, about = self._write(writes, stamps, trusted, first_alone=bool(about)), b""

        with shared.builds if self._is_large() else threading.Lock(), ThreadPoolExecutor(1) as builder:
            self._check()
            with shared.replica.write_lock:
                position = state.mark.position
            self._indexed(position)
            for players in slices_of(state, board, period):
                building = builder.submit(built, state, board, period, players, position)
                # New stamps show other servers that the refill is not abandoned.
                while group and wait([building], tuning.ABANDONED_REFILL_SECONDS / 5).not_done:
                    send(None, {})
                for parts in self._in_parts(building.result()):
                    if not group:
                        return
                    send(building.result(), parts)
            send(None, {}, Stamp(position, self._seen()))

    def _in_parts(self, ranking: Ranking) -> Iterator[dict[int, Numbers]]:
        """Each shard's players, a script's worth at a time. In order of number, to write each group once."""
        players, step = np.sort(ranking.players_in_order()), tuning.SHARD_STEP
        homes = self.shards.shards_of(players)
        shares = [players[homes == shard] for shard in range(len(self.shards))]
        for start in range(0, max(1, *map(len, shares)), step):
            yield {shard: share[start : start + step] for shard, share in enumerate(shares)}

    def _write(
        self,
        writes: list[Write],
        stamps: list[bytes],
        trusted: set[bytes],
        counting: Counting | None = None,
        *,
        first_alone: bool,
    ) -> list[int]:
        """Writes with compare-and-set, and updates `stamps`. Returns the shards whose write succeeded."""
        now, written = self._shared.replica.now(), []
        for some in filter(None, (writes[:1], writes[1:]) if first_alone else [writes]):
            for write, stamp in zip(some, self.shards.write(some, now, counting), strict=True):
                stamps[write.shard] = stamp
                if stamp == write.stamp:
                    trusted.add(stamp)
                    written.append(write.shard)
            if not written:  # Another server won the race, and has probably written the other shards too.
                stamps[:] = self.shards.stamps()
                break
        return written

    def _seen(self) -> Mark:
        """A mark at or after everything that was read.

        It can be later than the step's end, because bans and voids are read in their current state.
        """
        replica = self._shared.replica
        if replica.ledger.shared:  # A restore or a purge may have happened during the read.
            replica.catch_up()
        mark = replica.state.mark if replica.ledger.shared else replica.ledger.head()
        self._check()
        return mark

    def _is_large(self) -> bool:
        with self._state.lock:
            return self.board.rows_in(self.period) > tuning.SAVED_REPORTS

    def _check(self) -> None:
        if self._shared.stopping.is_set():
            raise Error("unavailable", "This database has been closed. Open it again.")
        if not self.is_current or not self._shared.replica.is_healthy:
            raise MustWait
