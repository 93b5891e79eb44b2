"""Names, lists and deletes the keys that one ledger has in Valkey, and stores its layout of shards."""

from collections import defaultdict
from typing import Any, NamedTuple

import msgspec
from redis.crc import key_slot
from xxhash import xxh3_128_hexdigest

from laurels.index.valkey.nodes import Nodes
from laurels.index.valkey.records import Layout
from laurels.index.valkey.shards import Shards

# Of keys and records. Rankings in another format have other names, and are garbage collected.
_FORMAT = 4
_SCANNED_AT_ONCE = 2000
# HSET alone would re-create the head of a ranking that has just been deleted.
_NOTE_READ = b"""#!lua flags=allow-oom
if redis.call('EXISTS', KEYS[1]) == 1 then redis.call('HSET', KEYS[1], 'read', ARGV[1]) end"""


class Stored(NamedTuple):
    """A ranking that was found by scanning the index."""

    name: bytes
    keys: list[bytes]
    about: bytes | None  # its board and period; None if every head key is lost
    read: int  # when it was last read
    stamps: list[bytes]  # empty if any head key is lost


class Keyspace:
    """The layout is a hash tag for each shard. It is stored, so that it outlasts changes of nodes."""

    def __init__(self, address: str, ledger_name: str) -> None:
        self._nodes = Nodes(address)
        self._prefix = f"laurels:{ledger_name}".encode()
        self.close = self._nodes.close
        self.tags = self._nodes.primaries()
        self.agree_on_layout()

    def agree_on_layout(self) -> None:
        """Adopt the stored layout. If there is none, store the one in use."""
        offered = msgspec.json.encode(self.tags)
        stored = self._on_layout(b"GET") or self._on_layout(b"SET", offered, b"NX", b"GET")
        if stored and stored != offered:
            self.tags = msgspec.json.decode(stored, type=list[int])

    def ping(self) -> None:
        """Raises `unavailable` unless every shard answers."""
        self._nodes.run([(key_slot(b"%d" % tag), (b"EXISTS", b"%d" % tag)) for tag in self.tags])

    def start_again(self) -> None:
        """Store a new layout, with a shard for each current primary, and delete every ranking."""
        self._on_layout(b"SET", msgspec.json.encode(self._nodes.primaries()))
        self.agree_on_layout()
        for stored in self.stored():
            self.remove(stored)

    def shards(self, identity: bytes, layout: Layout) -> Shards:
        """The shards of one ranking.

        `identity` encodes the board, period and rules. A change to any of them gives other keys.
        """
        tags = self.tags
        digest = xxh3_128_hexdigest(msgspec.json.encode([_FORMAT, tags]) + identity)
        return Shards(self._nodes, b"%b:%b" % (self._prefix, digest.encode()), tags, layout)

    def stored(self) -> list[Stored]:
        """Scans every key on the primaries, including those of other applications."""
        keys = defaultdict(set)
        for tag in self._nodes.primaries():
            cursor = b"0"
            while True:
                scan = b"SCAN", cursor, b"MATCH", self._prefix + b":*:{*", b"COUNT", _SCANNED_AT_ONCE
                cursor, found = self._nodes.call(b"%d" % tag, *scan)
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
        has_all_heads = len(heads) == len({key_slot(key) for key in keys})
        return Stored(name, keys, about, read, [head[2] for head in heads] if has_all_heads else [])

    def _on_layout(self, command: bytes, *arguments: bytes) -> Any:
        key = self._prefix + b":layout"
        return self._nodes.call(key, command, key, *arguments)


def _heads(keys: list[bytes]) -> list[bytes]:
    return [key for key in keys if key.endswith(b":head")]
