"""What each player scored for each team, on a board with `teams`.

A ranking puts a player's whole score in the team that they are in when the period ends. That is right for
most players. Only the others, the movers, are listed here. If ada scores 100 for red, moves to blue and
scores 1 more, she has the credits (red, 100) and (blue, 1).

The first read of a period scans its reports. Later reads look only at what has changed since.
"""

import threading
from collections.abc import Callable
from itertools import chain, takewhile
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from laurels.index.players import Players
from laurels.rules.carried_rows import CARRIED, by_cell, carried_of, scores_among
from laurels.rules.periods import Period
from laurels.rules.records import Flags, Numbers, Records, each_once, joined
from laurels.rules.slices import in_steps
from laurels.rules.tiebreaks import words_of
from laurels.store.state.board import Board

if TYPE_CHECKING:
    from laurels.store.state.state import State

CREDIT = np.dtype([("player", np.int64), ("team", np.int64), ("score", np.int64), ("parts", np.int64)])
"""`team` is a segment number, or NONE for what was scored in no team. `parts` is as in `Leaders`."""

_CACHED_FOR_A_BOARD = 16
_PLAYERS_AT_ONCE = 65_536
_PLAYER_SHIFT = 31
_NOBODY = np.zeros(0, np.int64)


class Credits(NamedTuple):
    rows: Records  # CREDIT, for each mover and each of their teams
    moves: int  # rises when a player becomes a mover or stops being one, or a mover's attributes change


def credits_for(state: "State", board: Board, period: Period, attribute: str) -> Credits:
    with state.lock:
        cache, key = board.team_credits, (period, attribute)
        cache[key] = credits = cache.pop(key, None) or TeamCredits(board, period, attribute)
        if len(cache) > _CACHED_FOR_A_BOARD:
            del cache[next(iter(cache))]
    return credits.advanced(state)


def within_teams(
    players: Players, attributes: list[str], reduce: Callable[[Records], Records], rows: Records
) -> Records:
    """Reduces carried rows, but keeps apart those that are credited to different teams."""
    teams = np.zeros(len(rows), np.int64)
    for attribute in attributes:
        values = players.values_at(attribute, rows["player"], rows["at"])
        teams = np.unique(teams << 32 | values + 1, return_inverse=True)[1]
    rows = rows.copy()
    rows["player"] = rows["player"] << _PLAYER_SHIFT | teams
    rows = reduce(rows)
    rows["player"] >>= _PLAYER_SHIFT
    return rows


class TeamCredits:
    """The movers of one period and attribute. Thread-safe."""

    def __init__(self, board: Board, period: Period, attribute: str) -> None:
        self._board, self._period, self._attribute = board, period, attribute
        self._fold = board.fold_for(period)
        self._credits = Credits(np.zeros(0, CREDIT), 0)
        self._position = self._changes = 0
        self._turn = threading.Lock()

    def advanced(self, state: "State") -> Credits:
        board, period = self._board, self._period
        with self._turn:
            with state.lock:
                through, (changes, changed) = (
                    state.mark.position,
                    state.players.changed_since(self._changes, None),
                )
                after = 0 if changed is None else self._position
                spans = board.spans(period, after, through)
                recent = takewhile(lambda each: each.position > after, reversed(board.corrections))
                reviewed = {each.player for each in recent} | board.roster.refolded_after(after)
            old, moves = self._credits
            changed = changed if after and changed is not None else old["player"]
            scanned = chain.from_iterable(state.history.scan(board, *span) for span in spans)
            carried = () if after else state.history.carried(board, period)
            doubtful = [changed, np.array([*reviewed], np.int64) if after else _NOBODY]
            for rows in chain(
                (scores_among(chunk.rows) for chunk in carried),
                (carried_of(self._fold, reports) for reports in scanned),
            ):
                matters = self._are_elsewhere(state, rows) | np.isin(rows["player"], old["player"])
                doubtful.append(rows["player"][matters])
            if len(players := each_once(np.concatenate(doubtful))):
                parts = [
                    self._of_players(state, some, through) for some in in_steps(players, _PLAYERS_AT_ONCE)
                ]
                new, is_replaced = joined(parts, CREDIT), np.isin(old["player"], players)
                movers = each_once(new["player"])
                same_movers = np.array_equal(movers, each_once(old["player"][is_replaced]))
                moves += not same_movers or bool(np.isin(changed, movers).any())
                old = joined([old.compress(~is_replaced), new], CREDIT)
            if spans or not after:
                state.history.check_whole(board)
            self._credits, self._position, self._changes = Credits(old, moves), through, changes
            return self._credits

    def _are_elsewhere(self, state: "State", rows: Records) -> Flags:
        """Whether each row is credited to a team other than its player's at the period's end."""
        owners = rows["player"].copy()
        at_end = state.players.values_before(self._attribute, owners, self._period.ends)
        elsewhere: Flags = state.players.values_at(self._attribute, owners, rows["at"]) != at_end
        return elsewhere

    def _of_players(self, state: "State", players: Numbers, through: int) -> Records:
        """The credits of those who are movers."""
        board, period, history = self._board, self._period, state.history
        parts = [scores_among(chunk.rows) for chunk in history.carried(board, period, players)]
        parts = [board.admitted(period, rows) for rows in parts]
        with state.lock:
            spans = board.spans(period, 0, through)
        if spans:
            reports = history.of_players(board, players, spans[-1][1], after=spans[0][0])
            parts.append(carried_of(self._fold, board.admitted(period, reports)))
        rows = self._that_add_up(joined(parts, CARRIED))
        rows = rows.compress(np.isin(rows["player"], rows["player"][self._are_elsewhere(state, rows)]))
        teams = state.players.values_at(self._attribute, rows["player"], rows["at"])
        keys, places = np.unique(rows["player"] << 32 | teams + 1, return_inverse=True)
        credits = np.zeros(len(keys), CREDIT)
        credits["player"], credits["team"] = keys >> 32, (keys & 0xFFFFFFFF) - 1
        np.add.at(credits["score"], places, rows["score"])
        if self._fold.parts_first:
            rows["player"] = places
            cells = by_cell(board.rules, self._fold, rows)
            np.add.at(credits["parts"], cells["player"], np.maximum(cells["addends"], 1))
        return credits

    def _that_add_up(self, rows: Records) -> Records:
        """The rows whose scores are in their players' totals."""
        rules, fold = self._board.rules, self._fold
        if rules.sum_over:
            cells = by_cell(rules, fold, rows)
            cells = cells.compress(cells["outcome"] <= 0)
            if fold.best_parts:
                words = (words_of(cells) * np.repeat(fold.tiebreak_signs, 2)).T
                merit = cells["score"] * fold.score_sign, *words, cells["at"], cells["address"]
                cells = cells.take(np.lexsort((*reversed(merit), cells["player"])))
                places = np.arange(len(cells)) - cells["player"].searchsorted(cells["player"])
                cells = cells.compress(places < fold.best_parts)
            if rules.keep != "sum":
                return cells
            if fold.best_parts:
                kept = set(cells[["player", rules.sum_over]].tolist())
                keys = rows[["player", rules.sum_over]].tolist()
                rows = rows.compress(np.array([key in kept for key in keys], np.bool_))
        return rows.compress(rows["outcome"] <= 0)
