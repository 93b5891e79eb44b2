"""Keeping an admin's correction of a row when its import is replaced by a file that still has the old row.

The new import stores the corrected result in place of the row, under the id of the row's correction. So it is
found in the same way when that import is repeated or replaced in its turn.
"""

import polars as pl

from laurels.api.boards import Rules
from laurels.api.questions import Note
from laurels.api.values import encode_json
from laurels.features.files.questions import shown
from laurels.features.files.scores import ranks, report_ids
from laurels.features.imports.importer import Importer
from laurels.features.moderation.correction_ids import correction_id
from laurels.rules.scores import to_units
from laurels.rules.tiebreaks import BILLION, to_words


def describe(corrections: pl.DataFrame) -> list[Note]:
    """`is_kept` says whether each one's row is unchanged."""
    notes = []
    if (kept := corrections.filter("is_kept").sort("line")).height:
        line, player = kept.select("line", "player").row(0)
        notes.append(
            Note(
                f"Line {line}: the result of {shown(player)} was corrected on the board, and the file has "
                f"not changed it, so the correction stays. Such rows: {kept.height:,}."
            )
        )
    if (lost := corrections.filter(~pl.col("is_kept"))).height:
        notes.append(
            Note(
                f"A result of {shown(lost['player'][0])} was corrected on the board, but the file changes or "
                f"lacks its row, so the file takes its place. Such rows: {lost.height:,}."
            )
        )
    return notes


def with_corrections(
    rows: pl.DataFrame, kept: pl.DataFrame, importer: Importer, rules: Rules
) -> pl.DataFrame:
    """`kept` has each correction's `player` and `id`, and the `index` of its row."""
    reports = importer.reports(kept["player"].unique().to_list())
    by_id = {(each.player, each.id): each for some in reports for each in some}
    ids, changes = report_ids.ids_of(rows[kept["index"]]), []
    for (player, id, index), own_id in zip(kept.select("player", "id", "index").rows(), ids, strict=True):
        if (right := by_id.get((player, id))) is None:  # The player has just been erased.
            continue
        words = to_words(right.tiebreak)
        tiebreaks = zip(ranks.tiebreak_columns(rows), words[::2], words[1::2], strict=False)
        changes.append(
            {
                "index": index,
                "id": correction_id(own_id, 1),
                "score": to_units(right.score or 0, rules.decimals),
                "outcome": right.outcome,
                "metrics": encode_json(right.metrics).decode() if right.metrics else None,
                **{name: whole * BILLION + billionths for name, whole, billionths in tiebreaks},
            }
        )
    texts = (
        pl.col(name) if name in rows else pl.lit(None).alias(name) for name in ("id", "outcome", "metrics")
    )
    rows = rows.with_columns(each.cast(pl.String) for each in texts).with_row_index()
    schema = rows.select("index", "id", "score", "outcome", "metrics", *ranks.tiebreak_columns(rows)).schema
    return rows.update(pl.DataFrame(changes, schema), on="index", include_nulls=True).drop("index")
