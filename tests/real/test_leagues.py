"""A league whose period ends while reports stream in, on a server that is then killed."""

import itertools
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

from tests.real.sizes import scaled

BOARD = "/v1/boards/xp"
LEAGUE = "size=30,divisions=bronze,silver,promote=7,demote=5"


def seasons(start, time_left):
    turn = datetime.now(UTC) + time_left
    bounds = {"one": (start, turn), "two": (turn, turn + timedelta(days=1))}
    return [{"name": name, "start": a.isoformat(), "end": b.isoformat()} for name, (a, b) in bounds.items()]


def test_a_league_moves_its_players_under_load_and_across_a_kill(laurels, tmp_path):
    count, start = scaled(600_000) // 30 * 30, datetime.now(UTC) - timedelta(hours=1)
    numbers, file = np.arange(count), tmp_path / "xp.csv"
    pl.DataFrame({"player": numbers, "score": 1 + numbers * 7919 % 1009, "at": start.isoformat()}).write_csv(
        file
    )
    stop, seated = threading.Event(), set()

    def play(admin, seed):
        draw = random.Random(seed)
        for id in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
            player = str(draw.randrange(count))
            reply = admin.ok(
                "POST", f"{BOARD}/scores", {"player": player, "score": 500, "id": f"{seed}-{id}"}
            )
            if reply["standings"]["season"]["period"] == "two":
                seated.add(player)

    with laurels.serving(folder := tmp_path / "data") as server, ThreadPoolExecutor() as threads:
        admin, place = server.admin, {"LAURELS_URL": server.url, "LAURELS_KEY": server.key}
        admin.ok(
            "PUT", BOARD, {"keep": "sum", "windows": ["season"], "seasons": seasons(start, timedelta(days=1))}
        )
        laurels("board", "set", "xp", "--league", LEAGUE, **place)
        laurels("import", "xp", file, "--player", "player", **place)
        playing = [threads.submit(play, admin, seed) for seed in range(4)]
        admin.ok("PUT", BOARD, {"seasons": seasons(start, timedelta(seconds=3)), "rewrite": True})
        while len(seated) < 100 and not any(each.done() for each in playing):
            time.sleep(0.01)
        stop.set()
        for each in playing:
            each.result()
        server.kill()

    with laurels.serving(folder) as server:
        place = {"LAURELS_URL": server.url, "LAURELS_KEY": server.key}
        final = pl.read_csv(laurels("export", "xp", "--period", "one", **place).encode())
        best = final.filter(pl.col("rank").rank().over(pl.col("player") // 30) <= 7)["player"]
        promoted, groups = set(best.cast(pl.String)), {}
        server.admin.ok("PUT", f"/v1/players/{best[0]}", {"banned": True})
        for player in [*seated, str(best[0]), *map(str, range(0, count, count // 200))]:
            page = server.admin.get(f"{BOARD}/players/{player}/league")
            assert page["division"] == ("silver" if player in promoted else "bronze")
            assert (page["group"] is not None) == (player in seated)
            groups.setdefault(page["group"], set()).add(player)
        sizes = sorted(len(players) for group, players in groups.items() if group)
        assert sizes[-1] == 30
        assert set(sizes[2:]) <= {30}  # Only each division's newest group has room.
        assert "promote" in laurels("league", "xp", best[1], "--period", "one", **place)
        laurels("verify", **place)
