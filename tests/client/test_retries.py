"""The HTTP transport repeats only what is safe, within bounds."""

import io
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

import laurels
from laurels.client import http

DROP = None
SUBMITTED = (200, {"status": "counted", "id": "x", "standings": {}, "late": []}, {})


def problem(status, code, retry_after=None):
    return status, {"code": code, "detail": "No."}, {"Retry-After": retry_after} if retry_after else {}


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(http, "time", SimpleNamespace(sleep=taken.append))
    return taken


@pytest.fixture
def scripted(pauses):
    """A server that gives the replies in `script`, in turn, and notes what it was sent."""
    script, seen = [], []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            seen.append((self.path, self.rfile.read(int(self.headers.get("Content-Length", 0)))))
            if (reply := script.pop(0)) is DROP:
                return
            status, body, headers = reply
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = do_PUT = do_DELETE = answer

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,)).start()
        with laurels.connect(f"http://127.0.0.1:{server.server_port}/games/", "key") as db:
            yield SimpleNamespace(db=db, board=db.board("arena"), script=script, seen=seen)
        server.shutdown()


def failure(call, *arguments):
    with pytest.raises(laurels.Error) as caught:
        call(*arguments)
    return caught.value


def test_a_submit_whose_reply_is_lost_is_sent_again_with_the_same_id(scripted):
    scripted.script += [DROP, (502, b"<html>", {}), SUBMITTED]
    assert scripted.board.submit("ada", 1).status == "counted"
    ((path, body),) = set(scripted.seen)
    assert (path, len(scripted.seen)) == ("/games/v1/boards/arena/scores", 3)
    assert json.loads(body)["id"]


def test_a_batch_is_sent_again_with_the_same_ids(scripted):
    scripted.script += [DROP, (200, {"counted": 2, "duplicate": 0, "held": 0, "late": 0, "refused": []}, {})]
    scripted.board.submit_many([{"player": "ada", "score": 1}] * 2)
    ((_, body),) = set(scripted.seen)
    assert len({report["id"] for report in json.loads(body)["scores"]}) == 2


@pytest.mark.parametrize("reply", [DROP, problem(503, "unavailable")])
@pytest.mark.parametrize(
    "call",
    [
        lambda db: db.create_key("read"),
        lambda db: db.delete_board("arena"),
        lambda db: db.board("arena").import_file(io.BytesIO(b"a,1")),
    ],
)
def test_what_may_have_happened_once_is_not_repeated(scripted, call, reply):
    scripted.script += [reply]
    assert (failure(call, scripted.db).code, len(scripted.seen)) == ("unavailable", 1)


def test_what_was_turned_away_is_sent_again_after_retry_after(scripted, pauses):
    result = b'{"result": {"pairs": 1, "players": 2, "choices": []}}\n'
    scripted.script += [problem(503, "overloaded", 2), (200, result, {})]
    assert scripted.db.import_friends(io.BytesIO(b"a,b")).pairs == 1
    assert [body for _, body in scripted.seen] == [b"a,b", b"a,b"]
    assert 2 <= pauses[0] < 3


def test_a_long_retry_after_is_left_to_the_caller(scripted, pauses):
    scripted.script += [problem(429, "rate_limited", 1800)]
    assert (failure(scripted.board.submit, "ada", 1).retry_after_seconds, pauses) == (1800, [])


def test_tries_are_bounded_and_ever_further_apart(scripted, pauses):
    scripted.script += [problem(503, "overloaded")] * 5
    assert failure(scripted.board.top).code == "overloaded"
    assert (len(scripted.seen), len(pauses), pauses) == (5, 4, sorted(pauses))


def test_a_refusal_or_a_redirect_is_final(scripted):
    scripted.script += [problem(409, "conflict"), (307, b"", {"Location": "/elsewhere"})]
    assert failure(scripted.board.submit, "ada", 1).code == "conflict"
    assert "307" in str(failure(scripted.board.top))
    assert len(scripted.seen) == 2


def test_another_kind_of_server_is_named_as_such(scripted):
    scripted.script += [(200, b"<html>", {})]
    assert "Check the address" in str(failure(scripted.board.top))


def test_a_cut_export_or_import_is_an_error(scripted, tmp_path):
    scripted.script += [(200, b"rank\n1\n", {"Content-Length": 99}), (200, b'{"stage": "storing"}\n', {})]
    assert failure(scripted.board.export, tmp_path / "top.csv").code == "unavailable"
    assert list(tmp_path.iterdir()) == []
    assert failure(scripted.board.import_file, io.BytesIO(b"a,1")).code == "unavailable"


def test_anything_is_tried_again_while_nothing_listens(pauses):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        error = failure(laurels.connect(url, retries=2).create_key, "read")
    assert (error.code, url in error.detail, len(pauses)) == ("unavailable", True, 2)


@pytest.mark.parametrize(
    "arguments",
    [
        ("localhost:1",),
        ("http://me:hunter2@localhost",),
        ("http://me:hunter2",),
        ("http://localhost", "hunter2\nx"),
        ("http://localhost", {"token": "hunter2"}),
    ],
)
def test_a_bad_address_or_key_is_refused_without_showing_secrets(arguments):
    error = failure(laurels.connect, *arguments)
    assert (error.code, "hunter2" in error.detail) == ("invalid", False)


def test_reports_sent_together_are_sent_again_with_the_same_ids(scripted):
    scripted.script += [DROP, (200, {"results": [SUBMITTED[1]] * 2}, {})]
    scripted.db.submit_together([{"board": "wins", "player": "ada", "score": 1}] * 2)
    first, second = scripted.seen
    assert first == second
    assert len({report["id"] for report in json.loads(first[1])["scores"]}) == 2
