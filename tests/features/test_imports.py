"""An import is all or nothing, and whatever is acknowledged while it runs stands."""

from contextlib import suppress

import pytest

from laurels.api.boards import DeleteBoard, GetBoard, ListBoards
from laurels.api.players import ChangeFriends, ErasePlayer, GetFriends, GetPlayer
from laurels.api.reports import Approve, ListReports, Void
from laurels.api.standings import Top
from laurels.api.upkeep import Verify
from laurels.ledger.interface import Item
from tests.deployment import Board, refused

pytestmark = pytest.mark.usefixtures("tiny")
BEFORE = pytest.mark.parametrize("stage", ["Storing", "Committing"])
ANY_TIME = pytest.mark.parametrize("stage", ["Storing", "Counting"])
EITHER_WAY = pytest.mark.parametrize("replace", [False, True])
ROWS = [
    {"player": f"p{n}", "id": "row", "score": n, "name": f"File {n}", "attrs": {"club": "file"}}
    for n in range(60)
]


def once_at(stage, act):
    acted = []

    def progress(reached, done, total):
        if reached == stage and not acted:
            acted.append(True)
            act()

    return progress


def interrupt():
    raise KeyboardInterrupt


def staged(deployment):
    return deployment.replica.ledger.item_numbers(Item.STAGED, 0, 1000)


@pytest.fixture
def arena(deployment):
    board = deployment.board(public=True)
    board.submit("p59", 1000, id="old", name="Old")
    return board


@BEFORE
@EITHER_WAY
def test_an_import_that_is_stopped_before_it_is_accepted_leaves_nothing(deployment, arena, stage, replace):
    with pytest.raises(KeyboardInterrupt):
        arena.load(ROWS, replace=replace, rules={"title": "New"}, progress=once_at(stage, interrupt))
    assert staged(deployment) == []
    for _ in deployment.lives():
        assert arena.rows() == [(1, "p59", 1000)]
        assert arena.call(GetBoard).title == "arena"
        player = deployment.call(GetPlayer, player="p59")
        assert (player.name, player.attrs) == ("Old", {})
        with refused("player_not_found"):
            deployment.call(GetPlayer, player="p0")


@EITHER_WAY
def test_an_accepted_import_is_finished_by_the_next_start(deployment, arena, replace):
    with pytest.raises(KeyboardInterrupt):
        arena.load(ROWS, replace=replace, progress=once_at("Counting", interrupt))
    assert staged(deployment)
    deployment.crash()
    assert arena.call(Top).total == 60
    assert arena.rank("p59").score == (59 if replace else 1000)
    assert deployment.call(GetPlayer, player="p59").name == "File 59"
    assert staged(deployment) == []
    deployment.call(Verify)


@ANY_TIME
@EITHER_WAY
def test_a_rule_that_is_changed_during_an_import_stands(deployment, arena, stage, replace):
    change = once_at(stage, lambda: arena.set(public=False, title="Later"))
    arena.load(ROWS, replace=replace, rules={"title": "File", "ties": "first", "history": 5}, progress=change)
    for _ in deployment.lives():
        rules = arena.call(GetBoard)
        assert (rules.public, rules.title, rules.history) == (False, "Later", 5)
        assert arena.call(Top).total == 60


@ANY_TIME
@EITHER_WAY
def test_a_board_that_is_deleted_during_an_import_stays_deleted(deployment, arena, stage, replace):
    with refused("board_not_found", "deleted during the import"):
        arena.load(ROWS, replace=replace, progress=once_at(stage, lambda: arena.call(DeleteBoard)))
    for _ in deployment.lives():
        assert deployment.call(ListBoards).boards == []
        assert staged(deployment) == []


@ANY_TIME
@EITHER_WAY
def test_weights_that_change_during_an_import_score_every_row_or_refuse_it(deployment, stage, replace):
    board = deployment.board(weights={"goals": 1})
    rows = [{"player": f"p{n}", "id": "row", "score": n, "metrics": {"goals": n}} for n in range(60)]

    def change():
        board.submit("live", metrics={"goals": 100}, id="live")
        board.set(weights={"goals": 3}, rewrite=True)

    expected = {"live": 300}
    if stage == "Storing":
        with refused("conflict", "weights changed during the import"):
            board.load(rows, replace=replace, progress=once_at(stage, change))
    else:
        board.load(rows, replace=replace, progress=once_at(stage, change))
        expected |= {f"p{n}": 3 * n for n in range(60)}
    for _ in deployment.lives():
        assert {player: score for _, player, score in board.rows(limit=100)} == expected


