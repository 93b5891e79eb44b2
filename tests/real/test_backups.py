"""A backup restores to the same answers, whatever its size and whichever the ledger."""

import pickle
import signal
from contextlib import ExitStack
from functools import partial

import polars as pl
import pytest

from tests.databases import sql
from tests.faults.damage import flip_a_bit
from tests.faults.writers import Books
from tests.features.digests.doubles.receiver import Receiver
from tests.programs import HOST, new_postgres, running_pgbouncer, wait_until
from tests.real import oracle
from tests.real.installation import Client
from tests.real.sizes import PLAYERS, TIMEOUT_SECONDS, scaled

DIGEST = "/v1/digests/nightly"
KEPT = ["/v1/boards", "/v1/keys", "/v1/webhooks", DIGEST, f"{DIGEST}/runs"]


def back_up_under_load(laurels, world, folder):
    books = Books()
    with laurels.serving(world.copy_to(folder / "data")) as server, Receiver() as receiver:
        call = server.admin
        digest = {"board": "world", "include": ["rank", "friend_rank"], "channel": receiver.channel}
        call.ok("PUT", DIGEST, digest)
        call.ok("PUT", "/v1/webhooks/prizes", {"url": receiver.url, "secret": receiver.secret})
        laurels("digest", "run", "nightly", "--players", "p1", "--data", server.folder)
        key = call.ok("POST", "/v1/keys", {"role": "read"})["key"]
        answers = {path: call.get(path) for path in KEPT}
        with books.writing(call) as wait_for:
            wait_for(100)
            before = len(books.acknowledged)
            laurels("backup", folder / "backup", "--data", server.folder)
            assert len(books.acknowledged) > before, "no report was taken during the backup"
        assert books.in_doubt == []
        server.kill()
    # The backup must hold what was acknowledged before it began, and may hold the rest.
    later = books.acknowledged[before:]
    (folder / "facts").write_bytes(pickle.dumps((answers, key, books.acknowledged[:before], later)))


class Backup:
    def __init__(self, world, folder):
        self.world, self.file = world, folder / "backup"
        self.answers, self.key, self.before, self.later = pickle.loads((folder / "facts").read_bytes())

    def check_restored(self, server):
        call, books = server.admin, Books()
        assert {path: call.get(path) for path in KEPT} == self.answers
        assert call.get("/v1/deliveries")["paused"]
        oracle.check_export(Client(server.url, self.key), "world", self.world.standings)
        self.world.check_friends_and_segments(call)
        books.acknowledged = list(self.before)
        books.acknowledged += self._send_later_reports(call)
        books.settle(call)

    def _send_later_reports(self, call):
        """Those that the backup holds must count once."""
        later = [report for reports in self.later for report in reports]
        batches = [later[start : start + 10_000] for start in range(0, len(later), 10_000)]
        assert None not in [call.send(batch) for batch in batches]
        return batches


@pytest.fixture(scope="session")
def backup(once, laurels, world):
    return Backup(world, once("backup", partial(back_up_under_load, laurels, world)))


def test_a_backup_under_load_restores_to_a_folder_which_sends_every_player_their_digest(
    laurels, world, backup, tmp_path
):
    here = "--data", tmp_path / "restored"
    laurels("restore", backup.file, *here)
    with laurels.serving(tmp_path / "restored") as server, Receiver() as receiver:
        backup.check_restored(server)
        server.admin.ok("PUT", DIGEST, {"channel": receiver.channel})
        laurels("digest", "resume", *here)
        laurels("digest", "run", "nightly", *here)
        assert f"{PLAYERS:,} players" in laurels("verify", *here)
        server.kill()
    sent = pl.DataFrame(receiver.messages).unique("id")
    expected = oracle.friend_ranks(world.standings, world.pairs)
    oracle.check_rows(sent, expected, ["score", "rank", "friend_rank"])


def test_a_backup_under_load_restores_to_postgresql_whose_standby_takes_over_and_moves_back(
    laurels, world, backup, tmp_path
):
    books = Books(seed=1)
    with ExitStack() as stack:
        primary = stack.enter_context(new_postgres("--data-checksums"))
        running = stack.enter_context(primary.serving(signal.SIGQUIT))
        pooler = stack.enter_context(running_pgbouncer(running, pool_size=10))
        laurels("restore", backup.file, "--ledger", pooler.url, "--data", tmp_path / "unused")
        standby = stack.enter_context(new_postgres(standby_of=primary))
        stack.enter_context(standby.serving(signal.SIGQUIT))
        sql(primary.url, "ALTER SYSTEM SET synchronous_standby_names = '*'")
        sql(primary.url, "SELECT pg_reload_conf()")
        in_sync = "SELECT 1 FROM pg_stat_replication WHERE sync_state = 'sync'"
        wait_until(lambda: sql(primary.url, in_sync), "the standby", TIMEOUT_SECONDS)

        # The first server knows only PgBouncer. The second follows the failover.
        both = f"postgresql://postgres@{HOST}:{primary.port},{HOST}:{standby.port}/postgres"
        first = stack.enter_context(laurels.serving(tmp_path / "first", "--ledger", pooler.url))
        second = stack.enter_context(laurels.serving(tmp_path / "second", "--ledger", both))
        backup.check_restored(first)
        second.admin.ok("DELETE", "/v1/boards/arena")
        second.admin.ok("PUT", "/v1/boards/arena", {"keep": "sum"})
        with books.writing(first.admin) as wait_for:
            wait_for(200)
            running.process.send_signal(signal.SIGQUIT)
            running.process.wait()
            first.kill()
        assert sql(standby.url, "SELECT pg_promote(true, 600)") == [(True,)]
        sql(standby.url, "ALTER SYSTEM RESET synchronous_standby_names")
        wait_until(lambda: books.send(second.admin), "a write after the failover", TIMEOUT_SECONDS)
        books.settle(second.admin)
        world.check(second.admin)
        second.kill()
        pooler = stack.enter_context(running_pgbouncer(standby, pool_size=10))
        laurels("backup", tmp_path / "moved", "--ledger", pooler.url, "--data", second.folder)
    laurels("restore", tmp_path / "moved", "--data", tmp_path / "back")
    with laurels.serving(tmp_path / "back") as server:
        books.settle(server.admin)
        world.check(server.admin)
        server.kill()


def test_fifty_thousand_rows_are_restored_and_a_damaged_backup_is_not(laurels, world, tmp_path):
    rows, file = world.rows.head(scaled(50_000)).select("player", "score"), tmp_path / "backup"
    rows.write_csv(tmp_path / "rows.csv")
    laurels("import", "cup", tmp_path / "rows.csv", "--data", tmp_path / "data")
    laurels("backup", file, "--data", tmp_path / "data")
    whole, here = file.read_bytes(), ("--data", tmp_path / "restored")
    for damaged in (whole[:-1000], flip_a_bit(whole, len(whole) * 9 // 10)):
        (tmp_path / "damaged").write_bytes(damaged)
        assert laurels.attempt("restore", tmp_path / "damaged", *here).returncode == 1
    laurels("restore", file, *here)
    oracle.check_rows(pl.read_csv(laurels("export", "cup", *here).encode()), oracle.shared_ranks(rows))
