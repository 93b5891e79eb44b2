"""Showing the time, accepting a clock leap, and undoing a leap that was wrongly accepted."""

import msgspec
import numpy as np

from laurels.api.upkeep import AcceptClock, ClockStatus, GetClock, ResetClock
from laurels.rules.periods import days_before
from laurels.rules.records import EARLIEST, ROW_BITS, each_once
from laurels.rules.times import SECOND, moment
from laurels.store import TOLERANCE, Board, Reader, Store, Transaction, events, name_ranges


def get_clock(store: Store, request: GetClock, viewer: int) -> ClockStatus:
    reader, now, system = store.reader, store.now(), store.timekeeper.unchecked()
    right = min(now, system) + TOLERANCE
    finished = (board.cutoff for board in _every_board(reader))
    needs_reset = max(reader.latest_stamp, reader.attributes_since, *finished) > right
    return ClockStatus(moment(now), moment(system), round(store.clock_leap() / SECOND), needs_reset)


def accept_clock(store: Store, request: AcceptClock, viewer: int) -> ClockStatus:
    with store.transaction() as transaction:
        store.timekeeper.accept()
        transaction.add(events.ClockAccepted(store.now()))
    return get_clock(store, GetClock(), viewer)


def reset_clock(store: Store, request: ResetClock, viewer: int) -> ClockStatus:
    """Logs a clock reset. Writers are blocked while it scans the reports of the affected boards."""
    with store.transaction() as transaction:
        position = transaction.next_position
        time = min(store.timekeeper.unchecked(), transaction.clock_time)  # Ignore an unaccepted leap.
        boards = [board for board in _every_board(transaction) if _is_ahead(transaction, board, time)]
        rewinds = [
            _rewind_for(transaction, board, position, time, transaction.now - time) for board in boards
        ]
        transaction.reset_clock(events.ClockReset(time, rewinds))
        for board, rewind in zip(boards, rewinds, strict=True):
            _note_reopened(transaction, board, rewind)
            _note_moved(transaction, board.rewound(rewind), rewind)
    return get_clock(store, GetClock(), viewer)


def _every_board(reader: Reader) -> list[Board]:
    return [*reader.boards(), *filter(None, map(reader.board_numbered, reader.staged_boards()))]


def _is_ahead(reader: Reader, board: Board, time: int) -> bool:
    return (
        board.day_index.received > time
        or board.cutoff_at(time) > time - board.grace
        or board.first_day_kept(time) > board.calendar.last_day_begun(time)
        or board.roster.is_dated_after(time)
        or (bool(board.rules.segments) and reader.attributes_since > time)
        or (board.rules.windows != ["all"] and reader.last_privacy_change > time)
    )


def _rewind_for(reader: Reader, board: Board, position: int, time: int, shift: int) -> events.Rewind:
    old = board.compaction
    horizon = min(old.horizon, board.calendar.last_day_begun(time))
    floor = board.calendar.period_on("daily", horizon - 1).ends if old.position else EARLIEST
    first_wrong = position
    for reports in reader.history.scan(board, 0, reader.position):
        is_early = reports["received"] <= time
        floor = max(floor, int(reports["received"][is_early].max(initial=EARLIEST)) + 1)
        wrong = reports["address"][~is_early | (reports["cutoff"] > time - board.grace)]
        first_wrong = min(first_wrong, wrong.item(0) >> ROW_BITS) if len(wrong) else first_wrong
    carried = []
    for each in old.carried:
        if each.period.last_day < horizon or not old.is_frozen(each.period):
            carried += [each] if each.period.starts <= time else []
        # A reopened period counts its stored reports again. Keep its carried rows only if it has none.
        elif each.period.starts <= time and not board.day_index.days_in(
            days_before(old.horizon, each.period)
        ):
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


def _note_reopened(transaction: Transaction, board: Board, rewind: events.Rewind) -> None:
    """A period that was read as finished will finish again with other results, so its revision rises.

    If the board's terms are from the leap too, any of its finished periods may change.
    """
    after = None if board.finality.since > rewind.time else min(board.announced, rewind.time - rewind.grace)
    if board.number not in transaction.staged_boards() and (
        ranges := name_ranges(board, after, board.announced)
    ):
        transaction.add(events.Revised(board.number, [], ranges=ranges))


def _note_moved(transaction: Transaction, board: Board, rewind: events.Rewind) -> None:
    """Logs Revised events after a clock reset, which may have moved reports into finished periods."""
    for reports in transaction.history.scan(board, rewind.first_wrong - 1, rewind.position - 1):
        for day in each_once(reports["day"]).tolist():
            of_day = reports.take(np.flatnonzero(reports["day"] == day))
            of_day["cutoff"] = of_day["cutoff"].min()
            transaction.note_revised(board, of_day)
