"""Turning rows of a ranking into the entries that callers see."""

from collections.abc import Hashable, Sequence
from itertools import compress
from typing import Any

import msgspec
import numpy as np
from msgspec import UNSET

from laurels.api.boards import Rules
from laurels.api.standings import Entry, Standing
from laurels.api.values import Tiebreak, decode_meta
from laurels.features.members.attempts import attempts_used
from laurels.features.standings import group_tiers
from laurels.features.standings.details import add_details
from laurels.features.standings.views import BoardView
from laurels.rules.formats import display, has_display
from laurels.rules.lines import from_lines
from laurels.rules.moments import moments
from laurels.rules.moves import ZONES
from laurels.rules.outcomes import outcome_text
from laurels.rules.player_flags import ANONYMOUS, BANNED, ERASED, HIDDEN, PRIVATE
from laurels.rules.records import FINER_WORDS, NONE, Bytes, Numbers, Records
from laurels.rules.scores import from_units
from laurels.rules.tiebreaks import from_words
from laurels.rules.tiers import marks_for, tiers_reached
from laurels.rules.times import moment
from laurels.rules.viewers import TRUSTED
from laurels.store import ROW, WIDE_ROW, Item, Reader, Row

# Indexes into a Row.
_SCORE, _TIEBREAK, _META, _NARROW, _FINER = 3, 4, 6, 8, 12
# The optional fields that an anonymous entry lacks.
_PERSONAL = ("meta", "parts", "metrics", "streak", "attrs")

Extras = dict[str, list[Any]]
"""Optional fields of entries by name, each with a value or None for every row."""


class _Anonymous(Entry):
    # A different default, so that `"name": null` is encoded instead of omitted.
    name: str | None = UNSET  # type: ignore[assignment]


def percentile(rank: int, total: int) -> float:
    return 100 * (total - rank + 1) / total


def entries_of(
    view: BoardView,
    rows: Records,
    ranks: Numbers | None = None,
    ids: list[str] | None = None,
    extras: Extras | None = None,
    moves: Bytes | None = None,
) -> list[Entry]:
    """Converts a ranking's rows to entries. `extras` are further fields for them.

    If `ranks` is given, such as ranks among friends, the rows' own ranks become `global_rank`. For
    the rows of a league's group, `moves` gives each entry its `zone`.
    """
    if moves is not None:
        extras = (extras or {}) | {"zone": [ZONES[each] for each in moves[rows["position"]].tolist()]}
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
    if _has_scoring(rules := view.board.rules, rows):
        for entry, row in zip(entries, rows.tolist(), strict=True):
            _add_scoring(rules, entry, row)
    if extras or _has_extras(view):
        _add_extras(view, entries, rows, extras or {})
    for row in anonymous_rows(view, rows):
        hidden: dict[str, Any] = dict.fromkeys(("player", "name", *_PERSONAL))
        entries[row] = _Anonymous(**msgspec.structs.asdict(entries[row]) | hidden)
    return entries


def anonymous_rows(view: BoardView, rows: Records) -> list[int]:
    """The indexes of the rows whose players the viewer may not identify."""
    if view.viewer == TRUSTED and not view.reader.last_erasure:
        return []
    flagged = (rows["flags"] & (ERASED if view.viewer == TRUSTED else HIDDEN)).nonzero()[0].tolist()
    return [row for row in flagged if rows["player"][row] != view.viewer]


def standings_of(
    view: BoardView,
    rows: Sequence[Row],
    ids: Sequence[str],
    viewers: Sequence[int],
    totals: Sequence[int] = (),
) -> list[Standing | None]:
    """Each player's standing, which may have no rank. None if they have none that their viewer may see.

    `totals` are for rows that come from different segments.
    """
    standings = []
    for index, row in enumerate(rows):
        total = totals[index] if totals else view.total
        standings.append(_standing_of(view, total, row, ids[index], viewers[index]))
    _complete(view, standings, rows)
    return standings


