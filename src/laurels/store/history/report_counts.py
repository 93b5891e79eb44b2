"""How many reports a player has ever had stored on a board, whatever became of them."""

import numpy as np

from laurels.index.receipts import DISTINCT_BOARDS
from laurels.rules.records import ROW_BITS, Numbers
from laurels.rules.report_counts import COUNTS
from laurels.store.history.history import History
from laurels.store.state.board import Board


def report_counts(
    history: History, board: Board, players: Numbers, through: int, boards_made: int
) -> dict[int, int]:
    """By player, up to a log position. The log is read only for receipts that may be false or compacted."""
    players = np.unique(players)
    places, addresses = history.addresses_of(board, players).T
    positions = addresses >> ROW_BITS
    sure_after = board.compaction.whole_since if boards_made < DISTINCT_BOARDS else through
    sure = np.bincount(places[(sure_after < positions) & (positions <= through)], minlength=len(players))
    counts: dict[int, int] = dict(zip(players.tolist(), sure.tolist(), strict=True))
    if len(doubtful := addresses[positions <= min(sure_after, through)]):
        for player in history.at(board, doubtful)["player"].tolist():
            counts[player] += 1
    for chunk in history.carried(board, COUNTS, players) if board.compaction.position else ():
        for player, count in chunk.rows[["player", "count"]].tolist():
            counts[player] += count
    return counts
