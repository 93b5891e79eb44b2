"""Awards against the naive model. LAURELS_TEST_SEEDS=FIRST:STOP chooses other seeds."""

import os
from itertools import count
from random import Random

import pytest

from laurels.api.awards import ListAwards
from laurels.api.reports import Approve
from laurels.api.upkeep import Verify
from laurels.features.awards import settling
from laurels.store import Item
from tests.clock import Clock
from tests.deployment import shrink
from tests.model.awards import AwardSimulation, LeagueAwardSimulation
from tests.model.every_step import strike_every_step
from tests.model.machine import Machine
from tests.model.simulation import simulate
from tests.model.soak import seed_range
from tests.model.storage import Fault

SEEDS = seed_range(os.environ.get("LAURELS_TEST_SEEDS", "0:5"))
RULES = {
    "windows": ["daily"],
    "tiers": [{"name": "all", "top_percent": 100, "reward": 1}],
    "settle_after": 3600,
    "qualify": None,
}


@pytest.mark.parametrize(
    ("back_end", "seed"),
    [("sqlite", seed) for seed in SEEDS] + [("postgres+valkey", seed) for seed in SEEDS if seed % 20 == 2],
)
@pytest.mark.parametrize("kind", [AwardSimulation, LeagueAwardSimulation])
def test_every_answer_agrees_with_the_model(seed, kind, deploy):
    simulate(deploy, seed, kind)


def fall_due(life):
    """Everyone plays, so that the awards take more than one commit."""
    with life.machine.storage.sheltered():
        now = life.clock().isoformat()
        life.batch("main", [life.new_report("main") | {"player": each, "at": now} for each in life.players])
    life.clock.advance(days=1, hours=2)
    life.awards.catch_up()
    assert len(life.awards.given) > 7


def settle(life):
    fall_due(life)
    life.run_settler()


def ban_when_due(life):
    fall_due(life)
    life.set_player(life.players[0], banned=True)


def claim(life):
    fall_due(life)
    life.claim("main", life.players[0])
    assert life.awards.claims


OPERATIONS = {"settling": settle, "ban when due": ban_when_due, "claim": claim}


@pytest.mark.parametrize("back_end", ["sqlite"])
@pytest.mark.parametrize("fault", [Fault.KILL, Fault.FAILURE])
@pytest.mark.parametrize("operation", OPERATIONS)
def test_a_fault_at_any_step_loses_no_award_and_repeats_none(operation, fault, deploy):
    steps = strike_every_step(deploy, operation, fault, 1, OPERATIONS, kind=AwardSimulation, **RULES)
    assert steps.count("committed") >= (1 if operation == "claim" else 3)


def life_of_a_league(machine, clock):
    """Three groups of five. The last waits for a review, and then they all expire."""
    deployment, players = machine.deployment, [f"p{number}" for number in range(15)]

    def ranks():
        found = [deployment.call(ListAwards, player=player).awards for player in players]
        return [award.rank for awards in found for award in awards]

    def run_settler():
        machine.persist(lambda: deployment.service.settler.run_round())

    season = {"windows": ["season"], "seasons": [{"name": "one", "start": "2026-03-04", "end": "2026-03-05"}]}
    board = deployment.board(league={"size": 5, "divisions": ["only"]}, review_beyond=50, **RULES | season)
    board.submit_each(**{player: 20 - number for number, player in enumerate(players)})
    board.submit("p14", 99, id="odd")
    clock.advance(days=1)
    run_settler()
    assert ranks() == [1, 2, 3, 4, 5] * 2
    machine.persist(lambda: board.call(Approve, player="p14", id="odd"))
    run_settler()
    assert ranks() == [1, 2, 3, 4, 5] * 2 + [2, 3, 4, 5, 1]
    clock.advance(days=92)
    run_settler()
    assert ranks() == deployment.service.store.reader.item_numbers(Item.AWARDS, 0, 100) == []
    deployment.call(Verify)


@pytest.mark.parametrize("back_end", ["sqlite"])
@pytest.mark.parametrize("fault", [Fault.KILL, Fault.FAILURE])
def test_a_league_settles_and_expires_with_a_fault_at_any_step(fault, deploy):
    for step in count():
        with pytest.MonkeyPatch.context() as monkeypatch:
            shrink(monkeypatch)
            monkeypatch.setattr(settling, "CHUNKS_A_COMMIT", 1)
            machine = Machine(deploy, clock := Clock(), Random(1), monkeypatch, lambda *what: None)
            machine.storage.plan([(step, fault)])
            life_of_a_league(machine, clock)
            machine.close()
        if not machine.storage.strikes:
            break
    assert step >= 14
