"""What is particular to a ledger across a network, with several writers."""

import socket
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from urllib.parse import urlsplit

import pytest

from laurels.ledger import postgres_connections
from laurels.ledger.interface import Changes, Item
from laurels.ledger.opening import address_of, open_ledger
from laurels.rules.records import START
from tests.databases import sql
from tests.deployment import refused
from tests.ledger.test_contract import commit, entry, mark, read
from tests.programs import HOST


@pytest.fixture
def address(databases):
    return databases()


@pytest.fixture
def ledger(address):
    with closing(open_ledger(address)) as ledger:
        yield ledger


class Relay:
    """Passes bytes to PostgreSQL and back, counts round trips, and can lose the replies."""

    def __init__(self, listener, address):
        port = urlsplit(address).port
        self.address = address.replace(f":{port}/", f":{listener.getsockname()[1]}/") + "?sslmode=disable"
        self.replies, self.trips, self._asked = "pass", 0, False
        threading.Thread(target=self._accept, args=(listener, port), daemon=True).start()

    def _accept(self, listener, port):
        with suppress(OSError):
            while True:
                ends = listener.accept()[0], socket.create_connection((HOST, port))
                for arguments in ((*ends, False), (*reversed(ends), True)):
                    threading.Thread(target=self._pump, args=arguments, daemon=True).start()

    def _pump(self, source, target, is_reply):
        with source, suppress(OSError):
            while (data := source.recv(65536)) and not (is_reply and self.replies == "cut"):
                self.trips += is_reply and self._asked
                self._asked = not is_reply
                if not is_reply or self.replies == "pass":
                    target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)


@contextmanager
def relayed(address):
    with socket.create_server((HOST, 0)) as listener:
        relay = Relay(listener, address)
        with closing(open_ledger(relay.address)) as ledger:
            yield relay, ledger


def test_writers_that_start_and_append_at_once_make_one_log_without_gaps(address):
    def write(_):
        with closing(open_ledger(address)) as ledger:
            for _ in range(25):
                with ledger.appending(START) as news:
                    ledger.commit(Changes([entry(len(news) + 1)]))
            return ledger.secret

    with ThreadPoolExecutor() as threads:
        assert len(set(threads.map(write, range(4)))) == 1
    with closing(open_ledger(address)) as ledger:
        assert read(ledger, 0, ledger.head().position) == list(map(entry, range(1, 101)))


def test_a_commit_takes_two_round_trips(address):
    with relayed(address) as (relay, ledger):
        commit(ledger, [entry(1)])
        relay.trips = 0
        for position in range(2, 12):
            with ledger.appending(mark(position - 1)):
                ledger.commit(Changes([entry(position)], items={(Item.META, position): b"a"}))
        assert relay.trips == 20


@pytest.mark.parametrize("replies", ["cut", "lost"])
def test_a_commit_whose_reply_never_comes_fails_and_is_seen_by_the_next(address, replies, monkeypatch):
    with relayed(address) as (relay, ledger):
        with refused("unavailable"), monkeypatch.context() as patch, ledger.appending(START):
            relay.replies = replies
            patch.setattr(postgres_connections, "ANSWER_SECONDS", 0.3)
            ledger.commit(Changes([entry(1)]))
        relay.replies = "pass"
        with ledger.appending(START) as news:
            assert news == [entry(1)]


def test_connections_that_died_while_idle_are_replaced_unnoticed(ledger, address):
    others = "datname = current_database() AND pid <> pg_backend_pid()"
    for use in (ledger.head, lambda: commit(ledger, [entry(1)])):
        assert sql(address, f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")
        use()
    assert ledger.head() == mark(1)


@pytest.mark.parametrize(("default", "used"), [("off", "on"), ("local", "on"), ("remote_apply",) * 2])
def test_no_default_of_the_server_weakens_a_commit(address, default, used):
    database = urlsplit(address).path[1:]
    sql(address, f"ALTER DATABASE {database} SET synchronous_commit = {default}")
    sql(address, f"ALTER DATABASE {database} SET default_transaction_isolation = 'repeatable read'")
    with closing(open_ledger(address)) as ledger:
        settings = "current_setting('synchronous_commit') || ', ' || current_setting('transaction_isolation')"
        sql(address, f"ALTER TABLE laurels.log ADD settings TEXT DEFAULT {settings}")
        commit(ledger, [entry(1)])
    assert sql(address, "SELECT settings FROM laurels.log") == [(f"{used}, read committed",)]


def test_another_ledger_in_the_same_database_is_refused(ledger, address):
    commit(ledger, [entry(1)])
    sql(address, "DROP SCHEMA laurels CASCADE")
    open_ledger(address).close()
    for known in (START, mark(1)):
        with refused("unavailable", "different ledger"), ledger.appending(known):
            pass


@pytest.mark.parametrize(
    ("spelling", "code", "mentioning"),
    [
        ("postgresql://nobody:sesame@{host}:{port}/postgres", "unavailable", '"nobody"'),
        ("postgresql://postgres:sesame@{host}:{port}/absent", "unavailable", '"absent" does not exist'),
        ("postgresql://postgres@{host}:{unheard}/postgres?password=sesame", "unavailable", "refused"),
        ("postgresql://postgres:sesame%zz@{host}:{port}/postgres", "invalid", "percent-encoded"),
        ("postgresql://postgres:open@sesame@{host}:{port}/postgres", "invalid", "percent-encoded"),
        ("postgresql://postgres:sesame/1@{host}:{port}/postgres", "invalid", "percent-encoded"),
        ("postgresql://postgres:sesame@{host}:{port}/postgres?colour=red", "invalid", "cannot be read"),
        ("mysql://postgres:sesame@{host}:{port}/postgres", "invalid", "postgresql://"),
    ],
)
def test_a_wrong_address_is_one_line_without_the_password(postgres, tmp_path, spelling, code, mentioning):
    with socket.socket() as unheard, refused(code, mentioning) as caught:
        unheard.bind((HOST, 0))
        url = spelling.format(host=HOST, port=postgres.port, unheard=unheard.getsockname()[1])
        open_ledger(address_of(tmp_path, url))
    assert "\n" not in caught.value.detail
    assert "sesame" not in "".join(traceback.format_exception(caught.value))


def test_without_the_driver_the_error_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with refused("invalid", "laurels[cluster]"):
        address_of(tmp_path, "postgresql://")
