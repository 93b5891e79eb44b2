"""The ranks of given players, and of a given score."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from laurels.api.errors import Error
from laurels.api.standings import Columns, Page, Rank, RankColumns, RankOfScore, Ranks, ScoreRank, Standing
from laurels.features.standings.entries import entries_of, percentile, standing_of, standings_of
from laurels.features.standings.entry_json import Listing
from laurels.features.standings.views import view_of, visible_player, visible_players
from laurels.rules.formats import score_from
from laurels.rules.scores import to_units
from laurels.rules.tiebreaks import check_tiebreak, to_words
from laurels.rules.viewers import TRUSTED
from laurels.store import Board, MustWait, Reader, Row, rows_of


class RankQuery(Struct, gc=False):
    request: Rank
    viewer: int
    value: str = ""  # of its segment, if it may be read along with other segments of that attribute


def rank(reader: Reader, request: Rank, viewer: int) -> Standing:
    player = visible_player(reader, request.board, id := str(request.player), viewer)
    with view_of(reader, request, viewer, player) as view:
        if request.approx:
            ((row, error),) = view.scope.rough_rows(np.array([player]))
        else:
            row, error = view.scope.row(player), None
    if (standing := standing_of(view, row, id)) is None:
        raise view.not_ranked(id)
    standing.error = error
    return standing


def rank_each(read: Callable[..., Any], queries: list[RankQuery]) -> list[Standing | Exception]:
    """Answers many `rank` queries, reading each ranking once. `read` is `Store.read` or `Store.read_now`."""
    answers: list[Any] = [None] * len(queries)
    for places in read(_grouped_by_view, queries):
        try:
            if len(places) == 1:  # As when requests are spread over many boards. Lists would only slow it.
                answers[places[0]] = read(rank, (query := queries[places[0]]).request, query.viewer)
                continue
            found = read(_ranks_in_one_view, [queries[place] for place in places])
        except (Error, MustWait) as error:
            found = [error] * len(places)
        for index, place in enumerate(places):
            answers[place] = found[index]
    return answers


def _grouped_by_view(reader: Reader, queries: list[RankQuery]) -> list[list[int]]:
    groups: dict[Hashable, list[int]] = defaultdict(list)
    name = board = None
    for place, query in enumerate(queries):
        request, zone = query.request, None
        if request.board != name:
            name, board = request.board, reader.find_board(request.board)
        if board and board.rules.local_days:
            zone = reader.players.zone(visible_player(reader, board.name, str(request.player), query.viewer))
        segment = None if request.segment is None else _segment_key(board, query)
        ranking = name, request.window, request.period, zone, segment
        groups[ranking, request.details, request.approx, query.viewer == TRUSTED].append(place)
    return list(groups.values())


def _segment_key(board: Board | None, query: RankQuery) -> Hashable:
    """It is the same for queries whose segments can be read together. It may set the query's `value`."""
    request = query.request
    texts = [request.segment] if isinstance(request.segment, str) else request.segment or []
    if len(texts) == 1 and board and not (board.rules.tiers or request.approx):
        attribute, _, query.value = texts[0].partition(":")
        if query.value:
            return attribute
    is_own = not all(":" in text for text in texts)
    # A small segment shows anonymous players only to themselves, so it depends on the viewer.
    return *texts, is_own and str(request.player), query.viewer


def _ranks_in_one_view(reader: Reader, queries: list[RankQuery]) -> list[Standing | Error]:
    first = queries[0].request
    ids, viewers = [str(each.request.player) for each in queries], [each.viewer for each in queries]
    players = visible_players(reader, first.board, ids, viewers)
    rows: Sequence[Row]
    errors: Sequence[int] = ()
    totals: Sequence[int] = ()
    with view_of(reader, first, viewers[0], players[0]) as view:
        if first.approx:
            rows, errors = zip(*view.scope.rough_rows(np.array(players)), strict=True)
        elif queries[0].value:
            rows, totals = view.rows_in_segments([each.value for each in queries], players)
        else:
            rows = rows_of(view.scope, players)
    standings = standings_of(view, rows, ids, viewers, totals)
    if totals:  # Tiers, small segments and standings without a rank depend on more than the segment's total.
        return [
            standing
            if standing and standing.rank and not (view.tiers or view.is_small(standing.total))
            else _rank_or_error(reader, query)
            for standing, query in zip(standings, queries, strict=True)
        ]
    for index, error in enumerate(errors):
        if standing := standings[index]:
            standing.error = error
    return [standing or view.not_ranked(ids[index]) for index, standing in enumerate(standings)]


def _rank_or_error(reader: Reader, query: RankQuery) -> Standing | Error:
    try:
        return rank(reader, query.request, query.viewer)
    except Error as error:
        if error.code != "not_ranked":
            raise
        return error


def ranks(reader: Reader, request: Ranks, viewer: int, listing: Listing = entries_of) -> Page:
    # Checking the type is quicker than calling `str` on a string.
    ids = [id if type(id) is str else str(id) for id in request.players]
    with view_of(reader, request, viewer) as view:
        rows = view.scope.rows(reader.players.find_all(view.board.game, ids))
    if np.count_nonzero(rows["rank"]) < len(rows):
        return Page(*view.heading(), listing(view, rows[rows["rank"] != 0]))
    return Page(*view.heading(), listing(view, rows, ids=ids))


def rank_columns(reader: Reader, request: RankColumns, viewer: int) -> Columns:
    """Ranks for a data frame. It is in-process only, so it hides no players."""
    with view_of(reader, request, viewer) as view:
        rows = view.scope.rows(reader.players.find_lines(view.board.game, request.lines))
    return Columns(*view.heading(), view.board.rules.decimals, rows["rank"], rows["score"], rows["at"])


def rank_of_score(reader: Reader, request: RankOfScore, viewer: int) -> ScoreRank:
    with view_of(reader, request, viewer) as view:
        rules, scope, words = view.board.rules, view.scope, []
        score = to_units(score_from(request.score, rules), rules.decimals)
        if rules.tiebreak and request.tiebreak is not None:
            check_tiebreak(request.tiebreak, rules)
            words = to_words(request.tiebreak)
        # The score is taken to be over as many parts as the leader's.
        parts = scope.page(0, 1)["parts"].item() if view.ranking.fold.parts_first and scope.total else 0
        # A new score arrives last, so with `ties: first` everyone who has the same score is ahead.
        rank = place = scope.count_better(score, words, or_equal=rules.ties == "first", parts=parts) + 1
        if rules.ties == "dense" and place > 1:
            rank = scope.page(place - 2, 1)["rank"].item() + 1
    if place > view.scope.total:
        view.require_everyone("rank for a score below them")
    total = view.total + 1
    return ScoreRank(rank, total, percentile(place, total), frozen=view.frozen)
