"""`laurels verify` and `laurels backup` on a real server, and a start from damaged index files."""

import os
from contextlib import closing
from random import Random

import apsw
import pytest

from laurels.cli import main
from tests.faults.damage import flip_a_bit
from tests.faults.tiny_server import PROGRAM
from tests.faults.writers import Books, Caller
from tests.servers import running_server

RULES = {"keep": "sum", "windows": ["all", "last7d"]}


def exit_status(*arguments):
    return main(list(map(str, arguments)))


def test_a_backup_under_load_restores_all_that_was_acknowledged_and_then_the_same_answers(tmp_path):
    books, file = Books(), tmp_path / "backup"
    with running_server(tmp_path / "data", program=PROGRAM) as server:
        call = Caller(server.url, server.key)
        call.ok("PUT", "/v1/boards/arena", RULES)
        with books.writing(call) as wait_for:
            wait_for(300)
            before = len(books.acknowledged)
            assert exit_status("backup", file, "--data", server.folder) == 0
            taken = len(books.acknowledged)
            wait_for(taken - 300 + 50)
        original, key = call.standings(), server.key
    assert exit_status("restore", file, "--data", tmp_path / "restored") == 0
    with running_server(tmp_path / "restored", env={"LAURELS_ADMIN_KEY": key}) as server:
        call = Caller(server.url, key)
        books.acknowledged, books.in_doubt = books.acknowledged[:before], books.acknowledged[before:]
        later = len(books.in_doubt)
        assert books.settle(call) < later
        assert call.standings() == call.standings("last7d") == original
        call.ok("POST", "/v1/verify")


@pytest.fixture
def served_once(tmp_path):
    """A closed folder with a snapshot, rankings and receipts, and its books."""
    books, folder = Books(), tmp_path / "data"
    with running_server(folder, program=PROGRAM) as server:
        call = Caller(server.url, server.key)
        call.ok("PUT", "/v1/boards/arena", RULES)
        assert all(books.send(call, 30) for _ in range(40))
        books.settle(call)
        call.standings("last7d")
        assert books.send(call, 100)
    return folder, books


def test_a_server_rebuilds_damaged_index_files_and_verify_finds_a_ledger_damaged_beneath_it(
    served_once, capsys
):
    (folder, books), random = served_once, Random(0)
    files = sorted(file for file in (folder / "index").rglob("*") if file.is_file())
    assert len({file.suffix for file in files}) >= 3
    for number, file in enumerate(files):
        data = file.read_bytes()
        at = random.choice([at for at, byte in enumerate(data) if byte])
        file.write_bytes(data[:at] if number % 2 else flip_a_bit(data, at))
    with closing(apsw.Connection(str(folder / "ledger.db"), apsw.SQLITE_OPEN_READONLY)) as ledger:
        roots = dict(ledger.execute("SELECT name, rootpage FROM sqlite_schema WHERE rootpage"))

    with running_server(folder, program=PROGRAM) as server, (folder / "ledger.db").open("r+b", 0) as ledger:
        call = Caller(server.url, server.key)
        books.settle(call)
        assert call.standings("last7d") == books.standings()
        assert "it will be rebuilt" in server.output()
        assert len(roots) > 15
        cell_count = 4
        for name, page in roots.items():
            # Passing first leaves the sound page in the server's caches.
            assert exit_status("verify", "--data", folder) == 0
            at = (page - 1) * 4096 + cell_count
            sound = os.pread(ledger.fileno(), 1, at)
            os.pwrite(ledger.fileno(), flip_a_bit(sound, 0), at)
            assert exit_status("verify", "--data", folder) != 0, name
            assert "The ledger is damaged" in capsys.readouterr().err
            os.pwrite(ledger.fileno(), sound, at)
