"""The state that is derived from the log, and the loop that applies entries to it.

Commits, restarts, rebuilds and other servers' commits all go through `apply`. It never refuses an entry and
never reads the clock. Anything that depends on a limit or the time was decided before the commit, and is
stored in the entry.
"""

import struct
from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Container, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from laurels.api.errors import Error
from laurels.index import files
from laurels.index.players import Players
from laurels.index.receipts import Receipts
from laurels.ledger import events
from laurels.ledger.interface import EVENTS, JOINS, REMOVED, Ledger, LogEntry
from laurels.ledger.reports import unpack
from laurels.rules.records import LATEST, Mark
from laurels.rules.times import HOUR
from laurels.store.directory import Directory
from laurels.store.feature import Projection
from laurels.store.history.history import History
from laurels.store.history.recent_reports import RecentReports
from laurels.store.leagues.ladder import Ladder, LeagueEvent, restored_ladders
from laurels.store.projections import APPLIERS
from laurels.store.projections.players import PROFILE_EVENTS, add_profile_receipts
from laurels.store.projections.reports import apply_reports
from laurels.store.rankings.effects import NO_WATCHES, Watches
from laurels.store.state.board import Board
from laurels.store.state.catalog import Catalog
from laurels.store.state.saved_boards import EncodedBoards, restored_boards
from laurels.store.state.versions import Versions

if TYPE_CHECKING:
    from laurels.store.rankings.recount import Recount

SNAPSHOT = "state.snapshot"
# Replaying an entry costs about as much as replaying this many of the reports in it.
_ENTRY_COST = 10


