"""The rule `max_attempts`."""

import pytest

from laurels.api.members import RemoveMember
from laurels.api.reports import SubmitBatch, SubmitTogether, Unvoid, Void
from laurels.api.upkeep import Compact
from tests.deployment import refused

only_sqlite = pytest.mark.parametrize("back_end", ["sqlite"])


def test_attempts_are_used_by_reports_and_given_back_only_by_a_void(deployment, clock):
    board = deployment.board(windows=["daily", "all"], max_attempts=3, review_beyond=50)
    standings = board.submit("a", 1, id="1").standings
    assert (standings["daily"].attempts_left, standings["all"].attempts_left) == (2, None)
    assert board.submit("a", 1, id="1").standings["daily"].attempts_left == 2
    assert board.submit("a", 99, id="2").status == "held"
    board.call(RemoveMember, player="a")
    assert board.submit("a", outcome="DNF", id="3").standings["daily"].attempts_left == 0
    for _ in deployment.lives():
        with refused("no_attempts_left", "2026-03-04"):
            board.submit("a", 4, id="4")
        assert board.submit("a", 1, id="1").status == "duplicate"
    board.call(Void, player="a", id="3")
    assert board.submit("a", 4, id="4").standings["daily"].attempts_left == 0
    with refused("no_attempts_left"):
        board.call(Unvoid, player="a", id="3")
    clock.advance(days=1)
    assert board.submit("a", 5).standings["daily"].attempts_left == 2
    with refused("no_attempts_left", "2026-03-04"):
        board.submit("a", 6, at="2026-03-04")


@only_sqlite
def test_reports_of_one_commit_share_the_limit(deployment):
    board = deployment.board(max_attempts=2)
    reports = [{"player": "new", "score": 1, "id": id} for id in "1123"]
    with refused("no_attempts_left"):
        deployment.call(SubmitTogether, scores=[each | {"board": "arena"} for each in reports])
    reply = board.call(SubmitBatch, scores=reports)
    assert (reply.counted, reply.duplicate) == (2, 1)
    assert [(each.index, each.code) for each in reply.refused] == [(3, "no_attempts_left")]


@only_sqlite
def test_a_report_dated_back_cannot_overfill_a_rolling_period(deployment):
    board = deployment.board(windows=["last3d"], max_attempts=1)
    board.submit("a", 1)
    with refused("no_attempts_left", "2026-03-04"):
        board.submit("a", 2, at="2026-03-03")


@only_sqlite
def test_compaction_gives_no_attempt_back(deployment, clock):
    board = deployment.board(max_attempts=3, review_beyond=50, retain_days=1)
    for score in (1, 99, 2):
        board.submit("a", score)
        clock.advance(days=3)
        deployment.call(Compact)
    for _ in deployment.lives():
        with refused("no_attempts_left"):
            board.submit("a", 3)
