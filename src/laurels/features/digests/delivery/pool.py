"""A pool of sender threads, and one more thread that runs the scheduler, polls the queue and wakes them."""

import logging
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from laurels.api.errors import Error
from laurels.features.digests.delivery import dead_devices
from laurels.features.digests.messages.audience import Audience
from laurels.features.digests.queue import leases, runs
from laurels.features.digests.queue.plans import DigestPlan
from laurels.features.digests.scheduling.scheduler import Scheduler
from laurels.store import Store

if TYPE_CHECKING:
    from laurels.features.digests.delivery.sender import Sender

SENDERS = 4
TICK_SECONDS = 0.2
# An unused snapshot is dropped after this long, since it is large and grows stale.
_IDLE_SNAPSHOT_SECONDS = 120
_IDLE_CONNECTION_SECONDS = 600
# How long `close` waits for senders. One that is still blocked is abandoned, and its lease expires.
_STOP_SECONDS = 3

log = logging.getLogger("laurels")


class SenderPool:
    """A process's sender threads. No thread runs until `send_run` or `start`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._scheduler: Scheduler | None = None
        self._among: frozenset[str] | None = frozenset()  # the runs to send; None for all
        self._audiences: dict[str, tuple[Audience, float]] = {}
        self._threads: list[threading.Thread] = []
        self._stopping = threading.Event()
        self._changed = threading.Condition()

    def start(self, *, schedule: bool, senders: int = SENDERS) -> None:
        """From now on, send every run on the queue. With `schedule`, also enqueue those that come due."""
        with self._changed:
            self._scheduler = Scheduler(self._store) if schedule else None
            self._among = None
            self._start_threads(senders)

    def send_run(self, run: str) -> None:
        """Send this run, even if `start` has not been called."""
        with self._changed:
            if self._among is not None:
                self._among |= {run}
            self._start_threads(SENDERS)
            self._changed.notify_all()

    def forget(self, run: str) -> None:
        """Drop the run's cached snapshot, so that the board is read again."""
        with self._changed:
            self._audiences.pop(run, None)

    def new_sender(self) -> "Sender":
        # Imported late, since most processes never send.
        from laurels.features.digests.delivery.sender import Sender

        return Sender(self._store, self._audience_of, self._stopping)

    def close(self) -> None:
        with self._changed:
            self._stopping.set()
            self._changed.notify_all()
        deadline = time.monotonic() + _STOP_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _start_threads(self, senders: int) -> None:
        if not self._threads and not self._stopping.is_set():
            for work in [self._watch, *[self._send] * senders]:
                self._threads.append(threading.Thread(target=work, name="laurels-delivery", daemon=True))
                self._threads[-1].start()

    def _audience_of(self, run: str, plan: DigestPlan) -> Audience:
        with self._changed:
            audience = self._audiences[run][0] if run in self._audiences else Audience(self._store, plan)
            self._audiences[run] = audience, time.monotonic()
        return audience

    def _watch(self) -> None:
        while not self._stopping.is_set():
            if self._scheduler:
                self._guarded(self._scheduler.enqueue_due)
            self._guarded(self._tick)
            self._stopping.wait(TICK_SECONDS)

    def _tick(self) -> None:
        store = self._store
        dead_devices.drop_noted(store)
        with store.sql_transaction() as execute:
            is_due = leases.ready(execute, store.now(), self._among)
            under_way = runs.under_way(execute) if self._audiences else set()
        with self._changed:
            since = time.monotonic() - _IDLE_SNAPSHOT_SECONDS
            for run, (audience, used) in list(self._audiences.items()):
                if run not in under_way or (used < since and not audience.is_loading()):
                    del self._audiences[run]
            if is_due:
                self._changed.notify_all()

    def _send(self) -> None:
        sender = None
        while not self._stopping.is_set():
            with self._changed:
                is_wanted = self._stopping.is_set() or self._changed.wait(_IDLE_CONNECTION_SECONDS)
            if is_wanted and not self._stopping.is_set():
                sender = sender or self.new_sender()
                while not self._stopping.is_set() and self._guarded(sender.take_turn, self._among):
                    pass
            elif sender:
                sender.close()
        if sender:
            sender.close()

    def _guarded(self, work: Callable[..., bool | None], *arguments: object) -> bool | None:
        """Log a failure, such as an outage of the ledger, and pause, so that the thread survives it."""
        try:
            return work(*arguments)
        except Exception as error:
            if not self._stopping.is_set():
                log.warning("Deliveries are delayed. %s", error, exc_info=not isinstance(error, Error))
                self._stopping.wait(1)
            return None
