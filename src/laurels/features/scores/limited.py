"""Ignoring the `name` and `attrs` that a limited key sends for a player who is on another board."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from laurels.api.reports import Report, SubmitBatch
from laurels.features.keys.reach import Reach
from laurels.features.scores.submissions import Submission
from laurels.store import Board, Transaction


class _Sent(NamedTuple):
    submission: Submission
    place: int  # among the submission's reports
    board: Board
    report: Report


def drop_forbidden_profiles(transaction: Transaction, submissions: list[Submission]) -> None:
    """Takes them out of the reports, and notes that in each submission's `ignored`."""
    asked: dict[tuple[Reach, str], list[_Sent]] = {}
    for submission in submissions:
        if submission.reach is not None:
            for each in _sent(transaction, submission):
                if each.report.name or each.report.attrs:
                    asked.setdefault((submission.reach, each.board.game), []).append(each)
    if not asked:
        return
    # A report in this same commit also puts its player on a board.
    joining: dict[tuple[str, object], set[str]] = defaultdict(set)
    for each in (each for submission in submissions for each in _sent(transaction, submission)):
        joining[each.board.game, each.report.player].add(each.board.name)
    for (reach, game), reports in asked.items():
        players = transaction.players.find_all(game, [str(each.report.player) for each in reports])
        are_on_others = reach.has_on_others(transaction, players).tolist()
        for (submission, place, _, report), is_on_others in zip(reports, are_on_others, strict=True):
            if is_on_others or any(board not in reach for board in joining[game, report.player]):
                submission.ignored[place] = [field for field in ("name", "attrs") if getattr(report, field)]
                report.name = report.attrs = None


def _sent(transaction: Transaction, submission: Submission) -> Iterator[_Sent]:
    """Leaves out the reports for boards that do not exist."""
    request = submission.request
    if isinstance(request, SubmitBatch):
        named = [(request.board, report) for report in submission.items]
    else:
        named = [(report.board, report) for report in submission.sent]
    for place, (name, report) in enumerate(named):
        if board := transaction.find_board(name):
            yield _Sent(submission, place, board, report)
