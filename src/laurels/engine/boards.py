"""Making, changing and deleting boards."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from laurels.api.boards import BoardRules, Boards, DeleteBoard, GetBoard, ListBoards, Rules, SetBoard
from laurels.api.errors import Error
from laurels.api.values import checked_text
from laurels.engine.board import Board
from laurels.engine.core import Core
from laurels.engine.draft import Draft
from laurels.engine.erasing import purge_dropped
from laurels.engine.finishing import note_finished
from laurels.engine.recounting import Recount
from laurels.engine.state import State
from laurels.index import tuning
from laurels.ledger import events
from laurels.rules.changes import (
    check_after_compaction,
    check_nothing_is_lost,
    grace_seconds,
    merged,
    rewritten,
)
from laurels.rules.times import SECOND


def get_board(core: Core, request: GetBoard, viewer: int) -> BoardRules:
    return core.state.board(request.board).described


def list_boards(core: Core, request: ListBoards, viewer: int) -> Boards:
    return Boards([board.described for _, board in sorted(core.state.named.copy().items())])


def delete_board(core: Core, request: DeleteBoard, viewer: int) -> None:
    with core.writing() as draft:
        draft.add(events.Dropped(draft.state.board(request.board).number, draft.state.facts.stamp))
    purge_dropped(core)


def wanted_rules(board: Board | None, request: SetBoard, now: int, *, keeps_reports: bool = True) -> Rules:
    """The rules that the request would leave the board with, if they are allowed."""
    checked_text(request.board, "board")
    changes: dict[str, Any] = {
        name: value for name, value in request.sent().items() if name in Rules.__struct_fields__
    }
    rules = merged(board.rules if board else Rules(), changes)
    if board and board.tally.reports and keeps_reports:
        if rules.decimals < board.rules.decimals:
            raise Error(
                "conflict",
                f"The board has scores with {board.rules.decimals} decimals. `decimals` can only be raised.",
            )
        changed = rewritten(board.rules, rules, now)
        if board.compaction.position:
            check_after_compaction(board.rules, rules, board.compaction.horizon)
            if not request.rewrite:
                check_nothing_is_lost(board.rules, rules, board.compaction.horizon)
        if changed and not request.rewrite:
            raise Error(
                "rewrite_required",
                f"Changing {', '.join(changed)} could alter past rankings of {board.name!r}. "
                "Send it with `rewrite` to recount the stored reports.",
            )
    return rules


def add_board(draft: Draft, name: str, rules: Rules, *, staged: bool = False) -> int:
    number = draft.state.facts.boards_made + 1
    draft.add(events.RulesSet(number, name, rules, draft.now - grace_seconds(rules) * SECOND, staged))
    return number


def set_board(core: Core, request: SetBoard, viewer: int) -> BoardRules:
    """Any recount is done aside, while the board goes on serving under its old rules."""
    while True:
        with core.writing() as draft:
            board = (draft.state.board if request.must_exist else draft.state.named.get)(request.board)
            rules = wanted_rules(board, request, draft.now)
            if board is None:
                add_board(draft, request.board, rules)
        still_allowed = partial(_check_again, board, request)
        if (
            board is None
            or rules == board.rules
            or change_rules(core, draft.state, board, rules, still_allowed)
        ):
            return core.state.board(request.board).described


def _check_again(board: Board | None, request: SetBoard, draft: Draft) -> None:
    wanted_rules(board, request, draft.now)  # The board's first report may have come meanwhile.


def change_rules(
    core: Core,
    state: State,
    board: Board,
    rules: Rules,
    in_commit: Callable[[Draft], None] = lambda draft: None,
) -> bool:
    """Returns False, having changed nothing, if something else changed the board meanwhile."""
    recount, began = Recount(state, board, rules, core.now_micros()), time.monotonic()
    try:
        with core.write_lock:
            state.recounts[board.number] = recount
            if told_others := core.ledger.shared and recount.is_long:
                with core.writing() as draft:
                    draft.add(events.Recounting(board.number, rules, draft.now))
        if told_others:
            recount.advance(state.mark.position)
            # They began up to a round of housekeeping later, and may be slower.
            time.sleep(tuning.RECOUNT_LEAD_SECONDS + (time.monotonic() - began) / 4)
        with core.caught_up(recount.advance), core.writing() as draft:
            if draft.state.facts.boards.get(board.number) is not board:
                return False
            recount.advance(state.mark.position)
            in_commit(draft)
            recount.check_sums()
            note_finished(draft, board)
            state.recounts[board.number] = recount
            staged = board.number in state.facts.staged
            draft.add(events.RulesSet(board.number, board.name, rules, board.cutoff_at(draft.now), staged))
    finally:
        if state.recounts.get(board.number) is recount:
            state.recounts.pop(board.number, None)
    return True
