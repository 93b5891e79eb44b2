"""Group commit: all waiting reports go in one transaction, and share one disk sync."""

import logging
import threading

from laurels.api import limits
from laurels.api.errors import Error
from laurels.features.scores.submissions import AnySubmit, Submission
from laurels.features.scores.submit import Reply, commit, replies
from laurels.store import Store

log = logging.getLogger("laurels")


class GroupCommit:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._queue_lock = threading.Lock()
        self._flushing = threading.RLock()
        self._queue: list[Submission] = []
        self.queued_reports = 0

    def submit(self, request: AnySubmit, viewer: int) -> Reply:
        """Blocks until the request is committed. The first waiting thread commits for all the others."""
        self.enqueue(submission := Submission(request))
        with self._flushing:
            if submission.result is None:
                self.flush()
        (reply,) = replies(self._store.read, [submission])
        if isinstance(reply, Error):
            raise reply
        return reply

    def enqueue(self, submission: Submission) -> None:
        size = len(submission.sent or submission.request.scores)  # type: ignore[union-attr]
        with self._queue_lock:
            if self.queued_reports + size > limits.QUEUED_REPORTS:
                raise Error(
                    "overloaded", "Too many reports are waiting to be stored. Send it again shortly.", 1
                )
            self._queue.append(submission)
            self.queued_reports += size

    def flush(self) -> None:
        """Commits the queue. Every submission that was enqueued before the call then has its result."""
        with self._flushing:
            with self._queue_lock:
                group, self._queue, self.queued_reports = self._queue, [], 0
            try:
                if group:
                    commit(self._store, group)
            except BaseException as error:
                failure = Error("unavailable", "Storing was interrupted. Send it again, with its id.", 1)
                for submission in group:
                    submission.result = error if isinstance(error, Error) else failure
                if not isinstance(error, Exception):
                    raise
                if not isinstance(error, Error):
                    log.exception("A commit failed.")
