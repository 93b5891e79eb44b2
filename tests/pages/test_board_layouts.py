"""The public page for each kind of contest, on each kind of screen."""

import re
import shutil
from datetime import UTC, datetime, timedelta
from io import BytesIO

import pytest
import zxingcpp
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

from tests.pages.conftest import missing_browser
from tests.pages.firefox import firefox_tab
from tests.pages.looking import are_cut, field, names, press, scores

PHONE, PROJECTOR = {"width": 320, "height": 568}, {"width": 1920, "height": 1080}
RACE = {"format": "duration", "order": "asc", "decimals": 2}
LEAGUE = {"size": 4, "divisions": ["bronze", "silver", "gold"], "promote": 1, "demote": 1}


def cells(page, kind, table="Standings"):
    return page.get_by_role("table", name=table).locator(f".{kind}")


def days_ago(days):
    return {"at": datetime.now(UTC) - timedelta(days=days), "backfill": True}


def test_a_race_shows_exact_gaps_to_the_leader_on_every_page(page, visit, new_board, refusals):
    race = new_board({"ada": "29:59.50", "bo": "30:00.10", "cy": "1:31:00"}, **RACE)
    race.submit("dee", outcome="DNF")
    visit(race, "player=bo")
    expect(cells(page, "score")).to_have_text(["Time", "29:59.50", "30:00.10", "1:31:00.00", "DNF"])
    expect(cells(page, "gap")).to_have_text(["Gap", "", "+0:00.60", "+1:01:00.50", ""])
    expect(page.locator("#facts")).to_contain_text("Fastest first")
    expect(page.locator(".summary")).to_contain_text("0:00.60 behind #1")
    refusals.add(404)
    visit(race, "offset=2&player=dee")
    expect(cells(page, "gap")).to_have_text(["Gap", "+1:01:00.50", ""])
    expect(page.locator(".summary")).to_have_text("deeDNF")


def test_a_runners_card_has_her_place_in_each_of_her_categories(page, visit, new_board, refusals):
    race = new_board(segments=["gender", "gender+age", "club"], **RACE)
    for time, (gender, age) in enumerate([("M", "40"), ("F", "30"), ("F", "40"), ("F", "40")], 60):
        race.submit(f"runner-{time}", time, attrs={"gender": gender, "age": age})
    refusals.add(404)  # She is in no club.
    visit(race, "player=runner-62")
    places = page.locator(".facts div")
    expect(places).to_have_text(["Place by gender#2 of 3", "Place by gender and age#1 of 2"])
    race.submit("runner-63", 50)
    expect(places).to_have_text(["Place by gender#3 of 3", "Place by gender and age#2 of 2"])
    visit(race, "player=runner-62&segment=gender:F")
    expect(page.locator(".summary")).to_contain_text("#3 of 3")
    expect(places).to_have_text(["Place by gender and age#2 of 2"])


def test_rounds_and_results_are_columns_until_a_name_needs_the_room(page, visit, new_board):
    stages = new_board(sum_over="part", show=["side", "photo"], **RACE)
    stages.submit("Aleksandra Silva", 61, part="S10", attrs={"side": "Owls", "photo": "a.png"})
    stages.submit("Aleksandra Silva", 62, part="S2")
    stages.submit("one stage", 500, part="S2")
    visit(stages, "player=Aleksandra Silva")
    expect(cells(page, "attribute")).to_have_text(["Side", "Owls", ""])
    expect(cells(page, "detail")).to_have_text(["S2", "S10", "1:02.00", "1:01.00", "8:20.00", "–"])
    expect(cells(page, "gap")).to_have_text(["Gap", "", ""])
    page.set_viewport_size(PHONE)
    expect(cells(page, "detail").first).to_be_hidden()
    assert are_cut(names(page)) == [False, False]
    expect(page.locator(".facts div")).to_have_text(["SideOwls", "S21:02.00", "S101:01.00"])

    table = new_board(keep="sum", weights={"won": 3, "drawn": 1, "lost": 0}, unit="pts")
    for match, result in enumerate(["won", "won", "lost"]):
        table.submit("Owls", metrics={result: 1}, id=match)
    visit(table)
    expect(cells(page, "detail")).to_have_text(["Won", "Drawn", "Lost", "2", "0", "1"])
    expect(scores(page)).to_have_text(["6 pts"])


