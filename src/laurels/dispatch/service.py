"""The table from operations to handlers, over one open store."""

import logging
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, closing
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO, Any, get_args

from laurels.api.boards import BoardRules
from laurels.api.errors import Error
from laurels.api.games import DEFAULT_GAME
from laurels.api.keys import Key, Role
from laurels.api.leagues import GetLeague
from laurels.api.operations import Reply, Request
from laurels.api.questions import Note
from laurels.api.reports import Submit, SubmitBatch, SubmitTogether
from laurels.api.scratch import scratch_folder
from laurels.api.standings import Read, Top
from laurels.api.transfer import Imported, Progress, Upload
from laurels.api.upkeep import Restored
from laurels.api.values import encode_json
from laurels.dispatch import settling_first, warm_up
from laurels.dispatch.group_commit import GroupCommit
from laurels.features import FEATURES, files
from laurels.features.audit.recorder import ACTIONS, recorded
from laurels.features.awards.settler import Settler
from laurels.features.digests.delivery.pool import SenderPool
from laurels.features.digests.handlers import Handlers
from laurels.features.digests.queue import targets
from laurels.features.files import import_process
from laurels.features.imports.importer import Importer, importing
from laurels.features.imports.runner import Runner
from laurels.features.keys import handlers as keys
from laurels.features.keys import limited
from laurels.features.keys.reach import Reach
from laurels.features.leagues.pages import Query, league_pages
from laurels.features.scores.submissions import AnySubmit
from laurels.features.standings.entry_json import entries_json
from laurels.rules.kernels import is_new_install, keep_deferring, stop_deferring
from laurels.rules.periods import Period
from laurels.rules.records import NONE
from laurels.rules.times import moment
from laurels.rules.viewers import TRUSTED
from laurels.store import Clock, MustWait, Store, release_freed_memory, restore_ledger

_FEW_REPORTS = 1000

log = logging.getLogger("laurels")


def _by_request(kind: str) -> dict[type, Callable[..., Any]]:
    handlers = [handler for feature in FEATURES for handler in getattr(feature, kind)]
    hints = {handler: handler.__annotations__["request"] for handler in handlers}
    return {request: handler for handler, hint in hints.items() for request in get_args(hint) or [hint]}


_QUICK_READS = _by_request("quick_reads")
_LISTING_READS = {
    kind: partial(read, listing=entries_json)
    for kind, read in (_QUICK_READS | _by_request("reads")).items()
    if "listing" in read.__annotations__
}


