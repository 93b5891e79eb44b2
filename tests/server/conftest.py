"""Two ways to reach the server: a real process, and the application in this process with a clock to move."""

import asyncio
from contextlib import contextmanager
from itertools import count

import httpx
import pytest

from laurels.dispatch import Service
from laurels.server.app import App
from tests.server.callers import bearer
from tests.server.in_memory import client_of
from tests.servers import running_server

_board_numbers = count()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("server") / "data") as server:
        yield server


@pytest.fixture(scope="session")
def admin(server):
    with httpx.Client(base_url=server.url, headers=bearer(server.key), timeout=60, trust_env=False) as client:
        yield client


@pytest.fixture(scope="session")
def keyless(server):
    with httpx.Client(base_url=server.url, timeout=60, trust_env=False) as client:
        yield client


@pytest.fixture
def new_board(admin):
    """Makes a board on the real server and returns its path. Keywords are rules."""

    def new_board(scores=None, **rules):
        path = f"/v1/boards/board-{next(_board_numbers)}"
        admin.put(path, json=rules).raise_for_status()
        for player, score in (scores or {}).items():
            admin.post(
                f"{path}/scores", json={"player": player, "score": score, "id": "1"}
            ).raise_for_status()
        return path

    return new_board


class Local:
    """Calls the application in this process, as an admin unless `key` says otherwise."""

    KEY = "an-admin-key-for-tests"

    def __init__(self, service, runner):
        self.service = service
        self.run = runner.run
        self.app = App()
        self.app.open(service, [self.KEY])
        self._client = client_of(self.app)

    def send(self, method, path, key=KEY, **options):
        headers = (bearer(key) if key else {}) | options.pop("headers", {})
        return self._client.request(method, path, headers=headers, **options)

    def __call__(self, method, path, key=KEY, **options):
        return self.run(self.send(method, path, key, **options))

    def ok(self, method, path, key=KEY, **json):
        reply = self(method, path, key, json=json or None)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    def together(self, calls):
        async def gathered():
            return await asyncio.gather(*calls)

        return self.run(gathered())


@pytest.fixture
def loop_factory():
    return asyncio.new_event_loop


@pytest.fixture
def local(tmp_path, clock, loop_factory):
    with running_locally(tmp_path / "data", clock, loop_factory) as local:
        yield local


@contextmanager
def running_locally(folder, clock, loop_factory=None):
    service = Service(folder, clock)
    with asyncio.Runner(loop_factory=loop_factory) as runner:
        local = Local(service, runner)
        yield local
    local.app.close()
    service.close()
