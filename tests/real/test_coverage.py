"""Every promise and how-to is taken at a real size, or coverage.toml says why not."""

import tomllib
from pathlib import Path

from tests.docs.markdown import ROOT
from tests.docs.test_promises import NAMED_TEST, PAGE, functions_in

HERE = Path(__file__).parent
COVERAGE = tomllib.loads((HERE / "coverage.toml").read_text("utf-8"))
LISTED = {name for table in COVERAGE.values() for names in table.values() for name in names}
REAL_TESTS = {name for file in HERE.glob("test_*.py") for name in functions_in(file)}
HOW_TOS = {page.name for page in (ROOT / "docs" / "how-to").glob("*.md")}


def promises():
    """The names of the tests beside each."""
    rows = PAGE.read_text("utf-8").splitlines()
    return [names for row in rows if (names := {name for name, _ in NAMED_TEST.findall(row)})]


def test_every_promise_and_how_to_is_listed():
    assert promises() and HOW_TOS
    missing = [names for names in promises() if not names & (LISTED | REAL_TESTS)]
    assert [*missing, *(HOW_TOS - LISTED)] == [], "Add these to tests/real/coverage.toml."


def test_everything_that_is_listed_exists():
    assert set(COVERAGE["taken"]) - REAL_TESTS == set()
    assert LISTED - HOW_TOS.union(*promises()) == set()
