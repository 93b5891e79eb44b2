"""A sheet without times that follows another: a repeat, a correction or more results."""

from decimal import Decimal

import pytest

from laurels.api.reports import Submit
from laurels.store import tuning

FIRST = "name,score\nada,10\nbo,5\ncy,1\n"
CORRECTED = "name,score\nada,8\nbo,5\n"
DATES = pytest.mark.parametrize("dated", [{}, {"date": "2026-03-01"}, {"date": "2026-03-01T10:00"}])


@DATES
@pytest.mark.parametrize("keep", ["best", "sum"])
def test_a_correction_replaces_only_the_import_that_it_corrects(files, dated, keep):
    files.load(FIRST, rules={"keep": keep}, **dated)
    files.load("name,score\ndi,7\n", add=True, **dated)
    files.load("name,score\ned,3\n", date="2026-03-02")
    files.call(Submit, board="b", player="flo", score=2)
    others = {"di": 7, "ed": 3, "flo": 2}
    assert files.follow(CORRECTED, "--replace-import", **dated).voided == 3
    assert dict(files.top()) == {"ada": 8, "bo": 5} | others
    for options in ({}, {"replace_import": True}, {"add": True}):
        assert files.load(CORRECTED, **dated, **options).duplicate == 2
    files.follow(FIRST, "--replace-import", **dated)
    assert dict(files.top()) == {"ada": 10, "bo": 5, "cy": 1} | others


@DATES
def test_added_rows_all_count_and_count_once(files, dated):
    files.load(FIRST, rules={"keep": "sum"}, **dated)
    files.follow(CORRECTED, "--add", **dated)
    assert [files.load(each, **dated).counted for each in (FIRST, CORRECTED)] == [0, 0]
    assert files.top() == [("ada", 18), ("bo", 10), ("cy", 1)]


@DATES
def test_a_row_that_is_gone_is_a_difference(files, dated):
    files.load(FIRST, **dated)
    files.follow(FIRST.removesuffix("cy,1\n"), "--replace-import", **dated)
    assert files.top() == [("ada", 10), ("bo", 5)]


def test_a_longer_list_for_a_date_adds_its_new_rows_unless_they_raise_a_question(files):
    files.load(FIRST, date="2026-03-01")
    assert "--player" in files.refusal(FIRST + "ada,3\n", date="2026-03-01").detail
    assert files.load(FIRST + "di,3\n", date="2026-03-01").counted == 1


def test_a_replacement_may_void_more_than_a_commit_holds(files, monkeypatch):
    monkeypatch.setattr(tuning, "STEP", 2)
    files.load("name,score\n" + "".join(f"p{n},{n}\n" for n in range(30)))
    files.load(CORRECTED, replace_import=True)
    assert files.top() == [("ada", 8), ("bo", 5)]


def test_a_replacement_with_a_bad_row_voids_nothing(files):
    files.load(FIRST, rules={"max_score": 10})
    files.refusal("name,score\nada,11\n", replace_import=True)
    files.load(CORRECTED, replace_import=True, dry_run=True)
    assert len(files.top()) == 3


def test_an_import_that_another_overtakes_still_asks(files):
    files.set_board(keep="sum")

    def overtake(stage, done, total):
        if stage == "Converting" and not files.progress:
            files.load(CORRECTED)

    assert "--replace-import" in files.refusal(FIRST, progress=overtake).detail
    assert files.top() == [("ada", 8), ("bo", 5)]


def test_finer_scores_raise_the_decimals(files):
    files.load("name,score\nada,9.5\n")
    result = files.load("name,score\nbo,9.54\ncy,9.460\n", add=True)
    assert [player for player, _ in files.top()] == ["bo", "ada", "cy"]
    assert "The board now has: decimals 2." in result.choices


def test_a_board_that_takes_submissions_is_asked_before_its_decimals_rise(files):
    files.set_board(decimals=1)
    files.call(Submit, board="b", player="ada", score=9)
    assert "--decimals 2" in files.refusal("name,score\nbo,9.54\n").detail
    files.load("name,score\nbo,9.54\n", rules={"decimals": 2})
    assert files.top()[0] == ("bo", Decimal("9.54"))


def test_a_file_that_was_rounded_is_a_duplicate_until_the_decimals_are_raised(files):
    content = "name,score\nada,9.54\nbo,1\n"
    files.load(content, rules={"decimals": 1, "keep": "sum"})
    assert files.load(content, rules={"decimals": 1}).duplicate == 2
    assert "--replace-import" in files.refusal(content, rules={"decimals": 2}).detail
    files.set_board(decimals=2)
    files.follow(content, "--replace-import")
    assert files.top() == [("ada", Decimal("9.54")), ("bo", 1)]


def test_a_file_with_only_a_header_cannot_empty_a_board(files):
    files.load(FIRST)
    for flag in ("replace", "replace_import"):
        assert "no rows" in files.refusal("name,score\n", **{flag: True}).detail
    assert len(files.top()) == 3


def test_rows_for_one_window_count_in_no_other(files):
    files.set_board(keep="sum", windows=["all", "daily", "weekly"])
    files.load("player,score\nada,120\n", only_window="all")
    for window, score in (("daily", 20), ("weekly", 20), ("daily", 20)):
        files.load(f"player,score\nada,{score}\n", date="2026-03-04", only_window=window)
    files.load("player,score,at\nbo,1,2026-03-04\n", only_window="daily")
    assert "--date" in files.refusal("player,score\nbo,1\n", only_window="daily").detail
    files.load(
        files.export(reports=True), "copy", rules={"keep": "sum", "windows": ["all", "daily", "weekly"]}
    )
    for board in ("b", "copy"):
        assert files.top(board) == [("ada", 120)]
        assert files.top(board, window="daily", period="2026-03-04") == [("ada", 20), ("bo", 1)]
        assert files.top(board, window="weekly", period="2026-03-04") == [("ada", 20)]
