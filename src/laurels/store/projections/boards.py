"""Applying the events that make, change and delete boards."""

from bisect import bisect_left
from typing import TYPE_CHECKING

from laurels.ledger import events
from laurels.store.state.board import Board

if TYPE_CHECKING:
    from laurels.store.state.state import State


def set_rules(state: "State", event: events.RulesSet, position: int) -> None:
    catalog = state.catalog
    if (old := catalog.boards.get(event.board)) is None:
        board = Board(event.board, event.name, event.rules, event.cutoff, announced=event.cutoff)
        catalog.boards_made = event.board
    else:
        board = old.successor(event.rules, position)
        board.cutoff = event.cutoff
        if old.compacting or board.compaction is not old.compaction:
            catalog.garbage_at = position
        state.proposals.pop(event.board, None)
        prepared = state.recounts.pop(event.board, None)
        if ready := prepared and prepared.finish(old, event.rules, position - 1):
            board.day_index = ready.day_index
            board.rankings.update(ready.rankings)
        elif board.day_index is not old.day_index:
            state.index_days(board, 0, position)
        # Log no Finished events for a new window's past periods. The old rules' were logged in this commit.
        board.announced = max(board.announced, event.cutoff)
    with state.lock:
        if event.staged:
            catalog.staged.add(event.board)
        state.put_board(board)


def propose_rules(state: "State", event: events.Recounting, position: int) -> None:
    state.proposals[event.board] = event


def publish(state: "State", event: events.Published, position: int) -> None:
    board = state.catalog.boards[event.board]
    with state.lock:
        state.catalog.stamp = max(state.catalog.stamp, event.stamp)
        state.catalog.staged.discard(board.number)
        if replaced := state.named.get(board.name):
            _remove(state, replaced.number)
        state.put_board(board)


def drop(state: "State", event: events.Dropped, position: int) -> None:
    with state.lock:
        state.catalog.stamp = max(state.catalog.stamp, event.stamp)
        if event.board not in state.catalog.staged:
            name = state.catalog.boards[event.board].name
            del state.named[name], state.names[bisect_left(state.names, name)]
        _remove(state, event.board)


def forget(state: "State", event: events.Purged, position: int) -> None:
    state.catalog.dropped.discard(event.board)


def finish_periods(state: "State", event: events.Finished, position: int) -> None:
    board = state.catalog.boards[event.board]
    with state.lock:
        board.announced, board.cutoff = event.through, max(board.cutoff, event.through)


def _remove(state: "State", number: int) -> None:
    del state.catalog.boards[number]
    state.catalog.staged.discard(number)
    state.catalog.dropped.add(number)
    state.holds_dropped = True
