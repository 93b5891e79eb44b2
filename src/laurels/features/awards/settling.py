"""Settling one period.

Its standings are read with no lock held. The awards are then stored in small commits, and the last one logs
the Settled event that publishes them. Each commit checks that nothing has changed meanwhile. A crash leaves
only unpublished chunks, which are deleted once the period has settled.
"""

import time
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

import numpy as np

from laurels.api.boards import League
from laurels.api.errors import Error
from laurels.api.values import encode_json
from laurels.features.awards.chunks import CHUNK_BITS, Winners
from laurels.features.awards.events import AwardChunks, Prize, Settled, Settling, SettlingDelayed
from laurels.features.awards.held import players_with_held_reports
from laurels.features.awards.standings import Overtaken, check_current, winners_in_groups, winners_of
from laurels.features.awards.state import AwardState, Book, Pending, period_named
from laurels.features.imports.jobs import ImportJobs
from laurels.rules.periods import Period
from laurels.rules.records import EARLIEST, LATEST, Numbers
from laurels.rules.rewards import has_rewards
from laurels.rules.times import SECOND
from laurels.store import Board, Item, LeagueView, MustWait, Reader, Store, Transaction, events

# About 250 kB, so that other writers wait only a few milliseconds.
CHUNKS_A_COMMIT = 32
# Retaking the write lock at once would starve the commits that wait for it.
_BETWEEN_COMMITS_SECONDS = 0.001
_TRIES = 10


class Outcome(NamedTuple):
    """`obstacle` says why nothing settled, if it could not."""

    awards: int = 0
    groups_waiting: int = 0
    obstacle: str = ""
    is_left_to_another: bool = False


def due_time(board: Board, period: Period) -> int:
    return board.finish_time(period.ends) + board.rules.settle_after * SECOND


def is_being_imported(reader: Reader, board: Board) -> bool:
    """An import takes many commits, and a period must settle on all of them or on none."""
    jobs = list(reader.projection(ImportJobs).imports.values())
    return any(job.accepted and job.begun.board == board.name for job in jobs)


def settle(
    store: Store,
    number: int,
    name: events.PeriodName,
    between_steps: Callable[[], None] = lambda: None,
    is_under_way: Callable[[int], bool] | None = None,
) -> Outcome:
    """Settles as much of a finished period as can be, whether or not it is due.

    With `is_under_way`, it logs a Settling event before it reads the standings. If that function says that
    the last such event is of a server still at work, it leaves the period to that server.
    """
    for _ in range(_TRIES):
        board, book = (
            store.reader.board_numbered(number),
            store.reader.projection(AwardState).books.get(number),
        )
        if not (board and book and (pending := book.find(name))):
            return Outcome()
        try:
            return _Attempt(store, board, book, pending, between_steps).run(is_under_way)
        except (Overtaken, MustWait):
            is_under_way = None  # The last attempt may now be this server's own.
            store.catch_up()
    raise Error("unavailable", f"The period {name[1]} kept changing while it was settled. Try again.", 1)


