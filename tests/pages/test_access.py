"""Keys in the console: what each is offered, and making and revoking them."""

import pytest
from playwright.sync_api import expect

from tests.pages.looking import confirm, field, press, sign_in
from tests.servers import running_server

WRITES = ["Edit", "Remove", "Edit friends"]


@pytest.mark.parametrize(
    ("role", "buttons", "menu"),
    [
        ("read", [], ["Boards"]),
        ("write", WRITES, ["Boards"]),
        ("admin", [*WRITES, "Disqualify", "Correct", "Void"], ["Boards", "Import"]),
    ],
)
def test_a_key_is_offered_only_what_it_can_do(page, console, site, new_board, db, role, buttons, menu):
    board = new_board({f"seen-by-{role}": 1})
    key = db.create_key(role, boards=[board.name]).key
    console(key=key, view="player", board=board.name, player=f"seen-by-{role}")
    expect(field(page, "Reports")).to_be_visible()
    assert sorted(page.locator("main button").all_inner_texts()) == sorted(buttons)
    expect(page.locator("#menu [href^='#view']:visible")).to_have_text(menu)
    page.goto(f"{site.url}/#view=keys")
    expect(page.get_by_text("This key cannot do that")).to_be_visible()


def test_a_key_is_made_for_picked_boards_and_its_secret_stays_until_dismissed(page, console, new_board, db):
    board = new_board(title="Harbour Run")
    db.create_key("read", name="spare")
    console(view="keys")
    field(page, "Name").fill("timing mat")
    if (narrow := field(page, "Filter boards")).count():
        narrow.fill("harbour")
    page.get_by_role("checkbox", name="Harbour Run").check()
    press(page, "Create key")
    expect(field(page, "The new key")).to_be_focused()
    expect(field(page, "Name")).to_have_value("")
    press(page.get_by_role("row", name="spare"), "Revoke")
    confirm(page, "Revoke")
    expect(page.get_by_role("row", name="spare")).to_have_count(0)
    press(page, "Dismiss")
    expect(field(page, "The new key")).to_have_count(0)
    assert [key.boards for key in db.keys().keys if key.name == "timing mat"] == [[board.name]]


def test_revoking_the_only_admin_key_warns_and_shows_the_way_back(page, tmp_path, refusals):
    refusals.add(401)
    with running_server(tmp_path / "data") as server:
        sign_in(page, server, "view=keys")
        press(page, "Revoke")
        expect(page.get_by_role("dialog")).to_contain_text("This is the only admin key")
        confirm(page, "Revoke")
        expect(page.get_by_role("alert")).to_contain_text("delete the file admin.key")
