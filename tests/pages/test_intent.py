"""Every button of the console makes one act for one intent."""

from playwright.sync_api import expect

import laurels
from tests.features.digests.doubles.receiver import Receiver
from tests.pages.looking import confirm, field, lose_next_reply, press


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def finish_double_click(page, locator):
    """The second half of a double click, landing on whatever the first half left under the pointer."""
    page.mouse.move(*centre(locator))
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


def test_a_double_click_approves_one_report(page, console, new_board):
    board = new_board({"first": 200, "second": 300}, review_beyond=100)
    console(view="review", board=board.name)
    approve = page.get_by_role("button", name="Approve")
    approve.first.click()
    expect(approve).to_have_count(1)
    finish_double_click(page, approve)
    press(page, "Void")
    expect(page.get_by_role("dialog")).to_be_visible()
    assert sum(url.endswith("/approve") for url in page.requested) == board.held().total == 1


def test_a_double_click_does_not_answer_its_own_question_and_back_closes_it(page, console, new_board):
    board = new_board({"first": 200}, review_beyond=100)
    console(view="standings", board=board.name)
    page.get_by_role("link", name="Review").click()
    press(page, "Void")
    dialog = page.get_by_role("dialog")
    finish_double_click(page, dialog.get_by_role("button", name="Void"))
    expect(dialog).to_be_visible()
    page.go_back()
    expect(dialog).to_have_count(0)
    assert board.held().total == 1


def test_a_digest_whose_reply_was_lost_is_sent_once(page, console, new_board, db, refusals):
    refusals.add("ERR_FAILED")
    board = new_board({"ada": 1})
    with Receiver() as receiver:
        db.set_digest("once", board=board.name, channel=receiver.channel)
        console(view="digest", name="once")
        lose_next_reply(page, "POST", "/runs")
        press(page, "Send now")
        confirm(page, "Send")
        expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
        confirm(page, "Cancel")
        press(page, "Send now")
        confirm(page, "Send")
        expect(page.get_by_role("dialog")).to_have_count(0)
        expect(page.get_by_text("Done", exact=True)).to_have_count(1)
        assert len(db.digest_runs("once").runs) == len(receiver.messages) == 1


def test_a_key_whose_reply_was_lost_is_not_made_twice(page, console, site, db, refusals):
    refusals.add("ERR_FAILED")
    console(view="keys")
    lose_next_reply(page, "POST", "/v1/keys")
    field(page, "Name").fill("made once")
    press(page, "Create key")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    press(page, "Create key")
    with laurels.connect(site.url, field(page, "The new key").input_value()) as made:
        assert [key.id for key in db.keys().keys if key.name == "made once"] == [made.own_key().id]
