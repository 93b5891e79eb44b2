"""The fields that `details=true` adds. They are computed from reports, so rankings need not store them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from laurels.api.standings import Entry
from laurels.features.standings.views import BoardView
from laurels.rules.carried_rows import CARRIED, by_cell, by_player, carried_of
from laurels.rules.records import NO_DAY, Numbers, Records, joined
from laurels.rules.scores import from_units
from laurels.rules.times import date_of, moment
from laurels.store import Chunk, Summary, Texts, no_texts


def add_details(view: BoardView, entries: Sequence[Entry], players: Numbers) -> None:
    rules, fold, each_once = view.board.rules, view.ranking.fold, np.unique(players)
    chunks = list(view.reader.history.carried(view.board, view.period, each_once))
    if not view.board.compaction.is_frozen(view.period):
        chunks += _of_reports(view, each_once)
    rows = [chunk.rows for chunk in chunks]
    names = {part: name for chunk in chunks for part, name in chunk.names.items()}
    cells = by_cell(rules, fold, joined(rows, CARRIED))
    parts: dict[int, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for player, key, score in cells[["player", rules.sum_over, "score"]].tolist() if rules.sum_over else ():
        parts[player][names.get(key, "") if rules.sum_over == "part" else _name_of_day(view, key)] += score
    totals = by_player(rules, fold, cells)[["player", "count", "last_at", "last_score"]].tolist()
    lasts = {player: rest for player, *rest in totals}
    for entry, player in zip(entries, players.tolist(), strict=True):
        if player in lasts:
            entry.count, at, score = lasts[player]
            entry.last_at, entry.last_score = moment(at), from_units(score, rules.decimals)
        if player in parts:
            entry.parts = {
                name: from_units(each, rules.decimals) for name, each in sorted(parts[player].items())
            }


def _of_reports(view: BoardView, players: Numbers) -> Iterator[Chunk]:
    """Subtotal rows for the players' reports that the view includes, in order for each player."""
    history, board, fold = view.reader.history, view.board, view.ranking.fold

    def read(find: Callable[[Texts | None], Records]) -> Chunk:
        reports = find(texts := no_texts() if board.rules.sum_over == "part" else None)
        names = dict(zip(reports["part"].tolist(), texts.parts, strict=True)) if texts else {}
        return Chunk(
            board.number, carried_of(fold, reports.compress(reports["received"] <= view.received)), names
        )

    def add(summary: Summary, addresses: Numbers) -> Summary:
        _, rows, names = read(partial(history.at, board, addresses))
        cells = by_cell(board.rules, fold, joined([summary.rows, rows], CARRIED)).copy()
        return Summary(cells, summary.part_names | names)

    if long := history.long_among(board, players, view.period):
        settled, empty = min(view.settled, view.through), Summary(joined([], CARRIED))
        for player in long:
            summary = history.summary(board, player, settled, view.period, empty, add)
            yield Chunk(board.number, summary.rows, summary.part_names)
        yield read(partial(history.of_players, board, np.array(long), view.through, after=settled))
        players = players[~np.isin(players, long)]
    yield read(partial(history.of_players, board, players, view.through))


def _name_of_day(view: BoardView, day: int) -> str:
    compaction, period = view.board.compaction, view.period
    if day == NO_DAY:
        return ""
    if period.first_day < period.last_day and (day < compaction.cut or compaction.is_frozen(period)):
        return "compacted"
    return date_of(day).isoformat()