def standing_of(view: BoardView, row: Row, id: str) -> Standing | None:
    """`standings_of` for one player, who is shown to the view's own viewer."""
    _complete(view, (standing := _standing_of(view, view.total, row, id, view.viewer),), (row,))
    return standing


def _complete(view: BoardView, standings: Sequence[Standing | None], rows: Sequence[Row]) -> None:
    """Adds the fields that only some boards have."""
    if _has_extras(view) and (found := list(filter(None, standings))):
        kind = WIDE_ROW if len(rows[0]) > _NARROW else ROW
        _add_extras(view, found, np.array(list(compress(rows, standings)), kind), {})
    if view.frozen or view.board.rules.max_attempts:
        _add_event_fields(view, list(filter(None, standings)), [row[0] for row in compress(rows, standings)])


class OnePlayer:
    """Makes one player's standings in many views, and looks up their name and attributes only once."""

    def __init__(self, reader: Reader, player: int, id: str, viewer: int) -> None:
        self._player, self._id, self._viewer = player, id, viewer
        self._name = reader.players.names(np.array([player]))[0] or None
        self._attrs: dict[Hashable, dict[str, str] | None] = {}

    def standing_in(self, view: BoardView, row: Row) -> Standing | None:
        """As `standings_of`, for a view without details."""
        if (standing := _standing_of(view, view.total, row, self._id, self._viewer)) is None:
            return None
        standing.name, rules = self._name, view.board.rules
        if rules.show:
            if (key := (view.period.ends, *rules.show)) not in self._attrs:
                self._attrs[key] = _shown_attrs(view, np.array([self._player]))[0]
            standing.attrs = (attrs := self._attrs[key]) and attrs.copy()
        if view.tiers or row[_META]:
            rows = np.array([row], WIDE_ROW if len(row) > _NARROW else ROW)
            for field, (value,) in _stored_columns(view, rows).items():
                setattr(standing, field, value)
        if view.frozen or rules.max_attempts:
            _add_event_fields(view, [standing], [self._player])
        return standing


def _add_event_fields(view: BoardView, standings: list[Standing], players: list[int]) -> None:
    rules = view.board.rules
    for standing in standings:
        standing.frozen = view.frozen
    if standings and rules.max_attempts and view.period.window == rules.windows[0]:
        used = attempts_used(view.reader, view.board, view.ranked_period, np.array(players))
        for standing, player in zip(standings, players, strict=True):
            standing.attempts_left = max(0, rules.max_attempts - used[player])


def _standing_of(view: BoardView, total: int, row: Row, id: str, viewer: int) -> Standing | None:
    if len(row) == _NARROW:
        player, rank, _, score, _, at, _, flags = row
        place, no_rank = rank, 0
    else:
        player, rank, _, score, _, at, _, flags, place, no_rank, *_ = row
    if not rank and (
        flags & (ERASED | BANNED) or not (no_rank or flags & PRIVATE) or not view.includes(player)
    ):
        return None
    if flags and (flags & ERASED or (flags & (ANONYMOUS | PRIVATE) and viewer not in (TRUSTED, player))):
        return None
    rules = view.board.rules
    standing = Standing(
        rank or None,
        id,
        from_units(score, rules.decimals) if rules.decimals else score,
        moment(at),
        period=view.period.name,
        total=total,
        percentile=percentile(place, total) if rank else None,
    )
    standing.revision = view.revision
    if no_rank or rules.tiebreak or has_display(rules):
        _add_scoring(rules, standing, row)
    return standing


def extra_columns(view: BoardView, rows: Records, anonymous: list[int], given: Extras | None) -> Extras:
    """The rows' optional fields, apart from `global_rank`, `name`, `attrs` and details."""
    columns = (_stored_columns(view, rows) if _has_extras(view) else {}) | (given or {})
    if _has_scoring(rules := view.board.rules, rows):
        scoring = zip(*(_scoring(rules, row) for row in rows.tolist()), strict=True)
        columns |= zip(("tiebreak", "display", "outcome"), map(list, scoring), strict=True)
    for field in columns.keys() & _PERSONAL if anonymous else ():
        for row in anonymous:
            columns[field][row] = None
    return columns and {field: columns[field] for field in Entry.__struct_fields__ if field in columns}