class Service:
    """The core that `laurels.open` and `laurels serve` both run. Thread-safe.

    It applies players' privacy settings for each viewer. It checks no roles: see `permissions.py`.
    """

    def __init__(
        self,
        folder: Path,
        clock: Clock | None = None,
        *,
        ledger: str | None = None,
        index: str | None = None,
        follower: bool = False,
    ) -> None:
        """Until `senders.start` is called, a digest is sent only when a caller asks for it."""
        self.store = store = Store(folder, FEATURES, clock, ledger=ledger, index=index, follower=follower)
        self.commits = GroupCommit(store)
        self.imports = Runner(store)
        self.settler = Settler(store)
        self.senders = SenderPool(store)
        self._handlers: dict[type, Callable[[Any, int], Any]] = {
            **{kind: partial(store.read, read) for kind, read in _by_request("reads").items()},
            **{kind: partial(command, store) for kind, command in _by_request("commands").items()},
            **dict.fromkeys((Submit, SubmitBatch, SubmitTogether), self._submit),
            **Handlers(store, self.senders).by_request(),
        }
        try:
            if not follower:
                self.imports.recover()
        except BaseException:
            store.close()
            raise
        store.start(self.imports.recover)
        if not follower:
            store.start_thread("Settling", self.settler.run_round)

    def call(self, request: Request[Reply], viewer: int = TRUSTED, key: str | None = None) -> Reply:
        """`key` is the id of the caller's key, for the audit trail."""
        self.store.refresh()
        if read := _QUICK_READS.get(type(request)):
            return self.store.read(read, request, viewer)  # type: ignore[no-any-return]
        handler = self._handlers[type(request)]
        if type(request) in ACTIONS:
            with settling_first.around_admin_change(self.settler, request):
                return recorded(self.store, request, key, partial(handler, request, viewer))
        if type(request) in settling_first.READS:
            settling_first.before_reading(self.settler, request)
        return handler(request, viewer)  # type: ignore[no-any-return]

    def _submit(self, request: AnySubmit, viewer: int) -> Any:
        if self.settler.is_needed and (boards := settling_first.backfilled_boards(request)):
            settling_first.before_backfill(self.settler, boards)
        return self.commits.submit(request, viewer)

    def call_limited(self, request: Request[Reply], reach: Reach) -> Reply:
        """Like `call`, for a request about a player from a key that is limited to some boards."""
        self.store.refresh()
        if type(request) in settling_first.READS:
            settling_first.before_reading(self.settler, request)
        return limited.HANDLERS[type(request)](self.store, request, reach)  # type: ignore[no-any-return]

    def call_now(self, request: Request[Reply], viewer: int = TRUSTED, for_json: bool = False) -> Reply:
        """Like `call`, but raises MustWait instead of waiting. On a shared ledger, catch up first.

        With `for_json`, the reply is good only for `encode_json`, since its entries are already text.
        """
        if (read := _QUICK_READS.get(type(request))) is None or request.details:  # type: ignore[attr-defined]
            raise MustWait
        if for_json:
            read = _LISTING_READS.get(type(request), read)
        return self.store.read_now(read, request, viewer)  # type: ignore[no-any-return]

    def league_pages_now(self, queries: list[Query]) -> list[bytes]:
        """`call_now` for reads of one league's period, encoded. Either all have keys, or none has."""
        return list(map(encode_json, self.store.read_now(league_pages, queries, entries_json)))

    def json(self, request: Request[Any], viewer: int) -> bytes:
        """The reply of `call`, encoded. On a shared ledger, catch up first."""
        if (read := _LISTING_READS.get(type(request))) is None:
            return encode_json(self.call(request, viewer))
        self.store.refresh(has_polled=True)
        return encode_json(self.store.read(read, request, viewer))

    def importing(
        self,
        board: str | None,
        progress: Progress = lambda stage, done, total: None,
        reach: Reach | None = None,
    ) -> AbstractContextManager[Importer]:
        self.settler.settle_due(lambda each: each.name == board)
        return importing(self.imports, board, progress, reach)

    def upload(
        self,
        request: Upload[Reply],
        file: Path,
        progress: Progress,
        key: str | None = None,
        reach: Reach | None = None,
    ) -> Reply:
        """Runs an operation that reads a file."""
        with self.importing(getattr(request, "board", None), progress, reach) as importer:
            read = partial(import_process.read, files.READERS[type(request)], importer, request, file)
            reply = recorded(self.store, request, key, partial(read, self.store.folder))
        if importer.ignored_profiles and isinstance(reply, Imported):
            said = "Names and attributes were ignored for players who are on a board beyond this key's."
            reply.choices.append(said)
            reply.notes.append(Note(said))
        release_freed_memory()
        return reply

    def is_costly(self, request: Request[Any]) -> bool:
        """Whether the request's cost may grow with the board's size, even after its ranking is loaded."""
        if isinstance(request, GetLeague) and request.period not in ("current", "previous"):
            return True  # Its seats may have to be read from the log.
        return type(request) not in _QUICK_READS or request.details  # type: ignore[attr-defined]

    def period_to_load(self, request: Read[Any], viewer: int) -> Period | None:
        """The period that this read must load first. None if it is loaded, or is near the present."""
        board = self.store.reader.board(request.board)
        period = board.calendar.find(board.window(request.window), request.period, self.store.now())
        period = period if viewer == TRUSTED else board.as_public(period)
        return None if self.store.is_cheap_to_read(board, period) else period

    def version_of(self, request: Read[Any], player: str | None) -> Hashable:
        """A value that changes whenever the answer might. With `local_days`, it uses `player`'s zone."""
        reader, now = self.store.reader, self.store.now()
        board = reader.board(request.board)
        zone = (
            reader.players.zone(reader.players.find(board.game, player))
            if player and board.rules.local_days
            else None
        )
        period = board.calendar.find(board.window(request.window), request.period, now, zone)
        is_over, is_frozen = period.ends <= board.cutoff_at(now), now >= board.freeze_time
        return reader.version(board), period, is_over, is_frozen, board.announced

    def now(self) -> datetime:
        return moment(self.store.now())

    def rules_of(self, name: str) -> BoardRules | None:
        board = self.store.reader.find_board(name)
        return board.described if board else None

    def player_number(self, id: str, game: str = DEFAULT_GAME) -> int | None:
        player = self.store.reader.players.find(game, id)
        return None if player == NONE else player

    def add_key(self, secret: str, role: Role, name: str) -> Key:
        return keys.add_key(self.store, secret, role, name)

    @property
    def can_start_uncompiled(self) -> bool:
        """Whether kernels have yet to be compiled, but there is too little data for that to matter."""
        reader = self.store.reader
        reports = sum(board.day_index.reports for board in reader.boards())
        return max(reports, reader.players.count) <= _FEW_REPORTS and is_new_install()

    def warm_up(self, *, only_first: bool = False) -> None:
        """Compiles kernels and loads rankings, so that the first requests are not delayed.

        `only_first` compiles just enough for a submit and a rank, and leaves the rest to another process.
        """
        (keep_deferring if only_first else stop_deferring)()
        try:
            with scratch_folder() as folder, closing(Service(folder)) as trial:
                (warm_up.exercise_first if only_first else warm_up.exercise)(trial.call)
                trial.json(Top("trial"), TRUSTED)
        except (OSError, Error) as error:  # A full disk must not keep a server from starting.
            log.warning("The first requests will be slower, since a trial run failed: %s", error)
        self.store.load_busy_periods()

    def close(self) -> None:
        self.senders.close()
        self.store.close()


def restore(file: IO[bytes], target: Path | str) -> Restored:
    """Restores a backup with deliveries paused, since the original ledger may already have sent them."""
    return restore_ledger(file, target, lambda execute: targets.set_paused(execute, True))
