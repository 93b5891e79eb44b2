"""Which periods have yet to settle, and where the awards of the others are."""

from collections.abc import Hashable
from contextlib import suppress
from functools import cached_property

from msgspec import Struct

from laurels.api.errors import Error
from laurels.features.awards.events import (
    AwardChunks,
    AwardsDeleted,
    AwardsExpired,
    Settled,
    Settling,
    SettlingDelayed,
)
from laurels.rules.periods import Period
from laurels.rules.records import EARLIEST, LATEST, Numbers, Records
from laurels.rules.rewards import has_rewards
from laurels.store import Board, Projection, events


class Pending(Struct):
    """A period that finished while the board had rewards, and has not wholly settled."""

    name: events.PeriodName
    not_before: int = EARLIEST  # the last change of rules, such as the end of a freeze
    delayed: bool = False
    waiting: list[int] | None = None  # the groups that are left, once others have settled
    ends: int = EARLIEST  # known once some groups have settled
    attempts: list[int] = []  # the positions of its Settling events


def period_named(board: Board, name: events.PeriodName) -> Period | None:
    """The period under the board's present rules. None if its window or its season was removed."""
    with suppress(Error):
        if board.has(period := board.calendar.named(*name)) and period.name == name[1]:
            return period
    return None


class Book(Struct, dict=True):
    """A board that has, or has had, rewards. A board that an import puts in its place takes it over."""

    name: str
    game: str
    window: str | None
    """The first window, or None while no tier has a reward."""
    pending: list[Pending] = []
    spans: list[tuple[int, int]] = []
    """The stretches of time that have settled, as (start, end). Those that touch are merged."""
    reopened_at: int = EARLIEST
    """Where the last clock reset cut `spans`. The period that was open then had not really settled."""
    overlapping: list[events.PeriodName] = []
    """The periods that gave nothing because they overlap `spans`."""

    @cached_property
    def held_reports(self) -> dict[int, Records]:
        """A cache for `held.py`, by `Board.counted_since`."""
        return {}

    @cached_property
    def best_awards(self) -> dict[Hashable, tuple[int, Numbers]]:
        """A cache for `winners.py`, of the one period that was last listed."""
        return {}

    def find(self, name: events.PeriodName) -> Pending | None:
        return next((each for each in self.pending if each.name == name), None)

    def overlaps(self, period: Period, start: int, end: int) -> bool:
        was_reopened = period.starts <= self.reopened_at < period.ends
        return not was_reopened and any(first < end and start < last for first, last in self.spans)

    def add_span(self, start: int, end: int) -> None:
        apart = []
        for first, last in self.spans:
            if first <= end and start <= last:
                start, end = min(start, first), max(end, last)
            else:
                apart.append((first, last))
        self.spans = [*apart, (start, end)]


class Settlement(Struct):
    """The awards that one Settled event gave. They outlast their board."""

    board: int
    name: str
    game: str
    period: Period
    time: int
    chunks: AwardChunks
    disqualified: set[int] = set()


