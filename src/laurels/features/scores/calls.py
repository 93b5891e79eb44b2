"""Calls that are stored whole or not at all, and the precondition `if_reports`."""

from collections import defaultdict

import numpy as np

from laurels.api.errors import Error
from laurels.api.reports import BoardReport, SubmitTogether
from laurels.features.scores.submissions import Place, Submission
from laurels.features.scores.validation import DUPLICATE, REFUSED
from laurels.rules.records import NONE
from laurels.store import Transaction

Owner = tuple[str, object]
"""A board's name and a player's id."""


def check_boards(transaction: Transaction, call: Submission) -> None:
    """Raises unless its boards all exist, and are of one game."""
    first = call.sent[0].board
    for index, name in enumerate(report.board for report in call.sent):
        try:
            if transaction.board(name).game != transaction.board(first).game:
                detail = f"{name!r} and {first!r} are boards of different games. Send a call for each."
                raise Error("invalid", detail)
        except Error as error:
            raise error_of(call, index, error) from None


def refuse_failed(transaction: Transaction, calls: list[Submission]) -> bool:
    """Gives an Error to each call that cannot be stored whole. If any, the rest must be decided again."""
    if not [each for each in calls if len(each.sent) > 1 or each.sent[0].if_reports is not None]:
        return False
    calls = [each for each in calls if each.result is None]
    counts, dropped = _stored_counts(transaction, calls), defaultdict[Owner, set[object]](set)
    for call in calls:
        reports = list(zip(call.sent, call.places, strict=True))
        if any(_rests_on(dropped, report, place) for report, place in reports):
            break
        errors = (_fault(report, place, counts) for report, place in reports)
        if failure := next(((index, error) for index, error in enumerate(errors) if error), None):
            call.result = error_of(call, *failure)
        for report, place in reports:
            if failure:
                dropped[report.board, report.player].add(report.id)
            elif place.outcome != DUPLICATE:
                counts[report.board, report.player] += 1
    return bool(dropped)


def error_of(call: Submission, index: int, error: Error) -> Error:
    """The call's refusal, when its report at `index` has this one."""
    if not isinstance(call.request, SubmitTogether):
        return error
    return Error(
        error.code, f"`scores[{index}]`: {error.detail} Nothing was stored.", error.retry_after_seconds
    )


def _rests_on(dropped: dict[Owner, set[object]], report: BoardReport, place: Place) -> bool:
    """Whether it may have been found a repeat of a dropped report, or over a quota that one had used."""
    ids = dropped.get((report.board, report.player))
    return bool(ids and (place.outcome == REFUSED or (report.id is not None and report.id in ids)))


def _fault(report: BoardReport, place: Place, counts: dict[Owner, int]) -> Error | None:
    count = counts[report.board, report.player]
    if place.outcome in (REFUSED, DUPLICATE) or report.if_reports in (None, count):
        return place.draft.decision.refusals.get(place.row)
    return Error(
        "precondition_failed",
        f"`if_reports` is {report.if_reports}, but the count of reports of {report.player!r} on "
        f"{report.board!r} is {count}. Read the player's standing again, with `details`.",
    )


def _stored_counts(transaction: Transaction, calls: list[Submission]) -> dict[Owner, int]:
    """Right for those whom an `if_reports` names."""
    wanted: dict[str, dict[int, object]] = defaultdict(dict)
    for call in calls:
        for report, place in zip(call.sent, call.places, strict=True):
            if (
                report.if_reports is not None
                and (player := place.draft.decision.reports["player"].item(place.row)) != NONE
            ):
                wanted[report.board][player] = report.player
    counts: dict[Owner, int] = defaultdict(int)
    for name, ids in wanted.items():
        found = transaction.report_counts(transaction.board(name), np.array(list(ids)), transaction.position)
        counts.update(((name, ids[player]), count) for player, count in found.items())
    return counts
