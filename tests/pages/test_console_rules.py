"""Making boards and changing their rules in the console."""

from decimal import Decimal

import httpx
from playwright.sync_api import expect

from tests.pages.looking import confirm, field, names, press, scores


def rules_of(site, board):
    with httpx.Client(headers={"authorization": f"Bearer {site.key}"}, trust_env=False) as client:
        return client.get(f"{site.url}/v1/boards/{board}").json(parse_float=Decimal)


def unfold(page, title):
    page.locator("summary", has_text=title).click()


def test_a_board_is_made_given_a_score_and_deleted(page, console, site, refusals):
    refusals.update({404, 422})
    console(view="new")
    field(page, "Name").fill("laps")
    field(page, "Order").select_option("asc")
    field(page, "Decimals").fill("2")
    field(page, "Windows").fill("all, hourly")
    press(page, "Create board")
    expect(page.get_by_role("alert")).to_contain_text("hourly")
    field(page, "Windows").fill("all, daily")
    press(page, "Create board")
    field(page, "Player").fill("ada")
    field(page, "Score").fill("90071992547409.93")
    press(page, "Add score")
    expect(scores(page)).to_have_text(["90,071,992,547,409.93"])
    assert rules_of(site, "laps").items() >= {"order": "asc", "public": False}.items()

    page.goto(f"{site.url}/#view=new")
    field(page, "Name").fill("laps")
    field(page, "Public").check()
    press(page, "Create board")
    expect(page.get_by_role("alert")).to_contain_text("already")
    assert rules_of(site, "laps")["public"] is False

    page.goto(f"{site.url}/#view=rules&board=laps")
    press(page, "Delete board")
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
    for title in ("Scoring", "Calendar", "Fair play"):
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
    press(page, "Save rules")
    expect(page.get_by_text("The rules are saved.")).to_be_visible()
    assert rules_of(site, board.name) == before | {
        "title": "Changed meanwhile",
        "min_score": -9007199254740993,
        "seasons": seasons[1:],
        "tiers": [{"name": "Gold", "top_rank": 3}],
    }


def test_a_reward_is_edited_as_json(page, console, site, new_board):
    tier = {"name": "Gold", "top_rank": 1, "reward": {"gems": [5, "5"]}}
    board = new_board(windows=["daily"], tiers=[tier])
    console(view="rules", board=board.name)
    unfold(page, "Scoring")
    field(page, "Top rank").fill("3")
    press(page, "Save rules")
    expect(page.get_by_text("The rules are saved.")).to_be_visible()
    assert rules_of(site, board.name)["tiers"] == [tier | {"top_rank": 3}]


def test_an_event_is_set_up_in_the_rules(page, console, site, new_board):
    board = new_board(windows=["season"])
    console(view="rules", board=board.name)
    unfold(page, "Event")
    for label, text in [("Cron", "0 18 * * fri"), ("Hours", "48"), ("Freeze at", "2091-01-01T17:00")]:
        field(page, label).fill(text)
    press(page, "Save rules")
    expect(page.get_by_text("The rules are saved.")).to_be_visible()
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
    press(page, "Save rules")
    expect(page.get_by_text("The rules are saved.")).to_be_visible()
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
    expect(field(page, "Tiebreak")).to_have_value("asc")
    field(page, "Tiebreak").fill("asc, desc")
    with page.expect_response(lambda reply: reply.request.method == "PUT"):
        page.keyboard.press("Enter")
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
    expect(scores(page)).to_have_text(["1:2312", "DNF"])
    page.get_by_role("link", name="quitter").click()
    expect(page.get_by_role("row").filter(has_text="counted")).to_contain_text("DNF")