class _Attempt:
    def __init__(
        self, store: Store, board: Board, book: Book, pending: Pending, between_steps: Callable[[], None]
    ) -> None:
        self._store, self._board, self._book, self._pending = store, board, book, pending
        self._between_steps = between_steps
        self._period = period_named(board, pending.name)
        self._waiting = pending.waiting
        self._revision = self._period and board.revision(self._period)
        self._corrections = len(board.corrections)
        self._left: list[int] = []  # the groups that must go on waiting

    def run(self, is_under_way: Callable[[int], bool] | None) -> Outcome:
        board, period, reader = self._board, self._period, self._store.reader
        if period is None:
            return self._give_nothing(Period(*self._pending.name, 0, 0, EARLIEST, EARLIEST))
        if self._revision is None:  # A change of calendar, or a clock reset, has opened it again.
            return Outcome(obstacle="it is open again")
        if self._waiting is None and self._book.overlaps(period, *_span(board, period)):
            return self._give_nothing(period)
        if board.freeze_time != LATEST:  # Lifting it is a change of rules, which sets `not_before`.
            return Outcome(obstacle="the board is frozen. Unset its `freeze_at`")
        if is_being_imported(reader, board):
            return self._delay("an import into the board is under way. Try again when it is over")
        tiers, winners = board.tiers_in(period), Winners(0)
        held = players_with_held_reports(reader, board, self._book, period)
        league, groups, blocked = self._store.read(self._groups, period, held)
        self._left = blocked[np.isin(blocked, groups)].tolist()
        if len(self._left) == len(groups) > 0:
            outcome = self._delay(f"{len(held):,} of its reports are held. Approve or void them")
            return outcome if self._waiting is None else Outcome(0, len(self._left))
        if is_under_way and not self._begin(is_under_way):
            return Outcome(is_left_to_another=True)
        if has_rewards(tiers) and league:
            ready = np.setdiff1d(groups, blocked, assume_unique=True)
            winners = winners_in_groups(self._store, board, period, league, ready, self._between_steps)
        elif has_rewards(tiers) and reader.rows_in(board, period):
            winners = winners_of(self._store, board, period, tiers, self._between_steps)
        winners.sort()
        self._store_awards(period, winners, [Prize(tier.name, encode_json(tier.reward)) for tier in tiers])
        return Outcome(winners.count, len(self._left))

    def _begin(self, is_under_way: Callable[[int], bool]) -> bool:
        with self._store.transaction() as transaction:
            self._check(transaction)
            if self._pending.attempts and is_under_way(self._pending.attempts[-1]):
                return False
            transaction.add(Settling(self._board.number, self._pending.name))
        return True

    def _groups(
        self, reader: Reader, period: Period, held: Numbers
    ) -> tuple[League | None, Numbers, Numbers]:
        """The period's league, its groups that have yet to settle, and those of the players in `held`.

        Without a league, everyone is in group 0.
        """
        check_current(reader, self._board)
        view = LeagueView(reader, self._board)
        if (league := view.rules(period)) is None:
            return None, np.zeros(1, np.int64), np.zeros(min(1, len(held)), np.int64)
        groups = np.array(self._waiting) if self._waiting else np.arange(view.group_count(period))
        return league, groups, np.unique(view.groups_of(period, held))

    def _store_awards(self, period: Period, winners: Winners, prizes: list[Prize]) -> None:
        first_players, chunks, number = winners.first_players, enumerate(winners.chunks()), 0
        starts = range(0, max(1, len(first_players)), CHUNKS_A_COMMIT)
        for start in starts:
            self._between_steps()
            time.sleep(_BETWEEN_COMMITS_SECONDS if start else 0)
            some = list(islice(chunks, CHUNKS_A_COMMIT))
            with self._store.transaction() as transaction:
                self._check(transaction)
                number = number or transaction.next_position
                for count, chunk in some:
                    transaction.put_item(Item.AWARDS, (number << CHUNK_BITS) + count, chunk)
                if start == starts[-1]:
                    stored = AwardChunks(number, first_players, winners.few_players, prizes)
                    self._publish(transaction, period, stored if winners.count else None)
                elif not start:
                    transaction.add(Settling(self._board.number, self._pending.name))

    def _publish(self, transaction: Transaction, period: Period, chunks: AwardChunks | None) -> None:
        """The time is when it fell due, so that a server which was down then gives the same awards."""
        board, pending, when = self._board, self._pending, transaction.now
        if is_being_imported(transaction, board):
            raise Overtaken
        if not pending.delayed:
            when = min(when, max(due_time(board, period), pending.not_before))
        transaction.add(Settled(board.number, period, when, _span(board, period), chunks, self._left))
        if self._left and self._is_late(period):
            transaction.add(SettlingDelayed(board.number, pending.name))

    def _is_late(self, period: Period) -> bool:
        """Whether the period is due, and no delay has been logged."""
        return not self._pending.delayed and due_time(self._board, period) <= self._store.now()

    def _give_nothing(self, period: Period) -> Outcome:
        with self._store.transaction() as transaction:
            self._check(transaction)
            transaction.add(Settled(self._board.number, period, transaction.now))
        return Outcome()

    def _delay(self, obstacle: str) -> Outcome:
        assert self._period
        if self._is_late(self._period):
            with self._store.transaction() as transaction:
                self._check(transaction)
                transaction.add(SettlingDelayed(self._board.number, self._pending.name))
        return Outcome(obstacle=obstacle)

    def _check(self, transaction: Transaction) -> None:
        board, pending = self._board, self._pending
        book = transaction.projection(AwardState).books.get(board.number)
        if (
            transaction.board_numbered(board.number) is not board
            or not (book and book.find(pending.name) is pending and pending.waiting is self._waiting)
            or (self._period and board.revision(self._period)) != self._revision
        ):
            raise Overtaken
        # Undoing a void may hold a report again, which is not a revision.
        if self._period and len(board.corrections) != self._corrections:
            self._corrections = len(board.corrections)
            held = players_with_held_reports(transaction, board, self._book, self._period)
            _, groups, blocked = self._groups(transaction, self._period, held)
            if not set(blocked[np.isin(blocked, groups)].tolist()) <= set(self._left):
                raise Overtaken


def _span(board: Board, period: Period) -> tuple[int, int]:
    """The period's bounds in the board's own zone. With `local_days`, `starts` and `ends` are wider."""
    if period.first_at != EARLIEST:
        return period.starts, period.ends
    return board.calendar.days.start(period.first_day), board.calendar.days.start(period.last_day + 1)
