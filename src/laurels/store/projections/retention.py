"""Applying the events of compaction and garbage collection."""

from typing import TYPE_CHECKING

from laurels.ledger import events
from laurels.store.state.board import UnderWay

if TYPE_CHECKING:
    from laurels.store.state.state import State


def begin_compaction(state: "State", event: events.Compacting, position: int) -> None:
    board = state.catalog.boards[event.board]
    with state.lock:
        if board.compacting:  # An earlier compaction never finished, so its chunks are garbage.
            state.catalog.garbage_at = position
        board.compacting = UnderWay(position, event.horizon, event.began)
        board.cutoff = max(board.cutoff, event.cutoff)


def end_compaction(state: "State", event: events.Compacted, position: int) -> None:
    catalog = state.catalog
    with state.lock:
        state.put_board(board := catalog.boards[event.board].compacted(event, position))
        catalog.garbage_at, catalog.stamp = position, max(catalog.stamp, event.received)
        # A saved file may need reports that were just compacted in order to catch up, so save everything
        # again.
        state.unsaved += state.players.table.count
        for ranking in board.rankings.values():
            ranking.unsaved += ranking.members.count


def end_collection(state: "State", event: events.Swept, position: int) -> None:
    with state.lock:
        state.catalog.swept = max(state.catalog.swept, event.through)
        for board in state.catalog.boards.values():
            if board.compaction.garbage_spans and board.compaction.position <= event.through:
                board.compaction.garbage_spans = []
                state.versions.note_unnamed([board.number])
