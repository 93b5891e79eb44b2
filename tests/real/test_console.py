"""An organiser runs a competition from the console, on PostgreSQL, while scores arrive at another server."""

# ruff: noqa: F811

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from tests.pages.conftest import browser, page, refusals  # noqa: F401
from tests.pages.looking import confirm, field, names, press, sign_in
from tests.programs import running_postgres
from tests.real import oracle
from tests.real.datasets import labels
from tests.real.sizes import scaled
from tests.real.test_pages import patient  # noqa: F401

BOARD = "/v1/boards/cup"
ENTRANTS = scaled(200_000)
pytestmark = pytest.mark.usefixtures("patient")


def entrants():
    """All their names match "ann lee". The last alone is called just that, and has the lowest score."""
    numbers = np.arange(ENTRANTS)
    names = labels("Anna Leeson ", numbers).scatter(ENTRANTS - 1, "Ann Lee")
    return pl.DataFrame({"player": labels("p", numbers), "name": names, "score": ENTRANTS - numbers})


def play(admin, stop):
    """Returns the reports that it sent. They leave the best and the last entrants alone."""
    sent = []
    for id in itertools.takewhile(lambda _: not stop.wait(0.01), itertools.count()):
        sent.append({"player": f"p{ENTRANTS // 2 + id % 100}", "score": 1})
        admin.ok("POST", f"{BOARD}/scores", sent[-1] | {"id": id})
    return sent


def find(page, text):
    field(page, "Board").get_by_role("link", name="Players").click()
    field(page, "Members").wait_for()
    field(page, "Name or id").fill(text)
    press(page, "Find")
    field(page, "Found").get_by_role("link").first.click()
    field(page, "Profile").wait_for()


def open_tab(page, name):
    field(page, "Board").get_by_role("link", name=name).click()


def set_up(page, server):
    sign_in(page, server, "view=new")
    field(page, "Name").fill("cup")
    field(page, "Public").check()
    field(page, "Keep").select_option("sum")
    page.get_by_text("Who ranks higher").click()
    field(page, "Equal scores").select_option("shared")
    page.get_by_text("Fair play").click()
    field(page, "Review beyond").fill(str(2 * ENTRANTS))
    press(page, "Create board")
    page.get_by_text("No scores here yet").wait_for()


def moderate(page, admin):
    """Corrects Ann Lee's score, approves p1's large one, and bans p0."""
    find(page, "ann lee")
    press(page, "Correct")
    field(page, "Score").fill(str(5 * ENTRANTS))
    confirm(page, "Correct")
    expect(page.locator(".figures dd").first).to_have_text(f"1 of {ENTRANTS:,}")

    open_tab(page, "Review")
    admin.ok("POST", f"{BOARD}/scores", {"player": "p1", "score": 3 * ENTRANTS, "id": "large"})
    page.get_by_role("button", name="Approve").dblclick()
    page.get_by_text("Approved").wait_for()

    find(page, "p0")
    press(page, "Ban")
    confirm(page, "Ban")
    page.get_by_role("button", name="Lift ban").wait_for()
    open_tab(page, "Players")
    expect(field(page, "Banned and disqualified")).to_contain_text("Anna Leeson 0")


def test_an_organiser_runs_a_competition_in_the_console(laurels, page, refusals, tmp_path):
    refusals.add(404)
    (rows := entrants()).write_csv(file := tmp_path / "entrants.csv")
    stop = threading.Event()
    with (
        running_postgres() as postgres,
        laurels.serving(tmp_path / "desk", "--ledger", postgres.url) as desk,
        laurels.serving(tmp_path / "field", "--ledger", postgres.url) as other,
        ThreadPoolExecutor() as threads,
    ):
        set_up(page, desk)
        laurels("import", "cup", file, LAURELS_URL=desk.url, LAURELS_KEY=desk.key)
        playing = threads.submit(play, other.admin, stop)
        try:
            moderate(page, other.admin)
            open_tab(page, "Standings")
            press(page, "Freeze")
            confirm(page, "Freeze")
            page.get_by_role("button", name="Lift freeze").wait_for()
            field(page, "Player").fill("p2")
            field(page, "Score").fill(str(2 * ENTRANTS))
            press(page, "Add score")
            expect(page.locator("#toast")).to_contain_text("Added: number 3")
            expect(names(page).nth(2)).to_have_text("Anna Leeson 2")
            assert other.public.get(f"{BOARD}/players/p2")["score"] == ENTRANTS - 2
            press(page, "Lift freeze")
            confirm(page, "Reveal")
            page.get_by_text("The freeze is lifted.").wait_for()
        finally:
            stop.set()
        added = {f"p{ENTRANTS - 1}": 5 * ENTRANTS - 1, "p1": 3 * ENTRANTS, "p2": 2 * ENTRANTS}
        sent = [*playing.result(), *({"player": player, "score": score} for player, score in added.items())]
        expected = oracle.sums(pl.concat([rows[1:].drop("name"), pl.DataFrame(sent)]))
        with page.expect_download() as download:
            press(page, "Raw data")
        oracle.check_rows(pl.read_csv(download.value.path()), expected)
        oracle.check_page(other.public.get(f"{BOARD}/top"), expected)
        trail = [each["action"] for each in other.admin.get("/v1/audit")["entries"]]
        assert trail[::-1] == ["set_board", "import", "correct", "approve", "ban", "set_board", "set_board"]
        page.goto("about:blank")
        laurels("verify", LAURELS_URL=other.url, LAURELS_KEY=other.key)