def test_movement_and_a_players_chart_come_from_earlier_periods(page, visit, new_board, refusals):
    board = new_board({"climber": 9, "m2": 8, "m1": 7, "debut": 6}, windows=["daily"])
    earlier = [{"player": f"m{place}", "score": -place} | days_ago(1) for place in range(1, 150)]
    board.submit_many([*earlier, {"player": "climber", "score": -150} | days_ago(1)])
    board.submit("climber", 1, **days_ago(2))
    refusals.add(404)
    visit(board, "player=climber")
    expect(page.locator("#top td.movement")).to_have_text(["▲ 149", "–", "▼ 2", "new"])
    expect(page.locator(".summary")).to_contain_text("Leads by 1")
    chart = page.locator("#card svg")
    expect(chart).to_have_accessible_name(re.compile("#1 of 1; .*#150 of 150; .*#1 of 4$"))
    first, worst, last = chart.locator("circle").evaluate_all("all => all.map((dot) => dot.cy.baseVal.value)")
    assert first == last < worst
    board.submit("m1", 10)
    expect(page.locator("#top td.movement")).to_have_text(["–", "▲ 148", "▼ 1", "new"])
    expect(chart).to_have_accessible_name(re.compile("#2 of 4$"))


def test_a_league_shows_its_zones_and_a_freeze_hides_later_scores(page, visit, new_board, db):
    board = new_board(windows=["yearly"], league=LEAGUE)
    board.submit("novice", 100)
    for score, player in enumerate("wxyz", 1):
        board.set_member(player, division="silver")
        board.submit(player, score)
    visit(board)
    expect(page.locator("#league h2")).to_have_text("Bronze · Group 1")
    page.get_by_role("link", name="y", exact=True).click()
    expect(names(page, "Group")).to_have_text(list("zyxw"))
    expect(page.locator("#league td.movement")).to_have_text(["▲", "", "", "▼"])
    expect(page.locator("#league footer")).to_have_text("▲ Promotion zone▼ Relegation zone")
    db.set_board(board.name, freeze_at=datetime.now(UTC))
    board.submit("w", 500)
    expect(page.locator("#status")).to_have_text("Frozen")
    expect(page.locator("#notice")).to_contain_text("Later scores count, but are hidden")
    expect(page.locator("#league td.movement")).to_have_count(0)
    expect(names(page).first).to_have_text("novice")
    db.set_board(board.name, freeze_at=None)
    expect(names(page).first).to_have_text("w")
    expect(page.locator("#notice")).to_be_hidden()
    press(page, "Big screen")
    expect(names(page)).to_have_text(list("wzyx"))
    expect(page.locator("#top td.movement")).to_have_text(["▲", "", "", "▼"])
    expect(page.locator("#facts")).to_contain_text("Silver · Group 2")


@pytest.mark.parametrize(("limit", "rows"), [(5, 5), (25, 25), (500, 25)])
def test_the_big_screen_shows_every_row_and_name_whole(page, visit, new_board, limit, rows):
    board = new_board(**RACE)
    board.submit_many([{"player": f"Aleksandra Papadopoulos {n}", "score": 4000 + n} for n in range(30)])
    page.set_viewport_size(PROJECTOR)
    visit(board, f"view=hall&limit={limit}")
    expect(names(page)).to_have_count(rows)
    expect(scores(page).last).to_be_in_viewport(ratio=0.98)
    assert not any(are_cut(names(page)))
    expect(page.locator("#status")).to_have_text("Live")


def test_the_big_screen_pages_by_itself_and_its_code_opens_the_board(page, visit, site, db):
    board = db.set_board("hall/é", public=True, windows=["all", "yearly"])
    board.submit_many([{"player": player, "score": -place} for place, player in enumerate("abcde")])
    page.clock.install()
    visit(board, "window=yearly&view=hall&limit=2&theme=dark")
    press(page, "Page through everyone")
    for turn, shown in zip((1, 2, 3, 1), ("ab", "cd", "e", "ab"), strict=True):
        expect(page.locator("#code")).to_contain_text(f"Page {turn} of 3")
        expect(names(page)).to_have_text(list(shown))
        page.clock.fast_forward(10_000)
    code = zxingcpp.read_barcode(Image.open(BytesIO(page.locator("#code img").screenshot())))
    assert code.text == f"{site.url}/b/hall%2F%C3%A9?window=yearly"
    for url in ("https://example.com/", f"{site.url}/b/x?{'x' * 400}"):
        assert page.request.get(f"{site.url}/b/x/qr.svg", params={"url": url}).status == 422


