"""Reads of a range of a ranking: the top, the players around one, a histogram, or everything."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from laurels.api.standings import (
    Around,
    Bucket,
    Entry,
    GetHistogram,
    Heading,
    Histogram,
    Page,
    Read,
    Top,
)
from laurels.features.standings.entries import entries_of
from laurels.features.standings.views import view_of, visible_player
from laurels.rules.records import NONE
from laurels.rules.scores import from_units
from laurels.store import Reader

_EXPORTED_AT_ONCE = 4096


def top(reader: Reader, request: Top, viewer: int) -> Page:
    with view_of(reader, request, viewer) as view:
        rows = view.scope.page(request.offset, request.limit)
    return Page(*view.heading(), entries_of(view, rows))


def around(reader: Reader, request: Around, viewer: int) -> Page:
    player = visible_player(reader, id := str(request.player), viewer)
    with view_of(reader, request, viewer, player) as view:
        _, _, position, *_ = view.scope.row(player)
        if position == NONE:
            raise view.not_ranked(id)
        first = max(0, position - request.span)
        rows = view.scope.page(first, position + request.span + 1 - first)
    return Page(*view.heading(), entries_of(view, rows))


def histogram(reader: Reader, request: GetHistogram, viewer: int) -> Histogram:
    buckets = []
    with view_of(reader, request, viewer) as view:
        view.require_everyone("histogram")
        scope, rules = view.scope, view.board.rules
        if scope.total:
            least, most = sorted(scope.page(position, 1)["score"].item() for position in (0, scope.total - 1))
            width = (most - least) // request.buckets + 1
            lows = list(range(least, most + 1, width))
            highs = [min(low + width - 1, most) for low in lows]
            if rules.order == "desc":
                reached = [*scope.counts_reaching(lows), 0]
            else:
                reached = [0, *scope.counts_reaching(highs)]
            buckets = [
                Bucket(from_units(low, rules.decimals), from_units(high, rules.decimals), abs(one - other))
                for low, high, (one, other) in zip(lows, highs, pairwise(reached), strict=True)
            ]
    return Histogram(*view.heading(), buckets)


def all_standings(reader: Reader, request: Read[Any], viewer: int) -> tuple[Heading, Iterator[list[Entry]]]:
    """All of a period's standings. They come from a private copy, so a slow reader blocks nobody."""
    view = view_of(reader, request, viewer).copied()
    starts = range(0, view.scope.total, _EXPORTED_AT_ONCE)
    pages = (entries_of(view, view.scope.page(start, _EXPORTED_AT_ONCE)) for start in starts)
    return Heading(*view.heading()), pages
