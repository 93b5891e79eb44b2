"""The audit trail, and undoing a void."""

import pytest

import laurels
from laurels.api.audit import GetAudit
from laurels.api.operations import OPERATIONS
from laurels.api.players import ErasePlayer
from laurels.api.reports import Approve, ListHeld, SubmitBatch, Unvoid, Void
from laurels.api.upkeep import Verify
from laurels.features.audit.recorder import ACTIONS
from tests.deployment import refused
from tests.servers import running_server


def trail(deployment, **filters):
    entries = deployment.call(GetAudit, **filters).entries
    return [(each.action, each.board, each.player, each.report, each.reason) for each in entries]


def test_every_admin_change_is_recorded_and_takes_a_reason():
    changes = {
        each.request for each in OPERATIONS.values() if each.access == "admin" and each.method != "GET"
    }
    assert changes - set(ACTIONS) == {Verify}
    assert all("reason" in kind.__struct_fields__ for kind in ACTIONS)


def test_changes_are_listed_newest_first_and_a_repeat_or_a_refusal_leaves_none(deployment):
    arena = deployment.board(reason="launch")
    deployment.board("side")
    arena.submit("ada", 5, id="m1")
    deployment.set_player("ada", name="Ada")
    for _ in range(2):
        arena.call(Void, player="ada", id="m1", reason="too fast")
        deployment.set_player("ada", banned=True)
    with refused("report_not_found"):
        arena.call(Void, player="ada", id="m2")
    made, void = ("set_board", "arena", None, None, "launch"), ("void", "arena", "ada", "m1", "too fast")
    ban = ("ban", None, "ada", None, None)
    for _ in deployment.lives():
        assert trail(deployment) == [ban, void, ("set_board", "side", None, None, None), made]
        assert trail(deployment, board="arena") == [void, made]
        assert trail(deployment, player="ada") == [ban, void]
        assert trail(deployment, board="arena", limit=1, offset=1) == [made]
        assert trail(deployment, player="nobody") == []


def test_a_backfill_is_recorded_once_and_a_batch_of_them_has_one_entry(deployment):
    arena = deployment.board()
    arena.submit("bo", 1)
    for _ in range(2):
        arena.submit("ada", 5, id="m1", backfill=True)
    arena.call(SubmitBatch, scores=[{"player": id, "score": 1, "backfill": True} for id in "xyz"])
    assert trail(deployment)[:-1] == [
        ("backfill", "arena", None, None, None),
        ("backfill", "arena", "ada", "m1", None),
    ]


def test_erasure_keeps_the_entries_without_the_player(deployment):
    arena, id = deployment.board(), "player-to-be-forgotten"
    arena.submit(id, 5, id=f"{id}-1")
    arena.call(Void, player=id, id=f"{id}-1", reason=f"{id} cheated")
    deployment.call(ErasePlayer, player=id, reason=f"asked by {id}.")
    assert trail(deployment)[:2] == [
        ("erase_player", None, None, None, "asked by [erased]."),
        ("void", "arena", None, None, "[erased] cheated"),
    ]
    assert id not in repr(list(deployment.replica.ledger.tables()))


@pytest.mark.parametrize("keep", ["best", "sum", "latest"])
def test_undoing_a_void_gives_back_the_standing(deployment, keep):
    arena = deployment.board(keep=keep, windows=["all", "daily"])
    arena.submit("ada", 5, id="m1")
    arena.submit("ada", 9, id="m2")
    before = arena.rank("ada")
    arena.call(Void, player="ada", id="m2")
    assert arena.rank("ada").score == 5
    for _ in range(2):
        assert arena.call(Unvoid, player="ada", id="m2").status == "counted"
    for _ in deployment.lives():
        assert arena.rank("ada") == before


def test_undoing_a_void_approves_nothing(deployment):
    arena = deployment.board(review_beyond=10)
    for player in ("ada", "bo", "cy"):
        arena.submit(player, 99, id="m1")
    arena.call(Approve, player="bo", id="m1")
    for player, status in (("ada", "held"), ("bo", "counted")):
        arena.call(Void, player=player, id="m1")
        assert arena.call(Unvoid, player=player, id="m1").status == status
    for _ in deployment.lives():
        assert arena.rows() == [(1, "bo", 99)]
        assert [each.player for each in arena.call(ListHeld).scores] == ["ada", "cy"]
    deployment.call(Verify)


def test_a_server_records_the_key_of_each_change(tmp_path):
    (sheet := tmp_path / "scores.csv").write_text("player,score\nada,1\n")
    with running_server(tmp_path / "data") as server, laurels.connect(server.url, server.key) as owner:
        key = owner.create_key("admin")
        with laurels.connect(server.url, key.key) as moderator:
            moderator.board("arena").import_file(sheet, reason="round 1")
            moderator.pause_deliveries(reason="outage")
            moderator.delete_board("arena", reason="a test & no more")
        *theirs, made = owner.audit().entries
    assert [(each.key, each.action, each.reason) for each in theirs] == [
        (key.id, "delete_board", "a test & no more"),
        (key.id, "pause_deliveries", "outage"),
        (key.id, "import", "round 1"),
    ]
    assert (made.action, made.name) == ("create_key", key.id)
    assert made.key not in (None, key.id)


def test_a_player_is_looked_up_in_the_game_of_the_board(deployment):
    board = deployment.board(game="chess")
    board.submit("ada", 5, id="m1")
    board.call(Void, player="ada", id="m1")
    assert trail(deployment, board="arena", player="ada") == [("void", "arena", "ada", "m1", None)]
    assert trail(deployment, board="arena", player="ada", game="default") == []