@pytest.fixture
def full_board(new_board):
    """A board that has every part of the page."""
    rules = {"segments": ["land"], "show": ["land"], "tiers": [{"name": "Gold", "top_rank": 1}]}
    board = new_board(windows=["yearly", "all"], league=LEAGUE, **rules, **RACE)
    for place in range(12):
        board.set_member(player := f"full-{place}", division="silver")
        board.submit(player, 60 + place, name=f"Runner {place}", attrs={"land": f"Land {place}"})
    board.submit_many(
        [{"player": f"full-{place}", "score": 60 - place} | days_ago(366) for place in range(12)]
    )
    return board


def test_the_keyboard_alone_reaches_everything_and_keeps_its_place(page, visit, full_board):
    def tab_to(control):
        for _ in range(60):
            if control.evaluate("(each) => each === document.activeElement"):
                return page.keyboard.press("Enter")
            page.keyboard.press("Tab")
        pytest.fail(f"Tab never reaches {control}")

    visit(full_board)
    expect(names(page)).to_have_count(10)
    tab_to(all_time := page.get_by_role("button", name="All time"))
    expect(all_time).to_have_attribute("aria-pressed", "true")
    expect(all_time).to_be_focused()
    tab_to(lower := page.locator("#pager").get_by_role("button", name="Lower"))
    expect(names(page)).to_have_count(2)
    expect(lower).to_be_focused()
    tab_to(names(page).first)
    expect(page.locator(".summary")).to_contain_text("#11 of 12")
    tab_to(page.get_by_role("button", name="Close"))
    expect(page.locator("#card")).to_be_hidden()
    tab_to(page.get_by_role("button", name="Big screen"))
    expect(page.get_by_role("button", name="Leave big screen")).to_be_focused()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_from_a_phone_to_a_projector(page, visit, full_board, db, scheme):
    def check(size):
        page.set_viewport_size(size)
        results = Axe().run(page)
        assert not results.violations_count, results.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth") == size["width"]

    page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
    visit(full_board, "player=full-1")
    for part in ("#card svg", "#league .move.down", "#rivals li", "#top .move.up"):
        expect(page.locator(part).first).to_be_attached()
    field(page, "Name or id").fill("run")
    expect(page.locator("#matches li")).to_have_count(12)
    page.keyboard.press("ArrowDown")
    check(PHONE)
    check(PROJECTOR)
    db.set_board(full_board.name, freeze_at=datetime.now(UTC))
    visit(full_board, "view=hall")
    expect(page.locator("#status")).to_have_text("Frozen")
    page.keyboard.press("Tab")
    check(PROJECTOR)


def test_firefox_follows_a_board_finds_a_player_and_corrects_a_score_in_the_console(
    site, full_board, tmp_path
):
    tab_key, enter_key = "\ue004", "\ue007"
    with firefox_tab(shutil.which("firefox-esr") or missing_browser("firefox-esr"), tmp_path) as tab:
        tab.goto(f"{site.url}/b/{full_board.name}")
        tab.wait_for("#top td .name", "Runner 0")
        full_board.submit("full-11", 1)
        tab.wait_for("#top td .name", "Runner 11")
        tab.type(f"{tab_key}runner 7{enter_key}")
        tab.wait_for(".summary", "0:01.00 behind #8")
        tab.wait_for("#card figure", "Rank over time")
        tab.goto(f"{site.url}/b/{full_board.name}?view=hall")
        tab.wait_for("#top tr:nth-child(10)", "Runner 8")
        bottom = tab.evaluate(
            "document.querySelector('#top table').getBoundingClientRect().bottom / innerHeight"
        )
        assert 0.9 < bottom <= 1

        tab.goto(f"{site.url}/#view=player&board={full_board.name}&player=full-11")
        tab.wait_for("#sign-in", "Open the console")
        tab.type(f"{site.key}{enter_key}")
        tab.wait_for(".figures", "0:01.00")
        tab.evaluate("document.querySelector('[aria-label=Reports] .actions button').click()")
        tab.wait_for("dialog", "Correct this score")
        tab.evaluate("document.querySelector('dialog input').select()")
        tab.type(f"0:02.50{enter_key}")
        tab.wait_for(".figures", "0:02.50")
        for view, text in [("league", "Promotion zone"), ("rules", "Save rules"), ("new", "A timed event")]:
            tab.evaluate(f"location.hash = 'view={view}&board={full_board.name}'")
            tab.wait_for("main", text)
        assert not tab.errors
