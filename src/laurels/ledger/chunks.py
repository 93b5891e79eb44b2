"""The stored form of a chunk: up to 2,048 of the rows that replace compacted reports, in order of player.

board (8 bytes) | each field of CARRIED, packed as a report's are | the names of parts, in MessagePack
"""

from typing import NamedTuple

import msgspec
import numpy as np

from laurels.ledger.reports import EXTRA_FIELDS, pack_columns, rows_in, unpack_columns
from laurels.rules.carried_rows import CARRIED
from laurels.rules.records import Records

CHUNK_BITS = 20
"""A chunk's number is the position of its Compacting event, shifted left by this, plus a count."""

_FIELDS = CARRIED.itemsize // 8


class Chunk(NamedTuple):
    board: int
    rows: Records
    names: dict[int, str]  # of parts and metrics, by hash


def pack_chunk(chunk: Chunk) -> bytes:
    columns = pack_columns(
        chunk.rows.view(np.int64).reshape(-1, _FIELDS), _FIELDS - EXTRA_FIELDS, EXTRA_FIELDS
    )
    return chunk.board.to_bytes(8, "little") + columns + msgspec.msgpack.encode(chunk.names)


def unpack_chunk(body: bytes) -> Chunk:
    board, body = int.from_bytes(body[:8], "little"), body[8:]
    table = np.empty((rows_in(body), _FIELDS), np.int64)
    end = unpack_columns(body, table, _FIELDS - EXTRA_FIELDS)
    return Chunk(board, table.reshape(-1).view(CARRIED), msgspec.msgpack.decode(body[end:]))
