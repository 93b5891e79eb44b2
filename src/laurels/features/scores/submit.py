"""A report's path from request to reply.

    commit    For a group of requests: decide what becomes of each report, and store it. One sync.
    replies   Read each player's new standings, with one read of each ranking for the whole group.

`dispatch/group_commit.py` forms the groups. A single submit is a group of one.
"""

from collections import defaultdict
from collections.abc import Callable
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from laurels.api.errors import Error
from laurels.api.reports import (
    BatchResult,
    Refusal,
    Report,
    Status,
    Submit,
    SubmitBatch,
    Submitted,
    SubmittedTogether,
)
from laurels.api.standings import Previous
from laurels.features.friends.lists import friend_lists
from laurels.features.scores import calls, validation
from laurels.features.scores.backfills import audit_backfills
from laurels.features.scores.batch import batch_of
from laurels.features.scores.limited import drop_forbidden_profiles
from laurels.features.scores.placement import Placement, may_miss_a_window, own_periods, placements
from laurels.features.scores.quotas import Quotas
from laurels.features.scores.submissions import Draft, Place, Stored, Submission
from laurels.features.scores.validation import COUNTED, DUPLICATE, HELD_FOR_REVIEW, REFUSED
from laurels.features.standings.entries import standings_of
from laurels.features.standings.views import BoardView
from laurels.rules.periods import Period
from laurels.rules.player_flags import ANONYMOUS, UNRANKED
from laurels.rules.records import LATEST, NONE
from laurels.rules.scores import from_units
from laurels.rules.viewers import TRUSTED
from laurels.store import Effect, Reader, Store, Transaction, Watch

Reply = Submitted | SubmittedTogether | BatchResult

_STATUSES: dict[int, Status] = {COUNTED: "counted", HELD_FOR_REVIEW: "held", DUPLICATE: "duplicate"}
_NO_EFFECT = Effect(rank=0, score=0, improved=False, passed=[], key=())
_HIDDEN = ANONYMOUS | UNRANKED


def commit(store: Store, submissions: list[Submission]) -> None:
    """Commits the submissions, and sets each one's `result`. If it raises, ignore the results."""
    for submission in submissions:
        submission.check_items()
    # Batches go last, since they need no effects worked out, and so can be folded in one step.
    pending = sorted(submissions, key=lambda each: isinstance(each.request, SubmitBatch))
    with store.transaction() as transaction:
        drop_forbidden_profiles(transaction, pending)
        drafts = _decide(transaction, pending)
        while calls.refuse_failed(transaction, pending := [each for each in pending if each.result is None]):
            drafts = _decide(transaction, pending)
        written = {draft: _write(transaction, draft) for draft in drafts}
        for submission in pending:
            if isinstance(submission.request, SubmitBatch):
                submission.result = _batch_result(transaction, submission)
            else:
                submission.result = _call_result(transaction, submission, written)
        if any(draft.batch.has_backfills for draft in drafts):
            audit_backfills(transaction, pending)


def replies(read: Callable[..., Any], submissions: list[Submission]) -> list[Reply | Error]:
    """Builds each reply. `read` is `Store.read`, or `Store.read_now`, which may raise MustWait."""
    wanted: dict[tuple[int, Period], list[_Waiting]] = defaultdict(list)
    answers = [_reply_without_standings(submission, wanted) for submission in submissions]
    for (board, period), waiting in wanted.items():
        try:
            read(_add_standings, board, period, waiting)
        except Error as error:
            if error.code != "unavailable":  # The reports are durable, so an outage costs only the standings.
                raise
    return answers


def _decide(transaction: Transaction, submissions: list[Submission]) -> list[Draft]:
    """Sets the `places` of those that have no result yet, and changes nothing that is stored."""
    drafts: dict[str, Draft] = {}
    for submission in (each for each in submissions if each.result is None):
        request, submission.places = submission.request, []
        if isinstance(request, SubmitBatch):
            parts = [(request.board, submission.items)]
        else:
            parts = [(report.board, [report]) for report in submission.sent]
        try:
            boards = calls.boards_of(transaction, submission, [name for name, _ in parts])
        except Error as error:
            submission.result = error
            continue
        for board, (name, reports) in zip(boards, parts, strict=True):
            draft = drafts.get(name) or drafts.setdefault(name, Draft(board))
            submission.places.append(Place(draft, len(draft.reports)))
            draft.reports += reports
    attributes: dict[str, set[str]] = defaultdict(set)  # by game
    for draft in drafts.values():
        board, draft.batch = draft.board, batch_of(draft.reports, draft.board.rules)
        draft.decision = validation.decide(
            transaction, board, draft.batch, Quotas(board, admits=True), attributes[board.game]
        )
    return list(drafts.values())


class _Written(NamedTuple):
    """What the results of calls need of a draft. Each list has an item for each of their reports."""

    watch: Watch
    placements: list[Placement]
    stored_before: list[int]  # how many of the earlier ones were stored


def _write(transaction: Transaction, draft: Draft) -> _Written:
    """Adds the accepted reports to the transaction."""
    board, decision = draft.board, draft.decision
    watch = validation.store(transaction, board, draft.batch, decision)
    of_calls = next((row for row, each in enumerate(draft.reports) if type(each) is Report), len(draft.batch))
    is_stored = (outcome <= HELD_FOR_REVIEW for outcome in decision.outcomes[:of_calls].tolist())
    return _Written(watch, placements(decision.reports[:of_calls]), list(accumulate(is_stored, initial=0)))


