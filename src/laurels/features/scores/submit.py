"""A report's path from request to reply.

    commit    For a group of requests: check each report, decide what becomes of it, and store it. One sync.
    replies   Read each player's new standings, with one read of each ranking for the whole group.

`dispatch/group_commit.py` forms the groups. A single submit is a group of one.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from laurels.api.errors import Error
from laurels.api.operations import checked
from laurels.api.reports import BatchResult, Refusal, Report, Submit, SubmitBatch, Submitted
from laurels.features.scores import validation
from laurels.features.scores.batch import batch_of
from laurels.features.scores.quotas import Quotas
from laurels.features.scores.validation import COUNTED, DUPLICATE, HELD_FOR_REVIEW, REFUSED, Decision
from laurels.features.standings.entries import standing_of
from laurels.features.standings.views import BoardView
from laurels.rules.periods import Period
from laurels.rules.records import NONE
from laurels.store import Board, Reader, Store

_STATUSES: dict[int, Literal["counted", "held", "duplicate"]] = {
    COUNTED: "counted",
    HELD_FOR_REVIEW: "held",
    DUPLICATE: "duplicate",
}


class Placement(NamedTuple):
    """The fields of a stored report that say whose it is, and which periods it belongs to."""

    player: int
    day: int
    at: int
    cutoff: int
    received: int
    zone: int


class Stored(NamedTuple):
    """A single report after its commit. For a duplicate, `placement` is the original's."""

    board: int
    outcome: int
    id: str
    placement: Placement


@dataclass(slots=True)
class Submission:
    """A request, and its `result` once it has been committed."""

    request: Submit | SubmitBatch
    result: Stored | BatchResult | Error | None = None
    refused: list[Refusal] = field(default_factory=list)
    """The items of a batch that are not to be stored, by their index in the request."""


def commit(store: Store, submissions: list[Submission]) -> None:
    """Commits the submissions, and sets each one's `result`. If it raises, ignore the results."""
    by_board = defaultdict(list)
    for submission in submissions:
        by_board[submission.request.board].append((submission, _valid_reports(submission)))
    with store.transaction() as transaction:
        for name, group in by_board.items():
            try:
                board = transaction.board(name)
            except Error as error:
                for submission, _ in group:
                    submission.result = error
                continue
            batch = batch_of([report for _, reports in group for report in reports], board.rules)
            decision = validation.decide(transaction, board, batch, Quotas(board))
            validation.store(transaction, board, batch, decision)
            _set_results(transaction, board, batch.ids, decision, group)


def replies(read: Callable[..., Any], submissions: list[Submission]) -> list[Submitted | BatchResult | Error]:
    """Builds each submission's reply.

    `read` is `Store.read`, or `Store.read_now`, which may raise MustWait.
    """
    answers, wanted = read(_replies_without_standings, submissions)
    for (board, period), waiting in wanted.items():
        try:
            read(_add_standings, board, period, waiting)
        except Error as error:
            if error.code != "unavailable":  # The reports are stored, so reply without standings.
                raise
    return answers  # type: ignore[no-any-return]


def _valid_reports(submission: Submission) -> list[Report]:
    """Adds a batch's invalid items to `submission.refused`."""
    request = submission.request
    if isinstance(request, Submit):
        return [request]
    if not submission.refused:
        with suppress(Error):
            return checked(list[Report], request.scores)
    reports, already_refused = [], {refusal.index for refusal in submission.refused}
    for index, item in enumerate(request.scores):
        try:
            reports += [] if index in already_refused else [checked(Report, item)]
        except Error as error:
            submission.refused.append(Refusal(index, error.code, error.detail))
    return reports


def _set_results(
    reader: Reader,
    board: Board,
    ids: list[str],
    decision: Decision,
    group: list[tuple[Submission, list[Report]]],
) -> None:
    outcomes, placements = decision.outcomes.tolist(), decision.reports[list(Placement._fields)].tolist()
    row = 0
    for submission, reports in group:
        if isinstance(submission.request, Submit):
            stored = Stored(board.number, outcomes[row], ids[row], Placement._make(placements[row]))
            submission.result = decision.refusals.get(row, stored)
        else:
            submission.result = _batch_result(
                reader, board, submission, decision, range(row, row + len(reports))
            )
        row += len(reports)


def _batch_result(
    reader: Reader, board: Board, submission: Submission, decision: Decision, rows: range
) -> BatchResult:
    outcomes, reports = decision.outcomes[rows.start : rows.stop], decision.reports[rows.start : rows.stop]
    refused = submission.refused
    if REFUSED in outcomes:
        indexes = np.delete(np.arange(len(rows) + len(refused)), [refusal.index for refusal in refused])
        errors = [
            (indexes.item(row), decision.refusals[rows[row]]) for row in np.flatnonzero(outcomes == REFUSED)
        ]
        refused += [Refusal(index, error.code, error.detail) for index, error in errors]
    maybe_late = reports[list(Placement._fields)][(outcomes == COUNTED) & (reports["at"] < reports["cutoff"])]
    late = sum(
        any(period.ends <= placement.cutoff for period in _own_periods(reader, board, placement))
        for placement in map(Placement._make, maybe_late.tolist())
    )
    counts = np.bincount(outcomes, minlength=REFUSED).tolist()
    refused.sort(key=lambda refusal: refusal.index)
    return BatchResult(counts[COUNTED], counts[DUPLICATE], counts[HELD_FOR_REVIEW], late, refused)


class _Waiting(NamedTuple):
    """A reply that lacks its player's standing in some period."""

    reply: Submitted
    player: int
    id: str


def _replies_without_standings(
    reader: Reader, submissions: list[Submission]
) -> tuple[list[Any], dict[tuple[int, Period], list[_Waiting]]]:
    answers: list[Any] = []
    wanted = defaultdict(list)
    for submission in submissions:
        request, stored = submission.request, submission.result
        if not isinstance(stored, Stored):
            answers.append(stored)
            continue
        assert isinstance(request, Submit)
        answers.append(reply := Submitted(_STATUSES[stored.outcome], stored.id, {}, []))
        if stored.outcome == HELD_FOR_REVIEW or (board := reader.board_numbered(stored.board)) is None:
            continue
        placement, id = stored.placement, str(request.player)
        # A duplicate of a report in the same commit was decided before its player had a number.
        waiting = _Waiting(
            reply, placement.player if placement.player != NONE else reader.players.find(board.game, id), id
        )
        for period in _own_periods(reader, board, placement):
            if period.ends <= placement.cutoff:
                reply.late.append(period.window)
            else:
                wanted[board.number, period].append(waiting)
    return answers, wanted


def _add_standings(reader: Reader, number: int, period: Period, waiting: list[_Waiting]) -> None:
    if (board := reader.board_numbered(number)) is None or not board.has(period):
        return
    # A ledger that was restored meanwhile may not have these players.
    players = [each.player if each.player < reader.players.count else NONE for each in waiting]
    with BoardView(reader, board, period) as view:
        rows = view.rows_of(players)
    for each, row in zip(waiting, rows, strict=True):
        if standing := standing_of(view, row, each.id):
            each.reply.standings[period.window] = standing


def _own_periods(reader: Reader, board: Board, placement: Placement) -> Iterator[Period]:
    """The report's period in each window that has one for it."""
    _, day, at, cutoff, received, zone = placement
    calendar = board.calendar
    today = day if at == received else calendar.days_for(reader.players.zone_names[zone]).day_of(received)
    for window in board.rules.windows:
        if period := calendar.of_report(window, day, at, cutoff, today):
            yield period
