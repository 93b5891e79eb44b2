"""Large files are read in another process, with the same results."""

import pytest

from laurels.features.files import import_process

DAYS = "player,score,date\nada,5,2026-03-01\nbo,7,2026-03-01\n"
HUGE = 2**62


@pytest.fixture(autouse=True)
def every_file_is_large(monkeypatch):
    monkeypatch.setattr(import_process, "APART_BYTES", 0)


def test_rows_progress_and_conflicts_cross_between_the_processes(files):
    assert files.load(DAYS, rules={"keep": "sum"}).counted == 2
    assert ("Storing", 2, 2) in files.progress
    refusal = files.refusal(DAYS.replace("bo,7", "bo,8"))
    assert "ine 3" in refusal.detail
    assert files.top() == [("bo", 7), ("ada", 5)]


def test_the_engine_can_start_its_check_of_the_rows_again(files):
    rows = "".join(f"ada,{HUGE},2026-03-0{day}\n" for day in (1, 2, 3))
    result = files.load("player,score,date\n" + rows, rules={"keep": "sum"}, skip_bad=True)
    assert (result.counted, [row.code for row in result.skipped_rows]) == (1, ["overflow", "overflow"])


def test_friend_lists_cross_too(files):
    files.load_friends("ada bo\nbo cy\n")
    assert files.friends("bo") == ["ada", "cy"]


def test_a_reader_that_dies_is_an_error_and_stores_nothing(files, monkeypatch):
    spawn = import_process.spawn

    def spawn_and_kill(main):
        process = spawn(main)
        process.kill()
        return process

    monkeypatch.setattr(import_process, "spawn", spawn_and_kill)
    assert files.refusal(DAYS).code == "unavailable"
    assert files.service.rules_of("b") is None
