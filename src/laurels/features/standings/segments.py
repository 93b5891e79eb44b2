"""Ranking segments against each other, such as guild against guild."""

from fractions import Fraction

import numpy as np

from laurels.api.errors import Error
from laurels.api.standings import SegmentEntry, Segments, SegmentsPage
from laurels.features.standings.small_segments import shown_totals
from laurels.features.standings.views import check_attribute, view_of
from laurels.rules.records import Numbers, Records
from laurels.rules.scores import from_units
from laurels.rules.viewers import TRUSTED
from laurels.store import Reader, sorted_by

_MEAN_EXTRA_DECIMALS = 2


def segments(reader: Reader, request: Segments, viewer: int) -> SegmentsPage:
    """Ranks segments from their running totals, in O(segments). Ties share a rank, and sort by name."""
    attribute, mean = request.attr, request.combine == "mean"
    if request.segment is not None:
        raise Error("invalid", "Segments are ranked over the whole board. Leave out `segment`.")
    check_attribute(reader.board(request.board), attribute)
    changes = reader.players.changes
    with view_of(reader, request, viewer) as view:
        view.require_everyone("segments")
        if viewer == TRUSTED:
            totals, values = view.ranking.totals(attribute)
        else:
            totals, values = shown_totals(reader.players, view.ranking, attribute, viewer, changes)
    count, first, last = len(totals), request.offset, min(request.offset + request.limit, len(totals))
    if first >= count:
        return SegmentsPage(*view.heading(count), [])
    ahead, near = _near_page(totals, first, last, mean)
    totals, values = totals[near], values[near]
    scores, levels = _levels(totals, mean)
    page = reader.players.segment_order(attribute, values, levels)[first - ahead : last - ahead]
    ranks = ahead + 1 + np.sort(levels).searchsorted(levels[page])
    extra, sign = _MEAN_EXTRA_DECIMALS if mean else 0, view.ranking.fold.score_sign
    decimals = view.board.rules.decimals + extra
    shown = [from_units(round(scores[level] * sign * 10**extra), decimals) for level in levels[page].tolist()]
    columns = (
        ranks.tolist(),
        reader.players.segment_names(attribute, values[page]),
        shown,
        totals["players"][page].tolist(),
    )
    return SegmentsPage(*view.heading(count), list(map(SegmentEntry, *columns)))


def _near_page(totals: Records, first: int, last: int, mean: bool) -> tuple[int, Numbers]:
    """Returns how many segments are certainly ahead of the page, and the indexes of those that may be on it.

    It uses floats with an error bound. `_levels` then orders the candidates exactly.
    """
    divisor = totals["players"] if mean else 1
    rough = (totals["high"] * 2.0**32 + totals["low"]) / divisor
    error = (np.abs(totals["high"]) * 2.0**32 + totals["low"]) / divisor * 1e-12
    is_ahead = rough + error < np.partition(rough - error, first)[first]
    is_behind = rough - error > np.partition(rough + error, last - 1)[last - 1]
    return int(np.count_nonzero(is_ahead)), np.flatnonzero(~(is_ahead | is_behind))


def _levels(totals: Records, mean: bool) -> tuple[list[Fraction], Numbers]:
    """The distinct exact scores in order, and the index of each segment's score among them."""
    columns = [totals["high"], totals["low"], totals["players"] if mean else np.ones(len(totals), np.int64)]
    # Group equal totals first, so that a million ties create only one Fraction.
    order = np.arange(len(totals))
    for column in columns:
        order = sorted_by(order, column[order])
    is_new = np.r_[True, np.any([np.diff(column[order]) != 0 for column in columns], axis=0)]
    different = zip(*(column[order[is_new]].tolist() for column in columns), strict=True)
    exact = [Fraction((high << 32) + low, divisor) for high, low, divisor in different]
    scores = sorted(set(exact))
    level_of, levels = {score: level for level, score in enumerate(scores)}, np.empty_like(order)
    levels[order] = np.array([level_of[score] for score in exact])[is_new.cumsum() - 1]
    return scores, levels
