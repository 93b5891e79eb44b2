"""What a caller without a key can learn from a large board, and what they can cost its server."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta

import polars as pl
import pytest

from tests.programs import wait_until
from tests.real import oracle
from tests.real.installation import Client
from tests.real.sizes import PLAYERS, TIMEOUT_SECONDS

MEBIBYTE = 2**20
TURNED_AWAY = (429, 503)


@pytest.fixture(scope="module")
def server(laurels, world, tmp_path_factory):
    with laurels.serving(world.copy_to(tmp_path_factory.mktemp("public") / "data")) as server:
        yield server
        server.kill()


def bytes_in(folder):
    total = 0
    for file in folder.rglob("*"):
        try:
            total += file.stat().st_size
        except FileNotFoundError:
            continue
    return total


def share_of_a_core(server, seconds):
    before = server.cpu_seconds()
    time.sleep(seconds)
    return (server.cpu_seconds() - before) / seconds


def wait_until_idle(server):
    wait_until(lambda: share_of_a_core(server, 1) < 0.05, "the server to go idle", TIMEOUT_SECONDS)


def answered(call, path):
    """Asks again for as long as the server says to."""
    while (reply := call("GET", path)).status in TURNED_AWAY:
        time.sleep(min(1, float(reply.headers["retry-after"])))
    return reply


def test_reading_many_periods_takes_bounded_memory_and_disk(laurels, season, tmp_path):
    days = [season.last_day + timedelta(offset) for offset in range(-28, 28)]
    with laurels.serving(season.copy_to(tmp_path / "data")) as server, ThreadPoolExecutor(1) as thread:
        oracle.check_board(server.admin, "quiz", oracle.sums(season.rows))
        memory, disk = server.memory_bytes(), bytes_in(server.folder / "index")
        paths = [f"/v1/boards/quiz/top?window=last90d&period={day}" for day in days]
        reading = thread.submit(lambda: [server.public("GET", path) for path in paths])
        most_memory = memory
        while not reading.done():
            server.admin.get("/v1/boards/quiz/players/p1")
            server.admin.get("/v1/boards/quiz/top")
            most_memory = max(most_memory, server.memory_bytes())
            time.sleep(0.05)
        replies = dict(zip(days, reading.result(), strict=True))
        assert {reply.status for reply in replies.values()} <= {200, 404, *TURNED_AWAY}
        assert most_memory - memory < 600 * MEBIBYTE
        read = [day for day in days if replies[day].status == 200]
        assert read
        for day in read[::8]:
            oracle.check_page(replies[day].json(), oracle.sums(season.rows_of(90, day)))
    assert bytes_in(server.folder / "index") - disk < 100 * MEBIBYTE


def test_streams_on_an_unchanged_board_cost_nothing_and_still_show_a_change(laurels, season, tmp_path):
    with laurels.serving(season.copy_to(tmp_path / "data")) as server, ExitStack() as stack:
        streams, expected = [], oracle.sums(season.rows)
        for offset in range(30):
            path = f"/v1/boards/quiz/live?details=true&limit=100&offset={offset}"
            while (reply := Client(server.url)("GET", path, preload_content=False)).status in TURNED_AWAY:
                reply.close()
                time.sleep(1)
            stack.callback(reply.close)
            streams.append(events_of(reply))
            oracle.check_page(next(streams[-1]), expected, offset, 100)
        # The least of several, since the server has its own work to do at times.
        assert any(share_of_a_core(server, 3) < 0.1 for _ in range(5))
        server.admin.ok("POST", "/v1/boards/quiz/scores", {"player": "ada", "score": 10**9, "id": "1"})
        assert next(streams[0])["entries"][0]["player"] == "ada"
        server.kill()


def events_of(reply):
    assert reply.status == 200
    rest = b""
    for chunk in reply.read_chunked():
        *lines, rest = (rest + chunk).split(b"\n")
        yield from (json.loads(line[5:]) for line in lines if line.startswith(b"data:"))


def test_an_empty_page_of_a_million_segments_takes_no_sorting(server):
    answered(server.public, "/v1/boards/world/top?segment=guild:g1")
    wait_until_idle(server)
    before = server.cpu_seconds()
    page = answered(server.public, "/v1/boards/world/segments/guild?offset=999999999&combine=mean").json()
    assert (page["entries"], page["total"]) == ([], PLAYERS)
    assert server.cpu_seconds() - before < 1


def test_no_read_of_a_large_board_gets_a_500(server, world):
    reads = ["top", "players/p0/around", "players/p0/friends", "segments/country", "histogram", "periods"]
    queries = [f"offset={offset}" for offset in (PLAYERS - 1, PLAYERS, 2**31, 2**63 - 1, 2**64, -1)]
    queries += ["limit=1000&details=true", "span=100", "buckets=200", "segment=guild:", "period=9999-12-31"]
    for path in (f"/v1/boards/world/{read}?{query}" for read in reads for query in queries):
        for call in (server.admin, server.public):
            reply = call("GET", path)
            assert reply.status < 500 or reply.status == 503, (path, reply.data)
    batch = {"scores": [{"player": "ada", "score": 1}] * 10_001}
    assert server.admin("POST", "/v1/boards/world/scores/batch", batch).status == 413
    assert server.admin("PATCH", "/v1/players/p0/friends", {"add": ["ada"] * 100_001}).status == 413
    world.check(server.admin)


def test_nothing_ties_an_anonymous_row_to_its_player(laurels, world, tmp_path):
    rows = world.rows.head(len(world.rows) // 5).with_columns(part="run by " + pl.col("player"))
    rows.write_csv(tmp_path / "rows.csv")
    hidden = oracle.bests(rows).row(0, named=True)
    with laurels.serving(tmp_path / "data") as server:
        flags = "--part", "part", "--attr", "guild", "--ties", "first", "--public", "--data", server.folder
        laurels("import", "runs", tmp_path / "rows.csv", *flags)
        laurels("player", "set", hidden["player"], "--visibility", "anonymous", "--data", server.folder)
        first, second = answered(server.public, "/v1/boards/runs/top?details=true&limit=2").json()["entries"]
        assert first["score"] == hidden["score"] and second["parts"]
        assert [first.get(field) for field in ("player", "name", "meta", "parts")] == [None] * 4

        alone = answered(server.public, f"/v1/boards/runs/top?segment=guild:{hidden['guild']}").json()
        assert (alone["entries"], alone["total"]) == ([], 0)
        listed = answered(server.public, "/v1/boards/runs/segments/guild").json()["entries"]
        assert listed and hidden["guild"] not in [entry["segment"] for entry in listed]
        assert server.admin.get("/v1/boards/runs/top?details=true")["entries"][0]["parts"]
        server.kill()
