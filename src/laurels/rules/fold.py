"""The fold, which reduces a period's reports to one standing for each member.

Scores and tiebreaks are multiplied by a sign so that less is always better. One function, `combine`, keeps
the best, the latest or the sum. With `sum_over` it runs twice: it combines reports into a cell for each day
or part, then sums a member's cells into their standing.

A member's cells are a linked list, highest key first. Old days are merged ("settled") into one cell at its
end, so that an all-time standing does not need a cell for every day. A report for a settled day cannot be
folded in. Its member is marked stale, and the caller folds all their reports again from the ledger.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from laurels.api.boards import Rules
from laurels.rules.kernels import entry, int64, kernel, prefetch
from laurels.rules.periods import Period, rolling_days
from laurels.rules.records import HAS_META, HELD, NONE, SUMS_NON_ZERO, VOID, Bytes, Numbers, Records

BEST, LATEST, SUM = 0, 1, 2
NO_CELLS, CELL_PER_DAY, CELL_PER_PART = 0, 1, 2

# Bit flags of a member. A cell uses only NON_ZERO and SETTLED.
SCORED = 1
NON_ZERO = 2  # `at` comes from a non-zero addend
MISSED_DAYS = 4  # did not report on every day of a streak
TOUCHED = 8  # already listed in `moved`; cleared before `fold_in` returns
STALE = 16
SETTLED = 32

# Most scores fit in the 32 bits of `low`. In general, score = int64(low) ^ (highs[member] << 32).
KEPT = np.dtype([("low", np.int32), ("at", np.int64)])
_LARGEST_NARROW = 2**31 - 1
CELL = np.dtype(
    [(name, np.int64) for name in ("key", "score", "tiebreak", "at", "source")]
    + [("next", np.int32), ("marks", np.int32)]
)
NO_CELL = 0  # Cell 0 is the allocator: `key` counts the cells made, and `next` heads the free list.
DAYS_PER_WORD = 45

Value = tuple[int, int, int, int, int]
"""Score, tiebreak, time, source, marks. A source is twice a report's address, plus one if it has meta."""


class Fold(NamedTuple):
    keep: int
    cells: int
    score_sign: int
    tiebreak_sign: int  # zero without a tiebreak
    streak_days: int
    first_day: int
    last_day: int
    first_at: int
    last_at: int
    ends: int


def fold_for(rules: Rules, period: Period) -> Fold:
    signs = {"asc": 1, "desc": -1, None: 0}
    keep = {"best": BEST, "latest": LATEST, "sum": SUM}[rules.keep]
    cells = {None: NO_CELLS, "day": CELL_PER_DAY, "part": CELL_PER_PART}[rules.sum_over]
    if keep == SUM or (cells == CELL_PER_DAY and period.first_day == period.last_day):
        cells = NO_CELLS
    streak = rolling_days(period.window) if period.window.startswith("streak") else 0
    bounds = period.first_day, period.last_day, period.first_at, period.last_at, period.ends
    return Fold(keep, cells, signs[rules.order], signs[rules.tiebreak], streak, *bounds)


class Standings(NamedTuple):
    """The fold's state, as columns indexed by member. A column that the board does not need is empty."""

    kept: Records  # KEPT[member]
    highs: NDArray[np.int32]  # [member]; used if scores are summed, or once one needs over 32 bits
    marks: Bytes  # [member]
    tiebreaks: Numbers  # [member]
    sources: Numbers  # [member], once any report has had meta
    days: Numbers  # [member, 2], a bit for each day of a streak
    first_cells: NDArray[np.int32]  # [member]
    cells: Records  # CELL[cell]

    def scores(self, members: Numbers) -> Numbers:
        return scores_of(self.kept, self.highs, members)


@entry
def choose(fold: Fold, reports: Records, rows: Numbers, players: Numbers) -> tuple[int, bool, bool]:
    """Fill `rows` and `players` with the reports that count in the period.

    Returns their count, whether any has meta, and whether any score needs over 32 bits.
    """
    count, flags, wide = 0, 0, False
    for row in range(len(reports)):
        report = reports[row]
        if (
            not report["flags"] & (HELD | VOID)
            and fold.first_day <= report["day"] <= fold.last_day
            and fold.first_at <= report["at"] <= fold.last_at
            and report["cutoff"] < fold.ends
        ):
            rows[count], players[count] = row, report["player"]
            flags |= report["flags"]
            wide = wide or not -_LARGEST_NARROW <= report["score"] <= _LARGEST_NARROW
            count += 1
    return count, flags & HAS_META != 0, wide


