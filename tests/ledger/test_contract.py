"""What every ledger promises."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from laurels.ledger.interface import FORMAT_VERSION, NEWS_ENTRIES, Changes, Item, LogEntry
from laurels.ledger.opening import address_of, open_ledger, restoring
from laurels.rules.records import START, Mark
from tests.deployment import refused


@pytest.fixture(params=["sqlite", "postgres"])
def address(request, tmp_path):
    return address_of(
        tmp_path, request.getfixturevalue("databases")() if request.param == "postgres" else None
    )


@pytest.fixture
def ledger(address):
    with closing(open_ledger(address)) as ledger:
        yield ledger


def entry(position, stream=1):
    return LogEntry(position, 2**61 + position, stream, b"\0\xff%d" % position)


def mark(position):
    return Mark(*entry(position)[:2])


def commit(ledger, appended=(), **changes):
    with ledger.appending(ledger.head()):
        ledger.commit(Changes(list(appended), **changes))


def read(ledger, *span):
    return [each for page in ledger.entries(*span) for each in page]


def change(ledger, statement):
    with ledger.transaction() as execute:
        execute(statement, ())


def test_a_new_ledger_is_empty_and_has_a_secret(ledger):
    assert (ledger.head(), ledger.news(START), read(ledger, 0, 0)) == (START, [], [])
    assert ledger.holds(START) and len(ledger.secret) == 32


def test_what_was_committed_is_there_after_reopening(ledger, address):
    commit(ledger, [entry(1), entry(2)], items={(Item.META, 7): b"\0meta"})
    ledger.close()
    with closing(open_ledger(address)) as again:
        assert (again.secret, again.head()) == (ledger.secret, mark(2))
        assert read(again, 0, 2) == [entry(1), entry(2)]
        assert again.items(Item.META, [7, 8]) == {7: b"\0meta"}


def test_entries_are_read_by_span_stream_and_position(ledger):
    entries = [entry(position, stream=position % 3 - 1) for position in range(1, 1001)]
    commit(ledger, entries)
    assert read(ledger, 10, 900) == entries[10:900]
    assert read(ledger, 10, 900, -1) == [each for each in entries[10:900] if each.stream == -1]
    assert read(ledger, 0, 1000, 9) == []
    assert ledger.entries_at([700, 3, 5000]) == [entries[2], entries[699]]


def test_news_is_what_follows_a_mark_up_to_a_bound(ledger):
    entries = [entry(position) for position in range(1, NEWS_ENTRIES + 10)]
    commit(ledger, entries)
    assert ledger.news(START) == entries[:NEWS_ENTRIES]
    assert ledger.news(mark(20)) == entries[20:]
    assert ledger.news(ledger.head()) == []
    with ledger.appending(mark(20)) as news:
        assert news == entries[20:]


@pytest.mark.parametrize("foreign", [Mark(1, 5), Mark(2, 5), mark(3)])
def test_a_mark_from_another_history_is_not_held(ledger, foreign):
    commit(ledger, [entry(1), entry(2)])
    assert ledger.holds(mark(1)) and not ledger.holds(foreign)
    assert ledger.news(foreign) is None
    with ledger.appending(foreign) as news:
        assert news is None


def test_items_are_replaced_and_deleted_and_kinds_are_apart(ledger):
    commit(ledger, items={(Item.FRIENDS, 1): b"a", (Item.FRIENDS, 2): b"b", (Item.DEVICES, 1): b"c"})
    commit(ledger, items={(Item.FRIENDS, 1): b"d", (Item.FRIENDS, 2): None, (Item.FRIENDS, 3): None})
    assert ledger.items(Item.FRIENDS, [1, 2, 3]) == {1: b"d"}
    assert ledger.items(Item.DEVICES, [1]) == {1: b"c"}
    assert (ledger.items(Item.META, []), ledger.head()) == ({}, START)


def test_a_redaction_changes_only_the_entry_that_it_was_made_from(ledger):
    commit(ledger, [entry(1), entry(2)])
    commit(ledger, redacted=[entry(1)._replace(body=b""), entry(2)._replace(token=5, body=b"other")])
    assert read(ledger, 0, 2) == [entry(1)._replace(body=b""), entry(2)]


def test_a_commit_that_fails_leaves_nothing(ledger):
    commit(ledger, [entry(1)])
    with refused("unavailable"):
        commit(ledger, [entry(2), entry(1)], items={(Item.META, 1): b"a"})
    assert (ledger.head(), ledger.items(Item.META, [1])) == (mark(1), {})
    commit(ledger, [entry(2)])
    assert ledger.head() == mark(2)


def test_a_transaction_is_undone_by_an_exception(ledger):
    with pytest.raises(ZeroDivisionError), ledger.transaction() as execute:
        execute("INSERT INTO settings VALUES (?, ?)", ("note", b"100%"))
        assert execute("SELECT value FROM settings WHERE name = ?", ("note",)) == [(b"100%",)]
        raise ZeroDivisionError
    with ledger.transaction() as execute:
        assert execute("SELECT name FROM settings WHERE name = ?", ("note",)) == []


def test_transactions_take_turns_across_openings(ledger, address):
    change(ledger, "CREATE TABLE counter (total BIGINT); INSERT INTO counter VALUES (0)")

    def count(ledger):
        for _ in range(20):
            with ledger.transaction() as execute:
                ((total,),) = execute("SELECT total FROM counter", ())
                execute("UPDATE counter SET total = ?", (total + 1,))
        return total + 1

    with closing(open_ledger(address, follower=True)) as other, ThreadPoolExecutor() as threads:
        assert max(threads.map(count, [ledger, ledger, other])) == 60


def test_a_changed_or_missing_row_is_named(ledger):
    commit(ledger, map(entry, range(1, 6)), items={(Item.META, 1): b"a"})
    change(ledger, "UPDATE log SET stream = 2 WHERE position = 2; DELETE FROM log WHERE position = 4")
    change(ledger, "UPDATE items SET checksum = checksum + 1")
    for attempt, mentioning in [
        (lambda: read(ledger, 0, 3), "entry 2"),
        (lambda: ledger.news(mark(1)), "entry 2"),
        (lambda: read(ledger, 2, 5), "lacks entry 4"),
        (lambda: ledger.news(mark(2)), "lacks entry 4"),
        (lambda: ledger.items(Item.META, [1]), "meta item 1"),
    ]:
        with refused("corrupt_ledger", mentioning):
            attempt()


def test_tables_are_read_as_of_one_instant_while_writers_go_on(ledger):
    commit(ledger, map(entry, range(1, 101)), items={(Item.META, 1): b"a"})
    before, reading = list(ledger.tables()), ledger.tables()
    first = next(reading)
    commit(ledger, [entry(101)], redacted=[entry(99)._replace(body=b"")], items={(Item.META, 1): None})
    assert [first, *reading] == before != list(ledger.tables())
    assert sum(len(part.rows) for part in before if part.name == "log") == 100


def test_a_restore_that_fails_leaves_room_for_another_and_one_that_ends_does_not(address):
    with pytest.raises(ZeroDivisionError), restoring(address, list):
        raise ZeroDivisionError
    with restoring(address, list) as target:
        target.execute("INSERT INTO settings VALUES ('secret', ?)", (b"s" * 32,))
    with closing(open_ledger(address)) as ledger:
        assert ledger.secret == b"s" * 32
    with refused("conflict", "already holds"), restoring(address, list):
        pass


def test_a_newer_format_is_refused(ledger, address):
    newer = FORMAT_VERSION + 1
    change(
        ledger, f"UPDATE format SET version = {newer}" if ledger.shared else f"PRAGMA user_version = {newer}"
    )
    with refused("newer_format"):
        open_ledger(address)


def test_a_closed_ledger_refuses(ledger):
    ledger.close()
    with refused("unavailable"):
        ledger.head()
