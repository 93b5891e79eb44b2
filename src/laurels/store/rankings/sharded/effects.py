"""The effects of a commit's reports on a ranking in shards, worked out from a snapshot before the commit."""

from bisect import bisect_left

import numpy as np

from laurels.index.valkey.records import WHOLE, key_start, ranking_of
from laurels.index.valkey.scope import ShardedRanking
from laurels.rules.periods import Period
from laurels.rules.records import Records, each_once, joined
from laurels.store.rankings.effects import Key, Watch
from laurels.store.rankings.replay import Replay, fold_now, last_address_at
from laurels.store.rankings.sharded.steps import Step, next_step
from laurels.store.state.state import State


def trace_from(state: State, watch: Watch, period: Period, pin: ShardedRanking) -> None:
    """Does nothing if the snapshot is too late or too early. Raises MustWait if the shards have lost it.

    The players who have changed since the snapshot are folded here, and the shards count everyone else.
    """
    board, pinned, step = watch.board, pin.pinned, Step(watch.after, joined([]))
    if pin.position < watch.after:
        step = next_step(state, board, period, pin.fold, pin.position, watch.after, has_events=True)
    if not pin.position <= step.through == watch.after:
        return
    reports: Records = joined(list(state.history.scan(board, watch.after, watch.through)))[: watch.count]
    friends = np.array([friend for listed in watch.friends.values() for friend in listed], np.int64)
    players = each_once(np.concatenate([step.players(), reports["player"], friends]))
    found = pinned.records(players.tolist(), pinned.shards.shards_of(players).tolist())
    pinned.remember(players.tolist(), found)  # The step that writes this commit to the shards reads them too.
    records = list(filter(None, found))
    scratch = ranking_of(state.players, pin.fold, records)
    replay = Replay(state.history, board, period, scratch, step.reviewed)
    if len(step.reports):
        replay.add(step.reports)
    replay.finish(last_address_at(watch.after))
    scratch.arrange()
    fold = fold_now(state.history, board, period, scratch)
    effects = watch.trace(state.players, {period: scratch}, reports, fold)[period]
    bounds = {row: _bound(effect.key) for row, effect in effects.items() if effect.rank}
    counts = pinned.counts([WHOLE + bound for bound in bounds.values()]).values() if bounds else [()]
    folded_here = sorted(record.key for record in records if record.is_ranked)
    for (row, bound), by_shard in zip(bounds.items(), zip(*counts, strict=True), strict=True):
        others = sum(by_shard) - bisect_left(folded_here, bound)
        effects[row].rank += others
    watch.effects[period] = effects


def _bound(key: Key) -> bytes:
    return b"".join(key_start(part) if isinstance(part, int) else bytes(part) for part in key)