@ANY_TIME
@EITHER_WAY
def test_a_player_who_is_changed_during_an_import_keeps_the_change(deployment, arena, stage, replace):
    deployment.set_player("p58")

    def change():
        deployment.set_player("p59", name="Later", attrs={"club": "later"})
        deployment.call(ErasePlayer, player="p58")

    loaded = arena.load(ROWS, replace=replace, progress=once_at(stage, change))
    assert (loaded.counted, [each.index for each in loaded.refusals]) == (59, [58])
    for _ in deployment.lives():
        player = deployment.call(GetPlayer, player="p59")
        assert (player.name, player.attrs) == ("Later", {"club": "later"})
        assert deployment.call(GetPlayer, player="p57").name == "File 57"
        with refused("player_not_found"):
            deployment.call(GetPlayer, player="p58")


@ANY_TIME
def test_reports_and_verdicts_during_a_replacement_are_carried_over(deployment, stage):
    board = deployment.board(keep="sum", review_beyond=500, windows=["all", "daily"])
    board.submit("p59", 59, id="row")
    board.submit("gone", 5, id="old")

    def play():
        board.submit("ada", 100, id="a", meta={"car": "red"})
        board.submit("ada", 20, id="voided")
        board.submit("bo", 900, id="approved")
        board.submit("cy", 800, id="held")
        board.call(Void, player="ada", id="voided")
        board.call(Approve, player="bo", id="approved")
        board.call(Void, player="p59", id="row")

    board.load(ROWS, replace=True, progress=once_at(stage, play))
    for _ in deployment.lives():
        assert board.rows(limit=3) == [(1, "bo", 900), (2, "ada", 100), (3, "p58", 58)]
        assert board.call(Top).total == 61
        assert board.rows(window="daily") == [(1, "bo", 900), (2, "ada", 100)]
        assert board.rank("ada").meta == {"car": "red"}
        assert board.call(ListReports, player="cy").scores[0].status == "held"
        assert board.submit("ada", 100, id="a").status == "duplicate"
    deployment.call(Verify)


def test_a_board_that_is_made_while_an_import_fills_it_keeps_its_rules_and_reports(deployment):
    def make():
        deployment.board("new", public=True).submit("ada", 100)

    Board(deployment, "new").load(ROWS, rules={"title": "File"}, progress=once_at("Counting", make))
    rules = deployment.call(GetBoard, board="new")
    assert (rules.public, rules.title) == (True, "File")
    assert Board(deployment, "new").rows(limit=2) == [(1, "ada", 100), (2, "p59", 59)]


@pytest.mark.parametrize("stage", ["Storing", "Counting"])
def test_an_import_of_friends_is_all_or_nothing(deployment, stage):
    lists = {f"p{n}": [f"p{n + 1}"] for n in range(9)}
    with suppress(KeyboardInterrupt):
        deployment.load_friends(lists, once_at(stage, interrupt))
    deployment.crash()
    for id in lists:
        if stage == "Counting":
            assert deployment.call(GetFriends, player=id).friends == lists[id]
        else:
            with refused("player_not_found"):
                deployment.call(GetFriends, player=id)


@ANY_TIME
def test_an_import_of_friends_undoes_no_removal_or_erasure(deployment, stage):
    deployment.call(ChangeFriends, player="ada", add=["bo", "cy"])

    def change():
        deployment.call(ChangeFriends, player="ada", remove=["bo"])
        deployment.call(ErasePlayer, player="cy")

    deployment.load_friends({"x": ["y"], "ada": ["bo", "cy", "di"], "cy": ["ada"]}, once_at(stage, change))
    assert deployment.call(GetFriends, player="ada").friends == ["di"]
    with refused("player_not_found"):
        deployment.call(GetPlayer, player="cy")
