"""Looking into a test's own shards, and damaging them."""

import time

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.programs import HOST, ask_redis


def client(program):
    return redis.Redis("127.0.0.1", program.port, retry=Retry(NoBackoff(), 0), protocol=2)


def keys(cluster, kind="*"):
    return sorted(key for primary in cluster.primaries for key in client(primary).keys(f"*}}:{kind}"))


def rankings(cluster):
    return {key.partition(b":{")[0] for key in keys(cluster)}


def contents(cluster):
    """Every value that the shards hold, uncompressed."""
    reads = {b"hash": ["HGETALL"], b"zset": ["ZRANGE", 0, -1], b"list": ["LRANGE", 0, -1], b"string": ["GET"]}
    found = []
    for node in map(client, cluster.primaries):
        for key in node.keys("*"):
            command, *rest = reads[node.type(key)]
            found.append((key, node.execute_command(command, key, *rest)))
    return repr(found)


def copy_of(program):
    """A function that puts the node back as it is now, as a failover to a replica that lags would."""
    node = client(program)
    dumps = {key: node.dump(key) for key in node.keys("*")}

    def put_back():
        node.flushall()
        for key, dump in dumps.items():
            node.restore(key, 0, dump)

    return put_back


def scripts_run(cluster):
    stats = (client(primary).info("commandstats") for primary in cluster.primaries)
    return [each.get("cmdstat_evalsha", {"calls": 0})["calls"] for each in stats]


def move_slot(cluster, slot, source, target, pause=lambda: time.sleep(0.05)):
    """The steps of `redis-cli --cluster reshard`, a key at a time, with a pause after each."""
    source_id, target_id = (ask_redis(node, "CLUSTER", "MYID") for node in (source, target))
    assert ask_redis(target, "CLUSTER", "SETSLOT", slot, "IMPORTING", source_id) == "OK"
    assert ask_redis(source, "CLUSTER", "SETSLOT", slot, "MIGRATING", target_id) == "OK"
    pause()
    while key := ask_redis(source, "CLUSTER", "GETKEYSINSLOT", slot, 1):
        assert ask_redis(source, "MIGRATE", HOST, target.port, "", 0, 5000, "KEYS", key) in ("OK", "NOKEY")
        pause()
    for node in (target, source, *cluster.primaries):
        assert ask_redis(node, "CLUSTER", "SETSLOT", slot, "NODE", target_id) == "OK"
