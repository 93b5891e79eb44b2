"""The engine as its callers see it: a request in, a reply out."""

import logging
import tempfile
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from types import MethodType
from typing import Any, TypeVar

import filelock
import numpy as np

from laurels.api.boards import BoardRules, Rebuild, Rebuilt
from laurels.api.errors import Error
from laurels.api.operations import Reply, Request
from laurels.api.reports import BatchResult, StoredReport, Submit, SubmitBatch, Submitted
from laurels.api.standings import Entry, Heading, Rank, Read, Standing
from laurels.api.transfer import Progress
from laurels.api.upkeep import Compact, Verify
from laurels.engine import keys, moderation, queries, together, warming
from laurels.engine.clock import Clock, timekeeper_for
from laurels.engine.core import Core
from laurels.engine.finishing import FinishIsDue, record_finished
from laurels.engine.handlers import OTHERS, QUICK
from laurels.engine.housekeeping import Housekeeper
from laurels.engine.imports.importer import Importer, importing
from laurels.engine.imports.runner import Runner
from laurels.engine.rankings import NotReady, Rankings, is_near
from laurels.engine.retention import Retention
from laurels.engine.submitting import Committer, Job, reply_to
from laurels.engine.verifying import verify
from laurels.engine.views import TRUSTED
from laurels.index.interface import Unpinned
from laurels.index.memory import invariants
from laurels.index.players import ERASED
from laurels.ledger.interface import WouldBlock
from laurels.ledger.opening import CACHE_FILE, address_of, open_ledger
from laurels.rules.periods import Period
from laurels.rules.records import NONE
from laurels.rules.times import moment

Result = TypeVar("Result")

_ATTEMPTS_TO_PIN = 10

log = logging.getLogger("laurels")


@dataclass(frozen=True)
class Health:
    position: int
    queued_reports: int
    players: int
    boards: int
    reports: int
    loaded_rankings: int
    writable: bool


