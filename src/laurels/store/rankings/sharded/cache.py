"""One server's use of the sharded index: its followers, and garbage collection of unused rankings."""

import logging
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from hashlib import blake2s
from typing import cast

import msgspec

from laurels.api.errors import Error
from laurels.index import tuning
from laurels.index.interface import MustWait, Readable
from laurels.index.memory.ranking import Ranking
from laurels.index.valkey.keyspace import Keyspace, Stored
from laurels.index.valkey.shards import unpacked
from laurels.rules.fold import fold_for
from laurels.rules.periods import ALL, Period
from laurels.rules.records import LATEST
from laurels.rules.times import DAY, HOUR
from laurels.store.history.carried_rows import Outdated
from laurels.store.rankings.build import Build, Slice
from laurels.store.rankings.cache import Copy, Rankings, in_use, is_near
from laurels.store.rankings.effects import Watch
from laurels.store.rankings.recount import Recount
from laurels.store.rankings.sharded.effects import trace_from
from laurels.store.rankings.sharded.follower import Follower, Shared, shards_for
from laurels.store.rankings.sharded.prefill import Prefill, fill
from laurels.store.rankings.sharded.slices import built, slices_of
from laurels.store.rankings.spilled import SpilledRanking
from laurels.store.replica import Replica
from laurels.store.state.board import Board
from laurels.store.state.state import State
from laurels.store.upkeep.verification import Audit

_BACKGROUND_THREADS = 16
# A refill holds a slice of its period in this server's memory.
_LARGE_REFILLS = 2
_BETWEEN_SWEEPS = HOUR // 6
_KEPT_UNREAD, _OLD_KEPT_UNREAD = DAY, HOUR
_FOR_EVER = 86_400.0

log = logging.getLogger("laurels")


def _needs_memory(board: Board, period: Period) -> bool:
    """Shards cannot give dense ranks, or put an erased player in the middle of an exact tie."""
    return board.rules.ties == "dense" or bool(board.tie_places(period))


def _about(encoded: bytes) -> tuple[int, Period]:
    return msgspec.json.decode(encoded, type=tuple[int, Period])


