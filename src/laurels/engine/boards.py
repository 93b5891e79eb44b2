"""Making, changing and deleting boards."""

from collections import defaultdict
from contextlib import ExitStack
from typing import Any

from laurels.api.boards import BoardRules, Boards, DeleteBoard, GetBoard, ListBoards, Rules, SetBoard
from laurels.api.errors import Error
from laurels.api.values import checked_text
from laurels.engine.board import Board
from laurels.engine.core import Core
from laurels.engine.draft import Draft
from laurels.engine.erasing import purge_dropped
from laurels.engine.finishing import note_finished
from laurels.engine.quotas import SAFE_SIZE, Sums
from laurels.engine.rankings import Build
from laurels.engine.state import State
from laurels.index import tuning
from laurels.ledger import events
from laurels.rules.changes import adds_up, grace_seconds, merged, rewritten
from laurels.rules.periods import Period
from laurels.rules.records import LATEST
from laurels.rules.times import SECOND


def get_board(core: Core, request: GetBoard, viewer: int) -> BoardRules:
    return core.state.board(request.board).described


def list_boards(core: Core, request: ListBoards, viewer: int) -> Boards:
    return Boards([board.described for _, board in sorted(core.state.named.copy().items())])


def delete_board(core: Core, request: DeleteBoard, viewer: int) -> None:
    with core.writing() as draft:
        draft.add(events.Dropped(draft.state.board(request.board).number))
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
        if not request.rewrite and (changed := rewritten(board.rules, rules, now)):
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
            board = draft.state.named.get(request.board)
            rules = wanted_rules(board, request, draft.now)
            if board is None:
                add_board(draft, request.board, rules)
        if board is None or rules == board.rules or _change_rules(core, draft.state, board, request, rules):
            return core.state.board(request.board).described


def _change_rules(core: Core, state: State, board: Board, request: SetBoard, rules: Rules) -> bool:
    """Returns False, having changed nothing, if something else changed the board meanwhile."""
    recount = _Recount(state, board, rules, core.now_micros())
    with core.caught_up(recount.advance), ExitStack() as undo:
        # Before the lock is let go: after a failed commit, the board's next rules may be another server's.
        undo.callback(state.successors.clear)
        with core.writing() as draft:
            if draft.state.named.get(board.name) is not board:
                return False
            recount.advance(state.mark.position)
            wanted_rules(board, request, draft.now)  # Its first report may have come meanwhile.
            recount.check_sums()
            note_finished(draft, board)
            state.successors[board.number] = recount.successor()
            draft.add(events.RulesSet(board.number, board.name, rules, board.cutoff_at(draft.now)))
    return True


class _Recount:
    def __init__(self, state: State, board: Board, rules: Rules, now: int) -> None:
        self._state = state
        self._board = board.successor(rules, LATEST)
        self._recounts = self._board.tally is not board.tally
        self._position = 0
        # A small board's rankings are left to be built when they are read.
        busy = board.tally.reports >= tuning.SAVED_REPORTS and not state.sharded
        periods = self._board.current_periods(now) if busy else []
        self._builds: dict[Period, Build] = {
            period: Build(state, self._board, period)
            for period in periods
            if period not in self._board.rankings
        }

    def advance(self, through: int) -> None:
        through = min(through, self._state.mark.position)
        if self._recounts:
            self._state.recount(self._board, self._position, through)
        self._position = through
        for build in self._builds.values():
            build.advance(through)

    def check_sums(self) -> None:
        if self._recounts and adds_up(self._board.rules) and self._board.tally.size > SAFE_SIZE:
            sums = defaultdict[int, Sums](Sums)
            for reports in self._state.history.scan(self._board, 0, self._position):
                for player, score, tiebreak in reports[["player", "score", "tiebreak"]].tolist():
                    if not sums[player].add(score, tiebreak):
                        raise Error(
                            "overflow", "Under these rules a player's sum could pass 64 bits. Keep the old."
                        )

    def successor(self) -> Board:
        self._board.rankings.clear()  # The others may have been evicted since, and left behind.
        self._board.rankings.update({period: build.ranking for period, build in self._builds.items()})
        return self._board
