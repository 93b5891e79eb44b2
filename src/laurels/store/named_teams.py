"""Crediting a report that is dated in the past to the team that it names.

A report counts for the team that its player was in at its `at`, but its `attrs` take effect on arrival. So
the team is also set for the one microsecond of `at`. Setting it from `at` onwards would let a player take
all their later reports along to a new team.
"""

import numpy as np

from laurels.ledger import events
from laurels.rules.records import NONE, Numbers
from laurels.store.finished_periods import played_by
from laurels.store.state.state import State


class NamedTeams:
    """Those of one transaction."""

    def __init__(self, state: State, now: int) -> None:
        self._state, self._now = state, now
        self._pending: dict[tuple[str, int, int], str] = {}  # by attribute, player and instant

    def event_for(
        self, game: str, attribute: str, players: Numbers, times: Numbers, teams: list[str]
    ) -> events.Attributed | None:
        """None if each report already counts for its team, or must not."""
        if not len(rows := np.flatnonzero(times + 1 < self._now)):
            return None
        players, times, pending = players[rows], times[rows], self._pending
        stored = (self._stored(attribute, players, each) for each in (times, times + 1))
        event = events.Attributed(attribute, [], [], [], False, game, False)
        columns = rows.tolist(), players.tolist(), times.tolist(), *stored
        for row, player, at, then, after in zip(*columns, strict=True):
            is_elsewhere = teams[row] != pending.get((attribute, player, at), then)
            if is_elsewhere and not self._may_change_a_result(attribute, player, at):
                pending[attribute, player, at] = teams[row]
                event.players += [player, player]
                event.since += [at, at + 1]
                event.values += [teams[row], pending.get((attribute, player, at + 1), after)]
        return event if event.players else None

    def _stored(self, attribute: str, players: Numbers, times: Numbers) -> list[str]:
        values = self._state.players.values_at(attribute, players, times)
        known = values[values != NONE]
        texts = iter(self._state.directory.segment_names(attribute, known) if len(known) else ())
        return ["" if value == NONE else next(texts) for value in values.tolist()]

    def _may_change_a_result(self, attribute: str, player: int, at: int) -> bool:
        """A finished period may have another report at that instant, or may end with it."""
        return player < self._state.directory.count and any(
            period.ends > at if attribute in played.board.rules.teams else period.ends == at + 1
            for played in played_by(self._state, player, self._now)
            for period in played.periods
        )
