"""A forked child loses no report, and does not disturb its parent."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

import laurels
from tests.servers import running_server


def run(*arguments, status=-signal.SIGKILL):
    """Returns once the program's children have ended too, since they hold its pipes."""
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-m", "tests.faults.forks", *arguments]
    ended = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert (ended.stderr, ended.returncode) == ("", status)
    return ended.stdout


@pytest.mark.parametrize("back_end", ["sqlite", "postgres", "postgres+valkey"])
def test_a_child_is_refused_and_leaves_the_parent_unharmed(back_end, request, tmp_path):
    options = {"ledger": request.getfixturevalue("databases")()} if "postgres" in back_end else {}
    options |= {"index": request.getfixturevalue("sharded_index")} if "valkey" in back_end else {}
    counted = int(run("busy_parent", tmp_path / "data", *options.values()))
    with laurels.open(tmp_path / "data", **options) as db:
        assert db.board("arena").rank("ada").score == counted > 1
        db.verify()


def test_a_child_that_exits_does_not_spoil_its_parents_backup_or_import(tmp_path):
    run("parent_at_long_work", tmp_path / "data", status=0)
    laurels.restore(tmp_path / "data.backup", tmp_path / "restored")
    with laurels.open(tmp_path / "restored") as db:
        assert db.board("arena").top().total == 0


@pytest.mark.parametrize(("how", "status"), [("close", 0), ("kill", -signal.SIGKILL)])
def test_once_the_parent_has_gone_a_child_can_open_the_folder(tmp_path, how, status):
    run("parent_ends", tmp_path, how, status=status)
    with laurels.open(tmp_path) as db:
        assert db.board("arena").rank("ada").score == 100


def test_a_child_does_not_keep_a_dead_parents_lock_in_postgresql(databases, tmp_path):
    assert run("parent_dies_in_a_commit", tmp_path, databases()) == "appended\n"


def test_a_program_can_fork_when_its_indexes_have_reserved_more_than_the_machines_memory():
    run("more_reserved_than_memory", status=0)


def test_an_inherited_client_works_with_and_without_asyncio(tmp_path):
    with running_server(tmp_path) as server:
        run("clients", server.url, server.key, status=0)
