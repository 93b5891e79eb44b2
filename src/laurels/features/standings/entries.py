"""Turning rows of a ranking into the entries that callers see."""

import math
from collections.abc import Sequence
from fractions import Fraction

import msgspec
import numpy as np
from msgspec import UNSET

from laurels.api.boards import Rules
from laurels.api.standings import Entry, Standing
from laurels.api.values import decode_meta
from laurels.features.standings.details import add_details
from laurels.features.standings.views import BoardView
from laurels.rules.player_flags import ANONYMOUS, BANNED, ERASED, PRIVATE
from laurels.rules.records import NONE, Numbers, Records
from laurels.rules.scores import from_units
from laurels.rules.times import moment, moments
from laurels.rules.viewers import TRUSTED
from laurels.store import ROW, Item, Row


class _Anonymous(Entry):
    # A different default, so that `"name": null` is encoded instead of omitted.
    name: str | None = UNSET  # type: ignore[assignment]


def percentile(rank: int, total: int) -> float:
    return 100 * (total - rank + 1) / total


def entries_of(
    view: BoardView, rows: Records, ranks: Numbers | None = None, ids: list[str] | None = None
) -> list[Entry]:
    """If `ranks` is given, such as ranks among friends, the rows' own ranks become `global_rank`."""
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
    if _has_extras(view):
        _add_extras(view, entries, rows)
    if view.viewer != TRUSTED:
        for row in (rows["flags"] & ANONYMOUS).nonzero()[0].tolist():
            if rows["player"][row] != view.viewer:
                fields = msgspec.structs.asdict(entries[row])
                fields.update(player=None, name=None, meta=None, parts=None)
                entries[row] = _Anonymous(**fields)
    return entries


def standing_of(view: BoardView, row: Row, id: str, viewer: int = TRUSTED) -> Standing | None:
    """None if the player has no standing that the viewer may see. A private player gets no rank."""
    player, rank, _, score, _, at, _, flags = row
    if not rank and (
        player == NONE or flags & (ERASED | BANNED | PRIVATE) != PRIVATE or not view.includes(player)
    ):
        return None
    if flags & (ANONYMOUS | PRIVATE) and viewer not in (TRUSTED, player):
        return None
    total, decimals = view.total, view.board.rules.decimals
    standing = Standing(
        rank or None,
        id,
        from_units(score, decimals) if decimals else score,
        moment(at),
        period=view.period.name,
        total=total,
        percentile=percentile(rank, total) if rank else None,
    )
    if _has_extras(view):
        _add_extras(view, [standing], np.array([row], ROW))
    return standing


def _has_extras(view: BoardView) -> bool:
    rules = view.board.rules
    return bool(
        view.reader.players.have_names
        or rules.tiebreak
        or rules.tiers
        or view.details
        or view.ranking.may_have_meta
    )


def _add_extras(view: BoardView, entries: Sequence[Entry], rows: Records) -> None:
    reader, rules = view.reader, view.board.rules
    if reader.players.have_names:
        for entry, name in zip(entries, reader.players.names(rows["player"]), strict=True):
            entry.name = name or None
    if rules.tiebreak:
        for entry, tiebreak in zip(entries, rows["tiebreak"].tolist(), strict=True):
            entry.tiebreak = tiebreak
    if rules.tiers:
        _add_tiers(rules, view.total, entries, rows["rank"].tolist())
    if view.ranking.may_have_meta and any(addresses := rows["meta"].tolist()):
        metas = reader.items(Item.META, list(filter(None, addresses)))
        for entry, address in zip(entries, addresses, strict=True):
            if address in metas:
                entry.meta = decode_meta(metas[address])
    if view.details:
        add_details(view, entries, rows["player"])


def _add_tiers(rules: Rules, total: int, entries: Sequence[Entry], ranks: list[int]) -> None:
    # Worst first, so that each entry is left with the first tier that it reaches.
    for tier in reversed(rules.tiers):
        if (least := tier.score) is not None:
            descending = rules.order == "desc"
            reached = [each.score >= least if descending else each.score <= least for each in entries]
        else:
            last = tier.top_rank or max(1, math.floor(Fraction(tier.top_percent or 0) * total / 100))
            reached = [0 < rank <= last for rank in ranks]
        for entry, has_reached in zip(entries, reached, strict=True):
            if has_reached:
                entry.tier = tier.name