class AwardState(Projection):
    """Readers go through its lists without a lock, so those are only ever replaced or appended to."""

    EVENTS = (
        events.RulesSet,
        events.Published,
        events.Dropped,
        events.Finished,
        events.Reviewed,
        events.Erased,
        events.Disqualified,
        events.ClockReset,
        Settling,
        Settled,
        SettlingDelayed,
        AwardsExpired,
        AwardsDeleted,
    )

    books: dict[int, Book] = {}  # by board
    staged_books: dict[int, Book] = {}  # of every board that an import is filling
    settlements: list[Settlement] = []
    dead_awards: list[int] = []  # the numbers of the AwardChunks to delete
    schedule_changes: int = 0
    """Rises with each event that may change when a period can settle."""

    def apply(self, event: events.Event, position: int) -> None:
        book = self.books.get(getattr(event, "board", 0))
        match event:
            case events.RulesSet():
                self._set_rules(event)
            case events.Published(board):
                self._publish(board)
            case events.Dropped(board):
                self.staged_books.pop(board, None)
                for dropped in self.books.pop(board).pending if book else ():
                    self.dead_awards += dropped.attempts
            case events.Finished(_, _, periods) if book:
                known = {each.name for each in book.pending}
                book.pending += [
                    Pending(name) for name in periods if name[0] == book.window and name not in known
                ]
            case events.Disqualified(board, player, _, disqualified) if book:
                for each in (each for each in self.settlements if each.board == board):
                    (each.disqualified.add if disqualified else each.disqualified.discard)(player)
            case events.ClockReset():
                self._rewind(event)
            case Settling(_, name) if book and (pending := book.find(name)):
                pending.attempts.append(position)
            case SettlingDelayed(_, name) if book and (pending := book.find(name)):
                pending.delayed = True
            case Settled() if book:
                self._settle(book, event)
            case AwardsExpired(numbers):
                expired = set(numbers)
                self.settlements = [each for each in self.settlements if each.chunks.number not in expired]
                self.dead_awards += numbers
            case AwardsDeleted(numbers):
                deleted = set(numbers)
                self.dead_awards = [number for number in self.dead_awards if number not in deleted]
        has_book = book or getattr(event, "board", 0) in self.books
        if isinstance(event, events.Erased | events.ClockReset) or (
            has_book and not isinstance(event, Settling | Settled | SettlingDelayed)
        ):
            self.schedule_changes += 1

    def first_day_needed(self, board: Board) -> int:
        """Compaction must not drop the players of a period that has yet to settle."""
        if (book := self.books.get(board.number)) is None:
            return LATEST
        periods = [period_named(board, each.name) for each in book.pending]
        if book.window:
            periods.append(next(board.calendar.ending_after(book.window, board.announced), None))
        return min((period.last_day for period in periods if period), default=LATEST)

    def _set_rules(self, event: events.RulesSet) -> None:
        window = event.rules.windows[0] if has_rewards(event.rules.tiers) else None
        if event.staged:
            self.staged_books[event.board] = Book(event.name, event.rules.game, window)
        elif book := self.books.get(event.board):
            book.window = window
            for pending in book.pending:
                pending.not_before = event.time
        elif window:
            self.books[event.board] = Book(event.name, event.rules.game, window)

    def _publish(self, board: int) -> None:
        book = self.staged_books.pop(board)
        if replaced := next((number for number, each in self.books.items() if each.name == book.name), None):
            old = self.books.pop(replaced)
            book.pending, book.spans, book.reopened_at = old.pending, old.spans, old.reopened_at
            book.overlapping = old.overlapping
            for settlement in self.settlements:
                settlement.board = board if settlement.board == replaced else settlement.board
        if book.window or replaced:
            self.books[board] = book

    def _settle(self, book: Book, event: Settled) -> None:
        pending, chunks = book.find(event.period[:2]), event.chunks
        assert pending
        self.dead_awards += [each for each in pending.attempts if not chunks or each != chunks.number]
        pending.attempts, pending.waiting, pending.ends = [], event.waiting, event.period.ends
        if event.span:
            book.add_span(*event.span)
        others = [each for each in book.overlapping if each != pending.name]
        overlaps = not event.span and event.period.ends != EARLIEST  # A removed period has no end.
        book.overlapping = [*others, pending.name] if overlaps else others
        if chunks:
            self.settlements.append(
                Settlement(event.board, book.name, book.game, event.period, event.time, chunks)
            )
        if not event.waiting:
            book.pending = [each for each in book.pending if each is not pending]

    def _rewind(self, event: events.ClockReset) -> None:
        """A period that a wrong clock ended is open again, and will settle afresh, with the same ids."""
        open_after = {each.board: event.time - each.grace for each in event.boards}
        kept = []
        for each in self.settlements:
            each.time = min(each.time, event.time)
            if each.period.ends > open_after.get(each.board, LATEST):
                self.dead_awards.append(each.chunks.number)
            else:
                kept.append(each)
        self.settlements = kept
        for number in open_after.keys() & self.books.keys():
            book = self.books[number]
            book.reopened_at = cut = open_after[number]
            book.spans = [(start, min(end, cut)) for start, end in book.spans if start < cut]
            for pending in book.pending:
                pending.not_before = min(pending.not_before, event.time)
                pending.waiting = None if pending.ends > cut else pending.waiting
