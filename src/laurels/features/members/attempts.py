"""Counting a player's attempts: their reports in a period of the first window, except void ones.

Nothing is stored for it. The count comes from the ledger, so under the write lock it is exact on any server.
"""

from collections import Counter

from laurels.api.errors import Error
from laurels.rules.carried_rows import scores_among
from laurels.rules.periods import Period
from laurels.rules.records import NONE, VOID, Numbers, Records, each_once
from laurels.rules.report_counts import UNCOUNTED, dated_in
from laurels.rules.times import DAY
from laurels.store import Board, Reader

# No report's day is further past the UTC day, in any zone.
_DAYS_AHEAD = 1


def periods_of_attempt(board: Board, now: int, day: int, at: int) -> list[Period]:
    """The periods whose limit a report may exceed. Outside every season there is none.

    A rolling period that ends after the latest day with reports holds only a part of an earlier one.
    """
    periods = board.calendar.all_holding(board.rules.windows[0], day, at, at)
    return periods[: max(1, now // DAY + _DAYS_AHEAD - day + 1)]


def attempts_used(reader: Reader, board: Board, period: Period, players: Numbers) -> Counter[int]:
    """By player. Held reports count, and so do those from before a player left."""
    history, players, used = reader.history, each_once(players[players != NONE]), Counter[int]()
    if not board.compaction.is_frozen(period) and (after := reader.start_of(board, period)) is not None:
        reports = history.of_players(board, players, reader.position, after=after)
        are_attempts = (reports["flags"] & VOID == 0) & (reports["received"] < period.received_before)
        used.update(reports["player"][are_attempts & dated_in(period, reports)].tolist())
    if board.compaction.position:
        carried = [scores_among(chunk.rows) for chunk in history.carried(board, period, players)]
        for chunk in history.carried(board, UNCOUNTED, players):
            carried.append(chunk.rows[dated_in(period, chunk.rows)])
        for rows in carried:
            for player, count in rows[["player", "count"]].tolist():
                used[player] += count
    return used


def check_attempt_is_left(reader: Reader, board: Board, report: Records) -> None:
    """Undoing a void takes back the attempt that the void gave, which may have been used since."""
    player, day, at = report[["player", "day", "at"]].item()
    most = board.rules.max_attempts
    for period in periods_of_attempt(board, reader.now, day, at) if most else ():
        if most and attempts_used(reader, board, period, report["player"])[player] >= most:
            raise no_attempts_left(board, period)


def no_attempts_left(board: Board, period: Period) -> Error:
    return Error(
        "no_attempts_left",
        f"This player has no attempts left in the period {period.name}: the board's `max_attempts` is "
        f"{board.rules.max_attempts}. Wait for the next period, or void one of their reports.",
    )
