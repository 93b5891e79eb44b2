"""Validating each report in a batch, and adding the accepted ones to a transaction."""

import math
from collections.abc import Sequence
from fractions import Fraction
from operator import eq
from typing import TypeVar

import numpy as np
from msgspec import Struct

from laurels.api import limits
from laurels.api.boards import Rules
from laurels.api.errors import Error
from laurels.api.values import Score, decode_json
from laurels.features.scores.bare_dates import keep_zones_of_dates
from laurels.features.scores.batch import UNREADABLE, Batch
from laurels.features.scores.quotas import Quotas
from laurels.rules.kernels import entry
from laurels.rules.outcomes import outcome_codes, outcome_text
from laurels.rules.records import (
    BACKFILL,
    EARLIEST,
    HAS_META,
    HELD,
    NO_DAY,
    NONE,
    ONLY_WINDOW_SHIFT,
    Flags,
    Numbers,
    Records,
    TimeKind,
    blank_reports,
)
from laurels.rules.scores import from_units
from laurels.rules.tiebreaks import set_words, words_of
from laurels.rules.times import SECOND, date_of, moment
from laurels.store import Board, Texts, Transaction, Watch, no_texts, rescale

COUNTED, HELD_FOR_REVIEW, DUPLICATE, REFUSED = range(4)
_STAMPED = int(TimeKind.STAMPED)
_STORED_BEFORE = (
    "The report {id!r} is already stored with {difference}. "
    "Resend the original to retry, or use a new id for a new score."
)
_SENT_TOGETHER = (
    "The report {id!r} shares its id with one sent along with it, which has {difference}. "
    "Give each report an id of its own."
)

Item = TypeVar("Item")


class Decision(Struct):
    """The outcome of each report in a batch."""

    outcomes: Numbers
    reports: Records  # as stored; for a duplicate, the original
    refusals: dict[int, Error]
    has_new_players: bool
    has_duplicates: bool = False


@entry
def _fill(
    reports: Records,
    players: Numbers,
    id_hashes: Numbers,
    scores: Numbers,
    times: Numbers,
    kinds: Numbers,
    backfill: Flags,
    decimals: int,
    cutoff: int,
    stamp: int,
) -> tuple[bool, bool]:
    """Returns whether any player is new, and whether any report came with a time."""
    has_new_players = has_times = False
    for row in range(len(reports)):
        has_new_players |= players[row] == NONE
        has_times |= kinds[row] != _STAMPED
        report = reports[row]
        report["player"], report["id_hash"] = players[row], id_hashes[row]
        report["score"], report["decimals"] = scores[row], decimals
        report["sent_at"], report["time_kind"], report["received"] = times[row], kinds[row], stamp + row
        report["cutoff"], report["flags"] = (EARLIEST, BACKFILL) if backfill[row] else (cutoff, 0)
    return has_new_players, has_times


