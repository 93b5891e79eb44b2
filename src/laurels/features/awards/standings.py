"""Reading a finished period's standings, to find who has won what."""

from collections.abc import Callable, Iterator
from itertools import count

import numpy as np

from laurels.api.boards import League, Tier
from laurels.features.awards.chunks import Winners
from laurels.rules.fold import ranks_by_parts
from laurels.rules.periods import Period
from laurels.rules.records import NONE, Flags, Numbers, Records
from laurels.rules.tiers import marks_for, tiers_reached
from laurels.store import Board, Groups, LeagueView, Reader, Store, View, steps_of, tuning

# A page is copied under the index lock, in about a millisecond.
_STEPS_A_PAGE = 8


class Overtaken(Exception):
    """The board or the period changed while it was being settled."""


def winners_of(
    store: Store, board: Board, period: Period, tiers: list[Tier], between_steps: Callable[[], None]
) -> Winners:
    """The caller must check afterwards that the period was not revised meanwhile."""
    is_rewarded = _are_rewarded(tiers)
    tiers = tiers[: is_rewarded.nonzero()[0][-1] + 1]
    winners, marks = Winners(0), np.zeros(0, np.int64)
    for page, (total, rows) in enumerate(_pages(store, board, period)):
        between_steps()
        if not page:
            winners, marks = Winners(total), marks_for(tiers, board.rules, total)
        winners.add(rows, reached := tiers_reached(rows, marks), is_rewarded)
        # Nobody further down reaches a tier, unless a better score can rank lower.
        if reached[-1] == NONE and not ranks_by_parts(board.rules):
            break
    return winners


def winners_in_groups(
    store: Store,
    board: Board,
    period: Period,
    league: League,
    numbers: Numbers,
    between_steps: Callable[[], None],
) -> Winners:
    """As `winners_of`, for some of a league's groups."""

    def read(reader: Reader, some: Numbers) -> Groups:
        check_current(reader, board)
        return LeagueView(reader, board).standings(period, some)

    tiers, winners = board.tiers_in(period), Winners(len(numbers) * league.size)
    is_rewarded, within = _are_rewarded(tiers), board.group_tiers(tiers, league)
    for some in steps_of(league, numbers):
        between_steps()
        groups = store.read(read, some)
        winners.add(groups.rows, within.reached(groups.rows, groups.divisions), is_rewarded)
    return winners


def check_current(reader: Reader, board: Board) -> None:
    if reader.board_numbered(board.number) is not board:
        raise Overtaken


def _are_rewarded(tiers: list[Tier]) -> Flags:
    return np.array([tier.reward is not None for tier in tiers])


def _pages(store: Store, board: Board, period: Period) -> Iterator[tuple[int, Records]]:
    """The ranked players in order, each page with their total.

    A ranking that is not in memory is built in private, which is quicker than paging through shards.
    """
    size, revision = _STEPS_A_PAGE * tuning.STEP, board.revision(period)

    def view_in(reader: Reader) -> View:
        check_current(reader, board)
        return View(reader, board, period)

    def page_at(reader: Reader, position: int) -> tuple[int, Records]:
        if copy:
            return copy.total, copy.scope.page(position, size)
        with view_in(reader) as view:
            if view.revision != revision:
                raise Overtaken
            return view.total, view.scope.page(position, size)

    copy = None if period in board.rankings else store.read(lambda reader: view_in(reader).copied())
    for position in count(0, size):
        total, rows = store.read(page_at, position)
        if not len(rows):
            return
        yield total, rows
