"""One id in two games is two people, on every back end."""

import io

import pytest

from laurels.api import limits
from laurels.api.boards import DeleteBoard
from laurels.api.players import ErasePlayer, GetFriends, GetPlayer, SetFriends
from laurels.api.reports import ListReports
from laurels.api.standings import Friends, Ranks, Segments
from laurels.api.transfer import Stage
from laurels.api.upkeep import Compact, Verify
from laurels.features.keys.reach import Reach
from laurels.index import receipts
from laurels.rules.report_counts import COUNTS
from tests.deployment import refused
from tests.features.digests.conftest import receiver, rig  # noqa: F401

pytestmark = pytest.mark.parametrize("back_end", ["sqlite", "postgres", "postgres+valkey"])


def test_one_id_in_two_games_is_two_people(deployment):
    arena = deployment.board("arena", segments=["clan"])
    blitz = deployment.board("blitz", segments=["clan"], game="chess")
    arena.submit("1001", 5, name="Ada", attrs={"clan": "red", "tier": "gold"})
    blitz.submit("1001", 9, name="Bo", attrs={"clan": "blue"})
    blitz.submit("1002", 3, attrs={"clan": "red"})
    deployment.call(SetFriends, player="1001", friends=["1002"], game="chess")
    deployment.set_player("1001", visibility="anonymous", game="chess")
    for _ in deployment.lives():
        ada, bo = (deployment.call(GetPlayer, player="1001", game=game) for game in (None, "chess"))
        assert (ada.name, ada.attrs, ada.visibility) == ("Ada", {"clan": "red", "tier": "gold"}, "public")
        assert (bo.name, bo.attrs, bo.visibility) == ("Bo", {"clan": "blue"}, "anonymous")
        assert arena.rows() == arena.rows(segment="clan:red") == [(1, "1001", 5)]
        assert blitz.rows() == blitz.rows(Friends, player="1001") == [(1, "1001", 9), (2, "1002", 3)]
        assert blitz.rows(segment="clan:red") == [(1, "1002", 3)]
        assert [each.segment for each in arena.call(Segments, attr="clan").entries] == ["red"]
        assert blitz.rows(Ranks, players=["1002", "nobody"]) == [(2, "1002", 3)]
        assert [each.player for each in blitz.call(ListReports, player="1001").scores] == ["1001"]
        assert deployment.call(GetFriends, player="1001").friends == []
        assert deployment.call(GetFriends, player="1001", game="chess").friends == ["1002"]
        with refused("player_not_found"):
            deployment.call(GetPlayer, player="1002")
    deployment.call(ErasePlayer, player="1001", game="chess")
    for _ in deployment.lives():
        assert (arena.rows(), blitz.rows()) == ([(1, "1001", 5)], [(1, "1002", 3)])
        deployment.call(Verify)


def test_the_stored_form_of_an_id_finds_nobody(deployment):
    arena = deployment.board("arena")
    deployment.board("blitz", game="chess").submit("1001", 9)
    arena.submit("ada", 1)
    stored = deployment.service.store.reader.players.stored_id(
        deployment.service.player_number("1001", "chess")
    )
    for kind in (GetPlayer, GetFriends, ErasePlayer):
        with refused("player_not_found"):
            deployment.call(kind, player=stored)
    assert deployment.service.store.reader.players.find_all("default", [stored, "ada"]).tolist() == [-1, 1]


def test_the_longest_ids_of_the_longest_game_come_back_whole_and_break_ties_in_order(deployment):
    board = deployment.board(game="g" * limits.GAME_BYTES)
    ids = [f"{number:03}".rjust(limits.TEXT_BYTES, "x") for number in range(300)] + ["y", "é"]
    for id in ids[:2]:
        board.submit(id, 1, at="2026-03-04T10:00:00Z")
    board.load([{"player": id, "id": "1", "score": 1, "at": "2026-03-04T10:00:00Z"} for id in reversed(ids)])
    for _ in deployment.lives():
        assert [player for _, player, _ in board.rows(limit=1000)] == ids
        assert board.rank(ids[200]).rank == 201


def test_each_game_has_its_own_limit_on_attribute_names(deployment, monkeypatch):
    monkeypatch.setattr(limits, "ATTRIBUTE_NAMES", 2)
    deployment.set_player("ada", attrs={"a": "1", "b": "1"})
    deployment.set_player("ada", attrs={"b": "2", "c": "2"}, game="chess")
    for _ in deployment.lives():
        with refused("too_large"):
            deployment.set_player("ada", attrs={"c": "1"})
        with refused("too_large"):
            deployment.board("blitz", game="chess").submit("bo", 1, attrs={"a": "2"})


def test_a_board_keeps_its_game(deployment):
    blitz = deployment.board("blitz", game="chess")
    assert blitz.set(title="Blitz").game == "chess"
    with refused("conflict", "never changes its game"):
        blitz.set(game="go", rewrite=True)
    row = {"player": "ada", "id": "1", "score": 1}
    with refused("conflict", "never changes its game"):
        blitz.load([row], rules={"game": "go"}, replace=True)
    blitz.load([row], replace=True)
    assert deployment.call(GetPlayer, player="ada", game="chess").player == "ada"