def decide(
    transaction: Transaction,
    board: Board,
    batch: Batch,
    quotas: Quotas,
    attributes: set[str] | None = None,
    stamp: int = 0,
    *,
    imported: Rules | None = None,
    zone: int | None = None,
) -> Decision:
    """Validates a batch. An import passes the rules that it was accepted under, and a correction its zone.

    It changes only `quotas` and `attributes`, which has the names in the game's batches not yet stored.
    `stamp` is the first report's time of arrival, if other boards' reports are to be stored first.
    """
    history, bounds = transaction.history, imported or board.rules
    players = transaction.find_players(board.game, batch.players)
    hashes, reports = history.id_hashes(board.number, batch.ids), blank_reports(len(players))
    has_new_players, has_times = _fill(
        reports,
        players,
        hashes,
        np.asarray(batch.scores, np.int64),
        np.asarray(batch.at, np.int64),
        np.asarray(batch.at_kinds, np.int64),
        np.asarray(batch.backfill, np.bool_),
        batch.decimals,
        board.cutoff_at(transaction.now),
        stamp or transaction.next_stamp,
    )
    _fill_the_rest(transaction, board, batch, players, reports, zone)
    decision = Decision(np.zeros(len(players), np.int64), reports, {}, has_new_players)
    refusals = _screen(transaction, board, bounds, reports, has_times) | batch.faults
    if bounds.review_beyond is not None:
        beyond = _beyond(reports, bounds.review_beyond, board.rules.decimals, bounds.order == "desc")
        reports["flags"][beyond] |= HELD
        decision.outcomes[beyond] = HELD_FOR_REVIEW
    if batch.attrs:
        allowed = set() if attributes is None else attributes
        refusals = _past_attribute_limit(transaction, board, batch, allowed) | refusals
    if refusals:
        decision.outcomes[list(refusals)], decision.refusals = REFUSED, refusals
    # The duplicate check overrides every other rule, so that a retry succeeds if the first attempt did.
    rows, originals = history.with_ids(board, players, batch.ids, hashes, texts := no_texts())
    if len(rows):
        _mark_repeats(decision, batch, rows, originals, texts, _STORED_BEFORE, bool(imported))
    limited = quotas.apply_to(transaction, batch, reports)
    if limited or (len(players) > 1 and not imported and len(set(batch.ids)) < len(players)):
        _decide_in_turn(decision, batch, quotas if limited else None)
    return decision


def store(
    transaction: Transaction,
    board: Board,
    batch: Batch,
    decision: Decision,
    *,
    imported: bool = False,
    arrives_now: bool = True,
) -> Watch:
    """Returns a watch on the reports that it stores. Another board's may have been stored since `decide`."""
    reports, rows = decision.reports, None
    if decision.refusals or decision.has_duplicates:
        reports = reports.take(rows := (decision.outcomes <= HELD_FOR_REVIEW).nonzero()[0])
    if not len(reports):
        return Watch(board, 0, 0)
    if arrives_now and (rows is not None or reports["received"].item(0) != transaction.next_stamp):
        reports["received"] = transaction.next_stamp + np.arange(len(reports))
        board.calendar.place(reports, transaction.players.zone_names)

    def accepted(column: list[Item]) -> list[Item]:
        return column if rows is None else [column[row] for row in rows.tolist()]

    players = reports["player"].copy()
    if decision.has_new_players:
        found = None if transaction.changes.appended else players  # Another board may have made them.
        players = reports["player"] = transaction.make_players(board.game, accepted(batch.players), found)
    if batch.names and any(batch.names):
        named, names = _given(accepted(batch.names))
        transaction.set_names(players[named], names, imported=imported)
    for attribute, column in batch.attrs.items():
        given, values = _given(accepted(column))
        if len(given):
            since = np.minimum(reports["at"], reports["received"])[given] if imported else None
            transaction.set_values(board.game, attribute, players[given], values, since, imported=imported)
            if attribute in board.rules.teams and not imported:
                transaction.credit_teams(board.game, attribute, players[given], reports["at"][given], values)
    metas = accepted(batch.metas) if batch.metas and any(batch.metas) else None
    if metas:
        reports["flags"][_given(metas)[0]] |= HAS_META
    parts = accepted(batch.parts) if batch.parts else []
    metrics = accepted(batch.metrics) if batch.metrics else []
    if batch.decimals != board.rules.decimals:
        reports["decimals"] = board.rules.decimals
    watch = transaction.add_reports(board, reports, Texts(accepted(batch.ids), parts, metrics), metas)
    if batch.has_backfills:
        transaction.note_revised(board, reports[reports["flags"] & (BACKFILL | HELD) == BACKFILL])
    if rows is not None:
        decision.reports[rows] = reports
    return watch


def _given(column: Sequence[str | None]) -> tuple[Numbers, list[str]]:
    """The rows that set or remove a value, and their values. A removal (None) becomes an empty string."""
    rows = [row for row, text in enumerate(column) if text != ""]
    return np.array(rows, np.int64), [column[row] or "" for row in rows]


