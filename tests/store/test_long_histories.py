"""A player with very many reports gets the same answers, without each request reading them all."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from laurels.api.reports import Approve, ListReports, Void
from laurels.api.standings import Top
from laurels.index import tuning
from laurels.rules.viewers import STRANGER
from laurels.store.history import report_counts

REPORTS = 2500
START = datetime(2020, 1, 1, tzinfo=UTC)

pytestmark = pytest.mark.parametrize("back_end", ["sqlite"])


@pytest.fixture
def entries_read(deployment, monkeypatch):
    monkeypatch.setattr(tuning, "SUMMARY_BYTES", 1 << 20)
    positions, read = [], deployment.replica.ledger.entries_at
    monkeypatch.setattr(
        deployment.replica.ledger, "entries_at", lambda some: positions.extend(some) or read(some)
    )
    return positions


def long_history(deployment, **rules):
    """Ada's report `n` has the score and the minute `n`. They arrive in a random order, in many entries."""
    board = deployment.board(review_beyond=REPORTS, **rules)
    numbers = random.Random(1).sample(range(REPORTS), REPORTS)
    times = [(START + timedelta(minutes=number)).isoformat() for number in numbers]
    rows = [
        {"player": "ada", "id": str(n), "score": n, "at": at} for n, at in zip(numbers, times, strict=True)
    ]
    board.load(rows, batch_rows=50)
    return board


def test_a_long_history_is_paged_newest_first(deployment):
    board = long_history(deployment)
    for offset in (0, 1020, REPORTS - 3, 2**62):
        page = board.call(ListReports, player="ada", offset=offset, limit=10)
        assert page.total == REPORTS
        assert [each.score for each in page.scores] == [*range(REPORTS)][::-1][offset:][:10]


def test_reading_again_takes_in_only_what_is_new(deployment, entries_read):
    board = long_history(deployment)
    board.call(ListReports, player="ada", limit=1)
    assert board.rank("ada", details=True).count == REPORTS
    board.submit("ada", 5, id="new")
    entries_read.clear()
    page, standing = board.call(ListReports, player="ada", limit=1), board.rank("ada", details=True)
    assert (page.total, page.scores[0].id) == (REPORTS + 1, "new")
    assert (standing.count, standing.last_score) == (REPORTS + 1, 5)
    assert len(set(entries_read)) == 1


def test_counting_reports_again_reads_only_the_new_when_boards_share_a_tag(
    deployment, entries_read, monkeypatch
):
    monkeypatch.setattr(report_counts, "DISTINCT_BOARDS", 1)
    board = long_history(deployment)
    board.submit("bo", 1)
    assert board.rank("ada", details=True).reports == REPORTS
    entries_read.clear()
    for count in (REPORTS, REPORTS + 1):
        assert board.submit("ada", 5, if_reports=count).status == "counted"
    assert [each.reports for each in board.call(Top, details=True).entries] == [REPORTS + 2, 1]
    assert len(set(entries_read)) == 3


def test_under_a_freeze_the_public_count_is_fixed_and_not_read_again(deployment, entries_read, clock):
    board = long_history(deployment)
    clock.advance(hours=1)
    board.set(freeze_at=clock())
    for count in (REPORTS + 1, REPORTS + 2):
        clock.advance(hours=1)
        board.submit("ada", 5)
        entries_read.clear()
        assert board.rank("ada", STRANGER, details=True).reports == REPORTS
        assert board.rank("ada", details=True).reports == count
    assert len(set(entries_read)) == 1


def test_what_is_remembered_does_not_outlive_a_void_or_the_rules(deployment, entries_read):
    board = long_history(deployment)
    assert board.rank("ada", details=True).last_score == REPORTS - 1
    board.call(Void, player="ada", id=str(REPORTS - 1))
    standing = board.rank("ada", details=True)
    assert (standing.count, standing.last_score) == (REPORTS - 1, REPORTS - 2)
    board.set(decimals=2)
    assert board.rank("ada", details=True).last_score == REPORTS - 2


@pytest.mark.parametrize(
    ("keep", "score"), [("best", 9000), ("latest", 9000), ("sum", sum(range(REPORTS)) - 7 + 9000)]
)
def test_a_review_reads_one_report_unless_the_standing_rests_on_it(deployment, entries_read, keep, score):
    board = long_history(deployment, keep=keep)
    board.submit("ada", 9000, id="held")
    board.rank("ada")
    entries_read.clear()
    board.call(Approve, player="ada", id="held")
    board.call(Void, player="ada", id="7")
    assert len(set(entries_read)) == 2
    for _ in deployment.lives():
        assert board.rank("ada").score == score
