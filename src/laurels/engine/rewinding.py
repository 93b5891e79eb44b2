"""Applying a reset of the clock to the state."""

from typing import TYPE_CHECKING

from laurels.ledger import events

if TYPE_CHECKING:
    from laurels.engine.state import State


def rewind(state: "State", event: events.ClockReset, position: int) -> None:
    """The stored reports stay as they are. From here on, `History` corrects their times as it reads them."""
    facts = state.facts
    boards = [facts.boards[each.board].rewound(each) for each in event.boards]
    for board in boards:
        state.recount(board, 0, position)
    with state.lock:
        for board in boards:
            if facts.boards[board.number].compacting or board.compaction.position:
                facts.litter = position
            facts.boards[board.number] = board
            if board.number not in facts.staged:
                state.named[board.name] = board
        for attribute in state.players.attributes.values():
            attribute.rewind(event.time)
        facts.attributes_since = min(facts.attributes_since, event.time)
        facts.minutes = [minute for minute in facts.minutes if minute[0] <= event.time]
        facts.stamp = event.time
        facts.clock_resets += 1
        state.unsaved += sum(board.tally.reports for board in boards)
