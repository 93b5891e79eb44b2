"""Faults, injected where the engine meets its ledger and the file system.

A step is the moment before anything lasting happens: a commit, or making, renaming or removing a file.
The moment after a commit is one too. SQLite's hooks and Python's audit events show them all, whichever
code asks. What SQLite does within a commit is taken on trust here, and tested on real processes.
"""

import errno
import os
import sys
import threading
from collections import Counter, defaultdict
from contextlib import contextmanager
from enum import Enum
from functools import cache
from pathlib import Path

import apsw

from laurels.api.errors import Error
from laurels.ledger import sqlite
from laurels.ledger.postgres import PostgresLedger

_FILE_STEPS = {
    "open": "create",
    "os.rename": "rename",
    "os.remove": "remove",
    "os.mkdir": "mkdir",
    "os.rmdir": "rmdir",
}


class Fault(Enum):
    KILL = "neither this step nor any later one happens"
    POWER_CUT = "a kill, after which the index's files, which are not synced, are old, torn or gone"
    FAILURE = "this step fails, and the process lives on"
    CTRL_C = "this step is interrupted, and the process lives on"


class Killed(BaseException):
    """Unwinds a dead process. Its `finally` blocks run, but none can change what is stored."""


class Interrupted(BaseException):
    """Stands for KeyboardInterrupt, which would end the test run if it escaped."""


class Storage:
    """`faults` gives pairs: how many steps to let pass, and the fault that strikes the next."""

    watched = None

    def __init__(self, monkeypatch):
        self.index = None
        self.at_risk = self.dead = self.is_sheltered = False
        self.struck = None
        self.steps, self.strikes = [], Counter()
        self._thread = threading.get_ident()
        self._earlier = defaultdict(list)
        self.plan([])
        _listen_to_files()
        monkeypatch.setattr(Storage, "watched", self)
        monkeypatch.setattr(apsw, "connection_hooks", [self._hook])
        # The kills are not real, so a sync would only cost time.
        settings = sqlite.SQL["connection_settings"]
        monkeypatch.setitem(sqlite.SQL, "connection_settings", f"{settings}; PRAGMA synchronous = OFF")
        self._wrap_postgres(monkeypatch)

    def plan(self, faults):
        self._faults = iter(faults)
        self._next_fault()

    def step(self, name, failure):
        if threading.get_ident() != self._thread:
            return
        if self.dead:
            raise Killed
        if not self.at_risk:
            return
        self.steps.append(name)
        self._countdown -= 1
        if self._countdown == -1 and (fault := self._coming):
            self.struck = fault
            self.strikes[fault] += 1
            self._next_fault()
            self.dead = fault in (Fault.KILL, Fault.POWER_CUT)
            raise Killed if self.dead else failure if fault == Fault.FAILURE else Interrupted

    def lose_unsynced(self, random):
        """Leaves each index file as it is or as it once was: whole, cut short, partly zeroed or missing."""
        present = {path for path in self.index.rglob("*") if path.is_file()}
        for path in sorted(present | set(self._earlier), key=str):
            if ".partial" in str(path) or random.random() < 0.5:
                continue
            contents = random.choice(self._earlier[path] + ([path.read_bytes()] if path in present else []))
            start = contents[: random.randrange(len(contents) + 1)]
            hole = random.randrange(len(contents) + 1)
            holed = (contents[:hole] + bytes(64) + contents[hole + 64 :])[: len(contents)]
            path.unlink(missing_ok=True)
            if (left := random.choice([contents, contents, start, holed, None])) is not None:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(left)

    @contextmanager
    def sheltered(self):
        """No fault strikes within the block. The one that is planned comes after it."""
        kept = ("is_sheltered", "at_risk", "struck", "_coming", "_countdown")
        before = {name: getattr(self, name) for name in kept}
        self.is_sheltered, self._coming = True, None
        try:
            yield
        finally:
            vars(self).update(before)

    def _next_fault(self):
        self._countdown, self._coming = next(self._faults, (0, None))

    def _hook(self, connection):
        connection.set_commit_hook(lambda: bool(self.step("commit", apsw.IOError("disk I/O error"))))
        connection.set_wal_hook(lambda *_: self.step("committed", apsw.IOError("disk I/O error")) or 0)

    def _wrap_postgres(self, monkeypatch):
        commit, transaction = PostgresLedger.commit, PostgresLedger.transaction

        def step(name):
            self.step(name, Error("unavailable", "The connection was lost."))

        def commit_in_steps(ledger, changes):
            step("commit")
            commit(ledger, changes)
            step("committed")

        @contextmanager
        def transaction_in_steps(ledger):
            with transaction(ledger) as execute:
                yield execute
                step("commit")
            step("committed")

        monkeypatch.setattr(PostgresLedger, "commit", commit_in_steps)
        monkeypatch.setattr(PostgresLedger, "transaction", transaction_in_steps)

    def _file_event(self, event, arguments):
        if self.index is None or isinstance(arguments[0], int):
            return
        if event == "open" and not arguments[2] & os.O_CREAT:
            return
        path = os.fsdecode(arguments[event == "os.rename"])
        if event != "open" and arguments[-1] not in (-1, None):  # It is relative to an open folder.
            path = os.path.join(os.readlink(f"/proc/self/fd/{arguments[-1]}"), path)
        # `tempfile` names the folder first, and then the file.
        if not path.startswith(str(self.index)) or (event == "open" and os.path.isdir(path)):
            return
        self.step(_FILE_STEPS[event], OSError(errno.EIO, os.strerror(errno.EIO)))
        if event in ("os.rename", "os.remove") and ".partial" not in path and os.path.isfile(path):
            self._earlier[Path(path)].append(Path(path).read_bytes())


@cache
def _listen_to_files():
    """Once, since an audit hook cannot be removed."""

    def listen(event, arguments):
        if event in _FILE_STEPS and Storage.watched:
            Storage.watched._file_event(event, arguments)

    sys.addaudithook(listen)
