"""A real server behind a proxy that can fail, and the client of each language."""

import os
import shutil
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import pytest

import laurels
from tests.clients.drivers import InProgram, InPython, InTypeScript, started
from tests.clients.packages import compile_csharp, install_typescript
from tests.clients.proxy import Proxy
from tests.servers import running_server

HERE = Path(__file__).parent
LANGUAGES = ["python", "typescript", "csharp"]
_names = (f"board-{number}" for number in count())


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """It has a league, `cup`, in which a player named after each language won a reward two days ago."""
    folder, then = tmp_path_factory.mktemp("clients") / "data", datetime.now(UTC) - timedelta(days=2)
    with laurels.open(folder, clock=lambda: then) as db:
        league = {"size": 4, "divisions": ["bronze", "gold"], "promote": 3}
        tiers = [{"name": "podium", "top_rank": 3, "reward": {"coins": 2**60 + 1}}]
        cup = db.set_board("cup", windows=["daily"], league=league, tiers=tiers, settle_after=2**30)
        for place, player in enumerate([*LANGUAGES, "last"]):
            cup.submit(player, 10 - place)
    with running_server(folder) as server:
        yield server


@pytest.fixture
def db(server):
    """The server itself, to set a scene and to see what was stored."""
    with laurels.connect(server.url, server.key) as db:
        yield db


@pytest.fixture
def proxy(server):
    with Proxy(server.port) as proxy:
        yield proxy


@pytest.fixture(scope="session")
def node_project(tmp_path_factory):
    install_typescript(folder := tmp_path_factory.mktemp("typescript"))
    return folder


@pytest.fixture(scope="session")
def python():
    return InPython()


@pytest.fixture(scope="session")
def typescript(node_project):
    with started(["node", shutil.copy(HERE / "driver.mjs", node_project)]) as process:
        yield InTypeScript(process)
        process.kill()


@pytest.fixture(scope="session")
def csharp(tmp_path_factory):
    command = compile_csharp(HERE / "Driver.cs", tmp_path_factory.mktemp("csharp"))
    direct = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    with started(command, env=direct) as process:
        yield InProgram(process)
        process.kill()


@pytest.fixture(params=LANGUAGES)
def language_name(request):
    return request.param


@pytest.fixture
def language(request, language_name):
    return request.getfixturevalue(language_name)


@pytest.fixture
def client(language, proxy, server):
    return language.connect(proxy.url, server.key)


@pytest.fixture
def name():
    """A board's name that no other test has. It also serves as a game's."""
    return next(_names)
