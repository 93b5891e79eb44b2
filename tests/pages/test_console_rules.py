"""Making boards and changing their rules in the console."""

from decimal import Decimal

import httpx
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.pages.looking import confirm, field, names, press, scores


def rules_of(site, board):
    with httpx.Client(headers={"authorization": f"Bearer {site.key}"}, trust_env=False) as client:
        return client.get(f"{site.url}/v1/boards/{board}").json(parse_float=Decimal)


def unfold(page, title):
    page.get_by_role("heading", name=title, exact=True).click()


def save(page):
    press(page, "Save rules")
    expect(page.get_by_text("The rules are saved.")).to_be_visible()


def type_in(scope, texts):
    for label, text in texts.items():
        field(scope, label).fill(text)


def add_season(page, name, first, last):
    press(field(page, "Seasons"), "Add")
    type_in(page.locator(".records > div").last, {"Season name": name, "First day": first, "Last day": last})


def test_a_board_is_made_given_a_score_and_deleted(page, console, site, refusals):
    refusals.add(404)
    console(view="new")
    field(page, "Name").fill("laps")
    field(page, "Order").select_option("asc")
    field(page, "Decimals").fill("2")
    field(page, "All time").uncheck()
    press(page, "Create board")
    expect(page.get_by_role("alert")).to_have_text("Windows: Tick at least one.")
    field(page, "Daily").check()
    field(page, "Another window").select_option("streak3d")
    press(page, "Add window")
    field(page, "All time").check()
    field(page, "Shown first").select_option("all")
    press(page, "Create board")
    field(page, "Player").fill("ada")
    field(page, "Score").fill("90071992547409.93")
    press(page, "Add score")
    expect(scores(page)).to_have_text(["90,071,992,547,409.93"])
    assert rules_of(site, "laps").items() >= {"order": "asc", "public": False}.items()
    assert rules_of(site, "laps")["windows"] == ["all", "daily", "streak3d"]

    page.goto(f"{site.url}/#view=new")
    field(page, "Name").fill("laps")
    field(page, "Public").check()
    press(page, "Create board")
    expect(page.get_by_role("alert")).to_contain_text("already")
    assert rules_of(site, "laps")["public"] is False

    page.goto(f"{site.url}/#view=rules&board=laps")
    press(page, "Delete board")
    expect(page.get_by_role("dialog")).to_contain_text("Its 1 report and all its standings go with it")
    confirm(page, "Delete")
    expect(page).to_have_title("Boards · Laurels")
    assert rules_of(site, "laps")["code"] == "board_not_found"


def test_every_rule_has_a_field_and_a_save_changes_only_what_was_edited(page, console, site, new_board, db):
    seasons = [
        {"name": f"S{year}", "start": f"{year}-01-01", "end": f"{year}-06-01"} for year in (2091, 2092)
    ]
    board = new_board(seasons=seasons, max_score=2**63 - 1, weights={"likes": Decimal("1.50")})
    before = rules_of(site, board.name)
    console(view="rules", board=board.name)
    for title in ("Tiers and rewards", "Calendar", "Fair play"):
        unfold(page, title)
    expect(page.locator("main .field:not(.field .field)")).to_have_count(
        len(before.keys() - {"board", "game"})
    )
    db.set_board(board.name, title="Changed meanwhile")
    field(page, "Lowest score").fill("-9007199254740993")
    field(page, "Seasons").get_by_role("button", name="Remove").first.click()
    press(field(page, "Tiers"), "Add")
    page.keyboard.type("Gold")
    field(page, "Top rank").fill("3")
    save(page)
    assert rules_of(site, board.name) == before | {
        "title": "Changed meanwhile",
        "min_score": -9007199254740993,
        "seasons": seasons[1:],
        "windows": ["all", "season"],
        "tiers": [{"name": "Gold", "top_rank": 3}],
    }


def test_a_reward_is_edited_as_json(page, console, site, new_board):
    tier = {"name": "Gold", "top_rank": 1, "reward": {"gems": [5, "5", 2.0, 2**53 + 1]}}
    board = new_board(windows=["daily"], tiers=[tier])
    console(view="rules", board=board.name)
    unfold(page, "Tiers and rewards")
    field(page, "Top rank").fill("3")
    save(page)
    assert rules_of(site, board.name)["tiers"] == [tier | {"top_rank": 3}]


