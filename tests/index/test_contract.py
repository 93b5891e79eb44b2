"""What index/interface.py promises, of the built-in index and the sharded one alike."""

from collections import defaultdict
from contextlib import contextmanager
from random import Random

import numpy as np
import pytest

from laurels.features.standings.views import BoardView
from laurels.rules.periods import ALL
from laurels.rules.records import NONE
from laurels.rules.tiebreaks import to_words

pytestmark = [
    pytest.mark.usefixtures("tiny"),
    pytest.mark.parametrize("back_end", ["sqlite", "sqlite+valkey"]),
]

MOST = 2**63 - 1
SCORES = [-MOST, -1, 0, 0, 0, 1, 2**53, 2**53 + 1, MOST, MOST]
# Prefixes of one another, and texts whose order differs between bytes and most locales.
AWKWARD_IDS = ["a", "aa", "a a", "a{b}", "B", "é", "z", "中", "\U0001f3c6", "\uffff"]


@pytest.fixture(params=[("desc", "asc", "first"), ("asc", "desc", "shared")], ids="-".join)
def case(request, deployment):
    return Case(deployment, *request.param)


class Case:
    def __init__(self, deployment, order, tiebreak, ties):
        random, self.deployment, self.shared = Random(0), deployment, ties == "shared"
        self.signs = [1 if each == "asc" else -1 for each in (order, tiebreak)]
        self.rows = [
            {
                "player": player,
                "id": "1",
                "score": random.choice(SCORES),
                "tiebreak": random.choice([-MOST, 0, 0, MOST]),
                "at": f"2026-03-0{random.choice('12')}T00:00:00Z",
                "attrs": {"team": random.choice(["red", "red", "reds", "blå"])},
            }
            for player in [*AWKWARD_IDS, *(f"p{number}" for number in range(110))]
        ]
        rules = {"order": order, "tiebreak": tiebreak, "ties": ties, "segments": ["team"]}
        assert deployment.board(**rules).load(self.rows).counted == len(self.rows)
        self.number = deployment.service.player_number

    def tied(self, row):
        return row["score"] * self.signs[0], row["tiebreak"] * self.signs[1]

    def expected(self, team=None):
        """Player, rank, position, score and tiebreak, best first."""
        rows = [row for row in self.rows if team in (None, row["attrs"]["team"])]
        rows.sort(key=lambda row: (self.tied(row), row["at"], row["player"].encode()))
        ties = list(map(self.tied, rows))
        ranks = [ties.index(tied) + 1 if self.shared else place + 1 for place, tied in enumerate(ties)]
        return [
            (self.number(row["player"]), rank, place, row["score"], row["tiebreak"])
            for place, (row, rank) in enumerate(zip(rows, ranks, strict=True))
        ]

    @contextmanager
    def view(self, team=None):
        reader = self.deployment.replica.reader
        self.deployment.replica.rankings.make_ready(reader.board("arena"), ALL)
        with BoardView(reader, reader.board("arena"), ALL, team and "team", team or "") as view:
            yield view


def listed(rows):
    return [row[:5] for row in rows.tolist()]


def test_a_page_at_any_depth_is_that_slice_of_the_order(case):
    for team in (None, "red", "nobody's"):
        expected = case.expected(team)
        for position in range(len(expected) + 2):
            with case.view(team) as view:
                assert view.scope.total == len(expected)
                assert listed(view.scope.page(position, 3)) == expected[position : position + 3]


def test_a_page_that_follows_a_position_is_the_same_slice(case):
    for team in (None, "red"):
        expected = case.expected(team)
        for position, row in enumerate(expected):
            with case.view(team) as view:
                assert view.scope.position(row[0], 2) == position
                for first in max(0, position - 2), position + 3:
                    assert listed(view.scope.page(first, 5)) == expected[first : first + 5]


def test_a_row_is_the_same_alone_or_among_many(case):
    expected = Random(1).sample(case.expected(), len(case.rows))
    with case.view() as view:
        assert [view.scope.row(row[0])[:5] for row in expected] == expected
        assert listed(view.scope.rows(np.array([row[0] for row in expected * 2]))) == expected * 2


def test_someone_outside_a_scope_keeps_their_score_but_has_no_rank(case):
    outsider = case.expected("reds")[0]
    case.deployment.set_player("idle")
    with case.view("red") as view:
        assert view.scope.row(outsider[0])[:5] == (outsider[0], 0, NONE, *outsider[3:])
        assert view.scope.rows(np.array([NONE, case.number("idle")]))["player"].tolist() == [NONE, NONE]


def test_counts_are_exact_over_all_64_bits(case):
    ties, (sign, tiebreak_sign) = list(map(case.tied, case.rows)), case.signs
    with case.view() as view:
        reaching = [sum(tied[0] <= score * sign for tied in ties) for score in SCORES]
        assert view.scope.counts_reaching(SCORES) == reaching
        for score in SCORES:
            assert view.scope.count_better(score) == sum(tied[0] < score * sign for tied in ties)
            for tiebreak in (-MOST, 0, MOST):
                asked = score * sign, tiebreak * tiebreak_sign
                assert view.scope.count_better(score, to_words(tiebreak)) == sum(
                    tied < asked for tied in ties
                )
                or_equal = view.scope.count_better(score, to_words(tiebreak), or_equal=True)
                assert or_equal == sum(tied <= asked for tied in ties)


def test_a_segments_total_may_pass_64_bits(case):
    scores = defaultdict(list)
    for row in case.rows:
        scores[row["attrs"]["team"]].append(row["score"] * case.signs[0])
    with case.view() as view:
        totals, values = view.ranking.totals("team")
        names = view.reader.players.segment_names("team", values)
    found = {
        name: (size, (high << 32) + low)
        for name, (size, high, low) in zip(names, totals.tolist(), strict=True)
    }
    assert found == {name: (len(its), sum(its)) for name, its in scores.items()}
    assert max(abs(total) for _, total in found.values()) > MOST


def test_friends_come_in_the_order_of_the_board(case):
    expected = case.expected()[::7]
    me = expected[9]
    with case.view() as view:
        rows, size, mine, ahead = view.scope.among(me[0], np.array([row[0] for row in expected], np.int32), 4)
    assert (listed(rows)[:4], size, listed(mine)) == (expected[:4], len(expected), [me])
    assert ahead == sum(row[1] < me[1] for row in expected)


def test_a_rough_rank_is_within_its_error(case, back_end):
    with case.view() as view:
        expected = case.expected()
        rough = view.scope.rough_rows(np.array([row[0] for row in expected]))
        for (_, rank, _, score, _), (row, error) in zip(expected, rough, strict=True):
            assert abs(row[1] - rank) <= error and 1 <= row[1] <= view.scope.total and row[3] == score
            assert error == 0 or "valkey" in back_end
