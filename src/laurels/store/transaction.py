"""The changes of one commit, collected before it is made."""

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
from laurels.rules.records import LATEST, NONE, ROW_BITS, Numbers, Records
from laurels.rules.slices import in_steps
from laurels.store.finished_periods import (
    name_ranges,
    newly_finished,
    periods_counting,
    periods_with_reports,
    played_by,
)
from laurels.store.leagues.moving import before_revision
from laurels.store.leagues.seating import division_set, seat_reporters
from laurels.store.named_teams import NamedTeams
from laurels.store.rankings.effects import Watch
from laurels.store.reader import Reader
from laurels.store.state.board import Board

if TYPE_CHECKING:
    from laurels.store.replica import Replica


class Transaction(Reader):
    """Collects writes.

    Its reads show the state before the commit, except that `find_players` sees new players.
    """

    def __init__(self, replica: "Replica") -> None:
        Reader.__init__(self, replica, state := replica.state)
        self.changes = Changes()
        self.added: list[events.Event] = []
        self.clock_time = now = replica.clock()
        """The clock's own reading. It is earlier than `now` if the clock has stepped back."""
        self._now = max(now, state.catalog.stamp)
        self.next_stamp = max(now, state.catalog.stamp + 1)
        """The arrival time to assign to the next report. Each report gets a different one."""
        self.watches: dict[int, Watch] = {}
        """Each asks what some reports do to their players' standings. They are by `after`."""
        self._token = replica.tokens.getrandbits(62)
        self._finished: set[int] = set()
        self._revised: set[tuple[int, Period]] = set()
        self._joined: defaultdict[str, dict[str, int]] = defaultdict(dict)  # by game
        self._names: dict[int, str] = {}
        self._named_teams: NamedTeams | None = None
        self._values: defaultdict[str, dict[str, dict[int, str]]] = defaultdict(dict)  # by game

    @property
    def now(self) -> int:
        return self._now

    @property
    def privacy_time(self) -> int:
        """The time for a change of privacy. No finished period finished later, whatever the clock says."""
        return max(self._now, self._state.catalog.privacy_since)

    @property
    def rules_time(self) -> int:
        """The time for a change of rules. It is later than every change of privacy so far."""
        return max(self.privacy_time, self._state.players.privacy.latest + 1)

    def roster_time(self, board: Board) -> int:
        """The time for a change of membership. No finished period ended later, whatever the clock says."""
        return max(self._now, board.cutoff_at(self._now))

    @property
    def next_board_number(self) -> int:
        return self._state.catalog.boards_made + 1

    @property
    def next_position(self) -> int:
        return self._state.catalog.mark.position + len(self.changes.appended) + 1

    def add(self, event: events.Event) -> None:
        self.added.append(event)
        self._append(JOINS if isinstance(event, events.Joined) else EVENTS, events.encode(event))

    def reset_clock(self, event: events.ClockReset) -> None:
        self.add(event)
        self._now = event.time

    def put_item(self, kind: Item, number: int, body: bytes | None) -> None:
        """Stores an item, or deletes it if `body` is None."""
        self.changes.items[kind, number] = body

    def drop_board(self, board: Board) -> None:
        """Drops the board. Call `Store.purge_dropped` after the commit to delete its reports."""
        name = "" if board.number in self._state.catalog.staged else board.name
        if name and periods_with_reports(board, board.announced):  # Another board may take the name.
            self.add(events.Revised(board.number, [], ranges=name_ranges(board, None, board.announced)))
        self.add(events.Dropped(board.number, self.latest_stamp, name))

    def note_finished(self, board: Board) -> None:
        """Logs a Finished event for the board's periods that have finished since the last such event."""
        if board.number in self._finished or board.number in self._state.catalog.staged:
            return
        self._finished.add(board.number)
        if periods := newly_finished(board, self.now):
            self.add(events.Finished(board.number, periods[-1].ends, [period[:2] for period in periods]))

    def note_revised(self, board: Board, reports: Records) -> None:
        """Revises the finished periods that adding or voiding these reports changes."""
        if board.number not in self._state.catalog.staged:
            self._revise(
                board, periods_counting(board, reports, board.cutoff_at(self.now)), reports["player"]
            )

    def note_ban(self, player: int, only: Board | None = None) -> None:
        """Revises the finished periods that a ban or an unban changes. A disqualification names its board."""
        for played in played_by(self._state, player, self.now):
            if only is None or played.board is only:
                self._revise(played.board, played.periods, np.array([player]))

    def note_rewritten(self, old: Board, new: Board, ranges: list[events.NameRange]) -> None:
        """Revises whole ranges of periods. Webhooks are told of those that have reports, or had them."""
        before_revision(self, old.number, None, None)
        seasons = {season.name for season in new.rules.seasons}
        periods = {
            period[:2]: None
            for board in (old, new)
            for period in periods_with_reports(board, old.cutoff_at(self.now))
            if period.window in new.rules.windows
            and (period.window != "season" or period.name in seasons or new.rules.schedule)
        }
        if ranges:
            told = [period for period in periods if any(each.holds(*period) for each in ranges)]
            self.add(events.Revised(new.number, told, ranges=ranges))

    def publish_board(self, board: Board) -> None:
        """Gives a staged board its name. It revises the finished periods of any board that it replaces."""
        old = self.find_board(board.name)
        for player, since in old.roster.disqualified.items() if old else ():
            self.add(events.Disqualified(board.number, player, since, True))
        self.add(events.Published(board.number, self.next_stamp - 1))
        if old:
            self.note_rewritten(old, board, name_ranges(old, None, old.cutoff_at(self.now)))

    def set_division(self, board: Board, player: int, division: str) -> None:
        """Sets the division of the player's next seat. It replaces the move of a seat that they have now."""
        self.add(division_set(board, player, division))

    def _revise(self, board: Board, periods: list[Period], players: Numbers | None = None) -> None:
        """A period's revision rises at most once in a commit. `players` are those whose standings change."""
        before_revision(self, board.number, periods, players)
        periods = [period for period in periods if (board.number, period) not in self._revised]
        if periods and board.number not in self._state.catalog.staged:
            if any(period.ends > board.announced for period in periods):
                self.note_finished(board)
            self._revised.update((board.number, period) for period in periods)
            self.add(events.Revised(board.number, [period[:2] for period in periods], raises=True))

    def _note_dated(self, attribute: str, players: Numbers, values: list[str], since: Numbers) -> None:
        """Revises the finished periods whose teams these values change.

        For many players, it takes every period in the span of time rather than read all their reports.
        """
        state, known = self._state, self._state.players.attributes.get(attribute)
        ends = known.ends_of(players, since, values) if known else np.full(len(players), LATEST)
        changes = (ends > since) & (players < self.players.count)
        if not changes.any():
            return
        players, after, through = (
            np.unique(players[changes]),
            int(since[changes].min()),
            int(ends[changes].max()),
        )
        if len(players) == 1:
            found = [(each.board, each.periods) for each in played_by(state, players.item(), self.now)]
        else:
            found = [
                (board, periods_with_reports(board, board.announced))
                for board in state.named.values()
                if after < board.announced
                and attribute in board.ranked_attributes
                and (
                    board.compaction.position
                    or board.roster.members
                    or board.roster.former
                    or len(state.receipts.of_players(board.number, players))
                )
            ]
        for board, periods in found:
            if attribute in board.rules.teams:
                changed = [each for each in periods if after < each.ends and each.starts < through]
                self._revise(board, changed, players[:0])
            elif attribute in board.ranked_attributes:
                self._revise(board, [each for each in periods if after < each.ends <= through], players[:0])

    def add_reports(self, board: Board, reports: Records, texts: Texts, metas: list[str] | None) -> Watch:
        """To learn what some of the reports do, fill in the result and add it to `watches`."""
        first = self.next_position
        for position, start in enumerate(range(0, len(reports), tuning.STEP), first):
            rows = slice(start, start + tuning.STEP)
            for row, meta in enumerate(metas[rows]) if metas else ():
                if meta:
                    self.changes.items[Item.META, position << ROW_BITS | row] = meta.encode()
            its_texts = Texts(texts.ids[rows], texts.parts[rows], texts.metrics[rows])
            self._append(board.number, pack(reports[rows], its_texts))
        self.next_stamp += len(reports)
        watch = Watch(board, first - 1, self.next_position - 1)
        if board.league_terms and len(reports):
            seat_reporters(self, board, reports)
        return watch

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
        self,
        game: str,
        attribute: str,
        players: Numbers,
        values: list[str],
        since: Numbers | None = None,
        *,
        imported: bool = False,
    ) -> None:
        """Sets an attribute, effective now or at `since`. An empty string removes it."""
        pending = self._values[game].setdefault(attribute, {})
        if since is None:
            rows = _changes(players.tolist(), values, self._state.players.values(attribute, players), pending)
            since = np.full(len(players), max(self.now, self._state.catalog.attributes_since))
        else:
            rows = list(range(len(players)))
            self._note_dated(attribute, players, values, since)
        for step in in_steps(rows, tuning.STEP):
            changed = [values[row] for row in step]
            self.add(
                events.Attributed(
                    attribute, players[step].tolist(), since[step].tolist(), changed, imported, game, False
                )
            )

    def credit_teams(
        self, game: str, attribute: str, players: Numbers, times: Numbers, teams: list[str]
    ) -> None:
        """Makes the reports at these times count for these teams, unless a finished period could change."""
        named = self._named_teams = self._named_teams or NamedTeams(self._state, self.now)
        for step in in_steps(list(range(len(players))), tuning.STEP):
            some = [teams[row] for row in step]
            if event := named.event_for(game, attribute, players[step], times[step], some):
                self.add(event)

    def _append(self, stream: int, body: bytes) -> None:
        self.changes.appended.append(LogEntry(self.next_position, self._token, stream, body))


def _changes(players: list[int], texts: list[str], stored: list[str], pending: dict[int, str]) -> list[int]:
    rows = []
    for row, player in enumerate(players):
        if texts[row] != pending.get(player, stored[row]):
            pending[player] = texts[row]
            rows.append(row)
    return rows
