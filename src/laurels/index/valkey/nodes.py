"""Talking to one Valkey or Redis server, or to a Cluster found from one address.

redis-py supplies the connections. Its Cluster client is not used: it spends longer on routing a command
than a shard does on answering it, and it sleeps through a failure that the caller should be told of.
"""

import time
from collections import defaultdict
from itertools import count
from typing import Any
from urllib.parse import urlsplit

import hiredis
from redis import Connection, RedisError, exceptions
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot
from redis.retry import Retry

from laurels.api.errors import Error

Node = tuple[str, int]
Command = tuple[Any, ...]
"""Its parts are bytes or ints."""

_OLDEST_VERSION = 7
_TIMEOUT_SECONDS = 3


class Nodes:
    """Safe to share between threads. A command may be sent twice, so each must be safe to repeat."""

    def __init__(self, address: str) -> None:
        options = connection_options(address, "The index's")
        self._connection_class = options.pop("connection_class", Connection)
        self._seed: Node = options.pop("host"), options.pop("port", 6379)
        self._options = options
        self._idle: dict[Node, list[Connection]] = defaultdict(list)
        self._known = [self._seed]
        self._owners = [self._seed] * REDIS_CLUSTER_HASH_SLOTS
        self._lost_track = False
        self._failure, self._resting_until = "", 0.0
        try:
            self._check()
        except BaseException:
            self.close()
            raise

    def primaries(self) -> list[int]:
        """For each primary, a number that as a hash tag leads to it."""
        self._lost_track = self._is_cluster
        self.run([])
        owners, tags = self._owners, dict[Node, int]()
        wanted = len(set(owners))
        for tag in count():
            tags.setdefault(owners[key_slot(b"%d" % tag)], tag)
            if len(tags) == wanted:
                break
        return list(tags.values())

    def run(self, commands: list[tuple[int, Command]]) -> list[Any]:
        """Send each command to the owner of its slot, all at once, and return the replies."""
        started = time.monotonic()
        if started < self._resting_until:
            raise Error("unavailable", self._failure, 1)
        # The first failure may only mean that a connection went stale, or that a slot has moved.
        for _ in range(2):
            try:
                if self._lost_track:
                    self._find_owners()
                owners = self._owners
                return self._exchange([(owners[slot], command) for slot, command in commands])
            except RedisError as error:
                self._lost_track, self._failure = self._is_cluster, self._described(error)
                self.close()
                if isinstance(error, exceptions.TimeoutError):
                    # Refuse at once for as long as this took, or a silent node would hold every thread.
                    self._resting_until = 2 * time.monotonic() - started
                    break
        raise Error("unavailable", self._failure, 1)

    def close(self) -> None:
        """Drop the idle connections."""
        idle, self._idle = self._idle, defaultdict(list)
        for connections in list(idle.values()):
            while connection := _taken(connections):
                connection.disconnect()

    def _check(self) -> None:
        self._is_cluster = False
        self._is_cluster = self._info(0)["cluster_enabled"] == "1"
        for tag in self.primaries():
            info = self._info(key_slot(b"%d" % tag))
            if int(info["redis_version"].split(".")[0]) < _OLDEST_VERSION:
                version = info["redis_version"]
                raise Error("invalid", f"The index runs Redis {version}. Use Valkey, or Redis 7.0 or later.")
            if (policy := info["maxmemory_policy"]).startswith("allkeys"):
                raise Error(
                    "invalid",
                    f"The index's maxmemory-policy is {policy}, which evicts rankings. Set noeviction.",
                )

    def _info(self, slot: int) -> dict[str, str]:
        lines = self.run([(slot, (b"INFO",))])[0].decode(errors="replace").splitlines()
        return dict(line.partition(":")[::2] for line in lines)

    def _find_owners(self) -> None:
        known = self._known
        for place, asked in enumerate(known):
            try:
                (ranges,) = self._exchange([(asked, (b"CLUSTER", b"SLOTS"))])
                break
            except RedisError:
                self._known = [*known[place + 1 :], *known[: place + 1]]
                if place + 1 == len(known):
                    raise
        owners, found = [asked] * REDIS_CLUSTER_HASH_SLOTS, {asked: None}
        for first, last, *holders in ranges:
            # A node that does not know its own address leaves it empty.
            nodes = [(host.decode() if host else asked[0], port) for host, port, *_ in holders]
            owners[first : last + 1] = nodes[:1] * (last + 1 - first)
            found |= dict.fromkeys(nodes)
        self._owners, self._known, self._lost_track = owners, [*(found | {self._seed: None})], False

    def _exchange(self, commands: list[tuple[Node, Command]]) -> list[Any]:
        idle, used = self._idle, []
        try:
            for node, command in commands:
                used.append(connection := _taken(idle[node]) or self._connection(node))
                connection.send_packed_command([hiredis.pack_command(command)], check_health=False)
            replies = [connection.read_response() for connection in used]
        except BaseException:
            for (
                connection
            ) in used:  # Each may have a reply on its way, which the next user would take for theirs.
                connection.disconnect()
            raise
        for (node, _), connection in zip(commands, used, strict=True):
            self._idle[node].append(connection)
        return replies

    def _connection(self, node: Node) -> Connection:
        try:
            connection: Connection = self._connection_class(host=node[0], port=node[1], **self._options)
        except TypeError:
            raise Error(
                "invalid", "The index's address has an unknown option after its `?`. Remove it."
            ) from None
        return connection

    def _described(self, error: RedisError) -> str:
        if isinstance(error, exceptions.AuthenticationError):
            cause = "it refused the user name or password. Check the address"
        elif isinstance(error, exceptions.OutOfMemoryError):
            cause = "it is out of memory. Raise its maxmemory, or add shards"
        else:
            said = str(error).replace(self._options.get("password") or "\0", "***")
            cause = f"{' '.join(said.split()).rstrip('.'):.200}. Try again once that is put right"
        return f"The index at {self._seed[0]}:{self._seed[1]} cannot be used: {cause}."


def _taken(connections: list[Connection]) -> Connection | None:
    try:
        return connections.pop()
    except IndexError:
        return None


def connection_options(address: str, whose: str) -> dict[str, Any]:
    try:
        parts, options = urlsplit(address), parse_url(address)
        # An @ further on means that a / ? or # in the password was taken for the end of the host.
        is_sound = parts.scheme != "unix" and parts.hostname and address.count("@") == parts.netloc.count("@")
    except ValueError:
        is_sound = False
    if not is_sound:
        raise Error(
            "invalid",
            f"{whose} address is not like redis://user:password@host:6379, or rediss:// for TLS. "
            "Percent-encode any special characters in the password.",
        )
    timeouts = {"socket_timeout": _TIMEOUT_SECONDS, "socket_connect_timeout": _TIMEOUT_SECONDS}
    return {**timeouts, **options, "protocol": 2, "decode_responses": False, "retry": Retry(NoBackoff(), 0)}
