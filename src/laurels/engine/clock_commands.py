"""An admin's commands on the time: show it, accept a leap, or undo one that was believed."""

import msgspec
import numpy as np

from laurels.api.upkeep import AcceptClock, ClockStatus, GetClock, ResetClock
from laurels.engine.board import Board
from laurels.engine.clock import TOLERANCE
from laurels.engine.core import Core
from laurels.engine.draft import Draft
from laurels.engine.finishing import note_revised
from laurels.engine.state import State
from laurels.ledger import events
from laurels.rules.periods import days_before
from laurels.rules.records import EARLIEST, ROW_BITS, each_once
from laurels.rules.times import SECOND, moment


def get_clock(core: Core, request: GetClock, viewer: int) -> ClockStatus:
    facts, now, system = core.state.facts, core.now_micros(), core.timekeeper.unchecked()
    right = min(now, system) + TOLERANCE
    finished = (board.cutoff for board in list(facts.boards.values()))
    needs_reset = max(facts.stamp, facts.attributes_since, *finished) > right
    return ClockStatus(moment(now), moment(system), round(core.timekeeper.leap(facts) / SECOND), needs_reset)


def accept_clock(core: Core, request: AcceptClock, viewer: int) -> ClockStatus:
    with core.writing() as draft:
        core.timekeeper.accept()
        draft.add(events.ClockAccepted(core.now_micros()))
    return get_clock(core, GetClock(), viewer)


def reset_clock(core: Core, request: ResetClock, viewer: int) -> ClockStatus:
    """Writers wait while it reads the reports of the boards that the leap reached."""
    with core.writing() as draft:
        state, position = draft.state, draft.next_position
        time = min(core.timekeeper.unchecked(), core.clock())  # Not a leap that is still in doubt.
        boards = [board for board in state.facts.boards.values() if _is_ahead(state, board, time)]
        rewinds = [_rewind_for(state, board, position, time, draft.now - time) for board in boards]
        draft.add(events.ClockReset(time, rewinds))
        for board, rewind in zip(boards, rewinds, strict=True):
            _note_moved(draft, board.rewound(rewind), rewind)
    return get_clock(core, GetClock(), viewer)


def _is_ahead(state: State, board: Board, time: int) -> bool:
    return (
        board.tally.received > time
        or board.cutoff_at(time) > time - board.grace
        or board.first_day_kept(time) > board.calendar.last_day_begun(time)
        or (bool(board.rules.segments) and state.facts.attributes_since > time)
    )


def _rewind_for(state: State, board: Board, position: int, time: int, shift: int) -> events.Rewind:
    old = board.compaction
    horizon = min(old.horizon, board.calendar.last_day_begun(time))
    floor = board.calendar.period_on("daily", horizon - 1).ends if old.position else EARLIEST
    first_wrong = position
    for reports in state.history.scan(board, 0, state.mark.position):
        is_early = reports["received"] <= time
        floor = max(floor, int(reports["received"][is_early].max(initial=EARLIEST)) + 1)
        wrong = reports["address"][~is_early | (reports["cutoff"] > time - board.grace)]
        first_wrong = min(first_wrong, wrong.item(0) >> ROW_BITS) if len(wrong) else first_wrong
    carried = []
    for each in old.carried:
        if each.period.last_day < horizon or not old.is_frozen(each.period):
            carried += [each] if each.period.starts <= time else []
        # A period that opens again counts its stored reports, which its carried rows would repeat.
        elif each.period.starts <= time and not board.tally.days_in(days_before(old.horizon, each.period)):
            carried.append(msgspec.structs.replace(each, dropped=0))
    return events.Rewind(
        board.number,
        position,
        time,
        shift,
        min(floor, time),
        board.grace,
        first_wrong,
        old.cut,
        horizon,
        carried,
    )


def _note_moved(draft: Draft, board: Board, rewind: events.Rewind) -> None:
    """Reports may have moved into periods that have truly finished since the leap."""
    for reports in draft.state.history.scan(board, rewind.first_wrong - 1, rewind.position - 1):
        for day in each_once(reports["day"]).tolist():
            of_day = reports.take(np.flatnonzero(reports["day"] == day))
            of_day["cutoff"] = of_day["cutoff"].min()
            note_revised(draft, board, of_day)