def _fill_the_rest(
    transaction: Transaction, board: Board, batch: Batch, players: Numbers, reports: Records, zone: int | None
) -> None:
    if batch.decimals > board.rules.decimals:
        raise Error("conflict", "The board's `decimals` changed while its rows were read. Import them again.")
    if batch.decimals < board.rules.decimals:
        rescale(reports, board.rules.decimals)
    if batch.only_windows is not None:
        reports["flags"] |= batch.only_windows << ONLY_WINDOW_SHIFT
    if batch.tiebreaks is not None:
        set_words(reports, batch.tiebreaks)
    if batch.outcomes:
        reports["outcome"] = outcome_codes(batch.outcomes)
        for field in ("score", "tiebreak", "finer"):
            reports[field][reports["outcome"] != 0] = 0
    if batch.parts and any(batch.parts):
        reports["part"] = transaction.history.hashes(board.number, batch.parts)
    if len(transaction.players.zone_names) > 1:
        reports["zone"] = transaction.players.zones(players) if zone is None else zone
    board.calendar.place(reports, transaction.players.zone_names)
    if board.rules.local_days and board.rules.keep == "latest" and len(transaction.players.zone_names) > 1:
        keep_zones_of_dates(transaction, board, reports)


def _beyond(reports: Records, bound: Score, decimals: int, above: bool) -> Flags:
    units = Fraction(bound) * 10**decimals
    beyond: Flags = reports["score"] > math.floor(units) if above else reports["score"] < math.ceil(units)
    beyond &= reports["outcome"] == 0
    return beyond


def _screen(
    transaction: Transaction, board: Board, bounds: Rules, reports: Records, has_times: bool
) -> dict[int, Error]:
    """The refusals that depend on nothing but the report itself."""
    rules, refusals, now = board.rules, {}, transaction.now
    for bound, above in ((bounds.min_score, False), (bounds.max_score, True)):
        if bound is not None:
            side = "above the board's `max_score`" if above else "below the board's `min_score`"
            for row in _beyond(reports, bound, rules.decimals, above).nonzero()[0].tolist():
                score = from_units(reports["score"].item(row), rules.decimals)
                refusals[row] = Error("score_out_of_range", f"The score {score} is {side}, {bound}.")
    for row in (
        (reports["at"] > now + limits.FUTURE_SECONDS * SECOND).nonzero()[0].tolist() if has_times else ()
    ):
        # Never refuse a time that Laurels assigned. Those can run ahead if the clock stands still.
        if reports["at"][row] != reports["received"][row]:
            refusals[row] = Error(
                "invalid_time",
                f"`at` is {moment(reports['at'].item(row)):%FT%TZ}, over five minutes after the "
                f"server's time, {moment(now):%FT%TZ}. Check the sender's clock and time zone.",
            )
    if (first := board.first_day_kept(now)) != NO_DAY:
        for row in ((reports["day"] < first) & (reports["day"] != NO_DAY)).nonzero()[0].tolist():
            refusals[row] = Error(
                "invalid_time",
                f"`at` is {moment(reports['at'].item(row)):%FT%TZ}, but the board takes reports from "
                f"{date_of(first)} on. {_why_not_earlier(board, first, now)}",
            )
    return refusals


def _why_not_earlier(board: Board, first_day: int, now: int) -> str:
    if first_day > board.calendar.last_day_begun(now):
        return "It was compacted while the server's clock was ahead. Run `laurels clock reset`."
    if first_day == board.compaction.horizon:
        return "Earlier days passed its `retain_days`, and have been compacted."
    return "Earlier days are past its `retain_days`."


def _past_attribute_limit(
    transaction: Transaction, board: Board, batch: Batch, allowed: set[str]
) -> dict[int, Error]:
    refusals = {}
    for attribute, column in batch.attrs.items():
        try:
            transaction.check_attributes(board.game, allowed | {attribute})
            allowed.add(attribute)
        except Error as error:
            refusals.update(dict.fromkeys(_given(column)[0].tolist(), error))
    return refusals


