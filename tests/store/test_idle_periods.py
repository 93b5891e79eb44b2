"""Memory does not grow with the periods that have passed."""

import pytest


@pytest.mark.parametrize("back_end", ["sqlite"])
def test_a_finished_period_leaves_memory_once_nobody_reads_it(deployment, clock):
    arena = deployment.board(windows=["daily"])
    for day in range(10):
        arena.submit("ada", day)
        arena.rows(period="2026-03-04")
        clock.advance(days=1)
        deployment.housekeeper.run_round()
    loaded = {period.name for _, period, _ in deployment.replica.rankings.loaded()}
    assert loaded == {"2026-03-04", "2026-03-13"}
    assert arena.rows(period="2026-03-06") == [(1, "ada", 2)]
