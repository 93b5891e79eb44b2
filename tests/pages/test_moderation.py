"""Reviewing, finding and correcting in the console."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

import laurels
from tests.pages.looking import HOSTILE_NAMES, confirm, field, lose_next_reply, names, press, sign_in
from tests.servers import running_server


def test_the_queue_shows_enough_to_decide_on_and_follows_the_board(page, console, new_board, db):
    board = new_board(review_beyond=100, tiebreak="asc")
    board.submit("suspect", 50, tiebreak=1)
    meta = {"replay": "r" * 200, "note": HOSTILE_NAMES[0]}
    board.submit("suspect", 900, id="s1", tiebreak=77, metrics={"kills": 31}, meta=meta, name="Sue Spect")
    console(view="review", board=board.name)
    first, second = (page.get_by_role("listitem").nth(index) for index in (0, 1))
    for text in ("Sue Spect", "Now number 1, with 50", "Tiebreak77", "kills31", *meta.values()):
        expect(first).to_contain_text(text)
    db.set_player("outlaw", banned=True, must_exist=False)
    board.submit("outlaw", 800, tiebreak=1)
    board.void("suspect", "s1")
    expect(second).to_contain_text("Banned")
    expect(first).to_contain_text("Decided")


def test_players_are_found_by_name_and_the_banned_are_listed(page, console, new_board, db, refusals):
    refusals.add(404)
    board = new_board()
    for player, score, name in [("z1", 3, "Zoë Quill"), ("z2", 2, "Zoe Quill"), ("z3", 1, "Zoe Quill Jr")]:
        board.submit(player, score, name=name)
    db.set_player("z3", banned=True)
    board.set_member("z4")
    db.set_player("z4", name="Zoe Quillfeather")
    new_board().submit("z5", 1, name="Zoe Quill")
    console(view="players", board=board.name, q="zoe quill")
    expect(field(page, "Found").locator("td small")).to_have_text(["z1", "z2", "z3", "z4"])
    expect(field(page, "Found").locator(".tag")).to_have_text(["Banned", "Not ranked"])
    press(field(page, "Banned and disqualified").get_by_role("row", name="z3"), "Lift ban")
    expect(page.get_by_text("The ban is lifted.")).to_be_visible()
    assert board.rank("z3").rank == 3


def test_the_report_behind_a_standing_is_linked_and_a_late_one_is_marked(page, console, new_board):
    board = new_board(windows=["all", "daily"])
    board.submit("busy", 1, at="2020-01-01", backfill=True)
    board.submit("busy", 2, at="2020-01-01T12:00")
    board.submit("busy", 999)
    for score in range(30):
        board.submit("busy", score)
    console(view="player", board=board.name, player="busy")
    page.get_by_role("link", name="Go to the one behind the standing").click()
    expect(page.get_by_role("row", name="Behind the standing").locator("b")).to_have_text("999")
    expect(page.get_by_role("row", name="Too late for daily").locator("b")).to_have_text("2")


@pytest.mark.parametrize("rules", [{"keep": "sum", "review_beyond": 100}, {"max_attempts": 1}])
def test_a_score_is_corrected_once_even_if_a_reply_is_lost(page, console, new_board, refusals, rules):
    refusals.update({409, 422, "ERR_FAILED"})
    board = new_board(max_score=500, **rules)
    meta = {"wind": 1.0, "chip": 2**60 + 1}
    board.submit("typo", 12, id="wrong", meta=meta)
    before = board.rank("typo")
    console(view="player", board=board.name, player="typo")
    press(page, "Correct")
    field(page, "Score").fill("1200")
    confirm(page, "Correct")
    expect(page.get_by_role("alert")).to_contain_text("500")
    assert board.rank("typo").score == 12

    lose_next_reply(page, "POST", "/correct")
    field(page, "Score").fill("120")
    confirm(page, "Correct")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    confirm(page, "Correct")
    expect(page.get_by_text("The score is corrected.")).to_be_visible()
    assert (board.rank("typo").score, board.rank("typo").at) == (120, before.at)
    reports = board.reports("typo").scores
    assert [(each.status, each.meta) for each in reports] == [("counted", meta), ("void", meta)]


@pytest.mark.parametrize(
    ("rules", "report", "label", "before", "after", "score"),
    [
        (
            {"format": "duration", "tiebreak": ["asc", "asc"]},
            {"score": 3723, "tiebreak": [1, 2]},
            "Score",
            "1:02:03",
            "59:00",
            3540,
        ),
        ({"weights": {"goals": 3, "saves": 1}}, {"metrics": {"goals": 2}}, "Goals", "2", "4", 12),
        (
            {"sum_over": "part", "tiebreak": "asc"},
            {"score": 5, "part": "round 1", "tiebreak": 7},
            "Score",
            "5",
            "3",
            3,
        ),
    ],
)
def test_a_correction_is_typed_as_the_board_takes_scores(
    page, console, new_board, rules, report, label, before, after, score
):
    board = new_board(**rules)
    board.submit("typo", **report)
    console(view="player", board=board.name, player="typo")
    press(page, "Correct")
    expect(field(page, label)).to_have_value(before)
    field(page, label).fill(after)
    confirm(page, "Correct")
    expect(page.get_by_text("The score is corrected.")).to_be_visible()
    assert (board.rank("typo").score, board.rank("typo").tiebreak) == (score, report.get("tiebreak"))


def test_a_score_is_added_from_its_metrics_with_a_name_and_a_past_day(page, console, new_board):
    board = new_board(weights={"wins": 3, "draws": 1}, keep="sum", windows=["all", "daily"])
    console(view="standings", board=board.name)
    typed = {"Player": "owls", "Name": "The Owls", "Wins": "2", "Draws": "1", "When": "2020-06-01T15:00"}
    for label, text in typed.items():
        field(page, label).fill(text)
    press(page, "Add score")
    expect(names(page)).to_have_text(["The Owls"])
    assert board.rank("owls", window="daily", period="2020-06-01").score == 7


def test_a_compacted_period_shows_its_leaders(page, tmp_path, refusals):
    refusals.add(409)
    then = datetime.now(UTC) - timedelta(days=30)
    with laurels.open(tmp_path / "data", clock=lambda: then) as db:
        board = db.set_board("old", windows=["daily"], retain_days=7, history=2)
        for player, score in {"ada": 3, "bo": 2, "cy": 1}.items():
            board.submit(player, score)
    with laurels.open(tmp_path / "data") as db:
        db.compact()
    with running_server(tmp_path / "data") as server:
        sign_in(page, server, f"view=standings&board=old&period={then:%F}")
        expect(names(page)).to_have_text(["ada", "bo"])
        expect(page.get_by_text("Only the leaders remain")).to_be_visible()
        names(page).last.click()
        expect(page.locator(".figures dd").first).to_have_text("2 of 3")
        page.close()