@entry
def fold_in(
    fold: Fold,
    standings: Standings,
    reports: Records,
    rows: Numbers,
    members: Numbers,
    settle_before_day: int,
    moved: Numbers,
    old_scores: Numbers,
) -> tuple[int, int]:
    """Fold `reports[rows]`, which belong to `members` and, within a cell, are in the order received.

    Lists in `moved` each member whose place may have changed, with the score that they had.
    Returns how many those are, and how many of them are stale.
    """
    marks = standings.marks
    count, previous = 0, int64(NONE)
    for member in members:
        prefetch(standings.kept, member)
        prefetch(standings.highs, member)
        prefetch(marks, member)
    for index in range(len(rows)):
        report, member = reports[rows[index]], members[index]
        old, value = _standing(standings, member), value_of(fold, report)
        if fold.cells != NO_CELLS:
            key = report["day"] if fold.cells == CELL_PER_DAY else report["part"]
            if previous != NONE and (member != members[index - 1] or standings.cells[previous]["key"] <= key):
                previous = NONE
            previous = _fold_into_cell(fold, standings, member, previous, key, value)
        else:
            if marks[member] & SCORED:
                value = combine(fold.keep, old, value)
                if value == old and not fold.streak_days:
                    continue
            _set_standing(standings, member, value)
        if fold.streak_days:
            _note_day(fold, standings, member, report["day"] - fold.first_day)
        if not marks[member] & TOUCHED:
            marks[member] |= TOUCHED
            moved[count], old_scores[count] = member, old[0]
            count += 1
    stale = 0
    for member in moved[:count]:
        marks[member] ^= TOUCHED
        stale += 1 if marks[member] & STALE else 0
        if fold.cells != NO_CELLS:
            _add_up_cells(fold, standings, member, settle_before_day)
    return count, stale


@entry
def forget(standings: Standings, members: Numbers) -> None:
    """Clear these members' standings."""
    for member in members:
        standings.marks[member] = 0
        if len(standings.days):
            standings.days[member, 0] = standings.days[member, 1] = 0
        if len(standings.first_cells):
            _free_chain(standings.cells, int64(standings.first_cells[member]))
            standings.first_cells[member] = NO_CELL


@kernel
def value_of(fold: Fold, report: np.void) -> Value:
    return (
        report["score"] * fold.score_sign,
        report["tiebreak"] * fold.tiebreak_sign,
        report["at"],
        2 * report["address"] + (1 if report["flags"] & HAS_META else 0),
        NON_ZERO if report["score"] or report["flags"] & SUMS_NON_ZERO else 0,
    )


@kernel
def combine(keep: int, old: Value, new: Value) -> Value:
    old_score, old_tiebreak, old_at, old_source, old_marks = old
    score, tiebreak, at, source, marks = new
    if keep == BEST:
        return new if (score, tiebreak, at) < (old_score, old_tiebreak, old_at) else old
    later = (at, source) > (old_at, old_source)
    if keep == LATEST:
        return new if later else old
    if marks != old_marks:
        gives_time = marks == NON_ZERO
    else:
        gives_time = later if marks == NON_ZERO or at == old_at else not later
    timed = new if gives_time else old
    return old_score + score, old_tiebreak + tiebreak, timed[2], timed[3], timed[4]


@kernel
def score_of(kept: Records, highs: NDArray[np.int32], member: int) -> int:
    return int64(kept[member]["low"]) ^ (int64(highs[member]) << 32 if len(highs) else 0)


def scores_of(kept: Records, highs: NDArray[np.int32], members: Numbers) -> Numbers:
    scores = kept["low"][members].astype(np.int64)
    if len(highs):
        scores ^= highs[members].astype(np.int64) << 32
    return scores


@kernel
def _halves_of(score: int) -> tuple[int, int]:
    low = (score & 0xFFFFFFFF ^ 0x80000000) - 0x80000000
    return low, (score ^ low) >> 32


@entry
def set_scores(kept: Records, highs: NDArray[np.int32], scores: Numbers) -> None:
    for member in range(len(scores)):
        kept[member]["low"], highs[member] = _halves_of(scores[member])