class State:
    def __init__(
        self, ledger: Ledger, projections: Sequence[type[Projection]], saved_in: Path, folder: Path
    ) -> None:
        """Loads the snapshot in `saved_in`, if it is valid, and writes to `folder`. Replay the log next."""
        self.ledger = ledger
        self.saved_in = saved_in
        self.folder = folder
        key = struct.unpack("<qq", ledger.secret[:16])
        saved = files.load(saved_in / SNAPSHOT, msgspec.Raw)
        if saved is None or not ledger.holds(msgspec.msgpack.decode(saved[0], type=Catalog).mark):
            self.discard_snapshot()
            saved = None
        fields = saved[0] if saved else msgspec.msgpack.encode({})
        self.catalog = msgspec.msgpack.decode(fields, type=Catalog)
        self.catalog.boards |= restored_boards(saved[1]) if saved else {}
        self.projections = {kind: msgspec.msgpack.decode(fields, type=kind) for kind in projections}
        self.players = Players(key, saved and saved[1])
        self.directory = Directory(self.players, self.catalog)
        self.ladders = restored_ladders(files.part_of(saved[1], "leagues")) if saved else {}
        """The seats and divisions of each board that has any, by its number."""
        self.waitlists = {number for number, ladder in self.ladders.items() if ladder.outline.waiting}
        """The boards on which somebody waits for a seat."""
        self.lock = self.players.lock
        self.receipts = Receipts(saved_in / "receipts", folder / "receipts", ledger.holds)
        self.history = History(ledger, self.players, self.receipts, key)
        self.versions = Versions(self.receipts)
        self.recent_reports = RecentReports(self.mark.position)
        self.newest = self.mark
        """The mark that the state has reached, or is on its way to. It holds nothing from a later entry."""
        boards = self.catalog.boards.values()
        self.named = {each.name: each for each in boards if each.number not in self.catalog.staged}
        self.names = sorted(self.named)
        self.unsaved = 0
        """Roughly how many reports a restart would replay."""
        self.holds_erased = False
        """Whether the snapshot on disk may still name a player who has been erased."""
        self.holds_dropped = True
        """Whether the folder may hold saved rankings of a deleted board."""
        self.last_event = 0
        """The position of the last entry applied that was not about reports, new players or leagues."""
        self.revising: Container[int] = ()
        """The boards whose finished periods are changing. Their rankings and revisions may not agree yet."""
        self.proposals: dict[int, events.Recounting] = {}
        """Changes of rules that some server is preparing, by board."""
        self.recounts: dict[int, Recount] = {}
        """Recounts that are running ahead of their RulesSet event, by board number."""
        for entries in ledger.entries(self.receipts.sorted_through, self.mark.position):
            self._recover_receipts(entries)

    @property
    def mark(self) -> Mark:
        return self.catalog.mark

    def blank(self, saved_in: Path, folder: Path) -> "State":
        """A new state of the same ledger and projections, which uses the given folders."""
        return State(self.ledger, list(self.projections), saved_in, folder)

    def replay_through(self, position: int) -> None:
        for entries in self.ledger.entries(self.mark.position, position):
            self.apply(entries)
            if self.mark.position < position:  # A long replay must not keep every receipt in memory.
                self.receipts.compact()

    def replay_all(self) -> None:
        head = self.ledger.head()
        self.replay_through(head.position)
        if self.mark != head:
            detail = "The ledger was restored to an earlier point while it was being read. Try again."
            raise Error("unavailable", detail, 1)

    def apply(self, entries: list[LogEntry], watches: Watches = NO_WATCHES) -> None:
        """Applies the next entries in the log. Reports are grouped by board, and folded in batches."""
        reports: dict[int, list[LogEntry]] = defaultdict(list)
        self.newest = Mark(entries[-1].position, entries[-1].token)
        applied = [events.decode(entry.body) for entry in entries if entry.stream in (EVENTS, JOINS)]
        if applied:
            self.revising = {event.board for event in applied if type(event) is events.Revised}
        missed, decoded = False, iter(applied)
        for entry in entries:
            if entry.stream > 0:
                reports[entry.stream].append(entry)
            elif entry.stream == REMOVED:
                missed = True
            else:
                event = next(decoded)
                if not isinstance(event, (events.Joined, *PROFILE_EVENTS)):
                    apply_reports(self, reports, watches)
                    reports.clear()
                    self.recent_reports.forget(entry.position)
                self._apply_event(event, entry.position)
                if entry.stream == EVENTS and not isinstance(event, LeagueEvent):
                    self.last_event = entry.position
        apply_reports(self, reports, watches)
        if missed:
            self.recent_reports.forget(self.newest.position)
            self.discard_rankings()
        self.unsaved += _ENTRY_COST * len(entries)
        self.catalog.mark = self.newest
        self.revising = ()
        self.receipts.reached(self.mark)
        self.versions.note(entries, applied)

    def put_board(self, board: Board) -> None:
        """Replaces the board that has its number. Call under the index lock."""
        self.catalog.boards[board.number] = board
        if board.number not in self.catalog.staged:
            if board.name not in self.named:
                insort(self.names, board.name)
            self.named[board.name] = board

    def put_ladder(self, board: int, ladder: Ladder | None) -> None:
        """Call under the index lock, after a ladder has changed. None removes it."""
        self.waitlists.discard(board)
        if ladder is None:
            self.ladders.pop(board, None)
        else:
            self.ladders[board] = ladder
            if ladder.outline.waiting:
                self.waitlists.add(board)

    def index_days(self, board: Board, after: int, through: int) -> None:
        """Adds a range of the log to the day index of a board that is not yet in use."""
        for reports in self.history.scan(board, after, through):
            with self.lock:
                board.day_index.add(reports)

    def horizon_at(self, board: Board, now: int) -> int:
        """`Board.horizon_at`, held back for the periods that a feature still needs whole."""
        needed = min((each.first_day_needed(board) for each in self.projections.values()), default=LATEST)
        return min(board.horizon_at(now), max(needed, board.compaction.horizon))

    def discard_rankings(self) -> None:
        """Drops all loaded rankings, after compaction removed reports that they lack. Reads rebuild them."""
        with self.lock:
            for board in self.catalog.boards.values():
                board.rankings.clear()
            self.recounts.clear()

    def an_hour_before(self, stamp: int) -> int:
        """A position through which every report was received more than an hour before `stamp`."""
        minutes = self.catalog.minutes
        place = bisect_right(minutes, (stamp - HOUR, 0))
        return minutes[place - 1][1] if place else 0

    def snapshot_fields(self) -> msgspec.Raw:
        """Every projection, and the catalog without its boards, encoded as one map. Call between commits."""
        fields: dict[str, Any] = {}
        for part in (msgspec.structs.replace(self.catalog, boards={}), *self.projections.values()):
            fields |= zip(part.__struct_encode_fields__, msgspec.structs.astuple(part), strict=True)
        return msgspec.Raw(msgspec.msgpack.encode(fields))

    def snapshot_arrays(self, boards: EncodedBoards | None = None) -> files.Pieces:
        """Call between commits, under the index lock. The pieces may be read later, without it."""
        arrays = {**self.players.to_save(), **(boards or EncodedBoards(self)).to_save()}
        for number, ladder in self.ladders.items():
            arrays |= files.with_prefix(f"leagues.{number}", ladder.to_save())
        return arrays

    def discard_snapshot(self) -> None:
        (self.folder / SNAPSHOT).unlink(missing_ok=True)

    def _apply_event(self, event: events.Event, position: int) -> None:
        if apply := APPLIERS.get(type(event)):
            apply(self, event, position)
        for projection in self.projections.values():
            if isinstance(event, projection.EVENTS):
                with self.lock:
                    projection.apply(event, position)

    def _recover_receipts(self, entries: list[LogEntry]) -> None:
        """Rebuilds the receipts for entries that are in the snapshot, but newer than the saved receipts."""
        by_stream = defaultdict(list)
        for entry in entries:
            by_stream[entry.stream].append(entry)
        by_stream.pop(JOINS, None)
        by_stream.pop(REMOVED, None)
        for entry in by_stream.pop(EVENTS, []):
            if isinstance(event := events.decode(entry.body), PROFILE_EVENTS):
                add_profile_receipts(self, event, entry.position)
        for board, its_entries in by_stream.items():
            if len(reports := unpack(its_entries)):
                self.receipts.add(board, reports["player"], reports["id_hash"], reports["address"])
        self.receipts.reached(Mark(entries[-1].position, entries[-1].token))
