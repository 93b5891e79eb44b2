"""The public page and the console, in a browser, on a board of a million players."""

# ruff: noqa: F811

from stat import S_IMODE

import polars as pl
import pytest
from playwright.sync_api import expect

from tests.pages.conftest import browser, page, refusals  # noqa: F401
from tests.pages.looking import confirm, field, names, press
from tests.programs import wait_until
from tests.real import oracle
from tests.real.sizes import PLAYERS, TIMEOUT_SECONDS

pytestmark = pytest.mark.usefixtures("patient")


@pytest.fixture
def patient(page):
    page.set_default_timeout(TIMEOUT_SECONDS * 1000)
    expect.set_options(timeout=TIMEOUT_SECONDS * 1000)


def sign_in(tab, server, place):
    tab.goto(f"{server.url}/#{place}")
    field(tab, "Key").fill(server.key)
    tab.keyboard.press("Enter")


def files_with(text, folder):
    found = []
    for file in folder.rglob("*"):
        try:
            if text.encode() in file.read_bytes():
                found.append(file)
        except (FileNotFoundError, IsADirectoryError):
            continue
    return found


def test_a_large_board_is_shown_live_and_saved_as_a_page(laurels, world, folder, page, tmp_path):
    leaders = world.standings["name"].head(10).to_list()
    with laurels.serving(folder) as server:
        page.goto(f"{server.url}/b/world")
        expect(names(page)).to_have_text(leaders)
        laurels("submit", "world", "ada", PLAYERS, "--data", folder)
        expect(names(page)).to_have_text(["ada", *leaders[:9]])
        far_down = world.standings.row(by_predicate=pl.col("name") == "Xyzzy", named=True)
        field(page, "Name or id").fill("xyz")
        page.keyboard.press("Enter")
        expect(page.locator(".summary b")).to_have_text(f"#{far_down['rank'] + 1:,}")
        page.goto("about:blank")
        flags = "--segment", "country:c7", "--format", "html", "-o", tmp_path / "c7.html"
        laurels("export", "world", *flags, "--data", folder)
        server.kill()
    saved = (tmp_path / "c7.html").read_text()
    assert saved.count(">Player ") >= len(world.rows.filter(country="c7"))


def test_an_erased_player_leaves_every_file_and_an_open_page_brings_nothing_back(
    laurels,
    world,
    folder,
    page,
    refusals,
):
    refusals.update({404, 409, 412})
    player = f"p{PLAYERS - 1}"

    def is_change(reply):
        return reply.request.method != "GET"

    assert len(files_with("Xyzzy", folder)) > 1
    with laurels.serving(folder) as server:
        call = server.admin
        report = {"player": player, "score": 1, "meta": "meta of Xyzzy", "id": "id of Xyzzy"}
        call.ok("POST", "/v1/boards/world/scores", report)
        friend = call.get(f"/v1/players/{player}/friends")["friends"][0]
        sign_in(page, server, f"view=player&board=world&player={player}")
        press(page, "Ban")
        laurels("player", "erase", player, "--yes", "--data", folder)
        with page.expect_response(is_change) as ban:
            confirm(page, "Ban")
        assert ban.value.status == call("GET", f"/v1/players/{player}").status == 404

        page.goto(f"{server.url}/#view=rules&board=arena")
        field(page, "Title").fill("Gone")
        call.ok("DELETE", "/v1/boards/arena")
        with page.expect_response(is_change) as save:
            press(page, "Save rules")
        assert save.value.status == call("GET", "/v1/boards/arena").status == 404
        page.goto("about:blank")

        oracle.check_board(call, "world", oracle.bests(world.rows[:-1]))
        assert player not in call.get(f"/v1/players/{friend}/friends")["friends"]
        wait_until(lambda: not files_with("Xyzzy", folder), "the erasure to reach every file", 300)
        assert server.key not in server.output()
    assert files_with(server.key, folder) == []
    assert [path for path in folder.rglob("*") if S_IMODE(path.stat().st_mode) & 0o077] == []
