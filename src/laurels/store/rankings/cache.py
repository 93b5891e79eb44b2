"""The in-memory cache of rankings, and how a read acquires one."""

import itertools
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary

from laurels.index import tuning
from laurels.index.arrays import release_freed_memory
from laurels.index.interface import MustWait, Readable
from laurels.index.memory.ranking import Ranking
from laurels.rules.periods import Period, rolling_days
from laurels.rules.records import Records
from laurels.rules.times import DAY, HOUR
from laurels.store.history.carried_rows import Outdated
from laurels.store.rankings import rank_files, saved_files
from laurels.store.rankings.build import EVERYONE, Build, Slice
from laurels.store.rankings.effects import Watch
from laurels.store.replica import Replica
from laurels.store.state.board import Board
from laurels.store.state.state import State

if TYPE_CHECKING:
    from laurels.store.rankings.recount import Recount
    from laurels.store.upkeep.verification import Audit

_EVICTED_AT_ONCE = 128
_uses = itertools.count(1)


def is_near(period: Period, now: int) -> bool:
    """Whether the period is the current or the previous one of its window, give or take a day."""
    length = DAY if rolling_days(period.window) else period.ends - period.starts
    current_from = period.ends - 2 * DAY if rolling_days(period.window) else period.starts
    return current_from <= now + DAY and period.ends + length + DAY > now


def in_use(board: Board, period: Period, now: int) -> bool:
    return is_near(period, now) and _is_open(board, period, now)


def _is_open(board: Board, period: Period, now: int) -> bool:
    return period.ends > board.cutoff_at(now)


class Copy(NamedTuple):
    ranking: Readable
    position: int  # in the log
    revision: int | None


