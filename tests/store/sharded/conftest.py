import pytest

from laurels.index import tuning
from tests.deployment import Deployment
from tests.indexes import require_redis


@pytest.fixture
def back_end():
    return "sqlite+valkey"


@pytest.fixture(autouse=True)
def no_housekeeping_unless_asked(monkeypatch):
    require_redis()
    monkeypatch.setattr(tuning, "HOUSEKEEPING_SECONDS", 3600)


@pytest.fixture
def servers(tmp_path, clock, databases):
    """Opens servers that share one ledger, given the address of an index."""
    ledger, opened = databases(), []

    def open_server(index):
        opened.append(Deployment(tmp_path / f"server-{len(opened)}", clock, ledger, index))
        return opened[-1]

    yield open_server
    for server in opened:
        server.close()
