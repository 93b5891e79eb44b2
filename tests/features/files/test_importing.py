"""What an import chooses, and what it does to a board."""

import subprocess
import sys
from decimal import Decimal

import pytest

from laurels.api.players import GetPlayer


def test_polars_is_not_loaded_until_a_file_is_read():
    code = "import sys, laurels.features.files; sys.exit('polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("header", "name"),
    [("player,name,score", "Ada"), ("User ID,Username,Points", "Ada"), ("Team,Coach,Total", None)],
)
def test_columns_are_found_by_their_usual_names(files, header, name):
    result = files.load(f"{header}\nu1,Ada,5\n")
    assert [(entry.player, entry.name, entry.score) for entry in files.entries()] == [("u1", name, 5)]
    assert any(f"player from {header.split(',')[0]!r}" in choice for choice in result.choices)


@pytest.mark.parametrize(
    ("header", "options", "remedy"),
    [
        ("id,name,score", {}, "--player"),
        ("player,points,pts", {}, "--score"),
        ("player,kills,deaths", {}, "--count"),
        ("player,kills,deaths", {}, "--weights"),
        ("player,score,score", {}, "--score '#3'"),
        ("player,score,Score", {}, "--score"),
        ("player,score,score", {"score": "score"}, "--score '#3'"),
        ("player,score,x", {"at": "when"}, "no column 'when'"),
        ("player,score,x", {"tiebreak_col": "x"}, "--tiebreak asc"),
        ("player,score,x", {"score": "x", "count": True}, "drop --count"),
        ("player,score,x", {"rules": {"windows": ["daily"]}}, "--date"),
        ("player,score,x", {"rules": {"colour": "red"}}, "colour"),
    ],
)
def test_what_cannot_be_chosen_is_asked_for(files, header, options, remedy):
    assert remedy in files.refusal(f"{header}\n1,2,3\n", **options).detail


@pytest.mark.parametrize("duration", ["45123", "12:34", "1:02:03"])
def test_a_column_called_time_may_hold_durations(files, duration):
    result = files.load(f"player,score,time\nada,1,{duration}\n")
    assert "Columns not used: 'time'." in result.choices


def test_rows_without_times_share_ties_and_count_only_in_all(files):
    files.load("player,score\nm,50\nz,50\na,40\n", rules={"windows": ["all", "daily"]})
    assert [entry.rank for entry in files.entries()] == [1, 1, 3]
    assert files.top(window="daily") == []


def test_rows_without_times_keep_the_files_order(files):
    files.load("player,score\nm,50\nz,9\nz,50\na,50\n", rules={"ties": "first", "keep": "latest"})
    assert files.top() == [("m", 50), ("z", 50), ("a", 50)]


def test_rows_given_one_date_share_ties(files):
    files.load("player,score\nz,50\na,50\n", date="2026-03-02")
    assert [entry.rank for entry in files.entries()] == [1, 1]


def test_a_date_is_given_only_to_rows_without_one(files):
    files.load("player,score,at\nada,1,2026-03-01\nbo,2,\n", date="2026-03-02", rules={"windows": ["daily"]})
    assert (files.top(period="2026-03-01"), files.top(period="2026-03-02")) == ([("ada", 1)], [("bo", 2)])


def test_an_attribute_becomes_a_segment_and_na_is_a_country(files):
    files.load("player,score,Country\nada,3,NA\nbo,2,FR\nada,1,\n", attr=["country"])
    assert files.top(segment="country:NA") == [("ada", 3)]
    assert files.call(GetPlayer, player="ada").attrs == {"country": "NA"}


def test_verbatim_takes_ids_as_written(files):
    files.load("player,score\nNA,3\nada ,2\nTotal,1\n", verbatim=True)
    assert files.top() == [("NA", 3), ("ada ", 2), ("Total", 1)]


def test_parts_tiebreaks_and_meta_reach_the_board(files):
    content = "team,problem,points,penalty,lang\nx,A,1,30,C\nx,B,1,50,\ny,A,1,20,Go\ny,B,1,40,Go\nz,A,1,5,C\n"
    files.load(content, part="problem", tiebreak_col="penalty", meta=["lang"], rules={"tiebreak": "asc"})
    assert [(e.player, e.score, e.tiebreak) for e in files.entries()] == [
        ("y", 2, 60),
        ("x", 2, 80),
        ("z", 1, 5),
    ]
    assert files.entries()[2].meta == {"lang": "C"}


