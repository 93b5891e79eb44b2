"""Real servers on one ledger."""

import json
import os
import signal
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import psutil
import pytest

import laurels
from laurels.cli import main
from tests.cluster.test_sharing import put_back
from tests.databases import sql
from tests.deployment import refused
from tests.programs import wait_until
from tests.servers import running_server


@pytest.fixture(scope="module")
def ledger(postgres):
    sql(postgres.url, "CREATE DATABASE servers")
    return postgres.url.removesuffix("postgres") + "servers"


@pytest.fixture(scope="module")
def servers(ledger, tmp_path_factory):
    with ExitStack() as stack:
        folders = [tmp_path_factory.mktemp("cache") for _ in range(2)]
        yield [stack.enter_context(running_server(folder, "--ledger", ledger)) for folder in folders]


@pytest.fixture
def clients(servers):
    # One server's admin key works on both.
    with ExitStack() as stack:
        yield [stack.enter_context(laurels.connect(each.url, servers[0].key, retries=0)) for each in servers]


def test_what_one_acknowledges_the_next_read_of_the_other_sees(clients):
    clients[0].set_board("turns", keep="sum")
    for number in range(1, 101):
        writer, reader = clients[number % 2], clients[1 - number % 2]
        writer.board("turns").submit("ada", 1)
        assert reader.board("turns").rank("ada").score == number


def test_friends_and_meta_come_from_the_ledger(clients):
    one, other = clients
    assert one.set_board("runs").submit("bo", 5, meta={"car": "red"}).standings["all"].meta == {"car": "red"}
    one.set_friends("ada", ["bo"])
    assert [(each.player, each.meta) for each in other.board("runs").friends("ada").entries] == [
        ("bo", {"car": "red"})
    ]


def test_keys_and_revocations_hold_on_the_other_at_once(servers, clients):
    for _ in range(10):
        made = clients[0].create_key("write")
        with laurels.connect(servers[1].url, made.key, retries=0) as holder:
            holder.boards()
            clients[0].revoke_key(made.id)
            with refused("unauthorized"):
                holder.board("turns").submit("ada", 1)


def test_a_token_from_a_local_command_works_on_the_other(servers, clients, capsys):
    clients[0].set_board("tokens")
    assert main(["player", "token", "ada", "--data", str(servers[0].folder)]) == 0
    with laurels.connect(servers[1].url, capsys.readouterr().out, retries=0) as holder:
        assert holder.board("tokens").top().total == 0


