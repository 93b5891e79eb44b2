"""The write-ahead log that a crash leaves: damage is named, and a write that was cut off is not damage."""

import shutil
from contextlib import closing
from random import Random

import pytest

from laurels.ledger.interface import Changes, LogEntry
from laurels.ledger.opening import open_ledger
from tests.deployment import refused
from tests.faults.damage import flip_a_bit

COMMITS = 12


class Crashed:
    """The files of a ledger that is still open. `ends` are the log's sizes after each commit."""

    def __init__(self, folder, earlier_commits):
        self.folder, file, log = folder, folder / "open.db", folder / "open.db-wal"
        with closing(open_ledger(str(file))) as ledger:
            self.ends = []
            for position in range(1, earlier_commits + COMMITS + 1):
                with ledger.appending(ledger.head()):
                    ledger.commit(
                        Changes([LogEntry(position, position, 1, Random(position).randbytes(9000))])
                    )
                self.ends.append(log.stat().st_size)
            self.position, self.file, self.log = position, file.read_bytes(), log.read_bytes()

    def recovered_position(self, log):
        folder = self.folder / "recovered"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        (folder / "ledger.db").write_bytes(self.file)
        (folder / "ledger.db-wal").write_bytes(log)
        with closing(open_ledger(str(folder / "ledger.db"))) as ledger:
            return ledger.head().position


@pytest.fixture
def crashed(tmp_path):
    return Crashed(tmp_path, 0)


def test_a_flipped_bit_before_later_commits_is_named_and_nothing_is_dropped(crashed):
    random = Random(0)
    for at in [*range(56), *random.sample(range(crashed.ends[-3]), 40)]:
        damaged = flip_a_bit(crashed.log, at, random.randrange(8))
        with refused("corrupt_ledger", "write-ahead log"):
            crashed.recovered_position(damaged)
        assert (crashed.folder / "recovered" / "ledger.db-wal").read_bytes() == damaged


def test_a_last_commit_that_reached_the_disk_in_part_is_dropped_alone(crashed):
    start, end = crashed.ends[-2:]
    for at in range(start, end - 512, 1500):
        for torn in (crashed.log[:at], crashed.log[:at] + b"\xff" * 512 + crashed.log[at + 512 :]):
            assert crashed.recovered_position(torn) == COMMITS - 1


def test_frames_from_before_the_log_started_over_are_not_damage(tmp_path):
    crashed = Crashed(tmp_path, 250)
    assert crashed.ends[-1] == crashed.ends[-COMMITS], "the log has started over, and so no longer grows"
    assert crashed.recovered_position(crashed.log) == crashed.position
    with refused("corrupt_ledger", "write-ahead log"):
        crashed.recovered_position(flip_a_bit(crashed.log, 5000))