def _texts_of(batch: Batch, rows: Numbers) -> Texts:
    columns, places = (batch.ids, batch.parts, batch.metrics), rows.tolist()
    return Texts(*([column[row] for row in places] if column else [""] * len(places) for column in columns))


def _mark_repeats(
    decision: Decision,
    batch: Batch,
    rows: Numbers,
    originals: Records,
    texts: Texts,
    conflict: str,
    imported: bool,
) -> None:
    """Each is a duplicate, or a conflict if it differs from its original. `texts` are the originals'."""
    sent, sent_texts = decision.reports.take(rows), _texts_of(batch, rows)
    same_metrics = np.ones(len(rows), np.bool_)
    for place in range(len(rows)) if any(sent_texts.metrics) or any(texts.metrics) else ():
        own, stored = sent_texts.metrics[place], texts.metrics[place]
        same_metrics[place] = own == stored or decode_json(own or "{}") == decode_json(stored or "{}")
        if own and same_metrics[place] and sent["score"][place] == UNREADABLE:
            sent["score"][place] = originals["score"][place]  # A retry, which the present weights refuse.
    same_time = (sent["time_kind"] == originals["time_kind"]) & (sent["sent_at"] == originals["sent_at"])
    if imported:  # An export writes every time in UTC, and untimed rows are ordered by arrival.
        same_time |= sent["at"] == originals["at"]
        same_time |= (sent["time_kind"] == TimeKind.UNTIMED) & (originals["time_kind"] == TimeKind.UNTIMED)
    same_score = sent["score"] == originals["score"]
    # The original may have been rounded to fewer decimals than the board has now.
    for place in (~same_score & (originals["decimals"] < batch.decimals)).nonzero()[0].tolist():
        unit = 10 ** (batch.decimals - originals["decimals"].item(place))
        same_score[place] = (
            round(Fraction(sent["score"].item(place), unit)) * unit == originals["score"][place]
        )
    same_score &= sent["outcome"] == originals["outcome"]
    decision.outcomes[rows], decision.reports[rows], decision.has_duplicates = DUPLICATE, originals, True
    for row in rows.tolist() if decision.refusals else ():
        decision.refusals.pop(row, None)
    same = {
        "other `metrics`": same_metrics,
        "another `at`": same_time,
        "another `tiebreak`": (words_of(sent) == words_of(originals)).all(axis=1),
        "another `part`": np.array(list(map(eq, sent_texts.parts, texts.parts)), np.bool_),
    }
    for place in (~np.logical_and.reduce([same_score, *same.values()])).nonzero()[0].tolist():
        row = rows.item(place)
        score = from_units(originals["score"].item(place), batch.decimals)
        outcome = outcome_text(originals["outcome"].item(place))
        difference = f"the outcome {outcome}" if outcome else f"the score {score}"
        if same_score[place]:
            difference = next(name for name, equal in same.items() if not equal[place])
        decision.outcomes[row] = REFUSED
        decision.refusals[row] = Error("conflict", conflict.format(id=batch.ids[row], difference=difference))


def _decide_in_turn(decision: Decision, batch: Batch, quotas: Quotas | None) -> None:
    """Goes row by row, for the checks that depend on earlier rows: quotas, and duplicates within the
    batch.
    """
    firsts: dict[tuple[str, str], int] = {}
    repeats = []
    for row, outcome in enumerate(decision.outcomes.tolist()):
        identity = batch.players[row], batch.ids[row]
        if identity in firsts:
            repeats.append((row, firsts[identity]))
        elif outcome <= HELD_FOR_REVIEW:
            if quotas and (refusal := quotas.take(batch.players[row], decision.reports[row])):
                decision.outcomes[row], decision.refusals[row] = REFUSED, refusal
            else:
                firsts[identity] = row
    if repeats:
        rows, originals = np.array(repeats).T
        texts = _texts_of(batch, originals)
        _mark_repeats(
            decision, batch, rows, decision.reports[originals], texts, _SENT_TOGETHER, imported=False
        )
