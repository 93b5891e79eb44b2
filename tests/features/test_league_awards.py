"""In a league, tiers apply within each group, and each group settles by itself."""

from random import Random

import pytest

from laurels.api.awards import Settle
from laurels.api.leagues import GetLeague
from laurels.api.members import SetMember
from laurels.api.reports import Approve, Unvoid, Void
from laurels.api.upkeep import Compact, Verify
from laurels.features.awards import settling
from tests.deployment import refused
from tests.features.test_awards import DAY, awards, only_sqlite, won

END, DUE = "2026-03-05T00:00", "2026-03-05T01:00"
LEAGUE = {"size": 3, "divisions": ["low", "high"], "promote": 1, "demote": 1}
TIERS = [
    {"name": "crown", "top_rank": 1, "division": "high", "reward": 100},
    {"name": "cup", "top_rank": 1, "reward": 10},
    {"name": "half", "top_percent": 67, "reward": 1},
]
pytestmark = pytest.mark.usefixtures("tiny")


def league(deployment, **rules):
    return deployment.board(**{"windows": ["daily"], "league": LEAGUE, "tiers": TIERS} | rules)


def test_tiers_apply_within_each_group_and_its_division(deployment, clock):
    board = league(deployment, retain_days=1, history=1)
    for player in "gh":
        board.call(SetMember, player=player, division="high")
    board.submit_each(a=1, b=2, c=3, d=0, e=70, f=0, g=5, h=4, i=0)
    clock.set(END)
    board.submit("z", 99, at=DAY, backfill=True)  # It has no seat.
    clock.advance(days=5)
    assert deployment.call(Compact).periods == 1
    for _ in deployment.lives():
        assert won(deployment, "abcdefghiz") == {"b": ["half"], "c": ["cup"], "e": ["cup"], "g": ["crown"]}
    assert [(each.rank, each.reward) for each in awards(deployment, "b")] == [(2, 1)]
    deployment.call(Verify)


def test_a_held_report_delays_only_its_own_group(deployment, clock):
    board = league(deployment, review_beyond=100, tiers=TIERS[1:2])
    board.submit_each(a=1, b=2, c=3, d=1, e=2, f=3, g=1, h=2, i=3)
    for player in "dg":
        board.submit(player, 500, id="odd")
    clock.set(END)
    reply = board.call(Settle)
    assert (reply.awards, reply.groups_waiting) == (1, 2)
    board.call(Void, player="d", id="odd")
    board.submit("a", 99, at=DAY, backfill=True)  # Too late for its group.
    assert list(won(deployment, "abcdefghi")) == ["c"]
    clock.advance(days=50)
    for _ in deployment.lives():
        assert list(won(deployment, "abcdefghi")) == ["c", "f"]
    assert board.call(Settle, period=DAY).groups_waiting == 1
    board.call(Approve, player="g", id="odd")
    assert list(won(deployment, "abcdefghi")) == ["c", "f", "g"]
    clock.advance(days=89)
    assert list(won(deployment, "abcdefghi")) == ["g"]


@only_sqlite
def test_a_report_that_is_held_again_during_settling_still_delays_its_group(deployment, clock, monkeypatch):
    board = league(deployment, review_beyond=100, tiers=TIERS[1:2])
    board.submit_each(a=1, b=2, c=3, d=1)
    board.submit("a", 500, id="odd")
    board.call(Void, player="a", id="odd")
    clock.set(END)
    read = settling.winners_in_groups

    def read_and_undo_the_void(*arguments):
        winners = read(*arguments)
        board.call(Unvoid, player="a", id="odd")
        return winners

    monkeypatch.setattr(settling, "winners_in_groups", read_and_undo_the_void)
    assert board.call(Settle).groups_waiting == 1
    assert list(won(deployment, "abcd")) == ["d"]


@pytest.mark.parametrize("rules", [{"ties": "shared"}, {"ties": "dense", "order": "asc"}])
def test_awards_agree_with_each_groups_page(deployment, clock, rules):
    tiers = [{"name": "top", "top_percent": 40, "reward": 1}, {"name": "two", "score": 2, "reward": 2}]
    board, random = league(deployment, league=LEAGUE | {"size": 5}, tiers=tiers, **rules), Random(1)
    scores = {f"p{number}": random.randrange(5) for number in range(43)}
    board.submit_each(**scores)
    deployment.set_player("p7", visibility="private")
    clock.set(DUE)
    for player, score in scores.items():
        entries = [each for each in board.call(GetLeague, player=player, period=DAY).entries if each.rank]
        rank = next((each.rank for each in entries if each.player == player), None)
        sign = 1 if "order" in rules else -1
        place = 1 + sum(sign * each.score < sign * score for each in entries)
        tier = (
            "top" if place <= max(1, len(entries) * 2 // 5) else "two" if sign * score <= sign * 2 else None
        )
        wins = rank and tier and (score or "order" in rules)
        assert [(each.rank, each.tier) for each in awards(deployment, player)] == [(rank, tier)] * bool(wins)


@only_sqlite
def test_a_tier_must_name_a_division_of_the_league(deployment):
    with refused("invalid", "Set `league`"):
        deployment.board(windows=["daily"], tiers=TIERS)
    with refused("invalid", "Use one of a, b"):
        league(deployment, league=LEAGUE | {"divisions": ["a", "b"]})
