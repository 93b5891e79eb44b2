"""Real servers and workers, on the real clock."""

import subprocess
import sys
import time
from bisect import bisect_left
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime

import httpx

import laurels
from laurels.cli import main
from tests.features.digests.doubles.receiver import HANG
from tests.features.digests.rig import counts
from tests.features.digests.test_failures import check_delivered
from tests.servers import running_server

# The command, with a lease short enough for a test to wait out.
WORKER = (
    "import sys; from laurels.cli import main; from laurels.features.digests.queue import leases; "
    "leases.LEASE_SECONDS = 2; sys.exit(main())"
)


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def running_worker(folder):
    command = [sys.executable, "-c", WORKER, "worker", "--data", str(folder), "--senders", "2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert b"sending" in process.stdout.readline()
            yield process
        finally:
            process.terminate()


def test_workers_killed_mid_slice_lose_nobody_and_share_one_rate(rig, receiver, monkeypatch):
    rate = 500
    if rig.ledger:
        monkeypatch.setenv("LAURELS_LEDGER", rig.ledger)
    rig.clock.now = datetime.now(UTC)
    rig.fill(1000, windows=["all"])
    rig.digest(receiver.channel | {"batch": 5}, rate=rate)
    replies = {10: HANG, 40: 500, 80: (429, {"retry-after": "0"})}
    receiver.behave = lambda attempt: replies.get(len(receiver.attempts), 200)
    with ExitStack() as stack:
        doomed = stack.enter_context(running_worker(rig.folder))
        rig.start()
        until(lambda: len(receiver.attempts) >= 15)
        doomed.kill()
        survivors = [stack.enter_context(running_worker(rig.folder)) for _ in range(2)]
        until(lambda: rig.status.state == "done")
    assert [worker.returncode for worker in survivors] == [0, 0]
    assert counts(rig.status) == ("done", 1000, 1000, 0)
    check_delivered(receiver, 1000)
    arrivals = sorted(attempt.arrived for attempt in receiver.attempts for _ in attempt.messages)
    assert len(arrivals) > 1000
    assert max(bisect_left(arrivals, at + 1) - place for place, at in enumerate(arrivals)) <= rate


def test_a_server_announces_and_sends_by_itself(tmp_path, receiver, clock):
    with laurels.open(tmp_path, clock=clock) as db:
        db.set_board("steps", windows=["yearly", "all"]).submit("ada", 5)
        db.set_digest("nightly", board="steps", window="all", channel=receiver.channel, attempts=1)
        db.set_webhook("prizes", url=receiver.url, secret=receiver.secret, boards=["season"])
    with running_server(tmp_path) as server, laurels.connect(server.url, server.key) as db:
        now = time.time()
        start, end = (time.strftime("%FT%TZ", time.gmtime(now + seconds)) for seconds in (-60, 2))
        db.set_board(
            "season", windows=["season"], grace=0, seasons=[{"name": "s1", "start": start, "end": end}]
        )
        until(lambda: receiver.accepted)
        assert receiver.accepted[0].event["type"] == "period.finished"
        receiver.behave = lambda attempt: 500
        assert counts(db.run_digest("nightly")) == ("done", 1, 0, 1)
        metrics = httpx.get(server.url + "/metrics", headers={"authorization": f"Bearer {server.key}"})
        assert "laurels_dead_letters 1.0" in metrics.text
        assert receiver.secret not in server.output()


def test_an_opened_folder_schedules_only_when_told_to(tmp_path, receiver, clock):
    with laurels.open(tmp_path, clock=clock) as db:
        db.set_board("steps").submit("ada", 5)
        db.set_digest("nightly", board="steps", at="12:01", channel=receiver.channel)
        clock.advance(minutes=2)
        assert db.run_digest("nightly").sent == 1
        assert len(db.digest_runs("nightly").runs) == 1
    with laurels.open(tmp_path, clock=clock, schedule=True):
        until(lambda: len(receiver.accepted) == 2)


def test_the_command_line_fails_on_dead_letters_and_replays_them(tmp_path, receiver, capfd):
    def command(*words):
        return main([*words, "--data", str(tmp_path)])

    hook = ["--webhook", receiver.url, "--secret", receiver.secret]
    assert command("board", "set", "steps") == command("submit", "steps", "ada", "1200") == 0
    assert (
        command(
            "digest", "set", "nightly", "--board", "steps", "--attempts", "1", "--text", "{score:,}!", *hook
        )
        == 0
    )
    assert command("digest", "preview", "nightly") == 0
    assert "1,200!" in capfd.readouterr().out
    receiver.behave = lambda attempt: 500
    assert command("digest", "run", "nightly") == 1
    assert "answered 500" in capfd.readouterr().err
    receiver.behave = lambda attempt: 200
    assert command("digest", "replay", "nightly") == 0
    assert [message["text"] for message in receiver.messages] == ["1,200!"]
