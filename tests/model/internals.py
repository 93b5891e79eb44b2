"""Everything that the simulation needs from inside the engine, so that a reorganisation changes one file."""

from contextlib import closing, suppress
from functools import partial
from types import SimpleNamespace

from laurels.api.operations import checked
from laurels.api.reports import Submit
from laurels.engine import Engine, housekeeping, snapshots
from laurels.engine.imports import staging


def open_follower(folder, clock, ledger):
    return Engine(folder, clock, ledger=ledger, follower=True)


def keep_house(engine):
    """Runs one round of what the housekeeping thread does."""
    engine.housekeeper.keep_house()


def compact_in_background(engine):
    """Runs one round of what the compaction thread does."""
    engine.retention.keep_up()


def recover(engine):
    """Does what housekeeping would within a second of a failure."""
    engine.reach_head()
    engine.imports.recover()


def parts_to_store(engine, job):
    """How many parts of an accepted import are still staged."""
    return len(staging.part_numbers(engine.ledger, job, 1_000_000))


def check_trees(engine):
    engine.check()


def submit_in_one_commit(engine, requests):
    """Returns a reply or an Error for each. Raises if the commit itself failed."""
    jobs = [engine.enqueue(checked(Submit, fields)) for fields in requests]
    engine.flush()
    if jobs[0].error and jobs[0].error.code == "unavailable":
        raise jobs[0].error
    return [job.error or engine.reply(job) for job in jobs]


def abandon(engine):
    """Ends its threads and frees its lock and connections, as the system does for a killed process."""
    with engine._resources, closing(engine.rankings):
        engine.retention.stop()
        engine.housekeeper.stop()


def unfinished_boards(engine):
    """The numbers of those that an import has not published, or a deletion has not purged."""
    return sorted(engine.state.facts.staged | engine.state.facts.dropped)


def chunks_in_use(engine):
    boards = engine.state.facts.boards.values()
    return sum(len(each.first_players) for board in boards for each in board.compaction.carried)


def blocks_writers(engine):
    """Whether this thread holds a lock that a write would wait for."""
    return engine.write_lock._is_owned() or engine.state.lock._is_owned()


def let_writers_in(engine, monkeypatch, step):
    """Calls `step` before the write lock is taken. Nothing else marks the gap between two commits."""
    monkeypatch.setattr(engine, "write_lock", _AnnouncedLock(engine.write_lock, step))
    # The second actor shares this thread, so it cannot wait for a ranking that is being loaded.
    monkeypatch.setattr(engine.rankings, "_turns", SimpleNamespace(setdefault=lambda key, lock: lock))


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
    monkeypatch.setattr(housekeeping, "_ROUNDS_BETWEEN_SNAPSHOTS", 2)


class Snapshots:
    """Takes the place of the snapshot thread, so that a snapshot runs when the seed says so."""

    def __init__(self, monkeypatch):
        self._started = []
        monkeypatch.setattr(housekeeping, "Snapshot", partial(_PendingSnapshot, self._started))

    def take(self, engine, step):
        """Runs the one that housekeeping has started, or a new one. Calls `step` wherever it pauses."""
        if not self._started or self._started[0].status is not None:
            engine.housekeeper.start_snapshot()
        (snapshot,) = self._started

        def pause():
            step()
            if snapshot.status is not None:
                raise snapshots._GivenUp

        try:
            # Deleting a board removes a folder that the snapshot may be writing to. It is tried again later.
            with suppress(snapshots._GivenUp, FileNotFoundError):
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
