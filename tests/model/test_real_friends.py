"""Every friend board of a real social graph, against the model."""

from pathlib import Path
from random import Random

import pytest

from laurels.api.reports import SubmitBatch
from laurels.api.standings import Friends
from tests.model.answers import KEY
from tests.model.compare import Comparison
from tests.model.naive import Model

GRAPH = Path(__file__).parents[3] / "shared/data/friends/facebook_combined.txt"


@pytest.mark.skipif(not GRAPH.exists(), reason=f"{GRAPH} is missing")
@pytest.mark.parametrize("back_end", ["sqlite"])
def test_all_4039_friend_boards_agree_with_the_model(deployment, clock):
    lists = {}
    for line in GRAPH.read_text().splitlines():
        one, other = line.split()
        lists.setdefault(one, []).append(other)
        lists.setdefault(other, []).append(one)
    assert (len(lists), len(lists["107"])) == (4039, 1045)

    random, model = Random(0), Model(clock)
    arena = deployment.board(ties="shared")
    model.set_board("arena", ties="shared")
    deployment.load_friends(lists)
    reports = [
        {"player": p, "id": "1", "score": random.randrange(50)} for p in lists if random.random() < 0.9
    ]
    arena.call(SubmitBatch, scores=reports)
    for player, friends in lists.items():
        model.set_friends(player, friends)
    for report in reports:
        model.submit("arena", report)
    for player in random.sample(sorted(lists), 90):
        change = random.choice([{"banned": True}, {"visibility": "anonymous"}, {"visibility": "private"}])
        deployment.set_player(player, **change)
        model.set_player(player, **change)

    comparison = Comparison(deployment, model)
    where = {"board": "arena", "window": "all", "period": "current", "segment": None, "details": False}
    for player, friends in lists.items():
        for offset in range(0, len(friends) + 1, 1000):
            assert comparison.read(Friends, KEY, where, player=player, limit=1000, offset=offset)
