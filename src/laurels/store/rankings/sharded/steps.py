"""Computing how a range of the log changes the standings of one period."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from laurels.index import tuning
from laurels.index.memory.ranking import Ranking
from laurels.index.valkey.records import Record, records_of
from laurels.ledger import events
from laurels.ledger.interface import EVENTS
from laurels.rules import fold as folding
from laurels.rules.periods import Period
from laurels.rules.records import NONE, ROW_BITS, Numbers, Records, each_once, joined
from laurels.rules.segments import attributes_of
from laurels.rules.values import Fold
from laurels.store.rankings.replay import Replay, last_address_at
from laurels.store.state.board import Board
from laurels.store.state.state import State


@dataclass
class Step:
    """The changes in one range of the log, which ends at the position `through`."""

    through: int
    reports: Records  # those that count in the period
    reviewed: set[int] = field(default_factory=set)  # players to recompute, as after a void
    changed: set[int] = field(default_factory=set)  # players whose flags or attributes were set
    erases: bool = False
    reads_ledger: bool = False  # whether it needed more than what this server has applied

    def players(self) -> Numbers:
        others = np.array([*self.reviewed, *self.changed], np.int64)
        return each_once(np.concatenate([self.reports["player"], others]))

    def keep_only(self, players: Numbers) -> None:
        self.reports = self.reports.take(np.flatnonzero(np.isin(self.reports["player"], players)))
        self.reviewed.intersection_update(players.tolist())


def next_step(
    state: State, board: Board, period: Period, fold: Fold, after: int, through: int, *, has_events: bool
) -> Step:
    """Reads the next step.

    It may end before `through`, so that its script does not block a shard for long.
    """
    with state.lock:
        spans = board.spans(period, after, through)
    pages, count = [], 0
    recent = state.recent_reports.between(board, after, through) if spans else None
    scanned = chain.from_iterable(state.history.scan(board, *span) for span in spans)
    for page in scanned if recent is None else [recent]:
        rows, players = np.empty((2, len(page)), np.int64)
        pages.append(page.take(rows[: folding.choose(fold, page, rows, players)[0]]))
        if (count := count + len(pages[-1])) >= tuning.SHARD_STEP:
            through = pages[-1]["address"].item(tuning.SHARD_STEP - count - 1) >> ROW_BITS
            break
    step = Step(through, joined(pages), reads_ledger=has_events or (recent is None and bool(spans)))
    attributes = {each for segment in board.rules.segments for each in attributes_of(segment)}
    for position, event in _events(state, after, through) if has_events else ():
        match event:
            case events.Reviewed(number, _, player) if number == board.number:
                step.reviewed.add(player)
            case events.MemberLeft(number, player) | events.Disqualified(number, player):
                step.reviewed.update([player] if number == board.number else [])
            case events.Attributed(attribute, changed) if attribute in attributes:
                step.changed.update(changed)
            case events.PlayerSet(player) | events.Erased(player):
                step.changed.add(player)
                step.erases |= isinstance(event, events.Erased)
        if len(step.reviewed) + len(step.changed) >= tuning.SHARD_STEP:
            step.through = position
            break
    step.reports = step.reports[: (step.reports["address"] >> ROW_BITS).searchsorted(step.through, "right")]
    return step


def replay_into(
    scratch: Ranking, state: State, board: Board, period: Period, step: Step, reports: Records, through: int
) -> None:
    """Adds some of the step's reports, which end at the position `through`."""
    if len(reports) or step.reviewed:
        replay = Replay(state.history, board, period, scratch, step.reviewed)
        replay.add(reports)
        replay.finish(last_address_at(through))


def records_in(scratch: Ranking, state: State, board: Board, players: Numbers) -> list[Record | None]:
    is_member = scratch.members.find(players) != NONE
    records = iter(records_of(state.players, scratch, board.rules.segments, players[is_member]))
    return [next(records) if each else None for each in is_member.tolist()]


def _events(state: State, after: int, through: int) -> Iterator[tuple[int, events.Event]]:
    for entries in state.ledger.entries(after, through, EVENTS):
        for entry in entries:
            yield entry.position, events.decode(entry.body)
