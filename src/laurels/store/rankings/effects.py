"""What each report of a commit did to its player's standing, as if it had been committed alone.

A commit is folded in rounds, and the rows of a round's players are read before and after it. No player is in
a round twice. A rank from before the round is then corrected for the round's earlier reports: if ada is 3rd,
and bo overtakes her earlier in the same round, her own report finds her 4th.
"""

import threading
from bisect import bisect_left, insort
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct, field

from laurels.index.interface import rows_of
from laurels.index.memory.ranking import Ranking
from laurels.index.memory.scope import WIDE_ROW, Row
from laurels.index.players import Players
from laurels.rules.periods import Period
from laurels.rules.records import FINER_WORDS, NONE, Records, unpacker
from laurels.rules.values import Fold

if TYPE_CHECKING:
    from laurels.store.state.board import Board

_PLAYER, _RANK, _SCORE, _TIEBREAK, _AT, _PARTS, _OUTCOME, _FINER = map(
    (WIDE_ROW.names or ()).index, ("player", "rank", "score", "tiebreak", "at", "parts", "outcome", "finer0")
)
_players_and_days = unpacker("player", "day")
_NO_FINER = (0,) * FINER_WORDS

Key = tuple[Any, ...]
"""Less is better: a merit, then the time and the player's id if those break ties."""


class Effect(Struct, gc=False):
    rank: int  # just before the report; zero if the player had none
    score: int  # likewise
    improved: bool
    passed: Sequence[int]  # friends, best first
    key: Key  # what `rank` counts the players ahead of


class Watch(Struct, eq=False, weakref=True):
    """Asks for the effects of a board's first `count` reports in a commit. A row counts from the first.

    A ranking in memory fills in `effects` as it folds the commit. Any other does so when it is next read,
    provided that someone still holds the watch.
    """

    board: "Board"
    after: int  # the reports are in the log entries after this position,
    through: int  # and up to this one
    count: int = 0
    periods: set[Period] = set()
    friends: dict[int, list[int]] = {}  # by row, for those who want `passed`
    effects: dict[Period, dict[int, Effect]] = {}  # by row
    pins: dict[Period, Any] = {}  # a sharded index's snapshots from before it
    turn: threading.Lock = field(default_factory=threading.Lock)

    def trace(
        self,
        players: Players,
        rankings: dict[Period, Ranking],
        reports: Records,
        fold: Callable[[Records], None],
    ) -> dict[Period, dict[int, Effect]]:
        """Passes all `reports` to `fold`, which must add them to the rankings. Returns the effects."""
        effects: dict[Period, dict[int, Effect]] = {}
        shared, start = self.board.rules.ties != "first", 0
        watched = list(_players_and_days(reports[: self.count]))
        for stop in self._round_ends(watched) if rankings else ():
            friends, befores = self.friends.get(start, []), []
            for period, ranking in rankings.items():
                rows, listed, first_day, last_day = [], [], period.first_day, period.last_day
                for row in range(start, stop):
                    player, day = watched[row]
                    if first_day <= day <= last_day:
                        rows.append(row)
                        listed.append(player)
                found = effects.setdefault(period, {})
                if rows:
                    listed += friends
                    befores.append((ranking, found, rows, listed, _rows_of(players, ranking, shared, listed)))
            fold(reports[start:stop])
            for ranking, found, rows, listed, olds in befores:
                news = _rows_of(players, ranking, shared, listed)
                _add_effects(found, rows, players, ranking.fold, shared, olds, news)
                if friends:
                    found[start].passed = _passed(players, olds, news)
            start = stop
        if start < len(reports):
            fold(reports[start:])
        return effects

    def _round_ends(self, watched: list[tuple[int, ...]]) -> list[int]:
        """A report has a round to itself if it wants `passed`, or if ranks are dense."""
        is_dense, friends, ends = self.board.rules.ties == "dense", self.friends, []
        seen: set[int] = set()
        for row, (player, _) in enumerate(watched):
            if row and (player in seen or is_dense or (friends and (row in friends or row - 1 in friends))):
                ends.append(row)
                seen.clear()
            seen.add(player)
        return [*ends, len(watched)]


Watches = Mapping[int, Watch]
"""By `after`."""
NO_WATCHES: Watches = {}


def _rows_of(players: Players, ranking: Ranking, shared: bool, listed: list[int]) -> list[Row]:
    with players.lock:
        if ranking.changes_behind:
            ranking.follow_players()
        return rows_of(ranking.scope(shared), listed)


def _add_effects(
    effects: dict[int, Effect],
    rows: list[int],
    players: Players,
    fold: Fold,
    shared: bool,
    olds: list[Row],
    news: list[Row],
) -> None:
    """Of one round's reports, in order."""
    left: list[Key] = []
    arrived: list[Key] = []
    for index, row in enumerate(rows):
        old, new = olds[index], news[index]
        old_key, new_key, rank = _merit(fold, old), _merit(fold, new), old[_RANK]
        has_score = new[_PLAYER] != NONE and not (len(new) > _OUTCOME and new[_OUTCOME])
        improved = has_score and (old[_PLAYER] == NONE or new_key < old_key)
        if not shared:
            id = _Id(players, new[_PLAYER] if old[_PLAYER] == NONE else old[_PLAYER])
            old_key, new_key = (*old_key, old[_AT], id), (*new_key, new[_AT], id)
        earlier_moves = bisect_left(arrived, old_key) - bisect_left(left, old_key) if rank else 0
        effects[row] = Effect(rank + earlier_moves, old[_SCORE], improved, (), old_key)
        if old_key != new_key or not (rank and new[_RANK]):
            if rank:
                insort(left, old_key)
            if new[_RANK]:
                insort(arrived, new_key)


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
