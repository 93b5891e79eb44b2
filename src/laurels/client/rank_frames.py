"""A Polars frame of ranks, with a row for each id asked."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import chain, pairwise
from typing import Any

import polars as pl

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.operations import checked
from laurels.api.standings import Columns, RankColumns
from laurels.api.values import Id
from laurels.client.frames import holds_plain_ids, id_slices, listed
from laurels.client.inputs import Ranking, plain, request_from
from laurels.client.transport import Transport

# A call to Polars costs as much as a few hundred ranks, so ids are prepared for many batches at once.
_PREPARED_BATCHES = 50


def rank_frame(transport: Transport, board: str, players: Any, scope: Ranking) -> pl.DataFrame:
    if "details" in scope:
        raise Error("invalid", "A frame of ranks has no details. Use `ranks(..., details=True).to_polars()`.")
    request, slices = request_from(RankColumns, board=board, **scope), id_slices(players, _PREPARED_BATCHES)
    asked, ranks, scores, times = [], [], [], []
    for ids in map(_as_text, chain([next(slices, [])], slices)):
        asked.append(ids)
        for request.lines in _batches_of_lines(ids.fill_null("")):
            columns = transport.call(request)
            # Pin the period, so that a call that runs past midnight does not mix two.
            request.window, request.period = columns.window, columns.period
            ranks.append(pl.Series("rank", columns.ranks, pl.Int64))
            scores.append(_scores(columns))
            times.append(pl.Series("at", columns.micros, pl.Int64))
    widest = max((each.dtype for each in scores), key=lambda kind: getattr(kind, "scale", 0))
    frame = pl.DataFrame(
        [
            pl.concat(asked),
            pl.concat(ranks),
            pl.concat(each.cast(widest) for each in scores),  # The board may have gained decimals meanwhile.
            pl.concat(times).cast(pl.Datetime("us", "UTC")),
        ]
    )
    if frame["rank"].min() != 0:
        return frame
    return frame.with_columns(pl.when(pl.col("rank") != 0).then(pl.exclude("player")))


def _as_text(ids: Any) -> pl.Series:
    if holds_plain_ids(ids):
        return pl.Series("player", ids).cast(pl.String)
    texts = [
        None if id is None else str(id) for id in checked(list[Id | None], plain(listed(ids)), "players")
    ]
    try:
        return pl.Series("player", texts, pl.String)
    except UnicodeEncodeError as error:
        raise Error("invalid", f"The id {error.object!r:.300} is not valid Unicode. Leave it out.") from error


def _batches_of_lines(ids: pl.Series) -> Iterator[bytes]:
    """The ids as newline-terminated bytes, a batch at a time. No ids give one empty batch."""
    lines: bytes = ids.str.join("\n").cast(pl.Binary).item() + b"\n" if len(ids) else b""
    if lines.count(b"\n") != len(ids):  # Text with a newline is not a valid id.
        return _batches_of_lines(ids.set(ids.str.contains("\n", literal=True), ""))
    ends = (ids.head(-1).str.len_bytes().cast(pl.Int64) + 1).cum_sum()
    cuts = ends.gather_every(limits.BATCH_ITEMS, limits.BATCH_ITEMS - 1)
    return (lines[start:stop] for start, stop in pairwise([0, *cuts, len(lines)]))


def _scores(columns: Columns) -> pl.Series:
    units = pl.Series("score", columns.units, pl.Int64)
    return units.cast(pl.Decimal(scale=0)) * Decimal(f"1E-{columns.decimals}") if columns.decimals else units
