"""How many reports a player has ever had stored on a board, whatever became of them."""

from dataclasses import replace
from functools import partial

import numpy as np

from laurels.index.receipts import DISTINCT_BOARDS
from laurels.rules.records import LATEST, ROW_BITS, Numbers, joined
from laurels.rules.report_counts import COUNTS
from laurels.store.history.history import History
from laurels.store.history.summaries import Summary
from laurels.store.state.board import Board


def report_counts(
    history: History, board: Board, players: Numbers, through: int, before: int, boards_made: int
) -> dict[int, int]:
    """By player, up to a log position, of those received before a time.

    The log is read only for receipts that may be false, compacted or too late.
    """
    receipts_suffice = boards_made < DISTINCT_BOARDS and before == LATEST
    sure_after = board.compaction.whole_since if receipts_suffice else through

    def confirmed(owners: Numbers, addresses: Numbers) -> Numbers:
        """The player of each of these receipts that is for a report that counts."""
        positions = addresses >> ROW_BITS
        sure = owners[(sure_after < positions) & (positions <= through)]
        if len(doubtful := addresses[positions <= min(sure_after, through)]):
            reports = history.at(board, doubtful)
            return np.concatenate([sure, reports["player"][reports["received"] < before]])
        return sure

    def add(player: int, summary: Summary, addresses: Numbers) -> Summary:
        more = len(confirmed(np.full(len(addresses), player), addresses))
        return replace(summary, reports=summary.reports + more)

    players, kind = np.unique(players), COUNTS._replace(received_before=before)
    long = history.long_among(board, players, kind)
    short = players[~np.isin(players, long)] if long else players
    places, addresses = history.addresses_of(board, short).T
    found = np.bincount(short.searchsorted(confirmed(short[places], addresses)), minlength=len(short))
    counts: dict[int, int] = dict(zip(short.tolist(), found.tolist(), strict=True))
    for player in long:
        summary = history.summary(board, player, through, kind, Summary(joined([])), partial(add, player))
        counts[player] = summary.reports
    for chunk in history.carried(board, COUNTS, players) if board.compaction.position else ():
        for player, count in chunk.rows[["player", "count"]].tolist():
            counts[player] += count
    return counts
