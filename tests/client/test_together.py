"""Replies, and reports that are stored together, through each client."""

import asyncio

import pytest

import laurels
from laurels import aio
from tests.deployment import refused
from tests.ladder import check_concurrent_matches
from tests.servers import running_server

MATCH = [{"board": "arena", "player": "bo", "score": 130}, {"board": "wins", "player": "bo", "score": 1}]


def test_replies_and_preconditions(db, arena):
    db.set_friends("cy", ["ada", "bo"])
    reply = arena.submit("cy", 100, passed=True, if_reports=arena.rank("cy", details=True).reports)
    standing = reply.standings["all"]
    assert (reply.passed, standing.improved, standing.previous.rank, standing.rank) == (["bo"], True, 3, 2)
    with refused("precondition_failed") as caught:
        arena.submit("cy", 200, if_reports=1)
    assert caught.value.status == 409
    daily = db.set_board("daily", windows=["daily"])
    assert daily.submit_many([{"player": "bo", "score": 1, "at": "2020-01-01"}]).uncounted == 1


def test_reports_together_are_given_ids(db, arena):
    with refused("board_not_found", "`scores[1]`"):
        db.submit_together(MATCH)
    with refused("invalid", "`scores[1]`"):
        db.submit_together([MATCH[0], {"player": "bo", "score": 1}])
    with refused("invalid"):
        db.submit_together([])
    wins = db.set_board("wins", keep="sum")
    first, second = db.submit_together(MATCH).results
    assert (first.standings["all"].previous.rank, second.id) == (2, wins.reports("bo").scores[0].id)


def test_reports_together_from_asyncio(tmp_path):
    async def play():
        async with aio.open(tmp_path / "data") as db:
            await db.set_board("arena")
            await db.set_board("wins", keep="sum")
            return await asyncio.gather(*(db.submit_together(MATCH) for _ in range(30)))

    before = [reply.results[1].standings["all"].previous for reply in asyncio.run(play())]
    assert sorted(each.score if each else 0 for each in before) == list(range(30))


def test_a_key_needs_for_each_board_what_a_single_submit_would(server, remote):
    arena, _ = remote.set_board("arena"), remote.set_board("wins", keep="sum")
    remote.set_board("chess", game="chess")
    for limits, reports, code in [
        ({"boards": ["arena"]}, MATCH, "forbidden"),
        ({"boards": ["arena"]}, [MATCH[0], MATCH[1] | {"board": "missing"}], "forbidden"),
        ({}, [MATCH[0], MATCH[1] | {"backfill": True}], "forbidden"),
        ({"game": "chess"}, MATCH, "board_not_found"),
        ({"game": "default"}, [MATCH[0], MATCH[1] | {"board": "chess"}], "board_not_found"),
    ]:
        with laurels.connect(server.url, remote.create_key("write", **limits).key) as db, refused(code):
            db.submit_together(reports)
    assert arena.top().total == 0
    for limits in ({"boards": ["arena", "wins"]}, {"game": "default"}):
        with laurels.connect(server.url, remote.create_key("write", **limits).key) as db:
            assert [each.status for each in db.submit_together(MATCH).results] == ["counted", "counted"]


@pytest.mark.parametrize("back_end", ["sqlite", "postgres+valkey"])
def test_concurrent_matches_lose_no_update(tmp_path, back_end, request):
    if back_end == "sqlite":
        with running_server(tmp_path / "data") as server:
            check_concurrent_matches([server], players=6, matches=120)
        return
    shared = (
        "--ledger",
        request.getfixturevalue("databases")(),
        "--index",
        request.getfixturevalue("sharded_index"),
    )
    env = {"LAURELS_ADMIN_KEY": "an-admin-key-that-both-servers-know"}
    with (
        running_server(tmp_path / "one", *shared, env=env) as one,
        running_server(tmp_path / "two", *shared, env=env) as two,
    ):
        check_concurrent_matches([one, two], players=6, matches=60)
