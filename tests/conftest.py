"""The fixtures that put an engine, and a clock to move, in a test's hands."""

import gc

import pytest
from hypothesis.internal.conjecture import providers

from tests.clock import Clock
from tests.databases import databases, postgres  # noqa: F401
from tests.indexes import redis_cluster, sharded_index  # noqa: F401
from tests.servers import RUNNING

# `make real` runs these, by naming the folder.
collect_ignore = ["real"]

# Hypothesis mixes in constants from whichever modules are loaded, so a seed alone would not fix the examples.
providers._get_local_constants = lambda: providers._local_constants


def pytest_collection_modifyitems(items):
    """The first worker compiles the kernels with bounds checks, while the second compiles the usual ones.

    Otherwise both compile the usual ones at once.
    """
    items.sort(key=lambda item: item.path.name != "test_bounds.py")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A 500 says only that the server's log has the cause, so a failed test shows that log."""
    report = yield
    for server in RUNNING if report.failed else ():
        faults = [line for line in server.output().splitlines() if '"level":"error"' in line]
        report.sections += [(f"Faults of the server at {server.url}", "\n".join(faults[-3:]))] * bool(faults)
    return report


def pytest_collection_finish():
    gc.freeze()  # Or every full collection would walk all the modules and tests.


@pytest.fixture
def clock():
    """Starts at noon UTC on Wednesday 2026-03-04."""
    return Clock()


@pytest.fixture(params=["sqlite", "postgres"])
def back_end(request):
    """A ledger, and after a + a sharded index. A test about only some names them with `parametrize`."""
    return request.param


@pytest.fixture
def deploy(tmp_path, back_end, request):
    """Opens empty deployments."""
    # Imported late, so that tests which need no engine do not wait for Numba.
    from tests.deployment import Deployment

    opened, new_database = [], "postgres" in back_end and request.getfixturevalue("databases")
    index = request.getfixturevalue("sharded_index") if "valkey" in back_end else None

    def deploy(clock):
        ledger = new_database() if new_database else None
        opened.append(Deployment(tmp_path / f"data-{len(opened)}", clock, ledger, index))
        return opened[-1]

    yield deploy
    for deployment in opened:
        deployment.close()


@pytest.fixture
def deployment(deploy, clock):
    return deploy(clock)


@pytest.fixture
def tiny(monkeypatch):
    """Makes a few dozen reports split nodes, save files and evict caches. List it before `deployment`."""
    from tests.deployment import shrink

    shrink(monkeypatch)
