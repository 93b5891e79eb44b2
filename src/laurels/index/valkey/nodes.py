"""Sends commands to one Valkey or Redis server, or to a Cluster discovered from one address.

redis-py supplies the connections. Its Cluster client is not used: it takes more than twice the CPU time
for a read of every shard, and it sleeps and retries through failures that the caller should be told of.
"""

import time
from collections import defaultdict
from contextlib import suppress
from itertools import count
from typing import Any

import hiredis
from redis import Connection, RedisError, exceptions
from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot
from redis.exceptions import AskError, MovedError, NoScriptError, TryAgainError

from laurels.api.errors import Error
from laurels.api.redis_address import connection_options

Node = tuple[str, int]  # a host and a port
Command = tuple[Any, ...]  # a name and arguments, as bytes or ints

_OLDEST_VERSION = 7
_LONGEST_PAUSE_SECONDS = 0.05
_REDIRECTS = AskError, TryAgainError  # MovedError is an AskError too.


class Nodes:
    """Connections to the nodes of Valkey or Redis.

    Thread-safe. A command may be sent twice, so each must be idempotent.
    """

    def __init__(self, address: str) -> None:
        options = connection_options(address, "The index's")
        self._connection_class: type[Connection] = options.pop("connection_class", Connection)
        self._seed: Node = options.pop("host"), options.pop("port", 6379)
        self._options = options
        self._idle: dict[Node, list[Connection]] = defaultdict(list)
        self._known = [self._seed]
        self._owners = [self._seed] * REDIS_CLUSTER_HASH_SLOTS
        self._is_cluster = self._owners_are_stale = False
        self._failure, self._refusing_until = "", 0.0
        try:
            self._check_servers()
        except BaseException:
            self.close()
            raise

    def primaries(self) -> list[int]:
        """A hash tag for each primary: a key that contains `{tag}` is stored on it."""
        self._owners_are_stale = self._is_cluster
        self.run([])
        owners = self._owners.copy()
        return sorted(next(n for n in count() if owners[key_slot(b"%d" % n)] == node) for node in set(owners))

    def call(self, key: bytes, *command: bytes | int) -> Any:
        """Send one command to the node that owns `key`."""
        return self.run([(key_slot(key), command)])[0]

    def run(self, commands: list[tuple[int, Command]]) -> list[Any]:
        """Send each command to the owner of its hash slot, in parallel, and return the replies."""
        started = time.monotonic()
        if started < self._refusing_until:
            raise Error("unavailable", self._failure, 1)
        # The first failure may only mean that an idle connection was closed, or that a replica took over.
        for _ in range(2):
            try:
                if self._owners_are_stale:
                    self._find_owners()
                replies = self._exchange([(self._owners[slot], command) for slot, command in commands])
                for place, reply in enumerate(replies):
                    if isinstance(reply, _REDIRECTS):
                        replies[place] = self._redirected(*commands[place], reply, started)
                return replies
            except RedisError as error:
                self._owners_are_stale, self._failure = self._is_cluster, self._described(error)
                self.close()
                if isinstance(error, exceptions.TimeoutError):
                    # Fail fast for as long as this took, or an unresponsive node would block every thread.
                    self._refusing_until = 2 * time.monotonic() - started
                    break
        raise Error("unavailable", self._failure, 1)

    def close(self) -> None:
        """Close the idle connections."""
        for connections in list(self._idle.values()):
            with suppress(IndexError):  # Another thread may take the last one.
                while connections:
                    connections.pop().disconnect()

    def _redirected(self, slot: int, command: Command, reply: Any, started: float) -> Any:
        """Follow a slot that is being moved to another node, until its command has a real reply.

        MOVED names the slot's new owner. ASK names the node to use for this command only.
        TRYAGAIN means that neither node has all of the command's keys, so it must wait for the move.
        """
        pause = 0.0
        while isinstance(reply, _REDIRECTS):
            if time.monotonic() > started + self._options["socket_timeout"]:
                raise exceptions.TimeoutError(f"slot {slot} is still being moved to another node")
            node = self._owners[slot]
            if isinstance(reply, AskError):
                node = reply.host or node[0], reply.port
            if isinstance(reply, MovedError):
                self._owners[slot] = node
            if type(reply) is not AskError:
                time.sleep(pause)
                pause = min(2 * pause + 0.001, _LONGEST_PAUSE_SECONDS)
            (reply,) = self._exchange([(node, command)], asking=type(reply) is AskError)
        return reply

    def _check_servers(self) -> None:
        self._is_cluster = self._info(0)["cluster_enabled"] == "1"
        for info in map(self._info, self.primaries()):
            version, policy = info["redis_version"], info["maxmemory_policy"]
            if int(version.split(".")[0]) < _OLDEST_VERSION:
                raise Error("invalid", f"The index runs Redis {version}. Use Valkey, or Redis 7.0 or later.")
            if policy.startswith("allkeys"):
                fault = f"The index's maxmemory-policy is {policy}, which evicts rankings."
                raise Error("invalid", f"{fault} Set it to noeviction.")

    def _info(self, tag: int) -> dict[str, str]:
        lines = self.call(b"%d" % tag, b"INFO").decode(errors="replace").splitlines()
        return dict(line.partition(":")[::2] for line in lines)

    def _find_owners(self) -> None:
        """Read the map of slots from the first known node that answers."""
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
        self._owners, self._known = owners, [*(found | {self._seed: None})]
        self._owners_are_stale = False

    def _exchange(self, commands: list[tuple[Node, Command]], *, asking: bool = False) -> list[Any]:
        """Write every command, then read every reply. A redirect or NOSCRIPT is returned, not raised."""
        used = []
        try:
            for node, command in commands:
                used.append(connection := self._connection(node))
                if asking:
                    connection.send_command("ASKING")
                    connection.read_response()
                connection.send_packed_command([hiredis.pack_command(command)], check_health=False)
            replies = list(map(_reply, used))
        except BaseException:
            # A reply may still be on its way, and the connection's next user would take it for their own.
            for connection in used:
                connection.disconnect()
            raise
        for (node, _), connection in zip(commands, used, strict=True):
            self._idle[node].append(connection)
        return replies

    def _connection(self, node: Node) -> Connection:
        with suppress(IndexError):
            return self._idle[node].pop()
        try:
            return self._connection_class(host=node[0], port=node[1], **self._options)
        except TypeError:
            raise Error("invalid", "The index's URL has an unknown option after `?`. Remove it.") from None

    def _described(self, error: RedisError) -> str:
        if isinstance(error, exceptions.AuthenticationError):
            cause = "it refused the user name or password. Check the address"
        elif isinstance(error, exceptions.ClusterDownError):
            cause = "its Cluster is down, or was never created. Check it with `valkey-cli --cluster check`"
        elif isinstance(error, exceptions.OutOfMemoryError):
            cause = "it is out of memory. Raise its maxmemory, or add shards"
        else:
            said = str(error).replace(self._options.get("password") or "\0", "***")
            cause = f"{' '.join(said.split()).rstrip('.'):.200}. Try again once that is fixed"
        return f"The index at {self._seed[0]}:{self._seed[1]} cannot be used: {cause}."


def _reply(connection: Connection) -> Any:
    try:
        return connection.read_response()
    except (*_REDIRECTS, NoScriptError) as refusal:
        return refusal
