"""Prizes are paid from a period that reads as finished, so it must not change afterwards."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from laurels.api.errors import Error
from laurels.api.standings import ListPeriods, Top
from laurels.index import tuning

DAY = "2026-03-04"
READS = {
    "top": lambda arena: arena.call(Top, period=DAY).state,
    "export": lambda arena: arena.export(period=DAY)[0].state,
    "periods": lambda arena: arena.call(ListPeriods).periods[0].state,
}


@pytest.fixture(autouse=True)
def no_housekeeping(monkeypatch):
    monkeypatch.setattr(tuning, "HOUSEKEEPING_SECONDS", 3600)


@pytest.fixture
def arena(deployment, clock):
    """A second before its day finishes."""
    arena = deployment.board(windows=["daily"], grace=0)
    arena.submit("ada", 1)
    clock.set(f"{DAY}T23:59:59Z")
    return arena


@pytest.mark.parametrize("read", READS)
def test_a_period_that_was_read_as_finished_stays_so_if_the_clock_steps_back(arena, deployment, clock, read):
    assert READS[read](arena) == "open"
    clock.advance(seconds=1)
    assert READS[read](arena) == "finished"
    clock.advance(seconds=-1)
    deployment.crash()
    assert arena.submit("bo", 2).late == ["daily"]
    assert (READS[read](arena), arena.rows(period=DAY)) == ("finished", [(1, "ada", 1)])


def test_a_finished_period_has_the_report_that_was_being_synced_as_it_ended(
    arena, deployment, clock, monkeypatch
):
    syncing, synced, commit = threading.Event(), threading.Event(), deployment.replica.ledger.commit

    def slow_commit(changes):
        syncing.set()
        synced.wait()
        commit(changes)

    monkeypatch.setattr(deployment.replica.ledger, "commit", slow_commit)
    with ThreadPoolExecutor() as threads:
        threads.submit(arena.submit, "bo", 2)
        syncing.wait()
        clock.advance(seconds=1)
        threading.Timer(0.2, synced.set).start()
        page = arena.call(Top, period=DAY)
    assert (page.state, page.total) == ("finished", 2)


def test_an_export_that_began_while_its_period_was_open_says_so(arena, deployment, clock, monkeypatch):
    rankings, copy = deployment.replica.rankings, deployment.replica.rankings.copy

    def slow_copy(*arguments):
        copied = copy(*arguments)
        arena.submit("bo", 2)
        clock.advance(seconds=1)
        deployment.housekeeper.run_round()
        return copied

    monkeypatch.setattr(rankings, "copy", slow_copy)
    heading, _ = arena.export(period=DAY)
    assert (heading.state, heading.total) == ("open", 1)


@pytest.mark.parametrize("read", READS)
def test_a_period_is_read_as_open_until_its_finish_can_be_recorded(arena, deployment, clock, read):
    def refuse(changes):
        raise Error("unavailable", "The disk is full.")

    clock.advance(seconds=1)
    with pytest.MonkeyPatch.context() as full_disk:
        full_disk.setattr(deployment.replica.ledger, "commit", refuse)
        assert READS[read](arena) == "open"
    deployment.housekeeper.run_round()
    assert READS[read](arena) == "finished"
