"""Getting a period's ranking: from its file if that is sound, and from the log for the rest.

Restarts, finished periods, new windows, recounts, imports and exports all use `Build`.
"""

import itertools
import threading
from collections.abc import Iterator
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np
from msgspec import Struct
from xxhash import xxh3_128_hexdigest

from laurels.engine.board import Board
from laurels.engine.core import Core
from laurels.engine.state import State
from laurels.index import files, tuning
from laurels.index.arrays import release_freed_memory
from laurels.index.memory.ranking import Ranking
from laurels.ledger.interface import WouldBlock
from laurels.rules.fold import fold_for
from laurels.rules.periods import Period, rolling_days
from laurels.rules.records import Mark
from laurels.rules.times import DAY

# A correction's day was worked out under the calendar of its time, which can differ by this much.
_CALENDAR_SLACK_DAYS = 3
_FOLDED_AT_ONCE = 8192
_REFOLDED_AT_ONCE = 256

_uses = itertools.count(1)


class NotReady(WouldBlock):
    """A ranking must be loaded, or follow many changes to players, before it can answer."""

    def __init__(self, board: Board, period: Period) -> None:
        self.board = board
        self.period = period


class _Saved(Struct):
    mark: Mark
    period: Period
    dense: bool


def ready(board: Board, period: Period) -> Ranking:
    """Call under the index lock."""
    ranking = board.rankings.get(period)
    if ranking is None:
        raise NotReady(board, period)
    if behind := ranking.changes_behind:
        if behind > tuning.STEP:
            raise NotReady(board, period)
        ranking.follow_players()
    ranking.last_used = next(_uses)
    return ranking


def in_use(board: Board, period: Period, now: int) -> bool:
    """Whether it is open, and is current or will be within a day."""
    current_from = period.ends - 2 * DAY if rolling_days(period.window) else period.starts
    return current_from <= now + DAY and period.ends > board.cutoff_at(now)


def _path(state: State, board: Board, period: Period) -> Path:
    name = xxh3_128_hexdigest(f"{period.window}/{period.name}".encode())
    return state.saved_in / "rankings" / str(board.number) / f"{name}.ranking"


def saved_periods(state: State, board: Board) -> Iterator[Period]:
    for path in state.saved_in.glob(f"rankings/{board.number}/*.ranking"):
        if (saved := files.load(path, _Saved)) and board.has(saved[0].period):
            yield saved[0].period


def save(state: State, board: Board, period: Period, ranking: Ranking, mark: Mark) -> None:
    """`ranking` holds the log through `mark`, and no other thread can change it."""
    if ranking.unsaved >= tuning.SAVED_REPORTS and ranking.members.count:
        files.save(
            _path(state, board, period), _Saved(mark, period, ranking.members.dense), ranking.to_save()
        )
        ranking.unsaved = 0


