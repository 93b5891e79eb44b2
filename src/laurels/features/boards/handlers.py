"""The operations on whole boards."""

from collections.abc import Container
from typing import Any

from laurels.api.boards import BoardRules, Boards, DeleteBoard, GetBoard, ListBoards, Rules, SetBoard
from laurels.api.errors import Error
from laurels.api.values import checked_text
from laurels.features.boards.retention import removal_warning
from laurels.rules.changes import (
    check_after_compaction,
    check_same_game,
    compaction_warning,
    freeze_instant,
    grace_seconds,
    merged,
    rewritten,
    upgraded,
)
from laurels.rules.first_window import check_stays_first
from laurels.rules.times import SECOND, moment
from laurels.store import Board, Reader, Store, Transaction, events


def get_board(reader: Reader, request: GetBoard, viewer: int) -> BoardRules:
    return reader.board(request.board).described


def list_boards(
    reader: Reader, request: ListBoards, viewer: int, reach: Container[str] | None = None
) -> Boards:
    """Lists boards in order of name. With `reach`, lists only the boards that it covers."""
    listed: list[BoardRules] = []
    for board in reader.boards_after(request.after or ""):
        if request.game in (None, board.game) and (reach is None or board.name in reach):
            if len(listed) == request.limit:
                return Boards(listed, listed[-1].board)
            listed.append(board.described)
    return Boards(listed)


def delete_board(store: Store, request: DeleteBoard, viewer: int) -> None:
    with store.transaction() as transaction:
        transaction.drop_board(transaction.board(request.board))
    store.purge_dropped()


def wanted_rules(board: Board | None, request: SetBoard, now: int, *, keeps_reports: bool = True) -> Rules:
    """The rules that the request would leave the board with, if they are allowed."""
    checked_text(request.board, "board")
    changes: dict[str, Any] = {
        name: value for name, value in request.sent().items() if name in Rules.__struct_fields__
    }
    if board:
        check_same_game(board.name, board.rules, changes.get("game", board.game))
    if changes.get("freeze_at") == "now":  # A retry must not reveal what came since the first try.
        changes["freeze_at"] = (
            board.rules.freeze_at if board and board.freeze_time <= now else moment(now).isoformat()
        )
    rules = merged(board.rules if board else Rules(), changes)
    has_reports = board and board.day_index.reports and keeps_reports
    if "edition" not in changes and (request.rewrite or not has_reports):
        rules = upgraded(rules, compacted=bool(board and has_reports and board.compaction.position))
    if board and has_reports:
        if board.rules.league:
            check_stays_first(board.rules, rules, "The league")
        if rules.decimals < board.rules.decimals:
            raise Error(
                "conflict",
                f"The board has scores with {board.rules.decimals} decimals. `decimals` can only be raised.",
            )
        if board.compaction.position:
            check_after_compaction(board.rules, rules, board.compaction.horizon)
            _check_freeze(board, rules)
        if not request.rewrite:
            _check_needs_no_rewrite(board, rules, now)
    return rules


def _check_needs_no_rewrite(board: Board, rules: Rules, now: int) -> None:
    """The refusal names every consequence, since `rewrite` allows them all."""
    changed, compaction = rewritten(board.rules, rules, now), board.compaction
    warnings = [
        f"Changing {', '.join(changed)} could alter past rankings of {board.name!r}." if changed else "",
        compaction_warning(board.rules, rules, compaction.horizon) if compaction.position else "",
        removal_warning(board, rules, now),
    ]
    if said := " ".join(filter(None, warnings)):
        recount = "Send it with `rewrite` to recount the stored reports."
        advice = recount if changed else "To go ahead, send it with `rewrite`."
        raise Error("rewrite_required", f"{said} {advice}")


def _check_freeze(board: Board, rules: Rules) -> None:
    if rules.freeze_at is not None and freeze_instant(rules) <= (last := board.compaction.last_gone):
        raise Error(
            "compacted",
            f"Reports received up to {moment(last):%FT%TZ} were compacted, and can no longer be hidden. "
            "Set `freeze_at` after that.",
        )


def add_board(transaction: Transaction, name: str, rules: Rules, *, staged: bool = False) -> int:
    if replaced := transaction.find_board(name):  # The new board logs only the periods that finish later.
        transaction.note_finished(replaced)
    number = transaction.next_board_number
    cutoff = transaction.now - grace_seconds(rules) * SECOND
    transaction.add(events.RulesSet(number, name, rules, cutoff, staged, transaction.rules_time))
    return number


def set_board(store: Store, request: SetBoard, viewer: int) -> BoardRules:
    def check_again(transaction: Transaction) -> None:
        wanted_rules(board, request, transaction.now)  # The board's first report may have come meanwhile.

    while True:
        with store.transaction() as transaction:
            board = (transaction.board if request.must_exist else transaction.find_board)(request.board)
            rules = wanted_rules(board, request, transaction.now)
            if board is None:
                add_board(transaction, request.board, rules)
                break
            tiers = [board.rules.tiers, *(terms.tiers for terms in board.finality.past)]
        rewrites_tiers = (
            request.rewrite and "tiers" in request.sent() and any(each != rules.tiers for each in tiers)
        )
        is_unchanged = rules == board.rules and not rewrites_tiers
        if is_unchanged or store.change_rules(board, rules, check_again, rewrites_tiers=rewrites_tiers):
            break
    return store.reader.board(request.board).described
