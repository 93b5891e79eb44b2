"""Streaks, and the scoring rules across days, compaction and upgrades."""

from datetime import UTC, datetime, timedelta

import pytest

import laurels


class Days:
    def __init__(self):
        self.now = datetime(2026, 3, 2, 12, tzinfo=UTC)

    def __call__(self):
        return self.now

    def next(self):
        self.now += timedelta(days=1)


@pytest.fixture
def days():
    return Days()


@pytest.fixture
def db(tmp_path, days):
    with laurels.open(tmp_path / "data", clock=days) as db:
        yield db


def test_days_of_zero_are_no_streak_and_a_streak_stands_the_next_morning(db, days):
    steps = db.set_board("steps", keep="latest", sum_over="day", windows=["all", "streak3d"])
    for idle in (8000, 0, 0):
        days.next()
        steps.submit("idle", idle)
        steps.submit("keen", 8000)

    def streaks():
        return {entry.player: entry.streak for entry in steps.top(details=True).entries}

    assert streaks() == {"keen": 3, "idle": 0}
    days.next()
    assert streaks() == {"keen": 3, "idle": 0}
    days.next()
    assert streaks() == {"keen": 0, "idle": 0}


def test_streaks_metrics_and_counts_outlast_compaction(db, days):
    rules = {"order": "asc", "sum_over": "day", "qualify": 9, "tiebreak": ["asc", "desc"]}
    board = db.set_board("daily", retain_days=1, grace=0, **rules)
    board.submit("out", outcome="DQ")
    for day in range(10):
        days.next()
        for player in ["all", "out", *["most"] * (day > 0), *["few"] * (day > 1)]:
            board.submit(player, 1, tiebreak=[0, 0.5], metrics={"runs": 1})
        assert db.compact().reports or day < 1
    db.rebuild()
    entries = board.top(details=True).entries
    assert [(e.player, e.rank, e.outcome, e.streak, e.metrics["runs"], e.tiebreak[1]) for e in entries] == [
        ("all", 1, None, 10, 10, 5),
        ("most", 2, None, 9, 9, 4.5),
        ("out", None, "DQ", 10, 10, 5),
        ("few", None, None, 8, 8, 4),
    ]


def test_a_board_of_the_first_edition_keeps_its_answers_until_it_is_rewritten(db):
    golf = db.set_board("golf", order="asc", sum_over="part", segments=["club"], edition=1)
    for player, part, score in [("a", 1, 70), ("a", 2, 69), ("b", 1, 84)]:
        golf.submit(player, score, part=part, attrs={"club": "ours"})
    db.set_board("golf", title="The Open")
    assert (golf.rank("b").rank, golf.segments("club").combine) == (1, "sum")
    db.set_board("golf", rewrite=True)
    assert (golf.rank("b").rank, golf.segments("club").combine) == (2, "mean")


def test_a_compacted_player_may_have_more_metrics_than_a_chunk_has_rows(db, days):
    board = db.set_board("stats", retain_days=1, grace=0)
    board.submit("a", 7, metrics={f"m{number}": number for number in range(3000)})
    days.now += timedelta(days=3)
    assert db.compact().reports == 1
    db.rebuild()
    standing = board.rank("a", details=True)
    assert (standing.score, sum(standing.metrics.values())) == (7, sum(range(3000)))
