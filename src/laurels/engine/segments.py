"""Guild against guild."""

from fractions import Fraction

import numpy as np

from laurels.api.errors import Error
from laurels.api.standings import SegmentEntry, Segments, SegmentsPage
from laurels.engine.core import Core
from laurels.engine.small_segments import shown_totals
from laurels.engine.views import TRUSTED, check_attribute, view_of
from laurels.index.memory.bulk_sort import in_text_order, sorted_by
from laurels.rules.records import Numbers, Records
from laurels.rules.scores import from_units

_MEAN_EXTRA_DECIMALS = 2


def segments(core: Core, request: Segments, viewer: int) -> SegmentsPage:
    """O(segments), from totals that every write keeps. Equal totals share a rank, and are listed by name."""
    state, attribute, mean = core.state, request.attr, request.combine == "mean"
    if request.segment is not None:
        raise Error("invalid", "Segments are ranked over the whole board. Leave out `segment`.")
    with state.lock:
        check_attribute(state.board(request.board), attribute)
        changes, view = state.players.changes, view_of(core, state, request, viewer)
        view.check_whole("segments")
        if viewer == TRUSTED:
            totals, values = view.ranking.totals(attribute)
        else:
            totals, values = shown_totals(state.players, view.ranking, attribute, viewer, changes)
    count, first, last = len(totals), request.offset, min(request.offset + request.limit, len(totals))
    if first >= count:
        return SegmentsPage(*view.heading(count), [])
    ahead, near = _near_page(totals, first, last, mean)
    totals, values, table = totals[near], values[near], state.players.attributes[attribute].values
    scores, levels = _levels(totals, mean)
    page = in_text_order(table.ids, values, levels)[first - ahead : last - ahead]
    ranks = ahead + 1 + np.sort(levels).searchsorted(levels[page])
    extra, sign = _MEAN_EXTRA_DECIMALS if mean else 0, view.ranking.fold.score_sign
    decimals = view.board.rules.decimals + extra
    shown = [from_units(round(scores[level] * sign * 10**extra), decimals) for level in levels[page].tolist()]
    columns = ranks.tolist(), table.texts(values[page]), shown, totals["players"][page].tolist()
    return SegmentsPage(*view.heading(count), list(map(SegmentEntry, *columns)))


def _near_page(totals: Records, first: int, last: int, mean: bool) -> tuple[int, Numbers]:
    """How many are clearly ahead of the page, and which may be on it. Floats decide nothing closer."""
    divisor = totals["players"] if mean else 1
    rough = (totals["high"] * 2.0**32 + totals["low"]) / divisor
    error = (np.abs(totals["high"]) * 2.0**32 + totals["low"]) / divisor * 1e-12
    is_ahead = rough + error < np.partition(rough - error, first)[first]
    is_behind = rough - error > np.partition(rough + error, last - 1)[last - 1]
    return int(np.count_nonzero(is_ahead)), np.flatnonzero(~(is_ahead | is_behind))


def _levels(totals: Records, mean: bool) -> tuple[list[Fraction], Numbers]:
    """The different scores, exact and in order, and each segment's place among them."""
    columns = [totals["high"], totals["low"], totals["players"] if mean else np.ones(len(totals), np.int64)]
    # Equal totals are brought together, so that a million ties make one fraction.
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
