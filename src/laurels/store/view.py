"""Reading one period's ranking at one instant."""

from typing import Self

from laurels.index.interface import MustWait, Readable, Scope
from laurels.rules.periods import Period
from laurels.rules.records import LATEST
from laurels.store.rankings.rank_files import Ranked, is_worth_a_file
from laurels.store.reader import Reader
from laurels.store.state.board import Board


class View:
    """One ranking at one instant.

    Use `scope` only inside `with view:`, and keep the block short, since writers may be waiting.

    Example:
        with View(reader, board, period) as view:
            rows = view.scope.page(0, 10)
    """

    ranking: Readable
    scope: Scope
    received: int
    through: int
    settled: int
    """Bounds that let a read of stored reports agree with the ranking.

    The ranking includes every report up to the log position `settled`. It includes none after the stamp
    `received` or the log position `through`.
    """

    needs = LATEST
    """A log position. An open period's ranking may lack what was applied after it, if that saves a wait."""

    def __init__(
        self,
        reader: Reader,
        board: Board,
        period: Period,
        attribute: str | None = None,
        segment: str = "",
        *,
        for_strangers: bool = False,
        as_public: bool = False,
    ) -> None:
        """With an `attribute`, the scope is one segment.

        `for_strangers` is for callers without a key. It selects their cache, and applies any freeze.
        `as_public` only applies the freeze.
        """
        self.reader, self.board, self.period = reader, board, period
        self._attribute, self._segment, self._for_strangers = attribute, segment, for_strangers
        self.ranked_period = board.as_public(period) if for_strangers or as_public else period
        """The period whose ranking is read. It differs from `period` under a freeze."""
        self.frozen = self.ranked_period is not period and reader.now >= board.freeze_time
        self.revision = board.revision(period)
        """None if the period is open. It is read first, so that a finished period lacks no report."""
        self.tiers = board.rules.tiers if self.revision is None else board.tiers_in(period)

    def __enter__(self) -> Self:
        reader = self.reader
        rankings, state = reader._replica.rankings, reader._state
        needs = self.needs if self.revision is None else LATEST
        ranking = rankings.acquire(
            state, self.board, self.ranked_period, self._for_strangers, reader._quick, needs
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

    def __exit__(self, *exception: object) -> None:
        self.reader._replica.rankings.release(self.reader._state, self.ranking)

    def whole(self) -> "View":
        """A new view of the same ranking, without any segment."""
        is_public = self.ranked_period is not self.period
        return View(
            self.reader, self.board, self.period, for_strangers=self._for_strangers, as_public=is_public
        )

    def copied(self) -> Self:
        """Builds a private copy, to be read by pages. It needs no `with` block, and blocks no writer."""
        copy = self.reader._replica.rankings.copy(
            self.board, self.ranked_period, self._attribute, self._segment
        )
        self.revision = None if self.revision is None else copy.revision
        return self._open(copy.ranking, copy.position)

    def rank_of(self, player: int) -> Ranked:
        """One player's rank. It needs no `with` block, and does not load a large finished period."""
        state, board, period = self.reader._state, self.board, self.ranked_period
        if self._attribute is None and period not in board.rankings and is_worth_a_file(state, board, period):
            return self.reader._replica.rankings.rank_from_file(state, board, period, player)
        with self:
            _, rank, _, score, *_ = self.scope.row(player)
        return Ranked(rank, score, self.total)

    @property
    def total(self) -> int:
        """The number of ranked players.

        It counts those that compaction dropped, so percentiles do not move.
        """
        return self.scope.total + self.board.compaction.dropped(self.period)

    def _open(self, ranking: Readable, through: int) -> Self:
        self.ranking, self.through, self.settled = ranking, through, self.reader.position
        self.received = self.board.day_index.received if through == LATEST else LATEST
        self.scope = ranking.scope(self.board.rules.ties != "first", self._attribute, self._segment)
        return self
