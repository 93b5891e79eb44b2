"""Dense ranks and tiebreaks, beside a plain board with the same players. `core` times the plain one."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import laurels
from benchmarks.checks import SAMPLE, expect
from benchmarks.fixtures import compiled
from benchmarks.load import calls_a_second
from benchmarks.population import SCORES, player_id, random_ids
from benchmarks.run import Run
from benchmarks.tables import Row, at_most, ratio_at_most
from laurels.api.boards import Rules
from laurels.index.memory.ranking import Ranking
from laurels.index.players import Players
from laurels.rules.fold import fold_for
from laurels.rules.periods import ALL
from laurels.rules.records import EARLIEST, REPORT

FEW_SCORES = 1000
ROUNDS = 3
PLAIN_BYTES = 13  # A score, a time and flags
FOUR = {"tiebreak": ["desc"] * 4}
# For each board: its rules, how many different scores it has, and the divisor of its tiebreaks.
BOARDS: dict[str, tuple[dict[str, Any], int, int]] = {
    "plain": ({}, SCORES, 0),
    "a dense rank, few ties": ({"ties": "dense"}, SCORES, 0),
    "a dense rank, many ties": ({"ties": "dense"}, FEW_SCORES, 0),
    "a rank with four whole tiebreaks": (FOUR, FEW_SCORES, 1),
    "a rank with four tiebreaks in quarters": (FOUR, FEW_SCORES, 4),
}


def fill(board: laurels.Board, players: int, scores: int, divisor: int) -> None:
    """Submit a report for each player, and check some ranks against NumPy's."""
    random = np.random.default_rng(1)
    merits = np.column_stack([random.integers(scores, size=players), random.integers(9, size=(players, 4))])
    reports = (
        {"player": player_id(number), "score": score}
        | ({"tiebreak": [each / divisor for each in rest]} if divisor else {})
        for number, (score, *rest) in enumerate(map(np.ndarray.tolist, merits))
    )
    expect("the reports", board.submit_many(reports).counted, players)
    keys = merits @ (9 ** np.arange(5)[::-1]) if divisor else merits[:, 0]
    for number in random.integers(players, size=SAMPLE).tolist():
        better = keys[keys > keys[number]]
        ahead = len(better) + np.count_nonzero(keys[:number] == keys[number])
        expected = len(np.unique(better)) if board.rules().ties == "dense" else ahead
        expect("a rank", board.rank(player_id(number)).rank, expected + 1)


def plain_column_bytes() -> int:
    """What a plain board's ranking keeps for a player. Any more would be a cost of rules that it lacks."""
    players = Players((0, 0))
    players.table.append(b"ada\n")
    ranking = Ranking(players, fold_for(Rules(), ALL), [])
    ranking.add(np.zeros(1, REPORT), EARLIEST)
    return sum(column[:1].nbytes for column in ranking.standings)


def measure(run: Run) -> Iterator[Row]:
    run.shared(compiled)
    settings = run.settings
    ids = random_ids(settings.players, settings.players)
    with laurels.open(run.folder()) as database:
        for name, (rules, scores, divisor) in BOARDS.items():
            fill(database.set_board(name, **rules), settings.players, scores, divisor)
        rounds = [
            {name: calls_a_second(settings, database.board(name).rank, ids) for name in BOARDS}
            for _ in range(ROUNDS)
        ]
    micros = {name: 1e6 / max(rates[name] for rates in rounds) for name in BOARDS}
    plain = micros.pop("plain")
    for name, cost in micros.items():
        yield Row(f"Python: {name}, against a plain rank, µs", cost, plain, ratio_at_most(1.5))
    yield Row("a plain board's standings, bytes a player", plain_column_bytes(), target=at_most(PLAIN_BYTES))