@kernel
def _standing(standings: Standings, member: int) -> Value:
    kept = standings.kept[member]
    tiebreak = standings.tiebreaks[member] if len(standings.tiebreaks) else 0
    source = standings.sources[member] if len(standings.sources) else 0
    score = score_of(standings.kept, standings.highs, member)
    return score, tiebreak, kept["at"], source, int64(standings.marks[member]) & NON_ZERO


@kernel
def _set_standing(standings: Standings, member: int, value: Value) -> None:
    kept = standings.kept[member]
    (kept["low"], high), kept["at"] = _halves_of(value[0]), value[2]
    if len(standings.highs) and standings.highs[member] != high:  # Unwritten pages use no memory.
        standings.highs[member] = high
    if len(standings.tiebreaks):
        standings.tiebreaks[member] = value[1]
    if len(standings.sources):
        standings.sources[member] = value[3]
    standings.marks[member] = int64(standings.marks[member]) & ~NON_ZERO | SCORED | value[4]


@kernel
def _note_day(fold: Fold, standings: Standings, member: int, day: int) -> None:
    days = standings.days[member]
    days[day // DAYS_PER_WORD] |= 1 << day % DAYS_PER_WORD
    in_first_word = min(fold.streak_days, DAYS_PER_WORD)
    whole = days[0] == (1 << in_first_word) - 1 and days[1] == (1 << fold.streak_days - in_first_word) - 1
    standings.marks[member] = int64(standings.marks[member]) & ~MISSED_DAYS | (0 if whole else MISSED_DAYS)


@kernel
def _cell_value(cells: Records, index: int) -> Value:
    cell = cells[index]
    return cell["score"], cell["tiebreak"], cell["at"], cell["source"], int64(cell["marks"]) & NON_ZERO


@kernel
def _set_cell(cells: Records, index: int, value: Value) -> None:
    cell = cells[index]
    cell["score"], cell["tiebreak"], cell["at"], cell["source"], cell["marks"] = value


@kernel
def _fold_into_cell(
    fold: Fold, standings: Standings, member: int, previous: int, key: int, value: Value
) -> int:
    """Searches from the cell `previous`, or from the head if NONE. Returns the cell before the key's."""
    cells = standings.cells
    index = int64(standings.first_cells[member] if previous == NONE else cells[previous]["next"])
    while index != NO_CELL and cells[index]["key"] > key and not cells[index]["marks"] & SETTLED:
        previous, index = index, int64(cells[index]["next"])
    if index != NO_CELL and cells[index]["key"] >= key:
        if cells[index]["marks"] & SETTLED:
            standings.marks[member] |= STALE
        else:
            _set_cell(cells, index, combine(fold.keep, _cell_value(cells, index), value))
        return previous
    pool = cells[NO_CELL]
    made = int64(pool["next"])
    if made == NO_CELL:
        pool["key"] += 1
        made = pool["key"]
    else:
        pool["next"] = cells[made]["next"]
    cells[made]["key"], cells[made]["next"] = key, index
    _set_cell(cells, made, value)
    if previous == NONE:
        standings.first_cells[member] = made
    else:
        cells[previous]["next"] = made
    return previous


@kernel
def _sum_of_chain(cells: Records, index: int) -> Value:
    total = _cell_value(cells, index)
    while cells[index]["next"] != NO_CELL:
        index = int64(cells[index]["next"])
        total = combine(int64(SUM), total, _cell_value(cells, index))
    return total


@kernel
def _add_up_cells(fold: Fold, standings: Standings, member: int, settle_before_day: int) -> None:
    cells = standings.cells
    first = int64(standings.first_cells[member])
    if fold.cells == CELL_PER_DAY:
        # The newest day is never settled, so that an import in time order makes no member stale.
        old = int64(cells[first]["next"])
        while old != NO_CELL and cells[old]["key"] >= settle_before_day:
            old = int64(cells[old]["next"])
        if old != NO_CELL and cells[old]["next"] != NO_CELL:
            _set_cell(cells, old, _sum_of_chain(cells, old))
            _free_chain(cells, int64(cells[old]["next"]))
            cells[old]["next"] = NO_CELL
            cells[old]["marks"] |= SETTLED
    _set_standing(standings, member, _sum_of_chain(cells, first))


@kernel
def _free_chain(cells: Records, index: int) -> None:
    while index != NO_CELL:
        following = int64(cells[index]["next"])
        cells[index]["next"], cells[NO_CELL]["next"] = cells[NO_CELL]["next"], index
        index = following
