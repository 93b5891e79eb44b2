"""Reading a league: seats, divisions, and the standings of its groups."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from laurels.api.boards import League
from laurels.index import tuning
from laurels.index.interface import MustWait
from laurels.index.seats import Seats
from laurels.rules.moves import NO_MOVE, division_in
from laurels.rules.periods import Period
from laurels.rules.records import LATEST, NONE, Bytes, Numbers
from laurels.rules.slices import in_steps
from laurels.store.leagues.groups import Groups, all_stay, divisions_of
from laurels.store.leagues.ladder import Ladder, Round
from laurels.store.leagues.rounds import has_ended, period_of, reload_seats, round_key, waiting_is_over
from laurels.store.reader import Reader
from laurels.store.state.board import Board
from laurels.store.view import View

# For its finish to be logged, and for its ranking to load.
_WAITS_FOR_A_ROUND = 2


def steps_of(rules: League, groups: Numbers) -> Iterator[Numbers]:
    return in_steps(groups, max(1, tuning.LEAGUE_STEP // rules.size))


class LeagueView:
    """A board's league, for use inside `Store.read`. Making one, and every method, may raise MustWait."""

    def __init__(self, reader: Reader, board: Board) -> None:
        self._reader, self._state, self._board = reader, reader._state, board
        self._ladder = ladder = self._state.ladders.get(board.number) or Ladder()
        replica = reader._replica
        if ladder.outline.waiting and replica.writable and waiting_is_over(board, ladder, reader.now):
            raise MustWait(partial(replica.finish_periods_if_writable, board))  # Any commit seats them first.

    @property
    def has_seats(self) -> bool:
        return bool(self._ladder.members.count or self._ladder.outline.waiting)

    def round(self, period: Period) -> tuple[Round, Seats] | None:
        """None if nobody has a seat in the period."""
        ladder, key = self._ladder, round_key(period)
        with self._state.lock:
            round, seats = ladder.outline.rounds.get(key), ladder.seats.get(key) or ladder.reloaded.get(key)
        if round is None:
            return None
        if seats is None:
            raise MustWait(partial(reload_seats, self._state, self._board, ladder, round))
        return round, seats

    def rules(self, period: Period) -> League | None:
        """None if the period has no league."""
        round = self._ladder.outline.rounds.get(round_key(period))
        return round.rules if round else self._board.league_in(period)

    def group_count(self, period: Period) -> int:
        return found[1].groups if (found := self.round(period)) else 0

    def group_of_each(self, seats: Seats, players: list[int]) -> list[int]:
        """As `groups_of`, but quicker for a few players."""
        with self._state.lock:
            return list(map(seats.group_of, players))

    def groups_of(self, period: Period, players: Numbers) -> Numbers:
        """The number of each player's group, or NONE."""
        if (found := self.round(period)) is None:
            return np.full(len(players), NONE)
        with self._state.lock:
            return found[1].groups_of(found[1].members.find(players))

    def standings(self, period: Period, numbers: Numbers) -> Groups:
        """Some groups as they stand now, revisions included. Take `numbers` from `steps_of`."""
        found = self.round(period)
        assert found
        with View(self._reader, self._board, period) as view:
            return Groups.read(view.scope, found[0].rules, found[1], numbers)

    def each_step(self, like: View, numbers: Numbers) -> Iterator[Groups]:
        """These groups, some at a time, from the ranking that `like` reads, which a freeze may affect."""
        if len(numbers) and (found := self.round(like.period)):
            for some in steps_of(found[0].rules, numbers):
                with like.whole() as view:
                    groups = Groups.read(view.scope, found[0].rules, found[1], some)
                yield groups

    def moves(self, view: View, seats: Seats, groups: Groups) -> Bytes:
        """Each seat's move, in groups that were read through `view`. An open period's may still change."""
        if view.revision is not None and view.through != LATEST and view.through > self._reader.position:
            self._reader._replica.catch_up()  # The shards may hold a revision, and its commit the moves.
        moves = groups.moves(self._board)
        if seats.unmoved == seats.groups:
            return moves
        with self._state.lock:
            logged = seats.moves_in(groups.numbers)
        return np.where(logged == NO_MOVE, moves, logged)

    def final_moves(self, round: Round, seats: Seats, numbers: Numbers) -> Bytes:
        """The moves of some groups of a round that has ended."""
        if (period := period_of(self._board, round.key)) is None:
            return all_stay(seats, numbers)
        self._reader.require_finish_logged(self._board, period, self._reader.now)
        moves = []
        for some in steps_of(round.rules, numbers):
            with View(self._reader, self._board, period) as view:
                groups = Groups.read(view.scope, round.rules, seats, some)
            moves.append(self.moves(view, seats, groups))
        return np.concatenate(moves)

    def next_divisions(self, rules: League, players: Numbers) -> Numbers:
        """The division that each player would be seated in now, as a place in `rules.divisions`."""
        is_over = partial(has_ended, self._board, now=self._reader.now)
        return divisions_of(self._state, self._ladder, rules, players, is_over, self._moves_once_loaded)

    def _moves_once_loaded(self, round: Round, seats: Seats, numbers: Numbers) -> Bytes:
        """Waits here, since the cache may not hold the rankings of several rounds at once.

        If the whole read began again, loading each would evict another, for ever.
        """
        for _ in range(0 if self._reader._quick else _WAITS_FOR_A_ROUND):
            try:
                return self.final_moves(round, seats, numbers)
            except MustWait as wait:
                if not wait.until:
                    raise
                wait.until()
        return self.final_moves(round, seats, numbers)

    def divisions(
        self, rules: League, period: Period | None, players: Numbers, *, as_public: bool
    ) -> Numbers:
        """The division of each player's seat in the period, or else their `next_divisions`.

        Under a freeze the public sees no move that came after it. So it gets the first seat since then.
        """
        periods, freeze = [period] if period else [], self._board.freeze_time
        if as_public and freeze <= self._reader.now:
            rounds = (period_of(self._board, key) for key in list(self._ladder.outline.rounds))
            periods = [each for each in periods if each.ends <= freeze]
            periods += [each for each in rounds if each and each.ends > freeze]
        divisions, unseated = np.zeros(len(players), np.int64), np.arange(len(players))
        for each in periods:
            if found := self.round(each):
                groups, names = self.groups_of(each, players[unseated]), found[0].rules.divisions
                places = np.array([division_in(rules, name, place) for place, name in enumerate(names)])
                divisions[unseated[groups != NONE]] = places[found[1].divisions[groups[groups != NONE]]]
                unseated = unseated[groups == NONE]
        if len(unseated):
            divisions[unseated] = self.next_divisions(rules, players[unseated])
        return divisions