class ShardedRankings(Rankings):
    """The shards hold the periods near the present, and a few large old ones. Others are built in memory.

    So are those with dense ranks, since shards cannot count the scores that they have in common.
    """

    def __init__(self, replica: Replica, address: str) -> None:
        super().__init__(replica)
        ledger_name = blake2s(replica.ledger.secret, digest_size=8, person=b"index").hexdigest()
        self._keyspace = Keyspace(address, ledger_name)
        self._shared = Shared(
            replica,
            self._keyspace,
            ThreadPoolExecutor(_BACKGROUND_THREADS, "laurels-refill"),
            threading.Semaphore(_LARGE_REFILLS),
            threading.Event(),
        )
        self._followers: dict[tuple[int, Period], Follower] = {}
        self._prefills: set[Prefill] = set()
        self._old: dict[tuple[int, Period], bool] = {}
        """The old periods in the shards, least recently read first, and whether only strangers read each."""
        self._admitting = {False: threading.Lock(), True: threading.Lock()}
        self._swept_erasure = 0
        self._swept_for: tuple[int, int] | None = None
        self._complaint = ""

    def acquire(
        self, state: State, board: Board, period: Period, for_strangers: bool, quick: bool, needs: int
    ) -> Readable:
        """The period's ranking. For a sharded period, it takes no lock.

        It pins the shards at the state's log position, or at `needs` if that is earlier, or at a later one.
        """
        if not self._is_in_shards(board, period):
            return super().acquire(state, board, period, for_strangers, quick, needs)
        if quick:
            raise MustWait(brief=True)
        with state.lock:
            position, key = min(needs, state.mark.position), (board.number, period)
            if not is_near(period, self._replica.now()):
                if key not in self._old:
                    raise MustWait(partial(self._admit, board, period, for_strangers))
                self._old[key] = self._old.pop(key) and for_strangers
            if key not in self._followers and not board.rows_in(period):
                empty = Ranking(state.players, fold_for(board.rules, period), board.rules.segments)
                empty.arrange()
                empty.position = state.mark.position
                return empty
            follower = self._follower(state, board, period)
            follower.was_read = True
            ranking = follower.at_least(position)
        return ranking or follower.reach(position, tuning.REFILL_PATIENCE_SECONDS)

    def release(self, state: State, ranking: Readable) -> None:
        if ranking.position == LATEST:
            super().release(state, ranking)

    def watch(self, state: State, watch: Watch) -> None:
        super().watch(state, watch)
        for period in watch.periods:
            follower = self._followers.get((watch.board.number, period))
            watch.pins[period] = follower.ranking if follower and follower.board is watch.board else None

    def trace(self, state: State, watch: Watch, period: Period, quick: bool) -> None:
        """The step that writes a commit to the shards finds its effects, if this server takes that step.

        Otherwise they come from this server's last snapshot, the shards as they are, or the ledger.
        """
        board = watch.board
        if not self._is_in_shards(board, period) or state.catalog.boards.get(board.number) is not board:
            return
        if quick:
            raise MustWait(brief=True)
        with watch.turn:
            if period not in watch.pins:  # Another thread has tried.
                return
            last = watch.pins.pop(period)
            with state.lock:
                follower, rows = self._follower(state, board, period), board.rows_in(period)
            with suppress(MustWait):
                if follower.is_alone:
                    follower.reach(watch.through, tuning.REFILL_PATIENCE_SECONDS)
            for snapshot in (lambda: last, follower.as_it_is):
                with suppress(MustWait):
                    if period not in watch.effects and (pin := snapshot()):
                        trace_from(state, watch, period, pin)
            if period not in watch.effects and rows <= tuning.TRACED_ROWS:
                Build(state, board, period).advance(watch.through)

    def slices(self, board: Board, period: Period) -> list[Slice]:
        if _needs_memory(board, period):
            return super().slices(board, period)
        return slices_of(self._replica.state, board, period)

    def copy(self, board: Board, period: Period, attribute: str | None, segment: str) -> Copy:
        """A large period is copied to temporary files."""
        state, ties = self._replica.state, board.rules.ties
        if len(slices := self.slices(board, period)) == 1:
            return super().copy(board, period, attribute, segment)
        with self._replica.write_lock:
            position, revision = state.mark.position, board.revision(period)
        state.folder.mkdir(parents=True, exist_ok=True)
        folder = state.folder.parent  # A rebuild removes the index's own folder.
        copy = SpilledRanking(
            state.players, board.fold_for(period), folder, ties != "first", attribute, segment
        )
        for players in slices:
            copy.add(built(state, board, period, players, position))
        self._check_current(board)
        if revision is not None and revision != board.revision(period):
            raise Outdated  # The slices may differ in whether they show the revision.
        return Copy(cast(Readable, copy), position, revision)

    def periods_to_prebuild(self, board: Board, now: int) -> list[Period]:
        return super().periods_to_prebuild(board, now) if board.rules.ties == "dense" else []

    def periods_to_prefill(self, recount: Recount) -> list[Period]:
        """Those of a busy board that are current or in the shards, if the new rules need other shards."""
        old, new, keyspace = recount.old, recount.board, self._keyspace

        def moves(period: Period) -> bool:
            is_renamed = shards_for(keyspace, old, period).name != shards_for(keyspace, new, period).name
            return is_renamed or old.rules.ties == "dense" or not old.has(period)

        # With `whole_since` not yet known, whatever is filled now would be filled again after the commit.
        if not old.is_busy or new.rules.ties == "dense" or new.compaction.whole_since == LATEST:
            return []
        periods = new.periods_in_use(self._replica.now())
        if not moves(ALL):  # Such as a new window, or a `grace` that changes when the open periods finish.
            return list(filter(moves, periods))
        with self._if_possible():
            for number, period in (_about(each.about) for each in keyspace.stored() if each.about):
                if number == old.number and period.window in new.rules.windows:
                    with suppress(Error):  # The new rules have no such season.
                        periods.append(new.calendar.named(period.window, period.name))
        return list(dict.fromkeys(periods))

    def prefill(self, recount: Recount, periods: list[Period]) -> None:
        """If the index is down, the rules change all the same, and the shards are refilled later."""
        board = recount.board
        with self._replica.state.lock:
            periods = [each for each in periods if board.rows_in(each) and self._is_in_shards(board, each)]
        prefills = [Prefill(self._shared, recount, period) for period in periods]
        self._prefills.update(prefills)
        try:
            with self._if_possible(unless="overflow"):
                fill(prefills, _FOR_EVER)
        finally:
            self._prefills.difference_update(prefills)

    def audit(self, audit: Audit, board: Board, period: Period) -> None:
        (audit.compare_pages if self._is_in_shards(board, period) else audit.compare_trees)(board, period)

    def make_ready(self, board: Board, period: Period) -> None:
        if _needs_memory(board, period):
            return super().make_ready(board, period)
        with self._if_possible():
            self._reach(board, period, tuning.REFILL_PATIENCE_SECONDS, check=True)

    def load(self, board: Board, period: Period) -> None:
        if _needs_memory(board, period):
            return super().load(board, period)
        with self._if_possible():
            self._reach(board, period, _FOR_EVER)

    def keep_up(self, board: Board, quick: bool) -> None:
        """Back-pressure: the ledger takes reports faster than the shards, which would never catch up."""
        now = self._replica.now()
        followers = [each for each in list(self._followers.values()) if each.board is board]
        followers = [each for each in followers if in_use(board, each.period, now)]
        prefills = [each for each in list(self._prefills) if each.board.number == board.number]
        if quick and (followers or prefills):
            raise MustWait
        for follower in (*prefills, *followers):
            follower.wait_for_replay(tuning.REFILL_PATIENCE_SECONDS)
        for follower in followers:
            if follower.ranking:
                self.make_ready(board, follower.period)

    def evict(self) -> None:
        """Evicts cached rankings, and garbage collects the shards.

        The shards are collected after an erasure, after a board is dropped, and every ten minutes.
        """
        super().evict()
        replica = self._replica
        with replica.state.lock:
            self._followers = {key: each for key, each in self._followers.items() if each.is_current}
        catalog = replica.state.catalog
        due_for = replica.now() // _BETWEEN_SWEEPS, catalog.boards_made - len(catalog.boards)
        if due_for != self._swept_for or catalog.last_erasure != self._swept_erasure:
            with self._if_possible():
                self._sweep()
                self._swept_for, self._complaint = due_for, ""

    def check_reachable(self) -> None:
        self._keyspace.ping()

    def rebuilt(self) -> None:
        self._keyspace.start_again()
        for board in list(self._replica.state.named.values()):
            for period in board.busy_periods(self._replica.now()):
                self.load(board, period)

    def close(self) -> None:
        if self._shared.stopping.is_set():
            return
        if self._replica.is_healthy and self._replica.state.catalog.last_erasure != self._swept_erasure:
            self.evict()
        super().close()
        self._shared.stopping.set()
        self._shared.background.shutdown()
        self._keyspace.close()

    def _is_in_shards(self, board: Board, period: Period) -> bool:
        return not _needs_memory(board, period) and (
            is_near(period, self._replica.now()) or len(slices_of(self._replica.state, board, period)) > 1
        )

    def _admit(self, board: Board, period: Period, for_strangers: bool) -> None:
        """Fills the shards with a large old period, in place of the one that was least recently read."""
        replica, key = self._replica, (board.number, period)
        with self._admitting[for_strangers]:
            if key in self._old:
                return
            with replica.state.lock:
                others = [each for each, kind in self._old.items() if kind == for_strangers]
            for number, old in others[: max(0, len(others) + 1 - tuning.OLD_RANKINGS)]:
                with replica.state.lock:
                    self._old.pop((number, old), None)
                    if follower := self._followers.pop((number, old), None):
                        follower.is_evicted = True
                if its_board := replica.state.catalog.boards.get(number):
                    shards_for(self._keyspace, its_board, old).remove()
            try:
                with suppress(MustWait):
                    self._reach(board, period, _FOR_EVER)
            finally:  # Even a part of it takes room.
                with replica.state.lock:
                    self._old.setdefault(key, for_strangers)

    def _follower(self, state: State, board: Board, period: Period) -> Follower:
        """Finds or creates the period's follower, in an LRU cache. Call under the index lock."""
        follower = self._followers.pop((board.number, period), None)
        if follower is None or follower.board is not board or not follower.is_current:
            follower = Follower(self._shared, state, board, period)
        self._followers[board.number, period] = follower
        if len(self._followers) > tuning.FOLLOWED_RANKINGS:
            del self._followers[next(iter(self._followers))]
        return follower

    def _reach(self, board: Board, period: Period, patience: float, *, check: bool = False) -> None:
        state = self._replica.state
        with state.lock:
            if not board.rows_in(period):
                return
            follower = self._follower(state, board, period)
        if check:
            follower.notice_loss()
        follower.reach(state.mark.position, patience)

    def _sweep(self) -> None:
        replica = self._replica
        erasure, found = replica.state.catalog.last_erasure, self._keyspace.stored()
        # Catch up after listing, so that this server knows the board and layout of every listed ranking.
        replica.catch_up()
        self._keyspace.agree_on_layout()
        now, naming, next_boards, is_done = replica.now(), [], self._next_boards(), True
        for stored in found:
            is_clean = not erasure or self._is_past(stored, erasure)
            if wanted := self._wanted(stored, now):
                naming += [] if is_clean else [wanted]
            elif self._is_prefill(stored, next_boards):
                is_done &= is_clean  # Its server is writing it, so check again in the next round.
            else:
                self._keyspace.remove(stored)
        for board, period in naming:
            self._reach(board, period, tuning.REFILL_PATIENCE_SECONDS, check=True)
        if is_done:
            self._swept_erasure = erasure

    def _next_boards(self) -> list[Board]:
        """The boards as they will be after the changes of rules that any server is preparing."""
        state = self._replica.state
        with self._replica.write_lock:
            proposed = [
                (state.catalog.boards.get(each.board), each.rules) for each in state.proposals.values()
            ]
            theirs = [board.successor(rules, LATEST) for board, rules in proposed if board]
            return theirs + [recount.board for recount in list(state.recounts.values())]

    def _is_prefill(self, stored: Stored, next_boards: list[Board]) -> bool:
        if stored.about is None:
            return False
        number, period = _about(stored.about)
        boards = (board for board in next_boards if board.number == number)
        return any(shards_for(self._keyspace, board, period).name == stored.name for board in boards)

    def _is_past(self, stored: Stored, position: int) -> bool:
        stamps = list(map(unpacked, stored.stamps))
        is_later = bool(stamps) and min(stamp.position for stamp in stamps) >= position
        return is_later and all(map(self._replica.ledger.holds, {stamp.seen for stamp in stamps}))

    def _wanted(self, stored: Stored, now: int) -> tuple[Board, Period] | None:
        """The board and period of a stored ranking, or None if it should be deleted.

        It is deleted if its board was dropped, its rules changed, its period is old, or it has long been
        unread.
        """
        if stored.about is None:
            return None
        number, period = _about(stored.about)
        board = self._replica.state.catalog.boards.get(number)
        if not (
            board and board.has(period) and shards_for(self._keyspace, board, period).name == stored.name
        ):
            return None
        # A period with no rows had its reports undone by a restore.
        if not self._is_in_shards(board, period) or not board.rows_in(period):
            return None
        kept = _KEPT_UNREAD if is_near(period, now) else _OLD_KEPT_UNREAD
        if (follower := self._followers.get((number, period))) and follower.was_read:
            self._keyspace.note_read(stored, now)
            follower.was_read = False
        elif not in_use(board, period, now) and now - max(stored.read, min(now, period.ends)) > kept:
            with self._replica.state.lock:
                self._old.pop((number, period), None)
            return None
        return board, period

    @contextmanager
    def _if_possible(self, *, unless: str = "") -> Iterator[None]:
        """Logs and suppresses errors, for background work that is retried later."""
        try:
            yield
        except MustWait:
            pass
        except Error as error:
            if error.code == unless:
                raise
            if error.detail != self._complaint:
                log.warning("%s", error.detail)
            self._complaint = error.detail
