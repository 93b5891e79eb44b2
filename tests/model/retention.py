"""What compaction means. The model keeps old reports, and lists those that each period still counts."""

from datetime import date, timedelta

from tests.model.answers import Ranking, as_kept, cell_of, keep, team_of
from tests.model.periods import day_range, periods_holding, rolling_days, seasons_within_a_day


def horizon_of(board, now):
    """The day before which a compaction that began now would compact."""
    if now >= board.freeze_time():
        return board.horizon
    needed = max(board.first_day_needed, board.horizon)
    return min(board.first_day_kept(now), board.last_day_begun(board.cutoff(now)), needed)


def has_work(board, now):
    if not board.rules["retain_days"] or (now >= board.freeze_time() and board.horizon == date.min):
        return False
    horizon = horizon_of(board, now)
    return bool(_before(board, _cut(board, horizon))) or any(
        day_range(board.rules, period)[1] < horizon for _, period in _periods(board, horizon)
    )


def begin(board, now, asked_at, horizon):
    """The engine's `horizon` may be that of any time since it was asked."""
    board.begun = min(max(horizon, horizon_of(board, asked_at)), horizon_of(board, now))
    board.announce(now)
    board.last_cutoff = board.cutoff(now)


def publish(model, name):
    """Finishes the compaction that has begun. Returns how many reports it deleted."""
    board = model.boards[name]
    horizon, cut = board.begun, _cut(board, board.begun)
    going = set(_before(board, cut))
    for window, period in _periods(board, horizon):
        ranking = Ranking(model, name, window, period)
        if day_range(board.rules, period)[1] < horizon:
            best, board.dropped[window, period.name] = ranking.best(board.rules["history"])
            carried = [report for report in ranking.reports if report.player in best]
        else:
            carried = [report for report in ranking.reports if report.is_gone or report in going]
        board.carried[window, period.name] = carried
        _merge_within_teams(model, board, period, carried)
    board.last_gone = max([board.last_gone, *(each.received for each in _before(board, horizon))])
    for report in going:
        report.is_gone, report.gone_in = True, board.rules["windows"][0]
    board.reports = [report for report in board.reports if not report.is_gone]
    board.horizon, board.cut, board.begun = horizon, cut, None
    return len(going)


def _merge_within_teams(model, board, period, carried):
    """Reports that become one row then have one time, which decides their team if a move is backdated."""
    groups = {}
    for report in carried if board.rules["teams"] and board.rules["keep"] == "sum" else ():
        teams = [team_of(model, board, period, report, attr) for attr in board.rules["teams"]]
        groups.setdefault((report.player, cell_of(board, report), *teams), []).append(report)
    for group in groups.values():
        at = keep(board, "sum", [as_kept(board, report) for report in group]).at
        for report in group:
            report.merged_at[period] = at


def _cut(board, horizon):
    """A rolling window needs its days until its last period that holds them is compacted."""
    longest = max(1, *map(rolling_days, board.rules["windows"]))
    return max(board.cut, horizon - timedelta(days=longest - 1))


def _before(board, day):
    """The reports before `day`. Erased players' are included, since the ledger keeps their scores."""
    return [r for r in board.ever_stored if not r.is_gone and not r.untimed and board.time_of(r)[1] < day]


def _periods(board, horizon):
    """The periods that are not yet frozen, and have reports from before the horizon."""
    rules, found = board.rules, {}
    times = [board.time_of(report) for report in _before(board, horizon)]
    for window in rules["windows"]:
        periods = [period for each in times for period in periods_holding(rules, window, *each)]
        periods += board.carried_periods(window)
        periods += seasons_within_a_day(rules, window, times)
        found |= {(window, period): None for period in periods if not board.is_frozen(period)}
    return list(found)
