"""Finishing accepted imports, and cleaning up those that were not accepted."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from laurels.api.errors import Error
from laurels.api.transfer import Progress, Stage
from laurels.features.imports import staging
from laurels.features.imports.events import ImportAccepted, ImportBegun, ImportCancelled, ImportEnded
from laurels.features.imports.friends import store_lists
from laurels.features.imports.jobs import ImportJob, ImportJobs
from laurels.features.imports.replacement import publish
from laurels.features.imports.scores import Loaded, store_batch, store_voids, unpack_part
from laurels.rules.times import HOUR
from laurels.store import Store, Transaction, tuning

_DELETED_AT_ONCE = 16
_POLL_SECONDS = 0.05

log = logging.getLogger("laurels")


class _EndedElsewhere(Exception):
    """Another server took the import over, and has finished it."""


class Runner:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.running: list[ImportBegun] = []
        """The imports that a thread of this process is working on."""

    def job(self, number: int, begun: ImportBegun) -> ImportJob | None:
        """The job with this number, if it is still the same import. A restore can reuse a number."""
        job = self.store.reader.projection(ImportJobs).imports.get(number)
        return job if job and job.begun == begun else None

    def recover(self, progress: Progress = lambda stage, done, total: None) -> None:
        """Finishes or deletes each abandoned import. One that fails is retried later."""
        for job in list(self.store.reader.projection(ImportJobs).imports.values()):
            if job.begun not in self.running and self._is_abandoned(job):
                with self.store.long_work:
                    try:
                        self.finish(job, progress) if job.accepted else self.cancel(job)
                    except Error as error:
                        log.warning("An interrupted import could not be finished. %s", error)
        # Under format 2, a killed import left its half-filled board with no job.
        if self.store.reader.staged_boards() and not self.store.reader.projection(ImportJobs).imports:
            with self.store.transaction() as transaction:
                if not transaction.projection(ImportJobs).imports:
                    _drop_staged(transaction, transaction.staged_boards())

    def finish(self, job: ImportJob, progress: Progress) -> Loaded:
        """Stores the remaining parts, and returns counts for those only. The caller holds `long_work`."""
        store, accepted, loaded = self.store, job.accepted, Loaded()
        assert accepted
        with self._ending(job):
            for part in staging.parts(store.reader, job.number):
                self._store(job, accepted, part, loaded)
                progress(Stage.COUNTING, staging.count_of(part), accepted.parts)
            if board := store.reader.board_numbered(accepted.board):
                periods = board.busy_periods(store.now())
                for done, period in enumerate(periods):  # So that the first reader does not wait.
                    progress(Stage.RANKING, done, len(periods))
                    store.load_ranking(board, period)
            if job.begun.board:
                publish(store, accepted, lambda: self._current(job))
        return loaded

    def cancel(self, job: ImportJob) -> None:
        """Cancels and deletes the import, unless it has been accepted."""
        with self.store.transaction() as transaction:
            current = self.job(job.number, job.begun)
            if current is None or current.accepted:
                return
            transaction.add(ImportCancelled(job.number))
        self._end(job)

    def _store(self, job: ImportJob, accepted: ImportAccepted, part: staging.Part, loaded: Loaded) -> None:
        store = self.store
        rows: Any = unpack_part(part.body) if job.begun.board else msgspec.msgpack.decode(part.body)
        with store.transaction() as transaction:
            job = self._current(job)
            if staging.part_numbers(store.reader, job.number, 1) != [part.number]:
                return  # Another server has just stored it.
            staging.delete_part(transaction, part.number)
            if not job.begun.board:
                return store_lists(transaction, job, accepted.game, rows)
            board = transaction.board_numbered(accepted.board)
            assert board
            batch, voids = rows
            if voids:
                store_voids(transaction, board, voids)
            decision = batch and store_batch(transaction, job, board, accepted.rules, batch)
        if decision:
            loaded.add(decision)
        store.after_bulk_commit(board)

    def _current(self, job: ImportJob) -> ImportJob:
        current = self.job(job.number, job.begun)
        if current and current.accepted and not current.cancelled:
            return current
        board = self.store.reader.find_board(job.begun.board or "")
        if current is None and job.accepted and job.accepted.board == (board.number if board else 0):
            raise _EndedElsewhere
        raise Error(
            "board_not_found",
            f"The board {job.begun.board!r} was deleted during the import. "
            "The players of the rows that had been counted by then remain.",
        )

    @contextmanager
    def _ending(self, job: ImportJob) -> Iterator[None]:
        """Ends the import after the block. After a transient (5xx) error, leaves it for `recover` instead."""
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
            with self.store.transaction() as transaction:
                if self.job(job.number, job.begun):
                    transaction.add(ImportCancelled(job.number))
            self._end(job)
            raise
        self._end(job)

    def _end(self, job: ImportJob) -> None:
        """Deletes its staged rows, and a board that it filled but never published."""
        store = self.store
        while self.job(job.number, job.begun):
            with store.transaction() as transaction:
                numbers = staging.part_numbers(store.reader, job.number, _DELETED_AT_ONCE)
                if current := self.job(job.number, job.begun):
                    for number in numbers:
                        staging.delete_part(transaction, number)
                if current and len(numbers) < _DELETED_AT_ONCE:
                    if current.accepted:
                        _drop_staged(transaction, {current.accepted.board})
                    staging.forget_erased(transaction, job.number)
                    transaction.add(ImportEnded(job.number))
        store.purge_dropped()

    def _is_abandoned(self, job: ImportJob) -> bool:
        """Whether no process is working on the job. On a shared ledger, another server may be."""
        store = self.store
        if job.cancelled or not store.is_shared:
            return True
        if not job.accepted:
            return store.now() - job.begun.at > HOUR
        first = staging.part_numbers(store.reader, job.number, 1)
        for _ in range(round(tuning.STALLED_IMPORT_SECONDS / _POLL_SECONDS)):
            time.sleep(_POLL_SECONDS)
            if staging.part_numbers(store.reader, job.number, 1) != first:
                return False
        return True


def _drop_staged(transaction: Transaction, numbers: set[int]) -> None:
    for board in filter(None, map(transaction.board_numbered, numbers & transaction.staged_boards())):
        transaction.drop_board(board)