def _has_scoring(rules: Rules, rows: Records) -> bool:
    return bool(
        rules.tiebreak or has_display(rules) or (rows.itemsize > ROW.itemsize and rows["no_rank"].any())
    )


def _scoring(rules: Rules, row: Row) -> tuple[Tiebreak | None, str | None, str | None]:
    """The row's `tiebreak`, `display` and `outcome`."""
    _, no_rank, _, code = row[_NARROW:_FINER] or (0, 0, 0, 0)
    outcome, tiebreak, text = outcome_text(code) if no_rank else None, None, None
    if code > 0:
        return None, outcome if has_display(rules) else None, outcome
    if rules.tiebreak:
        tiebreak = from_words((row[_TIEBREAK], *(row[_FINER:] or (0,) * FINER_WORDS)), rules)
    if has_display(rules):
        text = display(from_units(row[_SCORE], rules.decimals), rules.format, rules.unit)
    return tiebreak, text, outcome


def _add_scoring(rules: Rules, entry: Entry, row: Row) -> None:
    """Sets the fields of `_scoring`, and clears the rank or the score if the entry has none."""
    _, no_rank, _, outcome = row[_NARROW:_FINER] or (0, 0, 0, 0)
    entry.tiebreak, entry.display, entry.outcome = _scoring(rules, row)
    if no_rank:
        entry.rank = None
    if outcome > 0:
        entry.score = None


def _has_extras(view: BoardView) -> bool:
    if view.board.rules.show or view.tiers or view.details:
        return True
    return view.reader.players.have_names or view.ranking.may_have_meta


def _add_extras(view: BoardView, entries: Sequence[Entry], rows: Records, given: Extras) -> None:
    players = view.reader.players
    if players.have_names:
        for entry, name in zip(entries, players.names(rows["player"]), strict=True):
            entry.name = name or None
    if view.board.rules.show:
        for entry, attrs in zip(entries, _shown_attrs(view, rows["player"]), strict=True):
            entry.attrs = attrs
    for field, values in (_stored_columns(view, rows) | given).items():
        for entry, value in zip(entries, values, strict=True):
            setattr(entry, field, value)
    if view.details:
        add_details(view, entries, rows["player"])


def shown_lines(view: BoardView, players: Numbers) -> bytes:
    """For each attribute that the board shows, a line for each player. A past period keeps its values."""
    return view.reader.players.value_lines(view.board.rules.show, players, view.period.ends)


def _shown_attrs(view: BoardView, players: Numbers) -> list[dict[str, str] | None]:
    shown, texts, count = view.board.rules.show, from_lines(shown_lines(view, players)), len(players)
    rows = (zip(shown, texts[row::count], strict=True) for row in range(count))
    return [{name: text for name, text in pairs if text} or None for pairs in rows]


def _stored_columns(view: BoardView, rows: Records) -> Extras:
    """The optional fields that any entry of the view may have. `_has_extras` must know of each."""
    columns: Extras = {}
    if view.tiers:
        columns["tier"] = _tiers(view, rows)
    if view.ranking.may_have_meta and any(addresses := rows["meta"].tolist()):
        metas = view.reader.items(Item.META, list(filter(None, addresses)))
        columns["meta"] = [decode_meta(metas[each]) if each in metas else None for each in addresses]
    return columns


def _tiers(view: BoardView, rows: Records) -> list[str | None]:
    if view.board.league_in(view.period):
        reached = group_tiers.reached_by(view, rows["player"].copy())
    else:
        reached = tiers_reached(rows, marks_for(view.tiers, view.board.rules, view.total))
    return [None if tier == NONE else view.tiers[tier].name for tier in reached.tolist()]
