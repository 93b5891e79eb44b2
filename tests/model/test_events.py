"""Members and events against the naive model. LAURELS_TEST_SEEDS=FIRST:STOP chooses other seeds."""

import os

import pytest

from tests.model.events import EventSimulation
from tests.model.every_step import strike_every_step
from tests.model.simulation import simulate
from tests.model.soak import seed_range
from tests.model.storage import Fault

SEEDS = seed_range(os.environ.get("LAURELS_TEST_SEEDS", "0:12"))
OPERATIONS = {
    "join": lambda life: life.join("main", life.players[0]),
    "leave": lambda life: life.leave("main"),
    "disqualification": lambda life: life.disqualify("main", life.players[-1]),
    "freeze": lambda life: life.set_board("main", freeze_at=life.model.now().isoformat()),
}


@pytest.mark.parametrize(
    ("back_end", "seed"),
    [("sqlite", seed) for seed in SEEDS]
    + [("sqlite+valkey", seed) for seed in SEEDS if seed % 10 == 1]
    + [("postgres+valkey", seed) for seed in SEEDS if seed % 20 == 2],
)
def test_every_answer_agrees_with_the_model(seed, deploy):
    simulate(deploy, seed, EventSimulation)


@pytest.mark.parametrize("back_end", ["sqlite"])
@pytest.mark.parametrize("fault", [Fault.KILL, Fault.FAILURE])
@pytest.mark.parametrize("operation", OPERATIONS)
def test_a_fault_at_any_step_loses_nothing_and_repeats_nothing(operation, fault, deploy):
    rules = {"entry": "anyone", "max_members": None, "max_attempts": 5}
    steps = strike_every_step(deploy, operation, fault, 1, OPERATIONS, kind=EventSimulation, **rules)
    assert "committed" in steps
