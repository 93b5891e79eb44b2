"""Leagues against the naive model. LAURELS_TEST_SEEDS=FIRST:STOP chooses other seeds."""

import os

import pytest

from tests.model import long_work
from tests.model.every_step import strike_every_step
from tests.model.leagues import LeagueSimulation
from tests.model.simulation import simulate
from tests.model.soak import seed_range
from tests.model.storage import Fault

SEEDS = seed_range(os.environ.get("LAURELS_TEST_SEEDS", "0:5"))


def after_a_day(operation, early=False):
    """The operation meets a day that has just ended, and whose moves are not logged."""

    def run(life):
        with life.machine.storage.sheltered():
            (life.report_early if early else life.play)("main")
            life.next_day("main")
        life.machine.storage.steps.clear()
        operation(life)

    return run


def _compact(life):
    life.set_board("main", retain_days=1, history=2)
    life.clock.advance(days=2)
    long_work.compaction(life)


OPERATIONS = {
    "seating": after_a_day(lambda life: life.play("main")),
    "seating of early reporters": after_a_day(lambda life: life.play("main"), early=True),
    "logging the moves": after_a_day(lambda life: life.keep_house()),
    "disqualification": after_a_day(lambda life: life.disqualify("main", life.players[-1])),
    "rewrite": after_a_day(lambda life: life.set_board("main", rewrite=True, keep="best")),
    "compaction": after_a_day(_compact),
}
CASES = [(operation, Fault.KILL) for operation in OPERATIONS]
CASES += [(operation, Fault.FAILURE) for operation in OPERATIONS if operation.startswith("seating")]


@pytest.mark.parametrize(
    ("back_end", "seed"),
    [("sqlite", seed) for seed in SEEDS]
    + [("sqlite+valkey", seed) for seed in SEEDS if seed % 10 == 1]
    + [("postgres+valkey", seed) for seed in SEEDS if seed % 20 == 2],
)
def test_every_answer_agrees_with_the_model(seed, deploy):
    simulate(deploy, seed, LeagueSimulation)


@pytest.mark.parametrize("back_end", ["sqlite"])
@pytest.mark.parametrize(("operation", "fault"), CASES)
def test_a_fault_at_any_step_changes_no_seat_or_move(operation, fault, deploy):
    assert "committed" in strike_every_step(deploy, operation, fault, 1, OPERATIONS, kind=LeagueSimulation)
