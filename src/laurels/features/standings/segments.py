"""Ranking segments against each other, such as guild against guild."""

from fractions import Fraction

import numpy as np

from laurels.api.errors import Error
from laurels.api.standings import SegmentEntry, Segments, SegmentsPage
from laurels.features.standings.small_segments import shown_leaders, shown_totals
from laurels.features.standings.team_shares import Shares, add_shares, read_with_shares
from laurels.features.standings.views import check_attribute, view_of
from laurels.rules.formats import display, has_display
from laurels.rules.records import NONE, Numbers, Records
from laurels.rules.scores import from_units
from laurels.rules.viewers import TRUSTED
from laurels.store import Leaders, Reader, sorted_by

_MEAN_EXTRA_DECIMALS = 2


def segments(reader: Reader, request: Segments, viewer: int) -> SegmentsPage:
    """Ranks segments from their running totals, in O(segments). Ties share a rank, and sort by name."""
    attribute, best = request.attr, request.best
    if request.segment is not None:
        raise Error("invalid", "Segments are ranked over the whole board. Leave out `segment`.")
    check_attribute(reader.board(request.board), attribute)
    view = view_of(reader, request, viewer)
    view.require_everyone("segments")
    rules, players, changes = view.board.rules, reader.players, reader.players.changes
    combine = request.combine or ("mean" if rules.order == "asc" and rules.edition > 1 else "sum")

    def read(shares: Shares) -> tuple[Leaders | None, Records, Numbers]:
        ranking = view.ranking
        if viewer == TRUSTED:
            leaders = shares.leaders(ranking, attribute, best) if best else None
            return leaders, *shares.totals(ranking, attribute)
        leaders = shown_leaders(players, ranking, attribute, best, viewer, shares) if best else None
        return leaders, *shown_totals(players, ranking, attribute, viewer, changes, shares)

    leaders, totals, values = read_with_shares(view, attribute, read, mean=combine == "mean")
    sizes, entries, exact = totals["players"], list[SegmentEntry](), list[Fraction]()
    groups = [np.arange(len(totals))]
    if best and leaders and len(totals):
        totals = _totals_of_best(leaders, best, values, totals.dtype)
        counts = totals["players"]
        groups = [np.flatnonzero(counts == count) for count in np.unique(counts[counts > 0])[::-1]]
    extra, before = _MEAN_EXTRA_DECIMALS if combine == "mean" else 0, 0
    for group in groups:
        first, last = (
            max(0, request.offset - before),
            min(request.offset + request.limit - before, len(group)),
        )
        if first < last:
            ahead, near = _near_page(totals[group] if best else totals, first, last, bool(extra))
            near = group[near]
            scores, levels = _levels(totals[near], bool(extra))
            page = reader.players.segment_order(attribute, values[near], levels)[first - ahead : last - ahead]
            ranks = before + ahead + 1 + np.sort(levels).searchsorted(levels[page])
            factor = view.ranking.fold.score_sign * 10**extra
            shown = [
                from_units(round(scores[each] * factor), rules.decimals + extra) for each in levels[page]
            ]
            names = reader.players.segment_names(attribute, values[near[page]])
            exact += (scores[each] * view.ranking.fold.score_sign for each in levels[page])
            entries += map(SegmentEntry, ranks.tolist(), names, shown, sizes[near[page]].tolist())
        before += len(group)
    for entry, units in zip(entries, exact, strict=True) if has_display(rules) else ():
        # A mean time is no more precise than the times in it.
        score = from_units(round(units), rules.decimals) if rules.format == "duration" else entry.score
        entry.display = display(score, rules.format, rules.unit)
    return SegmentsPage(*view.heading(before), entries, combine, frozen=view.frozen)


def _totals_of_best(leaders: Leaders, best: int, values: Numbers, kind: np.dtype[np.void]) -> Records:
    """A total of the best few for each of `values`."""
    starts = np.flatnonzero(np.diff(leaders.values, prepend=NONE))
    places = np.arange(len(leaders.values)) - np.repeat(starts, np.diff(starts, append=len(leaders.values)))
    of_best, scores = leaders.values[places < best], leaders.scores[places < best]
    totals = np.zeros(max(values.max(), of_best.max(initial=0)) + 1, kind)
    add_shares(totals, of_best, scores, 1)
    return totals.take(values)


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
