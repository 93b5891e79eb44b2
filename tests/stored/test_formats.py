"""Data stored in any format opens whole, and gives the answers that it gave then."""

import json
import shutil
from pathlib import Path

import pytest

import laurels
from laurels.ledger.interface import FORMAT_VERSION
from tests.stored.sample import END, answers


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def sample(request):
    return Path(__file__).with_name(f"format-{request.param}")


@pytest.fixture(params=["with its index", "from the ledger alone"])
def folder(request, sample, tmp_path):
    left_out = shutil.ignore_patterns("index") if request.param == "from the ledger alone" else None
    return shutil.copytree(sample, tmp_path / "data", ignore=left_out)


def as_far_as(then, now):
    """A reply may have gained fields."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {name: as_far_as(value, now[name]) for name, value in then.items() if name in now}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(as_far_as, then, now))
    return now


def test_every_answer_is_as_it_was(sample, folder):
    then = json.loads(sample.with_suffix(".json").read_text())
    assert as_far_as(then, answers(folder)) == then


def test_old_reports_are_still_known_and_new_ones_count(folder):
    with laurels.open(folder, clock=lambda: END) as db:
        arena = db.board("arena")
        assert arena.submit("bo", 900, id="suspect").status == "duplicate"
        assert arena.submit("gus", 450, id="day-0").standings["all"].rank == 2
        arena.approve("ada", "suspect")
        assert [entry.player for entry in arena.top(3).entries] == ["ada", "bo", "gus"]
        db.verify()


def test_periods_that_finished_before_the_upgrade_are_final_from_then_on(folder):
    def results():
        pages = [db.board("arena").top(window="daily", period=f"2026-03-0{day}") for day in range(2, 10)]
        return [(page.revision, [(entry.rank, entry.score) for entry in page.entries]) for page in pages]

    with laurels.open(folder, clock=lambda: END) as db:
        before = results()
        db.set_player("eve", visibility="public")
        db.set_player("ada", visibility="private")
        db.erase_player("bo")
        db.erase_player("fay")
        db.rebuild()
        assert results() == before
        db.set_player("ada", banned=True)
        assert [revision - 1 for revision, _ in results()] == [revision for revision, _ in before]
        db.verify()
