"""Finds, in a file's first rows, the column that would answer an import's question."""

import polars as pl

from laurels.api.questions import Answer
from laurels.features.files.cells import numbers, results
from laurels.features.files.cells.texts import cleaned, without_missing
from laurels.features.files.formats.tables import Table
from laurels.features.files.questions import answer, shown

_ROWS = 2000


def columns_in_rank_order(
    table: Table, rank: int | None, score: int | None = None, **options: bool | None
) -> list[Answer]:
    """Offers the columns, other than `score`, that only rise or only fall with the ranks."""
    if rank is None:
        return []
    head = table.head().head(_ROWS)
    ranks = results.ranks(cleaned(head[str(rank)], table, False))
    found = []
    for at, name in enumerate(table.names):
        if at == score:
            continue
        cells, _ = results.split_scores(without_missing(cleaned(head[str(at)], table, False)))
        readings = (numbers.plain_numbers(cells["number"], mark) for mark in numbers.SPELLINGS)
        values = max(readings, key=pl.Series.count).cast(pl.Float64, strict=False)
        if "exact" in cells:
            values = values.fill_null(cells["exact"].cast(pl.Float64))
        pairs = pl.DataFrame({"rank": ranks, "value": values}).drop_nulls().sort("rank", maintain_order=True)
        steps = pairs["value"].diff()
        rises, falls = int((steps > 0).sum()), int((steps < 0).sum())
        # Another numbering of the places, or of the rows, is no score.
        ties = pairs.select(pl.len().over("rank")).to_series()
        counts_rows = 2 * ((pairs["value"] - pairs["rank"]).abs() <= ties).sum() > pairs.height
        # A few rows may be out of order, as after a penalty.
        follows = min(rises, falls) <= max(rises, falls) // 50 and rises + falls
        if follows and name.strip() and not counts_rows and 2 * pairs.height > ranks.count():
            found.append((min(rises, falls), -pairs.height, at))
    labels = (table.labels[at] for *_, at in sorted(found)[:3])
    return [
        answer(f"The scores are in {shown(label)}, which fits the ranks", score=label, **options)
        for label in labels
    ]


def telling_apart(table: Table, players: list[int], others: list[int]) -> int | None:
    """The first of the columns `others` that, with those of `players`, differs on every row."""
    keys = [str(at) for at in players]
    repeated = table.head().drop_nulls(keys).filter(pl.struct(keys).is_duplicated())
    for at in others if repeated.height else ():
        if not repeated.select(*keys, str(at)).is_duplicated().any():
            return at
    return None