def test_an_event_is_set_up_in_the_rules(page, console, site, new_board):
    board = new_board()
    console(view="rules", board=board.name)
    unfold(page, "Event")
    unfold(page, "Calendar")
    field(page, "Repeats").select_option(label="Every Friday")
    type_in(page, {"Starts at": "6 pm", "Hours that it lasts": "48", "Freeze at": "2091-01-01T17:00"})
    save(page)
    saved = rules_of(site, board.name)
    assert (saved["schedule"], saved["freeze_at"]) == (
        {"cron": "0 18 * * fri", "hours": 48},
        "2091-01-01T17:00",
    )


def test_a_league_is_set_up_in_the_rules(page, console, site, new_board):
    board = new_board(windows=["weekly"])
    console(view="rules", board=board.name)
    unfold(page, "League")
    for label, text in [("Size", "30"), ("Divisions", "bronze, silver"), ("Promote", "7")]:
        field(page, label).fill(text)
    save(page)
    league = {"size": 30, "divisions": ["bronze", "silver"], "promote": 7, "demote": 0}
    assert rules_of(site, board.name)["league"] == league


def test_a_change_that_rewrites_the_past_is_made_only_when_confirmed(page, console, new_board, refusals):
    refusals.add(409)
    board = new_board({"fast": 1, "slow": 2})
    console(view="rules", board=board.name)
    field(page, "Order").select_option("asc")
    press(page, "Save rules")
    confirm(page, "Cancel")
    expect(page.get_by_role("button", name="Save rules")).to_be_enabled()
    assert board.rank("slow").rank == 1
    press(page, "Save rules")
    confirm(page, "Rewrite")
    page.get_by_text("The rules are saved.").wait_for()
    assert board.rank("fast").rank == 1


def test_a_rule_that_removes_data_is_saved_only_when_confirmed(page, console, new_board, refusals):
    refusals.add(409)
    board = new_board({"fast": 1})
    board.submit("slow", 2, at="2020-01-01")
    console(view="rules", board=board.name)
    unfold(page, "Storage")
    field(page, "Days to keep reports").fill("7")
    press(page, "Save rules")
    expect(page.get_by_role("dialog")).to_contain_text("would permanently remove 1 report from before")
    confirm(page, "Remove")
    page.get_by_text("The rules are saved.").wait_for()


def test_a_race_is_set_up_and_scored_in_the_console(page, console, new_board):
    race = new_board(tiebreak="asc")
    console(view="rules", board=race.name)
    page.get_by_role("heading", name="Scoring").click()
    field(page, "Format").select_option("duration")
    unfold(page, "Ties")
    expect(field(page, "First tiebreak")).to_have_value("asc")
    field(page, "Second tiebreak").select_option("desc")
    save(page)
    assert (race.rules().format, race.rules().tiebreak) == ("duration", ["asc", "desc"])
    page.get_by_role("link", name="Standings").click()
    for fields in (
        {"Player": "racer", "Score": "1:23", "Tiebreak": "1, 2"},
        {"Player": "quitter", "Outcome": "dnf"},
    ):
        for label, text in fields.items():
            field(page, label).fill(text)
        press(page, "Add score")
        expect(names(page).last).to_have_text(fields["Player"])
        expect(field(page, "Player")).to_be_focused()
    expect(page.locator(".chart .x small")).to_have_text(["1:23", "1:23"])
    expect(scores(page)).to_have_text(["1:2312", "DNF"])
    page.get_by_role("link", name="quitter").click()
    expect(page.get_by_role("row").filter(has_text="counted")).to_contain_text("DNF")


PURPOSES = {
    "A race": {"order": "asc", "format": "duration"},
    "A quiz with rounds": {"sum_over": "part", "keep": "latest"},
    "A step challenge": {"sum_over": "day", "unit": "steps"},
    "A weekly league": {"keep": "sum", "windows": ["weekly"]},
    "A timed event": {"windows": ["season"]},
}


def test_a_new_board_starts_from_what_it_is_for(page, console, site, db, refusals):
    refusals.add(404)
    console(view="new")
    for purpose, rules in PURPOSES.items():
        page.goto(f"{site.url}/#view=new")
        type_in(page, {"Name": purpose, "Title": "Ours"})
        page.get_by_role("radio", name=purpose).check()
        press(page, "Create board")
        expect(page).to_have_title("Ours · Laurels")
        assert rules_of(site, purpose).items() >= rules.items()
    assert db.board("A weekly league").rules().league.size == 30
    assert db.board("A timed event").submit("ada", 1).status == "counted"


def test_making_a_board_can_be_retried_after_a_lost_reply(page, console, refusals):
    refusals.update({404, "ERR_FAILED"})

    def lose_the_reply(route):
        if route.request.method != "PUT":
            return route.fallback()
        route.fetch()
        route.abort()

    console(view="new")
    field(page, "Name").fill("retried")
    page.route("**/v1/boards/retried", lose_the_reply)
    press(page, "Create board")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.unroute("**/v1/boards/retried")
    press(page, "Create board")
    expect(page).to_have_title("retried · Laurels")


