"""All that one ledger keeps in the index: its layout of shards, and the names of its rankings' keys."""

from collections import defaultdict
from typing import Any, NamedTuple

import msgspec
from redis.crc import key_slot
from xxhash import xxh3_128_hexdigest

from laurels.index.valkey.nodes import Nodes
from laurels.index.valkey.shards import Shards

_SCANNED_AT_ONCE = 2000
# Only where there is a head, since one made here would outlive its ranking.
_NOTE_READ = b"""#!lua flags=allow-oom
if redis.call('EXISTS', KEYS[1]) == 1 then redis.call('HSET', KEYS[1], 'read', ARGV[1]) end"""


class Stored(NamedTuple):
    """A ranking that was found in the index. What is left of a damaged one may not say what it is."""

    name: bytes
    keys: list[bytes]
    about: bytes | None
    read: int
    stamps: list[bytes]


class Keyspace:
    """The layout is a hash tag for each shard. It is stored, so servers agree as nodes come and go."""

    def __init__(self, address: str, ledger_name: str) -> None:
        self._nodes = Nodes(address)
        self._prefix = f"laurels:{ledger_name}".encode()
        self._layout_key = self._prefix + b":layout"
        self.close = self._nodes.close
        self.tags = self._nodes.primaries()
        self.agree_on_layout()

    def agree_on_layout(self) -> None:
        """Take the stored layout; or if that has been lost, offer the one in use."""
        key, offered = self._layout_key, msgspec.json.encode(self.tags)
        stored = self._on(key, b"GET", key) or self._on(key, b"SET", key, offered, b"NX", b"GET")
        if stored and stored != offered:
            self.tags = msgspec.json.decode(stored, type=list[int])

    def start_again(self) -> None:
        """Lay out one shard for each primary that there now is, and remove every ranking."""
        self._on(self._layout_key, b"SET", self._layout_key, msgspec.json.encode(self._nodes.primaries()))
        self.agree_on_layout()
        for stored in self.stored():
            self.remove(stored)

    def shards(self, identity: bytes) -> Shards:
        """`identity` holds all that the ranking's contents depend on, but for the log."""
        tags = self.tags
        digest = xxh3_128_hexdigest(msgspec.json.encode(tags) + identity)
        return Shards(self._nodes, b"%b:%b" % (self._prefix, digest.encode()), tags)

    def stored(self) -> list[Stored]:
        """O(keys in the index), whoever's they are."""
        keys = defaultdict(set)
        for tag in self._nodes.primaries():
            cursor = b"0"
            while True:
                scan = b"SCAN", cursor, b"MATCH", self._prefix + b":*:{*", b"COUNT", _SCANNED_AT_ONCE
                cursor, found = self._on(b"%d" % tag, *scan)
                for key in found:
                    keys[key.partition(b":{")[0]].add(key)
                if cursor == b"0":
                    break
        return [self._described(name, list(its)) for name, its in keys.items()]

    def note_read(self, stored: Stored, now: int) -> None:
        self._nodes.run([(key_slot(key), (b"EVAL", _NOTE_READ, 1, key, now)) for key in _heads(stored.keys)])

    def remove(self, stored: Stored) -> None:
        by_slot = defaultdict(list)
        for key in stored.keys:
            by_slot[key_slot(key)].append(key)
        self._nodes.run([(slot, (b"UNLINK", *keys)) for slot, keys in by_slot.items()])

    def _described(self, name: bytes, keys: list[bytes]) -> Stored:
        asked = [(key_slot(key), (b"HMGET", key, b"about", b"read", b"stamp")) for key in _heads(keys)]
        heads = [head for head in self._nodes.run(list(asked)) if all(head)]
        about, read = heads[0][0] if heads else None, max((int(head[1]) for head in heads), default=0)
        # Where a head is gone, the stamp that went with the other keys there is unknown.
        is_headed = len(heads) == len({key_slot(key) for key in keys})
        return Stored(name, keys, about, read, [head[2] for head in heads] if is_headed else [])

    def _on(self, key: bytes, *command: bytes | int) -> Any:
        return self._nodes.run([(key_slot(key), command)])[0]


def _heads(keys: list[bytes]) -> list[bytes]:
    return [key for key in keys if key.endswith(b":head")]
