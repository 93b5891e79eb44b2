"""An erased player is on no board, and in no file."""

import pytest

from laurels.api.boards import DeleteBoard
from laurels.api.players import ErasePlayer, GetFriends, GetPlayer, SetFriends
from laurels.api.reports import ListHeld, Void
from laurels.api.standings import Friends, Segments
from laurels.rules.player_flags import ERASED
from tests.deployment import refused

ID = "zq-erase-me-7731"
PERSONAL = [ID, "Former Name Xyzzy", "Current Name Xyzzy", "secret-meta-xyzzy", "device-address-xyzzy"]


def found_in_files(folder, texts):
    files = [file for file in folder.rglob("*") if file.is_file()]
    return {(text, file.name) for file in files for text in texts if text.encode() in file.read_bytes()}


def live_a_full_life(deployment, clock):
    """The player's id also gets into report ids and an attribute, as it does in real games."""
    meta = {"note": "secret-meta-xyzzy"}
    arena = deployment.board(windows=["all", "daily"], segments=["guild"], review_beyond=1000)
    arena.load([{"player": ID, "id": f"{ID}-row", "score": 1, "at": "2026-01-01", "meta": meta}])
    for day in range(4):
        arena.submit_each(**{f"other-{number}": number for number in range(30)})
        arena.submit(
            ID,
            50 + day,
            id=f"{ID}-{day}",
            meta=meta,
            name="Former Name Xyzzy",
            attrs={"guild": f"{ID}-clan-{day}"},
        )
        arena.call(Segments, window="daily", attr="guild")
        clock.advance(days=1)
    arena.submit(ID, 5000, id=f"{ID}-held", meta=meta)
    arena.call(Void, player=ID, id=f"{ID}-3")
    gone = deployment.board("deleted")
    gone.submit(ID, 1, id=f"{ID}-gone", meta=meta)
    gone.call(DeleteBoard)
    replaced = deployment.board("replaced")
    replaced.submit(ID, 1, id=f"{ID}-replaced", meta=meta)
    replaced.load([{"player": "other-1", "id": "1", "score": 1}], replace=True)
    devices = [{"channel": "apns", "address": "device-address-xyzzy"}]
    deployment.set_player(ID, name="Current Name Xyzzy", devices=devices)
    deployment.call(SetFriends, player=ID, friends=["other-1"])
    deployment.call(SetFriends, player="other-1", friends=[ID, "other-2"])
    return arena


@pytest.mark.parametrize("sizes", ["real", "tiny"])
@pytest.mark.parametrize("then", ["close", "crash"])
@pytest.mark.parametrize("back_end", ["sqlite"])
def test_nothing_of_an_erased_player_is_in_any_file(deploy, clock, request, sizes, then):
    if sizes == "tiny":
        request.getfixturevalue("tiny")
    deployment = deploy(clock)
    live_a_full_life(deployment, clock)
    deployment.restart()
    assert {text for text, _ in found_in_files(deployment.folder, PERSONAL)} >= {ID, *PERSONAL[2:]}

    deployment.call(ErasePlayer, player=ID)
    if then == "crash":
        deployment.crash()
    deployment.close()
    assert found_in_files(deployment.folder, PERSONAL) == set()


def test_an_erased_player_is_on_no_open_period_or_list(deployment, clock):
    arena = live_a_full_life(deployment, clock)
    token = deployment.token_of(ID)
    deployment.restart()
    deployment.call(ErasePlayer, player=ID)
    for life in deployment.lives():
        assert arena.rows(limit=1) == [(1, "other-29", 29)]
        assert arena.rows(window="daily", period="2026-03-04", limit=1) == [(1, None, 50)]
        teams = arena.call(Segments, attr="guild", window="daily", period="2026-03-04").entries
        assert [(team.segment, team.score) for team in teams] == [(f"erased-{token}", 50)]
        assert arena.call(Segments, attr="guild").entries == arena.call(ListHeld).scores == [], life
        assert deployment.call(GetFriends, player="other-1").friends == ["other-2"], life
        assert deployment.replica.reader.players.flags(token) & ERASED, life
        with refused("player_not_found"):
            deployment.call(GetPlayer, player=ID)


def test_a_later_report_makes_a_new_player(deployment, clock):
    arena = live_a_full_life(deployment, clock)
    token = deployment.token_of(ID)
    deployment.set_player(ID, banned=True)
    deployment.call(ErasePlayer, player=ID)
    assert arena.submit(ID, 7, id=f"{ID}-0").status == "counted"
    for life in deployment.lives():
        standing = arena.rank(ID, details=True)
        assert (standing.score, standing.count, standing.name, standing.meta) == (7, 1, None, None), life
        assert deployment.token_of(ID) != token, life
        assert arena.rows(Friends, player=ID) == [(1, ID, 7)], life
        assert deployment.call(GetFriends, player="other-1").friends == ["other-2"], life


def test_an_erasure_leaves_what_others_share_with_the_player(deployment):
    arena = deployment.board(keep="sum", segments=["guild"])
    for player in ("a", "b"):
        arena.submit(player, 5, id="match", name="Sam", meta="same", attrs={"guild": "owls"})
    deployment.call(ErasePlayer, player="a")
    for life in deployment.lives():
        assert arena.submit("b", 5, id="match").status == "duplicate", life
        standing = arena.rank("b", segment="guild:owls")
        assert (standing.total, standing.name, standing.meta) == (1, "Sam", "same"), life
