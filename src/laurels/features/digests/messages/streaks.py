"""The streaks of many players at once. `details` reads each player's reports, which suits only a few."""

import numpy as np
from numpy.typing import NDArray

from laurels.features.standings.details import current_days
from laurels.rules.kernels import long_entry
from laurels.rules.records import EARLIEST, NO_DAY, Numbers, Records
from laurels.rules.streaks import STREAKS, counted_on, later_report_replaces
from laurels.store import Board, Reader

# The days that one pass over the log covers. The fewest span every time zone's today and yesterday.
_FEWEST_DAYS, _MOST_DAYS = 4, 32
_MARKS = 8_000_000


def streaks_of(reader: Reader, board: Board, players: Numbers) -> Numbers:
    """It reads the board's days from today backwards, until every streak has ended. No player may repeat."""
    todays, lengths = current_days(reader, board, players), np.zeros(len(players), np.int64)
    next_days, unbroken, through = todays.copy(), np.arange(len(players)), reader.position
    last = int(todays.max(initial=NO_DAY))
    first_stored = min([last, *(day for day in reader.days(board).days if day != NO_DAY)])
    while len(unbroken) and last >= first_stored:
        width = min(max(_MARKS // len(unbroken), _FEWEST_DAYS), _MOST_DAYS)
        days = range(last - width + 1, last + 1)
        scoring = _scoring_days(reader, board, players[unbroken], days, through)
        own_days, own_todays, gained = next_days[unbroken], todays[unbroken], np.zeros_like(unbroken)
        for day, scored in zip(days[::-1], scoring[::-1], strict=True):
            is_due = own_days == day
            gained += is_due & scored
            own_days -= is_due & (scored | (own_todays == day))  # There may be no score yet today.
        lengths[unbroken] += gained
        next_days[unbroken], last = own_days, days.start - 1
        unbroken = unbroken[own_days <= last]
    by_number = players.argsort()
    for chunk in reader.history.carried(board, STREAKS, players):
        carried = board.admitted(STREAKS, chunk.rows)
        rows = by_number[players.searchsorted(carried["player"], sorter=by_number)]
        continues = carried["day"] == next_days[rows]
        lengths[rows[continues]] += carried["part"][continues] + 1
    reader.history.check_whole(board)
    return lengths


def _scoring_days(
    reader: Reader, board: Board, players: Numbers, days: range, through: int
) -> NDArray[np.bool_]:
    """Whether there is a score other than zero, as [day, player]."""
    period = STREAKS._replace(first_day=days[0], last_day=days[-1])
    marks, columns = np.full((len(days), len(players)), EARLIEST), np.zeros(players.max() + 1, np.int32)
    columns[players], replaces = np.arange(1, len(players) + 1), later_report_replaces(board.rules)
    for span in reader.spans(board, period, through):
        for stored in reader.history.scan(board, *span):
            reports = board.admitted(board.as_public(STREAKS), stored)
            _mark(reports, counted_on(period, reports), columns, days.start, replaces, marks)
    return np.asarray(marks & 1, np.bool_)


@long_entry
def _mark(
    reports: Records,
    rows: Numbers,
    columns: NDArray[np.int32],
    first_day: int,
    replaces: bool,
    marks: Numbers,
) -> None:
    """A mark is twice the time of the report that decides the day, plus one if its score is not zero."""
    for row in rows:
        report = reports[row]
        if report["player"] < len(columns) and columns[report["player"]]:
            day, column, scores = (
                report["day"] - first_day,
                columns[report["player"]] - 1,
                report["score"] != 0,
            )
            is_latest = report["at"] >= marks[day, column] >> 1
            if is_latest if replaces else scores:
                marks[day, column] = 2 * report["at"] + scores
