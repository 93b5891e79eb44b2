"""What each report of a commit did to its player's standing, as if it had been committed alone.

A commit is folded in rounds, and the rows of a round's players are read before and after it. No player is in
a round twice. A rank from before the round is then corrected for the round's earlier reports: if ada is 3rd,
and bo overtakes her earlier in the same round, her own report finds her 4th.
"""

import threading
from bisect import bisect_left, insort
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct

from laurels.index.memory.ranking import Ranking
from laurels.index.memory.scope import WIDE_ROW, Row
from laurels.index.players import Players
from laurels.rules.periods import Period
from laurels.rules.records import FINER_WORDS, NONE, Records
from laurels.rules.values import Fold

if TYPE_CHECKING:
    from laurels.store.state.board import Board

_PLAYER, _RANK, _SCORE, _TIEBREAK, _AT, _PARTS, _OUTCOME, _FINER = map(
    (WIDE_ROW.names or ()).index, ("player", "rank", "score", "tiebreak", "at", "parts", "outcome", "finer0")
)
_NO_FINER = (0,) * FINER_WORDS

Key = tuple[Any, ...]
"""Less is better: a merit, then the time and the player's id if those break ties."""


class Effect(Struct, gc=False):
    rank: int  # just before the report; zero if the player had none
    score: int  # likewise
    improved: bool
    passed: list[int]  # friends, best first
    key: Key  # what `rank` counts the players ahead of


@dataclass(eq=False, slots=True, weakref_slot=True)
class Watch:
    """Asks for the effects of a board's first `count` reports in a commit. A row counts from the first.

    A ranking in memory fills in `effects` as it folds the commit. Any other does so when it is next read,
    provided that someone still holds the watch.
    """

    board: "Board"
    after: int  # the reports are in the log entries after this position,
    through: int  # and up to this one
    count: int = 0
    periods: set[Period] = field(default_factory=set)
    friends: dict[int, list[int]] = field(default_factory=dict)  # by row, for those who want `passed`
    effects: dict[Period, dict[int, Effect]] = field(default_factory=dict)  # by row
    pins: dict[Period, Any] = field(default_factory=dict)  # a sharded index's snapshots from before it
    turn: threading.Lock = field(default_factory=threading.Lock)

    def trace(
        self,
        players: Players,
        rankings: dict[Period, Ranking],
        reports: Records,
        fold: Callable[[Records], None],
    ) -> dict[Period, dict[int, Effect]]:
        """Passes all `reports` to `fold`, which must add them to the rankings. Returns the effects."""
        effects: dict[Period, dict[int, Effect]] = {period: {} for period in rankings}
        shared, start = self.board.rules.ties != "first", 0
        owners, days = reports["player"][: self.count].tolist(), reports["day"][: self.count].tolist()
        for stop in self._round_ends(owners) if rankings else ():
            friends, befores = self.friends.get(start, []), []
            for period, ranking in rankings.items():
                rows = [row for row in range(start, stop) if period.first_day <= days[row] <= period.last_day]
                if rows:
                    listed = [owners[row] for row in rows] + friends
                    befores.append((period, rows, listed, _rows_of(players, ranking, shared, listed)))
            fold(reports[start:stop])
            for period, rows, listed, olds in befores:
                ranking = rankings[period]
                news = _rows_of(players, ranking, shared, listed)
                found = _effects(players, ranking.fold, shared, olds[: len(rows)], news[: len(rows)])
                effects[period].update(zip(rows, found, strict=True))
                if friends:
                    effects[period][start].passed.extend(_passed(players, olds, news))
            start = stop
        if start < len(reports):
            fold(reports[start:])
        return effects

    def _round_ends(self, owners: list[int]) -> Iterator[int]:
        """A report has a round to itself if it wants `passed`, or if ranks are dense."""
        is_dense, seen = self.board.rules.ties == "dense", set[int]()
        for row, player in enumerate(owners):
            if row and (player in seen or is_dense or row in self.friends or row - 1 in self.friends):
                yield row
                seen.clear()
            seen.add(player)
        yield len(owners)


def _rows_of(players: Players, ranking: Ranking, shared: bool, listed: list[int]) -> list[Row]:
    with players.lock:
        if ranking.changes_behind:
            ranking.follow_players()
        scope = ranking.scope(shared)
        return [scope.row(listed[0])] if len(listed) == 1 else scope.rows(np.array(listed)).tolist()


def _effects(players: Players, fold: Fold, shared: bool, olds: list[Row], news: list[Row]) -> list[Effect]:
    """Of one round's reports, in order."""
    left: list[Key] = []
    arrived: list[Key] = []
    effects = []
    for old, new in zip(olds, news, strict=True):
        old_key, new_key = _merit(fold, old), _merit(fold, new)
        has_score = new[_PLAYER] != NONE and not any(new[_OUTCOME:_FINER])
        improved = has_score and (old[_PLAYER] == NONE or new_key < old_key)
        if not shared:
            id = _Id(players, max(old[_PLAYER], new[_PLAYER]))
            old_key, new_key = (*old_key, old[_AT], id), (*new_key, new[_AT], id)
        rank = old[_RANK] and old[_RANK] + bisect_left(arrived, old_key) - bisect_left(left, old_key)
        effects.append(Effect(rank, old[_SCORE], improved, [], old_key))
        if old[_RANK]:
            insort(left, old_key)
        if new[_RANK]:
            insort(arrived, new_key)
    return effects


class _Id(Struct, gc=False, eq=False):
    """A player's id, which is looked up only if two keys are otherwise equal."""

    players: Players
    player: int

    def __bytes__(self) -> bytes:
        return self.players.table.lines(np.array([self.player]))[:-1]

    def __lt__(self, other: "_Id") -> bool:
        return bytes(self) < bytes(other)


def _merit(fold: Fold, row: Row) -> Key:
    merit: Key = (row[_SCORE] * fold.score_sign,)
    if fold.finer_words:
        words = row[_TIEBREAK], *(row[_FINER:] or _NO_FINER)[: fold.finer_words]
        merit = merit[0], *(word * fold.tiebreak_signs[place // 2] for place, word in enumerate(words))
    return (-row[_PARTS], *merit) if fold.parts_first else merit


def _passed(players: Players, olds: list[Row], news: list[Row]) -> list[int]:
    """The first row is the reporter's. A friend is passed who was not behind them, and now is."""
    was, now = olds[0][_RANK], news[0][_RANK]
    behind = [
        new
        for old, new in zip(olds[1:], news[1:], strict=True)
        if 0 < now < new[_RANK] and not 0 < was < old[_RANK]
    ]
    behind.sort(key=lambda row: (row[_RANK], row[_AT], _Id(players, row[_PLAYER])))
    return [row[_PLAYER] for row in behind]
