"""What only the TypeScript and C# clients do: renew tokens, follow streams, cancel calls, verify webhooks."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from standardwebhooks import Webhook

import laurels
from tests.clients.drivers import HALF_AN_EMOJI, Cancelled
from tests.clients.proxy import BAD_GATEWAY, CUT_REPLY, HANG, problem
from tests.clients.test_scenarios import failure, rows
from tests.features.digests.doubles.receiver import Receiver
from tests.programs import wait_until
from tests.servers import running_server


@pytest.fixture(params=["typescript", "csharp"])
def language_name(request):
    return request.param


@pytest.fixture
def arena(db, name):
    board = db.set_board(name, game=name)
    board.submit("ada", 1)
    return board


@pytest.fixture
def new_token(server, db, name):
    """Returns a token, and the call that makes the server refuse it, as it does an expired one."""

    def new_token():
        key = db.create_key("write")
        with laurels.connect(server.url, key.key) as maker:
            return maker.make_token("ada", game=name).token, lambda: db.revoke_key(key.id)

    return new_token


def test_calls_share_one_new_token_when_theirs_is_refused(language, proxy, arena, new_token):
    (first, end_first), (second, end_second) = new_token(), new_token()
    board = language.connect(proxy.url, None, tokens=[first, second, "wrong", "wrong"]).board(arena.name)
    assert [page["total"] for page in board.together("top", "top", "top")] == [1] * 3
    end_first()
    assert [page["total"] for page in board.together("top", "top", "top")] == [1] * 3
    end_second()
    proxy.seen.clear()
    assert (failure(board.top).code, len(proxy.seen)) == ("unauthorized", 2)


def test_a_failure_of_the_callback_reaches_the_caller(language, proxy, arena):
    board = language.connect(proxy.url, None, tokens=[]).board(arena.name)
    with pytest.raises(RuntimeError, match=r"No more tokens|Queue empty"):
        board.top()
    assert proxy.seen == []


def test_a_stream_follows_the_top_and_a_player(language, proxy, server, arena):
    # In C#, the older handler allows only two connections to a server, unless told otherwise.
    board = language.connect(proxy.url, server.key, older_handler=True).board(arena.name)
    top, bo, others = board.live(limit=1), board.live_rank("bo"), [board.live() for _ in range(3)]
    assert (rows(top.next()), bo.next()) == ([(1, "ada", 1)], None)
    assert [each.next()["total"] for each in others] == [1] * 3
    board.submit("bo", 2**60 + 1, name="张伟 🏆")
    assert rows(top.next()) == [(1, "bo", 2**60 + 1)]
    assert bo.next()["name"] == "张伟 🏆"
    for each in (top, bo, *others):
        each.close()
    wait_until(lambda: not proxy.streams, "the streams' connections to close", 10)


def test_a_stream_outlasts_gateway_errors_and_a_stall(language, proxy, server, arena):
    live = language.connect(proxy.url, server.key, stall_seconds=1).board(arena.name).live()
    proxy.faults += [BAD_GATEWAY, problem(429, "rate_limited")]
    assert live.next()["total"] == 1
    proxy.stall_streams()
    arena.submit("bo", 2)
    assert live.next()["total"] == 2
    assert live.disconnects()[:3] == ["unavailable", "rate_limited", "unavailable"]
    live.close()
    wait_until(lambda: not proxy.streams, "the stalled connection to close", 10)


def test_a_stream_outlasts_its_token_and_ends_with_its_board(language, proxy, db, arena, new_token):
    (first, end_first), (second, _) = new_token(), new_token()
    live = language.connect(proxy.url, None, tokens=[first, second]).board(arena.name).live()
    assert live.next()["total"] == 1
    end_first()
    arena.submit("bo", 2)
    assert (live.next()["total"], len(proxy.seen)) == (2, 2)
    db.delete_board(arena.name)
    assert failure(live.next).code in ("board_not_found", "forbidden")


def test_streams_outlast_a_restart(typescript, csharp, tmp_path):
    with running_server(tmp_path / "data") as server, laurels.connect(server.url, server.key) as db:
        db.set_board("arena", public=True).submit("ada", 1)
        streams = [each.connect(server.url, None).board("arena").live() for each in (typescript, csharp)]
        assert [live.next()["total"] for live in streams] == [1, 1]
    with running_server(server.folder, port=server.port), laurels.connect(server.url, server.key) as db:
        db.board("arena").submit("bo", 2)
        assert [(live.next()["total"], live.disconnects()) for live in streams] == [(2, ["unavailable"])] * 2


@pytest.mark.parametrize("fault", [HANG, problem(503, "overloaded", 9)], ids=["in a call", "in a pause"])
def test_a_call_can_be_cancelled(client, proxy, arena, fault):
    board = client.board(arena.name)
    board.top()
    proxy.faults += [fault]
    with pytest.raises(Cancelled):
        board.top(cancel_after=0.3)
    proxy.faults.clear()
    assert board.top()["total"] == 1


def test_a_stream_can_be_cancelled(client, proxy, arena):
    live = client.board(arena.name).live()
    live.next()
    with pytest.raises(Cancelled):
        live.next(cancel_after=0.1)
    wait_until(lambda: not proxy.streams, "the stream's connection to close", 10)


@pytest.mark.parametrize("player", ["", ".", ".."])
def test_an_id_that_would_reach_another_route_is_refused(client, proxy, player):
    assert (failure(client.erase_player, player).code, proxy.seen) == ("invalid", [])


def test_half_of_a_character_is_refused_and_stops_no_other_report(client, arena):
    board = client.board(arena.name)
    assert failure(board.rank, HALF_AN_EMOJI).code == "invalid"
    reports = [{"name": "Bo 🏆"}, {"name": f"Bo {HALF_AN_EMOJI}"}, {"score": 0.5}, {"player": HALF_AN_EMOJI}]
    result = board.submit_many([{"player": "bo", "score": 1} | report for report in reports])
    refused = [(each["index"], each["code"]) for each in result["refused"]]
    assert (result["counted"], refused) == (1, [(1, "invalid"), (2, "invalid_score"), (3, "invalid")])


def test_typescript_refuses_a_number_that_may_have_been_rounded(typescript, proxy, server, arena):
    board = typescript.connect(proxy.url, server.key).board(arena.name)
    assert "bigint" in failure(board.submit, "ada", 2.0**53).detail
    result = board.submit_many([{"player": 2.0**60, "score": 1}, {"player": "bo", "score": 1, "meta": 1e300}])
    assert (result["counted"], [each["index"] for each in result["refused"]]) == (1, [0])


def test_csharp_retries_a_reply_that_its_handler_cuts_without_an_error(csharp, proxy, server, arena):
    board = csharp.connect(proxy.url, server.key, older_handler=True).board(arena.name)
    proxy.faults += [CUT_REPLY]
    assert board.submit("bo", 2)["status"] == "duplicate"


def test_a_webhook_is_verified(language, db, arena):
    class Recorder(Receiver):
        def answer(self, path, headers, body):
            self.last = body.decode(), {name.lower(): value for name, value in headers.items()}
            return super().answer(path, headers, body)

    arena.submit("张伟", 2**60 + 1)
    with Recorder() as receiver:
        db.set_digest(arena.name, game=arena.name, board=arena.name, channel=receiver.channel)
        db.run_digest(arena.name, game=arena.name, players=["张伟"])
    secret, (body, headers) = receiver.secret, receiver.last
    (message,) = language.verify_webhook(secret, body, headers)["data"]["messages"]
    assert (message["player"], message["score"]) == ("张伟", 2**60 + 1)

    def signed(body, **age):
        at = datetime.now(UTC) - timedelta(**age)
        signatures, seconds = f"v1,bm8= v2,x {Webhook(secret).sign('id', at, body)}", int(at.timestamp())
        return {"webhook-id": "id", "webhook-timestamp": str(seconds), "webhook-signature": signatures}

    page = {"board": "arena", "window": "daily", "period": "2026-03-04", "total": 0, "held": 3, "entries": []}
    finished = json.dumps({"type": "period.finished", "timestamp": "2026-03-05T00:00:01Z", "data": page})
    assert language.verify_webhook(secret, finished, signed(finished, minutes=4))["data"] == page
    for forged in [
        (secret, body + " ", headers),
        ("whsec_" + "A" * 32, body, headers),
        (secret, body, headers | {"webhook-id": "another"}),
        (secret, body, headers | {"webhook-timestamp": "soon"}),
        (secret, body, {}),
        (secret, body, signed(body, minutes=6)),
        (secret, body, signed(body, minutes=-6)),
    ]:
        assert failure(language.verify_webhook, *forged).code == "unauthorized"
    assert failure(language.verify_webhook, "whsec_", body, headers).code == "invalid"
