"""Incoming reports, as columns."""

import secrets
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any

import numpy as np

from laurels.api import limits
from laurels.api.boards import Rules
from laurels.api.errors import Error
from laurels.api.reports import Report, encoded_meta
from laurels.api.values import checked_text, encode_json
from laurels.rules.formats import score_from
from laurels.rules.records import Flags, Numbers, TimeKind
from laurels.rules.scores import exact, to_units, weighted
from laurels.rules.tiebreaks import WORDS, check_tiebreak, to_words
from laurels.rules.times import parse_time

# A placeholder for an unparsable report. No stored report has this score, so it never matches as a duplicate.
UNREADABLE = -limits.SCORE_UNITS - 1
_STAMPED = int(TimeKind.STAMPED)


@dataclass
class Batch:
    """Submitted reports, as columns.

    Every column has one item per report. Text must already be validated, as by `checked_text`.
    """

    players: list[str]
    ids: list[str]
    decimals: int
    scores: Numbers  # in units of 10**-decimals; on a board with weights, already the weighted sum
    at: Numbers  # microseconds since 1970, to be read as `at_kinds` says
    at_kinds: Numbers  # a TimeKind
    backfill: Flags
    tiebreaks: Numbers | None = None  # whole numbers; or [report, word], as in rules/tiebreaks.py
    only_windows: Numbers | None = None  # the `window_code` of the one window that a report counts in
    parts: list[str] | None = None  # here and below, "" where a report has none
    metrics: list[str] | None = None  # a JSON object on one line
    metas: list[str] | None = None  # JSON
    names: list[str] | None = None
    outcomes: list[str] | None = None  # from `checked_outcome`; such a report's score is ignored
    attrs: dict[str, list[str | None]] = field(default_factory=dict)  # None removes the attribute
    # Errors found while building the columns, by row. They are deferred, since a duplicate overrides them.
    faults: dict[int, Error] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.players)

    @property
    def has_backfills(self) -> bool:
        return 1 in self.backfill.tobytes()  # On a short array this is several times quicker than `any`.

    def part(self, start: int, stop: int) -> "Batch":
        columns: dict[str, Any] = {
            name: each[start:stop] for name, each in vars(self).items() if isinstance(each, list | np.ndarray)
        }
        attrs = {name: column[start:stop] for name, column in self.attrs.items()}
        faults = {row - start: error for row, error in self.faults.items() if start <= row < stop}
        return replace(self, **columns, attrs=attrs, faults=faults)


def batch_of(reports: list[Report], rules: Rules) -> Batch:
    """Reports that have no id are given one."""
    count = len(reports)
    scores, times, kinds, faults = [UNREADABLE] * count, [0] * count, [_STAMPED] * count, {}
    players, ids, backfills, has_extras = [], [], [], False
    for row, report in enumerate(reports):
        players.append(report.player)
        ids.append(report.id or secrets.token_urlsafe(12))
        backfills.append(report.backfill)
        has_extras = has_extras or _extras(report) != _NO_EXTRAS
        try:
            if report.at is not None:
                kinds[row], times[row] = parse_time(report.at)
            if rules.weights and report.score is not None:  # Valid only as a retry from before the weights.
                scores[row] = to_units(score_from(report.score, rules), rules.decimals)
            scores[row] = _score_of(report, rules)
            _check_fields(report, rules)
        except Error as error:
            faults[row] = error
    batch = Batch(
        players,  # type: ignore[arg-type]
        ids,  # type: ignore[arg-type]
        rules.decimals,
        np.array(scores, np.int64),
        np.array(times, np.int64),
        np.array(kinds, np.int64),
        np.array(backfills, np.bool_),
        faults=faults,
    )
    if has_extras:
        _add_extras(batch, reports)
    return batch


_extras = attrgetter("tiebreak", "part", "metrics", "meta", "name", "attrs", "outcome")
_NO_EXTRAS = (None,) * 7


def _add_extras(batch: Batch, reports: list[Report]) -> None:
    tiebreaks, parts, metrics, metas, names, attrs, outcomes = zip(*map(_extras, reports), strict=True)
    if any(tiebreaks):
        batch.tiebreaks = np.zeros((len(reports), WORDS), np.int64)
        for row, tiebreak in enumerate(tiebreaks):
            try:
                batch.tiebreaks[row] = to_words(tiebreak)
            except Error as error:
                batch.faults.setdefault(row, error)
    if any(outcomes):
        batch.outcomes = [outcome or "" for outcome in outcomes]
    batch.parts = [part or "" for part in parts]
    batch.metrics = ["" if each is None else encode_json(each).decode() for each in metrics]
    batch.metas = ["" if meta is None else encoded_meta(meta).decode() for meta in metas]
    batch.names = [name or "" for name in names]
    for row, changes in enumerate(attrs):
        if changes and len(changes.keys() | batch.attrs.keys()) > limits.ATTRIBUTE_NAMES:
            batch.faults.setdefault(
                row, Error("too_large", "These reports use too many names in `attrs`. Use fewer.")
            )
            continue
        for name, value in (changes or {}).items():
            if name not in batch.attrs:
                batch.attrs[name] = [""] * len(reports)
            batch.attrs[name][row] = value


def _score_of(report: Report, rules: Rules) -> int:
    if rules.weights is None or report.outcome:
        if report.outcome and report.score is not None:
            raise Error("invalid", "An `outcome` takes the place of a `score`. Send one of them.")
        if report.score is None and not report.outcome:
            raise Error("invalid", "`score` is missing. Send it, or an `outcome` such as DNF.")
        for name, value in report.metrics.items() if report.metrics else ():
            exact(value, f"metrics.{checked_text(name, 'metrics')}")
        return 0 if report.outcome else to_units(score_from(report.score, rules), rules.decimals)
    if report.metrics is None or report.score is not None:
        raise Error(
            "invalid", f"This board has weights. Send `metrics` ({', '.join(rules.weights)}) and no `score`."
        )
    if unknown := report.metrics.keys() - rules.weights.keys():
        raise Error(
            "invalid", f"The metric {min(unknown)!r:.60} has no weight. Use {', '.join(rules.weights)}."
        )
    return to_units(weighted(report.metrics, rules.weights), rules.decimals)


def _check_fields(report: Report, rules: Rules) -> None:
    if report.outcome:
        return
    if rules.tiebreak:
        check_tiebreak(report.tiebreak, rules)
    if rules.sum_over == "part" and report.part is None:
        raise Error("invalid", "`part` is missing, and this board adds up parts. Name the part.")
