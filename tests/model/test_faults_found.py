"""Faults that the simulation found, each cut down to its smallest case."""

from pathlib import Path

import pytest

from laurels.api.boards import DeleteBoard
from laurels.api.players import ErasePlayer
from laurels.api.upkeep import Compact, Verify
from tests.deployment import refused


@pytest.mark.parametrize("way", ["deleted", "replaced"])
def test_time_does_not_go_back_when_the_last_report_is_purged(way, deployment, clock):
    arena = deployment.board()
    arena.submit("ada", 1)
    stamp = deployment.service.now()
    clock.advance(days=-1)
    arena.call(DeleteBoard) if way == "deleted" else arena.load([], replace=True)
    for life in deployment.lives():
        assert deployment.service.now() == stamp, life


@pytest.mark.parametrize("back_end", ["sqlite"])
def test_a_leftover_file_that_cannot_be_removed_does_not_stop_a_start(deployment, monkeypatch):
    deployment.board().submit("ada", 1)
    deployment.close()
    (deployment.folder / "index").mkdir(exist_ok=True)
    (deployment.folder / "index/left.partial").touch()

    def unlink(path, missing_ok=False):
        if path.suffix == ".partial":
            raise OSError("the disk is failing")

    monkeypatch.setattr(Path, "unlink", unlink)
    deployment.open()
    assert deployment.board().rank("ada").rank == 1


def test_compaction_keeps_scores_from_before_decimals_were_raised(deployment, clock):
    arena = deployment.board(keep="sum", retain_days=1)
    arena.submit("ada", 2)
    arena.set(decimals=2)
    clock.advance(days=3)
    assert deployment.call(Compact).reports == 1
    for life in deployment.lives():
        standing = arena.rank("ada", details=True)
        assert (standing.score, standing.last_score) == (2, 2), life


def test_compaction_does_nothing_if_the_clock_steps_back_as_it_begins(deployment, clock, monkeypatch):
    arena = deployment.board(retain_days=1)
    arena.submit("ada", 2)
    clock.advance(days=3)

    appending = deployment.replica.ledger.appending

    def step_back_and_append(mark):
        monkeypatch.undo()
        clock.advance(days=-3)
        return appending(mark)

    monkeypatch.setattr(deployment.replica.ledger, "appending", step_back_and_append)
    assert deployment.call(Compact).reports == 0
    assert arena.submit("bo", 1).status == "counted"


def test_verify_finds_no_fault_in_a_player_who_was_erased_after_new_weights(deployment):
    arena = deployment.board(weights={"likes": 1})
    arena.submit("ada", metrics={"likes": 2})
    arena.submit("bo", metrics={"likes": 3})
    arena.set(weights={"likes": 5}, rewrite=True)
    assert arena.rank("ada").score == 10
    deployment.call(ErasePlayer, player="ada")
    assert deployment.call(Verify).rankings == 1
    assert arena.rows() == [(1, "bo", 15)]


def test_an_export_fails_if_its_board_is_deleted_while_it_is_read(deployment, monkeypatch):
    arena, ledger = deployment.board(), deployment.replica.ledger
    arena.submit("ada", 1)

    def delete_and_read(*arguments):
        monkeypatch.undo()
        arena.call(DeleteBoard)
        return ledger.entries(*arguments)

    monkeypatch.setattr(ledger, "entries", delete_and_read)
    with refused("board_not_found"):
        arena.export()


@pytest.mark.parametrize("back_end", ["sqlite", "sqlite+valkey"])
def test_a_segment_is_empty_while_no_player_has_its_attribute(deployment):
    arena = deployment.board(segments=["country"])
    arena.submit("ada", 1)
    assert arena.rows(segment="country:FR") == []