def test_a_board_that_needs_parts_and_tiebreaks_gets_them_from_every_row(files):
    files.set_board(sum_over="part", tiebreak="asc")
    assert "--tiebreak-col" in files.refusal("player,score,part\nada,1,A\n").detail
    result = files.load("player,score,part,tiebreak\nada,1,A,0\nbo,1,,0\ncy,1,A,\n", skip_bad=True)
    assert [row.detail for row in result.skipped_rows] == [
        "The part is empty.",
        "The tiebreak is empty in the row 'cy'.",
    ]


def test_json_rows_may_be_whole_reports(files):
    files.load('{"player":7,"score":1,"id":9,"name":"Ada","attrs":{"guild":"x"},"meta":{"lap":1.5}}\n')
    (entry,) = files.entries()
    assert (entry.player, entry.name, entry.meta) == ("7", "Ada", {"lap": 1.5})
    assert files.call(GetPlayer, player="7").attrs == {"guild": "x"}


def test_weights_read_their_own_columns_or_a_metrics_column(files):
    rules = {"weights": {"likes": Decimal("0.5"), "replies": 3}, "keep": "sum"}
    files.load("player,Likes,replies\nada,3,1\nbo,,2\n", rules=rules)
    assert files.top() == [("bo", 6), ("ada", Decimal("4.5"))]
    lines = '{"player":"ada","metrics":{"replies":1,"likes":3.0}}\n{"player":"bo","metrics":{"replies":2}}\n'
    assert files.load(lines).duplicate == 2
    assert "'replies'" in files.refusal("player,likes\nada,1\n").detail
    assert files.refusal("player,likes,replies\nada,many,1\n").detail.startswith("Line 2: ")
    assert files.refusal("player,metrics\nada,{}\nbo,3\n").detail.startswith("Line 3: ")


def test_a_row_that_the_rules_refuse_is_named_and_changes_nothing(files):
    files.load("player,score\nada,1\n")
    content = "player,score,at\nbo,5,2026-03-09\ncy,500,2026-03-08\ndi,6,2026-03-01\n"
    error = files.refusal(content, rules={"max_score": 100})
    assert error.code == "score_out_of_range" and error.detail.startswith("Line 3: ")
    assert (files.top(), files.rules().max_score) == ([("ada", 1)], None)
    result = files.load(content, rules={"max_score": 100}, skip_bad=True)
    assert (result.counted, [row.line for row in result.skipped_rows]) == (2, [3])


def test_replace_makes_the_board_the_file_unless_the_file_is_bad(files):
    files.load("player,score\nada,1\nbo,2\n")
    for skip_bad in (False, True):
        for content in ("player,score\ncy,x\n", "player,score,at\ncy,1,2099-01-01\n"):
            files.refusal(content, replace=True, skip_bad=skip_bad)
            assert len(files.top()) == 2
    files.load("player,score\nada,0\n", replace=True)
    assert files.top() == [("ada", 0)]


def test_progress_ends_each_stage_at_its_total(files):
    files.load("player,score\nada,1\nbo,2\n")
    assert ("Reading", 2, 2) in files.progress and ("Converting", 2, 2) in files.progress


def test_parts_are_refused_by_a_board_that_would_not_add_them_up(files):
    rounds = "player,round,score\nada,1,5\nada,2,7\n"
    files.load(rounds)
    assert "--sum-over part" in files.refusal(rounds, part="round", replace=True).detail
    files.load(rounds, part="round", replace=True, rules={"sum_over": "part"})
    assert files.top() == [("ada", 12)]


@pytest.mark.parametrize(
    ("options", "told"), [({}, True), ({"rules": {"keep": "best"}}, False), ({"part": "round"}, False)]
)
def test_a_new_board_says_that_only_the_best_row_counts_unless_that_was_settled(files, options, told):
    result = files.load("player,round,score\nada,1,5\nada,2,7\n", **options)
    assert any("--keep sum" in choice for choice in result.choices) == told
