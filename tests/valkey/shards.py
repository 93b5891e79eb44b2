"""Looking into a test's own shards, and damaging them."""

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry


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
    return [each.get("cmdstat_eval", {"calls": 0})["calls"] for each in stats]
