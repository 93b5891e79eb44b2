"""Two large data folders, each built once through the command and copied for the tests that use it."""

import shutil
from datetime import UTC, datetime, timedelta
from functools import cached_property

import numpy as np
import polars as pl

from tests.real import oracle
from tests.real.sizes import DATED_DAYS, DATED_PLAYERS, DATED_REPORTS, LONGEST_FRIEND_LIST, PLAYERS


def labels(prefix, numbers):
    return prefix + pl.Series(numbers).cast(pl.String)


def today():
    return datetime.now(UTC).date()


class Dataset:
    def __init__(self, folder):
        self.folder = folder

    def copy_to(self, target):
        return shutil.copytree(self.folder / "data", target)


class World(Dataset):
    """The public board `world` has a report from each player, with a name, `meta` and two attributes.

    Each player has a guild to themself. All have a few friends, but p0, who has the most allowed.
    The last player alone is named Xyzzy.
    The board `arena` is empty, for the writers of tests/faults/writers.py.
    """

    def build(self, laurels):
        random, numbers = np.random.default_rng(1), np.arange(PLAYERS)
        rows = {
            "player": labels("p", numbers),
            "score": random.integers(0, PLAYERS // 2, PLAYERS),
            "name": labels("Player ", numbers).scatter(PLAYERS - 1, "Xyzzy"),
            "guild": labels("g", numbers),
            "country": labels("c", random.integers(0, 50, PLAYERS)),
            "meta": labels('{"replay":', numbers) + "}",
        }
        pl.DataFrame(rows).write_csv(self.folder / "rows.csv")
        # p0's pairs come first, and no other pair has p0.
        players = np.r_[np.zeros(LONGEST_FRIEND_LIST, int), numbers[1:]]
        friends = np.r_[numbers[1 : LONGEST_FRIEND_LIST + 1], random.integers(1, PLAYERS, PLAYERS - 1)]
        pairs = pl.DataFrame({"player": labels("p", players), "friend": labels("p", friends)})
        pairs.filter(pl.col("player") != pl.col("friend")).write_csv(self.folder / "pairs.csv")
        with laurels.serving(self.folder / "data") as server:
            here = "--data", server.folder
            laurels("board", "set", "arena", "--keep", "sum", *here)
            options = "--attr", "guild", "--attr", "country", "--ties", "first", "--public"
            laurels("import", "world", self.folder / "rows.csv", *options, *here)
            laurels("import-friends", self.folder / "pairs.csv", *here)

    @cached_property
    def rows(self):
        return pl.read_csv(self.folder / "rows.csv")

    @cached_property
    def standings(self):
        return oracle.bests(self.rows)

    @cached_property
    def pairs(self):
        return oracle.both_ways(pl.read_csv(self.folder / "pairs.csv"))

    def check(self, call):
        oracle.check_board(call, "world", self.standings)

    def check_friends_and_segments(self, call):
        for player in ("p0", "p1", f"p{PLAYERS // 2}", f"p{PLAYERS - 1}"):
            friends = self.pairs.filter(player=player)["friend"].to_list()
            assert sorted(call.get(f"/v1/players/{player}/friends")["friends"]) == sorted(friends)
            expected = oracle.bests(self.rows.filter(pl.col("player").is_in([player, *friends])))
            page = call.get(f"/v1/boards/world/players/{player}/friends?limit=100")
            oracle.check_page(page, expected, limit=100)
        oracle.check_board(call, "world", oracle.bests(self.rows.filter(country="c7")), "segment=country:c7")
        totals = self.rows.group_by("country").agg(pl.sum("score"), pl.len())
        entries = call.get("/v1/boards/world/segments/country")["entries"]
        assert {(each["segment"], each["score"], each["players"]) for each in entries} == set(totals.rows())


class Season(Dataset):
    """The public board `quiz` adds up reports from each of the last few months' days, but for today."""

    def build(self, laurels):
        random = np.random.default_rng(2)
        players = random.permutation(DATED_REPORTS) % DATED_PLAYERS
        rows = {
            "player": labels("p", players),
            "score": random.integers(1, 1000, DATED_REPORTS),
            "date": np.datetime64(today()) - random.integers(1, DATED_DAYS + 1, DATED_REPORTS),
            "joined": labels("m", players % 12),
        }
        pl.DataFrame(rows).sort("date").write_csv(self.folder / "rows.csv")
        rules = "--keep", "sum", "--ties", "shared", "--windows", "all,daily,last90d", "--public"
        here = "--data", self.folder / "data"
        laurels("import", "quiz", self.folder / "rows.csv", "--attr", "joined", *rules, *here)

    @cached_property
    def rows(self):
        return pl.read_csv(self.folder / "rows.csv", try_parse_dates=True)

    @cached_property
    def last_day(self):
        return self.rows["date"].max()

    def rows_of(self, days, last_day):
        return self.rows.filter(pl.col("date").is_between(last_day - timedelta(days - 1), last_day))
