"""Clocks that leap, periods that finish and compaction, on boards with a long past."""

import shutil
import time
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from tests.faults.test_clock_leaps import FakeTime
from tests.programs import wait_until
from tests.real import oracle
from tests.real.datasets import labels, today
from tests.real.sizes import TIMEOUT_SECONDS, scaled

LEAP_SECONDS = 12
YEAR = timedelta(365)


class Noon:
    """A system clock that starts at noon, so that no day ends during a test."""

    def __init__(self, day, file):
        self.day, self._faketime = day, FakeTime(file)
        self._offset = datetime(day.year, day.month, day.day, 12, tzinfo=UTC) - datetime.now(UTC)
        self.variables = self._faketime.env
        self.set(timedelta(0))

    def set(self, error):
        self._faketime.set(f"{round((self._offset + error).total_seconds()):+}")


@pytest.fixture
def clock(tmp_path):
    return Noon(today() + timedelta(1), tmp_path / "faketime")


def send_a_batch(call):
    numbers = np.arange(scaled(10_000))
    reports = pl.DataFrame({"player": labels("p", numbers), "score": numbers, "id": "1"})
    call.ok("POST", "/v1/boards/quiz/scores/batch", {"scores": reports.to_dicts()})
    return reports.drop("id")


def check_all_is_well(call, season, day, reports):
    """The day is open and has these reports, and no older report is gone."""
    page = call.get("/v1/boards/quiz/top?window=daily")
    assert (page["period"], page["state"]) == (str(day), "open")
    assert datetime.fromisoformat(call.ok("POST", "/v1/players/p1/token")["expires"]).date() == day
    oracle.check_board(call, "quiz", oracle.sums(reports), "window=daily")
    everything = pl.concat([season.rows, reports], how="diagonal")
    oracle.check_board(call, "quiz", oracle.sums(everything))
    assert call.get("/v1/boards/quiz/players/p1/scores")["total"] == len(everything.filter(player="p1"))


def test_a_leap_of_a_year_for_twelve_seconds_loses_nothing(laurels, season, clock, tmp_path):
    with laurels.serving(season.copy_to(tmp_path / "data"), **clock.variables) as server:
        call = server.admin
        call.ok("PUT", "/v1/boards/quiz", {"retain_days": 200})
        reports, logged = send_a_batch(call), server.output()

        clock.set(YEAR)
        ends, during = time.monotonic() + LEAP_SECONDS, 0
        while time.monotonic() < ends:
            during += 1
            call.ok("POST", "/v1/boards/quiz/scores", {"player": "ada", "score": 1, "id": str(during)})
            time.sleep(0.5)
        call.ok("POST", "/v1/compact")
        clock.set(timedelta(0))
        reports = pl.concat([reports, pl.DataFrame({"player": ["ada"], "score": [during]})])
        check_all_is_well(call, season, clock.day, reports)
        assert "clock" in server.output().removeprefix(logged)

        def now():
            return datetime.fromisoformat(call.get("/v1/clock")["time"])

        clock.set(-timedelta(30))
        stepped_back = now()
        wait_until(lambda: now() - stepped_back > timedelta(seconds=1), "time to go on")
        assert call.get(f"/v1/boards/quiz/top?window=daily&period={season.last_day}")["state"] == "finished"
        server.kill()


def test_a_reset_undoes_a_leap_that_a_server_started_in(laurels, season, clock, tmp_path):
    folder = season.copy_to(tmp_path / "data")
    laurels("board", "set", "quiz", "--retain-days", 200, "--data", folder, **clock.variables)
    clock.set(YEAR)
    with laurels.serving(folder, **clock.variables) as server:
        reports = send_a_batch(server.admin)
        assert server.admin.get(f"/v1/boards/quiz/top?window=daily&period={clock.day}")["state"] == "finished"
        clock.set(timedelta(0))
        assert server.admin.get("/v1/clock")["needs_reset"]
        laurels("clock", "reset", "--yes", "--data", folder)
        check_all_is_well(server.admin, season, clock.day, reports)
        server.kill()
    shutil.rmtree(folder / "index")
    with laurels.serving(folder, **clock.variables) as server:
        check_all_is_well(server.admin, season, clock.day, reports)
        server.kill()


