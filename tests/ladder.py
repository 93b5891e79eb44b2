"""Plays many matches at once with the how-to's own code, and checks that no rating was lost."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from random import Random

import laurels
from laurels.api.standings import Previous
from tests.docs.markdown import ROOT


def check_concurrent_matches(servers, players, matches):
    """Each server has a `url` and a `key`. They share one ledger."""
    page = (ROOT / "docs" / "how-to" / "rating-ladder.md").read_text("utf-8")
    exec(page.split("```python file=ladder.py")[1].split("```")[0], ladder := {})
    random, names = Random(1), [f"p{number}" for number in range(players)]
    pairs = {f"m{number}": random.sample(names, 2) for number in range(matches)}
    with ExitStack() as stack:
        clients = [stack.enter_context(laurels.connect(each.url, each.key)) for each in servers]
        rating = clients[0].set_board("rating", keep="latest", decimals=2)
        wins = clients[0].set_board("wins", keep="sum")

        def play(number, match):
            return ladder["record_match"](clients[number % len(clients)], match, *pairs[match])

        with ThreadPoolExecutor(8) as threads:
            results = dict(zip(pairs, threads.map(play, range(matches), pairs), strict=True))
        reports = {(name, each.id): each for name in names for each in rating.reports(name, 1000).scores}
        assert len(reports) == 2 * matches
        # One match after another, in the order stored, must give the very same ratings.
        model = ladder["model"]
        ratings, kept = {name: model.rating() for name in names}, {}
        for match in sorted(pairs, key=lambda match: reports[pairs[match][0], match].received):
            teams = model.rate([[ratings[name]] for name in pairs[match]])
            for name, (new,), reply in zip(pairs[match], teams, results[match], strict=False):
                assert reports[name, match].meta == {"mu": new.mu, "sigma": new.sigma}
                check_effect(reply.standings["all"], reports[name, match], kept)
                ratings[name], kept[name] = new, reports[name, match]
        assert sum(entry.score for entry in wins.ranks(names).entries) == matches


def check_effect(standing, report, kept):
    """`kept` has each player's last report before this one."""
    if (old := kept.get(report.player)) is None:
        assert (standing.improved, standing.previous) == (True, None)
        return
    rank = 1 + sum((-each.score, each.at) < (-old.score, old.at) for each in kept.values())
    assert (standing.improved, standing.previous) == (report.score > old.score, Previous(rank, old.score))
