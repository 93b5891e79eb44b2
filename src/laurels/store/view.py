"""Reading one period's ranking at one instant."""

from typing import Any, Self

from msgspec import Struct

from laurels.api.boards import Tier
from laurels.index.interface import MustWait, Readable, Scope
from laurels.rules.periods import Period
from laurels.rules.records import LATEST
from laurels.rules.viewers import TRUSTED
from laurels.store.rankings.rank_files import Ranked, is_worth_a_file
from laurels.store.reader import Reader
from laurels.store.state.board import Board

_LATER: Any = None
"""The default of a field that the view sets itself."""


class View(Struct, eq=False, gc=False):
    """One ranking at one instant.

    Use `scope` only inside `with view:`, and keep the block short, since writers may be waiting.

    Example:
        with View(reader, board, period) as view:
            rows = view.scope.page(0, 10)
    """

    reader: Reader
    board: Board
    period: Period
    attribute: str | None = None
    """With one, the scope is that attribute's `segment`."""
    segment: str = ""
    viewer: int = TRUSTED
    """Any other has no key. That selects the strangers' cache of rankings, and applies any freeze."""
    details: bool = False
    """Whether stored reports will be read beside the ranking."""
    as_public: bool = False
    """Applies any freeze, whoever the viewer is."""
    needs: int = LATEST
    """A log position. An open period's ranking may lack what was applied after it, if that saves a wait."""

    ranked_period: Period = _LATER
    """The period whose ranking is read. It differs from `period` under a freeze."""
    frozen: bool = False
    revision: int | None = None
    """None if the period is open. It is read before the ranking, so a finished period lacks no report."""
    tiers: list[Tier] = _LATER

    ranking: Readable = _LATER
    scope: Scope = _LATER
    total: int = _LATER
    """The number of ranked players. It counts those that compaction dropped, so percentiles do not move."""
    through: int = _LATER
    received: int = _LATER
    settled: int = _LATER
    """Bounds that let a read of stored reports agree with the ranking. The last two need `details`.

    The ranking includes every report up to the log position `settled`. It includes none after the stamp
    `received` or the log position `through`.
    """

    def __post_init__(self) -> None:
        board, period = self.board, self.period
        self.ranked_period, self.tiers = period, board.rules.tiers
        if self.viewer != TRUSTED or self.as_public:
            self.ranked_period = board.as_public(period)
            self.frozen = self.ranked_period is not period and self.reader.now >= board.freeze_time
        if period.ends <= board.announced:
            self.revision, self.tiers = board.revision(period), board.tiers_in(period)

    def __enter__(self) -> Self:
        reader = self.reader
        rankings, state = reader._replica.rankings, reader._state
        needs = self.needs if self.revision is None else LATEST
        ranking = rankings.acquire(
            state, self.board, self.ranked_period, self.viewer != TRUSTED, reader._quick, needs
        )
        try:
            if self.revision is not None and (
                self.board.number in state.revising or self.revision != self.board.revision(self.period)
            ):
                raise MustWait(reader._replica.wait_for_commit)
            return self._open(ranking, ranking.position)
        except BaseException:
            rankings.release(state, ranking)
            raise

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self.reader._replica.rankings.release(self.reader._state, self.ranking)

    def whole(self) -> "View":
        """A new view of the same ranking, without any segment."""
        return View(self.reader, self.board, self.period, viewer=self.viewer, as_public=self.as_public)

    def copied(self) -> Self:
        """Builds a private copy, to be read by pages. It needs no `with` block, and blocks no writer."""
        copy = self.reader._replica.rankings.copy(
            self.board, self.ranked_period, self.attribute, self.segment
        )
        self.revision = None if self.revision is None else copy.revision
        return self._open(copy.ranking, copy.position)

    def rank_of(self, player: int) -> Ranked:
        """One player's rank. It needs no `with` block, and does not load a large finished period."""
        state, board, period = self.reader._state, self.board, self.ranked_period
        if self.attribute is None and period not in board.rankings and is_worth_a_file(state, board, period):
            return self.reader._replica.rankings.rank_from_file(state, board, period, player)
        with self:
            _, rank, _, score, *_ = self.scope.row(player)
        return Ranked(rank, score, self.total)

    def _open(self, ranking: Readable, through: int) -> Self:
        board, self.ranking, self.through = self.board, ranking, through
        if self.details:
            self.settled = self.reader.position
            self.received = board.day_index.received if through == LATEST else LATEST
        scope = ranking.scope(board.rules.ties != "first", self.attribute, self.segment)
        self.scope = scope = self._as_seen(scope) if self.attribute else scope
        self.total = scope.total
        if board.compaction.carried:
            self.total += board.compaction.dropped(self.period)
        return self

    def _as_seen(self, segment: Scope) -> Scope:
        """A subclass may hide some of a segment's players."""
        return segment
