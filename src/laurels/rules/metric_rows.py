"""A metric's value as a carried row, so that totals are reduced and compacted as scores are.

The value is a count of billionths, cut into limbs of nine digits. Limbs add up without carrying.
"""

from collections.abc import Callable, Iterator

import numpy as np

from laurels.api.values import Score, decode_json
from laurels.rules.carried_rows import CARRIED
from laurels.rules.records import METRIC, Numbers, Records
from laurels.rules.scores import exact
from laurels.rules.tiebreaks import BILLION, number_of

_LIMBS = 5
_LARGEST = BILLION**_LIMBS - 1


def metric_rows(
    players: list[int], metrics: list[str], hashes_of: Callable[[list[str]], Numbers], names: dict[int, str]
) -> Records:
    """A row for each player and metric, from reports' JSON. It adds the metrics' names to `names`."""
    totals: dict[tuple[int, str], int] = {}
    for player, text in zip(players, metrics, strict=True):
        for name, value in decode_json(text).items() if text else ():
            billionths = value * BILLION if type(value) is int else round(exact(value, name) * BILLION)
            totals[player, name] = totals.get((player, name), 0) + billionths
    rows = np.zeros(len(totals), CARRIED)
    if totals:
        rows["player"], its_names = zip(*totals, strict=True)
        rows["part"], rows["flags"] = hashes_of(list(its_names)), METRIC
        rows["finer"][:, :_LIMBS] = list(map(_limbs, totals.values()))
        names.update(zip(rows["part"].tolist(), its_names, strict=True))
    return rows


def metric_totals(rows: Records, names: dict[int, str]) -> Iterator[tuple[int, str, Score]]:
    """The player, name and total of each metric among reduced rows."""
    rows = rows.compress(rows["flags"] & METRIC != 0)
    for (player, part), limbs in zip(rows[["player", "part"]].tolist(), rows["finer"].tolist(), strict=True):
        total = sum(limb * BILLION**place for place, limb in enumerate(limbs[:_LIMBS]))
        yield player, names.get(part, ""), number_of(*divmod(total, BILLION))


def _limbs(billionths: int) -> list[int]:
    sign, size = -1 if billionths < 0 else 1, min(abs(billionths), _LARGEST)
    return [sign * (size // BILLION**place % BILLION) for place in range(_LIMBS)]
