"""An index that cannot be used is refused at the start, in one line that does not show its password."""

import subprocess
import sys

import pytest

import laurels
from tests.deployment import refused
from tests.programs import HOST, free_port, running_redis
from tests.store.sharded.shards import client

PASSWORD = "hunter2"


@pytest.fixture(scope="module")
def locked():
    with running_redis("--user", "game", "on", ">right/one", "~laurels:*", "+@all") as program:
        yield program


@pytest.mark.parametrize(
    ("address", "code", "mentioning"),
    [
        ("redis://game:{password}@{locked}", "unavailable", "refused the user name or password"),
        ("redis://:{password}@{closed}", "unavailable", "Connection refused"),
        ("redis://game:{password}/x@{locked}", "invalid", "Percent-encode"),
        ("redis://game:1#{password}@{locked}", "invalid", "Percent-encode"),
        ("redis://game:{password}@{locked}?colour=red", "invalid", "unknown option"),
        ("postgresql://game:{password}@{locked}", "invalid", "redis://"),
        ("{password}", "invalid", "redis://"),
    ],
)
def test_a_bad_address_is_refused_and_leaves_the_folder_free(tmp_path, locked, address, code, mentioning):
    places = {"locked": f"{HOST}:{locked.port}", "closed": f"{HOST}:{free_port()}"}
    with refused(code, mentioning) as caught:
        laurels.open(tmp_path, index=address.format(password=PASSWORD, **places))
    assert PASSWORD not in caught.value.detail and "\n" not in caught.value.detail
    assert caught.value.__cause__ is None
    laurels.open(tmp_path).close()


def test_a_single_server_serves_a_user_who_may_touch_only_our_keys(tmp_path, locked):
    with laurels.open(tmp_path, index=f"redis://game:right%2Fone@{HOST}:{locked.port}/3") as db:
        arena = db.set_board("arena", keep="best")
        arena.submit("ada", 1)
        arena.submit("bob", 2)
        standing = arena.rank("ada", approx=True)
        assert (standing.rank, standing.error) == (2, 0)
    assert list(client(locked).info("keyspace")) == ["db3"]


def test_a_policy_that_evicts_rankings_is_refused_on_any_primary(tmp_path, redis_cluster):
    node = client(redis_cluster.primaries[2])
    node.config_set("maxmemory-policy", "allkeys-lru")
    try:
        with refused("invalid", "maxmemory-policy is allkeys-lru"):
            laurels.open(tmp_path, index=redis_cluster.url)
    finally:
        node.config_set("maxmemory-policy", "noeviction")


def test_serve_prints_one_line_without_the_password(tmp_path, locked):
    options = [
        "--data",
        tmp_path,
        "--port",
        free_port(),
        "--index",
        f"redis://game:{PASSWORD}@{HOST}:{locked.port}",
    ]
    command = [sys.executable, "-m", "laurels", "serve", *map(str, options)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode and PASSWORD not in done.stdout + done.stderr
    assert len(done.stderr.splitlines()) == 1 and "refused the user name or password" in done.stderr
