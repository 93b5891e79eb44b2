"""A time that is not a finisher's never beats the winner."""

import pytest


def test_an_outcome_may_be_spelled_out_or_have_a_remark(files):
    statuses = {"Did not finish": "DNF", "Did Not Start": "DNS", "DNF (lap 3)": "DNF", "Abandoned": "DNF"}
    statuses |= {"DQ - false start": "DQ", "did_not_finish": "DNF", "D.N.S.": "DNS", "W/D": "WD"}
    rows = "".join(f"{status},12:00,{status}\n" for status in statuses)
    files.load(f"Name,Time,Status\nada,34:12,Finished\nbo,35:00,\n{rows}")
    assert files.ranks()[:2] == [(1, "ada"), (2, "bo")]
    assert {each.player: each.outcome for each in files.entries() if not each.rank} == statuses


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Name,Time,Status\nada,34:12,OK\nbo,12:00,Lapped\n", "'Lapped'"),
        ("Pos,Name,Time\n1,ada,34:12\n,bo,00:00:00\n", "zero"),
        ("Name,Time\nada,10.5\nbo,0\n", "zero"),
        ("Name,Time\nada,4:12:05\nbo,+0:05\n", "gap"),
        ("Name,Time\nada,1:32:03.897\nbo,+5.123\n", "gap"),
    ],
)
def test_a_doubtful_time_stops_the_import(files, content, cause):
    detail = files.refusal(content).detail
    assert detail.startswith("Line 3: ") and cause in detail
    assert files.follow(content, "--verbatim").counted == 2


def test_a_time_of_zero_can_be_skipped(files):
    assert files.load("Name,Time\nada,34:12\nbo,0:00\n", skip_bad=True).skipped == 1
    assert files.ranks() == [(1, "ada")]


@pytest.mark.parametrize(
    ("content", "rules"),
    [
        ("Name,Time\nada,0:00\nbo,+0:05\n", {}),
        ("Name,Time\nada,1:00\nbo,0:00\n", {"order": "desc"}),
        ("Name,Time,Status\nada,1:00,Paid\nbo,2:00,Paid\n", {}),
        ("Pos,Name,Time,Status\n1,ada,1:00,Elite\n2,bo,2:00,Guest\n", {}),
        ("Name,Score,Status\nada,+2,active\nbo,0,away\n", {}),
    ],
)
def test_what_is_not_in_doubt_is_ranked(files, content, rules):
    files.load(content, rules=rules)
    assert files.ranks() == [(1, "ada"), (2, "bo")]
