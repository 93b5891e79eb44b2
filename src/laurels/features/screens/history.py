"""A player's ranks in the latest periods of a window."""

from collections.abc import Iterator

from laurels.api.screens import GetHistory, HistoryEntry, RankHistory
from laurels.features.standings.periods import listed_periods
from laurels.features.standings.views import BoardView, visible_player
from laurels.rules.formats import display, has_display
from laurels.rules.periods import Period
from laurels.rules.records import NONE
from laurels.rules.scores import from_units
from laurels.rules.viewers import TRUSTED
from laurels.store import Board, Reader, Store


def history(store: Store, request: GetHistory, viewer: int) -> RankHistory:
    """An unknown player has no entries, as has one who is hidden from the viewer."""
    window, periods = store.read(_periods_played, request, viewer)
    entries = list[HistoryEntry]()
    while len(entries) < request.limit and (period := next(periods, None)):
        if entry := store.read(_entry_in, request, viewer, period):
            entries.append(entry)
    frozen = viewer != TRUSTED and store.now() >= store.reader.board(request.board).freeze_time
    return RankHistory(request.board, window, entries, frozen=frozen)


def _periods_played(reader: Reader, request: GetHistory, viewer: int) -> tuple[str, Iterator[Period]]:
    """The window, and those of its periods that may have the player, newest first."""
    board = reader.board(request.board)
    window = board.window(request.window)
    if (player := visible_player(reader, request.board, str(request.player), viewer)) == NONE:
        return window, iter(())
    count, period_at = listed_periods(board, reader.days(board), window, reader.now)
    return window, filter(reader.may_have_played(board, player), map(period_at, reversed(range(count))))


def _entry_in(reader: Reader, request: GetHistory, viewer: int, listed: Period) -> HistoryEntry | None:
    board = reader.board(request.board)
    period, player = (
        _as_it_is_now(board, listed),
        visible_player(reader, board.name, str(request.player), viewer),
    )
    reader.require_finish_logged(board, period, reader.now)
    rank, units, total = BoardView(reader, board, period, viewer=viewer).rank_of(player)
    if not rank:
        return None
    rules = board.rules
    score = from_units(units, rules.decimals)
    shown = display(score, rules.format, rules.unit) if has_display(rules) else None
    return HistoryEntry(period.name, rank, score, total, shown)


def _as_it_is_now(board: Board, period: Period) -> Period:
    """The board's calendar may have changed since the period was listed."""
    return board.calendar.named(board.window(period.window), period.name)
