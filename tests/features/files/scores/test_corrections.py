"""A corrected sheet takes effect or says why not, and undoes no void."""

import shlex

import pytest

from laurels.api.players import ErasePlayer, GetPlayer
from laurels.api.reports import Correct, ListReports, Unvoid, Void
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


@DATES
@pytest.mark.parametrize("right", [{"score": 2352}, {"outcome": "DQ"}])
def test_an_unchanged_row_keeps_its_correction_through_every_replacement(files, dated, right):
    def results():
        return {each.player: each.outcome or each.score for each in files.entries()}

    sheet, (kept,) = "Bib,Time\n101,38:12\n102,40:0{}\n", right.values()
    files.load(sheet.format(0), rules={"keep": "sum"}, **dated)
    (wrong,) = files.call(ListReports, board="b", player="101").scores
    files.call(Correct, board="b", player="101", id=wrong.id, **right)
    for seconds in (1, 2):
        for flags in ({"replace_import": True}, {"replace_import": True}, {}):
            said = " ".join(files.load(sheet.format(seconds), **flags, **dated).choices)
            assert "Line 2: the result of '101' was corrected on the board" in said
            assert results() == {"101": kept, "102": 2400 + seconds}
    changed = files.load(sheet.format(2).replace("38:12", "37:00"), replace_import=True, **dated)
    assert "the file takes its place" in " ".join(changed.choices)
    assert results() == {"101": 2220, "102": 2402}


def test_a_kept_correction_has_its_tiebreak_and_yields_to_a_new_status(files):
    sheet = "Name,Score,Tiebreak,Status\nAl,5,1,OK\nBo,6,1,{}\nCy,{},1,OK\n"
    files.load(sheet.format("OK", 1), rules={"tiebreak": "asc"})
    for player in ("Al", "Bo"):
        (wrong,) = files.call(ListReports, board="b", player=player).scores
        files.call(Correct, board="b", player=player, id=wrong.id, score=9, tiebreak=2.5)
    preview = files.load(sheet.format("DQ", 2), replace_import=True, dry_run=True).standings
    assert [each.score for each in preview] == [9, 2, None]
    files.load(sheet.format("DQ", 2), replace_import=True)
    assert [(each.score, each.tiebreak) for each in files.entries()] == [(9, 2.5), (2, 1), (None, None)]


def test_a_footer_is_quoted(files):
    (footer,) = files.load(RACE + "Timing by Riverside AC\n", skip_bad=True).skipped_rows
    assert footer.detail == "The score is empty in the row 'Timing by Riverside AC'."


def test_an_import_that_a_freeze_shows_is_not_replaced_by_one_that_it_hides(files, monkeypatch):
    files.load(RACE, date=DAY)
    later = files.service.store.now() + 2_000_000
    monkeypatch.setattr(files.service.store, "now", lambda: later)
    files.set_board(freeze_at="2026-09-01T12:00:01Z")
    corrected = RACE.replace("35:00", "35:01")
    assert "lift the freeze" in files.refusal(corrected, date=DAY, replace_import=True).detail
    assert "lift the freeze" in files.refusal(corrected, date=DAY, replace=True).detail
    files.set_board(freeze_at="2026-09-01T11:00:00Z")
    assert files.load(corrected, date=DAY, replace_import=True).voided == 2
    assert files.load(RACE, date=DAY, replace=True).counted == 2
