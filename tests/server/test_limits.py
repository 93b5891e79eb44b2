"""What is past a limit is refused by a real server that has caps on its memory and its CPU time.

Taking any of these whole would pass a cap, and CPU time does not depend on how busy the machine is.
"""

import gzip
import io
import socket
import zipfile
from contextlib import ExitStack, suppress

import httpx
import polars as pl
import psutil
import pytest

from laurels.api import limits
from tests.features.files.formats.test_saved_forms import FORMS, parquet
from tests.server.callers import bearer, opened, refusal
from tests.servers import running_server

MEBIBYTE = 2**20
MORE_MEMORY_BYTES = 1024 * MEBIBYTE
CPU_SECONDS = 8
STREAMS = 20
BOARD = "/v1/boards/b"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("capped")
    lowered = f"from laurels.api import limits; limits.BODY_SECONDS, limits.STREAMS = 2, {STREAMS}"
    # A collection may be long in coming, so memory must be freed without one.
    (folder / "sitecustomize.py").write_text(f"{lowered}; import gc; gc.disable()")
    # Each thread's stack counts against the cap, which must not depend on the number of cores.
    environment = {"PYTHONPATH": str(folder), "POLARS_MAX_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"}
    with running_server(folder / "data", env=environment) as server:
        process = psutil.Process(server.process.pid)
        process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + MORE_MEMORY_BYTES,) * 2)
        yield server


@pytest.fixture(autouse=True)
def admin(server):
    process = psutil.Process(server.process.pid)
    with httpx.Client(base_url=server.url, headers=bearer(server.key), timeout=120, trust_env=False) as admin:
        admin.put(BOARD, json={"public": True}).raise_for_status()
        before = sum(process.cpu_times()[:4])
        yield admin
        assert sum(process.cpu_times()[:4]) - before < CPU_SECONDS
        assert admin.get(f"{BOARD}/top").json()["total"] == 0


