"""A report's path from request to reply.

    commit    For a group of requests: decide what becomes of each report, and store it. One sync.
    replies   Read each player's new standings, with one read of each ranking for the whole group.

`dispatch/group_commit.py` forms the groups. A single submit is a group of one.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from laurels.api.errors import Error
from laurels.api.reports import (
    BatchResult,
    Refusal,
    Status,
    Submit,
    Submitted,
    SubmittedTogether,
    SubmitTogether,
)
from laurels.api.standings import Previous
from laurels.features.friends.lists import friend_lists
from laurels.features.scores import calls, validation
from laurels.features.scores.backfills import audit_backfills
from laurels.features.scores.batch import batch_of
from laurels.features.scores.limited import drop_forbidden_profiles
from laurels.features.scores.placement import may_miss_a_window, own_periods
from laurels.features.scores.quotas import Quotas
from laurels.features.scores.submissions import Draft, Place, Stored, Submission
from laurels.features.scores.validation import COUNTED, DUPLICATE, HELD_FOR_REVIEW, REFUSED
from laurels.features.standings.entries import standings_of
from laurels.features.standings.views import BoardView
from laurels.rules.periods import Period
from laurels.rules.player_flags import ANONYMOUS, UNRANKED
from laurels.rules.records import LATEST, NONE, unpacker
from laurels.rules.scores import from_units
from laurels.rules.viewers import TRUSTED
from laurels.store import Effect, Reader, Store, Transaction, Watch, rows_of

Reply = Submitted | SubmittedTogether | BatchResult

_STATUSES: dict[int, Status] = {COUNTED: "counted", HELD_FOR_REVIEW: "held", DUPLICATE: "duplicate"}
_NO_EFFECT = Effect(rank=0, score=0, improved=False, passed=(), key=())
_players_of = unpacker("player")
_HIDDEN = ANONYMOUS | UNRANKED


def commit(store: Store, submissions: list[Submission]) -> None:
    """Commits the submissions, and sets each one's `result`. If it raises, ignore the results."""
    of_calls = [each for each in submissions if each.sent]
    batches = [each for each in submissions if not each.sent]
    for submission in batches:
        submission.check_items()
    # Batches go last, since they need no effects worked out, and so can be folded in one step.
    submissions = of_calls + batches
    with store.transaction() as transaction:
        drop_forbidden_profiles(transaction, submissions)
        drafts = _decide(transaction, submissions)
        while calls.refuse_failed(transaction, of_calls):
            drafts = _decide(transaction, submissions)
        has_backfills = False
        for draft in drafts:
            _write(transaction, draft)
            has_backfills |= draft.batch.has_backfills
        written = [each for each in submissions if each.result is None]
        for submission in written:
            submission.result = (
                _call_result(submission) if submission.sent else _batch_result(transaction, submission)
            )
        if has_backfills:
            audit_backfills(transaction, written)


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
    for each in submissions:
        if type(each.result) is BatchResult:
            read(Reader.keep_up, each.places[0].draft.board)
    return answers


def _decide(transaction: Transaction, submissions: list[Submission]) -> list[Draft]:
    """Sets the `places` of those that have no result yet, and changes nothing that is stored."""
    drafts: dict[str, Draft] = {}
    for submission in submissions:
        if submission.result is None:
            try:
                submission.places = _add_to_drafts(transaction, submission, drafts)
            except Error as error:
                submission.result = error
    attributes: dict[str, set[str]] = defaultdict(set)  # by game
    stamp = transaction.next_stamp
    for draft in drafts.values():
        board, draft.batch = draft.board, batch_of(draft.reports, draft.board.rules)
        draft.decision = validation.decide(
            transaction, board, draft.batch, Quotas(board, admits=True), attributes[board.game], stamp
        )
        stamp += len(draft.reports)
    return list(drafts.values())


def _add_to_drafts(transaction: Transaction, submission: Submission, drafts: dict[str, Draft]) -> list[Place]:
    places, request = [], submission.request
    if type(request) is SubmitTogether:
        calls.check_boards(transaction, submission)
    sent: Sequence[Any] = submission.sent or (request,)
    for each in sent:
        if (draft := drafts.get(each.board)) is None:
            draft = drafts[each.board] = Draft(transaction.board(each.board))
        places.append(Place(draft, len(draft.reports)))
        if submission.sent:
            draft.reports.append(each)
            draft.of_calls += 1
        else:
            draft.reports += submission.items
    return places


