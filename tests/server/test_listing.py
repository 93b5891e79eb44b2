"""Listing more boards than fit in one page."""

import pytest

from laurels.api import limits
from laurels.store import reader

NAMES = ["a", "b", "c", "d", "e", "f", "é"]


@pytest.fixture(autouse=True)
def boards(local, monkeypatch):
    monkeypatch.setattr(limits, "PAGE_ENTRIES", 3)
    monkeypatch.setattr(reader, "_BOARDS_A_STEP", 2)
    for name in [*reversed(NAMES), "cc"]:
        local.ok("PUT", f"/v1/boards/{name}")
    local.ok("PUT", "/v1/boards/d", title="Changed")
    local.ok("DELETE", "/v1/boards/cc")


def listed(local, query="", **key):
    page = local.ok("GET", f"/v1/boards?{query}", **key)
    return [each["board"] for each in page.pop("boards")], page


def test_without_a_limit_every_board_is_listed(local):
    assert listed(local) == (NAMES, {})
    assert listed(local, "after=a") == (NAMES[1:], {})


def test_pages_follow_one_another_even_if_the_last_board_listed_is_deleted(local):
    assert listed(local, "limit=4") == (NAMES[:4], {"next": "d"})
    local.ok("DELETE", "/v1/boards/d")
    assert listed(local, "limit=3&after=d") == (NAMES[4:], {})


def test_a_page_names_no_board_that_its_key_does_not_reach(local):
    key = local.ok("POST", "/v1/keys", role="read", boards=["b", "f"])["key"]
    assert listed(local, "limit=1", key=key) == (["b"], {"next": "b"})
    assert listed(local, "limit=1&after=b", key=key) == (["f"], {})
