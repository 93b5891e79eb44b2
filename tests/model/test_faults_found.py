"""Faults that the simulation found, each cut down to its smallest case."""

from datetime import timedelta
from pathlib import Path
from unittest.mock import Mock

import pytest

from laurels.api.boards import DeleteBoard
from laurels.api.players import ErasePlayer
from laurels.api.reports import Approve, ListReports, Unvoid, Void
from laurels.api.standings import Segments
from laurels.api.upkeep import Compact, Verify
from laurels.store.rankings.build import Build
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


@pytest.mark.parametrize("back_end", ["sqlite"])
@pytest.mark.parametrize("change", ["remade", "compacted"])
def test_a_recount_starts_again_if_its_reports_go_while_it_reads(
    change, tiny, deployment, clock, monkeypatch
):
    arena, ledger = deployment.board(keep="sum", retain_days=1), deployment.replica.ledger
    arena.submit_each(a=6, b=5, c=4, d=3, e=2, f=1)
    clock.advance(days=3)
    arena.submit_each(a=1, b=3, c=1, d=1, e=1, f=1)
    if change == "remade":
        deployment.call(Compact)
    entries = ledger.entries

    def change_and_read(*arguments):
        monkeypatch.setattr(ledger, "entries", entries)
        if change == "remade":
            arena.call(DeleteBoard)
            deployment.board().submit("b", 8)
        else:
            assert deployment.call(Compact).reports == 6
        return entries(*arguments)

    monkeypatch.setattr(ledger, "entries", change_and_read)
    assert arena.set(windows=["all", "yearly"], rewrite=True).windows == ["all", "yearly"]
    assert ledger.entries is entries
    assert arena.rows(limit=1) == [(1, "b", 8)]


@pytest.mark.parametrize("back_end", ["sqlite"])
def test_a_recount_starts_again_if_it_meets_a_report_with_more_decimals(deployment, monkeypatch):
    arena, replica = deployment.board(decimals=1), deployment.replica
    arena.submit("a", 1)
    caught_up = replica.caught_up

    def change_and_catch_up(advance):
        monkeypatch.setattr(replica, "caught_up", caught_up)
        arena.set(decimals=3)
        arena.submit("a", 0.125)
        return caught_up(advance)

    monkeypatch.setattr(replica, "caught_up", change_and_catch_up)
    assert arena.set(keep="sum", rewrite=True).decimals == 3
    assert arena.rows() == [(1, "a", 1.125)]


def test_verify_passes_over_a_compacted_board_that_is_deleted_meanwhile(deployment, clock, monkeypatch):
    arena = deployment.board(retain_days=1)
    arena.submit("a", 1)
    clock.advance(days=3)
    assert deployment.call(Compact).reports == 1
    assert arena.rows() == [(1, "a", 1)]
    advance = Build.advance

    def delete_and_advance(*arguments):
        monkeypatch.setattr(Build, "advance", advance)
        arena.call(DeleteBoard)
        advance(*arguments)

    monkeypatch.setattr(Build, "advance", delete_and_advance)
    assert deployment.call(Verify).boards == 1
    assert Build.advance is advance


@pytest.mark.parametrize("back_end", ["sqlite"])
def test_an_approval_outlasts_a_void_and_a_compaction(deployment, clock):
    arena = deployment.board(review_beyond=3, retain_days=1)
    for player in ("ada", "bo"):
        arena.submit(player, 5, id="odd")
    arena.call(Approve, player="ada", id="odd")
    for player in ("ada", "bo"):
        arena.call(Void, player=player, id="odd")
    arena.submit("cy", 1, at=clock.now - timedelta(days=1), backfill=True)
    clock.advance(days=1)
    assert deployment.call(Compact).reports == 1
    for life in deployment.lives():
        assert [arena.call(Unvoid, player=each, id="odd").status for each in ("ada", "bo")] == [
            "counted",
            "held",
        ], life
        for player in ("ada", "bo"):
            arena.call(Void, player=player, id="odd")


@pytest.mark.parametrize("back_end", ["sqlite"])
def test_an_approval_and_a_void_during_a_replacing_import_are_both_kept(deployment):
    arena = deployment.board(review_beyond=3)
    arena.submit("cy", 1)

    def moderate(stage, done, total):
        if deployment.replica.state.catalog.staged and arena.call(ListReports, player="cy").total == 1:
            arena.submit("cy", 5, id="odd")
            for kind in (Approve, Void):
                arena.call(kind, player="cy", id="odd")

    arena.load([{"player": "bo", "score": 2, "id": "b"}], replace=True, progress=moderate)
    assert arena.call(Unvoid, player="cy", id="odd").status == "counted"
    assert arena.rows() == [(1, "cy", 5), (2, "bo", 2)]


@pytest.mark.parametrize("back_end", ["sqlite"])
def test_a_folder_opens_again_after_ctrl_c_while_it_closed(deployment, monkeypatch):
    deployment.board().submit("ada", 1)
    interrupted = deployment.service
    monkeypatch.setattr(deployment.replica.rankings, "close", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        interrupted.close()
    deployment.open()
    assert deployment.board().rank("ada").rank == 1


def test_more_decimals_show_more_of_a_finished_mean_and_revise_nothing(deployment, clock):
    arena = deployment.board(windows=["daily"], segments=["team"])
    for player, score in zip("abc", [1, 1, 2], strict=True):
        arena.submit(player, score, attrs={"team": "owls"})
    clock.advance(days=1)
    for decimals, mean in enumerate(["1.33", "1.333"]):
        arena.set(decimals=decimals)
        page = arena.call(Segments, attr="team", combine="mean", period="previous")
        assert (page.revision, str(page.entries[0].score)) == (0, mean)


@pytest.mark.parametrize("back_end", ["sqlite", "sqlite+valkey"])
def test_a_segment_is_empty_while_no_player_has_its_attribute(deployment):
    arena = deployment.board(segments=["country"])
    arena.submit("ada", 1)
    assert arena.rows(segment="country:FR") == []
