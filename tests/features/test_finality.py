"""A finished period changes only by a moderator's act, and each act raises its revision."""

import io
from contextlib import closing

import pytest

from laurels import dispatch
from laurels.api.boards import DeleteBoard, Rebuild
from laurels.api.players import ErasePlayer
from laurels.api.reports import Approve, Unvoid, Void
from laurels.api.standings import Around, ListPeriods, Segments, Top
from laurels.api.upkeep import Backup, Compact, Verify
from laurels.features.standings.pages import top
from laurels.ledger import events
from laurels.rules.viewers import STRANGER, TRUSTED
from laurels.store import MustWait, projections
from tests.deployment import Board, Deployment, refused

DAY, NEXT_DAY = "2026-03-04", "2026-03-05"
only_sqlite = pytest.mark.parametrize("back_end", ["sqlite"])


def result(board, period=DAY, viewer=TRUSTED, **fields):
    page = board.call(Top, viewer, period=period, **fields)
    return page.revision, [entry.player for entry in page.entries]


def teams(board, period=DAY):
    page = board.call(Segments, attr="clan", period=period)
    return page.revision, [(entry.segment, entry.score) for entry in page.entries]


def finished_day(deployment, **rules):
    board = deployment.board(**{"windows": ["daily"]} | rules)
    for player, score, clan in [("a", 30, "red"), ("b", 20, "blue"), ("c", 15, "blue")]:
        board.submit(
            player, score, id="first", attrs={"clan": clan}, name=player.upper(), meta={"of": player}
        )
    assert result(board) == (None, ["a", "b", "c"])
    deployment.clock.advance(days=1)
    return board


def test_a_clan_cannot_recruit_a_finished_weeks_win(deployment, clock):
    board = deployment.board(keep="sum", windows=["weekly"], segments=["clan"])
    board.submit("r", 150, attrs={"clan": "red"})
    board.submit("b", 90, attrs={"clan": "blue"})
    board.submit("free", 1000)
    clock.advance(days=7)
    deployment.set_player("free", attrs={"clan": "blue"})
    for _ in deployment.lives():
        assert teams(board) == (0, [("red", 150), ("blue", 90)])


def test_a_winner_who_turns_private_keeps_the_place_and_a_ban_is_a_revision(deployment):
    board = finished_day(deployment)
    deployment.set_player("a", visibility="private")
    assert result(board) == (0, ["a", "b", "c"])
    assert result(board, viewer=STRANGER) == (0, [None, "b", "c"])
    with refused("not_ranked"):
        board.rank("a", STRANGER, period=DAY)
    deployment.set_player("b", banned=True)
    for _ in deployment.lives():
        assert result(board, viewer=STRANGER) == (1, [None, "c"])
        assert (board.rank("a", period=DAY).rank, board.rank("a", period=DAY).revision) == (1, 1)
        assert [each.revision for each in board.call(ListPeriods).periods] == [1]


def test_a_player_who_was_private_when_it_finished_stays_out(deployment, clock):
    board = deployment.board(windows=["daily", "all"])
    board.submit_each(a=2, b=1)
    clock.set("2026-03-05T00:59:59Z")
    deployment.set_player("a", visibility="private")
    clock.advance(seconds=1)
    deployment.set_player("a", visibility="public")
    board.set(grace=0)
    for _ in deployment.lives():
        assert result(board) == (0, ["b"])
        assert result(board, "current", window="all") == (None, ["a", "b"])


def test_an_erased_player_keeps_the_place_and_the_team_but_a_ban_outlasts_erasure(deployment):
    board = finished_day(deployment, segments=["clan"], windows=["daily", "all"])
    deployment.set_player("c", banned=True)
    for player in "ac":
        deployment.call(ErasePlayer, player=player)
    board.submit("a", 1)
    for _ in deployment.lives():
        first, second = board.call(Around, player="b", period=DAY, details=True).entries
        assert (first.rank, first.score, first.player, first.name, first.meta) == (1, 30, None, None, None)
        assert [entry.player for entry in board.export(period=DAY)[1]] == [None, second.player]
        assert teams(board) == (1, [("red", 30), ("blue", 20)])
        assert board.rows(window="all") == [(1, "b", 20), (2, "a", 1)]
        with refused("not_ranked"):
            board.rank("a", period=DAY)
    deployment.call(Verify)


