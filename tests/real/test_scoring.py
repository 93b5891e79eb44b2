"""A large field with outcomes, a corrected sheet and one window's rows, through a kill and compaction."""

import io
from datetime import timedelta

import numpy as np
import polars as pl

from tests.real import oracle
from tests.real.datasets import labels, today
from tests.real.sizes import scaled
from tests.real.test_imports import ACCEPTED, Upload

RUNNERS = scaled(150_000)


def sheet(seed):
    """One runner in ten has no score."""
    numbers, random = np.arange(RUNNERS), np.random.default_rng(seed)
    rows = pl.DataFrame({"player": labels("p", numbers), "score": random.integers(1, 10**6, RUNNERS)})
    return rows.with_columns(pl.when(pl.Series(numbers % 10 != seed)).then("score"))


def as_csv(rows):
    return rows.write_csv(null_value="DNF").encode()


def test_a_corrected_sheet_with_outcomes_outlasts_a_kill_and_compaction(laurels, tmp_path):
    day, corrected, bonus = today() - timedelta(10), sheet(2), sheet(3).drop_nulls()
    path = f"/v1/boards/race/import?date={day}"
    with laurels.serving(tmp_path / "data") as server:
        call = server.admin
        call.ok("PUT", "/v1/boards/race", {"keep": "sum", "ties": "shared", "windows": ["all", "daily"]})
        assert "result" in Upload(call, path, as_csv(sheet(1))).end()
        Upload(call, f"{path}&replace_import=true", as_csv(corrected)).reach(ACCEPTED)
        server.kill()
    with laurels.serving(tmp_path / "data") as server:
        call = server.admin
        oracle.check_board(call, "race", oracle.sums(corrected.drop_nulls()))
        assert "result" in Upload(call, f"{path}&only_window=daily&add=true", as_csv(bonus)).end()
        for days_ago in (5, 4, 3, 2, 1, 0):
            at = str(today() - timedelta(days_ago))
            report = {"player": "ada", "score": 1, "metrics": {"laps": 2}, "id": at, "at": at}
            call.ok("POST", "/v1/boards/race/scores", report | {"backfill": True})
        call.ok("PUT", "/v1/boards/race", {"retain_days": 2, "rewrite": True})
        laurels("compact", "--data", server.folder)
        assert call.get("/v1/boards/race/players/p0/scores")["scores"] == []
        call.ok("POST", "/v1/rebuild")

        ranked = oracle.sums(pl.concat([corrected.drop_nulls(), pl.DataFrame({"player": "ada", "score": 6})]))
        oracle.check_board(call, "race", ranked)
        listed = pl.read_csv(io.BytesIO(call("GET", "/v1/boards/race/export?format=csv").data))[len(ranked) :]
        assert set(listed.select("player", "rank", "outcome").rows()) == {
            (player, None, "DNF") for player in corrected.filter(pl.col("score").is_null())["player"]
        }
        page = call.get(f"/v1/boards/race/top?window=daily&period={day}")
        oracle.check_page(page, oracle.sums(pl.concat([corrected.drop_nulls(), bonus])))
        ada = call.get("/v1/boards/race/players/ada?details=true")
        assert (ada["streak"], ada["metrics"]) == (6, {"laps": 12})
        server.kill()
