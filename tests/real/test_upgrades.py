"""Large folders that the last release wrote open whole, even those that it refused itself."""

import shutil
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial

import polars as pl
import pytest

from tests.faults import small_disk
from tests.real import oracle
from tests.real.installation import environment
from tests.real.sizes import scaled
from tests.test_install import ROOT

RELEASE = "d4e0fd5"
WRITE = """
import shutil, sqlite3
import laurels

with laurels.open("written") as db:
    db.board("cup").import_file("rows.csv")
    db.backup("backup")
laurels.restore("backup", "restored")
shutil.copytree("written", "selected")
with laurels.open("selected") as db:
    db.set_board("other")
    connection = sqlite3.connect("selected/ledger.db")
    connection.execute("select count(*) from log").fetchall()
    connection.close()
"""


def rows_of(world):
    return world.rows.head(scaled(200_000)).select("player", "score", "name", "meta")


def write_as_released(world, folder):
    source = subprocess.check_output(["git", "archive", RELEASE, "src"], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=source, cwd=folder, check=True)
    rows_of(world).write_csv(folder / "rows.csv")
    variables = environment(PYTHONPATH=str(folder / "src"))
    subprocess.run([sys.executable, "-c", WRITE], cwd=folder, env=variables, check=True)


@pytest.fixture(scope="session")
def released(once, world):
    if subprocess.run(["git", "cat-file", "-e", RELEASE], cwd=ROOT, capture_output=True).returncode:
        pytest.skip("needs the git history")
    return once("released", partial(write_as_released, world))


def check(laurels, world, folder):
    rows = pl.read_csv(laurels("export", "cup", "--data", folder).encode())
    oracle.check_rows(rows, oracle.shared_ranks(rows_of(world)))


@pytest.mark.parametrize("kind", ["written", "restored", "selected"])
def test_a_folder_of_the_last_release_gives_the_same_answers(laurels, world, released, tmp_path, kind):
    folder = shutil.copytree(released / kind, tmp_path / "data")
    check(laurels, world, folder)
    laurels("verify", "--data", folder)


def test_a_backup_of_the_last_release_gives_the_same_answers(laurels, world, released, tmp_path):
    laurels("restore", released / "backup", "--data", tmp_path / "data")
    check(laurels, world, tmp_path / "data")


def test_a_kill_during_an_upgrade_of_a_large_folder_loses_nothing(laurels, world, released, tmp_path):
    folder = shutil.copytree(released / "written", tmp_path / "data")

    def is_writing():
        with suppress(FileNotFoundError):
            return any(file.stat().st_size for file in folder.glob("ledger.db-[jw]*"))

    with subprocess.Popen([laurels.command, "verify", "--data", folder], env=environment()) as process:
        while process.poll() is None and not is_writing():
            time.sleep(0.001)
        process.kill()
    check(laurels, world, folder)


def test_an_upgrade_on_a_nearly_full_disk_loses_nothing(laurels, world, released, tmp_path, monkeypatch):
    monkeypatch.setattr(small_disk, "MEGABYTES", 256)
    with small_disk.small_disk(tmp_path / "disk") as disk:
        shutil.copytree(released / "written", disk.path / "data")
        (disk.path / "spare").write_bytes(bytes(scaled(4 << 20)))
        disk.fill()
        (disk.path / "spare").unlink()
        done = laurels.attempt("top", "cup", "--data", disk.mount / "data", before=disk.enter)
        assert done.returncode == 0 or done.stderr.startswith("Error:"), done.stderr
        folder = shutil.copytree(disk.path / "data", tmp_path / "data")
    check(laurels, world, folder)
