"""HTTP itself, over real sockets, on uvloop and on the standard event loop that Windows uses."""

import asyncio
import socket
from http.client import HTTPResponse

import pytest
import uvloop

from laurels.api import limits
from laurels.api.values import decode_json
from laurels.server.listener import listen, serving
from tests.server.conftest import Local

BOARD = "/v1/boards/b"
REPORT = b'{"player": "bo", "score": 9}'


def request(line, *headers, body=b"", version="1.1"):
    lines = [f"{line} HTTP/{version}", "Host: test", f"Authorization: Bearer {Local.KEY}", *headers]
    return "\r\n".join([*lines, "", ""]).encode() + body


def submit(*headers):
    return request(f"POST {BOARD}/scores", f"Content-Length: {len(REPORT)}", *headers, body=REPORT)


class Wire:
    """A raw connection, whose replies the standard library's client parses."""

    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), 20)
        self.send, self._file = self.socket.sendall, self.socket.makefile("rb")

    def makefile(self, mode):
        return self

    def __getattr__(self, name):
        return (lambda: None) if name == "close" else getattr(self._file, name)

    def reply(self, method="GET"):
        reply = HTTPResponse(self, method=method)
        reply.begin()
        reply.body = reply.read()
        return reply

    def json(self):
        return decode_json(self.reply().body)

    def hang_up(self):
        self._file.close()
        self.socket.close()


@pytest.fixture(params=[uvloop.new_event_loop, asyncio.new_event_loop], ids=["uvloop", "asyncio"])
def loop_factory(request):
    return request.param


@pytest.fixture
def talk(local):
    """Serves while a function talks to the server on a thread."""
    local.ok("PUT", BOARD)
    local.ok("POST", f"{BOARD}/scores", player="é", score=5)

    async def serve(function):
        listener = listen("127.0.0.1", 0)
        wire = Wire(listener.getsockname()[1])
        async with serving(local.app, listener):
            try:
                await asyncio.to_thread(function, wire)
            finally:
                wire.hang_up()

    return lambda function: local.run(serve(function))


def test_pipelined_requests_are_answered_in_order_and_see_earlier_writes(talk):
    @talk
    def _(wire):
        rank = request(f"GET {BOARD}/players/%C3%A9")
        wire.send(rank + submit() + request(f"HEAD {BOARD}/export") + rank * 500 + b"nonsense\r\n\r\n")
        assert (wire.json()["rank"], wire.json()["status"], wire.reply("HEAD").status) == (1, "counted", 200)
        assert {wire.json()["rank"] for _ in range(500)} == {2}
        assert (wire.reply().status, wire.read()) == (400, b"")


def test_a_request_may_come_a_byte_at_a_time_in_chunks_with_trailers(talk):
    @talk
    def _(wire):
        chunks = b"".join(b"1\r\n%c\r\n" % byte for byte in REPORT)
        trailer = b"0\r\nAuthorization: Bearer %b\r\n\r\n" % Local.KEY.encode()
        wire.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for byte in request(f"POST {BOARD}/scores", "Transfer-Encoding: chunked", body=chunks + trailer):
            wire.send(bytes([byte]))
        wire.send(b"GET /v1/boards HTTP/1.1\r\n\r\n")
        assert (wire.json()["status"], wire.reply().status) == ("counted", 401)


def test_an_offer_of_http_2_is_ignored_and_its_body_is_read(talk):
    @talk
    def _(wire):
        wire.send(submit("Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AA") * 2)
        assert [wire.json()["status"] for _ in range(2)] == ["counted", "counted"]


@pytest.mark.parametrize("target", [f"http://test{BOARD}/players/%C3%A9?window=all", f"{BOARD}/players/é"])
def test_a_target_may_be_a_whole_url_or_hold_utf_8(talk, target):
    @talk
    def _(wire):
        wire.send(request(f"GET {target}"))
        assert wire.json()["score"] == 5


def test_http_1_0_gets_a_stream_without_chunks_and_a_caller_who_has_finished_sending_gets_a_reply(talk):
    @talk
    def _(wire):
        wire.send(request(f"GET {BOARD}/export", version="1.0"))
        reply = wire.reply()
        assert (reply.chunked, reply.will_close, "é" in reply.body.decode()) == (False, True, True)
        other = Wire(wire.socket.getpeername()[1])
        other.send(submit())
        other.socket.shutdown(socket.SHUT_WR)
        assert (other.json()["status"], other.read()) == ("counted", b"")
        other.hang_up()


MALFORMED = {
    "two lengths": (submit("Content-Length: 1"), 400),
    "a length and chunks": (submit("Transfer-Encoding: chunked"), 400),
    "a bad chunk": (request(f"POST {BOARD}/scores", "Transfer-Encoding: chunked", body=b"x\r\n"), 400),
    "a tunnel": (request("CONNECT test:443"), 400),
    "many headers": (request("GET /healthz", *["a: b"] * 101), 431),
    "a long header": (request("GET /healthz", "a: " + "b" * 200_000), 431),
}


@pytest.mark.parametrize("kind", MALFORMED)
def test_a_malformed_request_is_refused_and_ends_its_connection(talk, kind):
    @talk
    def _(wire):
        sent, status = MALFORMED[kind]
        wire.send(sent + submit())
        assert (wire.reply().status, wire.read()) == (status, b"")


def test_a_caller_who_reads_no_replies_is_not_answered_further_and_is_dropped(local, talk, monkeypatch):
    monkeypatch.setattr(limits, "BODY_SECONDS", 1)

    @talk
    def _(wire):
        with pytest.raises(ConnectionError):
            for _ in range(1000):
                wire.send(request("GET /openapi.json") * 1000)

    assert local.app.router.find(b"GET", ["", "openapi.json"]).counters.statuses[200] < 500
