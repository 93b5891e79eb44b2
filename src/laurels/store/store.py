"""The store as features see it: `read`, `transaction` and `subscribe`, and the long jobs on whole boards."""

import logging
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from laurels.api.boards import Rules
from laurels.api.data_files import CACHE_FILE
from laurels.api.errors import Error
from laurels.api.scratch import scratch_folder
from laurels.index.interface import MustWait
from laurels.ledger.events import Event
from laurels.ledger.opening import address_of, open_ledger
from laurels.rules.periods import Period
from laurels.rules.slices import in_steps
from laurels.store import backups
from laurels.store.feature import Feature
from laurels.store.folder_lock import hold_folder
from laurels.store.rankings.cache import Rankings, is_near
from laurels.store.rankings.recount import change_rules
from laurels.store.reader import Reader
from laurels.store.replica import Replica
from laurels.store.retention.erasure import erase_player
from laurels.store.retention.purge import purge_dropped
from laurels.store.retention.scheduler import RetentionScheduler
from laurels.store.state.board import Board
from laurels.store.state.state import State
from laurels.store.subscription import Subscription
from laurels.store.timekeeper import Clock, timekeeper_for
from laurels.store.transaction import Transaction
from laurels.store.upkeep.background_thread import BackgroundThread
from laurels.store.upkeep.housekeeper import BOARDS_A_COMMIT, Housekeeper
from laurels.store.upkeep.verification import verify

Result = TypeVar("Result")

_READ_ATTEMPTS = 10

log = logging.getLogger("laurels")


