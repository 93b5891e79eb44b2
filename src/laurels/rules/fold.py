"""The fold, which reduces a period's reports to one standing for each member.

One function, `combine`, keeps the best, the latest or the sum. With `sum_over` it runs twice: it combines
reports into a cell for each day or part, then sums a member's cells into their standing.

A member's cells are a linked list, highest key first. Old days are merged ("settled") into one cell at its
end, so that an all-time standing does not need a cell for every day. A report for a settled day cannot be
folded in. Its member is marked stale, and the caller folds all their reports again from the ledger.
With `best_parts` no day is settled, since each has to be compared with later ones.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from laurels.api.boards import Rules
from laurels.rules.kernels import deferred_entry, entry, int64, kernel, prefetch
from laurels.rules.periods import Period, rolling_days, window_code
from laurels.rules.records import (
    HAS_META,
    HELD,
    NONE,
    ONLY_WINDOW,
    ONLY_WINDOW_SHIFT,
    VOID,
    Bytes,
    Numbers,
    Records,
)
from laurels.rules.tiebreaks import directions
from laurels.rules.values import (
    BEST,
    LATEST,
    NON_ZERO,
    SUM,
    Fold,
    Value,
    Words,
    combine,
    value_of,
    words_from,
)

NO_CELLS, CELL_PER_DAY, CELL_PER_PART = 0, 1, 2

# Bit flags of a member. A cell uses only NON_ZERO, SETTLED and DROPPED.
SCORED = 1
MISSED_DAYS = 4  # did not report on every day of a streak
TOUCHED = 8  # already listed in `moved`; cleared before `fold_in` returns
STALE = 16
SETTLED = 32
NO_RANK = 64  # has an outcome, or too few scores to qualify
DROPPED = 128  # not among the `best_parts`
_COUNT_SHIFT = 8  # A cell's marks also hold how many parts or days it adds up.

# Most scores fit in the 32 bits of `low`. In general, score = int64(low) ^ (highs[member] << 32).
KEPT = np.dtype([("low", np.int32), ("at", np.int64)])
_LARGEST_NARROW = 2**31 - 1
CELL = np.dtype(
    [(name, np.int64) for name in ("key", "score", "tiebreak", "at", "source")]
    + [("next", np.int32), ("marks", np.int32)]
)
NO_CELL = 0  # Cell 0 is the allocator: `key` counts the cells made, and `next` heads the free list.
DAYS_PER_WORD = 45
_NEVER = 2**62  # A zero addend with this time never gives a sum its time.


def ranks_by_parts(rules: Rules) -> bool:
    """Whether more parts or days outrank a better sum. Otherwise a lower sum could be had by not playing."""
    return rules.order == "asc" and rules.sum_over is not None and rules.edition > 1


def fold_for(rules: Rules, period: Period) -> Fold:
    signs, tiebreaks = {"asc": 1, "desc": -1}, directions(rules)
    a, b, c, d, *_ = *map(signs.__getitem__, tiebreaks), 0, 0, 0, 0
    keep = {"best": BEST, "latest": LATEST, "sum": SUM}[rules.keep]
    cells = {None: NO_CELLS, "day": CELL_PER_DAY, "part": CELL_PER_PART}[rules.sum_over]
    is_one_day = cells == CELL_PER_DAY and period.first_day == period.last_day
    parts_first = ranks_by_parts(rules) and not is_one_day
    best_parts = 0 if is_one_day else rules.best_parts or 0
    qualify = rules.qualify if rules.qualify and rules.qualify > 1 else 0
    counts = bool(parts_first or best_parts or qualify)
    return Fold(
        keep,
        NO_CELLS if (keep == SUM or is_one_day) and not counts else cells,
        signs[rules.order],
        (a, b, c, d),
        max(0, 2 * len(tiebreaks) - 1),
        rules.sum_over is not None,
        counts,
        best_parts,
        qualify,
        parts_first,
        rules.ties == "dense",
        rolling_days(period.window) if period.window.startswith("streak") else 0,
        period.first_day,
        period.last_day,
        period.first_at,
        period.last_at,
        period.ends,
        window_code(period.window) << ONLY_WINDOW_SHIFT,
    )


class Standings(NamedTuple):
    """The fold's state, as columns indexed by member. A column that the board does not need is empty."""

    kept: Records  # KEPT[member]
    highs: NDArray[np.int32]  # [member]; used if scores are summed, or once one needs over 32 bits
    marks: Bytes  # [member]
    tiebreaks: Numbers  # [member], the first word
    extras: Numbers  # [member, the outcome and then the finer words], once any report has had one
    counts: NDArray[np.int32]  # [member], the scores, parts or days that add up
    sources: Numbers  # [member], once any report has had meta
    days: Numbers  # [member, 2], a bit for each day of a streak
    first_cells: NDArray[np.int32]  # [member]
    cells: Records  # CELL[cell]
    cell_extras: Numbers  # [cell], as `extras`

    def scores(self, members: Numbers) -> Numbers:
        return scores_of(self.kept, self.highs, members)


