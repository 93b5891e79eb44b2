"""Working out what must outlast an erasure, so that the player's entries in finished periods do not move."""

import re
from collections import defaultdict

import numpy as np

from laurels.ledger import events
from laurels.rules.carried_rows import scores_among
from laurels.rules.periods import Period
from laurels.rules.records import NONE, Records
from laurels.store.finished_periods import Played, played_by
from laurels.store.rankings.build import Build
from laurels.store.state.board import Board
from laurels.store.state.state import State

# A period this small is checked for exact ties even if the server gave the player's reports their times.
_SMALL_PERIOD_ROWS = 4096
_MILLISECOND = 1000
_DISTINCTIVE_LENGTH = 6


class ErasedEntries:
    """Finding a place in a tie may build a ranking. So call `find` before the transaction, then in it."""

    def __init__(self) -> None:
        self._player = NONE
        self._known_places: dict[tuple[State, int, int, Period, int], int] = {}
        self.attributes: dict[str, list[tuple[int, str]]] = {}
        """The values that put the entries in their teams, each with the time that it took effect."""
        self.weighted_boards: set[int] = set()
        """The boards that work the entries' scores out from their metrics."""
        self.tie_places: list[events.TiePlace] = []

    def find(self, state: State, player: int, now: int) -> None:
        self._player = player
        self.weighted_boards, self.tie_places, ends = set(), [], defaultdict[str, set[int]](set)
        for played in played_by(state, self._player, now):
            board = played.board
            if periods := [each for each in played.periods if not self._is_left_out(state, board, each)]:
                for attribute in board.ranked_attributes & state.players.attributes.keys():
                    ends[attribute].update(period.ends for period in periods)
                for attribute in state.players.attributes.keys() & board.rules.teams:
                    ends[attribute].update(self._after_each_report(state, played, periods))
                self.weighted_boards |= {board.number} if board.rules.weights else set()
            for period in periods:
                if _may_tie(state, played, period) and (place := self._place(state, board, period)):
                    self.tie_places.append(events.TiePlace(board.number, period.window, period.name, place))
        with state.lock:
            found = {
                attribute: self._values(state, attribute, sorted(each)) for attribute, each in ends.items()
            }
        self.attributes = {attribute: values for attribute, values in found.items() if values}

    def _after_each_report(self, state: State, played: Played, periods: list[Period]) -> list[int]:
        """With `teams`, each report or carried row needs the value at its own time."""
        alone, last = np.array([self._player]), max(period.ends for period in periods)
        chunks = (chunk for each in periods for chunk in state.history.carried(played.board, each, alone))
        found = [played.reports, *(scores_among(chunk.rows) for chunk in chunks)]
        return [at + 1 for rows in found for at in rows["at"].tolist() if at < last]

    def _values(self, state: State, name: str, ends: list[int]) -> list[tuple[int, str]]:
        """A team that is named after the player, and never had another, gets a new name."""
        players, alone = state.players, np.array([self._player])
        attribute, changes, last = players.attributes[name], [], NONE
        own_words = state.directory.ids(alone) + state.directory.names(alone)
        for end in ends:
            if (value := attribute.before(alone, end).item()) != last:
                text, last = "" if value == NONE else attribute.values.texts(np.array([value]))[0], value
                if _mentions(text, own_words) and attribute.is_only_theirs(self._player, value):
                    text = f"erased-{self._player}"
                changes.append((end - 1, text))
        return changes

    def _is_left_out(self, state: State, board: Board, period: Period) -> bool:
        return bool(state.players.are_left_out(np.array([self._player]), board.finish_time(period.ends))[0])

    def _place(self, state: State, board: Board, period: Period) -> int:
        with state.lock:
            if (ranking := board.rankings.get(period)) and ranking.can_list_changes:
                ranking.follow_players()
                return ranking.place_in_tie(self._player)
            key = state, self._player, board.number, period, board.finality.revisions.of(period)
        if key not in self._known_places:
            build = Build(state, board, period)
            build.advance(state.mark.position)
            self._known_places[key] = build.ranking.place_in_tie(self._player)
        return self._known_places[key]


def _mentions(text: str, words: list[str]) -> bool:
    """A short id counts only as a whole word, since `r` does not make `red` personal."""
    patterns = (
        re.escape(word) if len(word) >= _DISTINCTIVE_LENGTH else rf"(?<![^\W_]){re.escape(word)}(?![^\W_])"
        for word in filter(None, words)
    )
    return any(re.search(pattern, text, re.IGNORECASE) for pattern in patterns)


def _may_tie(state: State, played: Played, period: Period) -> bool:
    """An exact tie needs equal times, and the server gives no two reports the same one."""
    with state.lock:
        if period in played.board.compaction.by_period or played.board.rows_in(period) <= _SMALL_PERIOD_ROWS:
            return True
    days = played.reports["day"]
    own: Records = played.reports[(period.first_day <= days) & (days <= period.last_day)]
    return bool(((own["at"] != own["received"]) | (own["at"] % _MILLISECOND == 0)).any())
