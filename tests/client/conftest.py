"""The fixtures that run one suite over both transports."""

import pytest

import laurels
from tests.servers import running_server

# Players outlive boards, so tests that set a player's fields keep to these.
PLAYERS = ("ada", "bo", "cy")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("served") / "data") as running:
        yield running


@pytest.fixture
def local(tmp_path):
    with laurels.open(tmp_path / "data") as db:
        yield db


@pytest.fixture
def remote(server):
    with laurels.connect(server.url, server.key) as db:
        yield db
    with laurels.connect(server.url, server.key) as db:
        for rules in db.boards().boards:
            db.delete_board(rules.board)
        for player in PLAYERS:
            db.set_player(player)
            db.erase_player(player)


@pytest.fixture(params=["local", "remote"])
def db(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def arena(db):
    board = db.set_board("arena", windows=["all", "daily"], segments=["country"])
    board.submit("ada", 120, id="m1", name="Ada", attrs={"country": "GB"})
    board.submit("bo", 90, id="m2", attrs={"country": "FR"})
    board.submit("cy", -5, id="m3", attrs={"country": "FR"})
    return board