@deferred_entry
def choose(fold: Fold, reports: Records, rows: Numbers, players: Numbers) -> tuple[int, bool, bool, bool]:
    """Fill `rows` and `players` with the reports that count in the period.

    Returns their count, and whether any has meta, needs over 32 bits for its score, or needs `extras`.
    """
    count, flags, wide, extras = 0, 0, False, False
    for row in range(len(reports)):
        report = reports[row]
        if (
            not report["flags"] & (HELD | VOID)
            and fold.first_day <= report["day"] <= fold.last_day
            and fold.first_at <= report["at"] <= fold.last_at
            and report["cutoff"] < fold.ends
            and (not report["flags"] & ONLY_WINDOW or report["flags"] & ONLY_WINDOW == fold.only_window)
        ):
            rows[count], players[count] = row, report["player"]
            flags |= report["flags"]
            wide = wide or not -_LARGEST_NARROW <= report["score"] <= _LARGEST_NARROW
            if report["outcome"]:
                wide = extras = True
            for index in range(fold.finer_words):
                extras = extras or report["finer"][index] != 0
            count += 1
    return count, flags & HAS_META != 0, wide, extras


@deferred_entry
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
                value = combine(fold, old, value, False)
                if value == old and not fold.streak_days:
                    continue
            _set_standing(fold, standings, member, value)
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
def _extras(extras: Numbers, row: int, tiebreak: int) -> tuple[Words, int]:
    if not len(extras):
        return (tiebreak, 0, 0, 0, 0, 0, 0, 0), 0
    return words_from(tiebreak, extras[row, 1:]), extras[row, 0]


@kernel
def _set_extras(extras: Numbers, row: int, value: Value) -> None:
    if len(extras):
        extras[row, 0] = value[5]
        for index in range(1, extras.shape[1]):
            extras[row, index] = value[1][index]


@kernel
def _standing(standings: Standings, member: int) -> Value:
    tiebreak = standings.tiebreaks[member] if len(standings.tiebreaks) else 0
    words, outcome = _extras(standings.extras, member, tiebreak)
    return (
        score_of(standings.kept, standings.highs, member),
        words,
        standings.kept[member]["at"],
        standings.sources[member] if len(standings.sources) else 0,
        int64(standings.marks[member]) & NON_ZERO,
        outcome,
        int64(standings.counts[member]) if len(standings.counts) else 0,
    )


@kernel
def _set_standing(fold: Fold, standings: Standings, member: int, value: Value) -> None:
    score, words, at, source, marks, outcome, count = value
    kept = standings.kept[member]
    (kept["low"], high), kept["at"] = _halves_of(score), at
    if len(standings.highs) and standings.highs[member] != high:  # Unwritten pages use no memory.
        standings.highs[member] = high
    if len(standings.tiebreaks):
        standings.tiebreaks[member] = words[0]
    _set_extras(standings.extras, member, value)
    if len(standings.counts):
        standings.counts[member] = min(count, fold.best_parts or _LARGEST_NARROW)
    if len(standings.sources):
        standings.sources[member] = source
    marks |= NO_RANK if outcome or count < fold.qualify else 0
    standings.marks[member] = int64(standings.marks[member]) & ~(NON_ZERO | NO_RANK) | SCORED | marks