def test_compaction_beside_reports_leaves_every_open_standing_as_it_was(laurels, season, tmp_path):
    with laurels.serving(season.copy_to(tmp_path / "data")) as server:
        call, sent = server.admin, []
        call.ok("PUT", "/v1/boards/quiz", {"windows": ["all", "daily"], "retain_days": 3, "rewrite": True})

        def is_compacted():
            sent.append({"player": f"p{len(sent)}", "score": 5, "id": "late"})
            call.ok("POST", "/v1/boards/quiz/scores", sent[-1])
            return len(call.get(f"/v1/boards/quiz/players/{oldest}/scores")["scores"]) < reports

        oldest = season.rows.filter(pl.col("player").str.slice(1).cast(int) > len(season.rows) // 14)[0, 0]
        reports = len(season.rows.filter(player=oldest))
        wait_until(is_compacted, "compaction", TIMEOUT_SECONDS)
        laurels("compact", "--data", server.folder)
        expected = oracle.sums(pl.concat([season.rows, pl.DataFrame(sent)], how="diagonal"))
        oracle.check_board(call, "quiz", expected)
        server.kill()
    with laurels.serving(tmp_path / "data") as server:
        call = server.admin
        call.ok("POST", "/v1/rebuild")
        oracle.check_export(call, "quiz", expected)
        for day in (season.last_day, season.last_day - timedelta(50)):
            page = call.get(f"/v1/boards/quiz/top?window=daily&period={day}")
            oracle.check_page(page, oracle.sums(season.rows_of(1, day)))
        server.kill()


def test_ten_thousand_periods_and_a_very_long_history_are_read_right(laurels, tmp_path):
    days, random = scaled(10_000), np.random.default_rng(5)
    dates = np.datetime64(today()) - 1 - np.arange(3 * days) // 3
    rows = pl.DataFrame({"player": "ada", "score": random.integers(1, 10**6, 3 * days), "date": dates})
    rows = rows.with_columns(id=labels("r", np.arange(3 * days)))
    rows.write_csv(tmp_path / "rows.csv")
    with laurels.serving(tmp_path / "data") as server:
        call = server.admin
        laurels("import", "b", tmp_path / "rows.csv", "--windows", "all,daily", "--data", server.folder)
        bests = rows.group_by("date").agg(pl.max("score")).sort("date").rows()
        for day, score in [*bests, *bests[:100]]:
            assert call.get(f"/v1/boards/b/players/ada?window=daily&period={day}")["score"] == score
        best, second = rows.sort("score", descending=True).head(2).to_dicts()
        call.ok("DELETE", f"/v1/boards/b/players/ada/scores/{best['id']}")
        standing = call.get("/v1/boards/b/players/ada?details=true")
        assert (standing["score"], standing["count"]) == (second["score"], len(rows) - 1)


OLD_BOARDS = """
import sys
from datetime import datetime
import laurels

with laurels.open(sys.argv[1], clock=lambda: datetime.fromisoformat(sys.argv[3])) as db:
    for number in range(int(sys.argv[2])):
        db.set_board(f"b{number}", windows=["all", "daily"], retain_days=1).submit("ada", number)
"""


def test_thousands_of_boards_are_finished_and_compacted_apart(laurels, tmp_path):
    boards, day = [f"/v1/boards/b{number}" for number in range(scaled(2600))], today() - timedelta(4)
    laurels.python(OLD_BOARDS, tmp_path / "data", len(boards), f"{day}T12:00Z")
    with laurels.serving(tmp_path / "data") as server:
        call = server.admin
        call.ok("POST", "/v1/compact")
        assert call.get(f"{boards[-1]}/players/ada/scores")["scores"] == []
        for number, board in enumerate(boards):
            page = call.get(f"{board}/top?window=daily&period={day}")
            assert (page["state"], [entry["score"] for entry in page["entries"]]) == ("finished", [number])
