"""A weekend event and a team challenge, through the installed command, while other things change."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import urllib3

from tests.real import oracle
from tests.real.datasets import labels
from tests.real.sizes import scaled

RACERS, TRIES = 40, 6


def test_a_weekend_event_keeps_its_limit_and_its_freeze_across_a_kill(laurels, tmp_path):
    numbers, began = np.arange(scaled(300_000)), datetime.now(UTC) - timedelta(hours=1)
    scores = pl.DataFrame({"player": labels("p", numbers), "score": numbers * 7919 % 100_003})
    scores.with_columns(at=pl.lit(began.isoformat())).write_csv(tmp_path / "scores.csv")
    schedule = f"cron={began.minute} {began.hour} * * {began.isoweekday()},hours=48"
    sent = [{"player": f"p{n % RACERS}", "score": 200_000 + n, "id": f"r{n}"} for n in range(RACERS * TRIES)]

    def send(server, report):
        try:
            return server.admin("POST", "/v1/boards/rally/scores", report).status
        except urllib3.exceptions.HTTPError:
            return None

    with laurels.serving(tmp_path / "data") as server, ThreadPoolExecutor(8) as threads:
        here = "--data", server.folder
        rules = "--schedule", schedule, "--max-attempts", 3, "--ties", "shared", "--public"
        laurels("board", "set", "rally", *map(str, rules), *here)
        laurels("import", "rally", tmp_path / "scores.csv", *here)
        laurels("board", "set", "rally", "--freeze-at", datetime.now(UTC).isoformat(), *here)
        for done, _ in enumerate(threads.map(lambda report: send(server, report), sent)):
            if done == RACERS:
                server.kill()
    with laurels.serving(tmp_path / "data") as server, ThreadPoolExecutor(8) as threads:
        statuses = threads.map(lambda report: send(server, report), sent)
        laurels("member", "disqualify", "rally", "p0", *here)
        stored = [report for report, status in zip(sent, statuses, strict=True) if status == 200]
        # The imported row was each player's first attempt.
        assert Counter(each["player"] for each in stored) == {f"p{n}": 2 for n in range(RACERS)}
        frozen = oracle.shared_ranks(scores.filter(pl.col("player") != "p0"))
        page = server.public.get("/v1/boards/rally/top")
        oracle.check_page(page, frozen)
        assert (page["frozen"], page["period"]) == (True, f"{began:%FT%H:%M}")
        live = pl.concat([scores, pl.DataFrame(stored).drop("id")]).filter(pl.col("player") != "p0")
        oracle.check_board(server.admin, "rally", live := oracle.shared_ranks(live.group_by("player").max()))
        server.admin.ok("POST", "/v1/verify")
        laurels("board", "set", "rally", "--unset", "freeze-at", *here)
        oracle.check_page(server.public.get("/v1/boards/rally/top"), live)


def test_a_team_challenge_credits_movers_and_counts_absent_members(laurels, tmp_path):
    count, absent = scaled(100_000), [f"absent{n}" for n in range(200)]
    numbers, first = np.arange(3 * count), datetime.now(UTC).date() - timedelta(days=5)
    players, days = numbers % count, numbers // count
    teams = (players + days * (players % 5 == 0)) % 20  # A fifth of the walkers move every day.
    steps = pl.DataFrame({"player": labels("p", players), "score": numbers * 7919 % 20_011})
    steps = steps.with_columns(dept=labels("d", teams), date=np.datetime64(first) + days)
    steps.write_csv(tmp_path / "steps.csv")

    def enrol(player):
        server.admin.ok("PUT", f"/v1/players/{player}", {"attrs": {"dept": "d0"}})
        server.admin.ok("PUT", f"/v1/boards/walk/members/{player}")

    def read(combine):
        page = server.admin.get(f"/v1/boards/walk/segments/dept?combine={combine}")
        return {each["segment"]: (each["score"], each["players"]) for each in page["entries"]}

    def totals(steps):
        found = steps.group_by("dept").agg(pl.sum("score"), pl.n_unique("player"))
        return {dept: (score, players) for dept, score, players in found.rows()}

    with laurels.serving(tmp_path / "data") as server, ThreadPoolExecutor(4) as threads:
        here = "--data", server.folder
        laurels("board", "set", "walk", "--sum-over", "day", "--entry", "members", "--teams", "dept", *here)
        laurels("import", "walk", tmp_path / "steps.csv", "--attr", "dept", *here)
        enrolled = threads.map(enrol, absent)
        assert read("sum") == totals(steps)
        list(enrolled)
        laurels("member", "remove", "walk", "p5", "--yes", *here)
        expected = totals(steps.filter(pl.col("player") != "p5"))
        assert read("sum") == expected
        score, walkers = expected["d0"]
        mean, counted = read("mean")["d0"]
        assert (counted, abs(mean - score / counted) < 0.006) == (walkers + len(absent), True)
