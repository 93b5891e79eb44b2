"""Everything that the simulation needs from the store's insides. Most functions take a deployment."""

from contextlib import closing, suppress
from functools import partial
from types import SimpleNamespace

from laurels.api.errors import Error
from laurels.api.operations import checked
from laurels.api.reports import Submit, SubmitTogether
from laurels.dispatch import Service, settling_first
from laurels.features.imports import staging
from laurels.features.scores.submissions import Submission
from laurels.features.scores.submit import replies
from laurels.rules.times import moment
from laurels.store.upkeep import housekeeper, snapshots


def open_follower(folder, clock, ledger):
    return Service(folder, clock, ledger=ledger, follower=True)


def keep_house(deployment):
    """Runs one round of what the housekeeping thread does."""
    deployment.housekeeper.run_round()


def compact_in_background(deployment):
    """Runs one round of what the compaction thread does."""
    deployment.retention.run_round()


def recover(deployment):
    """Does what housekeeping would within a second of a failure."""
    deployment.replica.catch_up()
    deployment.service.imports.recover()


def parts_to_store(deployment, job):
    """How many parts of an accepted import are still staged."""
    return len(staging.part_numbers(deployment.replica.reader, job, 1_000_000))


def submit_in_one_commit(deployment, calls):
    """Each call is a list of reports. Returns a reply or an Error for each. Raises if the commit fails."""
    service, submissions = deployment.service, []
    for call in calls:
        request = checked(Submit, call[0]) if len(call) == 1 else checked(SubmitTogether, {"scores": call})
        submissions.append(Submission(request))
        settling_first.before_backfill(service.settler, settling_first.backfilled_boards(request))
    for submission in submissions:
        service.commits.enqueue(submission)
    service.commits.flush()
    if isinstance(failure := submissions[0].result, Error) and failure.code == "unavailable":
        raise failure
    return replies(service.store.read, submissions)


def abandon(deployment):
    """Ends its threads and frees its lock and connections, as the system does for a killed process."""
    with deployment.service.store._resources, closing(deployment.replica.rankings):
        for thread in deployment.service.store._threads:
            thread.stop()
        deployment.retention.stop()
        deployment.housekeeper.stop()


def unfinished_boards(deployment):
    """The numbers of those that an import has not published, or a deletion has not purged."""
    return sorted(deployment.replica.state.catalog.staged | deployment.replica.state.catalog.dropped)


def finished_through(deployment, name):
    board = deployment.service.store.reader.find_board(name)
    return board and moment(board.announced)


def chunks_in_use(deployment):
    boards = deployment.replica.state.catalog.boards.values()
    return sum(len(each.first_players) for board in boards for each in board.compaction.carried)


def blocks_writers(deployment):
    """Whether this thread holds a lock that a write would wait for."""
    replica = deployment.replica
    # A write's reply waits for whoever is bringing the shards up to date.
    is_following = any(
        each._turn.locked() for each in list(getattr(replica.rankings, "_followers", {}).values())
    )
    is_locked = replica.write_lock._is_owned() or replica.state.lock._is_owned()
    is_settling = any(turn.locked() for turn in list(deployment.service.settler._turns.values()))
    other = getattr(deployment, "_other", None)  # Of a pair that takes turns on one ledger.
    return is_locked or is_following or is_settling or bool(other and blocks_writers(other))


def let_writers_in(deployment, monkeypatch, step):
    """Calls `step` before the write lock is taken. Nothing else marks the gap between two commits."""
    monkeypatch.setattr(deployment.replica, "write_lock", _AnnouncedLock(deployment.replica.write_lock, step))
    # The second actor shares this thread, so it cannot wait for a ranking that is being loaded.
    monkeypatch.setattr(
        deployment.replica.rankings, "_turns", SimpleNamespace(setdefault=lambda key, lock: lock)
    )


class _AnnouncedLock:
    def __init__(self, lock, announce):
        self._lock, self._announce = lock, announce

    def __enter__(self):
        self._announce()
        self._lock.acquire()

    def __exit__(self, *exception):
        self._lock.release()

    def __getattr__(self, name):
        return getattr(self._lock, name)


def snapshot_often(monkeypatch):
    monkeypatch.setattr(housekeeper, "_ROUNDS_BETWEEN_SNAPSHOTS", 2)


class Snapshots:
    """Takes the place of the snapshot thread, so that a snapshot runs when the seed says so."""

    def __init__(self, monkeypatch):
        self._started = []
        monkeypatch.setattr(housekeeper, "Snapshot", partial(_PendingSnapshot, self._started))

    def take(self, deployment, step):
        """Runs the one that housekeeping has started, or a new one. Calls `step` wherever it pauses."""
        if not self._started or self._started[0].status is not None:
            deployment.housekeeper.start_snapshot()
        (snapshot,) = self._started

        def pause():
            step()
            if snapshot.status is not None:
                raise snapshots.Cancelled

        try:
            # Deleting a board removes a folder that the snapshot may be writing to. It is tried again later.
            with suppress(snapshots.Cancelled, FileNotFoundError):
                snapshots.take(*snapshot.arguments, pause)
                snapshot.status = True
        finally:
            snapshot.stop()


class _PendingSnapshot:
    def __init__(self, started, *arguments):
        self.arguments, self.status = arguments, None
        started[:] = [self]

    def succeeded(self):
        return self.status

    def stop(self):
        self.status = bool(self.status)
