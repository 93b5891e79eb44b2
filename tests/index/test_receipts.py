import random

import numpy as np
import pytest

from laurels.index import receipts as module
from laurels.index import tuning
from laurels.index.receipts import Receipts
from laurels.rules.records import NONE, ROW_BITS, Mark


@pytest.fixture
def filled(tmp_path, monkeypatch):
    """Receipts spread over merged files, a run in memory and the tail, with the plain list of them."""
    monkeypatch.setattr(tuning, "RECEIPT_TAIL", 8)
    monkeypatch.setattr(tuning, "RUNS_MERGED", 3)
    monkeypatch.setattr(module, "_MERGED_AT_ONCE", 5)
    chance, listed = random.Random(0), []
    receipts = Receipts(tmp_path, tmp_path, lambda mark: True)
    for position in range(1, 101):
        board = chance.choice([1, 2])
        rows = [
            (chance.randrange(6), chance.choice([0, 7, 2**32 - 1]), position << ROW_BITS | row)
            for row in range(3)
        ]
        receipts.add(board, *np.array(rows).T)
        receipts.reached(Mark(position, position))
        listed += [(board, *row) for row in rows]
        if position < 95:
            receipts.compact()
    return receipts, listed


def addresses(found):
    return sorted(found[:, 1].tolist())


def test_a_report_or_a_history_is_found_wherever_it_lies(filled):
    receipts, listed = filled
    for player in range(7):
        alone, theirs = np.array([player]), [each for each in listed if each[1] == player]
        assert addresses(receipts.of_players(NONE, alone)) == [each[3] for each in theirs]
        recent = [each[3] for each in theirs if each[0] == 2 and each[3] >> ROW_BITS > 50]
        assert addresses(receipts.of_players(2, alone, after_position=50)) == recent
        same_id = [each[3] for each in theirs if (each[0], each[2]) == (1, 2**32 - 1)]
        assert addresses(receipts.of_reports(1, alone, np.array([2**32 - 1]))) == same_id


def test_merging_keeps_the_files_few(filled, tmp_path):
    assert 1 <= len(list(tmp_path.iterdir())) <= 8


def test_runs_from_another_future_of_the_ledger_are_dropped(filled, tmp_path):
    _, listed = filled
    receipts = Receipts(tmp_path, tmp_path, lambda mark: mark.position <= 90)
    assert 0 < receipts.sorted_through <= 90
    kept = [each[3] for each in listed if each[3] >> ROW_BITS <= receipts.sorted_through]
    assert addresses(receipts.of_players(NONE, np.arange(6))) == kept


@pytest.mark.parametrize("power", [1, 8])
def test_a_long_run_is_searched_rightly_whether_or_not_its_players_are_evenly_spread(tmp_path, power):
    players = (np.random.default_rng(0).random(20_000) ** power * 5000).astype(np.int64) + 1
    receipts = Receipts(tmp_path, tmp_path, lambda mark: True)
    receipts.add(1, players, players % 3, np.arange(len(players)) + (1 << ROW_BITS))
    receipts.reached(Mark(20, 20), closing=True)
    found = receipts.of_players(1, np.arange(5003))[:, 0]
    assert (np.bincount(found, minlength=5003) == np.bincount(players, minlength=5003)).all()
