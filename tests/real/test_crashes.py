"""Kills, stops and failing disks, on a server that holds a million players."""

import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.databases import require
from tests.faults import small_disk
from tests.faults.test_failed_sync import failing_syncs
from tests.faults.writers import Books
from tests.programs import wait_until
from tests.real.sizes import TIMEOUT_SECONDS, scaled


def send_batches(books, call, reports):
    for _ in range(0, reports, 10_000):
        assert books.send(call, min(reports, 10_000))


def test_every_acknowledged_report_survives_kills_and_a_read_by_the_sqlite3_shell(laurels, world, folder):
    require(shutil.which("sqlite3"), "The sqlite3 shell")
    books = Books()
    with laurels.serving(folder) as server:
        # Ten times the receipts that are held in memory.
        send_batches(books, server.admin, scaled(660_000))
        with books.writing(server.admin) as wait_for:
            wait_for(200)
            server.kill()
    count = subprocess.check_output(["sqlite3", folder / "ledger.db", "select count(*) from log"])
    assert int(count) > 0
    for method, upkeep in [("POST", "/v1/rebuild"), ("GET", "/v1/backup")]:
        with laurels.serving(folder) as server, ThreadPoolExecutor(1) as thread:
            books.settle(server.admin)
            with books.writing(server.admin) as wait_for:
                thread.submit(server.admin, method, upkeep)
                wait_for(100)
                server.kill()
    with laurels.serving(folder) as server:
        books.settle(server.admin)
        world.check(server.admin)
        server.kill()


SELECT_WHILE_OPEN = """
import sqlite3, sys
import laurels

with laurels.open(sys.argv[1]) as db:
    db.board("arena").submit("ada", 1)
    connection = sqlite3.connect(f"{sys.argv[1]}/ledger.db")
    assert connection.execute("select count(*) from log").fetchone()[0]
    connection.close()
    db.board("arena").submit("ada", 2)
"""


def test_a_select_by_pythons_sqlite3_beside_an_open_folder_harms_nothing(laurels, world, folder):
    laurels.python(SELECT_WHILE_OPEN, folder)
    shutil.rmtree(folder / "index")  # So that every answer comes from the ledger.
    with laurels.serving(folder) as server:
        assert server.admin.standings() == {"ada": (3, 2)}
        world.check(server.admin)
        server.kill()


def test_failed_syncs_and_then_sigterm_under_load_lose_nothing(laurels, world, folder):
    require(shutil.which("strace"), "strace")
    books = Books()
    with laurels.serving(folder) as server:
        call = server.admin
        send_batches(books, call, scaled(30_000))
        with failing_syncs(server.process):
            assert not any(books.send(call, size) for size in (10_000, 30, 1))
            assert call.standings() == books.standings()
            assert call.get("/v1/boards/world/top")["total"] == len(world.rows)
        books.settle(call)
        with books.writing(call) as wait_for:
            wait_for(200)
            server.process.send_signal(signal.SIGTERM)
            assert server.process.wait(TIMEOUT_SECONDS) == 0
    with laurels.serving(folder) as server:
        # Each report that was stored was also answered.
        assert server.admin.standings() == books.standings()
        world.check(server.admin)
        server.kill()


@pytest.fixture
def disk(world, tmp_path, monkeypatch):
    needed = sum(file.stat().st_size for file in (world.folder / "data").rglob("*") if file.is_file())
    monkeypatch.setattr(small_disk, "MEGABYTES", 2 * (needed >> 20) + 100)
    with small_disk.small_disk(tmp_path / "disk") as disk:
        yield disk


def test_a_full_disk_refuses_writes_and_serves_reads_even_after_a_kill(laurels, world, disk, tmp_path):
    books = Books()
    world.copy_to(disk.path / "data")
    options = {"before": disk.enter, "TMPDIR": str(disk.mount)}

    def is_full():
        disk.fill()
        return not books.send(server.admin, 10_000)

    with laurels.serving(disk.mount / "data", **options) as server:
        send_batches(books, server.admin, scaled(30_000))
        wait_until(is_full, "the disk to fill", TIMEOUT_SECONDS)
        assert server.admin.standings() == books.standings()
        world.check(server.admin)
        laurels("backup", tmp_path / "backup", "--url", server.url, LAURELS_KEY=server.key)
        server.kill()
    shutil.rmtree(disk.path / "data" / "index")
    disk.fill()
    with laurels.serving(disk.mount / "data", **options) as server:
        world.check(server.admin)
        disk.free()
        wait_until(lambda: books.send(server.admin), "writes to resume", TIMEOUT_SECONDS)
        books.settle(server.admin)
        server.kill()
