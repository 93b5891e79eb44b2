"""`kill -9` of a real server under concurrent writes. LAURELS_TEST_KILLS sets the number of rounds."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from random import Random
from threading import Semaphore

import urllib3

from tests.servers import running_server

KILLS = int(os.environ.get("LAURELS_TEST_KILLS", "3"))
WRITERS = 6


class Caller:
    def __init__(self, server):
        headers = {"Authorization": f"Bearer {server.key}"}
        self.pool = urllib3.connection_from_url(server.url, headers=headers, retries=False, maxsize=WRITERS)

    def __call__(self, method, path, body=None):
        reply = self.pool.request(method, f"/v1/boards/arena{path}", json=body)
        assert reply.status == 200, reply.data
        return reply.json()

    def send(self, reports):
        """How many of them were new."""
        if len(reports) == 1:
            return self("POST", "/scores", reports[0])["status"] == "counted"
        reply = self("POST", "/scores/batch", {"scores": reports})
        assert reply["refused"] == []
        return reply["counted"]

    def standings(self):
        page = self("GET", "/top?limit=1000&details=true")
        return {entry["player"]: (entry["score"], entry["count"]) for entry in page["entries"]}


def write_until_killed(call, name, replies):
    """The reports that were acknowledged, and those of the request that got no reply."""
    random, ids, acknowledged = Random(name), count(), []
    try:
        while True:
            reports = [
                {
                    "player": f"p{random.randrange(500)}",
                    "id": f"{name}-{next(ids)}",
                    "score": random.randrange(10**9),
                }
                for _ in range(random.choice([1, 1, 1, 30]))
            ]
            assert call.send(reports) == len(reports)
            acknowledged += reports
            replies.release()
    except urllib3.exceptions.HTTPError:
        return acknowledged, reports


def test_every_acknowledged_report_is_there_once_after_each_kill(tmp_path):
    scores, counts, writers = Counter(), Counter(), []
    for life in range(KILLS + 1):
        with running_server(tmp_path / "data") as server:
            call = Caller(server)
            call("PUT", "", {"keep": "sum"})
            for acknowledged, in_doubt in (writer.result() for writer in writers):
                # A request that was cut off is stored whole or not at all, and its retry settles it.
                assert call.send(in_doubt) in (0, len(in_doubt))
                for report in acknowledged + in_doubt:
                    scores[report["player"]] += report["score"]
                    counts[report["player"]] += 1
            assert call.standings() == {player: (scores[player], counts[player]) for player in counts}
            for acknowledged, _ in (writer.result() for writer in writers):
                assert call.send(acknowledged) == 0
            if life == KILLS:
                break

            replies = Semaphore(0)
            with ThreadPoolExecutor(WRITERS) as pool:
                writers = [
                    pool.submit(write_until_killed, call, f"{life}-{n}", replies) for n in range(WRITERS)
                ]
                try:
                    for _ in range(Random(life).randint(20, 400)):
                        assert replies.acquire(timeout=60), server.output()
                finally:
                    server.process.kill()
