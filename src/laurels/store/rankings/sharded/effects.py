"""The effects of commits on a ranking in shards, worked out from a snapshot before them.

The players who have changed since the snapshot are folded in a scratch ranking. The shards count the others.
"""

from bisect import bisect_left

import numpy as np

from laurels.index.memory.ranking import NOBODY, Ranking
from laurels.index.valkey.pinned import Cut
from laurels.index.valkey.records import WHOLE, Record, key_end, key_start, ranking_of
from laurels.index.valkey.scope import ShardedRanking
from laurels.rules.periods import Period
from laurels.rules.records import ROW_BITS, Numbers, Records, each_once, joined
from laurels.store.rankings.effects import Effect, Watch
from laurels.store.rankings.replay import fold_now
from laurels.store.rankings.sharded.steps import Step, next_step, replay_into
from laurels.store.state.state import State


class Tracer:
    """Finds the effects of some watches of one board, in log order. Call `fold`, and then `finish`."""

    def __init__(self, state: State, period: Period, watches: list[Watch], *, only_watched: bool) -> None:
        """With `only_watched`, the scratch ranking misses batches' reports, and so is of no later use."""
        self._state, self._period = state, period
        self._reports = {
            each: _reports_of(state, each)[: each.count if only_watched else None] for each in watches
        }
        self._effects: dict[Watch, dict[int, Effect]] = {}
        self.reporters = [reports["player"][: watch.count] for watch, reports in self._reports.items()]

    def others(self, players: Numbers) -> Numbers:
        """Whom the scratch ranking needs besides `players`: friends, and those whose reports do not count."""
        needed = {player for reports in self._reports.values() for player in reports["player"].tolist()}
        needed.update(*(friends for watch in self._reports for friends in watch.friends.values()))
        needed.difference_update(players.tolist())
        return np.array(sorted(needed), np.int64) if needed else NOBODY

    def fold(self, scratch: Ranking, step: Step) -> Records:
        """Folds the step through the last watch. Returns the step's later reports."""
        state, period, done = self._state, self._period, 0
        for watch, reports in self._reports.items():
            ends = [watch.after + 1 << ROW_BITS, watch.through + 1 << ROW_BITS]
            first, last = step.reports["address"].searchsorted(ends)
            replay_into(scratch, state, watch.board, period, step, step.reports[done:first], watch.after)
            if not scratch.orders:
                scratch.arrange()
            fold = fold_now(state.history, watch.board, period, scratch)
            self._effects[watch] = watch.trace(state.players, {period: scratch}, reports, fold)[period]
            done = last
        return step.reports[done:]

    def bounds(self) -> list[bytes]:
        """Where the shards must count, for each effect that has a rank."""
        keys = [effect.key for effect in self._ranked()]
        if not keys or isinstance(keys[0][-1], int):
            return [WHOLE + key_start(*key) for key in keys]
        # Unless ranks are shared it is the player's key, so one count may serve the reply's new rank too.
        players = [key[-1].player for key in keys]
        ids = self._state.players.table.lines(np.array(players)).split(b"\n")
        return [
            WHOLE + key_start(*key[:-1]) + end
            for key, end in zip(keys, map(key_end, ids, players), strict=True)
        ]

    def _ranked(self) -> list[Effect]:
        return [each for effects in self._effects.values() for each in effects.values() if each.rank]

    def finish(self, folded: list[Record], bounds: list[bytes], cuts: list[Cut]) -> None:
        """Gives the watches their effects, from the cuts at `bounds()` in the snapshot."""
        folded_here = sorted(WHOLE + record.key for record in folded if record.is_ranked)
        for effect, bound, cut in zip(self._ranked(), bounds, cuts, strict=True):
            effect.rank += sum(cut) - bisect_left(folded_here, bound)
        for watch, effects in self._effects.items():
            watch.effects.setdefault(self._period, effects)


def trace_from(state: State, watch: Watch, period: Period, pin: ShardedRanking) -> None:
    """Does nothing if the snapshot is too late or too early. Raises MustWait if the shards have lost it."""
    step = Step(watch.after, joined([]))
    if pin.position < watch.after:
        step = next_step(state, watch.board, period, pin.fold, pin.position, watch.after, has_events=True)
    if not pin.position <= step.through == watch.after:
        return
    tracer = Tracer(state, period, [watch], only_watched=True)
    players = each_once(np.concatenate([step.players(), tracer.others(NOBODY)]))
    records = list(filter(None, pin.pinned.records(players)))
    tracer.fold(ranking_of(state.players, pin.fold, records), step)
    tracer.finish(records, bounds := tracer.bounds(), pin.pinned.cuts(bounds))


def _reports_of(state: State, watch: Watch) -> Records:
    span = watch.board, watch.after, watch.through
    recent = state.recent_reports.between(*span)
    return joined(list(state.history.scan(*span))) if recent is None else recent
