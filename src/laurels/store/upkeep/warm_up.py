"""Compiling the kernels that warm-up requests on a small board do not reach."""

import numpy as np

from laurels.api import boards
from laurels.api.scratch import scratch_folder
from laurels.index.memory.ranking import Ranking
from laurels.index.memory.saved_order import SavedOrder
from laurels.index.players import Players
from laurels.index.receipts import Receipts
from laurels.rules.fold import fold_for
from laurels.rules.lines import as_lines
from laurels.rules.periods import ALL
from laurels.rules.records import EARLIEST, REPORT, ROW_BITS, Mark

_CROWD = 200


def warm_up_saving() -> None:
    """Saves a ranking, sorts many tied players and searches sorted receipts, so that those are compiled."""
    everyone, reports = Players((0, 0)), np.zeros(_CROWD, REPORT)
    everyone.table.append(as_lines(map(str, range(_CROWD))))
    reports["player"] = np.arange(_CROWD)
    ranking = Ranking(everyone, fold_for(boards.Rules(sum_over="part"), ALL), [])
    ranking.add(reports, EARLIEST)
    ranking.arrange()
    SavedOrder(np.zeros(1, np.int32)).unmoved(np.ones(1, np.bool_))
    ranking.place_in_tie(0)
    saving = *everyone.to_save().values(), *ranking.to_save().values()
    ranking.add(reports, EARLIEST)
    for pieces in saving:
        list(pieces)
    with scratch_folder() as folder:
        receipts, one = Receipts(folder, folder, lambda mark: True), np.ones(1, np.int64)
        receipts.add(1, one, one, one << ROW_BITS)
        receipts.reached(Mark(1, 0), closing=True)
        receipts.of_players(1, one)
