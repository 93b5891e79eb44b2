"""Reads and writes one ranking's shards, through two Lua scripts."""

import secrets
import struct
from hashlib import sha1
from importlib.resources import files
from itertools import chain, repeat
from typing import Any, NamedTuple

import msgspec
import numpy as np
from redis.crc import key_slot
from redis.exceptions import NoScriptError

from laurels.index.valkey.nodes import Command, Nodes
from laurels.index.valkey.records import RECORD_START, Layout, Record, difference, packed
from laurels.rules.records import Mark, Numbers

KINDS = (b"head", b"standings", b"order", b"totals", b"undo")
LOST = b""
"""The stamp of a shard that has lost any of its keys."""
FILLING = -1
"""The position in the stamp of a shard that is being refilled."""

# A write of more records is left out of the undo log, so its concurrent readers start again.
_UNDONE_RECORDS = 2048
_PLACE = struct.Struct(">IBBB")
# Each byte of a slot has seven bits, so that it cannot be a RECORD_START.
_SLOTS = 1 << 14
_MULTIPLIERS = tuple(np.array([0x9E3779B1, 0x85EBCA6B, 0x2545F491], np.uint32))
_STAMP = struct.Struct(">qqqqq")


def _script(name: str, flags: str = "") -> bytes:
    """Loads a Lua script, with `#!lua` as its first line.

    That line makes the server refuse the script before it starts, if it would run out of memory.
    """
    parts = (files(__package__).joinpath(f"{part}.lua").read_text() for part in ("shard", name))
    lines = (line.strip() for part in parts for line in part.splitlines())
    return "\n".join([f"#!lua {flags}", *(line for line in lines if not line.startswith("--"))]).encode()


_READ, _WRITE = _script("read", "flags=no-writes"), _script("write")
_DIGESTS = {script: sha1(script, usedforsecurity=False).hexdigest().encode() for script in (_READ, _WRITE)}


class Stamp(NamedTuple):
    """A shard's version. A write is a compare-and-set on it."""

    position: int  # the shard has applied the log through here
    seen: Mark  # it holds nothing later than this; a restored ledger may lack the mark
    ranked: int = 0  # how many ranked players it has

    def following(self, before: bytes, olds: list[Record | None], news: list[Record]) -> bytes:
        """The packed stamp after `news` replace `olds`. A random part makes every write's stamp unique."""
        ranked = unpacked(before).ranked if before != LOST else 0
        ranked += sum(new.is_ranked for new in news) - sum(old.is_ranked for old in olds if old)
        return _STAMP.pack(self.position, *self.seen, ranked, secrets.randbits(63))


def unpacked(stamp: bytes) -> Stamp:
    position, seen, token, ranked, _ = _STAMP.unpack(stamp)
    return Stamp(position, Mark(seen, token), ranked)


class Write(NamedTuple):
    """Sets the records of `players` to `news`, if the shard still has the stamp `expected`."""

    shard: int
    expected: bytes
    stamp: bytes
    players: Numbers
    news: list[Record]
    olds: list[Record | None] | None = None  # None while refilling
    about: bytes = b""  # the board and period; if given, the shard is emptied first
    forgets: bool = False  # clear the undo log, since it holds an erased player's id


class Counting(NamedTuple):
    """A question that shares a write's round trip: how many keys were before each bound, until that write."""

    bounds: list[bytes]
    counts: dict[int, list[int]]  # by shard, of those that took the write


class Shards:
    def __init__(self, nodes: Nodes, name: bytes, tags: list[int], layout: Layout) -> None:
        self.head = layout.head
        self._span = min(_SLOTS, layout.group * len(tags))
        self.name = name
        self.tags = tags
        self._nodes = nodes
        self._slots = [key_slot(b"%d" % tag) for tag in tags]
        self._keys = [(len(KINDS), *(b"%b:{%d}:%b" % (name, tag, kind) for kind in KINDS)) for tag in tags]

    def __len__(self) -> int:
        return len(self.tags)

    def shards_of(self, players: Numbers) -> Numbers:
        """Each player's shard. Hashing makes each shard a random sample, whatever order players joined in."""
        hashes = players.astype(np.uint32)
        for multiplier in _MULTIPLIERS:
            hashes *= multiplier
            hashes ^= hashes >> 15
        return hashes.astype(np.int64) % len(self.tags)

    def places_of(self, players: list[int]) -> list[bytes]:
        """Where each player's record is in their shard: a field of the hash, and what precedes it there."""
        pack, start = _PLACE.pack, RECORD_START[0]
        slots = map(divmod, players, repeat(self._span))
        return [pack(field, start, slot >> 7, slot & 127) for field, slot in slots]

    def stamps(self) -> list[bytes]:
        return [reply[0] for reply in self.read(dict.fromkeys(range(len(self)), (LOST, b"stamp")))]

    def read(self, questions: dict[int, Command]) -> list[list[Any]]:
        """Takes the arguments of read.lua for each shard that is to be asked."""
        return self._run(_READ, questions)

    def write(self, writes: list[Write], now: int, counting: Counting | None = None) -> list[bytes]:
        """Returns the stamps that the shards are left with. Each shard's write is atomic."""
        bounds, counts = counting or Counting([], {})
        replies = self._run(
            _WRITE, {write.shard: (*_arguments(self, write, now), *bounds) for write in writes}
        )
        counts.update(
            (write.shard, reply[1]) for write, reply in zip(writes, replies, strict=True) if reply[1:]
        )
        return [reply[0] for reply in replies]

    def remove(self) -> None:
        self._nodes.run(
            [(slot, (b"UNLINK", *keys[1:])) for slot, keys in zip(self._slots, self._keys, strict=True)]
        )

    def _run(self, script: bytes, arguments: dict[int, Command]) -> list[Any]:
        def call(shard: int, *command: bytes) -> tuple[int, Command]:
            return self._slots[shard], (*command, *self._keys[shard], *arguments[shard])

        replies = self._nodes.run([call(shard, b"EVALSHA", _DIGESTS[script]) for shard in arguments])
        for place, shard in enumerate(arguments):
            # A restart or a failover empties the cache of scripts.
            if isinstance(replies[place], NoScriptError):
                (replies[place],) = self._nodes.run([call(shard, b"EVAL", script)])
        return replies


def _arguments(shards: Shards, write: Write, now: int) -> Command:
    removed, added, totals = difference(filter(None, write.olds or ()), write.news)
    step = b""
    if write.olds is not None and len(write.news) <= _UNDONE_RECORDS and not write.forgets:
        changes = write.players.tolist(), write.olds, write.news
        step = (len(removed) + len(added)).to_bytes(4) + msgspec.msgpack.encode(changes)
    places, records = shards.places_of(write.players.tolist()), map(packed, write.news, repeat(shards.head))
    changes_by_kind: list[list[Any]] = [
        removed,
        [*chain.from_iterable(zip(repeat(b"0"), added))],
        [place + record for place, record in zip(places, records, strict=True)],
        [part for prefix, total in totals.items() for part in (prefix, *total)],
    ]
    opening = write.expected, write.stamp, write.about, now, step
    return (*opening, *map(len, changes_by_kind), *chain.from_iterable(changes_by_kind))
