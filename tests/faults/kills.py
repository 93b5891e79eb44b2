"""`python -m tests.faults.kills [COUNT]` kills a server under load, and checks every report after each kill.

Each server is a fork of this process, which has loaded the kernels, so that a life takes under a second.
"""

import argparse
import json
import multiprocessing
import os
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from random import Random

from urllib3.exceptions import HTTPError

from benchmarks.shifted import ShiftedClock
from laurels.dispatch import Service
from laurels.server import serve
from tests.clock import utc
from tests.faults.tiny_server import keep_busy
from tests.faults.writers import Books, Caller
from tests.servers import START_SECONDS, free_port

KEY = "an-admin-key-for-tests"
IMPORTED_ROWS = 300
LIVES_A_FOLDER = 100


class Upkeep:
    """An operator's work beside the writers. None of it may change the arena's standings."""

    def __init__(self, call, clock):
        self._call, self._clock = call, clock

    def compaction(self):
        self._call.ok("POST", "/v1/compact")

    def backup(self):
        assert self._call("GET", "/v1/backup").status == 200

    def rebuild(self):
        self._call.ok("POST", "/v1/rebuild")

    def erasure(self):
        self._call.ok("POST", "/v1/boards/side/scores", {"player": "visitor", "score": 1})
        self._call.ok("DELETE", "/v1/players/visitor")

    def replacing_import(self):
        score = time.monotonic_ns()
        rows = "player,score\n" + "".join(f"p{number},{score}\n" for number in range(IMPORTED_ROWS))
        reply = self._call.pool.request("POST", "/v1/boards/imported/import?replace=true", body=rows)
        assert reply.status == 200, reply.data

    def until_killed(self, work):
        """A new day comes first, so that there is a period to finish and one to compact."""
        self._clock.set(self._clock() + timedelta(days=1))
        with suppress(HTTPError):
            while True:
                work(self)


WORK = [Upkeep.compaction] * 3 + [Upkeep.backup, Upkeep.rebuild, Upkeep.erasure, Upkeep.replacing_import]


class Site:
    """One data folder, through the lives of its server."""

    def __init__(self, folder, seed):
        self.folder, self.random, self.books = folder, Random(seed), Books(seed)
        self.clock = ShiftedClock.starting(utc("2026-03-04T12:00Z"), folder)

    @contextmanager
    def server(self):
        port = free_port()
        process = multiprocessing.get_context("fork").Process(target=self._serve, args=[port])
        process.start()
        try:
            yield process, Caller(f"http://127.0.0.1:{port}", KEY)
        finally:
            process.kill()
            process.join()

    def _serve(self, port):
        log = os.open(self.folder / "log", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        os.dup2(log, 1), os.dup2(log, 2)
        serve(self.folder / "data", port=port, admin_key=KEY, clock=self.clock)

    def faults(self):
        lines = (self.folder / "log").read_text().splitlines()
        return [line for line in lines if '"level":"info"' not in line and not line.startswith("Laurels is")]

    def wait_until_ready(self, process, call):
        deadline = time.monotonic() + START_SECONDS
        while process.is_alive() and time.monotonic() < deadline:
            with suppress(HTTPError):
                if call("GET", "/readyz").status == 200:
                    return
            time.sleep(0.01)
        raise AssertionError(f"The server did not become ready: {self.faults()}")

    def check(self, call, tally, *, fully):
        call.ok("PUT", "/v1/boards/arena", {"keep": "sum", "windows": ["all", "daily"], "retain_days": 1})
        call.ok("PUT", "/v1/boards/side", {})
        tally["reports acknowledged"] += sum(map(len, self.books.acknowledged))
        tally["requests cut off"] += len(self.books.in_doubt)
        tally["requests cut off, but stored"] += self.books.settle(call)
        if (imported := call("GET", "/v1/boards/imported/top?limit=1000")).status != 404:
            scores = Counter(entry["score"] for entry in imported.json()["entries"])
            assert list(scores.values()) == [IMPORTED_ROWS], "an import is there in part"
        if fully:
            call.ok("POST", "/v1/verify")
        assert self.faults() == []

    def kill_under_load(self, process, call, tally):
        work, upkeep = self.random.choice(WORK), Upkeep(call, self.clock)
        with ThreadPoolExecutor(1) as thread, self.books.writing(call) as wait_for:
            try:
                wait_for(self.random.randrange(1, 40))
                working = thread.submit(upkeep.until_killed, work)
                time.sleep(self.random.expovariate(1 / 0.04))
            finally:
                process.kill()
        working.result()
        tally["kills under load"] += 1
        tally[f"... beside {work.__name__.replace('_', ' ')}"] += 1
        tally["... leaving a snapshot"] += any((self.folder / "data").rglob("*.snapshot"))
        tally["... with an index file half written"] += any((self.folder / "data").rglob("*.partial"))

    def live(self, kills, tally):
        for life in range(kills + 1):
            if self.random.random() < 0.1:
                with self.server():
                    time.sleep(self.random.uniform(0, 0.1))
                tally["further kills just after starting"] += 1
            with self.server() as (process, call):
                self.wait_until_ready(process, call)
                self.check(call, tally, fully=life % 10 == 0 or life == kills)
                if life < kills:
                    self.kill_under_load(process, call, tally)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", nargs="?", type=int, default=1000)
    count, tally = parser.parse_args().count, Counter()
    keep_busy()
    with tempfile.TemporaryDirectory() as folder, closing(Service(Path(folder))) as service:
        service.warm_up()
    for first in range(0, count, LIVES_A_FOLDER):
        with tempfile.TemporaryDirectory(prefix="laurels-kills-") as folder:
            Site(Path(folder), seed=first).live(min(LIVES_A_FOLDER, count - first), tally)
        print(json.dumps(dict(sorted(tally.items(), reverse=True))), flush=True)


if __name__ == "__main__":
    main()
