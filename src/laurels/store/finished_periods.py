"""Finding the periods that have finished, and the finished periods that a change affects.

The clock decides when a period stops taking reports. A read shows it as finished only after a Finished event
is logged. Until then a report may still be committing, or the clock may step back.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from laurels.ledger import events
from laurels.ledger.interface import EVENTS, LogEntry
from laurels.rules.carried_rows import counted_in
from laurels.rules.periods import Period, window_code
from laurels.rules.records import (
    HELD,
    NONE,
    ONLY_WINDOW,
    ONLY_WINDOW_SHIFT,
    ROW_BITS,
    VOID,
    Records,
    each_once,
    joined,
)
from laurels.rules.slices import in_steps
from laurels.store.history.history import ENTRIES_AT_ONCE
from laurels.store.state.board import Board
from laurels.store.state.day_index import DayIndex
from laurels.store.state.state import State


def ending_between(board: Board, after: int, through: int) -> list[Period]:
    """The periods of every window that end after one instant and by another, in that order."""
    following = (board.calendar.ending_after(window, after) for window in board.rules.windows)
    periods = [period for each in following for period in takewhile(lambda it: it.ends <= through, each)]
    return sorted(periods, key=lambda period: period.ends)


def newly_finished(board: Board, now: int) -> list[Period]:
    return ending_between(board, board.announced, board.cutoff_at(now))


def periods_counting(board: Board, reports: Records, through: int) -> list[Period]:
    """The periods that ended by `through`, hold one of these reports, and got it in time."""
    if not len(reports) or board.rules.windows == ["all"]:
        return []
    limited_to = set(((reports["flags"] & ONLY_WINDOW) >> ONLY_WINDOW_SHIFT).tolist())
    (day_index := DayIndex()).add(reports)
    latest_first = reports["cutoff"].argsort()[::-1]
    cutoffs = dict(zip(*(reports[name][latest_first].tolist() for name in ("day", "cutoff")), strict=True))
    periods = {
        period: None
        for window in board.rules.windows
        if limited_to & {0, window_code(window)}
        for number, day in day_index.days.items()
        for period in board.calendar.all_holding(window, number, day.first_at, day.last_at)
        if cutoffs[number] < period.ends <= through
    }
    return [period for period in periods if period.window != "season" or _counts_any(period, reports)]


def _counts_any(season: Period, reports: Records) -> bool:
    """A season may begin or end in the middle of a day."""
    days, times = reports["day"], reports["at"]
    on_its_days = (season.first_day <= days) & (days <= season.last_day)
    in_bounds = on_its_days & (season.first_at <= times) & (times <= season.last_at)
    return bool((in_bounds & (reports["cutoff"] < season.ends)).any())


def periods_with_reports(board: Board, through: int) -> list[Period]:
    """Those that ended by `through`, oldest first. In some, no report may count any more."""
    calendar, days = board.calendar, list(board.day_index.days.items())
    periods = {
        period
        for window in board.rules.windows
        for number, day in days
        for period in calendar.all_holding(window, number, day.first_at, day.last_at)
        if not board.compaction.is_frozen(period)
    }
    periods.update(filter(board.has, board.compaction.by_period))
    return sorted((each for each in periods if each.ends <= through), key=lambda each: (each.ends, each))


def name_ranges(board: Board, after: int | None, through: int) -> list[events.NameRange]:
    """Cover the periods that end after one instant, if it is given, and by another."""
    ranges, calendar = [], board.calendar
    for window in board.rules.windows:
        if window == "season" and not board.rules.schedule:
            ended = (each for each in calendar.seasons if each.ends <= through)
            names = (each.name for each in ended if after is None or each.ends > after)
            ranges += [events.NameRange(window, name, name + "\0") for name in names]
        elif window != "all":
            start = (
                ""
                if after is None
                else next((each.name for each in calendar.ending_after(window, after)), "~")
            )
            stop = next((each.name for each in calendar.ending_after(window, through)), "~")
            ranges += [events.NameRange(window, start, stop)] if start < stop else []
    return ranges


def entries_about(state: State, player: int) -> Iterator[LogEntry]:
    """The log entries that hold the player's reports, name or attributes, or list their compacted periods."""
    positions = each_once(state.receipts.of_players(NONE, np.array([player]))[:, 1] >> ROW_BITS).tolist()
    for some in in_steps(positions, ENTRIES_AT_ONCE):
        yield from state.ledger.entries_at(some)


class Played(NamedTuple):
    """A player's part in one board. `reports` count, and have not been compacted."""

    board: Board
    periods: list[Period]
    reports: Records


def _counts_since_leaving(board: Board, period: Period, reports: Records) -> bool:
    return bool(len(counted_in(board.fold_for(period), reports[~board.roster.departed(period, reports)])))


def played_by(state: State, player: int, now: int) -> list[Played]:
    """The finished periods in which the player has a standing, on the boards where there are any.

    It reads the player's own log entries, so the cost does not grow with the number of periods.
    """
    boards, alone = dict(state.catalog.boards), np.array([player])
    reports, carried = defaultdict[int, list[Records]](list), defaultdict[int, list[Period]](list)
    for entry in entries_about(state, player):
        if entry.stream == EVENTS:
            if isinstance(event := events.decode(entry.body), events.Kept) and event.board in boards:
                carried[event.board].append(event.period)
        elif entry.body and (board := boards.get(entry.stream)) and board.rules.windows != ["all"]:
            rows = state.history.read(board, [entry])
            reports[board.number].append(
                rows[(rows["player"] == player) & (rows["flags"] & (HELD | VOID) == 0)]
            )
    as_member = defaultdict[int, list[Period]](list)
    for board in boards.values():
        # A member with no score counts in their team's mean.
        if (player in board.roster.members or player in board.roster.former) and board.ranked_attributes:
            as_member[board.number] = [
                period
                for period in periods_with_reports(board, board.cutoff_at(now))
                if board.takes_only_members(period) and board.roster.was_member(player, period.ends)
            ]
        for period in board.compaction.unlisted if board.compaction.position else ():
            is_finished = period.ends <= board.cutoff_at(now)
            if is_finished and any(len(chunk.rows) for chunk in state.history.carried(board, period, alone)):
                carried[board.number].append(period)
    found = []
    for number in sorted({*reports, *carried, *as_member}):
        board, counted = boards[number], joined(reports[number])
        compaction = board.compaction
        periods = [each for each in carried[number] if each in compaction.by_period and board.has(each)]
        stored = periods_counting(board, counted, board.cutoff_at(now))
        if player in board.roster.departures:
            stored = [each for each in stored if _counts_since_leaving(board, each, counted)]
        periods += [each for each in stored if not compaction.is_frozen(each)] + as_member[number]
        if periods := [each for each in dict.fromkeys(periods) if each.ends <= board.cutoff_at(now)]:
            found.append(Played(board, periods, counted))
    return found
