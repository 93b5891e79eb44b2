"""A large league settles on two servers that were down when it ended, and one of them is killed."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Event

import numpy as np
import polars as pl
from urllib3.exceptions import HTTPError

from tests.programs import running_postgres, wait_until
from tests.real.datasets import labels
from tests.real.sizes import PLAYERS, TIMEOUT_SECONDS

SIZE, PAID, ASKED = 30, 10, 300
TWO_DAYS_AGO = f"""
import sys
from datetime import UTC, datetime, timedelta
import laurels

folder, ledger = sys.argv[1:]
then = datetime.now(UTC).replace(hour=12) - timedelta(days=2)
with laurels.open(f"{{folder}}/made", ledger=ledger, clock=lambda: then) as db:
    league = {{"size": {SIZE}, "divisions": ["bronze", "silver"], "promote": 5}}
    tiers = [{{"name": "top", "top_rank": {PAID}, "reward": {{"gems": 5}}}}]
    board = db.set_board("xp", windows=["daily"], league=league, tiers=tiers, ties="shared")
    board.import_file(f"{{folder}}/xp.csv", date=then.date())
"""


def test_no_award_is_lost_or_claimed_twice_across_two_servers_and_a_kill(laurels, tmp_path):
    scores = np.random.default_rng(9).integers(1, 10_000, PLAYERS)
    rows = pl.DataFrame({"player": labels("p", np.arange(PLAYERS)), "score": scores})
    rows.write_csv(tmp_path / "xp.csv")
    rank = pl.col("score").rank("min", descending=True).over(pl.int_range(pl.len()) // SIZE)
    ranks = dict(rows.select("player", rank).sample(ASKED, seed=1).iter_rows())
    *winners, last = [player for player, rank in ranks.items() if rank <= PAID]
    stop = Event()

    def awards(server, player):
        return server.admin.get(f"/v1/players/{player}/awards")["awards"]

    def play(server):
        for number in count():
            server.admin.ok("POST", "/v1/boards/xp/scores", {"player": f"p{number}", "score": 1})
            if stop.is_set():
                return number

    def claim(player, claimant):
        """As a game's backend would: the same claim again, on the other server, if there is no reply."""
        path = f"/v1/players/{player}/awards/{ids[player]}/claim"
        if player == winners[len(winners) // 2]:
            doomed.kill()
        try:
            reply = (doomed if claimant % 2 else kept).admin("POST", path, {"claim": claimant})
        except HTTPError:
            reply = kept.admin("POST", path, {"claim": claimant})
        assert reply.status in (200, 409), reply.data
        return player if reply.status == 200 else None

    with running_postgres() as postgres:
        laurels.python(TWO_DAYS_AGO, tmp_path, postgres.url)
        shared = "--ledger", postgres.url
        with laurels.serving(tmp_path / "a", *shared) as early:
            early.kill()  # It has just begun to settle.
        with (
            laurels.serving(tmp_path / "b", *shared) as kept,
            laurels.serving(tmp_path / "a", *shared) as doomed,
            ThreadPoolExecutor(5) as threads,
        ):
            playing = threads.submit(play, kept)
            try:
                wait_until(lambda: awards(doomed, last), "the league to settle", TIMEOUT_SECONDS)
                for player, rank in ranks.items():
                    assert [each["rank"] for each in awards(kept, player)] == [rank] * (rank <= PAID)
                ids = {player: awards(doomed, player)[0]["id"] for player in winners}
                claims = [threads.submit(claim, player, each) for player in winners for each in range(4)]
                assert Counter(filter(None, (each.result() for each in claims))) == Counter(winners)
            finally:
                stop.set()
            assert playing.result()
            assert not any(awards(kept, player) for player in winners)
            here = "--data", kept.folder, "--format", "json"
            (award,) = json.loads(laurels("awards", last, *here))["awards"]
            replies = [json.loads(laurels("claim", last, award["id"], "--claim", "c", *here)) for _ in "12"]
            assert [reply["status"] for reply in replies] == ["claimed", "duplicate"]
            kept.kill()
