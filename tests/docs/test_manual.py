"""The manual's examples do what it shows, and its links lead somewhere."""

from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.markdown import PAGES, README, anchors_in, links_in, name_of
from tests.docs.reader import follow

# The tests of the command line, the server and the client run these pages' examples.
RUN_ELSEWHERE = {"docs/reference/cli.md", "docs/reference/http.md", "docs/reference/python.md"}


@pytest.mark.parametrize(
    "page", [p for p in [README, *PAGES] if name_of(p) not in RUN_ELSEWHERE], ids=name_of
)
def test_a_page_can_be_followed_in_an_empty_folder(page, tmp_path):
    follow(page.read_text("utf-8"), tmp_path)


@pytest.mark.parametrize("page", [README, *PAGES], ids=name_of)
def test_a_pages_links_resolve(page):
    broken = []
    for link in links_in(page.read_text("utf-8")):
        scheme, _, path, _, anchor = urlsplit(link)
        target = page.parent / unquote(path) if path else page
        if not scheme and not (
            target.exists() and (not anchor or unquote(anchor) in anchors_in(target.read_text("utf-8")))
        ):
            broken.append(link)
    assert broken == []


def test_the_readmes_table_lists_every_page():
    rows = [line for line in README.read_text("utf-8").splitlines() if line.startswith("|")]
    assert {name_of(page) for page in PAGES} - set(links_in("\n".join(rows))) == set()


@pytest.mark.parametrize(
    "page",
    [
        "```console\n$ echo 1 ada\n2 ada\n```",
        "```console\n$ printf 'a\\nb\\n'\na...\n```",
        "```console\n$ false | cat\n```",
        "```console\n$ laurels top arena\n```",
        "```console\n$ echo Error: none\nError: none\n```",
        "```python\nprint(1)\n```\n```text\n2\n```",
        "```sh\nmake demo\n```",
    ],
)
def test_a_wrong_or_unmarked_example_is_caught(page, tmp_path):
    with pytest.raises(AssertionError):
        follow(page, tmp_path)
