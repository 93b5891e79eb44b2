"""Servers and PostgreSQL fail under a load of writes that are retried. Every report must count once."""

import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from itertools import count
from random import Random
from threading import Event

import pytest

import laurels
from laurels.ledger.interface import Changes
from laurels.ledger.opening import open_ledger
from laurels.rules.records import START
from tests.cluster.test_sharing import put_back
from tests.databases import require, sql
from tests.deployment import refused
from tests.ledger.test_contract import entry
from tests.programs import HOST, new_postgres, postgres_programs, wait_until
from tests.servers import running_server

KEY = {"LAURELS_ADMIN_KEY": "key-for-faults"}
WRITERS = 4
SYNCHRONOUS = "ALTER SYSTEM SET synchronous_standby_names = '*'"


class Load:
    """Each report goes to one server after another until it is acknowledged."""

    def __init__(self, servers):
        self.clients = [laurels.connect(each.url, each.key, retries=0) for each in servers]
        self.acknowledged, self.failures, self.stopping = [], 0, Event()

    def write(self, writer):
        random = Random(writer)
        for number in count():
            if self.stopping.is_set():
                return
            report = f"p{random.randrange(50)}", random.randrange(1, 1000), f"{writer}-{number}"
            self.send(*report, random)
            self.acknowledged.append(report)

    def send(self, player, score, id, random):
        deadline = time.monotonic() + 60
        while True:
            try:
                return random.choice(self.clients).board("arena").submit(player, score, id=id).status
            except laurels.Error as error:
                if error.code != "unavailable" or time.monotonic() > deadline:
                    raise
                self.failures += 1
                time.sleep(0.02)

    def goes_on(self):
        wanted = len(self.acknowledged) + 100
        wait_until(lambda: len(self.acknowledged) >= wanted, "more acknowledged reports")

    def check(self):
        sums = Counter()
        for player, score, _ in self.acknowledged:
            sums[player] += score
        model = [
            (1 + sum(other > score for other in sums.values()), player, score)
            for player, score in sums.items()
        ]
        for db in self.clients:
            page = db.board("arena").top(100)
            assert sorted((each.rank, each.player, each.score) for each in page.entries) == sorted(model)
            db.verify()


@contextmanager
def under_load(stack, folder, ledger):
    servers = [
        stack.enter_context(running_server(folder / name, "--ledger", ledger, env=KEY)) for name in "ab"
    ]
    load = Load(servers)
    for client in load.clients:
        stack.enter_context(client).set_board("arena", keep="sum", ties="shared")
    with ThreadPoolExecutor(WRITERS) as threads:
        writing = threads.map(load.write, range(WRITERS))
        try:
            load.goes_on()
            yield servers, load
            load.goes_on()
        finally:
            load.stopping.set()
        list(writing)


@pytest.fixture
def stack():
    require(postgres_programs(), "PostgreSQL")
    with ExitStack() as stack:
        yield stack


def test_a_server_is_killed_and_then_the_ledger_is_put_back(stack, databases, tmp_path):
    ledger = databases()
    with under_load(stack, tmp_path, ledger) as (servers, load):
        in_the_backup = load.acknowledged.copy()
        load.clients[1].backup(tmp_path / "backup")
        servers[0].process.kill()
        load.goes_on()
        servers[0].process.wait()
        stack.enter_context(running_server(tmp_path / "a", "--ledger", ledger, port=servers[0].port, env=KEY))
        load.goes_on()
        lost = load.acknowledged[-1]
        put_back(ledger, (tmp_path / "backup").read_bytes())
    assert load.failures
    # What the older ledger lacks is sent again, and nothing that it holds may count twice.
    statuses = {report: load.send(*report, Random(report[2])) for report in load.acknowledged}
    assert {statuses[report] for report in in_the_backup} == {"duplicate"} and statuses[lost] == "counted"
    load.check()


def test_postgresql_crashes_and_returns_and_then_its_synchronous_standby_takes_over(stack, tmp_path):
    primary = stack.enter_context(new_postgres())
    running = stack.enter_context(primary.serving())
    standby = stack.enter_context(new_postgres(standby_of=primary))
    stack.enter_context(standby.serving())
    for statement in (SYNCHRONOUS, "SELECT pg_reload_conf()"):
        sql(primary.url, statement)
    wait_until(
        lambda: sql(primary.url, "SELECT sync_state FROM pg_stat_replication") == [("sync",)], "the standby"
    )
    sql(standby.url, "ALTER SYSTEM SET wal_retrieve_retry_interval = 100")
    sql(standby.url, "SELECT pg_reload_conf()")

    def crash(program):
        program.process.send_signal(signal.SIGQUIT)
        program.process.wait()

    ledger = f"postgresql://postgres@{HOST}:{standby.port},{HOST}:{primary.port}/postgres"
    with under_load(stack, tmp_path, ledger) as (_, load):
        crash(running)
        with refused("unavailable"):  # Not an answer from memory, nor one from the standby.
            load.clients[0].board("arena").top()
        running = stack.enter_context(primary.serving())
        load.goes_on()
        crash(running)
        assert sql(standby.url, "SELECT pg_promote()") == [(True,)]
    assert load.failures
    load.check()


def test_a_commit_that_no_standby_confirmed_is_not_acknowledged_and_a_wrong_password_is_not_shown(stack):
    postgres = stack.enter_context(new_postgres())
    rules = postgres.folder / "pg_hba.conf"
    rules.write_text(f"host all game all scram-sha-256\n{rules.read_text()}")
    stack.enter_context(postgres.serving())
    sql(postgres.url, "CREATE USER game PASSWORD 'right'; GRANT CREATE ON DATABASE postgres TO game")
    with refused("unavailable", "password authentication failed") as caught:
        open_ledger(postgres.url.replace("postgres@", "game:sesame@"))
    assert "sesame" not in caught.value.detail and "\n" not in caught.value.detail
    ledger = stack.enter_context(closing(open_ledger(postgres.url.replace("postgres@", "game:right@"))))
    for statement in (SYNCHRONOUS, "SELECT pg_reload_conf()", "CHECKPOINT"):
        sql(postgres.url, statement)

    def commit():
        with ledger.appending(START) as news:
            if not news:
                ledger.commit(Changes([entry(1)]))

    waiting = "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
    # The retry finds the entry there, and still must not say that it is safe.
    for _ in ("first", "retry"):
        with ThreadPoolExecutor() as threads, refused("unavailable", "did not confirm"):
            committing = threads.submit(commit)
            wait_until(
                lambda committing=committing: committing.done() or sql(postgres.url, waiting), "the wait"
            )
            committing.result()
