"""Reading `ledger.db` with another copy of SQLite harms nothing."""

import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import laurels
from laurels.ledger.opening import open_ledger

READ = """
import sqlite3, sys

def read():
    connection = sqlite3.connect(sys.argv[1] + "/ledger.db")
    assert connection.execute("SELECT count(*) FROM log").fetchone()[0]
    connection.close()
"""
WRITE_BESIDE_READS = f"""{READ}
import os, subprocess, laurels

board = laurels.open(sys.argv[1]).set_board("arena", keep="sum")
for round in range(4):
    read()
    # The read above dropped this process's POSIX locks, so another process would now think itself alone.
    subprocess.run([sys.executable, "-c", {READ!r} + "read()", sys.argv[1]], check=True)
    for _ in range(25):
        assert board.submit("ada", 1).status == "counted"
os.kill(os.getpid(), 9)
"""


def test_reads_beside_a_writer_and_after_its_kill_lose_nothing(tmp_path):
    assert subprocess.run([sys.executable, "-c", WRITE_BESIDE_READS, tmp_path]).returncode == -signal.SIGKILL
    subprocess.run([sys.executable, "-c", READ + "read()", tmp_path], check=True)
    with laurels.open(tmp_path) as db:
        assert db.board("arena").rank("ada").score == 100
        db.verify()


def test_a_read_during_a_commit_does_not_let_another_process_write(tmp_path):
    file = tmp_path / "ledger.db"
    write = "import sqlite3, sys; sqlite3.connect(sys.argv[1], 0).execute('BEGIN IMMEDIATE')"
    with closing(open_ledger(str(file))) as ledger, ledger.transaction():
        with closing(sqlite3.connect(file)) as connection:
            assert connection.execute("SELECT count(*) FROM log").fetchone() == (0,)
        other = subprocess.run([sys.executable, "-c", write, file], capture_output=True, text=True)
        assert "database is locked" in other.stderr
    assert not file.with_name("ledger.db-wal").exists()
