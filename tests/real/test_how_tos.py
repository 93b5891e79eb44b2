"""The how-tos' steps with their data made large. tests/docs follows them word for word, on small data."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np
import polars as pl
from redis.crc import key_slot

from tests.features.digests.doubles.receiver import Receiver
from tests.ladder import check_concurrent_matches
from tests.programs import HOST, redis_program, running_redis, running_redis_cluster, wait_until
from tests.real import oracle
from tests.real.datasets import labels
from tests.real.sizes import TIMEOUT_SECONDS, scaled
from tests.store.sharded.shards import client, move_slot


def exported(laurels, *arguments):
    return pl.read_csv(laurels("export", *arguments).encode())


def test_a_contest_from_a_spreadsheet(laurels, tmp_path):
    count, random = scaled(200_000), np.random.default_rng(6)
    teams = random.integers(0, count // 5, count)
    sheet = pl.DataFrame({"Team": labels("t", teams), "School": labels("s", teams % 90)})
    sheet = sheet.with_columns(Round=random.integers(1, 4, count), Points=random.integers(0, 200, count) / 2)
    here, flags = ("--data", tmp_path / "data"), ("--part", "Round", "--attr", "School")

    def totals(sheet):
        rounds = sheet.group_by("School", "Round", player="Team").agg(score=pl.max("Points"))
        return rounds.group_by("player", "School").agg(pl.sum("score"))

    sheet.write_csv(tmp_path / "results.csv")
    laurels("import", "cup", tmp_path / "results.csv", *flags, *here)
    oracle.check_rows(exported(laurels, "cup", *here), oracle.shared_ranks(totals(sheet)))

    sheet = sheet.head(count // 2).with_columns(Points=100 - pl.col("Points"))
    sheet.write_excel(tmp_path / "results.xlsx")
    laurels("import", "cup", tmp_path / "results.xlsx", *flags, "--replace", "--yes", *here)
    oracle.check_rows(exported(laurels, "cup", *here), oracle.shared_ranks(totals(sheet)))
    means = dict(totals(sheet).group_by("School").agg(pl.mean("score")).rows())
    page = json.loads(
        laurels("segments", "cup", "School", "--combine", "mean", "--limit", 100, "--format", "json", *here)
    )
    assert len(page["entries"]) == len(means)
    assert max(abs(entry["score"] - means[entry["segment"]]) for entry in page["entries"]) < 0.001


def test_a_board_that_is_fair_to_newcomers(laurels, season, tmp_path):
    day = season.last_day
    with laurels.serving(season.copy_to(tmp_path / "data")) as server:
        call, here = server.admin, ("--data", server.folder)
        laurels("board", "set", "quiz", "--windows", "last7d,streak3d,all", *here)
        week = oracle.sums(season.rows_of(7, day))
        oracle.check_board(call, "quiz", week, f"period={day}")
        streaks = season.rows_of(3, day).filter(pl.col("date").n_unique().over("player") == 3)
        oracle.check_page(call.get(f"/v1/boards/quiz/top?window=streak3d&period={day}"), oracle.sums(streaks))
        newest = oracle.sums(season.rows.filter(joined="m11"))
        oracle.check_board(call, "quiz", newest, "window=all&segment=joined:m11")

        laurels("board", "set", "quiz", "--tiers", "name=gold,top_percent=25", "--rewrite", *here)
        for place, tier in [(len(week) // 8, "gold"), (len(week) // 2, None)]:
            page = call.get(f"/v1/boards/quiz/players/{week['player'][place]}/around?span=1&period={day}")
            oracle.check_entries(page["entries"], week)
            assert [entry.get("tier") for entry in page["entries"]] == [tier] * 3

        laurels("board", "set", "quiz", "--keep", "best", "--sum-over", "day", "--rewrite", *here)
        laurels("board", "set", "quiz", "--max-score", 1000, "--review-beyond", 950, *here)
        assert laurels.attempt("submit", "quiz", "zed", 5000, *here).returncode == 1
        assert "Held" in laurels("submit", "quiz", "zed", 990, "--id", "game-7", *here)
        laurels("void", "quiz", "zed", "game-7", "--yes", *here)
        days = season.rows.group_by("player", "date").agg(pl.max("score"))
        oracle.check_board(call, "quiz", oracle.sums(days), "window=all")
        server.kill()


def test_a_move_from_redis_to_a_sharded_index_that_is_then_resharded(laurels, world, tmp_path):
    rows = world.rows.select("player", "score")
    commands = rows.select(pl.format("ZADD highscores {} {}", "score", "player")).to_series().str.join("\r\n")
    with (
        running_redis() as redis,
        running_redis_cluster() as cluster,
        laurels.serving(tmp_path / "data", "--index", cluster.url) as server,
    ):
        load = [redis_program("cli"), "-h", HOST, "-p", str(redis.port), "--pipe"]
        subprocess.run(load, input=f"{commands.item()}\r\n".encode(), check=True, capture_output=True)
        laurels("board", "set", "arena", "--keep", "best", "--ties", "shared", "--data", server.folder)
        laurels("import", "arena", redis.url, "--zset", "highscores", "--data", server.folder)

        def is_filled():
            return server.admin("GET", "/v1/boards/arena/top").status == 200

        wait_until(is_filled, "the shards to fill", TIMEOUT_SECONDS)
        expected, (source, target, _) = oracle.shared_ranks(rows), cluster.primaries
        slot = key_slot(next(client(source).scan_iter(_type="zset")))
        with ThreadPoolExecutor(1) as thread:
            moving = thread.submit(move_slot, cluster, slot, source, target)
            while not moving.done():
                # Redis answers nobody while it moves a large key, which may outlast the server's timeout.
                if (reply := server.admin("GET", "/v1/boards/arena/top")).status != 503:
                    oracle.check_page(reply.json(), expected)
            moving.result()
        wait_until(is_filled, "the shards to answer", TIMEOUT_SECONDS)
        oracle.check_board(server.admin, "arena", expected)
        server.kill()


SEASON = """
import json, sys
from datetime import datetime
import laurels, polars as pl

