"""Applying the events that make, change and delete boards."""

from bisect import bisect_left
from typing import TYPE_CHECKING

from laurels.ledger import events
from laurels.rules.changes import CALENDAR_RULES, changed_rules
from laurels.rules.records import EARLIEST
from laurels.store.state.board import Board, LeagueTerms
from laurels.store.state.catalog import Catalog
from laurels.store.state.finality import Terms

if TYPE_CHECKING:
    from laurels.store.state.state import State


def set_rules(state: "State", event: events.RulesSet, position: int) -> None:
    catalog = state.catalog
    if (old := catalog.boards.get(event.board)) is None:
        board = Board(event.board, event.name, event.rules, event.cutoff, announced=event.cutoff)
        catalog.boards_made = event.board
    else:
        board = old.successor(event.rules, position)
        board.cutoff = event.cutoff
        if old.compacting or board.compaction is not old.compaction:
            catalog.garbage_at = position
        state.proposals.pop(event.board, None)
        prepared = state.recounts.pop(event.board, None)
        if ready := prepared and prepared.finish(old, event.rules, position - 1):
            board.day_index = ready.day_index
            board.rankings.update(ready.rankings)
        elif board.day_index is not old.day_index:
            state.index_days(board, 0, position)
        # Log no Finished events for a new window's past periods. The old rules' were logged in this commit.
        board.announced = max(board.announced, event.cutoff)
    with state.lock:
        if event.staged:
            catalog.staged.add(event.board)
        elif old is None:
            _inherit_revisions(catalog, board)
        _keep_terms(old, board, event)
        _date_league(old, board, event)
        _note_finished(catalog, board)
        state.put_board(board)


def _keep_terms(old: Board | None, board: Board, event: events.RulesSet) -> None:
    """Remembers the grace, tiers and segments of the periods that finished under the old rules."""
    finality = board.finality
    if old is None:
        finality.since = finality.calendar_since = event.time
        return
    changed = changed_rules(old.rules, board.rules)
    if old.grace != board.grace or ("tiers" in changed and not event.rewrites_tiers):
        finality.past.append(Terms(event.cutoff, finality.since, old.grace, old.rules.tiers))
    if "entry" in changed:
        board.roster.entry_changes.append(max(event.time, event.cutoff))
    if old.grace != board.grace:
        finality.since = event.time
    for terms in finality.past if event.rewrites_tiers else ():
        terms.tiers = board.rules.tiers
    if changed & {*CALENDAR_RULES, "windows", "seasons"}:
        finality.calendar_since = event.time
    finality.former_segments = sorted(
        {*finality.former_segments, *old.rules.segments} - {*board.rules.segments}
    )
    for period, ranking in board.rankings.items():
        ranking.set_finish_time(board.finish_time(period.ends))


def _date_league(old: Board | None, board: Board, event: events.RulesSet) -> None:
    """A change applies to the periods that begin later; or to all, if the board has never had a report."""
    league, window = board.rules.league, board.rules.windows[0]
    if not (old and event.has_reports):
        board.league_terms = [LeagueTerms(EARLIEST, window, league)] if league else []
    elif league != old.rules.league:
        board.league_terms = [*board.league_terms, LeagueTerms(event.time + 1, window, league)]


def _note_finished(catalog: Catalog, board: Board) -> None:
    """Later changes to players must be dated after the board's finished periods, whatever the clock says."""
    catalog.attributes_since = max(catalog.attributes_since, board.announced)
    catalog.privacy_since = max(
        catalog.privacy_since, board.finality.since, board.finish_time(board.announced)
    )


def _inherit_revisions(catalog: Catalog, board: Board) -> None:
    board.finality.revisions = catalog.former_revisions.pop(board.name, board.finality.revisions)


def propose_rules(state: "State", event: events.Recounting, position: int) -> None:
    state.proposals[event.board] = event


def publish(state: "State", event: events.Published, position: int) -> None:
    board = state.catalog.boards[event.board]
    with state.lock:
        state.catalog.stamp = max(state.catalog.stamp, event.stamp)
        state.catalog.staged.discard(board.number)
        if replaced := state.named.get(board.name):
            board.roster.take_members_of(replaced.roster)
            state.catalog.replaced_by[replaced.number] = board.number
            _remove(state, replaced.number)
        _inherit_revisions(state.catalog, board)
        state.put_board(board)


def drop(state: "State", event: events.Dropped, position: int) -> None:
    with state.lock:
        state.catalog.stamp = max(state.catalog.stamp, event.stamp)
        if event.board not in state.catalog.staged:
            name = state.catalog.boards[event.board].name
            del state.named[name], state.names[bisect_left(state.names, name)]
        _remove(state, event.board)


def forget(state: "State", event: events.Purged, position: int) -> None:
    state.catalog.dropped.discard(event.board)


def finish_periods(state: "State", event: events.Finished, position: int) -> None:
    board = state.catalog.boards[event.board]
    with state.lock:
        board.announced, board.cutoff = event.through, max(board.cutoff, event.through)
        _note_finished(state.catalog, board)


def revise(state: "State", event: events.Revised, position: int) -> None:
    with state.lock:
        state.catalog.boards[event.board].finality.revisions.add(event)


def _remove(state: "State", number: int) -> None:
    board = state.catalog.boards.pop(number)
    if board.finality.revisions:
        state.catalog.former_revisions[board.name] = board.finality.revisions
    state.catalog.staged.discard(number)
    state.catalog.dropped.add(number)
    state.put_ladder(number, None)
    state.holds_dropped = True
