"""Reading many periods takes a bounded amount of memory and disk."""

from datetime import timedelta

import pytest

from laurels.api.standings import Top
from laurels.api.upkeep import Verify
from laurels.index import tuning
from laurels.rules.viewers import STRANGER, TRUSTED


@pytest.fixture
def read_periods(monkeypatch, deployment, clock):
    """Of a board on which one report is in 40 past periods and 50 that are open."""
    monkeypatch.setattr(tuning, "SAVED_REPORTS", 100)
    for name in ("CACHED_BYTES", "STRANGERS_BYTES"):
        monkeypatch.setattr(tuning, name, 300_000)
    monkeypatch.setattr(tuning, "SAVED_BYTES", 100_000)
    arena = deployment.board(windows=["last90d"])
    arena.submit_each(**{f"p{score}": score for score in range(1000)})
    clock.advance(days=40)

    def read_periods(viewer, days):
        for day in days:
            page = arena.call(Top, viewer, period=str(clock().date() + timedelta(days=day)))
            assert (page.total, page.entries[0].player) == (1000, "p999")

    return read_periods


def in_memory(deployment):
    return {period.name: ranking.nbytes for _, period, ranking in deployment.replica.rankings.loaded()}


def saved(deployment):
    return [path.stat().st_size for path in deployment.folder.glob("index/rankings/*/*.ranking")]


def test_strangers_get_bounded_memory_and_no_disk_and_push_out_nothing(deployment, read_periods):
    read_periods(TRUSTED, [-35])
    read_periods(STRANGER, range(10, 30))
    assert (
        len([name for name in in_memory(deployment) if name > "2026-04-20"]) == tuning.STRANGERS_OPEN_RANKINGS
    )
    read_periods(STRANGER, range(-30, -5))
    past = {name: size for name, size in in_memory(deployment).items() if name < "2026-04-10"}
    assert past.pop("2026-03-09") and 150_000 < sum(past.values()) <= 300_000
    deployment.close()
    assert len(saved(deployment)) <= 3  # The key's, and perhaps today's and tomorrow's.


def test_keys_get_bounded_memory_and_disk(deployment, read_periods):
    read_periods(TRUSTED, range(-35, -5))
    past = [size for name, size in in_memory(deployment).items() if name < "2026-04-10"]
    assert 150_000 < sum(past) <= 300_000
    assert 50_000 < sum(saved(deployment)) <= 100_000
    deployment.call(Verify)