def test_an_erasure_during_an_import_leaves_the_same_id_in_another_game(deployment):
    deployment.set_player("ada")
    deployment.set_player("bo", game="chess")
    erasures = [{"player": "ada"}, {"player": "bo", "game": "chess"}]

    def erase(stage, done, total):
        while stage == Stage.COMMITTING and erasures:
            deployment.call(ErasePlayer, **erasures.pop())

    blitz = deployment.board("blitz", game="chess")
    blitz.load([{"player": id, "id": "1", "score": 1} for id in ("ada", "bo")], progress=erase)
    assert blitz.rows() == [(1, "ada", 1)]


def test_files_digests_and_webhooks_keep_to_their_game(rig, receiver):  # noqa: F811
    db, hook = rig.db, {"url": receiver.url, "secret": receiver.secret}
    rig.fill(2)
    db.set_player("p1", timezone="Asia/Tokyo")
    blitz = db.board("blitz")
    rules = {"game": "chess", "windows": ["daily"], "local_days": True, "grace": 0}
    blitz.import_file(
        io.BytesIO(b"player,name,score,at\np0,Al,70,2026-03-04\np1,Bo,80,2026-03-04\n"), **rules
    )
    db.import_friends(io.BytesIO(b"player,friend\np0,p1\n"), game="chess")
    assert (db.friends("p0", game="chess").friends, db.friends("p0").friends) == (["p1"], [])
    blitz.export(exported := io.BytesIO(), format="csv")
    assert exported.getvalue().splitlines()[1].startswith(b"1,p1,80,")

    rig.digest(receiver.channel)
    with refused("board_not_found"):
        rig.digest(receiver.channel, game="chess")
    digest = rig.digest(
        receiver.channel, game="chess", board="blitz", at="22:00", text="{name} {friend_rank}"
    )
    assert digest.next_run.hour == 22  # Tokyo, where only another game has a player, would come first.
    assert [db.digest("nightly", game=game).board for game in (None, "chess")] == ["steps", "blitz"]
    db.run_digest("nightly", game="chess", wait=False)
    rig.drain()
    assert {each["player"]: each["text"] for each in receiver.messages} == {"p0": "Al 2", "p1": "Bo 1"}
    assert (receiver.accepted[0].event["data"]["digest"], db.digest_runs("nightly").runs) == ("nightly", [])

    db.delete_digest("nightly", game="chess")
    db.set_webhook("prizes", game="chess", **hook)
    assert (db.webhooks().webhooks, len(db.digests().digests)) == ([], 1)
    receiver.attempts.clear()
    rig.tick(days=3)
    assert {attempt.event["data"]["board"] for attempt in receiver.accepted} == {"blitz"}


def test_what_waits_to_be_sent_does_not_follow_a_boards_name_to_another_game(rig, receiver):  # noqa: F811
    rig.fill(1)
    rig.digest(receiver.channel, at="12:05")
    rig.db.set_webhook("prizes", url=receiver.url, secret=receiver.secret)
    rig.start(period="2026-03-04")
    rig.clock.advance(days=1)
    rig.housekeeper.run_round()
    rig.scheduler.enqueue_due()
    rig.db.delete_board("steps")
    rig.db.set_board("steps", windows=["daily"], game="chess").submit(
        "ada", 5, at="2026-03-04", backfill=True
    )
    rig.tick()
    rig.tick(days=1, minutes=6)
    assert receiver.attempts == []
    assert "no board" in rig.db.digest("nightly").disabled


@pytest.mark.parametrize(
    ("windows", "boards_between"), [(["all"], 0), (["daily"], receipts.DISTINCT_BOARDS - 1)]
)
def test_a_player_is_on_a_board_until_it_holds_nothing_of_theirs(deployment, clock, windows, boards_between):
    def on_others(*ids):
        def read(reader):
            return Reach(["mine"]).has_on_others(reader, reader.players.find_all("default", list(ids)))

        return deployment.service.store.read(read).tolist()

    deployment.board("mine").submit_each(ada=1, bo=1, cy=1, di=1)
    # With the gap, the two boards' receipts have the same tag.
    deployment.replica.state.catalog.boards_made += boards_between
    theirs = deployment.board("theirs", windows=windows, retain_days=2, history=1)
    theirs.submit_each(bo=2, cy=1)
    assert on_others("ada", "bo", "cy", "nobody") == [False, True, True, False]
    clock.advance(days=9)
    theirs.submit("di", 1)
    assert deployment.call(Compact).reports == 2
    for _ in deployment.lives():
        assert on_others("ada", "bo", "cy", "di") == [False, True, True, True]
    # Format 2 carried no counts of reports, so only the periods' rows tell.
    del deployment.service.store.reader.board("theirs").compaction.by_period[COUNTS]
    assert on_others("ada", "bo", "cy", "di") == [False, True, windows == ["all"], True]
    theirs.call(DeleteBoard)
    assert on_others("ada", "bo", "cy", "di") == [False] * 4
