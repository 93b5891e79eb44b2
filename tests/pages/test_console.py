"""Each task of the console."""

import re

import pytest
from playwright.sync_api import expect

import laurels
from tests.features.digests.doubles.receiver import Receiver
from tests.pages.looking import HOSTILE_NAMES, confirm, field, names, press, scores


def unfold(page, title):
    page.locator("summary", has_text=title).click()


def test_the_console_needs_a_key_and_keeps_it_out_of_addresses(page, console, site, refusals):
    refusals.add(401)
    console(key="wrong")
    expect(page.get_by_role("alert")).to_contain_text("does not know that key")
    field(page, "Key").fill(site.key)
    press(page, "Open the console")
    expect(page).to_have_title("Boards · Laurels")
    page.reload()
    press(page, "Sign out")
    expect(field(page, "Key")).to_have_value("")
    assert page.evaluate("sessionStorage.length + localStorage.length + document.cookie.length") == 0
    assert site.key not in "".join([*page.requested, page.url, site.output()])


def test_a_player_is_found_with_their_place_in_the_spread_friends_and_reports(page, console, new_board, db):
    board = new_board({name: 100 * place for place, name in enumerate(HOSTILE_NAMES)})
    player = HOSTILE_NAMES[-1]
    board.submit(player, 50, at="2020-01-01", backfill=True, name=HOSTILE_NAMES[0])
    db.set_friends(player, HOSTILE_NAMES[2:4])
    console(view="standings", board=board.name)
    field(page, "Name or id").fill(player)
    page.keyboard.press("Enter")
    field(page, "Found").get_by_role("link").click()
    expect(field(page, "Profile").locator("h2")).to_have_text(HOSTILE_NAMES[0])
    expect(page.locator(".figures dd").first).to_have_text("1 of 6")
    expect(page.locator(".bars > div").last).to_have_class("marked")
    expect(names(page, "Friends")).to_have_text([HOSTILE_NAMES[0], HOSTILE_NAMES[3], HOSTILE_NAMES[2]])
    expect(page.locator(".dots i")).to_have_count(2)
    expect(page.locator(".listing b")).to_have_text(["500", "50"])
    assert page.locator("body img, body script").count() == 0


def test_held_reports_are_approved_or_voided_and_a_cheat_is_banned(page, console, new_board, refusals):
    refusals.add(404)
    board = new_board({"honest": 10, "lucky": 200, "cheat": 999}, review_beyond=100)
    board.submit("cheat", 50)
    console(view="review", board=board.name)
    press(page.get_by_role("listitem").filter(has_text="lucky"), "Approve")
    expect(page.get_by_text("Approved", exact=True)).to_be_focused()
    press(page.get_by_role("listitem").filter(has_text="cheat"), "Void")
    confirm(page, "Void")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    page.get_by_role("link", name="Standings").click()
    expect(scores(page)).to_have_text(["200", "50", "10"])
    page.get_by_role("link", name="cheat").click()
    press(page, "Ban")
    confirm(page, "Ban")
    expect(page.get_by_text("Banned", exact=True)).to_be_visible()
    assert board.rank("cheat") is None
    press(page, "Lift ban")
    expect(page.locator(".figures dd").first).to_have_text("2 of 3")
    press(page, "Erase")
    confirm(page, "Erase")
    expect(names(page)).to_have_text(["lucky", "honest"])


def test_a_key_is_shown_once_and_works_until_it_is_revoked(page, console, site):
    console(view="keys")
    field(page, "Name").fill("kiosk")
    press(page, "Create key")
    secret = field(page, "The new key").input_value()
    with laurels.connect(site.url, secret) as kiosk:
        kiosk.boards()
        with pytest.raises(laurels.Error, match="cannot use this route"):
            kiosk.set_board("not-allowed")
        press(page.get_by_role("row", name="kiosk"), "Revoke")
        confirm(page, "Revoke")
        expect(page.get_by_role("row", name="kiosk")).to_have_count(0)
        with pytest.raises(laurels.Error) as refusal:
            kiosk.boards()
    assert refusal.value.code == "unauthorized"


