"""Reads of a range of a ranking: the top, the players around one, a histogram, or everything."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from laurels.api import limits
from laurels.api.standings import (
    Around,
    Bucket,
    Entry,
    GetHistogram,
    Histogram,
    Page,
    Read,
    Top,
    TopPage,
)
from laurels.features.standings.entries import entries_of
from laurels.features.standings.entry_json import Listing
from laurels.features.standings.group_tiers import reached_by_everyone
from laurels.features.standings.views import view_of, visible_player
from laurels.rules.records import NONE, joined
from laurels.rules.scores import from_units
from laurels.store import WIDE_ROW, Reader, Scope, as_wide

_EXPORTED_AT_ONCE = 4096


def top(reader: Reader, request: Top, viewer: int, listing: Listing = entries_of) -> TopPage:
    with view_of(reader, request, viewer) as view:
        rows, ranked = view.scope.page(request.offset, request.limit), view.scope.total
        if unranked := view.unranked() if request.offset + request.limit >= ranked else None:
            others = unranked.page(max(0, request.offset - ranked), request.limit - len(rows))
    if unranked and len(others):
        rows = joined([as_wide(rows), as_wide(others)], WIDE_ROW)
    return TopPage(
        *view.heading(), listing(view, rows), unranked.total if unranked else 0, frozen=view.frozen
    )


def around(reader: Reader, request: Around, viewer: int, listing: Listing = entries_of) -> Page:
    player = visible_player(reader, request.board, id := str(request.player), viewer)
    with view_of(reader, request, viewer, player) as view:
        if (position := view.scope.position(player, request.span)) == NONE:
            raise view.not_ranked(id)
        first = max(0, position - request.span)
        rows = view.scope.page(first, position + request.span + 1 - first)
    return Page(*view.heading(), listing(view, rows), frozen=view.frozen)


def histogram(reader: Reader, request: GetHistogram, viewer: int) -> Histogram:
    buckets = []
    with view_of(reader, request, viewer) as view:
        view.require_everyone("histogram")
        scope, rules = view.scope, view.board.rules
        if groups := list(_groups_by_parts(scope, view.ranking.fold.parts_first)):
            ends = (position for _, start, stop in groups for position in (start, stop - 1))
            scores = [scope.page(position, 1)["score"].item() for position in ends]
            least, most = min(scores), max(scores)
            width = (most - least) // request.buckets + 1
            lows = list(range(least, most + 1, width))
            highs = [min(low + width - 1, most) for low in lows]
            counts = np.zeros(len(lows), np.int64)
            for parts, start, _ in groups:
                if rules.order == "desc":
                    counts -= np.diff(scope.counts_reaching(lows), append=0)
                else:
                    counts += np.diff(scope.counts_reaching(highs, parts), prepend=start)
            buckets = [
                Bucket(from_units(low, rules.decimals), from_units(high, rules.decimals), count)
                for low, high, count in zip(lows, highs, counts.tolist(), strict=True)
            ]
    return Histogram(*view.heading(), buckets, frozen=view.frozen)


def _groups_by_parts(scope: Scope, parts_first: bool) -> Iterator[tuple[int, int, int]]:
    """The stretches whose scores are in order: the parts that their players have, their start and stop."""
    start = 0
    while start < scope.total:
        parts = scope.page(start, 1)["parts"].item() if parts_first else 0
        stop = scope.counts_reaching([limits.SCORE_UNITS], parts)[0] if parts_first else scope.total
        yield parts, start, stop
        start = stop


def all_standings(reader: Reader, request: Read[Any], viewer: int) -> tuple[TopPage, Iterator[list[Entry]]]:
    """All of a period's standings. They come from a private copy, so a slow reader blocks nobody.

    The page has no entries, since they come from the iterator.
    """
    view = view_of(reader, request, viewer)
    if view.tiers and view.board.league_in(view.period):
        view.tiers_by_player = reached_by_everyone(view)
    view = view.copied()
    scopes = list(filter(None, [view.scope, unranked := view.unranked()]))
    pages = (
        entries_of(view, scope.page(start, _EXPORTED_AT_ONCE))
        for scope in scopes
        for start in range(0, scope.total, _EXPORTED_AT_ONCE)
    )
    return TopPage(*view.heading(), [], unranked.total if unranked else 0, frozen=view.frozen), pages