class Store:
    """The ledger and its replica in this process. Thread-safe."""

    def __init__(
        self,
        folder: Path,
        features: Sequence[Feature],
        clock: Clock | None = None,
        *,
        ledger: str | None = None,
        index: str | None = None,
        follower: bool = False,
    ) -> None:
        """Opens the ledger and replays it. Call `start` next.

        With the address of a `ledger`, the folder holds only a cache. With the address of an `index`, current
        rankings are kept there. A `follower` only reads a folder that another process holds.
        """
        self.folder = folder = Path(folder).absolute()
        self._features, self._follower = features, follower
        address, saved_in, timekeeper = address_of(folder, ledger), folder / "index", timekeeper_for(clock)
        with ExitStack() as resources:
            scratch = resources.enter_context(scratch_folder()) if follower else saved_in
            if not follower:
                resources.callback(hold_folder(folder).release)
            opened = open_ledger(address, follower=follower)
            resources.callback(opened.close)
            if ledger and not follower:
                (folder / CACHE_FILE).touch(0o600)
            projections = [kind for feature in features for kind in feature.projections]
            self._replica = replica = Replica(
                opened, timekeeper, State(opened, projections, saved_in, scratch)
            )
            replica.writable = not follower
            replica.rankings = _sharded_rankings(replica, index) if index else Rankings(replica)
            self._housekeeper = Housekeeper(replica, follower=follower)
            self._retention = RetentionScheduler(replica)
            self._threads: list[BackgroundThread] = []
            self._resources = resources.pop_all()
        self.secret = opened.secret
        """32 random bytes that were made with the ledger, for keyed hashes and signatures."""
        self.is_shared = opened.shared
        """Whether other processes also write to the ledger."""
        self.transaction = replica.transaction
        self.sql_transaction = opened.transaction
        """Opens a short, durable transaction on a feature's own tables.

        One runs at a time, across processes.
        """
        self.long_work = replica.long_work
        """A lock that excludes rebuilds, compactions, snapshots and imports in this process."""
        self.catch_up, self.now, self.timekeeper = replica.catch_up, replica.now, timekeeper
        self.open_poll, self.poll, self.has_applied = opened.open_poll, replica.poll, replica.has_applied
        self.verify = partial(verify, replica)
        self.compact = self._retention.compact_now
        self.purge_dropped = partial(purge_dropped, replica)
        self.load_busy_periods = self._housekeeper.load_busy_periods
        self.backup, self.last_backup = partial(backups.backup, opened), partial(backups.last_backup, opened)

    def start(self, *tasks: Callable[[Callable[..., None]], None]) -> None:
        """Starts the background threads. See `Housekeeper.tasks`."""
        self._housekeeper.tasks += tasks
        self._housekeeper.start()
        if not self._follower:
            self._retention.start()

    def start_thread(self, name: str, one_round: Callable[[Callable[[], None]], None]) -> None:
        """Runs a task that must not wait for housekeeping. It gets a function that raises on closing."""

        def check_running() -> None:
            if thread.stopping.is_set():
                raise Error("unavailable", "This database is being closed.")

        self._threads.append(thread := BackgroundThread(name, lambda: one_round(check_running)))
        thread.start()

    def finish_periods(self, boards: list[int]) -> None:
        """Logs the periods of these boards that have finished by the clock."""
        for some in in_steps(boards, BOARDS_A_COMMIT):
            self._replica.finish_periods(some)

    @property
    def reader(self) -> Reader:
        """A reader for look-ups that never wait, such as a board by name. Read rankings through `read`."""
        return self._replica.reader

    @property
    def writable(self) -> bool:
        return self._replica.writable

    @property
    def takes_turns(self) -> bool:
        """Whether another process committed between this one's last two commits."""
        return self._replica.takes_turns

    @property
    def reloads(self) -> int:
        """Increases when the state is discarded and reloaded. Cached player numbers are then invalid."""
        return self._replica.reloads

    def refresh(self, *, has_polled: bool = False) -> None:
        """Makes sure that reads will see every commit so far, whichever process made it."""
        if (self.is_shared and not has_polled) or not self._replica.is_healthy:
            self.catch_up()

    def read(self, read: Callable[..., Result], *arguments: Any) -> Result:
        """Returns `read(reader, *arguments)`. When that raises MustWait, it waits and runs it again."""
        attempts = 0
        while True:
            try:
                return read(self._replica.reader, *arguments)
            except MustWait as wait:
                if wait.until:
                    wait.until()
                    self.refresh()  # Another server may have dropped the board, and purged what was loaded.
                elif (attempts := attempts + 1) < _READ_ATTEMPTS:
                    self.catch_up()
                else:
                    detail = "The index changed under every attempt to read it. Ask again shortly."
                    raise Error("unavailable", detail, 1) from None

    def read_now(self, read: Callable[..., Result], *arguments: Any) -> Result:
        """Like `read`, but raises MustWait instead of waiting, so it is safe on an event loop."""
        if not self._replica.is_healthy:
            raise MustWait
        return read(self._replica.quick_reader, *arguments)

    def dry_run(self) -> Transaction:
        """A transaction that takes no lock and is never committed, for validating a write."""
        return Transaction(self._replica)

    def subscribe(self, *kinds: type[Event]) -> Subscription:
        return Subscription(self._replica, kinds)

    def change_rules(
        self,
        board: Board,
        rules: Rules,
        in_commit: Callable[[Transaction], None] = lambda transaction: None,
        *,
        rewrites_tiers: bool = False,
    ) -> bool:
        """Recounts the board if need be. Returns False, having changed nothing, if `board` is out of date.

        `in_commit` may add to the transaction that changes the rules, or raise to refuse it.
        """
        return change_rules(self._replica, board, rules, in_commit, rewrites_tiers)

    def erase_player(self, game: str, id: str) -> None:
        erase_player(self._replica, game, id, self._features)

    def rebuild(self) -> None:
        self._housekeeper.rebuild()

    def after_bulk_commit(self, board: Board) -> None:
        """Call between the commits of a bulk write.

        It flushes receipts from memory and updates the shards.
        """
        self._replica.state.receipts.compact()
        self._replica.rankings.keep_up(board, quick=False)

    def load_ranking(self, board: Board, period: Period) -> None:
        self._replica.rankings.load(board, period)

    def is_cheap_to_read(self, board: Board, period: Period) -> bool:
        """Whether its ranking is loaded, or is one of the few near the present."""
        return period in board.rankings or is_near(period, self.now())

    def clock_leap(self) -> int:
        """How far the system's clock is ahead of the time in use, in microseconds."""
        return self.timekeeper.leap(self._replica.state.catalog)

    def check_index(self) -> None:
        self._replica.rankings.check_reachable()

    def entries_behind(self) -> int:
        return max(0, self._replica.ledger.head().position - self.reader.position)

    def close(self) -> None:
        replica = self._replica
        for thread in self._threads:
            thread.stop()
        self._retention.stop()
        self._housekeeper.stop()
        try:
            replica.rankings.close()
            if self.is_shared and replica.is_healthy:
                with suppress(Error):
                    self.catch_up()  # So that the snapshot omits players whom another server erased.
        finally:  # Even after Ctrl-C, or the process could not open the folder again.
            self._save_and_release()

    def _save_and_release(self) -> None:
        replica = self._replica
        with replica.long_work, replica.write_lock, replica.state.lock, self._resources:
            if not replica.closed:
                try:
                    self._housekeeper.save()
                except OSError as error:  # The ledger has everything; the next start is only slower.
                    log.warning("The index could not be saved: %s.", error)
                finally:
                    replica.closed, replica.is_healthy = True, False


def _sharded_rankings(replica: Replica, address: str) -> Rankings:
    try:
        from laurels.store.rankings.sharded.cache import ShardedRankings
    except ModuleNotFoundError as error:
        raise Error("invalid", f"A sharded index needs {error.name}. Install laurels[cluster].") from None
    return ShardedRankings(replica, address)
