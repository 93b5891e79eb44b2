"""Applying new reports, voids and approvals to the rankings that are in memory."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from laurels.index import tuning
from laurels.index.memory.ranking import Ranking
from laurels.ledger import events
from laurels.ledger.interface import LogEntry
from laurels.rules.amendments import amendment
from laurels.rules.records import EARLIEST, HELD, ROW_BITS, Records
from laurels.rules.times import MINUTE
from laurels.store.history.carried_rows import Outdated
from laurels.store.rankings.effects import Watches
from laurels.store.rankings.replay import Replay
from laurels.store.state.board import Board, Correction

if TYPE_CHECKING:
    from laurels.store.state.state import State


def apply_reports(state: "State", by_board: dict[int, list[LogEntry]], watches: Watches) -> None:
    if not by_board:
        return
    for number, entries in by_board.items():
        board = state.catalog.boards[number]
        if len(reports := state.history.read(board, entries)):
            state.receipts.add(number, reports["player"], reports["id_hash"], reports["address"])
            state.recent_reports.add(board, reports, entries[-1].position)
            if watch := watches.get(entries[0].position - 1):
                loaded = {period: each for period in watch.periods if (each := board.rankings.get(period))}
                watch.effects |= watch.trace(state.players, loaded, reports, partial(_count, state, board))
            else:
                _count(state, board, reports)
            state.unsaved += len(reports)
    minutes, stamp = state.catalog.minutes, state.catalog.stamp
    if not minutes or stamp - minutes[-1][0] >= MINUTE:
        minutes[:] = [*minutes[-61:], (stamp, max(each[-1].position for each in by_board.values()))]


def review(state: "State", event: events.Reviewed, position: int) -> None:
    board, replays = state.catalog.boards[event.board], []
    if event.held:  # It did not count while it was void either, so no ranking changes.
        with state.lock:
            del board.verdicts[event.address]
            board.corrections.append(Correction(position, event.player, event.day))
            board.held = dict(sorted((board.held | {event.address: event.player}).items()))
        return
    try:
        report = state.history.at(board, np.array([event.address])) if board.rankings else None
    except Outdated:
        report = None
    with state.lock:
        if not event.void:
            board.voided_approvals.discard(event.address)
        elif board.verdicts.get(event.address) is False:
            board.voided_approvals.add(event.address)
        board.verdicts[event.address] = event.void
        board.corrections.append(Correction(position, event.player, event.day))
        board.held.pop(event.address, None)
        for period, ranking in board.rankings.items():
            if board.compaction.is_frozen(period):
                continue
            if report is not None and len(report) and not len(board.admitted(period, report)):
                continue
            if not _amend(ranking, report, void=event.void):
                replays.append(Replay(state.history, board, period, ranking, {event.player}))
    finish_replays(state, replays, position << ROW_BITS)


def _count(state: "State", board: Board, reports: Records) -> None:
    for start in range(0, len(reports), tuning.STEP):
        some, replays = reports[start : start + tuning.STEP], []
        with state.lock:
            added = board.day_index.add(some)
            state.catalog.stamp = max(state.catalog.stamp, board.day_index.received)
            if added.flags & HELD:
                held = some[some["flags"] & HELD != 0]
                board.held.update(zip(held["address"].tolist(), held["player"].tolist(), strict=True))
            for period, ranking in board.rankings.items():
                if period.first_day <= added.last_day and added.first_day <= period.last_day:
                    replays.append(replay := Replay(state.history, board, period, ranking))
                    replay.add(some)
        finish_replays(state, replays, added.last_address)


def finish_replays(state: "State", replays: list[Replay], last_address: int) -> None:
    try:
        for replay in replays:
            replay.finish(last_address, state.lock)
    except Outdated:
        state.discard_rankings()


def _amend(ranking: Ranking, report: Records | None, *, void: bool) -> bool:
    """Applies a void or an approval incrementally. Returns False if the player must be recomputed instead."""
    if report is None or not len(report):
        return False
    member = ranking.members.find(report["player"].copy()).item()
    if (reports := amendment(ranking.fold, ranking.standings, member, report, void=void)) is None:
        return False
    ranking.add(reports, EARLIEST)
    return True