now = datetime.fromisoformat("2030-03-01T12:00Z")
with laurels.open(f"{sys.argv[1]}/data", clock=lambda: now) as db:
    seasons = [
        {"name": "spring", "start": "2030-03-01", "end": "2030-06-01"},
        {"name": "summer", "start": "2030-06-01", "end": "2030-09-01"},
    ]
    tiers = [{"name": "champion", "top_rank": 1}, {"name": "gold", "top_percent": 50}]
    tiers = [tier | {"reward": tier["name"]} for tier in tiers]
    rules = {"windows": ["season", "all"], "timezone": "Europe/London", "review_beyond": 500}
    league = db.set_board("league", keep="sum", ties="shared", seasons=seasons, tiers=tiers, **rules)
    matches = pl.read_csv(f"{sys.argv[1]}/matches.csv")
    league.submit_many(matches[: len(matches) // 2])
    now = datetime.fromisoformat("2030-06-01T00:10+01:00")
    league.submit_many(matches.with_columns(at=pl.lit("2030-05-31T23:58"))[len(matches) // 2 :])
    while held := league.held().scores:
        for report in held:
            (league.approve if report.score % 2 else league.void)(report.player, report.id)
    now = datetime.fromisoformat("2030-06-01T01:00+01:00")
    late = league.submit("ada", 100, at="2030-05-31T23:59").late
    league.export(f"{sys.argv[1]}/spring.csv", period="spring")
    players = pl.read_csv(f"{sys.argv[1]}/spring.csv")["player"]
    assert league.settle("spring").awards
    db.set_player(players[0], banned=True)
    won = [(player, db.awards(player).awards) for player in players[::50]]
    paid = [{"player": id, "tier": db.claim_award(id, it[0].id, 1).award.reward} for id, it in won if it]
    pl.DataFrame(paid).write_csv(f"{sys.argv[1]}/paid.csv")
    print(json.dumps([league.top(period="spring").state, late, league.top().total]))
"""


def test_seasons_and_prizes(laurels, tmp_path):
    count, random = scaled(300_000), np.random.default_rng(7)
    scores = random.integers(1, 500, count)
    scores[::1000] += 500
    players = labels("p", random.integers(0, count // 2, count))
    matches = pl.DataFrame({"player": players, "score": scores, "id": labels("match-", np.arange(count))})
    matches.write_csv(tmp_path / "matches.csv")
    assert json.loads(laurels.python(SEASON, tmp_path)) == ["finished", ["season"], 0]
    expected = oracle.sums(matches.filter((pl.col("score") <= 500) | (pl.col("score") % 2 == 1)))
    gold = pl.when(2 * pl.col("rank") <= len(expected)).then(pl.lit("gold")).otherwise(pl.lit("none"))
    expected = expected.with_columns(tier=pl.when(rank=1).then(pl.lit("champion")).otherwise(gold))
    paid = pl.read_csv(tmp_path / "spring.csv").with_columns(pl.col("tier").fill_null("none"))
    oracle.check_rows(paid, expected, ["rank", "score", "tier"])
    claimed = paid[50::50].filter(pl.col("tier") != "none")  # The champion was banned, and nobody moved up.
    assert pl.read_csv(tmp_path / "paid.csv").equals(claimed.select("player", "tier"))


def test_a_step_challenge(laurels, season, tmp_path):
    day, count = season.last_day - timedelta(10), scaled(100_000)
    monday, random = day - timedelta(day.weekday()), np.random.default_rng(8)
    dates = np.datetime64(monday) + random.integers(0, 2, 4 * count)
    steps = pl.DataFrame({"player": labels("p", np.arange(4 * count) % count), "date": dates})
    steps = steps.with_columns(score=random.integers(0, 30_000, 4 * count))
    steps.rename({"score": "steps"}).write_csv(tmp_path / "steps.csv")
    pairs = pl.DataFrame(
        {side: labels("p", random.integers(0, count, 2 * count)) for side in ("player", "friend")}
    )
    (pairs := pairs.filter(pl.col("player") != pl.col("friend"))).write_csv(tmp_path / "pairs.csv")
    days = steps.group_by("player", "date").agg(pl.max("score"))
    with laurels.serving(tmp_path / "data") as server, Receiver() as receiver:
        here = "--data", server.folder
        rules = "--keep", "best", "--sum-over", "day", "--windows", "daily,weekly", "--local-days"
        laurels("board", "set", "steps", *rules, "--ties", "shared", *here)
        laurels("player", "set", "p1", "--timezone", "Asia/Tokyo", *here)
        laurels("player", "set", "p2", "--no-notify", *here)
        laurels("import", "steps", tmp_path / "steps.csv", *here)
        oracle.check_board(server.admin, "steps", oracle.sums(days), f"window=weekly&period={monday}")
        laurels("import-friends", tmp_path / "pairs.csv", *here)
        digest = (
            "--board",
            "steps",
            "--webhook",
            receiver.url,
            "--text",
            "{score} steps: number {friend_rank}",
        )
        laurels("digest", "set", "nightly", *digest, *here, LAURELS_WEBHOOK_SECRET=receiver.secret)
        laurels("digest", "run", "nightly", "--period", monday, *here)
        server.kill()
    expected = oracle.friend_ranks(oracle.sums(days.filter(date=monday)), oracle.both_ways(pairs))
    expected = expected.with_columns(text=pl.format("{} steps: number {}", "score", "friend_rank"))
    sent = pl.DataFrame(receiver.messages).unique("id")
    oracle.check_rows(sent, expected.filter(pl.col("player") != "p2"), ["text"])


def test_a_rating_ladder(laurels, tmp_path):
    with laurels.serving(tmp_path / "data") as server:
        check_concurrent_matches([server], players=50, matches=max(1000, scaled(10_000)))
