"""A server's side of the sharded index: its followers, and the sweep of what no one needs."""

import logging
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from hashlib import blake2s

import msgspec

from laurels.api.errors import Error
from laurels.engine.board import Board
from laurels.engine.core import Core
from laurels.engine.rankings import Rankings, in_use, is_near
from laurels.engine.sharded.follower import Follower, Shared, shards_for
from laurels.engine.state import State
from laurels.index import tuning
from laurels.index.interface import Readable, Unpinned
from laurels.index.memory.ranking import Ranking
from laurels.index.valkey.keyspace import Keyspace, Stored
from laurels.index.valkey.shards import unpacked
from laurels.rules.fold import fold_for
from laurels.rules.periods import Period
from laurels.rules.times import DAY, HOUR

_BACKGROUND_THREADS = 16
# A refill holds its whole period in this server's memory.
_LARGE_REFILLS = 2
_BETWEEN_SWEEPS = HOUR // 6
_KEPT_UNREAD = DAY
_FOR_EVER = 86_400.0

log = logging.getLogger("laurels")


class ShardedRankings(Rankings):
    """The shards hold only the periods near the present, which bounds them. Others are built in memory."""

    def __init__(self, core: Core, address: str) -> None:
        super().__init__(core)
        ledger_name = blake2s(core.ledger.secret, digest_size=8, person=b"index").hexdigest()
        self._keyspace = Keyspace(address, ledger_name)
        self._shared = Shared(
            core,
            self._keyspace,
            ThreadPoolExecutor(_BACKGROUND_THREADS, "laurels-refill"),
            threading.Semaphore(_LARGE_REFILLS),
            threading.Event(),
        )
        self._followers: dict[tuple[int, Period], Follower] = {}
        self._swept_erasure = 0
        self._swept_for: tuple[int, int] | None = None
        self._complaint = ""
        core.state.sharded = self.pinned

    def pinned(self, state: State, board: Board, period: Period) -> tuple[Readable, int] | None:
        """The period as the state has it or later, and its position. Call under the index lock."""
        if not is_near(period, self._core.now_micros()):
            return None
        position = state.mark.position
        if (board.number, period) not in self._followers and not board.rows_in(period):
            empty = Ranking(state.players, fold_for(board.rules, period), board.rules.segments)
            empty.arrange()
            return empty, position
        follower = self._follower(state, board, period)
        follower.was_read = True
        ranking = follower.at_least(position) or state.players.without_lock(
            follower.reach, position, tuning.REFILL_PATIENCE_SECONDS
        )
        return ranking, ranking.position

    def make_ready(self, board: Board, period: Period) -> None:
        with self._if_possible():
            self._reach(board, period, tuning.REFILL_PATIENCE_SECONDS, check=True)

    def load(self, board: Board, period: Period) -> None:
        with self._if_possible():
            self._reach(board, period, _FOR_EVER)

    def keep_up(self, board: Board) -> None:
        now = self._core.now_micros()
        for follower in list(self._followers.values()):
            if follower.board is board and follower.ranking and in_use(board, follower.period, now):
                self.make_ready(board, follower.period)

    def evict(self) -> None:
        """Sweeps after an erasure, after a board is dropped, and now and then."""
        super().evict()
        core = self._core
        with core.state.lock:
            self._followers = {key: each for key, each in self._followers.items() if each.is_current}
        facts = core.state.facts
        due_for = core.now_micros() // _BETWEEN_SWEEPS, facts.boards_made - len(facts.boards)
        if due_for != self._swept_for or facts.last_erasure != self._swept_erasure:
            with self._if_possible():
                self._sweep()
                self._swept_for, self._complaint = due_for, ""

    def rebuilt(self) -> None:
        self._keyspace.start_again()
        for board in list(self._core.state.named.values()):
            for period in board.busy_periods(self._core.now_micros()):
                self.load(board, period)

    def close(self) -> None:
        if self._shared.stopping.is_set():
            return
        if self._core.sound and self._core.state.facts.last_erasure != self._swept_erasure:
            self.evict()
        super().close()
        self._shared.stopping.set()
        self._shared.background.shutdown()
        self._keyspace.close()

    def _follower(self, state: State, board: Board, period: Period) -> Follower:
        """Call under the index lock. The followers are in the order of their last use."""
        follower = self._followers.pop((board.number, period), None)
        if follower is None or follower.board is not board or not follower.is_current:
            follower = Follower(self._shared, state, board, period)
        self._followers[board.number, period] = follower
        if len(self._followers) > tuning.FOLLOWED_RANKINGS:
            del self._followers[next(iter(self._followers))]
        return follower

    def _reach(self, board: Board, period: Period, patience: float, *, check: bool = False) -> None:
        state = self._core.state
        with state.lock:
            if not board.rows_in(period):
                return
            follower = self._follower(state, board, period)
        if check:
            follower.notice_loss()
        follower.reach(state.mark.position, patience)

    def _sweep(self) -> None:
        core = self._core
        erasure, found = core.state.facts.last_erasure, self._keyspace.stored()
        # After the listing, so that every ranking in it is of a board and a layout that are known here.
        core.reach_head()
        self._keyspace.agree_on_layout()
        now, naming = core.now_micros(), []
        for stored in found:
            if (wanted := self._wanted(stored, now)) is None:
                self._keyspace.remove(stored)
            elif erasure and not self._is_past(stored, erasure):
                naming.append(wanted)
        for board, period in naming:
            self._reach(board, period, tuning.REFILL_PATIENCE_SECONDS, check=True)
        self._swept_erasure = erasure

    def _is_past(self, stored: Stored, position: int) -> bool:
        stamps = list(map(unpacked, stored.stamps))
        is_later = bool(stamps) and min(stamp.position for stamp in stamps) >= position
        return is_later and all(map(self._core.ledger.holds, {stamp.seen for stamp in stamps}))

    def _wanted(self, stored: Stored, now: int) -> tuple[Board, Period] | None:
        """What the ranking is; or None if it is of a dropped board, of old rules, old or long unread."""
        if stored.about is None:
            return None
        number, period = msgspec.json.decode(stored.about, type=tuple[int, Period])
        board = self._core.state.facts.boards.get(number)
        if not (
            board and board.has(period) and shards_for(self._keyspace, board, period).name == stored.name
        ):
            return None
        # If it has no rows, its reports were in a history that a restore has undone.
        if not is_near(period, now) or not board.rows_in(period):
            return None
        if (follower := self._followers.get((number, period))) and follower.was_read:
            self._keyspace.note_read(stored, now)
            follower.was_read = False
        elif not in_use(board, period, now) and now - max(stored.read, min(now, period.ends)) > _KEPT_UNREAD:
            return None
        return board, period

    @contextmanager
    def _if_possible(self) -> Iterator[None]:
        """For work that no answer waits on, and that is tried again later."""
        try:
            yield
        except Unpinned:
            pass
        except Error as error:
            if error.detail != self._complaint:
                log.warning("%s", error.detail)
            self._complaint = error.detail
