"""A sharded index for tests, on one Cluster of three that the first of them starts."""

import pytest

from tests.databases import require
from tests.programs import ask_redis, redis_program, running_redis_cluster


def require_redis():
    require(redis_program(), "Valkey or Redis")


@pytest.fixture(scope="session")
def redis_cluster():
    require_redis()
    with running_redis_cluster() as cluster:
        yield cluster


@pytest.fixture
def sharded_index(redis_cluster, monkeypatch):
    """The address of an empty index. Reads wait for a refill, however slow the machine."""
    from laurels.index import tuning

    monkeypatch.setattr(tuning, "REFILL_PATIENCE_SECONDS", 120)
    for primary in redis_cluster.primaries:
        ask_redis(primary, "FLUSHALL")
    return redis_cluster.url
