"""A real server, and pages of it in the Chromium on PATH."""

import os
import shutil
from itertools import count
from urllib.parse import quote, urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

import laurels
from tests.servers import running_server

# Chromium otherwise calls home at every start.
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
PATIENCE_MS = 30_000

_board_numbers = count()


def missing_browser(program):
    stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    stop(f"THE PAGES ARE NOT TESTED: there is no {program} on PATH")


# Playwright runs an event loop on this thread, which must be gone before other tests start theirs.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or missing_browser("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=OFFLINE) as browser,
    ):
        yield browser


@pytest.fixture
def refusals():
    """The statuses that a test means to provoke. Chromium logs each as an error."""
    return set()


@pytest.fixture
def page(browser, refusals):
    """Fails the test on any error in the browser's console, and on any request to another host."""
    faults, logged = [], []
    with browser.new_context(locale="en-US", timezone_id="UTC") as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and logged.append(message.text))
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.requested = []
        page.on("request", lambda request: page.requested.append(request.url))
        yield page
    faults += [text for text in logged if not any(f"{refusal}" in text for refusal in refusals)]
    faults += [url for url in page.requested if not url.startswith(("http://127.0.0.1:", "file:", "blob:"))]
    assert not faults


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("pages") / "data") as server:
        yield server


@pytest.fixture
def db(site):
    """Starts with no boards, since the console's first page reads every board that it lists."""
    with laurels.connect(site.url, site.key) as db:
        for rules in db.boards().boards:
            db.delete_board(rules.board)
        yield db


@pytest.fixture
def new_board(db):
    """Makes a public board. Keywords are rules."""

    def new_board(scores=None, **rules):
        board = db.set_board(f"board-{next(_board_numbers)}", **{"public": True} | rules)
        for player, score in (scores or {}).items():
            board.submit(player, score)
        return board

    return new_board


@pytest.fixture
def visit(page, site):
    """Opens a board's public page."""
    return lambda board, query="": page.goto(f"{site.url}/b/{quote(board.name, safe='')}?{query}")


@pytest.fixture
def console(page, site, db):
    """Signs in, at the view that the keywords name."""

    def console(key=site.key, **place):
        page.goto(f"{site.url}/#{urlencode(place)}")
        page.get_by_label("Key", exact=True).fill(key)
        page.keyboard.press("Enter")

    return console
