"""Everything derived from the log but the rankings' contents, and how each entry changes it.

Writes, restarts, rebuilds and followers all come through `apply`. It never refuses and never reads
the clock: whatever depends on either was decided on the way in, and is in the entry.
"""

import struct
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import numpy as np

from laurels.api.boards import Rules
from laurels.api.errors import Error
from laurels.engine.board import Board, Correction, UnderWay
from laurels.engine.compaction import Outdated
from laurels.engine.facts import Facts
from laurels.engine.history import History
from laurels.engine.imports import jobs
from laurels.engine.rewinding import rewind
from laurels.engine.versions import Versions
from laurels.index import files, tuning
from laurels.index.interface import Readable
from laurels.index.memory.ranking import Ranking
from laurels.index.players import Players
from laurels.index.receipts import Receipts
from laurels.ledger import events
from laurels.ledger.interface import EVENTS, JOINS, REMOVED, Ledger, LogEntry
from laurels.ledger.reports import unpack
from laurels.rules.amendments import amendment
from laurels.rules.periods import Period
from laurels.rules.records import EARLIEST, HELD, ROW_BITS, Mark, Numbers, Records
from laurels.rules.slices import in_steps
from laurels.rules.times import DAY, HOUR, MINUTE

PROFILES = 0
"""The board under which receipts list the entries that hold a player's name or attributes."""

SNAPSHOT = "state.snapshot"
# Replaying an entry costs about as much as replaying this many of the reports in it.
_ENTRY_COST = 10
_PLAYERS_A_JOIN_MARK = 1024
_REFOLDED_AT_ONCE = 256


class Prepared(Protocol):
    """See `Recount`."""

    def is_for(self, board: Board, rules: Rules) -> bool: ...

    def advance(self, through: int) -> None: ...

    def finish(self, board: Board, rules: Rules, through: int) -> Board | None: ...


