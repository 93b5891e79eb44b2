"""A board for each contest: many small boards keep apart, and cost what their standings cost."""

import gc
import os
import tracemalloc

import pytest

from laurels.api.boards import DeleteBoard, ListBoards
from laurels.api.members import SetMember
from laurels.api.players import ErasePlayer
from laurels.index import tuning
from laurels.rules.times import MINUTE, micros
from laurels.store.upkeep import housekeeper, snapshots
from tests.deployment import Board

BOARDS = int(os.environ.get("LAURELS_TEST_BOARDS", "300"))


def scores_of(contest):
    # Each player is in two contests.
    return {f"p{5 * contest + place}": 100 * contest - place for place in range(10)}


@pytest.mark.parametrize("back_end", ["sqlite"])
def test_small_boards_do_not_mix_and_cost_nothing_for_players_who_are_not_on_them(deployment):
    crowd = 100_000
    deployment.board("crowd").load(
        [{"player": f"c{n}", "id": "1", "score": n} for n in range(crowd)], batch_rows=crowd
    )
    for contest in range(BOARDS):
        deployment.board(f"contest-{contest}").submit_each(**scores_of(contest))
    deployment.restart()
    assert len(list(deployment.replica.rankings.loaded())) <= 1
    assert len(deployment.call(ListBoards).boards) == BOARDS + 1

    # What the first read loads once, such as kernels, is no part of a board's cost.
    Board(deployment, "contest-0").rows()
    tracemalloc.start()
    try:
        for contest in range(BOARDS):
            expected = [(rank, *row) for rank, row in enumerate(scores_of(contest).items(), 1)]
            assert Board(deployment, f"contest-{contest}").rows(limit=20) == expected
        gc.collect()
        held_bytes, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    # One byte for each known player would be 100 kB a board.
    assert held_bytes / BOARDS < 25_000
    assert sum(file.stat().st_size for file in deployment.folder.rglob("*")) < 200 * crowd + 25_000 * BOARDS


@pytest.mark.parametrize("back_end", ["sqlite"])
def test_idle_boards_are_not_visited_until_a_period_is_due_to_finish(deployment, clock, monkeypatch):
    monkeypatch.setattr(housekeeper, "BOARDS_A_COMMIT", 1)
    clock.set("2026-03-04T23:50:00Z")
    deployment.board("daily", windows=["daily"], grace=120).submit_each(ada=1)
    passes = []
    monkeypatch.setattr(deployment.replica.rankings, "evict", lambda: passes.append(f"{clock():%H:%M}"))
    for _ in range(20):
        clock.advance(minutes=1)
        deployment.housekeeper.run_round()
    assert passes == ["23:51", "00:01", "00:02", "00:03"]
    assert deployment.replica.state.named["daily"].announced >= micros(clock()) - 10 * MINUTE


@pytest.mark.parametrize("back_end", ["sqlite"])
def test_a_snapshot_has_what_changed_in_boards_that_it_had_already_encoded(deployment, monkeypatch):
    monkeypatch.setattr(snapshots, "BOARDS_A_PIECE", 1)
    played, joined, retitled, dropped, _ = [deployment.board(name) for name in "abcde"]
    played.submit_each(bo=1)
    joined.call(SetMember, player="ada")

    def change():
        played.submit_each(cy=2)
        deployment.call(ErasePlayer, player="ada")
        deployment.board(retitled.name, title="Another")
        dropped.call(DeleteBoard)
        deployment.board("late")

    pauses = iter([None] * 4 + [change])
    snapshots.take(deployment.replica, lambda: (step := next(pauses, None)) and step())
    live = deployment.replica.state
    saved = live.blank(live.saved_in, deployment.folder / "scratch")
    assert list(saved.named) == ["a", "b", "c", "e", "late"]
    assert saved.catalog == live.catalog


@pytest.mark.parametrize("back_end", ["sqlite"])
def test_only_the_latest_read_of_small_boards_stay_in_memory(deployment, monkeypatch):
    monkeypatch.setattr(tuning, "SMALL_RANKINGS", 2)
    monkeypatch.setattr(tuning, "SAVED_REPORTS", 3)
    (busy := deployment.board("busy")).submit_each(ada=1, bo=2, cy=3)
    small = [deployment.board(name) for name in "abcd"]
    for board in small:
        board.submit_each(ada=1)
    for board in (busy, *small):
        board.rows()
    deployment.housekeeper.run_round()
    assert [board.name for board, _, _ in deployment.replica.rankings.loaded()] == ["busy", "c", "d"]
    small[0].submit_each(bo=2)
    assert small[0].rows() == [(1, "bo", 2), (2, "ada", 1)]
