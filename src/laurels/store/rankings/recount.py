"""Changing a board's rules.

Any recount is done on a copy, while the board still serves reads under its old rules.

With a shared ledger, every server must recount. The server that received the request first logs a Recounting
event, so that the others can start at the same time. When the new rules are committed, each server has only
the last few entries left to replay.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from laurels.api.boards import Rules
from laurels.api.errors import Error
from laurels.index import tuning
from laurels.ledger import events
from laurels.rules.changes import adds_up, alters_results
from laurels.rules.periods import Period
from laurels.rules.records import LATEST
from laurels.rules.times import HOUR
from laurels.store.finished_periods import name_ranges
from laurels.store.history.carried_rows import Outdated
from laurels.store.history.sums import SAFE_SIZE, add_all, carried_sums
from laurels.store.leagues.moving import log_due_moves
from laurels.store.rankings.build import Build
from laurels.store.replica import Replica
from laurels.store.state.board import Board
from laurels.store.transaction import Transaction


class Recount:
    """A copy of a board that is being recomputed under new rules. Thread-safe."""

    def __init__(self, replica: Replica, board: Board, rules: Rules) -> None:
        self._state = replica.state
        self.old = board
        self.board = board.successor(rules, LATEST)
        """The board under the new rules, as far as it has been counted."""
        self._recounts = self.board.day_index is not board.day_index
        self._position = 0
        self._lock = threading.RLock()
        self._in_use = self._failed = False
        periods = replica.rankings.periods_to_prebuild(self.board, replica.now()) if board.is_busy else []
        self._periods = [period for period in periods if period not in self.board.rankings]
        self._builds: dict[Period, Build] = {}
        self.is_long = board.is_busy and (self._recounts or bool(self._periods))

    def is_for(self, board: Board, rules: Rules) -> bool:
        return board is self.old and rules == self.board.rules

    def advance(self, through: int) -> None:
        self._advance(min(through, self._state.mark.position))

    def check_sums(self) -> None:
        if self._recounts and self.board.day_index.size > SAFE_SIZE:
            # Reading the rows also checks that each score fits.
            sums = carried_sums(self._state.history, self.board)
            if adds_up(self.board.rules):
                for reports in self._state.history.scan(self.board, 0, self._position):
                    add_all(sums, reports)

    def finish(self, board: Board, rules: Rules, through: int) -> Board | None:
        """Returns the recounted board.

        Returns None if this recount failed, or was for another board or rules.
        """
        with self._lock:
            if not self.is_for(board, rules) or self._failed:
                return None
            self._advance(through)
            self._in_use = True
        self.board.rankings.clear()  # Inherited rankings may have been evicted since, and be stale.
        self.board.rankings.update({period: build.ranking for period, build in self._builds.items()})
        return self.board

    def _advance(self, through: int) -> None:
        with self._lock:
            if self._failed:
                raise Error("unavailable", "The recount failed part of the way through. Try again.", 1)
            if self._in_use or through <= self._position:
                return
            self._failed = True  # Stays True if anything below raises.
            if self._recounts:
                self._state.index_days(self.board, self._position, through)
            for period in self._periods:
                if period not in self._builds:
                    self._builds[period] = Build(self._state, self.board, period)
                self._builds[period].advance(through)
            self._position, self._failed = through, False


def change_rules(
    replica: Replica,
    board: Board,
    rules: Rules,
    in_commit: Callable[[Transaction], None],
    rewrites_tiers: bool,
) -> bool:
    """Recounts if necessary, and commits the rules. Returns False, with no change, if `board` is stale."""
    if alters_results(board.rules, rules, reweighed=bool(board.reweighed)):
        log_due_moves(replica, board.number)  # Otherwise its commit would log them all, and block writers.
    state = replica.state
    if state.catalog.boards.get(board.number) is not board:
        return False
    recount = Recount(replica, board, rules)
    shared_periods = replica.rankings.periods_to_prefill(recount)
    try:
        with replica.write_lock:
            state.recounts[board.number] = recount
            if tells_others := replica.ledger.shared and (recount.is_long or bool(shared_periods)):
                with replica.transaction() as transaction:
                    transaction.add(events.Recounting(board.number, rules, transaction.now))
        began = time.monotonic()
        recount.advance(state.mark.position)
        # Give the other servers time: they start up to one housekeeping round later, and may be slower.
        if tells_others and recount.is_long:
            time.sleep(tuning.RECOUNT_LEAD_SECONDS + (time.monotonic() - began) / 4)
        replica.rankings.prefill(recount, shared_periods)
        with replica.caught_up(recount.advance), replica.transaction() as transaction:
            if transaction.board_numbered(board.number) is not board:
                return False
            recount.advance(state.mark.position)
            in_commit(transaction)
            recount.check_sums()
            transaction.note_finished(board)
            state.recounts[board.number] = recount
            staged = board.number in state.catalog.staged
            cutoff, since = board.cutoff_at(transaction.now), transaction.rules_time
            has_reports = board.day_index.reports > 0
            transaction.add(
                events.RulesSet(
                    board.number, board.name, rules, cutoff, staged, since, rewrites_tiers, has_reports
                )
            )
            if not staged and (ranges := _revised_ranges(board, recount.board, cutoff, rewrites_tiers)):
                transaction.note_rewritten(board, recount.board, ranges)
    except Outdated:  # It was deleted or compacted meanwhile.
        return False
    finally:
        if state.recounts.get(board.number) is recount:
            state.recounts.pop(board.number, None)
    return True


def _revised_ranges(old: Board, new: Board, cutoff: int, rewrites_tiers: bool) -> list[events.NameRange]:
    """The finished periods that new rules alter. So do those that go, since they may come back changed."""
    if not old.day_index.reports:
        return []
    ranges = name_ranges(old, None, cutoff)
    if rewrites_tiers or alters_results(old.rules, new.rules, reweighed=bool(old.reweighed)):
        return ranges
    moved = {season.name for season in old.calendar.seasons if season not in new.calendar.seasons}
    return [
        each
        for each in ranges
        if each.window not in new.rules.windows or (each.window == "season" and each.start in moved)
    ]


def recount_for_others(replica: Replica) -> None:
    """Advances this server's recounts for the rule changes that other servers have announced."""
    state = replica.state
    for number, proposal in list(state.proposals.items()):
        with replica.write_lock:
            board, recount = state.catalog.boards.get(number), state.recounts.get(number)
            if state.proposals.get(number) is not proposal:
                continue
            if board is None or replica.now() - proposal.began > HOUR:  # The proposer gave up or crashed.
                del state.proposals[number]
                state.recounts.pop(number, None)
                continue
            if not (recount and recount.is_for(board, proposal.rules)):
                recount = state.recounts[number] = Recount(replica, board, proposal.rules)
        with suppress(Error):  # The server that received the request reports any error.
            recount.advance(state.mark.position)
