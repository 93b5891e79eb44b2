"""Rows count once, however often and in whatever order they are imported."""

import random
from collections import Counter

import pytest

from laurels.api.reports import Void

SUM = {"keep": "sum"}


def timed(*rows):
    return "player,score,at\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("count", [False, True])
def test_ever_longer_exports_in_any_order_count_each_row_once(files, count):
    generator = random.Random(7)
    days = ["2026-03-01", "2026-03-02", "2026-03-02T10:00:00Z"]
    rows = [(generator.choice("abc"), generator.randint(0, 3), generator.choice(days)) for _ in range(120)]
    stored = 0
    for length in (5, 30, 30, 12, 31, 120):
        result = files.load(timed(*generator.sample(rows[:length], length)), count=count, rules=SUM)
        assert (result.counted, result.duplicate) == (max(0, length - stored), min(length, stored))
        stored = max(stored, length)
        totals = Counter()
        for player, score, _ in rows[:stored]:
            totals[player] += 1 if count else score
        assert dict(files.top()) == dict(totals)


def test_ids_never_change_their_spelling(files):
    rows = [("a", "1.50", "1969-12-31")] * 2 + [("a", 2, "2026-03-01T00:00:01Z"), ("a", 3, "")]
    files.load(timed(*rows, ("a", -4, "2026-03-01T00:00:01.5Z")))
    files.load("player,score\na,1\n")
    assert {row["id"] for row in files.exported_rows(reports=True)} == {
        *("~d-1_1.5", "~d-1_1.5~2", "~s1772323201_2", "~n0_3", "~u1772323201500000_-4"),
        "~f85b8fcfb642c_1",
    }


def test_a_changed_score_is_a_conflict_where_scores_add_up(files):
    files.load(timed(("ada", 10, "2026-03-01"), ("bo", 5, "2026-03-01")), rules=SUM)
    changed = timed(("bo", 5, "2026-03-01"), ("ada", 12, "2026-03-01"), ("ada", 1, "2026-03-02"))
    error = files.refusal(changed)
    assert error.code == "conflict" and error.detail.startswith("Line 3: ") and "--replace" in error.detail
    assert files.top() == [("ada", 10), ("bo", 5)]

    assert [row.line for row in files.load(changed, skip_bad=True).skipped_rows] == [3]
    assert files.top() == [("ada", 11), ("bo", 5)]

    report = "~d20513_10"
    assert report in error.detail
    files.call(Void, board="b", player="ada", id=report)
    files.load(changed)
    assert files.top() == [("ada", 13), ("bo", 5)]


@pytest.mark.parametrize("rules", [{}, {"sum_over": "day"}])
def test_a_changed_score_is_another_report_where_the_best_is_kept(files, rules):
    files.load(timed(("ada", 10, "2026-03-01")), rules=rules)
    files.load(timed(("ada", 12, "2026-03-01")))
    assert files.top() == [("ada", 12)]


def test_mending_a_skipped_row_adds_only_that_row(files):
    files.load(
        timed(("ada", -5, "2026-03-01"), ("ada", 7, "2026-03-01")),
        skip_bad=True,
        rules=SUM | {"min_score": 0},
    )
    files.load(timed(("ada", 5, "2026-03-01"), ("ada", 7, "2026-03-01")))
    assert files.top() == [("ada", 12)]


def test_rows_without_times_repeat_only_as_a_whole_file(files):
    files.load("player,score\nada,10\nada,10\nbo,1\n", rules=SUM)
    assert files.load("Score;Player\n1;bo\n10;ada\n10.0;ada\n").duplicate == 3
    files.load("player,score\nada,10\nbo,2\n", add=True)
    assert files.top() == [("ada", 30), ("bo", 3)]


def test_given_ids_decide_what_is_a_repeat(files):
    result = files.load("player,id,score\nada,m1,5\nada,m1,5\nada,m2,5\nbo,m1,1\nbo,,1\n", rules=SUM)
    assert (result.counted, result.duplicate) == (4, 1)
    assert files.top() == [("ada", 10), ("bo", 2)]
    assert files.refusal("player,id,score\nada,m1,6\n").code == "conflict"
    detail = files.refusal("player,id,score\ncy,m1,5\ncy,m1,6\n").detail
    assert detail.startswith("Line 3: ") and "line 2" in detail
    assert files.load("player,id,score\ncy,m1,5\ncy,m1,6\n", id="", add=True).counted == 2
