"""Backup and restore, on either ledger and between them."""

import io
import shutil
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from random import Random
from threading import Event

import httpx
import pytest

import laurels
from laurels.api import backups
from laurels.cli import main
from laurels.features.digests.queue import targets
from laurels.ledger.interface import FORMAT_VERSION, Changes, Item
from laurels.ledger.opening import address_of, open_ledger
from tests.databases import sql
from tests.deployment import refused
from tests.programs import HOST, free_port, wait_until
from tests.servers import running_server
from tests.stored import sample

KINDS = ["sqlite", "postgres"]


class Place:
    """Where a ledger is, or is to be."""

    def __init__(self, folder, ledger):
        self.folder, self.ledger = folder, ledger
        self.flags = ["--data", str(folder), *(["--ledger", ledger] if ledger else [])]

    def open(self):
        return laurels.open(self.folder, ledger=self.ledger)

    def restore(self, file):
        return (
            laurels.restore(file, ledger=self.ledger) if self.ledger else laurels.restore(file, self.folder)
        )


@pytest.fixture
def place(request, tmp_path):
    def place(kind, name):
        return Place(tmp_path / name, request.getfixturevalue("databases")() if kind == "postgres" else None)

    return place


def fill(db):
    board = db.set_board("arena", keep="sum", segments=["country"])
    for number, player in enumerate(["ada", "bo", "cy", "gone"]):
        db.set_player(player, name=player.title(), attrs={"country": "FR"})
        board.submit(player, 10 + number, id="first")
    db.set_board("runs").submit("ada", 3, meta={"level": "ice"})
    board.void("cy", "first")
    db.set_friends("ada", ["bo", "gone"])
    db.erase_player("gone")
    db.create_key("read", name="site")
    # No period of these boards ever finishes, so nothing is sent.
    db.set_webhook(
        "prizes", url=f"http://{HOST}:{free_port()}", secret="whsec_" + "A" * 32, events=["period.finished"]
    )


def answers(db):
    pages = [
        db.board("arena").top(segment="country:FR"),
        db.board("runs").top(),
        db.board("arena").friends("ada"),
    ]
    return pages, db.keys(), db.boards(), db.webhooks()


@pytest.fixture
def backup(tmp_path):
    with laurels.open(tmp_path / "original") as db:
        fill(db)
        db.backup(tmp_path / "backup")
    return (tmp_path / "backup").read_bytes()


@pytest.mark.parametrize("target_kind", KINDS)
@pytest.mark.parametrize("source_kind", KINDS)
def test_a_restored_ledger_gives_the_same_answers_and_holds_deliveries(
    place, tmp_path, source_kind, target_kind
):
    source, target, file = place(source_kind, "source"), place(target_kind, "target"), tmp_path / "backup"
    with source.open() as db:
        fill(db)
        db.backup(file)
        expected, entries = answers(db), db.verify().entries
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert b"gone" not in file.read_bytes().lower()
    assert target.restore(file).entries == entries
    with target.open() as db:
        assert answers(db) == expected
        assert db.deliveries().paused
        assert db.board("arena").submit("ada", 10, id="first").status == "duplicate"
        assert db.board("arena").submit("ada", 5, id="second").standings["all"].score == 15
        db.verify()
    with refused("conflict", "already holds"):
        target.restore(file)


@pytest.mark.parametrize("kind", KINDS)
def test_a_backup_under_load_is_of_one_instant_after_it_was_asked_for(place, tmp_path, kind):
    stopping, acknowledged = Event(), []

    def write(db):
        while not stopping.is_set():
            number = len(acknowledged)
            acknowledged.append(db.board("arena").submit(f"p{number}", number, meta={"number": number}))

    with place(kind, "source").open() as db, ThreadPoolExecutor() as threads:
        db.set_board("arena")
        writing = threads.submit(write, db)
        try:
            while len(acknowledged) < 100 and not writing.done():
                time.sleep(0.01)
            before, file = len(acknowledged), io.BytesIO()
            db.backup(file)
        finally:
            stopping.set()
        writing.result()
    laurels.restore(io.BytesIO(file.getvalue()), tmp_path / "target")
    with laurels.open(tmp_path / "target") as db:
        page = db.board("arena").top(limit=1000)
        assert page.total >= before
        assert [entry.meta["number"] for entry in page.entries] == list(range(page.total))[::-1][:1000]


