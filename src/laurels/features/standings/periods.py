"""Listing the periods of a window."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable

from laurels.api.boards import Rules
from laurels.api.errors import Error
from laurels.api.standings import ListPeriods, PeriodInfo, Periods, Scoring
from laurels.features.standings.views import state_of
from laurels.rules.periods import ALL, Period, rolling_days
from laurels.rules.records import LATEST, NO_DAY
from laurels.rules.times import moment
from laurels.rules.viewers import STRANGER, TRUSTED
from laurels.store import Board, DayIndex, Reader, View


def list_periods(reader: Reader, request: ListPeriods, viewer: int) -> Periods:
    board, now = reader.board(request.board), reader.now
    window, rules = board.window(request.window), board.rules
    before = LATEST if viewer == TRUSTED else board.freeze_time
    total, period_at = _periods_as_of(reader, board, window, before)
    newest_first = map(period_at, range(total)[::-1][request.offset :][: request.limit])
    try:
        current = _described(reader, board, board.calendar.find(window, "current", now), now)
    except Error:  # No season has begun.
        current = None
    listed = [_described(reader, board, period, now) for period in newest_first]
    ahead = board.calendar.ending_after(window, now) if window == "season" else ()
    upcoming = next((season for season in ahead if season.starts > now), None)
    return Periods(
        board.name,
        rules.title or board.name,
        window,
        rules.windows,
        rules.segments,
        current,
        total,
        listed,
        _scoring(rules, has_league=bool(board.league_terms)),
        upcoming and _described(reader, board, upcoming, now),
        moment(before) if now >= before else None,
        board.day_index.reports if viewer == TRUSTED else None,
        frozen=now >= before,
    )


def period_before(reader: Reader, board: Board, period: Period, viewer: int) -> Period | None:
    """The last earlier period of its window that has reports."""
    total, period_at = _periods_as_of(
        reader, board, period.window, LATEST if viewer == TRUSTED else board.freeze_time
    )
    place = bisect_left(range(total), period.ends, key=lambda place: period_at(place).ends)
    return period_at(place - 1) if place else None


def _periods_as_of(
    reader: Reader, board: Board, window: str, before: int
) -> tuple[int, Callable[[int], Period]]:
    """`listed_periods`, by the reports that were received before that time."""
    day_index = reader.days(board)
    if before != LATEST:
        day_index.days = {day: each for day, each in day_index.days.items() if each.first_received < before}
    total, period_at = listed_periods(board, day_index, window, reader.now)
    if window == "season" and before != LATEST:
        seasons = [each for each in map(period_at, range(total)) if _began_in_public(reader, board, each)]
        return len(seasons), seasons.__getitem__
    return total, period_at


def _scoring(rules: Rules, has_league: bool) -> Scoring:
    metrics = list(rules.weights or ())
    return Scoring(rules.order, rules.format, rules.unit, rules.sum_over, metrics, rules.show, has_league)


def _began_in_public(reader: Reader, board: Board, season: Period) -> bool:
    """Seasons may share a day, so an early report on that day does not show that this one has any."""
    if board.finish_time(season.ends) <= board.freeze_time:
        return True
    if season.starts >= board.freeze_time:
        return False
    with View(reader, board, season, viewer=STRANGER) as view:
        return bool(view.total or ((unranked := view.ranking.unranked()) and unranked.total))


def listed_periods(
    board: Board, day_index: DayIndex, window: str, now: int
) -> tuple[int, Callable[[int], Period]]:
    """The number of periods with reports, and a function that builds the nth of them, oldest first."""
    calendar, compaction = board.calendar, board.compaction
    carried = [period for period in compaction.by_period if period.window == window]
    if window == "all":
        return int(bool(day_index.days or carried)), lambda _: ALL
    if window == "season":
        found = {
            season
            for number, day in day_index.days.items()
            if number != NO_DAY
            for season in calendar.all_holding(window, number, day.first_at, day.last_at)
            if not compaction.is_frozen(season)
        }
        seasons = sorted({*found, *carried}, key=lambda season: season.ends)
        return len(seasons), seasons.__getitem__
    days = sorted(day_index.days)
    del days[: bisect_right(days, NO_DAY)]
    last_days = calendar.last_days(window, days)
    in_order = last_days[bisect_left(last_days, compaction.horizon) :]
    if carried:
        in_order = sorted({*in_order, *(period.last_day for period in carried)})
    if rolling_days(window):  # Omit future rolling periods, which also contain these days.
        del in_order[bisect_right(in_order, max([calendar.days.day_of(now), *days[-1:]])) :]
    return len(in_order), lambda place: calendar.period_on(window, in_order[place])


def _described(reader: Reader, board: Board, period: Period, now: int) -> PeriodInfo:
    reader.require_finish_logged(board, period, now)
    start, end = (None, None) if period == ALL else (moment(period.starts), moment(period.ends))
    return PeriodInfo(period.name, state_of(board, period), start, end, board.revision(period))
