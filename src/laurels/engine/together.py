"""Many players' standings in one reading of each ranking, since a sharded index charges by the round trip."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.standings import Rank, Standing
from laurels.engine import queries
from laurels.engine.core import Core
from laurels.engine.entries import standing_of
from laurels.engine.submitting import Job, awaited_standings
from laurels.engine.views import TRUSTED, View, view_of, visible_player
from laurels.rules.periods import Period

WhenReady = Callable[..., Any]


def read_standings(core: Core, when_ready: WhenReady, jobs: list[Job]) -> None:
    """The reports are durable, so a failing index costs their replies only the standings."""
    by_ranking = defaultdict(list)
    with core.state.lock:
        for job in jobs:
            for board, period, player in awaited_standings(core.state, job):
                by_ranking[board.number, period].append((job, player))
    for (number, period), awaiting in by_ranking.items():
        with suppress(Error):
            when_ready(_read_standings, core, number, period, awaiting)
    for job in jobs:
        job.windows_read = limits.WINDOWS


def ranks(core: Core, when_ready: WhenReady, asked: list[tuple[Rank, int]]) -> list[Standing | Error]:
    alike = defaultdict(list)
    for place, (request, _) in enumerate(asked):
        board = core.state.named.get(request.board)
        plain = board and not (board.rules.local_days or request.segment or request.details)
        alike[(request.board, request.window, request.period, request.approx) if plain else place].append(
            place
        )
    answers: dict[int, Standing | Error] = {}
    for places in alike.values():
        try:
            answers.update(
                zip(places, when_ready(_ranks, core, [asked[each] for each in places]), strict=True)
            )
        except Error as error:
            answers.update(dict.fromkeys(places, error))
    return [answers[place] for place in range(len(asked))]


def _read_standings(core: Core, number: int, period: Period, awaiting: list[tuple[Job, int]]) -> None:
    state = core.state
    with state.lock:
        if (board := state.facts.boards.get(number)) is None or not board.has(period):
            return
        # A ledger that was restored meanwhile may not have these players.
        awaiting = [(job, player) for job, player in awaiting if player < state.players.table.count]
        view = View(state, board, period, TRUSTED)
        rows = view.scope.rows(np.array([player for _, player in awaiting], np.int64))
    for (job, _), row in zip(awaiting, rows.tolist(), strict=True):
        if standing := standing_of(view, row, str(job.reports[0].player)):
            job.standings[period.window] = standing


def _ranks(core: Core, asked: list[tuple[Rank, int]]) -> list[Standing | Error]:
    if len(asked) == 1:
        return [queries.rank(core, *asked[0])]
    state, ids = core.state, [str(request.player) for request, _ in asked]
    with state.lock:
        players = [visible_player(state, id, viewer) for id, (_, viewer) in zip(ids, asked, strict=True)]
        view = view_of(core, state, *asked[0])
        if asked[0][0].approx:
            rows, errors = zip(*view.scope.rough_rows(np.array(players)), strict=True)
        else:
            rows, errors = view.scope.rows(np.array(players)).tolist(), (None,) * len(ids)
    answers: list[Standing | Error] = []
    for row, id, error in zip(rows, ids, errors, strict=True):
        if standing := standing_of(view, row, id):
            standing.error = error
        answers.append(standing or queries.not_ranked(view, id))
    return answers