class Rankings:
    """Keeps the current periods of busy boards in memory. Other rankings are in bounded LRU caches."""

    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self._turns: WeakValueDictionary[tuple[int, Period], threading.Lock] = WeakValueDictionary()
        self._versions_seen = WeakKeyDictionary[Ranking, tuple[bytes, bool]]()  # with whether it has a file
        self._loads = 0
        self._hour = 0
        self._first_uses = (0, 0)  # the use counter at the start of the last hour, and of this one

    def acquire(
        self, state: State, board: Board, period: Period, for_strangers: bool, quick: bool, needs: int
    ) -> Readable:
        """Returns the period's ranking, which does not change until `release`. May raise MustWait."""
        state.lock.acquire()
        try:
            if state.catalog.boards.get(board.number) is not board:
                raise MustWait
            ranking = board.rankings.get(period)
            if ranking is None or (behind := ranking.changes_behind) > tuning.STEP:
                raise MustWait(partial(self._bring_in, board, period, for_strangers))
            if behind:
                ranking.follow_players()
        except BaseException:
            state.lock.release()
            raise
        ranking.last_used = next(_uses)
        ranking.for_strangers &= for_strangers
        return ranking

    def release(self, state: State, ranking: Readable) -> None:
        state.lock.release()

    def watch(self, state: State, watch: Watch) -> None:
        """Called between a commit and applying it, which finds the effects on the rankings in memory."""
        if not watch.board.rankings.keys() >= watch.periods:
            with state.lock:
                watch.board.watches[watch.after] = watch

    def trace(self, state: State, watch: Watch, period: Period, quick: bool) -> None:
        """See `Reader.trace`. Nothing is needed in memory, where loading a ranking finds the effects."""

    def make_ready(self, board: Board, period: Period) -> None:
        """Prepares a current period for reads."""
        self._bring_in(board, period)

    def load(self, board: Board, period: Period) -> None:
        """Like `make_ready`, but with no timeout. It also rebuilds a grown ranking in its dense layout."""
        if period not in board.rankings or board.rankings[period].should_be_dense:
            self._build(board, period)

    def periods_to_prebuild(self, board: Board, now: int) -> list[Period]:
        """The periods to build in memory before a recounted or rebuilt board replaces the old one."""
        return board.periods_in_use(now)

    def periods_to_prefill(self, recount: "Recount") -> list[Period]:
        """The periods that one server prepares for all the others before a change of rules. Here, none."""
        return []

    def prefill(self, recount: "Recount", periods: list[Period]) -> None:
        """Called with those periods, just before the new rules are committed."""

    def slices(self, board: Board, period: Period) -> list[Slice]:
        """The parts in which a long job should build the period, one at a time."""
        return [EVERYONE]

    def audit(self, audit: "Audit", board: Board, period: Period) -> None:
        audit.compare_trees(board, period)

    def _bring_in(self, board: Board, period: Period, for_strangers: bool = False) -> None:
        """Loads or updates a ranking. If several threads need the same one, one works and the others wait."""
        state = self._replica.state
        with self._turn_for(state, board, period):
            ranking = board.rankings.get(period)
            while ranking and ranking.changes_behind and ranking.can_list_changes:
                with state.lock:
                    if board.rankings.get(period) is not ranking:
                        break
                    ranking.follow_players(tuning.STEP)
            ranking = board.rankings.get(period)
            if ranking is None or not ranking.can_list_changes:
                with suppress(Outdated):  # The caller retries with the current version of the board.
                    self._build(board, period, for_strangers)

    def _turn_for(self, state: State, board: Board, period: Period) -> threading.Lock:
        with state.lock:
            return self._turns.setdefault((board.number, period), threading.Lock())

    def _build(self, board: Board, period: Period, for_strangers: bool = False) -> None:
        """Builds the ranking without a lock, then swaps it into the cache."""
        replica, state = self._replica, self._replica.state
        if state.catalog.boards.get(board.number) is not board:
            return
        build = Build(state, board, period)
        build.advance(state.mark.position)
        if build.ranking.should_be_dense:
            build.ranking.arrange()
        with replica.caught_up(lambda through: build.advance(min(through, state.mark.position))), state.lock:
            build.ranking.last_used, build.ranking.for_strangers = next(_uses), for_strangers
            board.rankings[period] = build.ranking
        self._loads += 1
        # Measuring the cache takes a pass over every board, so do it only once for several small loads.
        is_due = self._loads * 16 > max(tuning.CACHED_RANKINGS, len(state.catalog.boards))
        is_due |= for_strangers and _is_open(board, period, now := replica.now()) and not is_near(period, now)
        if is_due or build.ranking.members.count >= tuning.SAVED_REPORTS:
            self._trim()
            release_freed_memory()

    def keep_up(self, board: Board, quick: bool) -> None:
        """Called after each commit of an import or a batch. Rankings in memory are already up to date."""

    def check_reachable(self) -> None:
        """Raises `unavailable` if rankings cannot be read. Those in memory always can."""

    def rebuilt(self) -> None:
        """Called after a rebuild. The new state already has its in-memory rankings, so it does nothing."""

    def close(self) -> None:
        """Called once housekeeping has stopped."""
        self._trim_files()

    def copy(self, board: Board, period: Period, attribute: str | None, segment: str) -> Copy:
        """Returns a private copy of a ranking, and its log position. Raises Outdated if the board changed.

        Only the pages of the given scope may be read from it.
        """
        replica, state = self._replica, self._replica.state
        build = Build(state, board, period)
        with replica.caught_up(lambda through: build.advance(min(through, state.mark.position))):
            copy = Copy(build.ranking, state.mark.position, board.revision(period))
        self._check_current(board)
        return copy

    def _check_current(self, board: Board) -> None:
        self._replica.catch_up()  # If another server deleted the board, a build may have read purged entries.
        if self._replica.state.catalog.boards.get(board.number) is not board:
            raise Outdated

    def rank_from_file(self, state: State, board: Board, period: Period, player: int) -> rank_files.Ranked:
        """A rank in a finished period. If its file must be written first, the ranking is not kept."""
        if found := rank_files.look_up(state, board, period, player):
            return found
        with self._turn_for(state, board, period):
            if found := rank_files.look_up(state, board, period, player):
                return found
            version, copy = rank_files.version_of(board, period), self.copy(board, period, None, "")
            scope = copy.ranking.scope(board.rules.ties != "first", None, "")
            if version == rank_files.version_of(board, period) and self._replica.state is state:
                rank_files.save(state, board, period, version, scope.page)
        return rank_files.look_up(state, board, period, player) or rank_files.scanned(scope, player)

    def save_finished_ranks(self, board: Board, check_running: Callable[[], None]) -> None:
        """Called by housekeeping. It writes the files of the finished periods that are in memory anyway."""
        state = self._replica.state

        def page(period: Period, ranking: Ranking, version: bytes, position: int, limit: int) -> Records:
            check_running()
            with state.lock:
                is_current = (
                    state.catalog.boards.get(board.number) is board and board.rankings.get(period) is ranking
                )
                is_same = (
                    board.number not in state.revising and rank_files.version_of(board, period) == version
                )
                if not (is_current and is_same) or ranking.changes_behind > tuning.STEP:
                    raise MustWait
                if ranking.changes_behind:
                    ranking.follow_players()
                return ranking.scope(board.rules.ties != "first").page(position, limit)

        for period, ranking in list(board.rankings.items()):
            if ranking.for_strangers or not rank_files.is_worth_a_file(state, board, period):
                continue
            version = rank_files.version_of(board, period)
            seen, is_done = self._versions_seen.get(ranking, (version, False))
            if seen != version:  # A period that is being revised waits for a round without a change.
                self._versions_seen[ranking] = version, False
            elif not is_done:
                with suppress(MustWait):
                    if not rank_files.is_saved(state, board, period):
                        self._bring_in(board, period)
                        rank_files.save(
                            state, board, period, version, partial(page, period, ranking, version)
                        )
                    self._versions_seen[ranking] = version, True

    def loaded(self) -> Iterator[tuple[Board, Period, Ranking]]:
        for board in list(self._replica.state.catalog.boards.values()):
            for period, ranking in list(board.rankings.items()):
                yield board, period, ranking

    def evict(self) -> None:
        """Called by housekeeping."""
        self._trim()

    def _trim(self) -> None:
        """Evicts the least recently read rankings, except those of busy boards' current periods."""
        replica, self._loads = self._replica, 0
        state, now = replica.state, replica.now()
        if files_are_due := self._hour != now // HOUR:
            self._hour, self._first_uses = now // HOUR, (self._first_uses[1], next(_uses))
        surplus = list(self._surplus(now))
        while surplus:  # Freeing them all at once would stall the other threads.
            some, evicted = surplus[-_EVICTED_AT_ONCE:], []
            del surplus[-_EVICTED_AT_ONCE:]
            with replica.write_lock, state.lock:
                mark = state.mark
                for board, period, ranking in some:
                    is_ours = board.rankings.pop(period, None) is ranking
                    if is_ours and state.catalog.boards.get(board.number) is board:
                        evicted.append((board, period, ranking))
            for board, period, ranking in (
                evicted if replica.is_healthy and state.folder == state.saved_in else ()
            ):
                saved_files.save(state, board, period, ranking, mark)
                files_are_due |= not ranking.for_strangers and board.is_busy
        if files_are_due:
            self._trim_files()

    def _surplus(self, now: int) -> Iterator[tuple[Board, Period, Ranking]]:
        """The rankings to evict.

        Rankings loaded for strangers (callers with no API key) have their own quota, so they cannot evict the
        others.
        """
        counts, sizes, open_by_board = Counter[bool](), Counter[bool](), Counter[int]()
        small = itertools.count()
        for board, period, ranking in sorted(self.loaded(), key=lambda each: -each[2].last_used):
            if ranking.for_strangers and is_near(period, now):
                ranking.for_strangers = False
            if in_use(board, period, now):
                if not board.is_busy and next(small) >= tuning.SMALL_RANKINGS:
                    yield board, period, ranking
                continue
            kind = ranking.for_strangers
            size, slows_writes = sizes[kind] + ranking.nbytes, kind and _is_open(board, period, now)
            has_room = (
                counts[kind] < tuning.CACHED_RANKINGS
                and size <= (tuning.STRANGERS_BYTES if kind else tuning.CACHED_BYTES)
                and not (slows_writes and open_by_board[board.number] >= tuning.STRANGERS_OPEN_RANKINGS)
            )
            if ranking.last_used < self._first_uses[0] or (counts[kind] and not has_room):
                yield board, period, ranking
            else:
                counts[kind], sizes[kind] = counts[kind] + 1, size
                open_by_board[board.number] += slows_writes

    def _trim_files(self) -> None:
        state, now = self._replica.state, self._replica.now()
        if state.folder == state.saved_in:
            busy = [
                (board, period) for board in list(state.named.values()) for period in board.busy_periods(now)
            ]
            saved_files.trim(state, [*busy, *((board, period) for board, period, _ in self.loaded())])
            for board in list(state.named.values()):
                if board.compaction.position:
                    rank_files.trim(state, board)
