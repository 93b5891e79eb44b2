"""Ids chosen to collide in one ledger's table are spread out in any other's."""

import numpy as np

from laurels.dispatch import Service
from laurels.index.hash_slots import EMPTY
from laurels.index.ids import hash_lines
from laurels.rules.lines import as_lines

IDS = 1000


def longest_run(table):
    """Of occupied slots: the most that finding an id can look at."""
    return np.diff(np.flatnonzero(table._slots.table.slots == EMPTY), prepend=-1).max() - 1


def test_ids_that_collide_under_one_ledgers_secret_are_ordinary_in_another(tmp_path):
    tables = []
    for name in ("studied", "other"):
        service = Service(tmp_path / name)
        tables.append(service.store._replica.state.players.table)
        service.close()
    studied, other = tables
    candidates = [f"player-{number}" for number in range(500 * IDS)]
    # A slot comes from a hash's high bits.
    lowest = np.argsort(hash_lines(studied._key, as_lines(candidates)).view(np.uint64))[:IDS]
    for table in tables:
        table.append(as_lines(candidates[index] for index in lowest))
    assert longest_run(studied) >= IDS * 0.9
    assert longest_run(other) < IDS * 0.4
