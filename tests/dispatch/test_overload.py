"""What the server does with more than it can take."""

import asyncio
import threading

import pytest

from laurels.api import limits
from laurels.api.standings import Top
from laurels.api.values import decode_json
from laurels.dispatch import reads
from laurels.dispatch.overload import Lateness
from laurels.rules.viewers import TRUSTED
from tests.server.callers import refusal
from tests.server.in_memory import exchanged, raw_request


@pytest.fixture
def board(local):
    local.ok("PUT", "/v1/boards/b")
    local.ok("POST", "/v1/boards/b/scores/batch", scores=[{"player": n, "score": n} for n in range(2000)])
    local.ok("PUT", "/v1/players/7/friends", friends=[1, 9])
    return "/v1/boards/b"


def test_a_pause_is_not_taken_for_overload_but_staying_behind_is():
    lateness = Lateness()
    after_a_pause = [lateness.should_refuse(0, 5 + step / 1000) for step in range(20)]
    assert not any(after_a_pause)
    staying_behind = [lateness.should_refuse(0, 5.02 + step / 1000) for step in range(30)]
    assert staying_behind[-1]
    assert not lateness.should_refuse(6, 6)
    assert not lateness.should_refuse(6, 7)


def test_an_overload_lasts_while_reads_are_turned_away_and_no_longer():
    lateness = Lateness()
    assert not lateness.should_turn_away(5)
    for step in range(50):
        lateness.should_refuse(0, 5 + step / 1000)
    for step in range(50, 1000):
        now = 5 + step / 1000
        assert lateness.should_turn_away(now) and not lateness.should_refuse(now, now)
    assert not lateness.should_turn_away(6.1)


def test_a_rush_of_costly_reads_is_shed_while_writes_and_ranks_go_on(local, board):
    rush = [local.send("GET", f"{board}/top?limit=1000&offset={offset}") for offset in range(1000)]
    *tops, submit, rank = local.together(
        [
            *rush,
            local.send("POST", f"{board}/scores", json={"player": "new", "score": 1}),
            local.send("GET", f"{board}/players/7"),
        ]
    )
    assert (submit.status_code, rank.status_code, tops[0].status_code) == (200, 200, 200)
    assert (refusal(tops[-1]), tops[-1].headers["retry-after"]) == ((503, "overloaded"), "1")
    assert local("GET", f"{board}/top").status_code == 200


def test_an_overloaded_friend_board_has_only_the_players_score(local, board, monkeypatch):
    whole = local.ok("GET", f"{board}/players/7/friends")
    assert (len(whole["entries"]), whole.get("partial", False)) == (3, False)
    monkeypatch.setattr(reads, "_QUEUED_READS", 0)
    me = {"rank": None, "player": "7", "score": 7, "at": whole["me"]["at"]}
    cut = {"partial": True, "entries": [], "total": 0, "me": me}
    assert local.ok("GET", f"{board}/players/7/friends") == whole | cut
    assert "laurels_partial_friend_boards_total 1.0" in local("GET", "/metrics").text
    rush = local.together(local.send("GET", f"{board}/players/{n}/friends") for n in range(200))
    assert (rush[1].json()["me"]["score"], refusal(rush[-1])) == (1, (503, "overloaded"))


def test_identical_reads_that_wait_together_are_computed_once(local, board, monkeypatch):
    computed, call_now = [], local.service.call_now
    monkeypatch.setattr(local.service, "call_now", lambda *read: computed.append(read) or call_now(*read))
    replies = local.together(local.send("GET", f"{board}/top?limit={1 + n % 2}") for n in range(40))
    assert [len(reply.json()["entries"]) for reply in replies] == [1, 2] * 20
    assert len(computed) == 2


def test_a_read_never_shares_an_answer_begun_before_it_arrived(local, board, monkeypatch):
    scheduler, call, computed = reads.Reads(local.service), local.service.json, []
    has_read, may_return = threading.Event(), threading.Event()

    def slow_call(*read):
        computed.append(call(*read))
        has_read.set()
        may_return.wait(30)
        return computed[-1]

    async def leaders():
        viewer, read = TRUSTED, Top("b", limit=1)
        early = scheduler.on_thread("top", read, viewer)
        await asyncio.to_thread(has_read.wait, 30)
        await local.send("POST", f"{board}/scores", json={"player": "new", "score": 9999})
        late = [scheduler.on_thread("top", read, viewer) for _ in range(3)]
        may_return.set()
        return [decode_json(await each)["entries"][0]["player"] for each in (early, *late)]

    monkeypatch.setattr(local.service, "json", slow_call)
    assert local.run(leaders()) == ["1999", "new", "new", "new"]
    assert len(computed) == 2
    scheduler.close()


@pytest.mark.parametrize("route", ["scores", "import"])
def test_a_sender_who_stalls_gets_a_408(local, board, monkeypatch, route):
    monkeypatch.setattr(limits, "BODY_SECONDS", 0.01)
    request = raw_request("POST", f"{board}/{route}", local.KEY, length=100)
    exchange, body = local.run(exchanged(local.app, request))
    assert (exchange.status.result(), decode_json(body)["code"]) == (408, "too_slow")
    assert not list(local.service.store.folder.glob("uploads/*"))


def test_the_bodies_held_at_once_are_bounded_and_given_back(local, board, monkeypatch):
    monkeypatch.setattr(limits, "BODIES_BYTES", 250)
    body = b'{"player": "a", "score": 1}'.ljust(100)
    for _ in range(2):
        replies = local.together(local.send("POST", f"{board}/scores", content=body) for _ in range(3))
        assert [reply.status_code for reply in replies] == [200, 200, 503]