def _write(transaction: Transaction, draft: Draft) -> None:
    """Adds the accepted reports to the transaction, and sets the draft's `results`."""
    board, batch, decision = draft.board, draft.batch, draft.decision
    watch, stored = validation.store(transaction, board, batch, decision), 0
    reports, outcomes = decision.reports[: draft.of_calls], decision.outcomes[: draft.of_calls].tolist()
    own = own_periods(transaction, board, reports)
    for row, (player,) in enumerate(_players_of(reports)):
        if (outcome := outcomes[row]) == REFUSED:
            draft.results.append(decision.refusals[row])
            continue
        status, periods, late = _STATUSES[outcome], own[row].counted, own[row].late
        result = Stored(board.number, status, batch.ids[row], batch.players[row], player, periods, late)
        wants_passed = draft.reports[row].passed  # type: ignore[attr-defined]
        if outcome == HELD_FOR_REVIEW:
            result.periods, result.late = [], []
        elif outcome == COUNTED and not periods:
            result.status = "uncounted"
        elif outcome == COUNTED:
            result.watch, result.row, watch.count = watch, stored, stored + 1
            watch.periods.update(periods)
            if wants_passed and len(friends := friend_lists(transaction, [player])[0]):
                watch.friends[stored] = friends.tolist()
        if wants_passed and outcome != DUPLICATE:  # Whom the original passed is not kept.
            result.passed_in = board.rules.windows[0]
        draft.results.append(result)
        stored += outcome != DUPLICATE
    if watch.count:
        transaction.watches[watch.after] = watch


def _call_result(submission: Submission) -> list[Stored] | Error:
    results = []
    for place in submission.places:
        if isinstance(result := place.draft.results[place.row], Error):
            return result  # It is alone in its call, which `refuse_failed` would otherwise have refused.
        results.append(result)
    return results


def _batch_result(reader: Reader, submission: Submission) -> BatchResult:
    draft, first, refused = submission.places[0].draft, submission.places[0].row, submission.refused
    decision, rows = draft.decision, slice(first, first + len(submission.items))
    outcomes, reports = decision.outcomes[rows], decision.reports[rows]
    if REFUSED in outcomes:
        indexes = np.delete(np.arange(len(outcomes) + len(refused)), [refusal.index for refusal in refused])
        for row in np.flatnonzero(outcomes == REFUSED).tolist():
            error = decision.refusals[first + row]
            refused.append(Refusal(indexes.item(row), error.code, error.detail))
    refused.sort(key=lambda refusal: refusal.index)
    doubtful = reports.compress((outcomes == COUNTED) & may_miss_a_window(draft.board, reports))
    found = own_periods(reader, draft.board, doubtful)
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


def _reply_without_standings(
    submission: Submission, wanted: dict[tuple[int, Period], list[_Waiting]]
) -> Reply | Error:
    if not isinstance(result := submission.result, list):
        assert result is not None
        return result
    results = []
    for stored in result:
        results.append(reply := Submitted(stored.status, stored.id, {}, stored.late.copy()))
        # Whom it passed is not known until its standing in the first window has been read.
        if stored.passed_in and not (stored.watch and stored.periods[0].window == stored.passed_in):
            reply.passed = []
        for period in stored.periods:
            wanted[stored.board, period].append(_Waiting(reply, stored))
    for place in submission.ignored:
        results[place].ignored = submission.ignored[place]
    return results[0] if type(submission.request) is Submit else SubmittedTogether(results)


def _add_standings(reader: Reader, number: int, period: Period, waiting: list[_Waiting]) -> None:
    if (board := reader.board_numbered(number)) is None or not board.has(period):
        return
    effects: dict[Watch | None, dict[int, Effect]] = {}
    count, needs, ids, players = reader.players.count, 0, [], []
    for each in waiting:
        stored = each.stored
        if (watch := stored.watch) not in effects:
            if watch and period not in watch.effects:
                reader.trace(watch, period)
            effects[watch], needs = {}, max(needs, watch.through if watch else LATEST)
        ids.append(stored.player_id)
        # A repeat within one commit was decided before its player had a number, and a restore may undo one.
        is_known = NONE < stored.player < count
        players.append(stored.player if is_known else reader.players.find(board.game, stored.player_id))
    with BoardView(reader, board, period, needs=needs) as view:
        rows = rows_of(view.scope, players)
    for watch in effects:  # Only now, since loading the ranking may have found them.
        effects[watch] = watch.effects.get(period, {}) if watch else {}
    for index, standing in enumerate(standings_of(view, rows, ids, [TRUSTED] * len(rows))):
        reply, stored = waiting[index].reply, waiting[index].stored
        effect = effects[stored.watch].get(stored.row) if stored.watch else _NO_EFFECT
        if effect and stored.passed_in == period.window:
            reply.passed = _visible_ids(reader, effect.passed)
        if standing:
            reply.standings[period.window] = standing
            if effect:
                standing.improved = effect.improved
            if stored.watch and effect and effect.rank:
                score = from_units(effect.score, stored.watch.board.rules.decimals)
                standing.previous = Previous(effect.rank, score)


def _visible_ids(reader: Reader, friends: Sequence[int]) -> list[str]:
    players = reader.players
    shown = [each for each in friends if each < players.count and not players.flags(each) & _HIDDEN]
    return players.ids(np.array(shown, np.int64)) if shown else []
