"""Compiling the kernels that warm-up requests on a small board do not reach."""

import numpy as np

from laurels.api import boards
from laurels.index.memory.ranking import Ranking
from laurels.index.players import Players
from laurels.rules.fold import fold_for
from laurels.rules.lines import as_lines
from laurels.rules.periods import ALL
from laurels.rules.records import EARLIEST, REPORT

_CROWD = 200


def warm_up_saving() -> None:
    """Saves a ranking and sorts many tied players, so that those kernels are compiled."""
    everyone, reports = Players((0, 0)), np.zeros(_CROWD, REPORT)
    everyone.table.append(as_lines(map(str, range(_CROWD))))
    reports["player"] = np.arange(_CROWD)
    ranking = Ranking(everyone, fold_for(boards.Rules(sum_over="part"), ALL), [])
    ranking.add(reports, EARLIEST)
    ranking.arrange()
    ranking.arrange(np.zeros(1, np.int32))
    saving = *everyone.to_save().values(), *ranking.to_save().values()
    ranking.add(reports, EARLIEST)
    for pieces in saving:
        list(pieces)
