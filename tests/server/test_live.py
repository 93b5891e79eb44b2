"""Server-sent events."""

import asyncio
import gc
import json

import pytest

from laurels.api import limits
from laurels.api.boards import DeleteBoard, SetBoard
from laurels.api.reports import Submit
from laurels.dispatch import reads
from laurels.server import live
from tests.server.callers import refusal
from tests.server.in_memory import Exchange, raw_request


class Listener:
    """Follows a stream of the application in this process."""

    def __init__(self, local, query="", key=None):
        async def connect():
            self.exchange = Exchange(local.app, raw_request("GET", f"/v1/boards/b/live?{query}", key))
            assert await self.exchange.status == 200

        self._local = local
        local.run(connect())

    def next(self):
        event = self._local.run(asyncio.wait_for(self.exchange.pieces.get(), 20))
        return self.next() if event.startswith(b":") else json.loads(event.partition(b"data: ")[2])

    def leave(self):
        async def leave():
            self.exchange.close()

        self._local.run(leave())

    def players(self):
        return [entry["player"] for entry in self.next()["entries"]]

    def wait_until_ended(self):
        async def ended():
            while self.exchange.connection in self._local.app.connections:
                await asyncio.sleep(0.001)

        self._local.run(asyncio.wait_for(ended(), 20))


@pytest.fixture
def board(local):
    local.ok("PUT", "/v1/boards/b", public=True, windows=["all", "daily"])
    local.ok("POST", "/v1/boards/b/scores", player="ada", score=10)
    return "/v1/boards/b"


def test_a_real_stream_shows_the_top_and_then_each_change(admin, keyless, new_board):
    board = new_board({"ada": 1}, public=True)
    with keyless.stream("GET", f"{board}/live?limit=2") as stream:
        assert stream.headers["content-type"] == "text/event-stream"
        events = (json.loads(line[6:]) for line in stream.iter_lines() if line.startswith("data: "))
        assert next(events) == keyless.get(f"{board}/top").json()
        admin.post(f"{board}/scores", json={"player": "bo", "score": 2, "meta": {"lap": 3}})
        assert next(events) == keyless.get(f"{board}/top").json()


def test_a_players_stream_is_null_until_they_are_ranked(local, board):
    listener = Listener(local, "player=bo")
    assert listener.next() is None
    local.ok("POST", f"{board}/scores", player="bo", score=5)
    assert listener.next() == local.ok("GET", f"{board}/players/bo")


def test_a_new_period_shows_without_a_write(local, board, clock):
    listener = Listener(local, "window=daily")
    assert listener.players() == ["ada"]
    clock.advance(days=1)
    page = listener.next()
    assert (page["period"], page["entries"]) == ("2026-03-05", [])


def test_each_stream_sees_what_its_viewer_may(local, board):
    keyless, trusted, follower = (
        Listener(local),
        Listener(local, key=local.KEY),
        Listener(local, "player=ada"),
    )
    assert (keyless.players(), trusted.players(), follower.next()["rank"]) == (["ada"], ["ada"], 1)
    local.ok("PUT", "/v1/players/ada", visibility="anonymous")
    assert (keyless.players(), follower.next()) == ([None], None)
    local.ok("POST", f"{board}/scores", player="bo", score=5)
    assert (keyless.players(), trusted.players()) == ([None, "bo"], ["ada", "bo"])


def test_streams_of_one_view_share_its_reads(local, board, monkeypatch):
    listeners = [Listener(local) for _ in range(16)]
    assert all(listener.players() == ["ada"] for listener in listeners)
    local.ok("POST", f"{board}/scores", player="bo", score=5)
    computed, call_now = [], local.service.call_now
    monkeypatch.setattr(local.service, "call_now", lambda *read: computed.append(read) or call_now(*read))
    assert all(listener.players() == ["ada", "bo"] for listener in listeners)
    assert len(computed) <= 2


@pytest.mark.parametrize("cause", ["revoked", "expired", "erased", "closed", "deleted", "stopping"])
def test_a_stream_ends_with_its_right_to_read(local, board, clock, cause):
    key = local.ok("POST", "/v1/keys", role="write")
    token = local.ok("POST", "/v1/players/cy/token", key["key"])["token"]

    async def stop():
        local.app.begin_stopping()

    secret, change, code = {
        "revoked": (key["key"], lambda: local.ok("DELETE", f"/v1/keys/{key['id']}"), "unauthorized"),
        "expired": (token, lambda: clock.advance(hours=1), "unauthorized"),
        "erased": (token, lambda: local.ok("DELETE", "/v1/players/cy"), "unauthorized"),
        "closed": (None, lambda: local.ok("PUT", board, public=False), "unauthorized"),
        "deleted": (key["key"], lambda: local.ok("DELETE", board), "board_not_found"),
        "stopping": (None, lambda: local.run(stop()), "unavailable"),
    }[cause]
    listener = Listener(local, key=secret)
    assert listener.players() == ["ada"]
    change()
    assert listener.next()["code"] == code
    listener.wait_until_ended()


