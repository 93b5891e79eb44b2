"""The ledger and the state derived from it, and the one way in which both change."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from laurels.api.errors import Error
from laurels.engine.clock import Timekeeper
from laurels.engine.draft import Draft
from laurels.engine.state import State
from laurels.ledger import events
from laurels.ledger.interface import EVENTS, NEWS_ENTRIES, Ledger, News

_ROUNDS_ASIDE = 8
_POSITIONS_UNDER_LOCK = 64


class Core:
    """Locks are taken in this order: `long_work`, `write_lock`, then the state's index lock."""

    def __init__(self, ledger: Ledger, saved_in: Path, folder: Path, timekeeper: Timekeeper) -> None:
        self.ledger = ledger
        self.timekeeper = timekeeper
        self.write_lock = threading.RLock()
        self.long_work = threading.RLock()
        """Held by what rewrites a board or the index as a whole, so that two never meet."""
        self.sound = True
        """False once closed, or while the state cannot be trusted; `reach_head` then mends it."""
        self.closed = False
        self.writable = True
        """False from a commit that failed until one succeeds, and in a follower."""
        self.fresh_starts = 0
        """How often the state has been given up. Nothing learned from one state need be true of the next."""
        self.state = State(ledger, saved_in, folder)
        self.state.catch_up_to_head()
        timekeeper.start(ledger, self.state.facts)

    def clock(self) -> int:
        return self.timekeeper.read(self.state.facts)

    def now_micros(self) -> int:
        """Never before the last report, so that `current` holds it even if the clock has stepped back."""
        facts = self.state.facts
        now, stamp = self.timekeeper.read(facts), facts.stamp
        return now if now > stamp else stamp

    @contextmanager
    def writing(self) -> Iterator[Draft]:
        """Decide within the block. When it ends, the draft is durable and every read sees it."""
        with self.write_lock:
            for rounds_left in reversed(range(_ROUNDS_ASIDE)):
                self._check_open()
                with self.ledger.appending(self.state.mark) as news:
                    if not rounds_left or (self.sound and _is_little(news)):
                        self._follow(news)
                        draft = Draft(self.state, self.clock())
                        yield draft
                        if not draft.changes:
                            return
                        # Commit first: replay mends an index that lags, but nothing takes back a rank shown.
                        self._commit(draft)
                        break
                self._follow(news)  # With the head unlocked, so that other servers need not wait for it.
            if draft.changes.appended:
                self._change_state(lambda: self.state.apply(draft.changes.appended))

    def reach_head(self) -> None:
        """Apply whatever others have committed."""
        self._check_open()
        mark = self.state.mark
        news = self.ledger.news(mark)
        if news == [] and self.sound:
            return
        with self.write_lock:
            self._check_open()
            if self.state.mark != mark:  # Another thread has applied some of it meanwhile, or more.
                done = self.state.mark.position - mark.position
                if news and 0 < done <= len(news) < NEWS_ENTRIES and news[done - 1][:2] == self.state.mark:
                    news = news[done:]
                else:
                    news = self.ledger.news(self.state.mark)
            self._follow(news)

    @contextmanager
    def caught_up(self, advance: Callable[[int], None]) -> Iterator[None]:
        """Run `advance(position)` beside the writers until little is left; the rest and the block alone."""
        for _ in range(_ROUNDS_ASIDE):
            advance(position := self.state.mark.position)
            if self.state.mark.position - position <= _POSITIONS_UNDER_LOCK:
                break
        with self.write_lock:
            self._check_open()
            advance(self.state.mark.position)
            yield

    def _commit(self, draft: Draft) -> None:
        try:
            self.ledger.commit(draft.changes)
        except Error:
            self.writable = False
            raise
        self.writable = True

    def _follow(self, news: News) -> None:
        """Apply the news since the state's mark, and any more that there is."""
        state = self.state
        while self.sound and news is not None:
            if news:
                self._change_state(partial(state.apply, news))
            if len(news) < NEWS_ENTRIES:
                return
            state.receipts.compact()
            news = self.ledger.news(state.mark)
        # The state is damaged, or a restore or a failover has put the ledger back before it.
        self.sound = False
        state.receipts.stop_saving()
        state = State(self.ledger, state.saved_in, state.folder)
        state.sharded = self.state.sharded
        state.catch_up_to_head()
        self.state, self.sound, self.fresh_starts = state, True, self.fresh_starts + 1

    def _change_state(self, change: Callable[[], None]) -> None:
        try:
            change()
        except BaseException:
            # Half applied, perhaps by Ctrl-C or a lack of memory. The next call starts again from the ledger.
            self.sound = False
            raise

    def _check_open(self) -> None:
        if self.closed:
            raise Error("unavailable", "This database has been closed. Open it again.")


def _is_little(news: News) -> bool:
    """New rules may call for a recount."""
    if news is None or len(news) == NEWS_ENTRIES:
        return False
    return not any(
        each.stream == EVENTS and type(events.decode(each.body)) is events.RulesSet for each in news
    )
