"""`retain_days` and `history`. Most cases hold a compacted board against a twin that keeps everything."""

import random
from contextlib import closing
from datetime import timedelta

import msgspec
import pytest

from laurels.api.boards import DeleteBoard, Rebuild
from laurels.api.players import ErasePlayer
from laurels.api.reports import Approve, ListHeld, ListReports, SubmitBatch, Void
from laurels.api.standings import GetHistogram, ListPeriods, RankOfScore, Segments, Top
from laurels.api.upkeep import Compact, Verify
from laurels.store.retention.compactor import _Compactor
from tests.deployment import refused

pytestmark = pytest.mark.usefixtures("tiny")

PLAYERS = [f"p{number}" for number in range(12)]
WINDOWS = ["all", "daily", "weekly", "monthly", "last3d", "streak2d"]


def day(clock, days_ago):
    return (clock() - timedelta(days=days_ago)).date().isoformat()


def stored(deployment):
    """Every body in the ledger, by table."""
    bodies = {"log": [], "items": []}
    with closing(deployment.replica.ledger.tables()) as tables:
        for table in (table for table in tables if table.name in bodies):
            bodies[table.name] += [bytes(row[table.columns.index("body")]) for row in table.rows]
    return bodies


def is_stored(deployment, text):
    return any(text.encode() in body for bodies in stored(deployment).values() for body in bodies)


def pages(board, rules, limit):
    found = {}
    for window in rules["windows"]:
        for period in board.call(ListPeriods, window=window, limit=1000).periods:
            page = board.call(Top, window=window, period=period.period, limit=limit, details=True)
            entries = msgspec.to_builtins(page.entries)
            for entry in entries if rules.get("sum_over") == "day" else ():
                entry["parts"] = sum(entry["parts"].values())
            found[window, period.period] = page.state, page.total, entries
    return found


@pytest.mark.parametrize(
    "rules",
    [
        {"keep": "best", "tiers": [{"name": "gold", "top_percent": 30}]},
        {"keep": "sum", "ties": "shared", "tiebreak": "asc"},
        {"keep": "latest", "order": "asc", "local_days": True, "grace": 0},
        {"keep": "best", "sum_over": "day"},
        {"keep": "latest", "sum_over": "part", "tiebreak": "desc"},
    ],
    ids=lambda rules: f"{rules['keep']}-{rules.get('sum_over')}",
)
def test_standings_are_those_of_a_board_that_keeps_everything(deployment, clock, rules):
    rules, chance = rules | {"windows": WINDOWS}, random.Random(1)
    twin, board = deployment.board("twin", **rules), deployment.board(retain_days=2, history=4, **rules)
    deployment.set_player("p3", timezone="Asia/Tokyo")
    removed = 0
    for number in range(9):
        reports = [
            {
                "player": chance.choice(PLAYERS),
                "id": f"{number}-{row}",
                "score": chance.randint(-2, 2),
                "at": (clock() - timedelta(hours=chance.randrange(30))).isoformat(),
                "meta": {"row": row} if row % 2 else None,
                **({"tiebreak": chance.randint(0, 1)} if "tiebreak" in rules else {}),
                **({"part": chance.choice("abc")} if rules.get("sum_over") == "part" else {}),
            }
            for row in range(20)
        ]
        for each in (twin, board):
            assert each.call(SubmitBatch, scores=reports).counted == 20
            each.call(Void, player=reports[0]["player"], id=reports[0]["id"])
        removed += deployment.call(Compact).reports
        assert board.rows(limit=100) == twin.rows(limit=100)
        clock.advance(days=1)
    assert removed >= 60
    expected = pages(twin, rules, 4)
    deployment.call(Rebuild)
    for _ in deployment.lives():
        assert pages(board, rules, 4) == expected
        assert pages(board, rules | {"windows": ["all"]}, 100) == pages(
            twin, rules | {"windows": ["all"]}, 100
        )
    deployment.call(Verify)


@pytest.fixture
def old_day(deployment, clock):
    """A board whose first day, of five players, has been cut to its best two."""
    board = deployment.board(windows=["daily", "all"], retain_days=1, history=2, segments=["country"])
    for player in ("ada", "bo", "cy", "di", "eve"):
        deployment.set_player(player, attrs={"country": "FR"}, banned=player in ("ada", "eve"))
    board.submit_each(ada=50, bo=40, cy=30, di=20, eve=10)
    board.period = day(clock, 0)
    clock.advance(days=3)
    assert msgspec.structs.astuple(deployment.call(Compact)) == (5, 1)
    return board


