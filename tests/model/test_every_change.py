"""Each step gets one kind of change, in turn. With LAURELS_TEST_EVERY_CHANGE=1, each gets every kind."""

import os

import pytest

from tests.model.every_change import CHANGES, WORK, change_at, steps_of

STRIDE = 1 if os.environ.get("LAURELS_TEST_EVERY_CHANGE") else len(CHANGES)


@pytest.mark.parametrize("back_end", ["sqlite"])
@pytest.mark.parametrize("work", WORK)
def test_long_work_neither_undoes_nor_misses_a_change_made_at_any_step(work, deploy):
    steps = steps_of(deploy, work, seed=1)
    assert len(steps) >= 4, "The second actor no longer gets into this work."
    for first, kinds in enumerate(CHANGES.values()):
        # Short work is cheap enough to get every kind at every step.
        for step in steps[first % STRIDE :: STRIDE] if len(steps) > 12 else steps:
            change_at(deploy, work, kinds, step, seed=1)