class Build:
    """A ranking that only its builder can see, so that making it holds no lock."""

    def __init__(self, state: State, board: Board, period: Period) -> None:
        self._state, self._board, self._period = state, board, period
        self.ranking = Ranking(state.players, fold_for(board.rules, period), board.rules.segments)
        self.position = 0
        if saved := files.load(_path(state, board, period), _Saved):
            header, arrays = saved
            in_date = board.counted_since <= header.mark.position <= state.mark.position
            if in_date and header.period == period and state.ledger.holds(header.mark):
                self.ranking.restore(arrays, header.dense)
                self.position = header.mark.position

    def advance(self, through: int) -> None:
        """Fold the log up to a position that the state has reached, and leave the ranking in order."""
        state, board, period, ranking = self._state, self._board, self._period, self.ranking
        with state.lock:
            spans = board.tally.spans(period, self.position, through)
            recent = itertools.takewhile(
                lambda each: each.position > self.position, reversed(board.corrections)
            )
            near = range(period.first_day - _CALENDAR_SLACK_DAYS, period.last_day + _CALENDAR_SLACK_DAYS + 1)
            # From the start of the log, reports are read with their verdicts and need no correcting.
            refold = {each.player for each in recent if each.day in near} if self.position else set()
        folded = 0
        for reports in itertools.chain.from_iterable(state.history.scan(board, *span) for span in spans):
            folded += len(reports)
            if folded > max(tuning.STEP, ranking.members.count // 8):
                ranking.orders = {}  # Sorting afresh is now quicker than moving each.
            step = tuning.STEP if ranking.orders else _FOLDED_AT_ONCE
            for start in range(0, len(reports), step):
                refold.update(state.fold(board, ranking, reports[start : start + step]).tolist())
        players = np.array(sorted(refold), np.int64)
        for start in range(0, len(players), _REFOLDED_AT_ONCE):
            some = players[start : start + _REFOLDED_AT_ONCE]
            ranking.refold(some, state.history.of_players(board, some, through))
        if not ranking.orders:
            ranking.arrange()
        ranking.follow_players()
        self.position = through


class Rankings:
    """Keeps open periods in memory, and a bounded number of others."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._turns: WeakValueDictionary[tuple[int, Period], threading.Lock] = WeakValueDictionary()
        self._loads = 0

    def make_ready(self, board: Board, period: Period) -> None:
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
                self.load(board, period)

    def load(self, board: Board, period: Period) -> None:
        """Build it aside, and put it in the place of any that is in memory."""
        core, state = self._core, self._core.state
        if state.facts.boards.get(board.number) is not board:
            return
        build = Build(state, board, period)
        build.advance(state.mark.position)
        if build.ranking.should_be_dense:
            build.ranking.arrange()
        with core.caught_up(lambda through: build.advance(min(through, state.mark.position))), state.lock:
            build.ranking.last_used = next(_uses)
            board.rankings[period] = build.ranking
        self._loads += 1
        # Counting what is in memory takes a pass over every board, so a run of small loads shares one.
        if build.ranking.members.count >= tuning.SAVED_REPORTS or self._loads * 16 > tuning.CACHED_RANKINGS:
            self.evict()
            release_freed_memory()

    def keep_up(self, board: Board) -> None:
        """Called between an import's commits. A ranking in memory has already folded each."""

    def rebuilt(self) -> None:
        """Called once a rebuilt state is in place. It brings its own rankings in memory."""

    def close(self) -> None:
        """Called once housekeeping has stopped."""

    def private(self, board: Board, period: Period) -> tuple[Ranking, Mark]:
        """A copy that stays as the period was at this instant."""
        state = self._core.state
        build = Build(state, board, period)
        with self._core.write_lock:
            mark = state.mark
        build.advance(mark.position)
        return build.ranking, mark

    def loaded(self) -> Iterator[tuple[Board, Period, Ranking]]:
        for board in list(self._core.state.facts.boards.values()):
            for period, ranking in list(board.rankings.items()):
                yield board, period, ranking

    def evict(self) -> None:
        """Let go of the least recently read, of those that take no reports now or tomorrow."""
        core, self._loads = self._core, 0
        state, now = core.state, core.now_micros()
        idle = [
            (board, period, ranking)
            for board, period, ranking in self.loaded()
            if not in_use(board, period, now)
        ]
        idle.sort(key=lambda each: -each[2].last_used)
        members = itertools.accumulate(ranking.members.count for _, _, ranking in idle)
        for place, ((board, period, ranking), kept) in enumerate(zip(idle, list(members), strict=True)):
            if place and (place >= tuning.CACHED_RANKINGS or kept > tuning.CACHED_MEMBERS):
                with core.write_lock, state.lock:
                    mark, is_current = state.mark, state.facts.boards.get(board.number) is board
                    is_ours = board.rankings.pop(period, None) is ranking
                if is_ours and is_current and core.sound and state.folder == state.saved_in:
                    save(state, board, period, ranking, mark)