class State:
    def __init__(self, ledger: Ledger, saved_in: Path, folder: Path) -> None:
        """Starts from what is sound in `saved_in`, and writes to `folder`. Call `catch_up` next."""
        self.ledger = ledger
        self.saved_in = saved_in
        self.folder = folder
        key = struct.unpack("<qq", ledger.secret[:16])
        saved = files.load(saved_in / SNAPSHOT, Facts)
        if saved is None or not ledger.holds(saved[0].mark):
            self.discard_snapshot()
            saved = None
        self.facts = saved[0] if saved else Facts()
        self.players = Players(key, saved and saved[1])
        self.lock = self.players.lock
        self.receipts = Receipts(saved_in / "receipts", folder / "receipts", ledger.holds)
        self.history = History(ledger, self.players, self.receipts, key)
        self.versions = Versions(self.receipts)
        self.named = {
            each.name: each for each in self.facts.boards.values() if each.number not in self.facts.staged
        }
        self.unsaved = 0
        """About how many reports a restart would replay."""
        self.holds_erased = False
        """Whether the snapshot on disk may still name someone who has been erased."""
        self.holds_dropped = True
        """Whether the folder may hold rankings of a board that is gone."""
        self.last_event = 0
        """The position of the last entry applied that was neither reports nor new players."""
        self.proposals: dict[int, events.Recounting] = {}
        """Changes of rules that some server is preparing, by board."""
        self.recounts: dict[int, Prepared] = {}
        """Boards being counted ahead of their RulesSet event, by number."""
        self.sharded: Callable[[State, Board, Period], tuple[Readable, int] | None] | None = None
        """With a sharded index, gives a period's ranking and its position, unless it is kept in memory."""
        for entries in ledger.entries(self.receipts.sorted_through, self.mark.position):
            self._recover_receipts(entries)

    @property
    def mark(self) -> Mark:
        return self.facts.mark

    def board(self, name: str) -> Board:
        try:
            return self.named[name]
        except KeyError:
            raise Error("board_not_found", f"There is no board {name!r:.80}. Make it first.") from None

    def catch_up(self, through: int) -> None:
        for entries in self.ledger.entries(self.mark.position, through):
            self.apply(entries)
            if self.mark.position < through:  # A long replay must not keep every receipt in memory.
                self.receipts.compact()

    def catch_up_to_head(self) -> None:
        head = self.ledger.head()
        self.catch_up(head.position)
        if self.mark != head:
            raise Error("unavailable", "The ledger was put back while it was being read. Try again.", 1)

    def apply(self, entries: list[LogEntry]) -> None:
        """`entries` are the next in the log. Each board's reports are gathered, to be folded together."""
        waiting: dict[int, list[LogEntry]] = defaultdict(list)
        missed, applied = False, []
        for entry in entries:
            if entry.stream > 0:
                waiting[entry.stream].append(entry)
                continue
            if entry.stream == REMOVED:
                missed = True
                continue
            event = events.decode(entry.body)
            if not isinstance(event, events.Joined | events.Named | events.Attributed):
                self._apply_reports(waiting)
            self._apply_event(event, entry.position)
            applied.append(event)
            if entry.stream == EVENTS:
                self.last_event = entry.position
        self._apply_reports(waiting)
        if missed:
            self._miss_reports()
        self.unsaved += _ENTRY_COST * len(entries)
        self.facts.mark = Mark(entries[-1].position, entries[-1].token)
        self.receipts.reached(self.mark)
        self.versions.note(entries, applied)

    def recount(self, board: Board, after: int, through: int) -> None:
        """Bring the tally of a board that is not yet in use up to `through`."""
        for reports in self.history.scan(board, after, through):
            board.tally.add(reports)

    def fold(self, board: Board, ranking: Ranking, reports: Records) -> Numbers:
        """Returns the players to refold."""
        # Two days more than the grace allows for every time zone.
        return ranking.add(reports, (reports["received"].item(0) - board.grace) // DAY - 2)

    def refold_aside(
        self, board: Board, period: Period, ranking: Ranking, players: set[int], through: int
    ) -> None:
        """Make these players' standings afresh, in a ranking that no other thread can see."""
        for some in in_steps(np.array(sorted(players), np.int64), _REFOLDED_AT_ONCE):
            reports = self.history.of_players(board, some, through)
            ranking.refold(some, self.history.with_carried(board, period, some, reports))

    def an_hour_before(self, stamp: int) -> int:
        """A position through which every report was received more than an hour before `stamp`."""
        minutes = self.facts.minutes
        place = bisect_right(minutes, (stamp - HOUR, 0))
        return minutes[place - 1][1] if place else 0

    def joins_around(self, player: int) -> tuple[int, int]:
        """The first player and the position of a Joined event shortly before, or at, this player's."""
        return self.facts.joins[bisect_right(self.facts.joins, (player + 1, 0)) - 1]

    def save(self) -> None:
        """While nothing changes it."""
        files.save(self.saved_in / SNAPSHOT, self.facts, self.players.to_save())

    def discard_snapshot(self) -> None:
        (self.folder / SNAPSHOT).unlink(missing_ok=True)

    def _apply_reports(self, waiting: dict[int, list[LogEntry]]) -> None:
        for number, entries in waiting.items():
            board = self.facts.boards[number]
            if len(reports := self.history.read(board, entries)):
                self.receipts.add(number, reports["player"], reports["id_hash"], reports["address"])
                for some in in_steps(reports, tuning.STEP):
                    self._count(board, some)
                self.unsaved += len(reports)
        if waiting:
            minutes, stamp = self.facts.minutes, self.facts.stamp
            if not minutes or stamp - minutes[-1][0] >= MINUTE:
                minutes[:] = [*minutes[-61:], (stamp, max(each[-1].position for each in waiting.values()))]
            waiting.clear()

    def _count(self, board: Board, reports: Records) -> None:
        stale = []
        with self.lock:
            first_day, last_day = board.tally.add(reports)
            self.facts.stamp = max(self.facts.stamp, board.tally.received)
            if np.count_nonzero(reports["flags"]):
                held = reports[reports["flags"] & HELD != 0]
                board.held.update(zip(held["address"].tolist(), held["player"].tolist(), strict=True))
            for period, ranking in board.rankings.items():
                if period.first_day <= last_day and first_day <= period.last_day:
                    players = self.fold(board, ranking, reports)
                    stale += [(period, players)] if len(players) else []
        for period, players in stale:
            self._refold(board, [period], players, reports["address"].item(-1))

    def _refold(self, board: Board, periods: list[Period], players: Numbers, last_address: int) -> None:
        try:
            reports = self.history.of_players(board, players, last_address >> ROW_BITS)
            reports = reports[reports["address"] <= last_address]
            for period in periods:
                whole = self.history.with_carried(board, period, players, reports)
                with self.lock:
                    if ranking := board.rankings.get(period):
                        ranking.refold(players, whole)
        except Outdated:
            self._miss_reports()

    def _miss_reports(self) -> None:
        """Compaction has overtaken this state. Once it has caught up, it builds its rankings again."""
        with self.lock:
            for board in self.facts.boards.values():
                board.rankings.clear()
            self.recounts.clear()

    def _apply_event(self, event: events.Event, position: int) -> None:
        match event:
            case events.RulesSet():
                self._set_rules(event, position)
            case events.Reviewed():
                self._review(event, position)
            case events.ClockReset():
                rewind(self, event, position)
            case _:
                self._list_profile(event, position)
                with self.lock:
                    self._apply_in_memory(event, position)

    def _apply_in_memory(self, event: events.Event, position: int) -> None:
        facts, players = self.facts, self.players
        jobs.apply(facts.imports, event, position)
        match event:
            case events.Joined(ids):
                if not facts.joins or players.table.count - facts.joins[-1][0] >= _PLAYERS_A_JOIN_MARK:
                    facts.joins.append((players.table.count, position))
                players.table.append(ids)
            case events.Named(numbers, names):
                players.names.set(np.array(numbers), names)
                self.unsaved += len(numbers)
            case events.Attributed(attribute, numbers, since, values):
                players.set_values(attribute, np.array(numbers), np.array(since), values)
                facts.attributes_since = max(facts.attributes_since, *since)
                self.unsaved += len(numbers)
            case events.PlayerSet(player, flags, zone):
                players.set_flags(player, flags)
                players.set_zone(player, zone)
            case events.Erased(player):
                players.erase(player)
                self.holds_erased, facts.last_erasure = True, position
                for board in facts.boards.values():
                    for address in [address for address, held in board.held.items() if held == player]:
                        del board.held[address]
            case events.Recounting(number):
                self.proposals[number] = event
            case events.Published(number, stamp):
                facts.stamp = max(facts.stamp, stamp)
                facts.staged.discard(number)
                if replaced := self.named.get(facts.boards[number].name):
                    self._drop(replaced.number)
                self.named[facts.boards[number].name] = facts.boards[number]
            case events.Dropped(number, stamp):
                facts.stamp = max(facts.stamp, stamp)
                if number not in facts.staged:
                    del self.named[facts.boards[number].name]
                    jobs.cancel_for_board(facts.imports, facts.boards[number].name)
                self._drop(number)
            case events.Purged(number):
                facts.dropped.discard(number)
            case events.Finished(number, through):
                board = facts.boards[number]
                board.announced, board.cutoff = through, max(board.cutoff, through)
            case events.Compacting(number, horizon, began, cutoff):
                board = facts.boards[number]
                facts.litter = position if board.compacting else facts.litter
                board.compacting, board.cutoff = UnderWay(position, horizon, began), max(board.cutoff, cutoff)
            case events.Compacted(number):
                board = facts.boards[number].compacted(event, position)
                facts.boards[number] = self.named[board.name] = board
                facts.litter, facts.stamp = position, max(facts.stamp, event.received)
                # What is saved may now lack reports that cannot be replayed, or be marked by one of them.
                self.unsaved += players.table.count
                for ranking in board.rankings.values():
                    ranking.unsaved += ranking.members.count
            case events.Swept(through):
                facts.swept = max(facts.swept, through)
                for board in facts.boards.values():
                    if board.compaction.position <= through:
                        board.compaction.unswept = []
            case events.ClockAccepted(time):
                facts.stamp = max(facts.stamp, time)
            case events.KeyAdded(key, digest):
                facts.keys[key.id], facts.key_ids[digest] = key, key.id
            case events.KeyRevoked(id):
                del facts.keys[id]
                facts.key_ids = {digest: each for digest, each in facts.key_ids.items() if each != id}

    def _drop(self, number: int) -> None:
        del self.facts.boards[number]
        self.facts.staged.discard(number)
        self.facts.dropped.add(number)
        self.holds_dropped = True

    def _set_rules(self, event: events.RulesSet, position: int) -> None:
        facts = self.facts
        if (old := facts.boards.get(event.board)) is None:
            board = Board(event.board, event.name, event.rules, event.cutoff, announced=event.cutoff)
            facts.boards_made = event.board
        else:
            board = old.successor(event.rules, position)
            board.cutoff = event.cutoff
            if old.compacting or board.compaction is not old.compaction:
                facts.litter = position
            self.proposals.pop(event.board, None)
            prepared = self.recounts.pop(event.board, None)
            if ready := prepared and prepared.finish(old, event.rules, position - 1):
                board.tally = ready.tally
                board.rankings.update(ready.rankings)
            elif board.tally is not old.tally:
                self.recount(board, 0, position)
            # A new window's past is not news. Whatever was due under the old rules came just before.
            board.announced = max(board.announced, event.cutoff)
        with self.lock:
            facts.boards[event.board] = board
            if event.staged:
                facts.staged.add(event.board)
            else:
                self.named[event.name] = board

    def _review(self, event: events.Reviewed, position: int) -> None:
        board, player = self.facts.boards[event.board], np.array([event.player])
        try:
            report = self.history.at(board, np.array([event.address])) if board.rankings else None
        except Outdated:
            report = None
        periods = []
        with self.lock:
            board.verdicts[event.address] = event.void
            board.corrections.append(Correction(position, event.player, event.day))
            board.held.pop(event.address, None)
            for period, ranking in board.rankings.items():
                if not board.compaction.is_frozen(period) and not _amend(ranking, report, void=event.void):
                    periods.append(period)
        if periods:
            self._refold(board, periods, player, position << ROW_BITS)

    def _list_profile(self, event: events.Event, position: int) -> None:
        if isinstance(event, events.Named | events.Attributed):
            players = np.array(event.players)
            self.receipts.add(
                PROFILES, players, np.zeros_like(players), np.full(len(players), position << ROW_BITS)
            )

    def _recover_receipts(self, entries: list[LogEntry]) -> None:
        """For the part of the log that the snapshot covers but the saved receipts do not."""
        by_stream = defaultdict(list)
        for entry in entries:
            by_stream[entry.stream].append(entry)
        by_stream.pop(JOINS, None)
        by_stream.pop(REMOVED, None)
        for entry in by_stream.pop(EVENTS, []):
            self._list_profile(events.decode(entry.body), entry.position)
        for board, its_entries in by_stream.items():
            if len(reports := unpack(its_entries)):
                self.receipts.add(board, reports["player"], reports["id_hash"], reports["address"])
        self.receipts.reached(Mark(entries[-1].position, entries[-1].token))


def _amend(ranking: Ranking, report: Records | None, *, void: bool) -> bool:
    """Returns False if its player has to be folded afresh instead."""
    if report is None or not len(report):
        return False
    member = ranking.members.find(report["player"].copy()).item()
    if (reports := amendment(ranking.fold, ranking.standings, member, report, void=void)) is None:
        return False
    ranking.add(reports, EARLIEST)
    return True