def test_an_erased_player_keeps_the_place_in_an_exact_tie(deployment, clock):
    board = deployment.board(windows=["daily"], segments=["clan"], retain_days=2)
    for player in "edcba":
        board.submit(player, 1, at=DAY, attrs={"clan": "red"})
    clock.advance(days=1)
    for player in "db":
        deployment.call(ErasePlayer, player=player)
    for _ in deployment.lives():
        assert result(board) == result(board, segment="clan:red") == (0, ["a", None, "c", None, "e"])
        deployment.call(Verify)
    clock.advance(days=3)
    assert deployment.call(Compact).periods == 1
    assert result(board) == (0, ["a", None, "c", None, "e"])


def test_an_erased_players_weighted_score_stays(deployment, clock):
    board = deployment.board(windows=["daily"], weights={"likes": 1})
    board.submit("a", metrics={"likes": 2})
    board.set(weights={"likes": 10}, rewrite=True)
    clock.advance(days=1)
    deployment.call(ErasePlayer, player="a")
    for _ in deployment.lives():
        assert board.rows(period=DAY) == [(1, None, 20)]


@only_sqlite
def test_erasure_keeps_only_the_attributes_that_a_finished_period_ranks_by(deployment):
    finished_day(deployment, segments=["clan"])
    deployment.set_player("a", attrs={"email": "a-private-address@example.org"})
    deployment.call(ErasePlayer, player="a")
    deployment.close()
    files = [path for path in deployment.folder.rglob("*") if path.is_file()]
    assert files and not any(b"a-private-address" in path.read_bytes() for path in files)


def test_each_moderators_act_raises_the_revision_of_only_the_periods_that_it_touches(deployment, clock):
    board = finished_day(deployment, review_beyond=100)
    board.submit("other", 1)
    clock.advance(days=1)
    board.submit("d", 500, id="held", at=DAY, backfill=True)
    board.submit("e", 1, at=DAY)
    assert result(board) == (0, ["a", "b", "c"])
    acts = [
        (lambda: board.call(Void, player="a", id="first"), "bc"),
        (lambda: board.call(Unvoid, player="a", id="first"), "abc"),
        (lambda: board.call(Approve, player="d", id="held"), "dabc"),
        (lambda: deployment.set_player("d", banned=True), "abc"),
        (lambda: deployment.set_player("d", banned=False), "dabc"),
        (lambda: board.load([{"player": "f", "id": "row", "score": 2, "at": DAY}]), "dabcf"),
        (lambda: board.submit("g", 1, id="late", at=DAY, backfill=True), "dabcfg"),
    ]
    for revision, (act, players) in enumerate(acts, 1):
        for _ in range(2):  # A retry is not another act.
            act()
            assert result(board) == (revision, list(players))
    assert result(board, NEXT_DAY) == (0, ["other"])
    board.set(order="asc", rewrite=True)
    deployment.call(Rebuild)
    for _ in deployment.lives():
        assert (result(board), result(board, NEXT_DAY)) == ((8, list("gfcbad")), (1, ["other"]))


def test_revisions_go_on_under_the_same_name(deployment):
    board, rows = finished_day(deployment), [{"player": "z", "id": "row", "score": 2, "at": DAY}]
    board.call(Void, player="a", id="first")
    board.load(rows, replace=True)
    assert result(board) == (2, ["z"])
    board.call(DeleteBoard)
    board.load(rows, rules={"windows": ["daily"]})
    for _ in deployment.lives():
        assert result(board) == (3, ["z"])
    (other := Board(deployment, "other")).load(rows, rules={"windows": ["daily"]})
    assert result(other) == (0, ["z"])


def test_an_admin_can_date_an_attribute(deployment, clock):
    board = finished_day(deployment, segments=["clan"])
    board.submit("a", 5)
    clock.advance(days=1)
    deployment.set_player("a", attrs={"clan": "green"})
    for _ in range(2):
        assert deployment.set_player("a", attrs={"clan": "blue"}, since=NEXT_DAY).attrs == {"clan": "green"}
    for _ in deployment.lives():
        assert teams(board) == (0, [("blue", 35), ("red", 30)])
        assert teams(board, NEXT_DAY) == (1, [("blue", 5)])
    with refused("invalid_time", "future"):
        deployment.set_player("a", attrs={"clan": "red"}, since="2027-01-01")
    with refused("invalid", "attrs"):
        deployment.set_player("a", since=DAY)


