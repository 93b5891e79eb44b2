"""This process's replica of the state: committing, catching up with the ledger, and the locks for both."""

import random
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from laurels.api.errors import Error
from laurels.ledger import events
from laurels.ledger.interface import EVENTS, NEWS_ENTRIES, Ledger, LogEntry, News, Poll
from laurels.rules.records import START, Mark
from laurels.store.leagues.seating import seat_waiting
from laurels.store.rankings.effects import NO_WATCHES, Watches
from laurels.store.reader import Reader
from laurels.store.state.board import Board
from laurels.store.state.state import State
from laurels.store.timekeeper import Timekeeper
from laurels.store.transaction import Transaction

if TYPE_CHECKING:
    from laurels.store.rankings.cache import Rankings

_CATCH_UP_ROUNDS = 8
_POSITIONS_UNDER_LOCK = 64

before_commit: ContextVar[Callable[[Transaction], None] | None] = ContextVar("before_commit", default=None)
"""While it is set, each transaction of this thread is passed to it just before the commit."""


class Polled(NamedTuple):
    mark: Mark
    news: list[LogEntry]  # the entries after it


class Replica:
    """One process's copy of the state.

    Locks are taken in this order: `long_work`, `write_lock`, then the state's index lock.
    """

    state: State
    rankings: "Rankings"

    def __init__(self, ledger: Ledger, timekeeper: Timekeeper, state: State) -> None:
        self.ledger = ledger
        self.timekeeper = timekeeper
        self.tokens = random.Random()
        """Makes commit tokens. The system seeds it, so that no program's `random.seed` can repeat one."""
        self.write_lock = threading.RLock()
        self.long_work = threading.RLock()
        """Held while a whole board or the whole index is rewritten, so that two such jobs never overlap."""
        self.is_healthy = True
        """False once closed, or after an entry failed to apply. `catch_up` then reloads the state."""
        self.closed = False
        self.writable = True
        """False in a read-only follower. Also False after a failed commit, until a commit succeeds."""
        self.takes_turns, self._last_written = False, 0
        self.reloads = 0
        """How many times the state was discarded and reloaded. A reload may renumber the players."""
        state.replay_all()
        self.use(state)
        timekeeper.start(ledger, state.catalog)

    def use(self, state: State) -> None:
        self.state, self.reader, self.quick_reader = (
            state,
            Reader(self, state),
            Reader(self, state, quick=True),
        )

    def clock(self) -> int:
        return self.timekeeper.read(self.state.catalog)

    def now(self) -> int:
        """The current time, but never before the last report's stamp.

        So the current period includes that report even if the clock steps back.
        """
        catalog = self.state.catalog
        now, stamp = self.timekeeper.read(catalog), catalog.stamp
        return now if now > stamp else stamp

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """No other writer runs during the block. After it, the changes are durable, and reads see them."""
        with self.write_lock:
            for round in count(1):
                self._check_open()
                with self.ledger.appending(self.state.mark) as news:
                    if round >= _CATCH_UP_ROUNDS or (self.is_healthy and _is_quick_to_apply(news)):
                        self._follow(news)
                        transaction = Transaction(self)
                        if self.state.waitlists and seat_waiting(transaction):
                            self._commit(transaction)
                            self._apply(transaction.changes.appended)
                            continue
                        yield transaction
                        if hook := before_commit.get():
                            hook(transaction)
                        if not transaction.changes:
                            return
                        # Commit before applying. Replay repairs a lagging index, but cannot retract a reply.
                        self._commit(transaction)
                        break
                self._follow(news)  # Outside the ledger's lock, so that other servers need not wait for it.
            for watch in transaction.watches.values():
                self.rankings.watch(self.state, watch)
            if transaction.changes.appended:
                self._apply(transaction.changes.appended, transaction.watches)

    def poll(self, poll: Poll) -> Generator[object, bool, Polled | None]:
        """Asks for the new entries without blocking. Gives None if only a plain `catch_up` can go on."""
        mark = self.state.mark
        news = yield from poll.news(mark)
        return None if news is None or mark == START else Polled(mark, news)

    def has_applied(self, polled: Polled, *, only_events: bool) -> bool:
        position, news = self.state.mark.position, polled.news
        if not self.is_healthy or position < polled.mark.position or len(news) == NEWS_ENTRIES:
            return False
        return all(each.position <= position or (only_events and each.stream != EVENTS) for each in news)

    def catch_up(self, polled: Polled | None = None) -> None:
        """Applies the entries that other processes have committed, or had by the time of a poll."""
        self._check_open()
        mark = polled.mark if polled else self.state.mark
        news = polled.news if polled else self.ledger.news(mark)
        if news == [] and self.is_healthy:
            return
        with self.write_lock:
            self._check_open()
            if self.state.mark != mark:  # Another thread applied entries while this one waited.
                done = self.state.mark.position - mark.position
                if news and 0 < done <= len(news) < NEWS_ENTRIES and news[done - 1][:2] == self.state.mark:
                    news = news[done:]
                else:
                    news = self.ledger.news(self.state.mark)
            self._follow(news)

    @contextmanager
    def caught_up(self, advance: Callable[[int], None]) -> Iterator[None]:
        """Lets a background job catch up with the log, and then runs the block with writers blocked.

        It calls `advance(position)` until the job is near the end of the log, then once more under the write
        lock.
        """
        for _ in range(_CATCH_UP_ROUNDS):
            advance(position := self.state.mark.position)
            if self.state.mark.position - position <= _POSITIONS_UNDER_LOCK:
                break
        with self.write_lock:
            self._check_open()
            advance(self.state.mark.position)
            yield

    def wait_for_commit(self) -> None:
        """Returns once any commit in progress has been applied."""
        with self.write_lock:
            self._check_open()

    def finish_periods(self, boards: list[int]) -> None:
        with self.transaction() as transaction:
            for board in filter(None, map(transaction.board_numbered, boards)):
                transaction.note_finished(board)

    def finish_periods_if_writable(self, board: Board) -> None:
        try:
            self.finish_periods([board.number])
        except Error:
            if self.writable:
                raise

    def _commit(self, transaction: Transaction) -> None:
        try:
            self.ledger.commit(transaction.changes)
        except Error:
            self.writable = False
            raise
        self.writable = True
        if appended := transaction.changes.appended:
            self.takes_turns = appended[0].position != self._last_written + 1
            self._last_written = appended[-1].position

    def _follow(self, news: News) -> None:
        """Applies `news` and any later entries.

        Reloads the whole state if it no longer matches the ledger.
        """
        state = self.state
        while self.is_healthy and news is not None:
            if news:
                self._apply(news)
            if len(news) < NEWS_ENTRIES:
                return
            state.receipts.compact()
            news = self.ledger.news(state.mark)
        # The state is damaged, or a restore or a failover has taken the ledger to an earlier point.
        self.is_healthy = False
        state.receipts.stop_saving()
        state = state.blank(state.saved_in, state.folder)
        state.replay_all()
        self.use(state)
        self.is_healthy, self.reloads = True, self.reloads + 1

    def _apply(self, entries: list[LogEntry], watches: Watches = NO_WATCHES) -> None:
        try:
            self.state.apply(entries, watches)
        except BaseException:
            # They may be half applied, as after Ctrl-C or MemoryError. The next call reloads the state.
            self.is_healthy = False
            raise

    def _check_open(self) -> None:
        if self.closed:
            raise Error("unavailable", "This database has been closed. Open it again.")


def _is_quick_to_apply(news: News) -> bool:
    """Whether these entries can be applied under the ledger's lock. A rule change may need a slow recount."""
    if news is None or len(news) == NEWS_ENTRIES:
        return False
    return not news or not any(
        each.stream == EVENTS and type(events.decode(each.body)) is events.RulesSet for each in news
    )
