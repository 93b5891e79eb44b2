"""Search, standings and history on large boards, while the server takes writes."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import count
from threading import Event

import numpy as np
import polars as pl

from tests.real.datasets import labels, today
from tests.real.sizes import PLAYERS, scaled

LEVELS = 300
DAYS = 5


def test_screens_stay_right_while_players_are_renamed_and_levels_are_played(laurels, world, folder, tmp_path):
    players, stop = scaled(100_000), Event()
    days = [str(today() - timedelta(back + 2)) for back in range(DAYS)]
    scores = np.array([np.random.default_rng(day).permutation(players) for day in range(DAYS)])
    rows = {"player": labels("p", np.tile(np.arange(players), DAYS)), "score": scores.ravel()}
    pl.DataFrame(rows | {"at": np.repeat(days, players)}).write_csv(tmp_path / "days.csv")
    ranked = world.standings.join(world.rows.select("player", "name"), on="player").sort("rank")
    with laurels.serving(folder) as server, ThreadPoolExecutor() as threads:
        admin, here = server.admin, ("--data", server.folder, "--format", "json")
        laurels("import", "days", tmp_path / "days.csv", "--windows", "daily", "--data", server.folder)
        admin.ok("PUT", "/v1/boards/world", {"show": ["country"]})
        admin.ok("PUT", "/v1/boards/total", {"sum_over": "part"})

        def search(q):
            return server.public.get(f"/v1/boards/world/search?q={q}")["entries"]

        def rename():
            for turn in count():
                admin.ok("PUT", "/v1/players/p0", {"name": f"王小明 {turn}x"})
                assert [each["player"] for each in search(f"{turn}x")] == ["p0"]
                assert search(f"{turn - 1}x") == [] or not turn
                if stop.wait(0.01):
                    return

        renaming = threads.submit(rename)
        try:
            for level in range(LEVELS):
                admin.ok("PUT", f"/v1/boards/level-{level:03}", {})
                report = {"player": "p7", "score": level, "id": level}
                both = [{"board": f"level-{level:03}"}, {"board": "total", "part": str(level)}]
                admin.ok("POST", "/v1/scores", {"scores": [report | each for each in both]})
            for q, pattern in [
                ("pla", "^Pla"),
                ("1", " 1"),
                ("123", " 123"),
                ("77+PLAYER", " 77"),
                ("xyz", "^Xyz"),
            ]:
                expected = ranked.filter(pl.col("name").str.contains(pattern) & (pl.col("player") != "p0"))
                found = [(each["rank"], each["player"]) for each in search(q) if each["player"] != "p0"]
                assert found[:19] == expected.select("rank", "player").head(19).rows() != []
            history = json.loads(laurels("history", "days", "p7", *here))["entries"]
            assert [(each["period"], each["rank"]) for each in history] == list(
                zip(days, players - scores[:, 7], strict=True)
            )
            standings = json.loads(laurels("standings", "p7", *here))["standings"]
            assert [each["score"] for each in standings[:-1]] == [*range(LEVELS), sum(range(LEVELS))]
        finally:
            stop.set()
        renaming.result()
        (found,) = json.loads(laurels("search", "world", "小明", *here))["entries"]
        assert (found["player"], found["attrs"]) == ("p0", {"country": world.rows["country"][0]})
        admin.ok("DELETE", f"/v1/players/p{PLAYERS - 1}")
        assert search("xyz") == []