class Engine(Core):
    """Safe to share between threads. It shows each viewer what they may see, but checks no roles."""

    def __init__(
        self,
        folder: Path,
        clock: Clock | None = None,
        *,
        ledger: str | None = None,
        index: str | None = None,
        follower: bool = False,
    ) -> None:
        """With the address of a `ledger`, the folder holds only what is derived from that.

        With the address of an `index`, the rankings are kept there and not in memory.

        A `follower` reads a folder that another process holds, and runs no maintenance.
        """
        self.folder = folder = Path(folder).absolute()
        address, derived = address_of(folder, ledger), folder / "index"
        with ExitStack() as resources:
            timekeeper = timekeeper_for(clock)
            if follower:
                scratch = Path(resources.enter_context(tempfile.TemporaryDirectory(prefix="laurels-")))
            else:
                resources.callback(hold_folder(folder).release)
            opened = open_ledger(address, follower=follower)
            resources.callback(opened.close)
            if ledger and not follower:
                (folder / CACHE_FILE).touch(0o600)
            super().__init__(opened, derived, scratch if follower else derived, timekeeper)
            self.writable = not follower
            self.rankings = _sharded_rankings(self, index) if index else Rankings(self)
            self.imports = Runner(self, self.rankings)
            if not follower:
                self.imports.recover()
            self.housekeeper = Housekeeper(self, self.rankings, self.imports, follower=follower)
            self._resources = resources.pop_all()
        self.secret = opened.secret
        self.retention = Retention(self, follower=follower)
        self._committer = Committer(self)
        self.enqueue, self.flush = self._committer.enqueue, self._committer.flush
        self.handlers: dict[type, Callable[[Any, int], Any]] = {
            Submit: self._submit,
            SubmitBatch: self._submit,
            Rebuild: self._rebuild,
            Compact: self.retention.compact_now,
            Verify: partial(verify, self, self.rankings),
        }
        """Layers above add theirs. Each takes the request and the viewer."""
        self.handlers |= {request: MethodType(handler, self) for request, handler in (QUICK | OTHERS).items()}

    def call(self, request: Request[Reply], viewer: int = TRUSTED) -> Reply:
        if self.ledger.shared or not self.sound:
            self.reach_head()
        return self.when_ready(self.handlers[type(request)], request, viewer)  # type: ignore[no-any-return]

    def call_now(self, request: Request[Reply], viewer: int = TRUSTED) -> Reply:
        """As `call`, but raises WouldBlock rather than wait. On a shared ledger, `reach_head` first."""
        handler = QUICK.get(type(request))
        if handler is None or request.details or not self.sound or self.state.sharded:  # type: ignore[attr-defined]
            raise WouldBlock
        if self.ledger.shared:
            return self.ledger.without_waiting(handler, self, request, viewer)  # type: ignore[no-any-return]
        return handler(self, request, viewer)  # type: ignore[no-any-return]

    def is_costly(self, request: Request[Any]) -> bool:
        """Whether its cost may grow with the board, even once its ranking is loaded."""
        return type(request) not in QUICK or request.details  # type: ignore[attr-defined]

    def period_to_load(self, request: Read[Any]) -> Period | None:
        """The period that a read must first load, unless it is one of the few near the present."""
        board, now = self.state.board(request.board), self.now_micros()
        period = board.calendar.find(board.window(request.window), request.period, now)
        return None if period in board.rankings or is_near(period, now) else period

    def when_ready(self, read: Callable[..., Result], *arguments: Any) -> Result:
        """Run a read, doing first whatever it turns out to wait for."""
        attempts = 0
        while True:
            try:
                return read(*arguments)
            except Unpinned:
                if (attempts := attempts + 1) == _ATTEMPTS_TO_PIN:
                    detail = "The index changed under every attempt to read it. Ask again shortly."
                    raise Error("unavailable", detail, 1) from None
                self.reach_head()
            except NotReady as needed:
                self.rankings.bring_in(needed.board, needed.period, needed.for_strangers)
                if self.ledger.shared:  # Another server may have dropped the board, and purged what was read.
                    self.reach_head()
            except FinishIsDue as due:
                try:
                    record_finished(self, [due.board.number])
                except Error:
                    if self.writable:
                        raise

    def reply_now(self, job: Job) -> Submitted | BatchResult:
        if self.state.sharded:
            raise WouldBlock
        return self.ledger.without_waiting(reply_to, self, job)

    def reply(self, job: Job) -> Submitted | BatchResult:
        if self.state.sharded:
            together.read_standings(self, self.when_ready, [job])
        return self.when_ready(reply_to, self, job)

    def replies_together(self, jobs: list[Job]) -> list[Submitted | BatchResult | Error]:
        """As `reply` for each, but it asks a sharded index once for all."""
        together.read_standings(self, self.when_ready, jobs)
        return [job.error or reply_to(self, job) for job in jobs]

    def ranks_together(self, asked: list[tuple[Rank, int]]) -> list[Standing | Error]:
        """As `call_now` for each request and viewer, but it waits, and asks a sharded index once for all."""
        return together.ranks(self, self.when_ready, asked)

    def standings(self, request: Read[Any], viewer: int = TRUSTED) -> tuple[Heading, Iterator[list[Entry]]]:
        return self.when_ready(queries.standings, self, self.rankings, request, viewer)

    def reports(self, board: str, players: list[str] | None = None) -> Iterator[list[StoredReport]]:
        return moderation.all_reports(self, board, players)

    def importing(
        self, board: str | None, progress: Progress = lambda stage, done, total: None
    ) -> AbstractContextManager[Importer]:
        return importing(self.imports, board, progress)

    add_key = keys.add_key
    key_for = keys.key_for
    key_with_id = keys.key_with_id

    def now(self) -> datetime:
        return moment(self.now_micros())

    def rules_of(self, name: str) -> BoardRules | None:
        board = self.state.named.get(name)
        return board.described if board else None

    def version_of(self, request: Read[Any], player: str | None) -> Hashable:
        """Changes whenever the answer might. With `local_days`, the day is that of `player`."""
        state, now = self.state, self.now_micros()
        board, zone = state.board(request.board), None
        if player and board.rules.local_days and (number := self.player_number(player)) is not None:
            zone = state.players.zone(number)
        period = board.calendar.find(board.window(request.window), request.period, now, zone)
        return state.versions.of(board), period, period.ends <= board.cutoff_at(now), board.announced

    def player_number(self, id: str) -> int | None:
        with self.state.lock:
            player = self.state.players.table.find(id)
        return None if player == NONE else player

    def player_id(self, player: int) -> bytes:
        """Empty if nobody has the number."""
        table = self.state.players.table
        with self.state.lock:
            return table.lines(np.array([player]))[:-1] if 0 <= player < table.count else b""

    def player_is_live(self, player: int) -> bool:
        players = self.state.players
        return 0 <= player < players.table.count and not players.flags(player) & ERASED

    def health(self) -> Health:
        state = self.state
        boards_now = list(state.named.values())
        return Health(
            position=state.mark.position,
            queued_reports=self._committer.queued_reports,
            players=state.players.table.count,
            boards=len(boards_now),
            reports=sum(board.tally.reports for board in boards_now),
            loaded_rankings=sum(len(board.rankings) for board in boards_now),
            writable=self.writable,
        )

    def warm_up(self) -> None:
        """Do now what would otherwise delay the first requests."""
        try:
            with (
                tempfile.TemporaryDirectory(prefix="laurels-") as folder,
                closing(Engine(Path(folder))) as trial,
            ):
                warming.exercise(trial.call)
        except (OSError, Error) as error:  # A full disk must not keep a server from starting.
            log.warning("The first requests will be slower, since a trial run failed: %s", error)
        self.housekeeper.load_busy_periods()

    def check(self) -> None:
        """Walk every loaded tree's invariants. For tests."""
        with self.write_lock, self.state.lock:
            for _, _, ranking in self.rankings.loaded():
                invariants.check(ranking, self.state.players)

    def close(self) -> None:
        self.retention.stop()
        self.housekeeper.stop()
        self.rankings.close()
        if self.ledger.shared and self.sound:
            with suppress(Error):
                self.reach_head()  # So that the saved index has no player whom another server has erased.
        with self.long_work, self.write_lock, self.state.lock, self._resources:
            if not self.closed:
                try:
                    self.housekeeper.save()
                except OSError as error:  # The ledger has everything; the next start is only slower.
                    log.warning("The index could not be saved: %s.", error)
                finally:
                    self.closed, self.sound = True, False

    def _submit(self, request: Submit | SubmitBatch, viewer: int) -> Any:
        job = self.enqueue(request)
        with self.write_lock:
            if not job.done:
                self.flush()
        return self.reply(job)

    def _rebuild(self, request: Rebuild, viewer: int) -> Rebuilt:
        rebuilt = list(self.housekeeper.rebuild().named.values())
        return Rebuilt(len(rebuilt), sum(board.tally.reports for board in rebuilt))


def _sharded_rankings(core: Core, address: str) -> Rankings:
    try:
        from laurels.engine.sharded.rankings import ShardedRankings
    except ModuleNotFoundError as error:
        raise Error("invalid", f"A sharded index needs {error.name}. Install laurels[cluster].") from None
    return ShardedRankings(core, address)


def hold_folder(folder: Path) -> filelock.BaseFileLock:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = filelock.FileLock(folder / "lock", mode=0o600, thread_local=False)
        # Waits briefly, since a command takes the lock for a moment to see whether a server is running.
        lock.acquire(timeout=0.2, poll_interval=0.02)
    except filelock.Timeout:
        raise Error(
            "folder_in_use",
            f"The folder {folder} is open elsewhere. To share it, use `laurels serve` and `laurels.connect`.",
        ) from None
    except OSError as error:
        raise Error("invalid", f"{folder} cannot be used as a data folder: {error.strerror}.") from error
    return lock
