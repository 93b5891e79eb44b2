"""What a change of `retain_days` or `history` would remove."""

import msgspec

from laurels.api.boards import Rules
from laurels.rules.records import NO_DAY
from laurels.rules.times import date_of
from laurels.store import Board, periods_with_reports


def removal_warning(board: Board, rules: Rules, now: int) -> str:
    """A sentence that says how much would go, if anything would. What the old rules remove is left out."""
    old, losses, causes = board.rules, [], []
    if not rules.retain_days:
        return ""
    first_day = msgspec.structs.replace(board, rules=rules).first_day_kept(now)
    days = range(max(board.first_day_kept(now), NO_DAY + 1), first_day)
    if reports := sum(day.reports for number, day in list(board.day_index.days.items()) if number in days):
        causes.append(f"`retain_days` to {rules.retain_days}")
        losses.append(f"{_counted(reports, 'report')} from before {date_of(first_day)}")
    if reports or rules.history < old.history:
        finished = periods_with_reports(board, board.cutoff_at(now))
        at_risk = [each for each in finished if rules.history < old.history or each.last_day in days]
        sizes = [board.rows_in(each) for each in at_risk if not board.compaction.is_frozen(each)]
        if excess := [size - rules.history for size in sizes if size > rules.history]:
            causes += [f"`history` to {rules.history}"] if rules.history < old.history else []
            entries, periods = _counted(sum(excess), "entry"), _counted(len(excess), "finished period")
            losses.append(f"up to {entries} below the top {rules.history:,} of {periods}")
    if not losses:
        return ""
    return f"Setting {' and '.join(causes)} would permanently remove {', and '.join(losses)}."


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {'entries' if noun == 'entry' else noun + 's'}"