def _call_result(
    transaction: Transaction, submission: Submission, written: dict[Draft, _Written]
) -> list[Stored] | Error:
    results = []
    for report, (draft, row) in zip(submission.sent, submission.places, strict=True):
        if error := draft.decision.refusals.get(row):
            return error  # It is alone in its call, which `refuse_failed` would otherwise have refused.
        board, (watch, all_placements, stored_before) = draft.board, written[draft]
        status, placement = _STATUSES[draft.decision.outcomes.item(row)], all_placements[row]
        periods, late = ([], []) if status == "held" else own_periods(transaction, board, placement)
        if status == "counted" and not periods:
            status = "uncounted"
        if status == "counted":
            friends = friend_lists(transaction, [placement.player])[0].tolist() if report.passed else []
            transaction.watch(watch, stored_before[row], periods, friends)
        results.append(
            Stored(
                board.number,
                status,
                draft.batch.ids[row],
                placement.player,
                periods,
                late,
                watch if status == "counted" else None,
                stored_before[row],
                board.rules.windows[0] if report.passed else "",
            )
        )
    return results


def _batch_result(reader: Reader, submission: Submission) -> BatchResult:
    ((draft, first),), refused = submission.places, submission.refused
    decision, rows = draft.decision, slice(first, first + len(submission.items))
    outcomes, reports = decision.outcomes[rows], decision.reports[rows]
    if REFUSED in outcomes:
        indexes = np.delete(np.arange(len(outcomes) + len(refused)), [refusal.index for refusal in refused])
        for row in np.flatnonzero(outcomes == REFUSED).tolist():
            error = decision.refusals[first + row]
            refused.append(Refusal(indexes.item(row), error.code, error.detail))
    refused.sort(key=lambda refusal: refusal.index)
    doubtful = reports.compress((outcomes == COUNTED) & may_miss_a_window(draft.board, reports))
    found = [own_periods(reader, draft.board, placement) for placement in placements(doubtful)]
    counts = np.bincount(outcomes, minlength=REFUSED).tolist()
    uncounted = sum(not each.counted for each in found)
    return BatchResult(
        counted=counts[COUNTED] - uncounted,
        duplicate=counts[DUPLICATE],
        held=counts[HELD_FOR_REVIEW],
        late=sum(bool(each.late) for each in found),
        refused=refused,
        uncounted=uncounted,
        ignored=len(submission.ignored),
    )


class _Waiting(Struct, gc=False):
    """A reply that lacks its player's standing in some period."""

    reply: Submitted
    stored: Stored
    player: str


def _reply_without_standings(
    submission: Submission, wanted: dict[tuple[int, Period], list[_Waiting]]
) -> Reply | Error:
    if not isinstance(result := submission.result, list):
        assert result is not None
        return result
    results = []
    for report, stored in zip(submission.sent, result, strict=True):
        results.append(reply := Submitted(stored.status, stored.id, {}, stored.late))
        # Whom it passed is not known until its standing in the first window has been read.
        if report.passed and not (stored.watch and stored.periods[0].window == stored.passed_in):
            reply.passed = []
        for period in stored.periods:
            wanted[stored.board, period].append(_Waiting(reply, stored, str(report.player)))
    for place, fields in submission.ignored.items():
        results[place].ignored = fields
    return results[0] if isinstance(submission.request, Submit) else SubmittedTogether(results)


def _add_standings(reader: Reader, number: int, period: Period, waiting: list[_Waiting]) -> None:
    if (board := reader.board_numbered(number)) is None or not board.has(period):
        return
    watches = {each.stored.watch for each in waiting}
    for watch in watches:
        if watch and period not in watch.effects:
            reader.trace(watch, period)
    # A repeat within one commit was decided before its player had a number, and a restore may undo one.
    count, ids = reader.players.count, [each.player for each in waiting]
    players = [
        each.stored.player
        if NONE < each.stored.player < count
        else reader.players.find(board.game, each.player)
        for each in waiting
    ]
    view = BoardView(reader, board, period)
    view.needs = max(watch.through if watch else LATEST for watch in watches)
    with view:
        rows = view.rows_of(players)
    standings = standings_of(view, rows, ids, [TRUSTED] * len(rows))
    for each, standing in zip(waiting, standings, strict=True):
        reply, stored = each.reply, each.stored
        effect = stored.watch.effects.get(period, {}).get(stored.row) if stored.watch else _NO_EFFECT
        if effect and stored.passed_in == period.window:
            reply.passed = _visible_ids(reader, effect.passed)
        if standing:
            reply.standings[period.window] = standing
            if effect:
                standing.improved = effect.improved
            if stored.watch and effect and effect.rank:
                score = from_units(effect.score, stored.watch.board.rules.decimals)
                standing.previous = Previous(effect.rank, score)


def _visible_ids(reader: Reader, friends: list[int]) -> list[str]:
    players = reader.players
    shown = [each for each in friends if each < players.count and not players.flags(each) & _HIDDEN]
    return players.ids(np.array(shown, np.int64)) if shown else []
