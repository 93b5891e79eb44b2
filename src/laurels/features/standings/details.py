"""The fields that `details=true` adds. They are computed from reports, so rankings need not store them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from laurels.api.standings import Entry
from laurels.api.values import Score
from laurels.features.standings.views import BoardView
from laurels.rules.carried_rows import CARRIED, by_cell, by_player, scores_among
from laurels.rules.metric_rows import metric_totals
from laurels.rules.periods import Period
from laurels.rules.records import EARLIEST, NO_DAY, VOID, Numbers, Records, joined
from laurels.rules.scores import from_units
from laurels.rules.streaks import STREAKS, by_day, day_rows, runs
from laurels.rules.times import date_of, moment
from laurels.store import Board, Chunk, Reader, Summary, Texts, TextsWithoutIds


def add_details(view: BoardView, entries: Sequence[Entry], players: Numbers) -> None:
    rules, fold = view.board.rules, view.ranking.fold
    scores, days = _rows_of(view, np.unique(players))
    cells, streaks = by_cell(rules, fold, scores.rows), _streaks(view, by_day(rules, days.rows))
    metrics: dict[int, dict[str, Score]] = defaultdict(dict)
    for player, name, total in sorted(metric_totals(cells, scores.part_names)):
        metrics[player][name] = total
    cells = scores_among(cells)
    parts: dict[int, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    if rules.sum_over:
        for player, key, score in cells[["player", rules.sum_over, "score"]][cells["outcome"] <= 0].tolist():
            name = scores.part_names.get(key, "") if rules.sum_over == "part" else _name_of_day(view, key)
            parts[player][name] += score
    totals = by_player(rules, fold, cells)[["player", "count", "last_at", "last_score"]].tolist()
    lasts = {player: rest for player, *rest in totals}
    # Never more than the view holds, so that `if_reports` cannot vouch for a score that is out of date.
    through, before = min(view.settled, view.through), view.ranked_period.received_before
    counts = view.reader.report_counts(view.board, players, through, before)
    for entry, player in zip(entries, players.tolist(), strict=True):
        entry.reports = counts[player]
        entry.metrics, entry.streak = metrics.get(player), streaks.get(player, 0)
        entry.count, at, score = lasts.get(player, (None, EARLIEST, 0))
        if at != EARLIEST:
            entry.last_at, entry.last_score = moment(at), from_units(score, rules.decimals)
        if player in parts:
            entry.parts = {
                name: from_units(each, rules.decimals) for name, each in sorted(parts[player].items())
            }


def current_days(reader: Reader, board: Board, players: Numbers) -> Numbers:
    """The day that it is now for each player."""
    zones, now = reader.players.zones(players), reader.now
    by_zone = np.zeros(zones.max(initial=0) + 1, np.int64)
    for zone in np.flatnonzero(np.bincount(zones)).tolist():
        by_zone[zone] = board.calendar.days_for(reader.players.zone_names[zone]).day_of(now)
    return by_zone[zones]


def _streaks(view: BoardView, days: Records) -> dict[int, int]:
    """The streak of each player whose streak ends today or yesterday."""
    todays = partial(current_days, view.reader, view.board)
    lasts = runs(days.compress(days["day"] <= todays(days["player"])))
    lasts = lasts.compress(lasts["day"] >= todays(lasts["player"]) - 1)
    return dict(zip(lasts["player"].tolist(), (lasts["part"] + 1).tolist(), strict=True))


def _rows_of(view: BoardView, players: Numbers) -> tuple[Summary, Summary]:
    """The players' rows in the period, and those of their streaks. Each player's are in order."""
    history, board, fold = view.reader.history, view.board, view.ranking.fold
    is_frozen, own = board.compaction.is_frozen(view.period), view.ranked_period
    streaks = STREAKS._replace(received_before=own.received_before)

    def read(find: Callable[[Texts], Records]) -> dict[Period, Chunk]:
        reports = find(texts := TextsWithoutIds([], [], []))
        reports["flags"][reports["received"] > view.received] |= VOID  # The view does not hold them.
        days = day_rows(board.admitted(streaks, reports))
        reports["flags"][board.left_out(own, reports)] |= VOID
        return {own: history.as_carried(board, fold, reports, texts), streaks: Chunk(board.number, days, {})}

    def add(period: Period, summary: Summary, addresses: Numbers) -> Summary:
        _, rows, names = read(partial(history.at, board, addresses))[period]
        rows = joined([summary.rows, rows], CARRIED)
        rows = by_day(board.rules, rows) if period == streaks else by_cell(board.rules, fold, rows)
        return Summary(rows.copy(), summary.part_names | names)

    long, settled = history.long_among(board, players, streaks), min(view.settled, view.through)
    recent = [read(partial(history.of_players, board, players[~np.isin(players, long)], view.through))]
    if long:
        recent.append(read(partial(history.of_players, board, np.array(long), view.through, after=settled)))

    def gathered(period: Period) -> Summary:
        chunks = history.carried(board, period, players)
        found = [Summary(board.admitted(period, chunk.rows), chunk.names) for chunk in chunks]
        if period == streaks or not is_frozen:
            empty = Summary(joined([], CARRIED))
            found += [
                history.summary(board, each, settled, period, empty, partial(add, period)) for each in long
            ]
            found += [Summary(each[period].rows, each[period].names) for each in recent]
        names = {part: name for each in found for part, name in each.part_names.items()}
        return Summary(joined([each.rows for each in found], CARRIED), names)

    return gathered(own), gathered(streaks)


def _name_of_day(view: BoardView, day: int) -> str:
    compaction, period = view.board.compaction, view.period
    if day == NO_DAY:
        return ""
    is_merged = period.first_day < period.last_day and not view.board.rules.best_parts
    if is_merged and (day < compaction.cut or compaction.is_frozen(period)):
        return "compacted"
    return date_of(day).isoformat()