def test_a_compacted_period_keeps_its_best_and_its_total(deployment, old_day):
    period = old_day.period
    for _ in deployment.lives():
        assert old_day.rows(period=period) == [(1, "bo", 40), (2, "cy", 30)]
        assert (old_day.rank("cy", period=period).total, old_day.rank("di", window="all").rank) == (3, 3)
        assert old_day.call(RankOfScore, period=period, score=35).rank == 2
        with refused("not_ranked", "retain_days"):
            old_day.rank("di", period=period)


def test_a_ban_that_ends_gives_a_true_rank_or_none(deployment, old_day):
    deployment.set_player("ada", banned=False)
    deployment.set_player("eve", banned=False)
    assert old_day.rows(period=old_day.period) == [(1, "ada", 50), (2, "bo", 40), (3, "cy", 30)]


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        (GetHistogram, {}),
        (Segments, {"attr": "country"}),
        (Top, {"segment": "country:FR"}),
        (RankOfScore, {"score": 25}),
    ],
)
def test_a_read_that_needs_the_dropped_players_is_refused(old_day, kind, fields):
    with refused("compacted", "retain_days"):
        old_day.call(kind, period=old_day.period, **fields)
    old_day.call(kind, window="all", **fields)


def test_old_reports_are_final_before_and_after_they_are_removed(deployment, clock):
    board = deployment.board(keep="sum", retain_days=2, review_beyond=100)
    at = clock().isoformat()
    board.submit("ada", 10, id="counted", at=at)
    board.submit("ada", 500, id="held", at=at)
    clock.advance(days=3)
    assert board.submit("ada", 10, id="counted", at=at).status == "duplicate"
    for code in ("compacted", "report_not_found"):
        with refused(code, "retain_days"):
            board.call(Void, player="ada", id="counted")
        with refused(code, "retain_days"):
            board.call(Approve, player="ada", id="held")
        deployment.call(Compact)
    board.set(retain_days=None)
    for _ in deployment.lives():
        with refused("invalid_time", "have been compacted"):
            board.submit("ada", 10, id="counted", at=at)
        assert board.rows() == [(1, "ada", 10)]
        assert board.call(ListHeld).total == board.call(ListReports, player="ada").total == 0


def test_a_board_that_was_compacted_under_a_fast_clock_says_so(deployment, clock):
    board = deployment.board(keep="sum", retain_days=7)
    board.submit("ada", 10)
    clock.advance(days=365)
    deployment.call(Compact)
    clock.advance(days=-365)
    for _ in deployment.lives():
        with refused("invalid_time", "while the server's clock was ahead"):
            board.submit("ada", 1)
        assert board.rows() == [(1, "ada", 10)]


def test_rows_without_times_are_never_compacted(deployment, clock):
    board = deployment.board(keep="sum", retain_days=1)
    rows = [
        {"player": "ada", "id": "a", "score": 1},
        {"player": "ada", "id": "b", "score": 2, "at": day(clock, 0)},
    ]
    board.load(rows)
    clock.advance(days=3)
    assert deployment.call(Compact).reports == 1
    for _ in deployment.lives():
        assert board.load(rows[:1]).duplicate == 1
        assert board.rows() == [(1, "ada", 3)]


@pytest.mark.parametrize("change", [{"keep": "sum"}, {"timezone": "Asia/Tokyo"}, {"order": "asc"}])
def test_rules_that_need_a_recount_are_refused(old_day, change):
    with refused("compacted", next(iter(change))):
        old_day.set(rewrite=True, **change)


def test_other_rules_can_still_change(deployment, old_day):
    old_day.set(decimals=2, segments=[])
    old_day.submit("di", "40.5")
    with refused("rewrite_required", "removing the window daily loses its standings for good"):
        old_day.set(windows=["all"])
    with refused("rewrite_required", "the new window weekly would lack them"):
        old_day.set(windows=["all", "daily", "weekly"])
    old_day.set(windows=["all"], rewrite=True)
    old_day.set(windows=["all", "daily"], rewrite=True)
    deployment.call(Compact)
    for _ in deployment.lives():
        assert old_day.rows() == [(1, "di", 40.5), (2, "bo", 40), (3, "cy", 30)]
        assert old_day.rows(window="daily", period=old_day.period) == []