def test_a_slow_reader_is_dropped_and_holds_up_nobody(local, board, monkeypatch):
    monkeypatch.setattr(live, "SLOW_READER_SECONDS", 0.05)
    slow, quick = Listener(local), Listener(local)
    assert slow.players() == quick.players()
    slow.exchange.connection.pause_writing()
    local.ok("POST", f"{board}/scores", player="bo", score=5)
    assert quick.players() == ["ada", "bo"]
    slow.wait_until_ended()
    assert not quick.exchange.ended.is_set()


def test_streams_are_bounded_and_a_closed_one_frees_its_place(local, board, monkeypatch):
    monkeypatch.setattr(limits, "STREAMS", 1)
    first = Listener(local)
    assert refusal(local("GET", f"{board}/live", None)) == (503, "overloaded")
    assert Listener(local, key=local.KEY).players() == ["ada"]
    first.leave()
    first.wait_until_ended()
    assert Listener(local).players() == ["ada"]


def test_a_stream_opens_even_while_reads_are_shed(local, board, monkeypatch):
    monkeypatch.setattr(reads, "_QUEUED_READS", 0)
    assert refusal(local("GET", f"{board}/top")) == (503, "overloaded")
    assert Listener(local).players() == ["ada"]


def test_a_stream_that_has_ended_is_freed_without_a_collection(local, board):
    def streams():
        return sum(type(each) is live._Stream for each in gc.get_objects())

    async def last_visit():
        while any(task.get_coro().__name__ == "_visit_while_any" for task in asyncio.all_tasks()):
            await asyncio.sleep(0.01)

    gc.collect()
    gc.disable()
    try:
        before, listener = streams(), Listener(local)
        assert (listener.players(), streams()) == (["ada"], before + 1)
        listener.leave()
        listener.wait_until_ended()
        local.run(last_visit())
        assert streams() == before
    finally:
        gc.enable()


def settled_reads(local, monkeypatch):
    """Records the reads that streams make once they have caught up."""
    local.run(asyncio.sleep(0.3))
    computed, call_now = [], local.service.call_now
    monkeypatch.setattr(local.service, "call_now", lambda *read: computed.append(read) or call_now(*read))
    return computed


def test_a_stream_reads_nothing_while_only_other_boards_change(local, board, monkeypatch):
    listener = Listener(local, "details=true")
    assert listener.players() == ["ada"]
    computed = settled_reads(local, monkeypatch)
    local.ok("PUT", "/v1/boards/other", segments=["team"])
    local.ok("POST", "/v1/boards/other/scores", player="bo", score=1, name="Bo", attrs={"team": "red"})
    local.ok("PUT", "/v1/players/bo", banned=True)
    local.ok("POST", "/v1/keys", role="read")
    local.run(asyncio.sleep(0.7))
    assert computed == []


def test_a_stream_follows_renames_bans_voids_erasures_and_a_periods_finish(local, board, clock):
    local.ok("POST", f"{board}/scores", player="ada", score=20, id="best")
    listener = Listener(local, "window=daily&period=2026-03-04")
    listener.next()
    for change in [
        lambda: local.ok("PUT", "/v1/players/ada", name="Ada"),
        lambda: local.ok("PUT", "/v1/players/ada", banned=True),
        lambda: local.ok("PUT", "/v1/players/ada", banned=False),
        lambda: local.ok("DELETE", f"{board}/players/ada/scores/best"),
        lambda: clock.advance(days=1),
        lambda: local.ok("DELETE", "/v1/players/ada"),
    ]:
        change()
        assert listener.next() == local.ok("GET", f"{board}/top?window=daily&period=2026-03-04")


def test_a_stream_does_not_follow_a_boards_name_to_another_game(local):
    local.ok("PUT", "/v1/boards/b", game="chess")
    listener = Listener(local, key=local.ok("POST", "/v1/keys", role="read", game="chess")["key"])
    assert listener.players() == []
    # Without a turn of the event loop, so that the stream never finds the board missing.
    for request in (DeleteBoard("b"), SetBoard(board="b"), Submit("ada", 1, board="b")):
        local.service.call(request)
    assert listener.next()["code"] == "board_not_found"
    listener.wait_until_ended()
