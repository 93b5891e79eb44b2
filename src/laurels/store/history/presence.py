"""Finding out whether players are on some boards, from their receipts and the compacted rows.

A player is on a board while it holds a report of theirs, even one that is held or void, or a compacted row.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from laurels.index.receipts import DISTINCT_BOARDS
from laurels.rules.periods import ALL
from laurels.rules.records import NONE, Flags, Numbers
from laurels.store.state.board import Board

if TYPE_CHECKING:
    from laurels.store.reader import Reader
    from laurels.store.state.state import State


def on_boards(
    reader: "Reader", state: "State", players: Numbers, is_wanted: Callable[[Board], bool]
) -> Flags:
    """For each player. It reads the ledger only for compacted boards, and for those that share a tag."""
    found, boards = np.zeros(len(players), np.bool_), state.catalog.boards
    rows, tags, addresses = state.receipts.tags_of(players)
    for tag in np.unique(tags).tolist():
        # No board has the number 0, but the receipts of names and attributes do.
        numbers, tagged = range(tag, state.catalog.boards_made + 1, DISTINCT_BOARDS), tags == tag
        for board in filter(is_wanted, filter(None, map(boards.get, numbers))):
            if len(numbers) == 1 and not board.compaction.position:
                found[rows[tagged]] = True
            else:
                _confirm(reader, board, players, rows[tagged], addresses[tagged], found)
    for board in [] if found.all() else list(boards.values()):
        if board.compaction.carried and is_wanted(board) and len(left := players[~found & (players != NONE)]):
            found |= np.isin(players, _carried_among(reader, board, left))
    return found


def _confirm(
    reader: "Reader", board: Board, players: Numbers, rows: Numbers, addresses: Numbers, found: Flags
) -> None:
    """Reads each player's newest report first, which is nearly always enough."""
    newest = np.zeros(len(players), np.int64)
    np.maximum.at(newest, rows, addresses)
    for turn in (addresses == newest[rows], addresses != newest[rows]):
        if len(wanted := addresses[turn & ~found[rows]]):
            found |= np.isin(players, reader.history.at(board, wanted)["player"])


def _carried_among(reader: "Reader", board: Board, players: Numbers) -> Numbers:
    """The period `all` has everyone. Without it, the players of all periods are listed once, and kept."""
    history, compaction = reader.history, board.compaction
    if ALL in compaction.by_period:
        found = [chunk.rows["player"] for chunk in history.carried(board, ALL, players)]
        return np.concatenate([players[:0], *found])
    if not compaction.everyone:
        chunks = (chunk for period in compaction.by_period for chunk in history.carried(board, period))
        listed = [np.unique(chunk.rows["player"]) for chunk in chunks]
        compaction.everyone.append(np.unique(np.concatenate([[NONE], *listed])))
    everyone = compaction.everyone[0]
    among: Numbers = players[everyone[everyone.searchsorted(players, "right") - 1] == players]
    return among
