"""Real servers whose system clock is moved by libfaketime, which leaves the monotonic clock alone."""

import json
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import pytest

import laurels
from tests.databases import require
from tests.programs import new_postgres, wait_until
from tests.servers import running_server

YEAR_SECONDS = 365 * 86400


class FakeTime:
    def __init__(self, file):
        library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
        require(library, "libfaketime")
        self._file = file
        self.env = {
            "LD_PRELOAD": str(library),
            "FAKETIME_TIMESTAMP_FILE": str(file),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        }
        self.set("+0")

    def set(self, offset):
        self._file.with_suffix(".new").write_text(offset)
        self._file.with_suffix(".new").replace(self._file)


@pytest.fixture
def faketime(tmp_path):
    return FakeTime(tmp_path / "faketime")


def gauges(server):
    reply = httpx.get(f"{server.url}/metrics", headers={"Authorization": f"Bearer {server.key}"}, timeout=60)
    assert reply.status_code == 200, reply.text
    pairs = (line.rsplit(" ", 1) for line in reply.text.splitlines() if line.startswith("laurels_"))
    return {name.removeprefix("laurels_"): float(value) for name, value in pairs}


def clock_command(server, *words):
    command = [sys.executable, "-m", "laurels", "clock", *words, "--data", server.folder, "-f", "json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def is_now(time):
    return abs(time - datetime.now(UTC)) < timedelta(minutes=5)


def daily_board(db):
    """Its day has at least eleven hours to run."""
    day_start = f"{(datetime.now(UTC).hour + 12) % 24:02}:00"
    return db.set_board("arena", keep="sum", windows=["daily", "all"], retain_days=7, day_start=day_start)


def test_a_leap_does_no_harm_unless_it_is_accepted_and_a_reset_then_undoes_it(tmp_path, faketime):
    with (
        running_server(tmp_path / "data", env=faketime.env) as server,
        laurels.connect(server.url, server.key) as db,
    ):
        arena = daily_board(db)
        arena.submit("ada", 1)
        today = arena.top().period

        faketime.set("+365d")
        wait_until(lambda: "365 days" in server.output(), "the leap to be logged")
        assert gauges(server)["clock_leap_seconds"] == pytest.approx(YEAR_SECONDS)
        arena.submit("ada", 1)
        assert db.compact().reports == 0
        assert is_now(db.make_token("ada").expires - timedelta(hours=1))
        faketime.set("+0")
        assert (arena.top(period=today).state, arena.rank("ada").score) == ("open", 2)
        assert gauges(server)["clock_leap_seconds"] == 0

        faketime.set("+365d")
        assert clock_command(server, "accept")["leap_seconds"] == 0
        wait_until(lambda: arena.reports("ada").total == 0, "compaction")
        arena.submit("ada", 1)
        token = db.make_token("ada").token
        faketime.set("+0")
        assert clock_command(server)["needs_reset"]
        assert not clock_command(server, "reset", "--yes")["needs_reset"]
        assert arena.submit("ada", 1).standings["daily"].score == 4
        assert all(is_now(report.received) for report in arena.reports("ada").scores)
        with laurels.connect(server.url, token) as player, pytest.raises(laurels.Error, match="expired"):
            player.board("arena").top()
        with laurels.connect(server.url, db.make_token("ada").token) as player:
            assert player.board("arena").top().period == today
        db.verify()


def test_a_server_checks_its_clock_against_postgresql_and_gives_metrics_while_that_is_down(
    tmp_path, faketime
):
    faketime.set("+365d")
    with new_postgres() as postgres, postgres.serving() as program:
        options = "--ledger", postgres.url
        with running_server(tmp_path / "data", *options, env=faketime.env) as server:
            with laurels.connect(server.url, server.key) as db:
                (arena := daily_board(db)).submit("ada", 1)
                assert is_now(arena.reports("ada").scores[0].received)
            assert gauges(server)["ledger_up"] == 1
            program.process.send_signal(signal.SIGINT)
            program.process.wait()
            down = gauges(server)
            assert (down["ledger_up"], down["ledger_writable"], down["reports"]) == (0, 0, 1)
            assert down["clock_leap_seconds"] == pytest.approx(YEAR_SECONDS)
            assert "index_lag" not in down
