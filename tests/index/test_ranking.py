"""The tree and the bulk sort against `sorted`, with tiny nodes and many ties."""

import random

import numpy as np
import pytest

from laurels.api.boards import Rules
from laurels.index import tuning
from laurels.index.memory.bulk_sort import sorted_by
from laurels.index.memory.ranking import Ranking
from laurels.index.memory.tree import LEAVES
from laurels.index.players import Players
from laurels.rules.fold import fold_for
from laurels.rules.lines import as_lines
from laurels.rules.periods import ALL
from laurels.rules.player_flags import BANNED
from laurels.rules.records import EARLIEST, REPORT
from tests import invariants

LARGEST = 2**63 - 1


class Board:
    """A ranking that keeps each player's latest score, beside a dictionary that does the same."""

    def __init__(self, ids):
        self.ids, self.latest, self.sent = ids, {}, 0
        self.players = Players((1, 2))
        self.players.table.append(as_lines(ids))
        self.ranking = Ranking(self.players, fold_for(Rules(keep="latest"), ALL), [])

    def report(self, scores, at):
        reports = np.zeros(len(scores), REPORT)
        reports["player"], reports["score"], reports["at"] = list(scores), list(scores.values()), at
        reports["address"] = self.sent + 1 + np.arange(len(scores))
        self.sent += len(scores)
        self.ranking.add(reports, EARLIEST)
        self.latest |= {player: (-score, at, self.ids[player].encode()) for player, score in scores.items()}

    def check(self):
        self.ranking.follow_players()
        invariants.check(self.ranking, self.players)
        expected = sorted((each for each in self.latest if not self.players.flags(each)), key=self.latest.get)
        scope = self.ranking.scope(shared=False)
        assert scope.page(0, len(self.ids))["player"].tolist() == expected
        assert scope.rows(np.array(expected, np.int64))["rank"].tolist() == [*range(1, len(expected) + 1)]


@pytest.fixture(autouse=True)
def tiny_nodes(monkeypatch):
    monkeypatch.setattr(tuning, "LEAF_SLOTS", 4)
    monkeypatch.setattr(tuning, "BRANCH_SLOTS", 4)
    monkeypatch.setattr(tuning, "GIL_STEP", 16)


@pytest.mark.parametrize("dense_from", [1, 1000])
@pytest.mark.parametrize("seed", range(3))
def test_the_tree_agrees_with_sorting_after_every_change(seed, dense_from, monkeypatch):
    monkeypatch.setattr(tuning, "DENSE_MEMBERS", dense_from)
    chance = random.Random(seed)
    ids = list(dict.fromkeys("".join(chance.choices("aé😀", k=chance.randint(1, 6))) for _ in range(150)))
    board = Board(ids)
    board.ranking.arrange()
    for step in range(60):
        some = chance.sample(range(len(ids)), chance.choice([1, 3, 40]))
        if step % 3:
            board.report(
                {player: chance.choice([-LARGEST, -1, 0, 1, LARGEST]) for player in some}, step // 10
            )
        else:
            for player in some:
                board.players.set_flags(player, chance.choice([0, BANNED]))
        if step % 25 == 24:
            board.ranking.arrange()
        board.check()
    assert board.ranking.members.dense == (dense_from == 1)


@pytest.mark.parametrize("edge", [2**31 - 1, 2**31, 2**31 + 1, 2**32, LARGEST])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_first_wide_score_is_exact_among_narrow_ones(edge, sign):
    board = Board([f"p{number}" for number in range(20)])
    scores = {player: (player - 10) * 2**27 for player in range(20)}
    board.report(scores, at=0)
    board.ranking.arrange()
    for changed in ({3: sign * edge}, {4: sign * (edge - 1)}, {3: 1}):
        board.report(changed, at=1 + board.sent)
        board.check()
        scores |= changed
        assert board.ranking.scope(shared=False).rows(np.arange(20))["score"].tolist() == [*scores.values()]


def test_a_tree_can_be_emptied_and_filled_again():
    board = Board([f"p{number}" for number in range(100)])
    board.report(dict.fromkeys(range(100), 5), at=0)
    board.ranking.arrange()
    for flags, total in ((BANNED, 0), (0, 100)):
        for player in range(100):
            board.players.set_flags(player, flags)
        board.check()
        assert board.ranking.scope(shared=False).total == total


def test_ever_rising_scores_reuse_the_nodes_that_they_leave():
    board = Board([f"p{number}" for number in range(40)])
    board.ranking.arrange()
    for score in range(1000):
        board.report({score % 40: score}, at=score)
    board.check()
    assert board.ranking.orders[None].tree.pools[LEAVES]["made"] <= 40


@pytest.mark.parametrize("spread", [1, 3, 2**40, LARGEST])
def test_the_packed_sort_is_stable_over_the_whole_range_of_values(spread):
    values = np.random.default_rng(spread).integers(-spread, spread, 500, endpoint=True).repeat(2)
    assert sorted_by(np.arange(1000), values).tolist() == values.argsort(kind="stable").tolist()


@pytest.mark.parametrize("prefix", ["", "x" * 200])
def test_crowds_of_ties_are_sorted_by_id(prefix):
    chance = random.Random(1)
    stems = ["", "a", "a\0", "aaaaaaa", "aaaaaaaa", "aaaaaaaaaaaaaaé", "é" * 9]
    endings = ("".join(chance.choices("a\0é", k=chance.randint(0, 7))) for _ in range(6000))
    board = Board(list(dict.fromkeys(f"{prefix}p{chance.choice(stems)}{ending}" for ending in endings)))
    board.report({player: chance.choice([0, 0, 0, 1, player]) for player in range(len(board.ids))}, at=0)
    board.ranking.arrange()
    board.check()


def test_a_crowd_with_one_id_is_sorted_by_number():
    board = Board(["again"] * 300)
    board.report(dict.fromkeys(range(300), 1), at=0)
    board.ranking.arrange()
    board.check()
