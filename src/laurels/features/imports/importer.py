"""One import, from before its file is read until it is accepted."""

import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice, product
from typing import Any

import msgspec
import numpy as np

from laurels.api.boards import BoardRules, Rules, SetBoard
from laurels.api.errors import Error
from laurels.api.operations import checked
from laurels.api.reports import StoredReport
from laurels.api.transfer import Progress, Stage
from laurels.features.boards.handlers import add_board, wanted_rules
from laurels.features.imports import staging
from laurels.features.imports.events import ImportAccepted, ImportBegun
from laurels.features.imports.friends import Lists, check_lists
from laurels.features.imports.jobs import NAME, ImportJob, ImportJobs
from laurels.features.imports.runner import Runner
from laurels.features.imports.scores import Loaded, pack_part
from laurels.features.keys.reach import Reach
from laurels.features.moderation.reports import all_reports
from laurels.features.scores import validation
from laurels.features.scores.batch import Batch
from laurels.features.scores.quotas import Quotas
from laurels.rules.changes import RECOUNTING_RULES, changed_rules
from laurels.rules.lines import from_lines
from laurels.rules.periods import ALL
from laurels.rules.records import (
    BACKFILL,
    EARLIEST,
    LATEST,
    NO_DAY,
    NONE,
    ONLY_WINDOW,
    ONLY_WINDOW_SHIFT,
    VOID,
    joined,
)
from laurels.rules.times import DAY, moment
from laurels.store import Board, LeagueView, Transaction, no_texts, tuning

# If one of these rules changes during an import, its rows were validated under outdated rules.
_CHECKING_RULES = RECOUNTING_RULES | {"min_score", "max_score", "review_beyond", "retain_days"}
_STEPS_A_PART = 2
_PARTS_A_COMMIT = 4


@contextmanager
def importing(
    runner: Runner, board: str | None, progress: Progress, reach: Reach | None = None
) -> Iterator["Importer"]:
    """Begins an import into `board`, or of friend lists if that is None.

    When the block ends, an import that was not accepted is cancelled and deleted.
    """
    store = runner.store
    runner.recover()
    begun = ImportBegun(board, store.now(), secrets.randbits(62))
    runner.running.append(begun)
    job = None
    try:
        with store.transaction() as transaction:
            job, existing = ImportJob(transaction.next_position, begun), transaction.find_board(board or "")
            transaction.add(begun)
        yield Importer(runner, job, existing, progress, reach)
    finally:
        try:
            with suppress(Error):  # Housekeeping tries again.
                if job and runner.job(job.number, begun):
                    runner.cancel(job)
        finally:
            runner.running.remove(begun)