def test_a_season_can_be_made_longer_but_not_to_start_earlier(deployment, clock):
    season = {"name": "one", "start": day(clock, 0), "end": day(clock, -10)}
    board = deployment.board(windows=["season"], seasons=[season], retain_days=1)
    board.submit("ada", 1)
    clock.advance(days=3)
    deployment.call(Compact)
    with refused("compacted", "'one'"):
        board.set(seasons=[season | {"start": day(clock, 5)}], rewrite=True)
    with refused("rewrite_required", "removing the season 'one' loses its standings for good"):
        board.set(seasons=[{"name": "one", "start": None, "end": None}])
    board.set(seasons=[season | {"end": day(clock, -30)}], rewrite=True)
    for _ in deployment.lives():
        assert board.rows() == [(1, "ada", 1)]


def test_a_compacted_sum_still_cannot_overflow(deployment, clock):
    board = deployment.board(keep="sum", retain_days=1)
    board.submit("ada", 2**62, id="1")
    clock.advance(days=3)
    deployment.call(Compact)
    for _ in deployment.lives():
        with refused("overflow"):
            board.submit("ada", 2**62, id="2")
        with refused("overflow"):
            board.set(decimals=1)


@pytest.mark.parametrize("removal", ["erasure", "erasure meanwhile", "deletion"])
def test_carried_words_are_really_removed(deployment, clock, removal):
    board = deployment.board(sum_over="part", windows=["all", "daily"], retain_days=1)
    board.submit("ada", 2, part="level-of-ada", meta={"said": "words of ada"})
    board.submit("bo", 1, part="level-of-bo", meta={"said": "words of bo"})
    clock.advance(days=3)
    if removal == "erasure meanwhile":
        history = deployment.replica.state.history

        def erase_first(*arguments):  # The last read before the chunks are put in use.
            del history.at
            deployment.call(ErasePlayer, player="ada")
            return history.at(*arguments)

        history.at = erase_first
    deployment.call(Compact)
    if removal == "erasure":
        deployment.call(ErasePlayer, player="ada")
    elif removal == "deletion":
        board.call(DeleteBoard)
    for text in ("level-of-", "words of "):
        assert not is_stored(deployment, f"{text}ada")
        assert is_stored(deployment, f"{text}bo") == (removal != "deletion")


def test_the_ledger_and_the_receipts_stop_growing(deployment, clock):
    boards = [deployment.board(name, retain_days=1) for name in ("one", "other")]
    sizes = []
    for number in range(12):
        for player in PLAYERS:
            for board in boards:
                board.submit(player, number, meta={"day": number})
        clock.advance(days=1)
        deployment.replica.state.receipts.compact()
        deployment.retention.run_round()
        bodies, state = stored(deployment), deployment.replica.state
        receipts = state.receipts.of_players(-1, state.players.table.find_all(PLAYERS))
        sizes.append((len(bodies["log"]), len(bodies["items"]), len(receipts)))
    (log, items, receipts), (last_log, last_items, last_receipts) = sizes[4], sizes[-1]
    # A day leaves two events for each board, one for the sweep, and one entry in the place of its reports.
    assert last_log - log <= 6 * 7
    assert last_items == items
    assert last_receipts <= receipts + len(PLAYERS)


def test_a_report_or_a_change_of_rules_may_come_in_the_middle(deployment, clock, monkeypatch):
    board = deployment.board(keep="sum", retain_days=1)
    board.submit("ada", 1, id="old")
    clock.advance(days=3)
    run, meanwhile = _Compactor.run, [lambda: board.submit("ada", 2, id="new"), lambda: board.set(title="T")]
    monkeypatch.setattr(_Compactor, "run", lambda self: (meanwhile.pop()(), run(self)))
    with refused("unavailable", "changed"):
        deployment.call(Compact)
    assert deployment.call(Compact).reports == 1
    for _ in deployment.lives():
        assert board.rows() == [(1, "ada", 3)]
