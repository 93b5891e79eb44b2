"""Turning rows of a ranking into the entries that callers see."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import partial
from itertools import compress

import msgspec
import numpy as np
from msgspec import UNSET

from laurels.api.boards import Rules
from laurels.api.standings import Entry, Standing
from laurels.api.values import decode_meta
from laurels.features.standings.details import add_details
from laurels.features.standings.views import BoardView
from laurels.rules.formats import display, has_display
from laurels.rules.outcomes import outcome_text
from laurels.rules.player_flags import ANONYMOUS, BANNED, ERASED, HIDDEN, PRIVATE
from laurels.rules.records import FINER_WORDS, Numbers, Records
from laurels.rules.scores import from_units
from laurels.rules.tiebreaks import from_words
from laurels.rules.times import moment, moments
from laurels.rules.viewers import TRUSTED
from laurels.store import ROW, WIDE_ROW, Item, Row

# Indexes into a Row.
_RANK, _TIEBREAK, _NARROW, _FINER = 1, 4, 8, 12


class _Anonymous(Entry):
    # A different default, so that `"name": null` is encoded instead of omitted.
    name: str | None = UNSET  # type: ignore[assignment]


def percentile(rank: int, total: int) -> float:
    return 100 * (total - rank + 1) / total


def entries_of(
    view: BoardView, rows: Records, ranks: Numbers | None = None, ids: list[str] | None = None
) -> list[Entry]:
    """Converts a ranking's rows to entries.

    If `ranks` is given, such as ranks among friends, the rows' own ranks become `global_rank`.
    """
    decimals, scores = view.board.rules.decimals, rows["score"].tolist()
    columns = [
        (rows["rank"] if ranks is None else ranks).tolist(),
        ids or view.reader.players.ids(rows["player"]),
        [from_units(score, decimals) for score in scores] if decimals else scores,
        moments(rows["at"]),
    ]
    if ranks is not None:
        columns.append(rows["rank"].tolist())
    entries = list(map(Entry, *columns))
    rules = view.board.rules
    if rules.tiebreak or has_display(rules) or (rows.itemsize > ROW.itemsize and rows["no_rank"].any()):
        for entry, row in zip(entries, rows.tolist(), strict=True):
            _add_scoring(rules, entry, row)
    if _has_extras(view):
        _add_extras(view, entries, rows)
    if view.viewer != TRUSTED or view.reader.last_erasure:
        for row in (rows["flags"] & (ERASED if view.viewer == TRUSTED else HIDDEN)).nonzero()[0].tolist():
            if rows["player"][row] != view.viewer:
                fields = msgspec.structs.asdict(entries[row])
                fields.update(player=None, name=None, meta=None, parts=None, metrics=None, streak=None)
                entries[row] = _Anonymous(**fields)
    return entries


def standings_of(
    view: BoardView, rows: Sequence[Row], ids: Iterable[str], viewers: Iterable[int]
) -> list[Standing | None]:
    """Each player's standing, which may have no rank. None if they have none that their viewer may see."""
    standings = list(map(partial(_standing_of, view, view.total), rows, ids, viewers))
    if _has_extras(view) and (found := list(filter(None, standings))):
        kind = WIDE_ROW if len(rows[0]) > _NARROW else ROW
        _add_extras(view, found, np.array(list(compress(rows, standings)), kind))
    return standings


def _standing_of(view: BoardView, total: int, row: Row, id: str, viewer: int) -> Standing | None:
    player, rank, _, score, _, at, _, flags = row[:_NARROW]
    place, no_rank = row[_NARROW : _NARROW + 2] or (rank, 0)
    if not rank and (
        flags & (ERASED | BANNED) or not (no_rank or flags & PRIVATE) or not view.includes(player)
    ):
        return None
    if flags & ERASED or (flags & (ANONYMOUS | PRIVATE) and viewer not in (TRUSTED, player)):
        return None
    rules = view.board.rules
    standing = Standing(
        rank or None,
        id,
        from_units(score, rules.decimals) if rules.decimals else score,
        moment(at),
        period=view.period.name,
        total=total,
        revision=view.revision,
        percentile=percentile(place, total) if rank else None,
    )
    if no_rank or rules.tiebreak or has_display(rules):
        _add_scoring(rules, standing, row)
    return standing


def _add_scoring(rules: Rules, entry: Entry, row: Row) -> None:
    """Sets the entry's `outcome`, `tiebreak` and `display`, and clears its rank if it is unranked."""
    _, no_rank, _, outcome = row[_NARROW:_FINER] or (0, 0, 0, 0)
    if no_rank:
        entry.rank, entry.outcome = None, outcome_text(outcome)
    if outcome > 0 or entry.score is None:
        entry.score, entry.display = None, entry.outcome if has_display(rules) else None
        return
    if rules.tiebreak:
        entry.tiebreak = from_words((row[_TIEBREAK], *(row[_FINER:] or (0,) * FINER_WORDS)), rules)
    if has_display(rules):
        entry.display = display(entry.score, rules.format, rules.unit)


def _has_extras(view: BoardView) -> bool:
    return bool(view.reader.players.have_names or view.tiers or view.details or view.ranking.may_have_meta)


def _add_extras(view: BoardView, entries: Sequence[Entry], rows: Records) -> None:
    reader = view.reader
    if reader.players.have_names:
        for entry, name in zip(entries, reader.players.names(rows["player"]), strict=True):
            entry.name = name or None
    if view.tiers:
        _add_tiers(view, entries, rows.tolist())
    if view.ranking.may_have_meta and any(addresses := rows["meta"].tolist()):
        metas = reader.items(Item.META, list(filter(None, addresses)))
        for entry, address in zip(entries, addresses, strict=True):
            if address in metas:
                entry.meta = decode_meta(metas[address])
    if view.details:
        add_details(view, entries, rows["player"])


def _add_tiers(view: BoardView, entries: Sequence[Entry], rows: list[Row]) -> None:
    rules, total = view.board.rules, view.total
    # Worst first, so that each entry is left with the first tier that it reaches.
    for tier in reversed(view.tiers):
        last = tier.top_rank or max(1, math.floor(Fraction(tier.top_percent or 0) * total / 100))
        for entry, row in zip(entries, rows, strict=True):
            place, no_rank = row[_NARROW : _NARROW + 2] or (row[_RANK], 0)
            if no_rank or entry.score is None:
                continue
            if tier.score is not None:
                reached = entry.score >= tier.score if rules.order == "desc" else entry.score <= tier.score
            else:
                reached = 0 < (row[_RANK] if tier.top_rank else place) <= last
            if reached:
                entry.tier = tier.name
