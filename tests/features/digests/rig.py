"""A database whose scheduler and senders move only when a test moves them."""

from contextlib import closing

import laurels
from laurels.dispatch import Service
from laurels.features.digests.scheduling.scheduler import Scheduler


class Rig:
    def __init__(self, folder, clock, ledger, index):
        self.folder, self.clock, self.ledger, self.index = folder, clock, ledger, index
        self.open()

    def open(self):
        self.db = laurels.open(self.folder, clock=self.clock, ledger=self.ledger, index=self.index)
        service = self.db._transport._service
        self.store, self.senders = service.store, service.senders
        self.senders.send_run = lambda run: None
        self.housekeeper = service.store._housekeeper
        self.scheduler, self.sender = Scheduler(self.store), self.senders.new_sender()

    def close(self):
        self.sender.close()
        self.db.close()

    def fill(self, players, **rules):
        """A daily board `steps` on which player `p7` has the score 7."""
        board = self.db.set_board("steps", **{"windows": ["daily"]} | rules)
        board.submit_many([{"player": f"p{number}", "score": number} for number in range(players)])
        return board

    def digest(self, channel, **settings):
        return self.db.set_digest("nightly", **{"board": "steps", "channel": channel} | settings)

    def drain(self):
        """Send all that is due."""
        while self.sender.take_turn(None):
            pass

    def worker(self):
        """As another process would have it."""
        return closing(Service(self.folder, self.clock, ledger=self.ledger, follower=True))

    def worker_takes_a_turn(self):
        with self.worker() as worker, closing(worker.senders.new_sender()) as sender:
            assert sender.take_turn(None)

    def tick(self, **span):
        """Let time pass, then do what a server would."""
        self.clock.advance(**span)
        self.housekeeper.run_round()
        self.scheduler.enqueue_due()
        self.drain()

    def start(self, **options):
        self.run_id = self.db.run_digest("nightly", wait=False, **options).id

    @property
    def status(self):
        return self.db.digest_run("nightly", self.run_id)

    def run(self, **options):
        self.start(**options)
        self.drain()
        return self.status

    def finish(self, step_seconds=5):
        """Let time pass until the run is done."""
        for _ in range(1000):
            self.drain()
            if self.status.state == "done":
                return self.status
            self.clock.advance(seconds=step_seconds)
        raise AssertionError(self.status)


def counts(run):
    return run.state, run.total, run.sent, run.dead
