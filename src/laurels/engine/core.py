"""The ledger and the state derived from it, and the one way in which both change."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from laurels.api.errors import Error
from laurels.engine.draft import Draft
from laurels.engine.state import State
from laurels.ledger.interface import Ledger
from laurels.rules.records import Mark

_ROUNDS_ASIDE = 8
_POSITIONS_UNDER_LOCK = 64


class Core:
    """Locks are taken in this order: `long_work`, `write_lock`, then the state's index lock."""

    def __init__(self, ledger: Ledger, saved_in: Path, folder: Path, clock: Callable[[], int]) -> None:
        self.ledger = ledger
        self.clock = clock
        self.write_lock = threading.RLock()
        self.long_work = threading.RLock()
        """Held by what rewrites a board or the index as a whole, so that two never meet."""
        self.sound = True
        """False once closed, or while the state cannot be trusted; `reach_head` then mends it."""
        self.closed = False
        self.writable = True
        self.state = State(ledger, saved_in, folder)
        self.state.catch_up(ledger.head().position)

    def now_micros(self) -> int:
        """Never before the last report, so that `current` holds it even if the clock has stepped back."""
        now, stamp = self.clock(), self.state.facts.stamp
        return now if now > stamp else stamp

    @contextmanager
    def writing(self) -> Iterator[Draft]:
        """Decide within the block. When it ends, the draft is durable and every read sees it."""
        with self.write_lock:
            with self.ledger.appending() as head:
                self._reach(head)
                draft = Draft(self.state, self.clock())
                yield draft
                if not draft.changes:
                    return
                # Commit first: replay repairs an index that lags, but nothing takes back a rank once shown.
                self.writable = False
                self.ledger.commit(draft.changes)
                self.writable = True
            if draft.changes.appended:
                self._change_state(lambda: self.state.apply(draft.changes.appended))

    def reach_head(self) -> None:
        """Apply whatever others have committed."""
        if self.closed or not self.sound or self.ledger.head() != self.state.mark:
            with self.write_lock:
                self._check_open()
                self._reach(self.ledger.head())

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

    def _reach(self, head: Mark) -> None:
        self._check_open()
        state = self.state
        if self.sound and head == state.mark:
            return
        if not self.sound or not self.ledger.holds(state.mark):
            self.sound = False
            state.receipts.stop_saving()
            self.state = State(self.ledger, state.saved_in, state.folder)
        self._change_state(lambda: self.state.catch_up(head.position))

    def _change_state(self, change: Callable[[], None]) -> None:
        try:
            change()
        except BaseException:
            # Half applied, perhaps by Ctrl-C or a lack of memory. The next call starts again from the ledger.
            self.sound = False
            raise
        self.sound = True

    def _check_open(self) -> None:
        if self.closed:
            raise Error("unavailable", "This database has been closed. Open it again.")