class Importer:
    """The interface that a file reader uses to import its rows."""

    def __init__(
        self, runner: Runner, job: ImportJob, board: Board | None, progress: Progress, reach: Reach | None
    ) -> None:
        self._runner, self._store, self._job = runner, runner.store, job
        self._name = job.begun.board or ""
        self._board = board
        self._imports_read_at = LATEST
        self.progress = progress
        self._reach = reach
        self.ignored_profiles = False
        """Whether any names or attributes were left out, because the key is limited to some boards."""

    def rules(self) -> BoardRules | None:
        """The board's rules when the import began. None if the import creates the board."""
        return self._board.described if self._board else None

    def year(self) -> int:
        return moment(self._job.begun.at).year

    def frozen_since(self) -> int | None:
        """The time of the freeze that will hide this import from the public, if there is one."""
        time = self._board.freeze_time if self._board else LATEST
        return time if time <= self._store.now() else None

    def reports(self, players: list[str] | None) -> Iterator[list[StoredReport]]:
        return all_reports(self._store.reader, self._name, players)

    def has_any(self, players: list[str]) -> bool:
        """Whether the board has a report of any of them."""
        return any(self.reports(players))

    def takes_submissions(self) -> bool:
        """Whether the board has a report with a cutoff: one that was neither imported nor backfilled."""
        return bool(self._board and self._board.day_index.cutoff > EARLIEST)

    def any_names(self) -> bool:
        return self._store.reader.players.have_names

    def names(self, game: str, players: list[str]) -> dict[str, str]:
        """The display names that these players have and the import may change, by id."""
        return {id: name for id, name in self.profiles(game, players, NAME, LATEST).items() if name}

    def profiles(self, game: str, players: list[str], attribute: str, end: int) -> dict[str, str]:
        """The attribute just before `end`, or the NAME, of each known player whom the import may change."""
        directory = self._store.reader.players
        numbers = directory.find_all(game, players)
        if self._reach is not None:
            numbers[self._store.read(self._reach.has_on_others, numbers)] = NONE
        known = np.flatnonzero(numbers != NONE)
        if attribute == NAME:
            texts = directory.names(numbers[known])
        else:
            texts = from_lines(directory.value_lines([attribute], numbers[known], end))
        return {players[row]: text for row, text in zip(known.tolist(), texts, strict=True)}

    def imported_near(self, at: int | None) -> dict[str, Any]:
        """Columns of the imported reports of about that day, or of those without a time.

        The import is refused if another one into the board ends before it is accepted.
        """
        reader, board = self._store.reader, self._unchanged_board()
        self._imports_read_at = reader.position
        assert board
        first, last = (NO_DAY, NO_DAY) if at is None else (at // DAY - 2, at // DAY + 2)
        spans = reader.days(board).spans(ALL._replace(first_day=first, last_day=last), 0, reader.position)
        pages, ids = [], list[str]()
        for entries in (page for span in spans for page in reader.entries(*span, board.number)):
            page = reader.history.read(board, entries, texts := no_texts())
            rows = np.flatnonzero(
                (page["flags"] & BACKFILL != 0) & (page["day"] >= first) & (page["day"] <= last)
            )
            pages.append(page.take(rows))
            ids += [texts.ids[row] for row in rows.tolist()]
        reports = joined(pages)
        return {
            **{name: reports[name].copy() for name in ("address", "score", "outcome", "decimals")},
            **{name: reports[name].copy() for name in ("at", "received")},
            "player": reader.players.ids(reports["player"]),
            "id": ids,
            "void": reports["flags"] & VOID != 0,
            "window": (reports["flags"] & ONLY_WINDOW) >> ONLY_WINDOW_SHIFT,
        }

    def load_scores(
        self,
        batches: Callable[[], Iterator[Batch]],
        *,
        rows: int,
        rules: dict[str, Any],
        replace: bool = False,
        skip_bad: bool = False,
        voids: Iterable[int] = (),
        dry_run: bool = False,
    ) -> Loaded:
        """Validates and stores the reports.

        Each (player, report id) must be unique. If every row is refused, nothing is stored, even with
        `skip_bad`. The reports at the addresses `voids` are voided in the same commits.
        """
        store, request = self._store, checked(SetBoard, rules | {"board": self._name})
        with store.long_work:
            store.catch_up()
            board = self._unchanged_board()
            wanted = wanted_rules(self._board, request, store.now(), keeps_reports=not replace)
            if replace and board:
                self._check_replaceable(board)
            stage = _discard if dry_run else self._stage
            target, addresses = None if replace else board, [*map(int, voids)]
            checks, parts = self._check_and_stage(batches, rows, target, wanted, skip_bad, addresses, stage)
            if checks.refused and (not skip_bad or checks.refused == checks.rows):
                return checks
            if dry_run:
                checks.stored, checks.created = True, board is None
                return checks
            self.progress(Stage.COMMITTING, 0, 1)
            self._accept_scores(request, wanted, parts, replace)
            loaded = self._runner.finish(self._job, self.progress)
        # If another server stored some of the parts, only the validation pass has complete counts.
        loaded = loaded if loaded.rows == checks.rows else checks
        loaded.stored, loaded.created = True, board is None
        return loaded

    def load_friends(self, batches: Callable[[], Iterator[Lists]], *, rows: int, game: str) -> None:
        """Adds friend lists. `rows` is the number of lists. Each player may have at most one."""
        store = self._store

        def bodies() -> Iterator[bytes]:
            done = 0
            for lists in batches():
                check_lists(store.dry_run(), game, lists)
                yield msgspec.msgpack.encode(lists)
                self.progress(Stage.STORING, done := done + len(lists), rows)

        with store.long_work:
            parts = self._stage(bodies())
            self.progress(Stage.COMMITTING, 0, 1)
            with store.transaction() as transaction:
                self._accept(transaction, ImportAccepted(self._job.number, parts, game=game))
            self._runner.finish(self._job, self.progress)

    def _check_replaceable(self, board: Board) -> None:
        if self._store.read(lambda reader: LeagueView(reader, board).has_seats):
            raise Error(
                "conflict",
                f"Replacing {board.name!r} would lose its league's seats and divisions. "
                "Import without `replace`, or delete the board first.",
            )
        days = list(self._store.reader.days(board).days.values())
        if (freeze := self.frozen_since()) is not None and (
            board.compaction.reports or any(day.first_received < freeze for day in days)
        ):
            raise Error(
                "conflict",
                f"The board {board.name!r} is frozen, so the public would see neither its results nor this "
                "file. Correct the results one by one, or lift the freeze first.",
            )

    def _check_and_stage(
        self,
        batches: Callable[[], Iterator[Batch]],
        rows: int,
        board: Board | None,
        rules: Rules,
        skip_bad: bool,
        voids: list[int],
        stage: Callable[[Iterable[bytes]], int],
        *,
        checks_sums: bool = False,
    ) -> tuple[Loaded, int]:
        """Validates and stages the rows. Returns their expected outcomes, and the number of parts."""
        store, checks, size = self._store, Loaded(), _STEPS_A_PART * tuning.STEP
        if board:
            trial = board.successor(rules, LATEST)
            trial.day_index = board.day_index
        else:
            trial = Board(LATEST, self._name, rules, EARLIEST, EARLIEST)
        quotas = Quotas(trial, checks_sums=checks_sums)

        def bodies() -> Iterator[bytes]:
            some_voids = (voids[start : start + size] for start in range(0, len(voids), size))
            for batch in batches():
                self._leave_outsiders_alone(rules.game, batch)
                for part in (batch.part(start, start + size) for start in range(0, len(batch), size)):
                    checks.add(validation.decide(store.dry_run(), trial, part, quotas, imported=rules))
                    if quotas.checks_sums != checks_sums:
                        return
                    if skip_bad or not checks.refused:
                        yield pack_part(part, next(some_voids, []))
                self.progress("Checking" if stage is _discard else Stage.STORING, checks.rows, rows)
            yield from (pack_part(None, some) for some in some_voids)

        parts = stage(bodies())
        if quotas.checks_sums != checks_sums:  # Sums may overflow, so start again and track each player's.
            return self._check_and_stage(
                batches, rows, board, rules, skip_bad, voids, stage, checks_sums=True
            )
        return checks, parts

    def _leave_outsiders_alone(self, game: str, batch: Batch) -> None:
        """Blanks the names and attributes of the players who are on a board that the key does not reach."""
        if self._reach is None or not (
            columns := [each for each in (batch.names, *batch.attrs.values()) if each]
        ):
            return
        players = self._store.reader.players.find_all(game, batch.players)
        rows = self._store.read(self._reach.has_on_others, players).nonzero()[0].tolist()
        for column, row in product(columns, rows):
            self.ignored_profiles |= column[row] != ""
            column[row] = ""

    def _stage(self, bodies: Iterable[bytes]) -> int:
        numbered, count = enumerate(bodies, 1), 0
        while some := list(islice(numbered, _PARTS_A_COMMIT)):
            with self._store.transaction() as transaction:
                self._check_wanted()
                for count, body in some:
                    staging.put_part(transaction, self._job.number, count, body)
        return count

    def _accept_scores(self, request: SetBoard, wanted: Rules, parts: int, replace: bool) -> None:
        """The import's own changes to the rules are made in the same commit."""
        store, job = self._store, self._job.number
        while True:
            with store.transaction() as transaction:
                board = self._unchanged_board()
                later = changed_rules(self._board.rules, board.rules) if self._board and board else set()
                rules = msgspec.structs.replace(
                    wanted, **{name: getattr(board and board.rules, name) for name in later}
                )
                if board is None or replace:
                    number = add_board(transaction, self._name, rules, staged=True)
                    replaced = board.rules if board else Rules()
                    return self._accept(transaction, ImportAccepted(job, parts, number, rules, replaced))
                accepted = ImportAccepted(job, parts, board.number, rules)
                if rules == board.rules:
                    return self._accept(transaction, accepted)

            def accept(
                transaction: Transaction, board: Board = board, accepted: ImportAccepted = accepted
            ) -> None:
                wanted_rules(board, request, transaction.now)  # Its first report may have come meanwhile.
                self._accept(transaction, accepted)

            if store.change_rules(board, rules, accept):
                return

    def _accept(self, transaction: Transaction, event: ImportAccepted) -> None:
        self._check_wanted()
        if len(staging.part_numbers(transaction, event.job, event.parts + 1)) != event.parts:
            raise _refused("The ledger was restored to an earlier point")
        for job in transaction.projection(ImportJobs).imports.values():
            if self._name and job.begun.board == self._name and job.accepted and not job.cancelled:
                raise _refused(f"Another import into {self._name!r} was accepted")
        transaction.add(event)
        self._job.accepted = event

    def _check_wanted(self) -> None:
        self._unchanged_board()
        job = self._runner.job(self._job.number, self._job.begun)
        if job is None or job.cancelled:
            raise _refused("The board was deleted, the ledger was restored, or over an hour passed")
        if job.overtaken > self._imports_read_at:
            raise _refused(f"Another import into {self._name!r} was counted")

    def _unchanged_board(self) -> Board | None:
        """The current board. Raises if it changed in a way that invalidates the rows read so far."""
        before, now = self._board, self._store.reader.find_board(self._name)
        if before and not now:
            raise _refused(f"The board {self._name!r} was deleted", "board_not_found")
        if now and (not before or before.number != now.number):
            raise _refused(f"The board {self._name!r} was {'replaced' if before else 'made'}")
        if before and now and (changed := changed_rules(before.rules, now.rules) & _CHECKING_RULES):
            raise _refused(f"The board's {', '.join(sorted(changed))} changed")
        return now


def _discard(bodies: Iterable[bytes]) -> int:
    return sum(1 for _ in bodies)


def _refused(cause: str, code: str = "conflict") -> Error:
    return Error(code, f"{cause} during the import, so nothing was stored. Import the file again.")
