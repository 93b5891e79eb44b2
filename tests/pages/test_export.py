"""The exported page."""

import io
from decimal import Decimal

import pytest
from playwright.sync_api import expect

import laurels
from tests.pages.looking import HOSTILE_NAMES


def test_the_exported_page_stands_alone_and_shows_text_as_text(page, new_board, tmp_path):
    markup, file = HOSTILE_NAMES[0], tmp_path / "board.html"
    board = new_board(title=f"</title>{markup}", decimals=2, tiers=[{"name": markup, "top_rank": 1}])
    for place, name in enumerate(HOSTILE_NAMES):
        board.submit(f"exported-{place}", Decimal("90071992547409.90") - place, name=name)
    board.export(file)
    page.goto(file.as_uri())
    expect(page).to_have_title(f"</title>{markup}")
    expect(page.locator("bdi.name")).to_have_text(HOSTILE_NAMES)
    expect(page.locator("td.score").first).to_have_text("90,071,992,547,409.90")
    expect(page.locator("td.score").first).to_have_css("text-align", "end")
    assert page.locator("img, script").count() == 0
    assert page.requested == [file.as_uri()]


def test_the_exported_page_has_every_rank_and_names_no_hidden_player(new_board, db, tmp_path):
    board, file = new_board({"shy-one": 2, "unlisted-one": 1}), tmp_path / "board.html"
    board.submit_many([{"player": f"many-{number}", "score": 0} for number in range(5000)])
    db.set_player("shy-one", name="Shy Name", visibility="anonymous")
    db.set_player("unlisted-one", visibility="private")
    board.export(file)
    text = file.read_text()
    assert text.count('<td class="score">') == 5001 and "5,001 players" in text and "Anonymous" in text
    assert not [secret for secret in ("shy-one", "Shy Name", "unlisted-one") if secret in text]


def test_an_empty_board_makes_a_page_and_reports_do_not(new_board, tmp_path):
    board, file = new_board(), tmp_path / "board.html"
    board.export(file)
    assert "No scores in this period" in file.read_text()
    with pytest.raises(laurels.Error, match="Export reports as csv"):
        board.export(file, reports=True)


def test_an_export_names_its_window_and_shows_a_race_with_gaps(page, new_board, tmp_path):
    rules = {"windows": ["daily", "last7d"], "format": "duration", "order": "asc", "decimals": 1}
    board, file = new_board({"first": "29:59.5", "second": "31:02"}, **rules), tmp_path / "board.html"
    board.submit("third", outcome="DNF")
    for window, heading in [("daily", "Daily · "), ("last7d", "Last 7 days · ")]:
        board.export(file, window=window)
        page.goto(file.as_uri())
        expect(page.locator("hgroup p")).to_contain_text(heading)
    expect(page.locator("hgroup p")).to_contain_text("Fastest first")
    expect(page.locator(".score")).to_have_text(["Time", "29:59.5", "31:02.0", "DNF"])
    expect(page.locator(".gap")).to_have_text(["Gap", "", "+1:02.5", ""])


def test_an_export_has_the_rounds_metrics_and_attributes_of_the_public_page(page, new_board, tmp_path):
    golf, file = new_board(sum_over="part", order="asc", show=["club", "avatar"]), tmp_path / "board.html"
    for player, part, score in [
        ("a", "R2", 70),
        ("a", "R10", 71),
        ("b", "R2", 72),
        ("b", "R10", 72),
        ("c", "R2", 60),
    ]:
        golf.submit(f"golfer-{player}", score, part=part, attrs={"club": HOSTILE_NAMES[0], "avatar": "a.png"})
    golf.export(file)
    page.goto(file.as_uri())
    expect(page.locator("th")).to_have_text(["Rank", "Player", "club", "R2", "R10", "Score", "Gap"])
    expect(page.locator("td.detail")).to_have_text(["70", "71", "72", "72", "60", "\u2013"])
    expect(page.locator("td.gap")).to_have_text(["", "+3", ""])
    expect(page.locator("td.attribute")).to_have_text([HOSTILE_NAMES[0]] * 3)
    league = new_board(weights={"won": 3, "drawn": 1}, keep="sum")
    league.submit("reds", metrics={"won": 2})
    league.export(file)
    page.goto(file.as_uri())
    expect(page.locator("td.detail, td.score")).to_have_text(["2", "0", "6"])


def test_an_export_shows_moves_since_the_last_period_but_not_of_the_anonymous(page, new_board, db, tmp_path):
    board, file = new_board(windows=["daily"]), tmp_path / "board.html"
    days = {
        "2020-01-01": ["m-a", "m-b", "m-c", "m-shy"],
        "2020-01-05": ["m-c", "m-b", "m-a", "m-new", "m-shy"],
    }
    rows = (f"{player},{-place},{day}\n" for day, order in days.items() for place, player in enumerate(order))
    board.import_file(io.BytesIO(f"player,score,date\n{''.join(rows)}".encode()))
    db.set_player("m-shy", visibility="anonymous")
    board.export(file, period="2020-01-05")
    page.goto(file.as_uri())
    expect(page.locator("td.movement")).to_have_text(["▲ 2", "\u2013", "▼ 2", "new", ""])
    board.export(file, period="2020-01-01")
    assert 'class="movement"' not in file.read_text()
