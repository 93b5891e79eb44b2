"""A deployment with fault injection, which is restarted whenever a fault kills it."""

import shutil
from contextlib import contextmanager, suppress
from random import Random

from laurels.api.errors import Error
from laurels.index import tuning
from tests.deployment import Deployment
from tests.model import internals
from tests.model.storage import Fault, Interrupted, Killed, Storage


class Failed(Exception):
    """A fault cut the operation short. The deployment is running again, but the outcome is unknown."""


class Follower(Deployment):
    """Reads the ledger that another process writes, as a worker or a second server does. It may lag far."""

    def open(self):
        self.service = internals.open_follower(self.folder, self.clock, self.ledger)


class Machine:
    def __init__(self, deploy, clock, random, monkeypatch, note):
        self._random, self._note = random, note
        self.snapshots, self.follower = internals.Snapshots(monkeypatch), None
        self.storage = Storage(monkeypatch)
        monkeypatch.setattr(tuning, "HOUSEKEEPING_SECONDS", 3600)  # It is one of the seeded steps.
        monkeypatch.setattr("secrets.token_bytes", Random(random.random()).randbytes)
        self.deployment = deploy(clock)
        self.storage.index = self.deployment.service.store.folder / "index"

    def add_follower(self):
        self.follower = Follower(self.deployment.folder, self.deployment.clock, self.deployment.ledger)

    def close(self):
        self.storage.dead = False
        for each in filter(None, [self.follower, self.deployment]):
            each.close()

    @contextmanager
    def at_risk(self):
        """Raises Failed if a fault ends the block. The engine may also carry on in spite of one."""
        try:
            with self._exposed():
                yield
        except Failed:
            if self.storage.dead:
                self.kill(power_cut=self.storage.struck == Fault.POWER_CUT)
            elif self.deployment.service is None:
                self.start()
            with self.storage.sheltered():
                internals.recover(self.deployment)
            raise

    def persist(self, work):
        """Do it again until no fault cuts it short."""
        while True:
            with suppress(Failed), self.at_risk():
                return work()

    def kill(self, *, power_cut=False):
        self._note("power cut" if power_cut else "killed")
        self.storage.dead = True
        if self.deployment.service:
            with suppress(Killed):
                internals.abandon(self.deployment)
        self.storage.dead = False
        if power_cut:
            self.storage.lose_unsynced(self._random)
        self.start()

    def start(self):
        self.deployment.service = None
        with suppress(Failed), self.at_risk():
            self.deployment.open()

    def restart(self, *, without_index=False):
        try:
            with self._exposed():
                self.deployment.close()
        except Failed:
            return self.kill(power_cut=self.storage.struck == Fault.POWER_CUT)
        if without_index:
            shutil.rmtree(self.storage.index, ignore_errors=True)
        self.start()

    @contextmanager
    def _exposed(self):
        storage = self.storage
        storage.at_risk, storage.struck = True, None
        try:
            yield
            if storage.dead:
                raise Killed
        except (Killed, Interrupted, OSError, Error) as error:
            is_refusal = isinstance(error, Error) and error.code != "unavailable"
            if not storage.dead and (is_refusal or not storage.struck):
                raise
            self._note(storage.struck, "after", storage.steps[-4:])
            raise Failed from error
        finally:
            storage.at_risk = False