def test_an_import_that_dates_attributes_revises_the_other_boards_that_it_changes(deployment):
    board = finished_day(deployment, segments=["clan"])
    other = deployment.board("other", windows=["daily"])
    row = {"score": 1, "at": f"{DAY}T20:00:00Z", "attrs": {"clan": "blue"}}
    other.load([row | {"player": player, "id": "same"} for player in "bc"])
    assert teams(board) == (0, [("blue", 35), ("red", 30)])
    other.load([row | {"player": player, "id": "moved", "attrs": {"clan": "red"}} for player in "bc"])
    assert teams(board) == (1, [("red", 65)])


def test_a_finished_period_keeps_its_tiers_unless_they_are_rewritten(deployment):
    def tiers(period):
        page = board.call(Top, period=period, limit=1)
        return page.revision, page.entries[0].tier

    board, new = (
        finished_day(deployment, tiers=[{"name": "gold", "top_rank": 1}]),
        [{"name": "ace", "score": 1}],
    )
    board.submit("a", 1)
    board.set(tiers=new)
    for _ in deployment.lives():
        assert (tiers(DAY), tiers(NEXT_DAY)) == ((0, "gold"), (None, "ace"))
    for _ in range(2):
        board.set(tiers=new, rewrite=True)
    for _ in deployment.lives():
        assert tiers(DAY) == (1, "ace")


def test_a_clock_that_steps_back_lets_no_player_change_a_finished_period(deployment, clock):
    board = finished_day(deployment, segments=["clan"])
    before = result(board), teams(board)
    clock.advance(hours=-20)
    deployment.set_player("a", visibility="private", attrs={"clan": "blue"})
    assert (result(board), teams(board)) == before


def test_a_ban_reaches_compacted_periods_and_reads_no_others(deployment, clock, monkeypatch):
    board = finished_day(deployment, retain_days=1)
    for _ in range(20):
        board.submit("other", 1)
        clock.advance(days=1)
    deployment.call(Compact)
    state, logged = deployment.replica.state, deployment.service.store.reader.position
    compaction = state.named[board.name].compaction
    assert sum(map(compaction.is_frozen, compaction.by_period)) == 20
    with monkeypatch.context() as patch:
        patch.setattr(state.history, "carried", lambda *_: pytest.fail("a chunk was read"))
        deployment.set_player("a", banned=True)
    assert state.mark.position - logged <= 3
    for _ in deployment.lives():
        assert (result(board), result(board, NEXT_DAY)) == ((1, ["b", "c"]), (0, ["other"]))


@only_sqlite
def test_a_restored_backup_has_the_same_final_results(deployment, clock, tmp_path):
    board = finished_day(deployment, segments=["clan"])
    deployment.call(ErasePlayer, player="a")
    deployment.set_player("c", banned=True)
    dispatch.restore(io.BytesIO(b"".join(deployment.call(Backup))), tmp_path / "restored")
    with closing(Deployment(tmp_path / "restored", clock)) as restored:
        board = Board(restored, board.name)
        assert (result(board), teams(board)) == ((1, [None, "b"]), (1, [("red", 30), ("blue", 20)]))


@only_sqlite
def test_no_read_sees_a_change_under_the_old_revision(deployment, monkeypatch):
    board, revise, waited = finished_day(deployment), projections.APPLIERS[events.Revised], []
    assert result(board) == (0, ["a", "b", "c"])

    def read_first(*arguments):
        with pytest.raises(MustWait):
            deployment.service.store.read_now(top, Top(board.name, period=DAY), TRUSTED)
        waited.append(revise(*arguments))

    monkeypatch.setitem(projections.APPLIERS, events.Revised, read_first)
    board.call(Void, player="a", id="first")
    assert waited and result(board) == (1, ["b", "c"])


@only_sqlite
def test_a_rule_that_would_remove_stored_data_needs_rewrite(deployment, clock):
    board = finished_day(deployment)
    clock.advance(days=9)
    board.set(history=1)
    board.set(history=1000, retain_days=30)
    with refused("rewrite_required", "would permanently remove 3 reports from before 2026-03-09. "):
        board.set(retain_days=5)
    with refused("rewrite_required", "up to 1 entry below the top 2 of 1 finished period"):
        board.set(history=2)
    with refused("rewrite_required", "past rankings of 'arena'. Setting `retain_days` to 5 would"):
        board.set(order="asc", retain_days=5)
    board.set(history=3)
    assert deployment.call(Compact).reports == 0
    board.set(retain_days=5, history=2, rewrite=True)
    assert deployment.call(Compact).reports == 3
    assert result(board) == (0, ["a", "b"])