@kernel
def _note_day(fold: Fold, standings: Standings, member: int, day: int) -> None:
    days = standings.days[member]
    days[day // DAYS_PER_WORD] |= 1 << day % DAYS_PER_WORD
    in_first_word = min(fold.streak_days, DAYS_PER_WORD)
    whole = days[0] == (1 << in_first_word) - 1 and days[1] == (1 << fold.streak_days - in_first_word) - 1
    standings.marks[member] = int64(standings.marks[member]) & ~MISSED_DAYS | (0 if whole else MISSED_DAYS)


@kernel
def _cell_value(standings: Standings, index: int) -> Value:
    cell = standings.cells[index]
    (words, outcome), marks = _extras(standings.cell_extras, index, cell["tiebreak"]), int64(cell["marks"])
    return cell["score"], words, cell["at"], cell["source"], marks & NON_ZERO, outcome, marks >> _COUNT_SHIFT


@kernel
def _set_cell(standings: Standings, index: int, value: Value) -> None:
    score, words, at, source, marks, _, count = value
    cell = standings.cells[index]
    cell["score"], cell["tiebreak"], cell["at"], cell["source"] = score, words[0], at, source
    cell["marks"] = marks | count << _COUNT_SHIFT
    _set_extras(standings.cell_extras, index, value)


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
            _set_cell(standings, index, combine(fold, _cell_value(standings, index), value, False))
        return previous
    pool = cells[NO_CELL]
    made = int64(pool["next"])
    if made == NO_CELL:
        pool["key"] += 1
        made = pool["key"]
    else:
        pool["next"] = cells[made]["next"]
    cells[made]["key"], cells[made]["next"] = key, index
    _set_cell(standings, made, value)
    if previous == NONE:
        standings.first_cells[member] = made
    else:
        cells[previous]["next"] = made
    return previous


@kernel
def _sum_of_chain(fold: Fold, standings: Standings, index: int) -> Value:
    total, is_first = _cell_value(standings, index), True
    while index != NO_CELL:
        value = _cell_value(standings, index)
        if standings.cells[index]["marks"] & DROPPED:  # Only its count and its outcome matter.
            value = 0, (0, 0, 0, 0, 0, 0, 0, 0), _NEVER, 0, 0, value[5], value[6]
        total, is_first = value if is_first else combine(fold, total, value, True), False
        index = int64(standings.cells[index]["next"])
    return total


@kernel
def _drop_worst(fold: Fold, standings: Standings, first: int) -> None:
    """Mark all but the best parts as DROPPED. Each pass mends one mark, so a single report takes few."""
    cells = standings.cells
    while True:
        index, kept, worst_kept, best_dropped = first, 0, int64(NO_CELL), int64(NO_CELL)
        while index != NO_CELL:
            if cells[index]["marks"] & DROPPED:
                if best_dropped == NO_CELL or _is_better(standings, index, best_dropped):
                    best_dropped = index
            elif cells[index]["marks"] >> _COUNT_SHIFT:
                kept += 1
                if worst_kept == NO_CELL or _is_better(standings, worst_kept, index):
                    worst_kept = index
            index = int64(cells[index]["next"])
        if kept > fold.best_parts:
            cells[worst_kept]["marks"] |= DROPPED
        elif best_dropped != NO_CELL and (
            kept < fold.best_parts or _is_better(standings, best_dropped, worst_kept)
        ):
            cells[best_dropped]["marks"] ^= DROPPED
        else:
            return


@kernel
def _is_better(standings: Standings, one: int, other: int) -> bool:
    if standings.cells[one]["score"] != standings.cells[other]["score"]:
        return bool(standings.cells[one]["score"] < standings.cells[other]["score"])
    return _cell_value(standings, one)[:4] < _cell_value(standings, other)[:4]


@kernel
def _add_up_cells(fold: Fold, standings: Standings, member: int, settle_before_day: int) -> None:
    cells = standings.cells
    first = int64(standings.first_cells[member])
    if fold.best_parts:
        _drop_worst(fold, standings, first)
    elif fold.cells == CELL_PER_DAY:
        # The newest day is never settled, so that an import in time order makes no member stale.
        old = int64(cells[first]["next"])
        while old != NO_CELL and cells[old]["key"] >= settle_before_day:
            old = int64(cells[old]["next"])
        if old != NO_CELL and cells[old]["next"] != NO_CELL:
            _set_cell(standings, old, _sum_of_chain(fold, standings, old))
            _free_chain(cells, int64(cells[old]["next"]))
            cells[old]["next"] = NO_CELL
            cells[old]["marks"] |= SETTLED
    _set_standing(fold, standings, member, _sum_of_chain(fold, standings, first))


@kernel
def _free_chain(cells: Records, index: int) -> None:
    while index != NO_CELL:
        following = int64(cells[index]["next"])
        cells[index]["next"], cells[NO_CELL]["next"] = cells[NO_CELL]["next"], index
        index = following