@pytest.mark.parametrize("kind", KINDS)
def test_a_damaged_backup_is_refused_and_leaves_the_target_empty(place, backup, kind):
    target, random = place(kind, "target"), Random(1)
    cuts = [backup[:end] for end in (0, 20, len(backup) // 2, len(backup) - 12, len(backup) - 1)]
    places = [random.randrange(len(backup)) for _ in range(8)]
    flips = [backup[:at] + bytes([backup[at] ^ 16]) + backup[at + 1 :] for at in places]
    for damaged in [*cuts, *flips, backup + backup]:
        with refused("invalid_file"):
            target.restore(io.BytesIO(damaged))
    assert not list(target.folder.glob("ledger*"))
    assert target.restore(io.BytesIO(backup)).entries


@pytest.mark.parametrize("kind", KINDS)
def test_a_backup_far_larger_than_sqlites_page_cache_restores(place, tmp_path, kind):
    friends = {(Item.FRIENDS, number): Random(number).randbytes(2000) for number in range(12_000)}
    with closing(open_ledger(str(tmp_path / "ledger.db"))) as ledger:
        with ledger.appending(ledger.head()):
            ledger.commit(Changes(items=friends))
        file = io.BytesIO(b"".join(backups.encoded(FORMAT_VERSION, ledger.tables())))
    (target := place(kind, "target")).restore(file)
    with closing(open_ledger(address_of(target.folder, target.ledger))) as ledger:
        assert list(ledger.items(Item.FRIENDS, list(range(12_000))).values()) == list(friends.values())


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("version", [1, 2])
def test_a_backup_of_an_older_format_restores(place, tmp_path, kind, version):
    stored = Path(sample.__file__).with_name(f"format-{version}")
    with closing(open_ledger(shutil.copy(stored / "ledger.db", tmp_path), follower=True)) as ledger:
        file = io.BytesIO(b"".join(backups.encoded(version, ledger.tables())))
    (target := place(kind, "target")).restore(file)
    with laurels.open(target.folder, ledger=target.ledger, clock=lambda: sample.END) as db:
        assert (db.digest("nightly").at, db.board("laps").rank("bo").rank) == ("22:00", 1)
        db.verify()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("fault", ["DELETE FROM items", "UPDATE log SET token = 1 WHERE position = 2"])
def test_a_restore_checks_what_it_wrote(place, backup, kind, fault, monkeypatch):
    target = place(kind, "target")
    with monkeypatch.context() as patch, pytest.raises(laurels.Error, match=r"lost rows of items|entry 2"):
        patch.setattr(targets, "set_paused", lambda execute, _: execute(fault, ()))
        target.restore(io.BytesIO(backup))
    assert target.restore(io.BytesIO(backup)).entries


class Interrupted(io.BytesIO):
    """Calls `meanwhile` once half of it has been read."""

    def __init__(self, data, meanwhile):
        super().__init__(data)
        self.half, self.meanwhile = len(data) // 2, [meanwhile]

    def read(self, size):
        if self.tell() > self.half and self.meanwhile:
            self.meanwhile.pop()()
        return super().read(size)


def test_a_restore_does_not_replace_a_ledger_that_was_made_while_it_ran(backup, tmp_path):
    file = tmp_path / "target" / "ledger.db"
    with refused("conflict", "already holds"):
        laurels.restore(Interrupted(backup, lambda: file.write_text("theirs")), file.parent)
    assert file.read_text() == "theirs"
    assert {each.name for each in file.parent.iterdir()} <= {"ledger.db", "lock"}


def test_a_server_that_starts_during_a_restore_to_postgresql_waits_and_then_has_it_all(place, backup):
    target, opening = place("postgres", "target"), []

    def start():
        opening.append(threads.submit(target.open))
        wait_until(lambda: sql(target.ledger, "SELECT 1 FROM pg_locks WHERE NOT granted"), "it to wait")

    with ThreadPoolExecutor() as threads:
        target.restore(Interrupted(backup, start))
    with opening[0].result() as db:
        assert db.board("runs").rank("ada").score == 3


def test_a_backup_from_a_newer_version_is_refused(tmp_path):
    with refused("newer_format"):
        laurels.restore(io.BytesIO(b"".join(backups.encoded(FORMAT_VERSION + 1, []))), tmp_path / "target")


def test_a_write_ahead_log_left_in_the_folder_is_not_applied_to_a_restore(backup, tmp_path):
    (tmp_path / "ledger.db-wal").touch()
    with refused("conflict", "ledger.db-wal"):
        laurels.restore(io.BytesIO(backup), tmp_path)


def test_a_backup_of_a_damaged_ledger_fails_and_spares_the_last_one(backup, tmp_path):
    with laurels.open(tmp_path / "original") as db:
        with db._transport._service.store.sql_transaction() as execute:
            execute("UPDATE log SET token = token + 1 WHERE position = 3", ())
        with refused("corrupt_ledger", "entry 3"):
            db.backup(tmp_path / "backup")
    assert (tmp_path / "backup").read_bytes() == backup
    assert {path.name for path in tmp_path.iterdir()} == {"backup", "original"}


def test_a_backup_that_fails_half_way_keeps_no_snapshot_open(place):
    class FullDisk:
        def writelines(self, chunks):
            next(chunks), next(chunks)
            raise OSError("full")

    source = place("postgres", "source")
    with source.open() as db:
        fill(db)
        with pytest.raises(OSError, match="full") as held:  # noqa: F841
            db.backup(FullDisk())
        assert sql(source.ledger, "SELECT 1 FROM pg_stat_activity WHERE query LIKE 'FETCH%'") == []


def test_a_backup_replaces_nothing_but_a_backup(backup, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with laurels.open(tmp_path / "original") as db:
        for name in ("notes.txt", "original", "original/ledger.db", "original/ledger.db-wal"):
            with refused("conflict", "not an earlier backup"):
                db.backup(tmp_path / name)
        with refused("invalid_file", "Cannot write"):
            db.backup(tmp_path / "absent" / "backup")
        db.backup(tmp_path / "backup")


def test_the_command_line_moves_a_served_folder_to_postgresql_and_back(place, tmp_path, capsys, monkeypatch):
    up, down, file = place("postgres", "cache"), place("sqlite", "back"), str(tmp_path / "backup")

    def last_backup(server):
        lines = httpx.get(
            f"{server.url}/metrics", headers={"Authorization": f"Bearer {server.key}"}, trust_env=False
        ).text.splitlines()
        return next(float(line.split()[1]) for line in lines if line.startswith("laurels_last_backup"))

    with running_server(tmp_path / "data") as server, laurels.connect(server.url, server.key) as db:
        fill(db)
        expected, began = answers(db), int(time.time())
        assert last_backup(server) == 0
        assert main(["backup", file, "--data", str(server.folder)]) == 0
        assert began <= last_backup(server) <= time.time()
    assert main(["restore", file, *up.flags]) == main(["backup", file, *up.flags]) == 0
    monkeypatch.chdir(tmp_path)
    laurels.open("laurels-data").close()  # As a move leaves it behind.
    assert main(["backup", file, *up.flags[-2:]]) == 0
    assert main(["restore", file, *down.flags]) == main(["verify", *down.flags]) == 0
    assert main(["restore", file, "--url", server.url]) == 1
    assert "digest resume" in capsys.readouterr().out
    for each in (up, down):
        with each.open() as db:
            assert answers(db) == expected