def filled(start, item, end):
    """The largest body that is read."""
    return start + item * ((limits.BODY_BYTES - len(start + end)) // len(item)) + end


def workbook_with(old, new):
    with (
        zipfile.ZipFile(io.BytesIO(FORMS["xlsx"])) as book,
        zipfile.ZipFile(file := io.BytesIO(), "w") as copy,
    ):
        for name in book.namelist():
            copy.writestr(name, book.read(name).replace(old, new), zipfile.ZIP_DEFLATED)
    return file.getvalue()


def repeated_row(player, times):
    return parquet(pl.select(player=pl.repeat(player, times), score=pl.lit(1, pl.Int8)))


BODIES = {
    "nested arrays": ("scores", lambda: b'{"player":"a","score":1,"meta":' + b"[" * 400_000, 422),
    "nested objects": ("scores/batch", lambda: filled(b"", b'{"scores":', b""), 422),
    "a long whole number": ("scores", lambda: filled(b'{"player":"a","score":', b"9", b"}"), 422),
    "a long fraction": ("scores", lambda: filled(b'{"player":"a","score":0.', b"9", b"}"), 422),
    "a large exponent": ("scores", lambda: b'{"player":"a","score":1e999999999}', 422),
    "a long id": ("scores", lambda: filled(b'{"score":1,"player":"', b"a", b'"}'), 422),
    "a wide meta": ("scores", lambda: filled(b'{"player":"a","score":1,"meta":[', b"0.1,", b"1]}"), 413),
    "too many ranks": ("ranks", lambda: filled(b'{"players":[', b'"a",', b'"a"]}'), 413),
    "a gzip bomb": ("import", lambda: gzip.compress(b"a,1\n" * 4 * MEBIBYTE) * 256, 413),
    "a Parquet bomb of rows": ("import", lambda: repeated_row("a", 10_000_000), 413),
    "a far-off cell": ("import", lambda: workbook_with(b'r="C4"', b'r="XFD1048576"'), 413),
    "a cell that crashes the reader": ("import", lambda: workbook_with(b'r="C4"', b"r='XFD1048576'"), 422),
    "nested JSON in a file": ("import", lambda: b"[{" + b'"a":[{' * 500_000, 422),
}


@pytest.mark.parametrize("kind", BODIES)
def test_a_body_past_a_limit_is_refused(admin, kind):
    route, body, status = BODIES[kind]
    reply = admin.post(f"{BOARD}/{route}", content=body())
    assert refusal(reply)[0] == status and len(reply.content) < 1000


def test_a_refused_body_is_let_go_at_once(admin):
    body = filled(b'{"scores":[', b"{},", b"{}]}")
    for _ in range(4):
        assert refusal(admin.post(f"{BOARD}/scores/batch", content=body)) == (413, "too_large")


def test_the_longest_lists_that_are_allowed_pass_the_count_of_values(admin):
    friends = [f'[{number},"\\' for number in range(limits.FRIENDS)]
    reply = admin.patch("/v1/players/ada/friends", json={"add": ["bo"] * limits.FRIENDS, "remove": friends})
    assert reply.json()["friends"] == ["bo"]


def test_a_compressed_body_is_never_unpacked(admin):
    bomb = gzip.compress(b" " * 16 * MEBIBYTE) * 256
    reply = admin.post(f"{BOARD}/scores", content=bomb, headers={"content-encoding": "gzip"})
    assert refusal(reply) == (422, "invalid")


@pytest.mark.parametrize("part", ["head", "body"])
def test_a_request_without_end_is_cut_off(server, part):
    if part == "head":
        connection, piece = socket.create_connection(("127.0.0.1", server.port), 30), b"a" * MEBIBYTE
    else:
        connection = opened(server, f"POST {BOARD}/scores", "transfer-encoding: chunked")
        piece = b"%x\r\n%b\r\n" % (MEBIBYTE, b" " * MEBIBYTE)
    with connection, pytest.raises(ConnectionError):
        for _ in range(200):
            connection.sendall(piece)


def test_senders_who_drip_or_stall_are_dropped_and_hold_up_nobody(server, admin):
    with ExitStack() as stack:
        silent, head = (
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port))) for _ in "ab"
        )
        head.sendall(b"GET /healthz HTTP/1.1\r\nx-slow: ")
        body, upload = (
            stack.enter_context(opened(server, f"POST {BOARD}/{route}", "content-length: 100000"))
            for route in ("scores", "import")
        )
        # An idle connection would time out with the others, just as the next request reuses it.
        assert admin.get("/readyz", headers={"connection": "close"}).status_code == 200
        replies = {}
        for _ in range(300):
            for connection in {silent, head, body, upload} - set(replies):
                connection.settimeout(0.05)
                with suppress(TimeoutError):
                    try:
                        replies[connection] = connection.recv(12)
                    except ConnectionError:
                        replies[connection] = b""
            for connection in {head, body} - set(replies):
                with suppress(ConnectionError):
                    connection.sendall(b" ")
        assert len(replies) == 4
        assert replies[upload] == b"HTTP/1.1 408" and replies[body] in (b"HTTP/1.1 408", b"")


def test_running_out_of_files_delays_new_connections_and_ends_none(server, admin):
    process = psutil.Process(server.process.pid)
    before = process.rlimit(psutil.RLIMIT_NOFILE)
    process.rlimit(psutil.RLIMIT_NOFILE, (3, before[1]))
    try:
        waiting = opened(server, "GET /healthz")
        while "accept failed" not in server.output():
            assert admin.get("/healthz").status_code == 200
    finally:
        process.rlimit(psutil.RLIMIT_NOFILE, before)
    with waiting:
        assert waiting.recv(12) == b"HTTP/1.1 200"


def test_a_stream_too_many_is_refused_and_reads_go_on(server, admin):
    with ExitStack() as stack:
        statuses = [
            stack.enter_context(opened(server, f"GET {BOARD}/live")).recv(12) for _ in range(STREAMS + 5)
        ]
        assert statuses == [b"HTTP/1.1 200"] * STREAMS + [b"HTTP/1.1 503"] * 5
        assert admin.get(f"{BOARD}/top").status_code == 200
