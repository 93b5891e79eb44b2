"""Upgrading an older ledger harms neither its data nor an older server that holds it."""

import json
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from laurels.ledger.opening import open_ledger
from tests.deployment import refused
from tests.faults.damage import flip_a_bit
from tests.faults.small_disk import small_disk
from tests.stored import sample
from tests.stored.test_formats import as_far_as

STORED = Path(sample.__file__).parent
KILLED_AT_A_STATEMENT = """
import itertools, os, sys, apsw
from laurels.ledger.opening import open_ledger

statements = itertools.count()

def trace(cursor, sql, parameters):
    if cursor.connection.in_transaction or "BEGIN" in sql or "name, value" in sql or "journal_mode" in sql:
        if next(statements) == int(sys.argv[2]):
            os.kill(os.getpid(), 9)
    return True

def hook(connection):
    connection.exec_trace = trace

apsw.connection_hooks.append(hook)
open_ledger(sys.argv[1]).close()
"""


@pytest.fixture(params=["format-1", "format-2"])
def old(request):
    return STORED / request.param


def assert_answers_as_before(old, folder):
    then = json.loads(old.with_suffix(".json").read_text())
    assert as_far_as(then, sample.answers(folder)) == then


def tables(file, **options):
    with closing(open_ledger(str(file), **options)) as ledger:
        return list(ledger.tables())


def test_a_follower_reads_an_older_ledger_and_leaves_it_as_it_is(old, tmp_path):
    file = Path(shutil.copy(old / "ledger.db", tmp_path))
    log = [part for part in tables(file, follower=True) if part.name == "log"]
    assert file.read_bytes() == (old / "ledger.db").read_bytes()
    assert log == [part for part in tables(file) if part.name == "log"] != []


def test_a_kill_during_an_upgrade_loses_nothing(tmp_path):
    old = STORED / "format-2"
    before = tables(shutil.copy(old / "ledger.db", tmp_path), follower=True)
    after, left = tables(tmp_path / "ledger.db"), []
    for step in count(0, 3):
        file = shutil.copytree(old, tmp_path / str(step)) / "ledger.db"
        ended = subprocess.run([sys.executable, "-c", KILLED_AT_A_STATEMENT, file, str(step)]).returncode
        left.append(tables(file, follower=True))
        assert left[-1] in (before, after) and tables(file) == after
        if ended != -signal.SIGKILL:
            break
    assert ended == 0 and left.count(before) > 4
    assert_answers_as_before(old, tmp_path / "12")


def test_an_upgrade_that_runs_out_of_space_says_so_and_loses_nothing(old, tmp_path):
    with small_disk(tmp_path / "disk") as disk:
        shutil.copytree(old, disk.path / "data")
        (disk.path / "spare").write_bytes(bytes(36 << 10))  # Enough to open it, but not to change it.
        disk.fill()
        (disk.path / "spare").unlink()
        command = [*disk.enter, sys.executable, "-m", "laurels", "verify", "--data", disk.mount / "data"]
        failed = subprocess.run(command, capture_output=True, text=True)
        assert failed.returncode and "disk is full" in failed.stderr
        folder = shutil.copytree(disk.path / "data", tmp_path / "data")
    assert_answers_as_before(old, folder)


def test_wrong_page_checksums_of_format_2_are_ignored(tmp_path):
    """Its restore, and any other SQLite tool's checkpoint, left them wrong on pages that were sound."""
    file = shutil.copytree(STORED / "format-2", tmp_path / "data") / "ledger.db"
    data = bytearray(file.read_bytes())
    for end in range(4096, len(data) + 1, 4096):
        data[end - 8 : end] = bytes(8)
    file.write_bytes(data)
    assert_answers_as_before(STORED / "format-2", file.parent)


def test_a_damaged_ledger_is_named_and_not_upgraded(old, tmp_path):
    cell_count = 4096 + 4
    (file := tmp_path / "ledger.db").write_bytes(
        damaged := flip_a_bit((old / "ledger.db").read_bytes(), cell_count, 0)
    )
    with refused("corrupt_ledger"):
        open_ledger(str(file))
    assert file.read_bytes() == damaged
