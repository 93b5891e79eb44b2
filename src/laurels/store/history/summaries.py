"""A cache of summaries of long report histories, so that the next read processes only new reports."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace

from laurels.api.boards import Rules
from laurels.index import tuning
from laurels.rules.records import Records
from laurels.store.history.carried_rows import Compaction
from laurels.store.state.board import Board

_BYTES_A_SUMMARY, _BYTES_A_NAME = 500, 200


@dataclass(frozen=True)
class Summary:
    """A summary of one player's reports on one board, through a log position."""

    rows: Records
    part_names: dict[int, str] = field(default_factory=dict)
    reports: int = 0
    through: int = 0

    @property
    def size(self) -> int:
        return _BYTES_A_SUMMARY + self.rows.nbytes + _BYTES_A_NAME * len(self.part_names)


@dataclass(frozen=True)
class _Kept:
    """A cached summary, with the board state that it depends on."""

    summary: Summary
    rules: Rules
    compaction: Compaction
    corrections: int
    position: int  # of the last change to the roster that it knows

    def is_true_of(self, board: Board, player: int) -> bool:
        return (
            self.rules is board.rules
            and self.compaction is board.compaction
            and all(each.player != player for each in board.corrections[self.corrections :])
            and player not in board.roster.refolded_after(self.position)
        )


class Summaries:
    """An LRU cache of summaries of every kind, bounded in bytes."""

    def __init__(self) -> None:
        self._kept: OrderedDict[tuple[int, int, Hashable], _Kept] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def has(self, board: Board, player: int, kind: Hashable) -> bool:
        return (board.number, player, kind) in self._kept

    def advanced(
        self,
        board: Board,
        player: int,
        kind: Hashable,
        through: int,
        advance: Callable[[Summary | None], Summary],
    ) -> Summary:
        """Updates and caches a summary.

        `advance` takes the cached one, or None, and extends it to `through`.
        """
        key, corrections = (board.number, player, kind), len(board.corrections)
        position = board.roster.refolds[-1][0] if board.roster.refolds else 0
        kept = self._kept.get(key)
        if kept and not kept.is_true_of(board, player):
            kept = None
        if kept and kept.summary.through > through:  # Another reader has cached a later summary.
            return advance(None)
        summary = replace(advance(kept.summary if kept else None), through=through)
        with self._lock:
            if replaced := self._kept.pop(key, None):
                self._size -= replaced.summary.size
            self._kept[key] = _Kept(summary, board.rules, board.compaction, corrections, position)
            self._size += summary.size
            while self._size > tuning.SUMMARY_BYTES:
                self._size -= self._kept.popitem(last=False)[1].summary.size
        return summary