def test_seasons_include_their_last_day_need_their_own_names_and_bring_their_window(page, console, new_board):
    board = new_board()
    console(view="rules", board=board.name)
    unfold(page, "Calendar")
    add_season(page, "Spring", "2020-03-01", "2020-05-31")
    add_season(page, "Spring", "2020-06-01", "")
    press(page, "Save rules")
    expect(page.get_by_role("alert")).to_have_text("Seasons: Fill in “Last day” too.")
    field(page, "Last day").last.fill("2020-08-31")
    press(page, "Save rules")
    expect(page.get_by_role("alert")).to_contain_text("Two are called “Spring”")
    field(page, "Season name").last.fill("Summer")
    save(page)
    board.submit("ada", 1, at="2020-05-31T23:30", backfill=True)
    assert board.top(window="season", period="Spring").total == 1
    page.reload()
    expect(field(page, "Last day").first).to_have_value("2020-05-31")


def test_moments_are_shown_in_the_boards_zone_and_kept_if_left_alone(page, console, site, new_board):
    season = {"name": "Cup", "start": "2091-01-01T17:00:30Z", "end": "2091-01-02T20:00:00Z"}
    board = new_board(windows=["season"], timezone="Asia/Tokyo", seasons=[season])
    console(view="rules", board=board.name)
    unfold(page, "Calendar")
    expect(field(page, "First day")).to_have_value("2091-01-02")
    expect(field(page, "From (optional)")).to_have_value("02:00")
    field(page, "Until (optional)").fill("9:30")
    save(page)
    assert rules_of(site, board.name)["seasons"] == [season | {"end": "2091-01-03T09:30"}]


def test_what_people_type_is_accepted_or_refused_in_plain_words(page, console, site, new_board, refusals):
    refusals.add(422)
    board = new_board(keep="sum", history=5, decimals=2)
    console(view="rules", board=board.name)
    for title in ("Scoring", "Calendar", "Groups", "Storage", "League"):
        unfold(page, title)
    for label, text, refusal in [
        ("Day starts at", "25:00", "Day starts at: “25:00” is not a time of day."),
        ("Size", "30", "League: Fill in “Divisions” too."),
        ("Best rounds or days", "3", "“Best rounds or days” needs “Add up”."),
    ]:
        field(page, label).fill(text)
        press(page, "Save rules")
        expect(page.get_by_role("alert")).to_contain_text(refusal)
        field(page, label).fill("")
    type_in(page, {"Day starts at": "4:00", "Time zone": "new york", "Wait for late scores": "1.5"})
    type_in(page, {"Decimals": "", "Players kept in old periods": "", "Teams": "office"})
    field(page, "Shown attributes").fill("avatar")
    field(page, "Week starts on").select_option(label="Sunday")
    save(page)
    expected = {"day_start": "04:00", "timezone": "America/New_York", "grace": 5400, "week_start": "sunday"}
    expected |= {
        "decimals": 0,
        "history": 1000,
        "teams": ["office"],
        "segments": ["office"],
        "show": ["avatar"],
    }
    assert rules_of(site, board.name).items() >= expected.items()


def test_a_rewrite_does_not_hide_that_reports_will_be_removed(page, console, new_board, refusals):
    refusals.add(409)
    board = new_board({"fast": 1})
    board.submit("slow", 2, at="2020-01-01")
    console(view="rules", board=board.name)
    unfold(page, "Storage")
    field(page, "Days to keep reports").fill("7")
    field(page, "Order").select_option("asc")
    press(page, "Save rules")
    expect(page.get_by_role("dialog")).to_contain_text("Changing “Order” could alter past rankings")
    expect(page.get_by_role("dialog")).to_contain_text("would permanently remove 1 report from before")
    confirm(page, "Cancel")
    assert board.rules().retain_days is None


def test_the_rules_fit_a_phone_and_pass_axe(page, console, new_board):
    season = {"name": "Spring", "start": "2091-03-01", "end": "2091-06-01"}
    board = new_board(windows=["season"], seasons=[season], tiers=[{"name": "Gold", "top_rank": 1}])
    page.set_viewport_size({"width": 320, "height": 640})
    console(view="rules", board=board.name)
    for title in ("Calendar", "Tiers and rewards"):
        unfold(page, title)
    widths = [each.bounding_box()["width"] for each in page.locator(".records input").all()]
    assert len(widths) == 11
    assert min(widths) >= 130
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    results = Axe().run(page, context="main form")
    assert not results.violations_count, results.generate_report()
