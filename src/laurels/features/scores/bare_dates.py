"""Under `keep: latest`, making the later of two reports with the same bare date win.

With `local_days`, a bare date stands for the instant when that day begins in the player's zone. After a move
east, a correction would have an earlier instant than the report that it corrects. So it takes that report's
zone. This is decided on the way in, and so changes no stored report.
"""

import numpy as np

from laurels.rules.periods import ALL
from laurels.rules.records import NONE, Records, TimeKind, each_once
from laurels.store import Board, Transaction


def keep_zones_of_dates(transaction: Transaction, board: Board, reports: Records) -> None:
    """`reports` have been placed in the board's calendar."""
    rows = np.flatnonzero((reports["time_kind"] == TimeKind.DATE) & (reports["player"] != NONE))
    if not len(rows):
        return
    days, through = reports["day"][rows], transaction.position
    if not (
        spans := board.day_index.spans(ALL._replace(first_day=days.min(), last_day=days.max()), 0, through)
    ):
        return
    players = each_once(reports["player"][rows])
    stored = transaction.history.of_players(board, players, spans[-1][1], after=spans[0][0])
    stored = np.sort(
        stored[["at", "player", "day", "zone"]][stored["time_kind"] == TimeKind.DATE], order="at"
    )
    latest = {(player, day): (at, zone) for at, player, day, zone in stored.tolist()}
    for row, (player, day, own_at) in zip(rows, reports[["player", "day", "at"]][rows].tolist(), strict=True):
        at, zone = latest.get((player, day), (own_at, 0))
        if at > own_at:
            reports["at"][row], reports["zone"][row] = at, zone
