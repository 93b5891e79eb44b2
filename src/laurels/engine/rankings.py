"""Which rankings are in memory."""

import itertools
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from weakref import WeakValueDictionary

from laurels.engine import ranking_files
from laurels.engine.board import Board
from laurels.engine.building import Build
from laurels.engine.compaction import Outdated
from laurels.engine.core import Core
from laurels.index import tuning
from laurels.index.arrays import release_freed_memory
from laurels.index.memory.ranking import Ranking
from laurels.ledger.interface import WouldBlock
from laurels.rules.periods import Period, rolling_days
from laurels.rules.records import Mark
from laurels.rules.times import DAY, HOUR

_uses = itertools.count(1)


class NotReady(WouldBlock):
    """A ranking must be loaded, or follow many changes to players, before it can answer."""

    def __init__(self, board: Board, period: Period, for_strangers: bool) -> None:
        self.board = board
        self.period = period
        self.for_strangers = for_strangers


def ready(board: Board, period: Period, for_strangers: bool = False) -> Ranking:
    """Call under the index lock."""
    ranking = board.rankings.get(period)
    if ranking is None:
        raise NotReady(board, period, for_strangers)
    if behind := ranking.changes_behind:
        if behind > tuning.STEP:
            raise NotReady(board, period, for_strangers)
        ranking.follow_players()
    ranking.last_used = next(_uses)
    ranking.for_strangers &= for_strangers
    return ranking


def is_near(period: Period, now: int) -> bool:
    """Whether it is the current or the previous period, give or take a day. A window has only a few."""
    length = DAY if rolling_days(period.window) else period.ends - period.starts
    current_from = period.ends - 2 * DAY if rolling_days(period.window) else period.starts
    return current_from <= now + DAY and period.ends + length + DAY > now


def in_use(board: Board, period: Period, now: int) -> bool:
    return is_near(period, now) and _is_open(board, period, now)


def _is_open(board: Board, period: Period, now: int) -> bool:
    return period.ends > board.cutoff_at(now)


class Rankings:
    """Keeps current periods in memory, and others within a bound for as long as they are read."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._turns: WeakValueDictionary[tuple[int, Period], threading.Lock] = WeakValueDictionary()
        self._loads = 0
        self._hour = 0
        self._first_uses = (0, 0)  # of the hour before this one, and of this one

    def make_ready(self, board: Board, period: Period) -> None:
        """Prepare a current period, wherever those are kept."""
        self.bring_in(board, period)

    def load(self, board: Board, period: Period) -> None:
        """Build a current period afresh."""
        self._build(board, period)

    def bring_in(self, board: Board, period: Period, for_strangers: bool = False) -> None:
        """Of several threads that need the same ranking, one builds it and the others wait."""
        state = self._core.state
        with state.lock:
            turn = self._turns.setdefault((board.number, period), threading.Lock())
        with turn:
            ranking = board.rankings.get(period)
            while ranking and ranking.changes_behind and ranking.can_list_changes:
                with state.lock:
                    if board.rankings.get(period) is not ranking:
                        break
                    ranking.follow_players(tuning.STEP)
            ranking = board.rankings.get(period)
            if ranking is None or not ranking.can_list_changes:
                with suppress(Outdated):  # Whoever needs it asks again, of the board as it is now.
                    self._build(board, period, for_strangers)

    def _build(self, board: Board, period: Period, for_strangers: bool = False) -> None:
        """Build it aside, and put it in the place of any that is in memory."""
        core, state = self._core, self._core.state
        if state.facts.boards.get(board.number) is not board:
            return
        build = Build(state, board, period)
        build.advance(state.mark.position)
        if build.ranking.should_be_dense:
            build.ranking.arrange()
        with core.caught_up(lambda through: build.advance(min(through, state.mark.position))), state.lock:
            build.ranking.last_used, build.ranking.for_strangers = next(_uses), for_strangers
            board.rankings[period] = build.ranking
        self._loads += 1
        # Counting what is in memory takes a pass over every board, so a run of small loads shares one.
        is_due = self._loads * 16 > max(tuning.CACHED_RANKINGS, len(state.facts.boards))
        is_due |= (
            for_strangers and _is_open(board, period, now := core.now_micros()) and not is_near(period, now)
        )
        if is_due or build.ranking.members.count >= tuning.SAVED_REPORTS:
            self._trim()
            release_freed_memory()

    def keep_up(self, board: Board) -> None:
        """Called between an import's commits. A ranking in memory has already folded each."""

    def rebuilt(self) -> None:
        """Called once a rebuilt state is in place. It brings its own rankings in memory."""

    def close(self) -> None:
        """Called once housekeeping has stopped."""
        self._trim_files()

    def private(self, board: Board, period: Period) -> tuple[Ranking, Mark]:
        """A copy that stays as the period was at one instant. Raises Outdated if the board has changed."""
        core, state = self._core, self._core.state
        build = Build(state, board, period)
        with core.caught_up(lambda through: build.advance(min(through, state.mark.position))):
            mark = state.mark
        core.reach_head()  # If any server has deleted the board, its reports may have been read as empty.
        if core.state.facts.boards.get(board.number) is not board:
            raise Outdated
        return build.ranking, mark

    def loaded(self) -> Iterator[tuple[Board, Period, Ranking]]:
        for board in list(self._core.state.facts.boards.values()):
            for period, ranking in list(board.rankings.items()):
                yield board, period, ranking

    def evict(self) -> None:
        """Called by housekeeping."""
        self._trim()

    def _trim(self) -> None:
        """Let go of the least recently read, of those that are not in use."""
        core, self._loads = self._core, 0
        state, now = core.state, core.now_micros()
        if files_are_due := self._hour != now // HOUR:
            self._hour, self._first_uses = now // HOUR, (self._first_uses[1], next(_uses))
        for board, period, ranking in list(self._surplus(now)):
            with core.write_lock, state.lock:
                mark, is_current = state.mark, state.facts.boards.get(board.number) is board
                is_ours = board.rankings.pop(period, None) is ranking
            if is_ours and is_current and core.sound and state.folder == state.saved_in:
                ranking_files.save(state, board, period, ranking, mark)
                files_are_due |= not ranking.for_strangers and board.is_busy
        if files_are_due:
            self._trim_files()

    def _surplus(self, now: int) -> Iterator[tuple[Board, Period, Ranking]]:
        """Strangers' rankings are counted apart, so that they never push out those that keys read."""
        counts, sizes, open_by_board = Counter[bool](), Counter[bool](), Counter[int]()
        for board, period, ranking in sorted(self.loaded(), key=lambda each: -each[2].last_used):
            if ranking.for_strangers and is_near(period, now):
                ranking.for_strangers = False
            if in_use(board, period, now):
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
        state, now = self._core.state, self._core.now_micros()
        if state.folder == state.saved_in:
            busy = [
                (board, period) for board in list(state.named.values()) for period in board.busy_periods(now)
            ]
            ranking_files.trim(state, [*busy, *((board, period) for board, period, _ in self.loaded())])
