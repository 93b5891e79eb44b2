"""A corrected sheet takes effect or says why not, and undoes no void."""

import shlex

import pytest

from laurels.api.players import ErasePlayer, GetPlayer
from laurels.api.reports import ListReports, Unvoid, Void
from laurels.api.upkeep import Verify

RACE = "Bib,Name,Club,Time\n1,Ann,X,34:12\n2,Bo,X,35:00\n"
CLUBS = {"segments": ["Club"]}
DAY = "2026-03-01"
DATES = pytest.mark.parametrize("dated", [{}, {"date": DAY}])


@DATES
@pytest.mark.parametrize(("name", "club"), [("Bob", "X"), ("Bo", "Y")])
def test_a_name_or_a_club_is_corrected(files, dated, name, club):
    files.load(RACE, rules=CLUBS, **dated)
    corrected = RACE.replace("Bo,X", f"{name},{club}")
    assert "--replace-import" in files.load(corrected, **dated).choices[-1]
    for voided in (2, 0):
        assert files.load(corrected, replace_import=True, rename=True, **dated).voided == voided
    player = files.call(GetPlayer, player="2")
    assert (player.name, player.attrs) == (name, {"Club": club})


def test_the_order_of_equal_times_is_corrected(files):
    files.load("Pos,Name,Time\n1,Al,10.5\n2,Cy,10.5\n")
    for voided in (2, 0):
        assert files.load("Pos,Name,Time\n2,Al,10.5\n1,Cy,10.5\n", replace_import=True).voided == voided
    assert files.ranks() == [(1, "Cy"), (2, "Al")]


def test_a_status_is_corrected(files):
    for status, outcome in (("DNF", "DNF"), ("DQ", "DQ"), ("OK", None)):
        files.load(f"Name,Time,Status\nAl,1:00,OK\nCy,2:00,{status}\n", replace_import=True)
        assert [each.outcome for each in files.entries()] == [None, outcome]


@DATES
def test_a_forgotten_segment_column_is_asked_about(files, dated):
    files.load(RACE, **dated)
    files.follow(RACE, "--replace-import", rules=CLUBS, **dated)
    assert files.call(GetPlayer, player="2").attrs == {"Club": "X"}


def test_duplicates_with_times_say_that_they_set_no_attribute(files):
    content = f"Name,Club,Score,Date\nAl,X,1,{DAY}\n"
    files.load(content)
    assert "still lack 'Club'" in files.load(content, rules=CLUBS).choices[-1]


@DATES
def test_a_replacement_undoes_no_void(files, dated):
    files.load(RACE, **dated)
    files.call(Void, board="b", player="1", id=files.call(ListReports, board="b", player="1").scores[0].id)
    files.load(RACE, replace_import=True, **dated)
    corrected = RACE.replace("35:00", "35:01")
    detail = files.refusal(corrected, replace_import=True, **dated).detail
    assert detail.startswith("Line 2: ") and files.top() == [("2", 2100)]
    assert (
        files.load(corrected.replace("34:12", "DQ"), replace_import=True, dry_run=True, **dated).voided == 1
    )
    board, player, id = shlex.split(detail.partition("laurels unvoid")[2])
    files.call(Unvoid, board=board, player=player, id=id)
    files.load(corrected, replace_import=True, **dated)
    assert files.top() == [("1", 2052), ("2", 2101)]


@pytest.mark.parametrize("time", ["35:00", "35:01"])
def test_an_erased_runner_is_ranked_once(files, time):
    day = {"window": "daily", "period": DAY}
    files.load(RACE, date=DAY, rules={"windows": ["all", "daily"]})
    files.load("Bib,Name,Time\n3,Cy,50:00\n4,Di,51:00\n", date=DAY, add=True)
    for player in "13":
        files.call(ErasePlayer, player=player)
    assert "erased" in files.refusal(RACE, date=DAY).detail
    assert files.load(RACE.replace("1,Ann,X,34:12\n", ""), date=DAY).duplicate == 1
    assert [player for player, _ in files.top(**day)] == [None, "2", None, "4"]
    assert [player for player, _ in files.top(window="all")] == ["2", "4"]
    assert files.load(RACE.replace("35:00", time), date=DAY, replace_import=True).voided == 2
    assert [player for player, _ in files.top(**day)] == ["1", "2", None, "4"]
    assert [player for player, _ in files.top(window="all")] == ["1", "2", "4"]
    files.call(Verify)


def test_a_slower_time_with_a_date_names_the_report_to_void(files):
    content = f"Date,Bib,Time\n{DAY},1,34:12\n{DAY},2,35:00\n"
    files.load(content)
    corrected = content.replace("34:12", "36:12")
    assert "laurels void" in files.refusal(corrected, replace_import=True).detail
    board, player, id = shlex.split(files.load(corrected).choices[-1].partition("laurels void")[2])
    files.call(Void, board=board, player=player, id=id)
    assert files.top() == [("2", 2100), ("1", 2172)]
