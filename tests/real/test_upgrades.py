"""Large folders that the last release wrote open whole, even those that it refused itself."""

import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import polars as pl
import pytest

from tests.faults import small_disk
from tests.programs import running_redis_cluster, wait_until
from tests.real import oracle
from tests.real.installation import environment
from tests.real.sizes import TIMEOUT_SECONDS, scaled
from tests.store.sharded.shards import rankings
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
FILL = """
import sys, time
import laurels

with laurels.open("data", index=sys.argv[1]) as db:
    while True:
        try:
            db.board("cup").top()
            break
        except laurels.Error as error:
            assert error.code == "unavailable"
            time.sleep(0.5)
"""


def rows_of(world):
    return world.rows.head(scaled(200_000)).select("player", "score", "name", "meta")


def run_as_released(released, program, *arguments, cwd):
    variables = environment(PYTHONPATH=str(released / "src"))
    subprocess.run([sys.executable, "-c", program, *arguments], cwd=cwd, env=variables, check=True)


def write_as_released(world, folder):
    source = subprocess.check_output(["git", "archive", RELEASE, "src"], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=source, cwd=folder, check=True)
    rows_of(world).write_csv(folder / "rows.csv")
    run_as_released(folder, WRITE, cwd=folder)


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


def test_shards_of_the_last_release_are_refilled_and_then_serve_through_a_change_of_rules(
    laurels, world, released, tmp_path
):
    folder = shutil.copytree(released / "written", tmp_path / "data")
    scores = rows_of(world).select("player", "score")
    with running_redis_cluster() as cluster:
        run_as_released(released, FILL, cluster.url, cwd=tmp_path)
        old = rankings(cluster)
        assert old
        with laurels.serving(folder, "--index", cluster.url) as server, ThreadPoolExecutor(1) as thread:
            top = partial(server.admin, "GET", "/v1/boards/cup/top")
            wait_until(lambda: top().status == 200, "the shards to fill", TIMEOUT_SECONDS)
            oracle.check_board(server.admin, "cup", oracle.shared_ranks(scores))
            wait_until(lambda: not rankings(cluster) & old, "the old keys to go", TIMEOUT_SECONDS)

            change = "board", "set", "cup", "--segments", "country", "--data", folder
            changing, newcomers = thread.submit(laurels, *change), []
            while not changing.done():
                newcomers.append({"player": f"new{len(newcomers)}", "score": len(newcomers)})
                reply = server.admin.ok("POST", "/v1/boards/cup/scores", newcomers[-1])
                assert reply["standings"]["all"]["total"] == len(scores) + len(newcomers)
            changing.result()
            everyone = pl.concat([scores, pl.DataFrame(newcomers)], how="vertical_relaxed")
            oracle.check_board(server.admin, "cup", oracle.shared_ranks(everyone))
            server.kill()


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
