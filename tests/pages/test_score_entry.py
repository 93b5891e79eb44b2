"""What an organiser types into the console gives the totals that they meant."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.pages.looking import confirm, field, names, press, scores
from tests.programs import wait_until


def fill_in(page, typed):
    for label, text in typed.items():
        field(page, label).fill(text)


def add_score(page, **typed):
    fill_in(page, typed)
    press(page, "Add score")


def added(page):
    expect(field(page, "Player")).to_have_value("")


def tab(page, name):
    link = field(page, "Board").get_by_role("link", name=name)
    link.click()
    expect(link).to_have_attribute("aria-current", "page")


def assign(page, team, players):
    press(page, "Assign players")
    fill_in(page, {"Team": team, "Player ids": players})
    confirm(page, "Assign")


def totals(board, **ranking):
    return {team.segment: team.score for team in board.segments("dept", **ranking).entries}


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def test_a_first_team_gets_earlier_steps_and_a_move_does_not(page, console, new_board, db, refusals):
    refusals.add(404)
    board = new_board({"s-fay": 7, "s-ann": 10}, keep="latest", sum_over="day", teams=["dept"])
    db.set_player("s-di", attrs={"dept": "Legal"})
    console(view="teams", board=board.name)
    assign(page, "Legal", "s-fay\ns-nobody")
    expect(page.get_by_role("alert")).to_contain_text("“Add members” on the Players tab")
    confirm(page, "Cancel")
    assign(page, "Sales", "s-ann")
    expect(page.locator(".listing .amount")).to_have_text(["10", "7"])
    tab(page, "Standings")
    for player, steps in {"s-ann": "100", "s-di": "2,000"}.items():
        add_score(page, Player=player, Score=steps, When=f"{days_ago(1):%FT%H:%M}")
        added(page)
    assert totals(board) == {"Legal": 2007, "Sales": 110}

    tab(page, "Teams")
    assign(page, "Legal", "s-ann")
    expect(page.get_by_role("dialog")).to_have_count(0)
    tab(page, "Standings")
    fill_in(page, {"When": f"{days_ago(2):%FT%H:%M}"})
    field(page, "Counts for").select_option("Their team at that time")
    add_score(page, Player="s-ann", Score="1")
    added(page)
    assert totals(board) == {"Legal": 2007, "Sales": 111}


def test_a_team_is_dated_on_the_boards_clock_and_names_what_it_revises(page, console, new_board, db):
    board = new_board(keep="sum", teams=["dept"], windows=["all", "daily"], timezone="Asia/Tokyo")
    for at, score in {"2020-06-01T23:00": 1, "2020-06-02T01:00": 20}.items():
        board.submit("d-bo", score, at=at, backfill=True)
    db.set_player("d-bo", attrs={"dept": "Sales"})
    console(view="player", board=board.name, player="d-bo")
    for team, overtaken in {"Sales": False, "Legal": True}.items():
        press(page, "Edit")
        fill_in(page, {"Dept": team, "In the team from": "2020-06-02T00:00"})
        expect(page.get_by_role("dialog")).to_contain_text("1 finished period, if they played then: Jun 2")
        confirm(page, "Save")
        expect(page.get_by_role("dialog")).to_have_count(0)
        assert ("a later change of team" in page.locator("#toast").inner_text()) == overtaken
        assert (totals(board), db.player("d-bo").attrs) == ({team: 20}, {"dept": team})


def test_a_quiz_asks_before_a_look_alike_team_or_round(page, console, new_board):
    board = new_board(keep="latest", sum_over="part")
    board.submit("Quizzly Bears", 5, part="Round 2")
    console(view="standings", board=board.name)
    field(page, "Player").focus()
    expect(page.locator("#known-players option")).to_have_attribute("value", "Quizzly Bears")
    expect(page.locator("#known-rounds option")).to_have_attribute("value", "Round 2")
    add_score(page, Player="quizzly bears", Round="2", Score="8")
    confirm(page, "Use Quizzly Bears")
    confirm(page, "Use Round 2")
    added(page)
    expect(field(page, "Round")).to_have_value("Round 2")
    add_score(page, Player="Quizzly Beers", Score="3")
    confirm(page, "Cancel")
    press(page, "Add score")
    confirm(page, "Make a new player")
    added(page)
    add_score(page, Player="Quizzly Bears", Round="Round 3", Score="1")
    expect(scores(page)).to_have_text(["9", "3"])
    expect(names(page)).to_have_text(["Quizzly Bears", "Quizzly Beers"])
    expect(page.locator("th.detail")).to_have_text(["Round 2", "Round 3"])
    expect(page.locator("td.detail")).to_have_text(["8", "1", "3", "–"])
    for number in range(4, 12):
        board.submit("Quizzly Bears", 10, part=f"Round {number}")
    expect(page.locator("th.detail:visible")).to_have_count(10)
    names(page).first.scroll_into_view_if_needed()
    expect(scores(page).first).to_be_in_viewport()


def test_unsaved_rules_are_kept_until_they_are_saved_or_discarded(page, console, new_board):
    board = new_board(title="Old")
    console(view="rules", board=board.name)
    for button, title in {"Discard changes": "Old", "Save rules": "New"}.items():
        field(page, "Title").fill("New")
        tab(page, "Standings")
        expect(page.locator("#toast")).to_contain_text("not saved yet")
        page.go_back()
        expect(field(page, "Title")).to_have_value("New")
        press(page, button)
        expect(page.get_by_text("These changes are not saved yet.")).to_have_count(0)
        expect(field(page, "Title")).to_have_value(title)
        assert board.rules().title == title


@pytest.mark.parametrize("saves", [True, False])
def test_unsaved_rules_of_a_deleted_board_do_not_hold_the_tab_open(
    page, console, new_board, db, refusals, saves
):
    refusals.add(404)
    leaving_asks = "!dispatchEvent(new Event('beforeunload', {cancelable: true}))"
    board = new_board(title="Old")
    console(view="rules", board=board.name)
    field(page, "Title").fill("New")
    assert page.evaluate(leaving_asks)
    if not saves:
        tab(page, "Standings")
        expect(page.locator("#toast")).to_contain_text("not saved yet")
    db.delete_board(board.name)
    press(page, "Save rules") if saves else page.go_back()
    wait_until(lambda: not page.evaluate(leaving_asks), "the draft to be forgotten")


@pytest.mark.parametrize(
    ("locale", "readings"),
    [
        ("en-US", [("12,000 steps", 0, "12000"), ("-1,234.50", 2, "-1234.50"), ("12,5", 1, "12,5")]),
        ("de-DE", [("12.000", 0, "12000"), ("12,000 steps", 0, "12000"), ("12,125", 3, "12.125")]),
        ("fr-FR", [("1\u202f234,5", 1, "1234.5"), ("12.125", 3, "12.125")]),
    ],
)
def test_a_number_is_read_as_the_page_writes_it(browser, site, locale, readings):
    read = """async ([typed, decimals]) =>
        (await import("/assets/console/typed-numbers.js")).plainScore(typed, { decimals, unit: "steps" })"""
    with browser.new_context(locale=locale) as context:
        (page := context.new_page()).goto(site.url)
        for typed, decimals, plain in readings:
            assert page.evaluate(read, [typed, decimals]) == plain


def test_a_time_needs_colons_and_a_slower_one_leaves_the_best(page, console, new_board):
    board = new_board({"winner": "39:12"}, order="asc", format="duration")
    console(view="standings", board=board.name)
    add_score(page, Player="winner", Score="41.05")
    expect(page.get_by_role("alert")).to_have_text("Write a time with colons: 41:05.")
    add_score(page, Score="41:05")
    expect(page.locator("#toast")).to_contain_text("their best is still 39:12")


def test_a_step_challenge_refuses_negative_steps(page, console, refusals):
    refusals.update({400, 404, 422})
    console(view="new")
    page.get_by_text("A step challenge").click()
    expect(field(page, "Unit")).to_have_value("steps")
    field(page, "Name").fill("walk")
    press(page, "Create board")
    add_score(page, Player="ann", Score="-500")
    expect(page.get_by_role("alert")).to_contain_text("-500")


def test_an_excluded_players_reports_are_not_called_counted(page, console, new_board, refusals):
    refusals.add(404)
    board = new_board({"x-cheat": 1})
    console(view="player", board=board.name, player="x-cheat")
    for act, status in {"Disqualify": "disqualified", "Ban": "banned"}.items():
        press(page, act)
        confirm(page, act)
        expect(field(page, "Reports").locator(".tag")).to_have_text([f"Left out: {status}"])
