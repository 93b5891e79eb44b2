"""The boards' part of a snapshot.

Encoding a hundred thousand boards at once would stall every request. So most are encoded beforehand, a few at
a time, and only those that have changed since are encoded at the snapshot's instant.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Raw, msgpack

from laurels.index import files
from laurels.rules.records import Bytes
from laurels.rules.slices import in_steps
from laurels.store.state.board import Board

if TYPE_CHECKING:
    from laurels.store.state.state import State

BOARDS_A_PIECE = 256
_PART = "boards"


class EncodedBoards:
    """Use it between commits, under the index lock. Prepare every board, or none."""

    def __init__(self, state: "State") -> None:
        self._state = state
        self._encoded: dict[int, Raw] = {}
        self._changed = state.versions.changed_from_now()

    def prepare(self, numbers: Iterable[int]) -> None:
        boards = self._state.catalog.boards
        for number in numbers:
            self._changed.discard(number)
            if board := boards.get(number):
                self._encoded[number] = Raw(msgpack.encode(board))

    def to_save(self) -> files.Pieces:
        boards = self._state.catalog.boards
        self.prepare(list(self._changed if self._encoded else boards))
        pieces = in_steps(list(map(self._encoded.__getitem__, boards)), BOARDS_A_PIECE)
        return files.with_prefix(_PART, {str(place): _joined(some) for place, some in enumerate(pieces)})


def _joined(boards: list[Raw]) -> Iterator[Bytes]:
    yield np.frombuffer(msgpack.encode(boards), np.uint8)


def restored_boards(saved: files.Arrays) -> dict[int, Board]:
    pieces = (msgpack.decode(each.data, type=list[Board]) for each in files.part_of(saved, _PART).values())
    return {board.number: board for piece in pieces for board in piece}
