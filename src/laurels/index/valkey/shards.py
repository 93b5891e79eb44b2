"""One ranking's shards: where they are, how far each has come, and the two scripts that touch them."""

import random
import struct
from importlib.resources import files
from itertools import chain, repeat
from typing import Any, NamedTuple

import msgspec
import numpy as np
from redis.crc import key_slot

from laurels.index.valkey.nodes import Command, Nodes
from laurels.index.valkey.records import Record, difference, encode, fields_of
from laurels.rules.records import Mark, Numbers

KINDS = (b"head", b"standings", b"order", b"totals", b"undo")
LOST = b""
"""The stamp of a shard that is missing, wholly or in part."""
FILLING = -1
"""The position of a shard that is part of the way through a refill."""

# A larger step is not kept for readers to undo; they start again instead.
_UNDONE_RECORDS = 2048
_STAMP = struct.Struct(">qqqqq")
_editions = random.SystemRandom()


def _script(name: str, flags: str = "") -> bytes:
    """With a first line of `#!lua`, a script that would run out of memory is refused before it starts."""
    parts = (files(__package__).joinpath(f"{part}.lua").read_text() for part in ("shard", name))
    lines = (line.strip() for part in parts for line in part.splitlines())
    return "\n".join([f"#!lua {flags}", *(line for line in lines if not line.startswith("--"))]).encode()


_READ, _WRITE = _script("read", "flags=no-writes"), _script("write")


class Stamp(NamedTuple):
    """A shard holds the log through `position`, and nothing that came after the mark `seen`."""

    position: int
    seen: Mark
    ranked: int = 0  # how many of its players are

    def following(self, before: bytes, olds: list[Record | None], news: list[Record]) -> bytes:
        """Packed, for once `news` replace `olds`. It is unique, so equal stamps mean equal contents."""
        ranked = unpacked(before).ranked if before != LOST else 0
        ranked += sum(1 for new in news if new.prefixes) - sum(1 for old in olds if old and old.prefixes)
        return _STAMP.pack(self.position, *self.seen, ranked, _editions.getrandbits(63))


def unpacked(stamp: bytes) -> Stamp:
    position, seen, token, ranked, _ = _STAMP.unpack(stamp)
    return Stamp(position, Mark(seen, token), ranked)


class Write(NamedTuple):
    """Gives `players` the records `news`, if the shard still has the stamp `expected`."""

    shard: int
    expected: bytes
    stamp: bytes
    players: Numbers
    news: list[Record]
    olds: list[Record | None] | None = None  # None while refilling
    about: bytes = b""  # given to empty the shard first
    forgets: bool = False  # whether earlier steps hold the id of someone who has been erased


class Shards:
    def __init__(self, nodes: Nodes, name: bytes, tags: list[int]) -> None:
        self.name = name
        self.tags = tags
        self._nodes = nodes
        self._slots = [key_slot(b"%d" % tag) for tag in tags]
        self._keys = [(len(KINDS), *(b"%b:{%d}:%b" % (name, tag, kind) for kind in KINDS)) for tag in tags]

    def __len__(self) -> int:
        return len(self.tags)

    def shards_of(self, players: Numbers) -> Numbers:
        """By a hash, so that each shard is a fair sample whatever the order in which players joined."""
        return _mixed(players.astype(np.uint64)).astype(np.int64) % len(self.tags)  # type: ignore[no-any-return]

    def shard_of(self, player: int) -> int:
        return _mixed(player) % len(self.tags)  # type: ignore[no-any-return]

    def stamps(self) -> list[bytes]:
        return [reply[0] for reply in self.read(dict.fromkeys(range(len(self)), (LOST, b"stamp")))]

    def read(self, questions: dict[int, Command]) -> list[list[Any]]:
        """By shard. See read.lua."""
        return self._run(_READ, questions)

    def write(self, writes: list[Write], now: int) -> list[bytes]:
        """Returns the stamps that the shards are left with. Each shard's write is atomic."""
        return self._run(_WRITE, {write.shard: _arguments(write, now) for write in writes})

    def _run(self, script: bytes, arguments: dict[int, Command]) -> list[Any]:
        # EVAL rather than EVALSHA, since a restart or a failover empties the server's cache of scripts.
        return self._nodes.run(
            [
                (self._slots[shard], (b"EVAL", script, *self._keys[shard], *its))
                for shard, its in arguments.items()
            ]
        )


def _mixed(number: Any) -> Any:
    """The same 32 bits for an int as for each element of a uint64 array."""
    for multiplier in (0x9E3779B1, 0x85EBCA6B, 0x2545F491):
        number = number * multiplier & 0xFFFFFFFF
        number ^= number >> 15
    return number


def _arguments(write: Write, now: int) -> Command:
    removed, added, totals = difference(filter(None, write.olds or ()), write.news)
    step = b""
    if write.olds is not None and len(write.news) <= _UNDONE_RECORDS and not write.forgets:
        changes = write.players.tolist(), write.olds, write.news
        step = (len(removed) + len(added)).to_bytes(4) + msgspec.msgpack.encode(changes)
    changes_by_kind: list[list[Any]] = [
        removed,
        [*chain.from_iterable(zip(repeat(b"0"), added))],
        [*chain.from_iterable(zip(fields_of(write.players), map(encode, write.news), strict=True))],
        [part for prefix, total in totals.items() for part in (prefix, *total)],
    ]
    opening = write.expected, write.stamp, write.about, now, step
    return (*opening, *map(len, changes_by_kind), *chain.from_iterable(changes_by_kind))