def test_reads_go_on_when_the_ledger_drops_every_connection(clients, ledger):
    one, other = clients
    one.set_board("dropped", keep="sum")
    others = "datname = current_database() AND pid <> pg_backend_pid()"
    for number in range(1, 4):
        assert sql(ledger, f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")
        one.board("dropped").submit("ada", 1)
        assert other.board("dropped").rank("ada").score == number


def test_a_submit_that_skips_the_others_reports_still_obeys_its_rules_and_counts_them(servers, clients):
    one, other = clients
    one.set_board("skipped", keep="sum")
    url, headers = f"{servers[1].url}/v1/boards/skipped/scores", {"Authorization": f"Bearer {servers[0].key}"}
    reply = httpx.post(url, json={"player": "ada", "score": 1}, headers=headers, trust_env=False)
    assert reply.json()["code"] == "id_required"
    for number in range(1, 21):
        standing = clients[number % 2].board("skipped").submit("ada", 1).standings["all"]
        assert standing.score == number
    one.board("skipped").submit("bo", 1, id="once")
    assert other.board("skipped").submit("bo", 1, id="once").status == "duplicate"


def test_a_live_stream_shows_the_other_servers_reports(servers, clients):
    clients[0].set_board("live", public=True)
    with httpx.stream("GET", f"{servers[1].url}/v1/boards/live/live", trust_env=False) as stream:
        pages = (json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:"))
        assert next(pages)["total"] == 0
        clients[0].board("live").submit("ada", 1)
        assert next(pages)["total"] == 1


def test_a_token_does_not_pass_to_whoever_gets_its_number_after_a_restore(servers, clients, ledger, tmp_path):
    one, other = clients
    one.set_board("secret")
    one.backup(tmp_path / "backup")
    one.board("secret").submit("lost", 1)
    with laurels.connect(servers[1].url, one.make_token("lost").token, retries=0) as holder:
        assert holder.board("secret").rank("lost").rank == 1
        put_back(ledger, (tmp_path / "backup").read_bytes())
        one.set_player("newcomer", visibility="private")
        one.board("secret").submit("newcomer", 2)
        with refused("unauthorized"):
            holder.board("secret").rank("newcomer")
    assert other.board("secret").rank("lost") is None


def test_a_command_uses_the_folders_server_only_for_the_same_ledger(servers, ledger, databases, capsys):
    place = ["board", "list", "--data", str(servers[0].folder)]
    assert main(place) == main([*place, "--ledger", ledger]) == 0
    assert main([*place, "--ledger", databases()]) == 1
    assert "open elsewhere" in capsys.readouterr().err


def test_more_workers_are_refused_without_postgresql(tmp_path):
    command = [sys.executable, "-m", "laurels", "serve", "--workers=2", f"--data={tmp_path}/data"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, "--ledger" in done.stderr, os.listdir(tmp_path)) == (1, True, [])


def test_workers_share_the_port_are_replaced_and_show_no_password(databases, tmp_path):
    (tmp_path / "workers/7").mkdir(parents=True)
    ledger = databases().replace("postgres@", "postgres:sesame@")
    with running_server(tmp_path, "--ledger", ledger, "--workers", "2") as server:

        def ready_workers():
            lines = [json.loads(line) for line in server.output().splitlines() if "worker ready" in line]
            return [line["process"] for line in lines]

        def submit_while_stopped(process, score):
            process.suspend()
            try:
                # Until the signal has reached every thread, one of them could still take the connection.
                threads = [psutil.Process(thread.id) for thread in process.threads()]
                wait_until(lambda: {each.status() for each in threads} == {psutil.STATUS_STOPPED}, "the stop")
                with laurels.connect(server.url, server.key, retries=0) as db:
                    return db.set_board("arena", keep="sum").submit("ada", score).standings["all"].score
            finally:
                process.resume()

        wait_until(ready_workers, "the second worker")
        first, second = map(psutil.Process, [server.process.pid, *ready_workers()])
        assert (submit_while_stopped(second, 1), submit_while_stopped(first, 10)) == (1, 11)
        assert "sesame" not in repr([first.cmdline(), second.cmdline(), server.output()])
        assert os.listdir(tmp_path / "workers") == ["2"]
        second.kill()
        wait_until(lambda: len(ready_workers()) == 2, "another worker")
        third = psutil.Process(ready_workers()[-1])
        assert submit_while_stopped(first, 100) == 111
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(30) == 0
        assert not third.is_running()


def test_two_servers_give_no_extra_attempt_and_no_extra_membership(clients):
    clients[0].set_board("event", keep="sum", entry="members", max_members=5, max_attempts=3)
    boards = [each.board("event") for each in clients]

    def outcome(call, *arguments, **fields):
        try:
            return getattr(call(*arguments, **fields), "status", "joined")
        except laurels.Error as error:
            return error.code

    with ThreadPoolExecutor(16) as threads:
        joins = threads.map(lambda n: outcome(boards[n % 2].set_member, f"p{n}"), range(32))
        assert Counter(joins) == {"joined": 5, "board_full": 27}
        members = [each.player for each in boards[1].members().members]
        # Each report goes to both servers.
        sent = [(board, player, id) for player in members for id in range(8) for board in boards]
        replies = threads.map(lambda each: outcome(each[0].submit, each[1], 1, id=each[2]), sent)
        assert Counter(replies) == {"counted": 15, "duplicate": 15, "no_attempts_left": 50}
    assert [entry.score for entry in boards[0].top().entries] == [3] * 5