def test_a_digest_is_made_previewed_and_sent_and_its_dead_letters_replayed(
    page, console, new_board, db, refusals
):
    refusals.add(404)
    board = new_board({"ada": 1200, "bo": 5})
    with Receiver() as receiver:
        console(view="digest-form")
        unfold(page, "Delivery")
        for label, text in {
            "Name": "recap",
            "Text": "<b>{score:,}</b> is number {rank}",
            "URL": receiver.url,
            "Secret": receiver.secret,
            "Attempts": "1",
        }.items():
            field(page, label).fill(text)
        field(page, "Board").select_option(board.name)
        field(page, "Friday").check()
        press(page, "Save digest")
        press(page, "Preview")
        expect(page.locator("blockquote", has_text="To ada")).to_contain_text("<b>1,200</b> is number 1")
        assert not receiver.attempts and db.digest("recap").on == ["friday"]

        page.get_by_role("link", name="Edit").click()
        field(page, "Text").fill("Number {rank}")
        press(page, "Save digest")
        receiver.behave = lambda attempt: 500
        press(page, "Send now")
        confirm(page, "Send")
        run = page.locator(".listing td")
        expect(run).to_contain_text([re.compile("Failed.*500"), "0", "0", "2", "Replay"])
        receiver.behave = lambda attempt: 200
        press(page, "Replay")
        expect(run).to_have_text([re.compile("all"), "Done", "2", "0", "0", ""])
        assert sorted(message["text"] for message in receiver.messages) == ["Number 1", "Number 2"]


def test_a_webhooks_dead_letters_are_replayed_and_deliveries_paused(page, console, new_board, db):
    board = new_board(windows=["daily"])
    with Receiver() as receiver:
        receiver.behave = lambda attempt: 500
        db.set_webhook("prizes", url=receiver.url, secret=receiver.secret, boards=[board.name], attempts=1)
        board.submit("ada", 1, at="2020-01-01", backfill=True)
        console(view="webhooks")
        while not db.webhook("prizes").dead:
            page.wait_for_timeout(50)
        page.get_by_role("button", name="Pause deliveries").wait_for()
        page.reload()
        press(page, "Pause deliveries")
        receiver.behave = lambda attempt: 200
        press(page.get_by_role("row", name="prizes"), "Replay")
        expect(page.locator(".figures dd")).to_have_text(["Paused", "1", "0"])
        press(page, "Resume deliveries")
        while not receiver.accepted:
            page.wait_for_timeout(50)
        assert receiver.accepted[0].id == receiver.attempts[0].id


@pytest.mark.parametrize("kind", ["player", "board", "digest"])
def test_an_open_page_does_not_bring_back_what_was_deleted(page, console, new_board, db, refusals, kind):
    refusals.add(404)
    board = new_board({"leaver": 1})
    if kind == "player":
        console(view="player", board=board.name, player="leaver")
        press(page, "Ban")
        db.erase_player("leaver")
        confirm(page, "Ban")
    elif kind == "board":
        console(view="rules", board=board.name)
        field(page, "Title").fill("Back again")
        db.delete_board(board.name)
        press(page, "Save rules")
    else:
        with Receiver() as receiver:
            channel = {"type": "webhook", "url": receiver.url, "secret": receiver.secret}
            db.set_digest("leaver", board=board.name, channel=channel)
        console(view="digest-form", name="leaver")
        field(page, "Text").fill("Back again")
        db.delete_digest("leaver")
        press(page, "Save digest")
    expect(page.get_by_text(f"There is no {kind}")).to_be_visible()
    with pytest.raises(laurels.Error, match=f"There is no {kind}"):
        board.rules() if kind == "board" else getattr(db, kind)("leaver")


def test_a_board_a_key_and_a_ban_keep_to_their_game(page, console, site, db, refusals):
    refusals.update({403, 404})
    db.set_player("twin", name="The default one")
    console(view="new")
    field(page, "Name").fill("blitz")
    field(page, "Game").fill("chess")
    press(page, "Create board")
    field(page, "Player").fill("twin")
    field(page, "Score").fill("7")
    press(page, "Add score")
    expect(scores(page)).to_have_text(["7"])

    page.goto(f"{site.url}/#view=player&board=blitz&player=twin")
    press(page, "Ban")
    confirm(page, "Ban")
    expect(page.get_by_role("button", name="Lift ban")).to_be_visible()
    assert (db.player("twin", game="chess").banned, db.player("twin").banned) == (True, False)

    with Receiver() as receiver:
        db.set_digest("chess-nightly", game="chess", board="blitz", channel=receiver.channel)
    page.goto(f"{site.url}/#view=digests")
    press(page, "chess")
    page.get_by_role("link", name="chess-nightly").click()
    expect(page.get_by_text("It has not run yet.")).to_be_visible()

    page.goto(f"{site.url}/#view=keys")
    field(page, "Role").select_option("admin")
    field(page, "Name").fill("chess club")
    field(page, "Game").fill("chess")
    press(page, "Create key")
    secret = field(page, "The new key").input_value()
    assert [key.game for key in db.keys(game="chess").keys] == ["chess"]

    press(page, "Sign out")
    console(key=secret, view="digests")
    expect(page.get_by_role("link", name="chess-nightly")).to_be_visible()
    expect(page.get_by_role("button", name="Pause deliveries")).to_have_count(0)
