"""What a read can see."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar, cast

from laurels.api.errors import Error
from laurels.index.interface import MustWait
from laurels.ledger import events
from laurels.ledger.interface import Item, Ledger, LogEntry
from laurels.rules.periods import Period
from laurels.rules.player_flags import ERASED
from laurels.rules.records import LATEST, Flags, Numbers
from laurels.store.feature import Projection
from laurels.store.history.history import History
from laurels.store.history.presence import boards_that_may_have, may_have_played, on_boards
from laurels.store.history.report_counts import report_counts
from laurels.store.history.team_credits import Credits, credits_for
from laurels.store.rankings.effects import Watch
from laurels.store.state.board import Board
from laurels.store.state.day_index import DayIndex
from laurels.store.state.state import State

if TYPE_CHECKING:
    from laurels.store.replica import Replica

AnyProjection = TypeVar("AnyProjection", bound=Projection)
_BOARDS_A_STEP = 256


def _no_board(name: str, game: str | None = None) -> Error:
    rest = f" in the game {game!r}. Check the game, or make" if game else ". Make"
    return Error("board_not_found", f"There is no board {name!r:.80}{rest} it first.")


class Reader:
    """Read-only, thread-safe access to the state and the ledger. Use a `View` to read a ranking.

    A method may raise MustWait, and `Store.read` then retries the whole read. A `quick` reader raises
    MustWait instead of using the network or reading stored reports, so it is safe on an event loop.
    """

    def __init__(self, replica: "Replica", state: State, *, quick: bool = False) -> None:
        self._replica, self._state, self._quick = replica, state, quick
        self.players = state.directory

    @property
    def now(self) -> int:
        """The current time, in microseconds since 1970."""
        return self._replica.now()

    @property
    def position(self) -> int:
        """The position of the last log entry that was applied."""
        return self._state.catalog.mark.position

    @property
    def latest_stamp(self) -> int:
        """The latest arrival time that was assigned to a report."""
        return self._state.catalog.stamp

    @property
    def attributes_since(self) -> int:
        """The latest time at which any attribute value took effect."""
        return self._state.catalog.attributes_since

    @property
    def last_privacy_change(self) -> int:
        """The time of the last erasure, or change to or from `private`."""
        return self._state.players.privacy.latest

    @property
    def clock_resets(self) -> int:
        return self._state.catalog.clock_resets

    @property
    def last_erasure(self) -> int:
        """The log position of the last erasure, or zero."""
        return self._state.catalog.last_erasure

    @property
    def history(self) -> History:
        if self._quick:
            raise MustWait
        return self._state.history

    def projection(self, kind: type[AnyProjection]) -> AnyProjection:
        return cast(AnyProjection, self._state.projections[kind])

    def board(self, name: str) -> Board:
        try:
            return self._state.named[name]
        except KeyError:
            raise _no_board(name) from None

    def board_in(self, game: str, name: str) -> Board:
        """The game's board of this name. Another game's board is refused as if it did not exist."""
        if (board := self.find_board(name, game)) is None:
            raise _no_board(name, game)
        return board

    def find_board(self, name: str, game: str | None = None) -> Board | None:
        board = self._state.named.get(name)
        return board if game is None or (board and board.game == game) else None

    def board_numbered(self, number: int) -> Board | None:
        """Finds a board by number. Unlike `find_board`, this also finds staged boards."""
        return self._state.catalog.boards.get(number)

    def board_or_successor(self, number: int) -> Board | None:
        """As `board_numbered`, but follows a board to the one that an import put in its place."""
        while number in self._state.catalog.replaced_by:
            number = self._state.catalog.replaced_by[number]
        return self.board_numbered(number)

    def boards(self) -> list[Board]:
        return list(self._state.named.values())

    def boards_after(self, name: str) -> Iterator[Board]:
        """The boards after `name`, in order of name. One that exists throughout is yielded exactly once."""
        state = self._state
        while True:
            with state.lock:
                start = bisect_right(state.names, name)
                boards = [state.named[each] for each in state.names[start : start + _BOARDS_A_STEP]]
            if not boards:
                return
            yield from boards
            name = boards[-1].name

    def staged_boards(self) -> set[int]:
        """The numbers of the boards that an import is still filling. They cannot be found by name yet."""
        return self._state.catalog.staged.copy()

    def on_boards(self, players: Numbers, is_wanted: Callable[[Board], bool]) -> Flags:
        """Whether each player is on any board that `is_wanted`."""
        return on_boards(self, self._state, players, is_wanted)

    def boards_that_may_have(self, player: int) -> list[Board]:
        """Every board that the player is on, and maybe some others."""
        return boards_that_may_have(self._state, player)

    def may_have_played(self, board: Board, player: int) -> Callable[[Period], bool]:
        """A test that is true of every period that the player is in, and maybe of some others."""
        return may_have_played(self._state, board, player)

    def days(self, board: Board) -> DayIndex:
        """A copy of the board's index of days."""
        with self._state.lock:
            return DayIndex(days=board.day_index.days.copy())

    def start_of(self, board: Board, period: Period) -> int | None:
        """A log position that all the period's reports come after, or None if it has none."""
        with self._state.lock:
            return min((day.spans[0][0] - 1 for day in board.day_index.days_in(period)), default=None)

    def rows_in(self, board: Board, period: Period) -> int:
        """An upper bound on the reports and carried rows that the period's ranking is built from."""
        with self._state.lock:
            return board.rows_in(period)

    def spans(self, board: Board, period: Period, through: int) -> list[tuple[int, int]]:
        """The log ranges (after, through) that hold the period's reports."""
        with self._state.lock:
            return board.spans(period, 0, through)

    def held(self, board: Board, offset: int, limit: int) -> tuple[int, list[int]]:
        """How many reports wait for review, and the addresses of some, oldest first."""
        with self._state.lock:
            return len(board.held), list(islice(board.held, offset, offset + limit))

    def members(self, board: Board, offset: int, limit: int, *, disqualified: bool) -> tuple[int, list[int]]:
        """How many members, or disqualified players, the board has; and some of them, oldest first."""
        with self._state.lock:
            listed: Collection[int] = board.roster.members
            if disqualified:  # A disqualification outlasts an erasure.
                listed = [each for each in board.roster.disqualified if not self.players.flags(each) & ERASED]
            return len(listed), list(islice(listed, offset, offset + limit))

    def version(self, board: Board) -> Hashable:
        """Changes whenever a commit might change a read of the board."""
        return self._state.versions.of(board)

    def an_hour_ago(self) -> int:
        """A log position such that every report up to it was received more than an hour ago."""
        return self._state.an_hour_before(self.now)

    def require_finish_logged(self, board: Board, period: Period, now: int) -> None:
        """Raises MustWait if the clock says that the period has finished, but no Finished event is logged
        yet.

        If the ledger is not writable, it does not raise, and reads show the period as open.
        """
        if board.announced < period.ends <= board.cutoff_at(now) and self._replica.writable:
            raise MustWait(partial(self._replica.finish_periods_if_writable, board))

    def trace(self, watch: Watch, period: Period) -> None:
        """Call it, and then view the period. The watch then has its effects there, unless they are lost."""
        self._replica.rankings.trace(self._state, watch, period, self._quick)

    def keep_up(self, board: Board) -> None:
        """Waits for the board's rankings to take in a batch, where they can lag behind the ledger."""
        self._replica.rankings.keep_up(board, self._quick)

    def report_counts(
        self, board: Board, players: Numbers, through: int, before: int = LATEST
    ) -> dict[int, int]:
        """Each player's count of reports on the board, up to a log position and received before a time."""
        return report_counts(self.history, board, players, through, before, self._state.catalog.boards_made)

    def team_credits(self, board: Board, period: Period, attribute: str) -> Credits:
        """They cover every commit that any earlier view held."""
        if self._quick:
            raise MustWait
        self._replica.wait_for_commit()
        return credits_for(self._state, board, period, attribute)

    def without_commits(self) -> AbstractContextManager[object]:
        """This process applies no commit during the block. Keep it short, and enter it outside any view."""
        if self._quick:
            raise MustWait
        return self._replica.write_lock

    def members_before(self, board: Board, end: int) -> Numbers:
        """Those who were members just before an instant, less those who are disqualified."""
        with self._state.lock:
            return board.roster.members_before(end)

    def items(self, kind: Item, numbers: list[int]) -> dict[int, bytes]:
        return self._ledger.items(kind, numbers)

    def item_numbers(self, kind: Item, after: int, limit: int) -> list[int]:
        return self._ledger.item_numbers(kind, after, limit)

    def entries(self, after: int, through: int, stream: int) -> Iterator[list[LogEntry]]:
        """Pages of log entries. A board's reports are in the stream that has its number."""
        return self._ledger.entries(after, through, stream)

    def events_at(self, positions: list[int]) -> list[Any]:
        return [events.decode(entry.body) for entry in self._ledger.entries_at(positions)]

    @property
    def _ledger(self) -> Ledger:
        if self._quick and self._replica.ledger.shared:
            raise MustWait
        return self._replica.ledger
