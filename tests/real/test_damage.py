"""Damage far into large files is repaired or named, and is never an answer."""

import os
import signal
from random import Random

import polars as pl

from tests.databases import sql
from tests.faults.writers import Books
from tests.programs import new_postgres
from tests.real.sizes import PLAYERS, scaled

DAMAGED = "The ledger is damaged"
TABLE_LEAF = 13


def flip(file, at):
    with file.open("r+b", buffering=0) as opened:
        os.pwrite(opened.fileno(), bytes([os.pread(opened.fileno(), 1, at)[0] ^ 4]), at)


def places_of(text, data):
    """Every place, since a file may also hold an old copy that nothing reads."""
    places, at = [], -1
    while (at := data.find(text, at + 1)) >= 0:
        places.append(at)
    return places


def test_damaged_index_files_are_rebuilt_and_verify_finds_a_ledger_damaged_beneath_a_server(
    laurels, world, folder
):
    random = Random(0)
    files = sorted(file for file in (folder / "index").rglob("*") if file.is_file() and file.stat().st_size)
    assert files
    for number, file in enumerate(files):
        at = random.randrange(file.stat().st_size // 2, file.stat().st_size)
        os.truncate(file, at) if number % 2 else flip(file, at)
    ledger = folder / "ledger.db"
    data = ledger.read_bytes()
    places = places_of(b'{"replay":%d}' % (PLAYERS * 9 // 10), data)
    # In a leaf page of a table, the fifth byte counts the rows. Clearing a bit of it hides some.
    pages = range(len(data) // 8192 * 4096, len(data), 4096)
    hiding = next(page + 4 for page in pages if data[page] == TABLE_LEAF and data[page + 4] & 4)
    assert places
    with laurels.serving(folder) as server:
        world.check(server.admin)
        world.check_friends_and_segments(server.admin)
        for at in places:
            flip(ledger, at + 11)
        assert DAMAGED in laurels.attempt("verify", "--data", folder).stderr
        assert laurels.attempt("backup", folder.with_name("backup"), "--data", folder).returncode == 1
        assert not folder.with_name("backup").exists()
        for at in places:
            flip(ledger, at + 11)
        flip(ledger, hiding)
        assert DAMAGED in laurels.attempt("verify", "--data", folder).stderr
        server.kill()


def test_a_flipped_bit_in_the_write_ahead_log_of_a_crash_is_named(laurels, folder):
    books, log = Books(), folder / "ledger.db-wal"
    with laurels.serving(folder) as server:
        for _ in range(scaled(20)):
            assert books.send(server.admin, 10_000)
        # A checkpoint may start the log over between two of these, so they go on until several are in it.
        places = []
        while len(places) < 6:
            report = {"player": "ada", "score": 1, "meta": f"marker-{os.urandom(4).hex()}"}
            server.admin.ok("POST", "/v1/boards/world/scores", report)
            at = log.read_bytes().find(report["meta"].encode())
            places = [*places, at] if at > max(places, default=0) else []
        server.kill()
    flip(log, places[1])
    assert DAMAGED in laurels.attempt("top", "world", "--data", folder).stderr
    flip(log, places[1])
    rows = pl.read_csv(laurels("export", "arena", "--data", folder).encode())
    assert dict(rows.select("player", "score").rows()) == {
        player: score for player, (score, _) in books.standings().items()
    }


LARGEST_TABLE = """
SELECT pg_relation_filepath(part) FROM pg_class, unnest(ARRAY[oid, reltoastrelid]) AS part
WHERE relnamespace = 'laurels'::regnamespace AND relkind = 'r' AND part <> 0
ORDER BY pg_relation_size(part) DESC LIMIT 1
"""


def test_a_flipped_bit_in_a_large_postgresql_table_is_named(laurels, world, tmp_path):
    world.rows.head(scaled(200_000)).write_csv(tmp_path / "rows.csv")
    with new_postgres("--data-checksums") as postgres:
        here = "--ledger", postgres.url, "--data", tmp_path / "cache"
        with postgres.serving():
            laurels("import", "cup", tmp_path / "rows.csv", *here)
            table = postgres.folder / sql(postgres.url, LARGEST_TABLE)[0][0]
        # Several, since one page may hold only deleted rows.
        pages = table.stat().st_size // 8192
        for page in range(pages // 2, pages, max(1, pages // 20)):
            flip(table, page * 8192 + 8000)
        with postgres.serving(signal.SIGQUIT):
            assert DAMAGED in laurels.attempt("verify", *here).stderr
