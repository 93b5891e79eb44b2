"""One flipped bit anywhere in a SQLite ledger either changes no answer or is named."""

import os
from contextlib import closing
from random import Random

import pytest

import laurels
from laurels.api.digests import DigestSettings, WebhookSettings
from laurels.features.digests.queue import targets
from laurels.ledger import rows, sqlite
from laurels.ledger.interface import Item
from laurels.ledger.opening import open_ledger
from tests.deployment import refused
from tests.faults.damage import flip_a_bit
from tests.stored import sample

PAGE_BYTES = 4096
FLIPS_A_PAGE = int(os.environ.get("LAURELS_TEST_FLIPS", "4"))


def item_numbers(file):
    with closing(open_ledger(str(file))) as ledger:
        return {kind: ledger.item_numbers(kind, -1, 10_000) for kind in Item}


def contents(file, numbers):
    """By every path that an answer takes into the file."""
    with closing(open_ledger(str(file))) as ledger:
        head = ledger.head()
        streams = [list(ledger.entries(0, head.position, stream)) for stream in [None, *range(-2, 8)]]
        return ledger.secret, head, streams, [ledger.items(kind, numbers[kind]) for kind in Item]


def verified(file):
    with closing(open_ledger(str(file))) as ledger:
        ledger.check_structure()
        parts = list(rows.checked_tables(ledger.tables()))
        settings = [row[3] for part in parts if part.name == "targets" for row in part.rows]
        return ledger.secret, settings, [part for part in parts if part.name in ("log", "items")]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    sample.write(folder)
    return folder / "ledger.db"


def flips(data):
    """Every bit that says how the file is laid out, and some of each page's. Empty space is passed over."""
    random = Random(0)
    yield from ((at, bit) for at in [*range(16, 24), 63] for bit in range(8))
    for start in range(0, len(data), PAGE_BYTES):
        used = [at for at in range(start, start + PAGE_BYTES) if data[at]] or [start]
        for at in [start + 4, *random.choices(used, k=FLIPS_A_PAGE)]:
            yield at, random.randrange(8)


def assert_no_flip_changes(read, written, folder):
    data, file, expected, named = written.read_bytes(), folder / "ledger.db", read(written), 0
    wrong = []
    for at, bit in flips(data):
        for old in folder.iterdir():
            old.unlink()
        file.write_bytes(flip_a_bit(data, at, bit))
        try:
            if read(file) != expected:
                wrong.append((at, bit, "read as right"))
        except laurels.Error as error:
            named += 1
            # The header has no checksum, and some of its bits say that the file is newer or read-only.
            if error.code != "corrupt_ledger" and at >= 100:
                wrong.append((at, bit, error.detail))
    assert wrong == []
    assert named > 100


def test_a_flipped_bit_in_any_page_is_never_read_as_right(written, tmp_path):
    numbers = item_numbers(written)
    assert_no_flip_changes(lambda file: contents(file, numbers), written, tmp_path)


def test_in_a_large_ledger_verify_names_any_flipped_bit_that_could_change_an_answer(
    written, tmp_path, monkeypatch
):
    monkeypatch.setattr(sqlite, "_CHECKED_AT_START_BYTES", 0)
    assert_no_flip_changes(verified, written, tmp_path)


@pytest.mark.parametrize("moved_by", [1, -1, 1 << 40])
def test_an_item_whose_key_is_damaged_is_not_taken_for_absent(tmp_path, moved_by):
    with closing(open_ledger(str(tmp_path / "ledger.db"))) as ledger:
        with ledger.transaction() as execute:
            for number in (10, 20):
                execute(sqlite.SQL["put_item"], rows.item_row(Item.META, number, b"meta"))
            assert execute("UPDATE items SET key = key + ? WHERE key % 4 = 0 RETURNING 1", (moved_by,))
        assert ledger.items(Item.META, [5, 10]) == {10: b"meta"}
        with refused("corrupt_ledger", "checksum"):
            ledger.items(Item.META, [10, 20])


@pytest.mark.parametrize(("text", "kind"), [(b"22:00", DigestSettings), (b":9/hook", WebhookSettings)])
def test_damaged_settings_of_a_digest_or_webhook_are_not_used(written, tmp_path, text, kind):
    (tmp_path / "ledger.db").write_bytes(written.read_bytes().replace(text, flip_a_bit(text, 1, 0)))
    with closing(open_ledger(str(tmp_path / "ledger.db"))) as ledger:
        with refused("corrupt_ledger", "settings"), ledger.transaction() as execute:
            targets.every(execute, kind)
        assert ledger.head().position


@pytest.mark.parametrize("text", [b"127.0.0.1:9/hook", b"22:00", b"CREATE TABLE runs", b"halted TEXT"])
def test_verify_and_backup_name_a_flipped_bit_that_no_standing_depends_on(written, tmp_path, text):
    data = written.read_bytes()
    (tmp_path / "ledger.db").write_bytes(flip_a_bit(data, data.rindex(text)))
    for use in (lambda db: db.verify(), lambda db: db.backup(tmp_path / "backup")):
        with refused("corrupt_ledger"), laurels.open(tmp_path, clock=lambda: sample.END) as db:
            use(db)
