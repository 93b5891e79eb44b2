"""Running an accepted import to its end, and clearing up after one that was not accepted."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from laurels.api.errors import Error
from laurels.api.transfer import Progress, Stage
from laurels.engine.core import Core
from laurels.engine.erasing import purge_dropped
from laurels.engine.imports import staging
from laurels.engine.imports.friends import store_lists
from laurels.engine.imports.jobs import ImportJob
from laurels.engine.imports.replacement import publish
from laurels.engine.imports.scores import Loaded, store_batch, unpack_batch
from laurels.engine.rankings import Rankings
from laurels.index import tuning
from laurels.ledger import events
from laurels.rules.times import HOUR

_DELETED_AT_ONCE = 16
_POLL_SECONDS = 0.05

log = logging.getLogger("laurels")


class _EndedElsewhere(Exception):
    """Another server took the import over, and has finished it."""


class Runner:
    def __init__(self, core: Core, rankings: Rankings) -> None:
        self.core = core
        self._rankings = rankings
        self.running: list[events.ImportBegun] = []
        """The imports that a thread of this process is working on."""

    def job(self, number: int, begun: events.ImportBegun) -> ImportJob | None:
        """After a restore to an earlier point, another import may have the number."""
        job = self.core.state.facts.imports.get(number)
        return job if job and job.begun == begun else None

    def recover(self, progress: Progress = lambda stage, done, total: None) -> None:
        """Finishes or deletes each import whose own caller has stopped. One that fails is left for later."""
        for job in list(self.core.state.facts.imports.values()):
            if job.begun not in self.running and self._is_abandoned(job):
                with self.core.long_work:
                    try:
                        self.finish(job, progress) if job.accepted else self.cancel(job)
                    except Error as error:
                        log.warning("An interrupted import could not be finished. %s", error)

    def finish(self, job: ImportJob, progress: Progress) -> Loaded:
        """Counts only the rows that this call stored. The caller holds `long_work`."""
        core, accepted, loaded = self.core, job.accepted, Loaded()
        assert accepted
        with self._ending(job):
            for part in staging.parts(core.ledger, job.number):
                self._store(job, accepted, part, loaded)
                progress(Stage.COUNTING, staging.count_of(part), accepted.parts)
            if board := core.state.facts.boards.get(accepted.board):
                periods = board.busy_periods(core.now_micros())
                for done, period in enumerate(periods):  # So that the first reader does not wait.
                    progress(Stage.RANKING, done, len(periods))
                    if period not in board.rankings or board.rankings[period].should_be_dense:
                        self._rankings.load(board, period)
            if job.begun.board:
                publish(core, accepted, lambda: self._current(job))
        return loaded

    def cancel(self, job: ImportJob) -> None:
        """Leaves it alone if it turns out to have been accepted."""
        with self.core.writing() as draft:
            current = self.job(job.number, job.begun)
            if current is None or current.accepted:
                return
            draft.add(events.ImportCancelled(job.number))
        self._end(job)

    def _store(
        self, job: ImportJob, accepted: events.ImportAccepted, part: staging.Part, loaded: Loaded
    ) -> None:
        core = self.core
        rows: Any = unpack_batch(part.body) if job.begun.board else msgspec.msgpack.decode(part.body)
        with core.writing() as draft:
            job = self._current(job)
            if staging.part_numbers(core.ledger, job.number, 1) != [part.number]:
                return  # Another server has just stored it.
            staging.delete_part(draft, part.number)
            if not job.begun.board:
                return store_lists(draft, job, rows)
            board = draft.state.facts.boards[accepted.board]
            decision = store_batch(draft, job, board, accepted.rules, rows)
        loaded.add(decision)
        draft.state.receipts.compact()
        self._rankings.keep_up(board)

    def _current(self, job: ImportJob) -> ImportJob:
        current = self.job(job.number, job.begun)
        if current and current.accepted and not current.cancelled:
            return current
        board = self.core.state.named.get(job.begun.board or "")
        if current is None and job.accepted and job.accepted.board == (board.number if board else 0):
            raise _EndedElsewhere
        raise Error(
            "board_not_found",
            f"The board {job.begun.board!r} was deleted during the import. "
            "The players of the rows that had been counted by then remain.",
        )

    @contextmanager
    def _ending(self, job: ImportJob) -> Iterator[None]:
        """A failure that may pass leaves the import for `recover`. Any other ends it."""
        try:
            yield
        except _EndedElsewhere:
            return
        except Error as error:
            if error.status >= 500:
                detail = (
                    f"{error.detail} The import was accepted, and will be finished once that is possible."
                )
                raise Error(error.code, detail, error.retry_after_seconds) from error
            with self.core.writing() as draft:
                if self.job(job.number, job.begun):
                    draft.add(events.ImportCancelled(job.number))
            self._end(job)
            raise
        self._end(job)

    def _end(self, job: ImportJob) -> None:
        """Deletes its staged rows, and a board that it filled but never published."""
        core = self.core
        while self.job(job.number, job.begun):
            with core.writing() as draft:
                numbers = staging.part_numbers(core.ledger, job.number, _DELETED_AT_ONCE)
                if current := self.job(job.number, job.begun):
                    for number in numbers:
                        staging.delete_part(draft, number)
                if current and len(numbers) < _DELETED_AT_ONCE:
                    if current.accepted and current.accepted.board in draft.state.facts.staged:
                        draft.add(events.Dropped(current.accepted.board, draft.state.facts.stamp))
                    staging.forget_erased(draft, job.number)
                    draft.add(events.ImportEnded(job.number))
        purge_dropped(core)

    def _is_abandoned(self, job: ImportJob) -> bool:
        """On a shared ledger, another server may be working on it."""
        core = self.core
        if job.cancelled or not core.ledger.shared:
            return True
        if not job.accepted:
            return core.now_micros() - job.begun.at > HOUR
        first = staging.part_numbers(core.ledger, job.number, 1)
        for _ in range(round(tuning.STALLED_IMPORT_SECONDS / _POLL_SECONDS)):
            time.sleep(_POLL_SECONDS)
            if staging.part_numbers(core.ledger, job.number, 1) != first:
                return False
        return True
