"""The changes of one commit, collected before it is made."""

import random
from collections import defaultdict
from typing import TYPE_CHECKING

import numpy as np

from laurels.api import limits
from laurels.api.errors import Error
from laurels.index import tuning
from laurels.ledger import events
from laurels.ledger.interface import EVENTS, JOINS, Changes, Item, LogEntry
from laurels.ledger.reports import Texts, pack
from laurels.rules.games import qualified_lines
from laurels.rules.lines import as_lines
from laurels.rules.periods import Period
from laurels.rules.records import NONE, ROW_BITS, Numbers, Records
from laurels.rules.slices import in_steps
from laurels.store.finished_periods import newly_finished, revised_by
from laurels.store.rankings.effects import Watch
from laurels.store.reader import Reader
from laurels.store.state.board import Board

if TYPE_CHECKING:
    from laurels.store.replica import Replica

_tokens = random.SystemRandom()


class Transaction(Reader):
    """Collects writes.

    Its reads show the state before the commit, except that `find_players` sees new players.
    """

    def __init__(self, replica: "Replica") -> None:
        super().__init__(replica, state := replica.state)
        self.changes = Changes()
        self.added: list[events.Event] = []
        self.clock_time = now = replica.clock()
        """The clock's own reading. It is earlier than `now` if the clock has stepped back."""
        self._now = max(now, state.catalog.stamp)
        self.next_stamp = max(now, state.catalog.stamp + 1)
        """The arrival time to assign to the next report. Each report gets a different one."""
        self.watches: set[Watch] = set()
        self._token = _tokens.getrandbits(62)
        self._joined: defaultdict[str, dict[str, int]] = defaultdict(dict)  # by game
        self._names: dict[int, str] = {}
        self._values: defaultdict[str, dict[str, dict[int, str]]] = defaultdict(dict)  # by game

    @property
    def now(self) -> int:
        return self._now

    @property
    def next_board_number(self) -> int:
        return self._state.catalog.boards_made + 1

    @property
    def next_position(self) -> int:
        return self._state.mark.position + len(self.changes.appended) + 1

    def add(self, event: events.Event) -> None:
        self.added.append(event)
        self._append(JOINS if isinstance(event, events.Joined) else EVENTS, events.encode(event))

    def put_item(self, kind: Item, number: int, body: bytes | None) -> None:
        """Stores an item, or deletes it if `body` is None."""
        self.changes.items[kind, number] = body

    def drop_board(self, board: Board) -> None:
        """Drops the board. Call `Store.purge_dropped` after the commit to delete its reports."""
        name = "" if board.number in self._state.catalog.staged else board.name
        self.add(events.Dropped(board.number, self.latest_stamp, name))

    def note_finished(self, board: Board) -> None:
        """Logs a Finished event for the board's periods that have finished since the last such event."""
        if board.number not in self._state.catalog.staged and (periods := newly_finished(board, self.now)):
            self.add(events.Finished(board.number, periods[-1].ends, [period[:2] for period in periods]))

    def note_revised(self, board: Board, reports: Records) -> None:
        """Logs a Revised event for the finished periods that adding or voiding these reports changes."""
        if board.number not in self._state.catalog.staged and (periods := revised_by(board, reports)):
            self.add(events.Revised(board.number, periods))

    def add_reports(self, board: Board, reports: Records, texts: Texts, metas: list[str] | None) -> Watch:
        """Pass the result to `watch`, to learn what some of the reports do."""
        after = self.next_position - 1
        for start in range(0, len(reports), tuning.STEP):
            rows = slice(start, start + tuning.STEP)
            for row, meta in enumerate(metas[rows] if metas else ()):
                if meta:
                    self.changes.items[Item.META, self.next_position << ROW_BITS | row] = meta.encode()
            self._append(
                board.number, pack(reports[rows], Texts(*(each[rows] for each in vars(texts).values())))
            )
        self.next_stamp += len(reports)
        return Watch(board, after, self.next_position - 1)

    def watch(self, watch: Watch, row: int, periods: list[Period], friends: list[int]) -> None:
        """Asks for the effects of one report in these periods, and which of `friends` it passes."""
        self.watches.add(watch)
        watch.count = max(watch.count, row + 1)
        watch.periods.update(periods)
        if friends:
            watch.friends[row] = friends

    def find_players(self, game: str, ids: list[str]) -> Numbers:
        players = self.players.find_all(game, ids)
        if joined := self._joined.get(game):
            for row in np.flatnonzero(players == NONE).tolist():
                players[row] = joined.get(ids[row], NONE)
        return players

    def make_players(self, game: str, ids: list[str], found: Numbers | None = None) -> Numbers:
        """Returns the players' numbers, creating unknown players.

        `found` is an earlier `find_players` result.
        """
        players = self.find_players(game, ids) if found is None else found
        if len(rows := (players == NONE).nonzero()[0]):
            unknown = ids if len(rows) == len(ids) else [ids[row] for row in rows.tolist()]
            new, joined = list(dict.fromkeys(unknown)), self._joined[game]
            first = self.players.count + sum(map(len, self._joined.values()))
            joined.update(zip(new, range(first, first + len(new)), strict=True))
            for some in in_steps(new, tuning.STEP):
                self.add(events.Joined(qualified_lines(game, as_lines(some))))
            players[rows] = [joined[id] for id in unknown]
        return players

    def set_names(self, players: Numbers, names: list[str], *, imported: bool = False) -> None:
        """Sets display names. An empty string removes a name. Unchanged names are not logged."""
        rows = _changes(players.tolist(), names, self.players.names(players), self._names)
        for step in in_steps(rows, tuning.STEP):
            self.add(events.Named(players[step].tolist(), [names[row] for row in step], imported))

    def check_attributes(self, game: str, names: set[str]) -> None:
        if len(names.union(self.players.attribute_names(game), self._values[game])) > limits.ATTRIBUTE_NAMES:
            raise Error(
                "too_large",
                f"The game's players have {limits.ATTRIBUTE_NAMES} attribute names, which is the limit. "
                "Use one of those, or put this in a report's `meta`.",
            )

    def set_values(
        self, game: str, attribute: str, players: Numbers, values: list[str], since: Numbers | None = None
    ) -> None:
        """Sets an attribute, effective now or, for an import, at `since`. An empty string removes it."""
        pending = self._values[game].setdefault(attribute, {})
        imported = since is not None
        if since is None:
            rows = _changes(players.tolist(), values, self._state.players.values(attribute, players), pending)
            since = np.full(len(players), max(self.now, self._state.catalog.attributes_since))
        else:
            rows = list(range(len(players)))
        for step in in_steps(rows, tuning.STEP):
            changed = [values[row] for row in step]
            self.add(
                events.Attributed(
                    attribute, players[step].tolist(), since[step].tolist(), changed, imported, game
                )
            )

    def _append(self, stream: int, body: bytes) -> None:
        self.changes.appended.append(LogEntry(self.next_position, self._token, stream, body))


def _changes(players: list[int], texts: list[str], stored: list[str], pending: dict[int, str]) -> list[int]:
    rows = []
    for row, player in enumerate(players):
        if texts[row] != pending.get(player, stored[row]):
            pending[player] = texts[row]
            rows.append(row)
    return rows
