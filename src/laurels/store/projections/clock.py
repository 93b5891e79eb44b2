"""Applying an admin's corrections of the clock."""

from typing import TYPE_CHECKING

from laurels.ledger import events
from laurels.store.leagues import rounds

if TYPE_CHECKING:
    from laurels.store.state.state import State


def accept(state: "State", event: events.ClockAccepted, position: int) -> None:
    state.catalog.stamp = max(state.catalog.stamp, event.time)


def rewind(state: "State", event: events.ClockReset, position: int) -> None:
    """Applies a clock reset.

    Stored reports are not rewritten: `History` corrects their times on each read.
    """
    catalog = state.catalog
    boards = [catalog.boards[each.board].rewound(each) for each in event.boards]
    for board in boards:
        state.index_days(board, 0, position)
    ladders = {
        board.number: rounds.rewound(state, board) for board in boards if board.number in state.ladders
    }
    with state.lock:
        for number, ladder in ladders.items():
            state.put_ladder(number, ladder)
        for board in boards:
            if catalog.boards[board.number].compacting or board.compaction.position:
                catalog.garbage_at = position
            board.roster.rewind(event.time)
            finality = board.finality
            finality.since = min(finality.since, event.time)
            finality.calendar_since = min(finality.calendar_since, event.time)
            for terms in finality.past:
                terms.through, terms.since = min(terms.through, board.announced), min(terms.since, event.time)
                terms.grace = min(terms.grace, event.time - terms.through)
            for each in board.league_terms:
                each.since = min(each.since, event.time)
            state.put_board(board)
        state.players.privacy.rewind(event.time)
        finished = (board.finish_time(board.announced) for board in catalog.boards.values())
        catalog.privacy_since = max([event.time, *finished])
        for attribute in state.players.attributes.values():
            attribute.rewind(event.time)
        catalog.attributes_since = min(catalog.attributes_since, event.time)
        catalog.minutes = [minute for minute in catalog.minutes if minute[0] <= event.time]
        catalog.stamp = event.time
        catalog.clock_resets += 1
        state.unsaved += sum(board.day_index.reports for board in boards)
