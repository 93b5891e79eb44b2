"""Plays many matches at once with the how-to's own code, and checks that no rating was lost."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from random import Random

import laurels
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
            list(threads.map(play, range(matches), pairs))
        reports = {(name, each.id): each for name in names for each in rating.reports(name, 1000).scores}
        assert len(reports) == 2 * matches
        # One match after another, in the order stored, must give the very same ratings.
        model = ladder["model"]
        ratings = {name: model.rating() for name in names}
        for match in sorted(pairs, key=lambda match: reports[pairs[match][0], match].received):
            teams = model.rate([[ratings[name]] for name in pairs[match]])
            for name, (new,) in zip(pairs[match], teams, strict=True):
                assert reports[name, match].meta == {"mu": new.mu, "sigma": new.sigma}
                ratings[name] = new
        assert sum(entry.score for entry in wins.ranks(names).entries) == matches
