"""The engine against the naive model. LAURELS_TEST_SEEDS=FIRST:STOP chooses other seeds, or more."""

import os

import pytest

from laurels.index import tuning
from tests.engine.deployment import shrink
from tests.model.simulation import simulate

SEEDS = range(*map(int, os.environ.get("LAURELS_TEST_SEEDS", "0:40").split(":")))


@pytest.mark.parametrize(
    ("back_end", "seed"),
    [("sqlite", seed) for seed in SEEDS]
    + [("postgres", seed) for seed in SEEDS if seed % 16 == 1]
    + [("sqlite+valkey", seed) for seed in SEEDS if seed % 20 in (2, 5)]
    + [("postgres+valkey", seed) for seed in SEEDS if seed % 40 == 8],
)
def test_every_answer_agrees_with_the_model(seed, deploy, monkeypatch):
    # One seed in five keeps the real sizes, under which nothing is saved or evicted early.
    monkeypatch.setattr(tuning, "HOUSEKEEPING_SECONDS", 3600)  # It is one of the seeded steps.
    if seed % 5:
        shrink(monkeypatch)
    simulate(deploy, seed)
