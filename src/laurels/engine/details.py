"""What `details=true` adds. It comes from the players' reports, so that no standing pays memory for it."""

from collections.abc import Sequence

import numpy as np

from laurels.api.standings import Entry
from laurels.engine.history import no_texts
from laurels.engine.views import View
from laurels.index.memory.ranking import Ranking
from laurels.rules import fold as folding
from laurels.rules.records import EARLIEST, NO_DAY, Numbers
from laurels.rules.scores import from_units
from laurels.rules.times import date_of, moment


def add_details(view: View, entries: Sequence[Entry], players: Numbers) -> None:
    state, rules, fold = view.state, view.board.rules, view.ranking.fold
    reports = state.history.of_players(view.board, np.unique(players), view.through, texts := no_texts())
    reports = reports[reports["received"] <= view.received]  # Stamps rise, so `texts` stay in step.
    rows, counted = np.empty((2, len(reports)), np.int64)
    count, _ = folding.choose(fold, reports, rows, counted)
    reports = reports.take(rows := rows[:count])
    counts: dict[int, int] = {}
    latest: dict[int, tuple[int, int]] = {}
    for player, at, score in reports[["player", "at", "score"]].tolist():
        counts[player] = counts.get(player, 0) + 1
        if player not in latest or at >= latest[player][0]:
            latest[player] = at, score
    parts: dict[int, dict[str, int]] = {}
    if rules.sum_over:
        if rules.sum_over == "part":
            names = [texts.parts[row] for row in rows.tolist()]
        else:
            names = ["" if day == NO_DAY else date_of(day).isoformat() for day in reports["day"].tolist()]
        # Each of a player's parts stands in as a player of its own, for the same fold to reduce.
        cells: dict[tuple[int, str], int] = {}
        pairs = zip(reports["player"].tolist(), names, strict=True)
        reports["player"] = [cells.setdefault(pair, len(cells)) for pair in pairs]
        scratch = Ranking(state.players, fold._replace(cells=folding.NO_CELLS), [])
        scratch.add(reports, EARLIEST)
        scores = (scratch.standings.kept["score"] * fold.score_sign).tolist()
        for (player, name), cell in sorted(cells.items()):
            parts.setdefault(player, {})[name] = scores[cell]
    for entry, player in zip(entries, players.tolist(), strict=True):
        if player in latest:
            at, score = latest[player]
            entry.count, entry.last_at, entry.last_score = (
                counts[player],
                moment(at),
                from_units(score, rules.decimals),
            )
        if player in parts:
            entry.parts = {name: from_units(score, rules.decimals) for name, score in parts[player].items()}
