"""A correction voids a report and stores the right one, which counts exactly where the old one did."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

import laurels
from laurels.api.audit import GetAudit
from laurels.api.errors import Error
from laurels.api.members import RemoveMember
from laurels.api.reports import Correct, ListReports, Unvoid, Void
from laurels.api.standings import Top
from laurels.api.upkeep import Verify
from laurels.rules.viewers import STRANGER
from tests.deployment import refused

only_sqlite = pytest.mark.parametrize("back_end", ["sqlite"])


def reports(board, player="ada"):
    return board.call(ListReports, player=player).scores


def test_it_counts_once_in_the_old_reports_periods_and_revises_them(tiny, deployment, clock):
    board = deployment.board(keep="sum", windows=["all", "daily"], max_attempts=2, review_beyond=100)
    board.submit("ada", 12, id="typo", meta={"lap": 3})
    board.submit("bo", 50)
    clock.advance(days=2)
    assert board.submit("ada", 1, id="late", at="2026-03-04").late == ["daily"]
    first, again = (board.call(Correct, player="ada", id="typo", score=120, reason="slip") for _ in range(2))
    assert first == again and (first.status, first.meta) == ("counted", {"lap": 3})
    board.call(Correct, player="ada", id="late", score=2)
    with refused("conflict", "already corrected"):
        board.call(Correct, player="ada", id="typo", score=121)
    for life in deployment.lives():
        day = board.call(Top, window="daily", period="2026-03-04")
        assert ([each.score for each in day.entries], day.revision) == ([120, 50], 1), life
        assert board.rank("ada").score == 122, life
        assert [(each.score, each.status, each.late) for each in reports(board)] == [
            (120, "counted", None),
            (12, "void", None),
            (2, "counted", ["daily"]),
            (1, "void", ["daily"]),
        ]
    deployment.call(Verify)
    trail = [
        (each.action, each.report, each.reason) for each in deployment.call(GetAudit, player="ada").entries
    ]
    assert trail == [("correct", "late", None), ("correct", "typo", "slip")]


def test_of_several_corrections_at_once_one_is_stored(deployment):
    board = deployment.board(keep="sum")
    board.submit("ada", 1, id="typo")

    def correct(score):
        try:
            return board.call(Correct, player="ada", id="typo", score=score).score
        except Error as error:
            return error.code

    with ThreadPoolExecutor(4) as threads:
        (stored,) = set(threads.map(correct, range(10, 14))) - {"conflict"}
    assert (board.rank("ada").score, len(reports(board))) == (stored, 2)


@only_sqlite
def test_a_refusal_changes_nothing(deployment):
    board = deployment.board(max_score=500)
    board.submit("ada", 12, id="typo")
    for code, fields in [
        ("score_out_of_range", {"score": 501}),
        ("invalid", {}),
        ("invalid", {"score": 1, "outcome": "DNF"}),
        ("report_not_found", {"score": 1, "id": "unknown"}),
    ]:
        with refused(code):
            board.call(Correct, **{"player": "ada", "id": "typo"} | fields)
    board.call(RemoveMember, player="ada")
    with refused("conflict", "left the board"):
        board.call(Correct, player="ada", id="typo", score=1)
    assert [each.status for each in reports(board)] == ["counted"]


@only_sqlite
def test_what_is_not_sent_stays(deployment, clock):
    board = deployment.board(windows=["daily"], local_days=True, sum_over="part", tiebreak="asc")
    deployment.set_player("ada", timezone="Pacific/Kiritimati")
    old = board.submit("ada", 5, id="r", part="one", tiebreak=7, metrics={"hints": 1}).standings["daily"]
    deployment.set_player("ada", timezone="America/Lima")
    new = board.call(Correct, player="ada", id="r", tiebreak=3)
    assert (new.score, new.tiebreak, new.part, new.metrics, new.at) == (5, 3, "one", {"hints": 1}, old.at)
    for _ in deployment.lives():
        assert board.rank("ada", period=old.period).tiebreak == 3
    assert board.call(Correct, player="ada", id=new.id, outcome="DQ").score is None

    weighted = deployment.board("weighted", weights={"wins": 3})
    weighted.submit("ada", id="w", metrics={"wins": 1})
    assert weighted.call(Correct, player="ada", id="w", metrics={"wins": 2}).score == 6


@only_sqlite
def test_an_imported_row_without_a_time_stays_without_one(deployment):
    board = deployment.board(windows=["all", "daily"])
    board.load([{"player": "ada", "score": 5, "id": "row"}])
    assert board.call(Correct, player="ada", id="row", score=6).at is None
    assert (board.rows(), board.rows(window="daily")) == ([(1, "ada", 6)], [])


def test_a_fixed_sheet_replaces_a_correction_of_its_row(tmp_path):
    with laurels.open(tmp_path / "data") as db:
        board, sheet = db.set_board("quiz", keep="sum"), tmp_path / "quiz.csv"
        sheet.write_text("player,score\nada,12\nbo,5\n")
        board.import_file(sheet)
        board.correct("ada", board.reports("ada").scores[0].id, 120)
        board.import_file(sheet)
        assert [each.score for each in board.top().entries] == [120, 5]
        sheet.write_text("player,score\nada,120\nbo,6\n")
        with refused("conflict", "replace_import"):
            board.import_file(sheet)
        board.import_file(sheet, replace_import=True)
        assert [each.score for each in board.top().entries] == [120, 6]


@only_sqlite
@pytest.mark.parametrize("id", ["typo", "é" * 128])
def test_a_correction_can_be_undone_and_made_again(deployment, id):
    board = deployment.board(keep="sum")
    board.submit("ada", 1, id=id)
    first = board.call(Correct, player="ada", id=id, score=2)
    last = board.call(Correct, player="ada", id=first.id, score=9)
    for restored in (id, first.id):
        with refused("conflict", "both would count"):
            board.call(Unvoid, player="ada", id=restored)
    board.call(Void, player="ada", id=last.id)
    board.call(Unvoid, player="ada", id=id)
    second, again = (board.call(Correct, player="ada", id=id, score=3) for _ in range(2))
    assert (second, second.id, board.rank("ada").score) == (again, f"{first.id}2", 3)


@only_sqlite
def test_a_report_outside_every_season_is_listed_as_uncounted(deployment):
    board = deployment.board(
        windows=["season"], seasons=[{"name": "S", "start": "2030-01-01", "end": "2030-02-01"}]
    )
    board.submit("ada", 1)
    assert [(each.uncounted, each.late) for each in reports(board)] == [(True, None)]


@pytest.mark.parametrize("is_set_afterwards", [False, True])
def test_a_freeze_shows_a_correction_if_it_showed_the_old_report(tiny, deployment, clock, is_set_afterwards):
    board = deployment.board(keep="sum")
    board.submit("ada", 6, id="one")
    board.submit("ada", 10, id="two")
    clock.advance(minutes=1)
    freeze_at = (reports(board)[0].received + timedelta(seconds=30)).isoformat()
    if not is_set_afterwards:
        deployment.board(freeze_at=freeze_at)
    board.submit("ada", 100, id="three")
    for id, score in (("one", 8), ("one~fix", 7), ("three", 200)):
        board.call(Correct, player="ada", id=id, score=score)
    deployment.board(freeze_at=freeze_at)
    for life in deployment.lives():
        (public,) = board.call(Top, viewer=STRANGER, details=True).entries
        assert (public.score, public.count, board.rank("ada").score) == (17, 2, 217), life
        listed = board.call(ListReports, viewer=STRANGER, player="ada").scores
        assert sorted(each.score for each in listed) == [6, 7, 8, 10], life
    deployment.call(Verify)


def test_a_local_time_is_not_in_the_future_because_its_player_has_since_flown_west(deployment, clock):
    board = deployment.board(windows=["daily"], local_days=True)
    board.submit("ada", 1, id="run", at=f"{clock():%FT%T}")
    deployment.set_player("ada", timezone="America/Lima")
    assert board.call(Correct, player="ada", id="run", score=2).at == clock()
