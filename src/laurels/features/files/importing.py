"""Importing a file of scores: read it, choose the board's rules, and pass the reports to the importer."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from laurels.api.boards import Rules, SetBoard
from laurels.api.errors import Error
from laurels.api.operations import checked
from laurels.api.transfer import Import, Imported, SkippedRow
from laurels.features.files.bad_rows import BadRows
from laurels.features.files.formats.detection import open_table
from laurels.features.files.formats.tables import CHUNK_ROWS
from laurels.features.files.scores import report_ids
from laurels.features.files.scores.columns import Columns, choose_columns, score_layout
from laurels.features.files.scores.rows import RowReader
from laurels.features.imports.importer import Importer
from laurels.features.scores.batch import Batch
from laurels.rules.changes import adds_up, check_same_game, merged
from laurels.rules.records import TimeKind

_NO_GOOD_ROW = "No row of the file can be stored."


def import_scores(importer: Importer, request: Import, path: Path, scratch: Path) -> Imported:
    """Nothing is stored until every row has been read and checked."""
    existing, progress = importer.rules(), importer.progress
    changes = checked(SetBoard, {**request.rules, "board": request.board}).sent()
    del changes["board"], changes["rewrite"]
    if existing:
        check_same_game(request.board, existing, changes.get("game", existing.game))
    rules = merged(existing or Rules(), changes)
    choices: list[str] = []
    bad = BadRows(request.skip_bad, "Pass --skip-bad to store the other rows.")

    with open_table(path, request, score_layout(request, rules), scratch, choices) as table:
        columns = choose_columns(table, request, rules)
        reader = RowReader(request, rules, columns, importer.year(), bad, choices)
        reader.read(table, progress)
    decimals = rules.decimals if existing or "decimals" in changes else reader.decimals()
    rows = reader.reports(decimals, progress)
    implied = {} if existing else _implied_rules(rows, request, columns, decimals, choices)
    rules = merged(rules, implied)
    if "tiebreak" in rows and not rules.tiebreak and (request.tiebreak_col or not existing):
        raise Error(
            "invalid",
            "The file has tiebreaks, but the board has no rule for them. "
            "Pass --tiebreak asc or --tiebreak desc, or --tiebreak-col '' to leave them out.",
        )
    if request.part and rules.sum_over != "part":
        raise Error(
            "invalid",
            "The board does not add up parts, so --part would change no score. "
            "Pass --sum-over part (and --replace, if it has reports), or drop --part.",
        )
    if not existing and "keep" not in changes and not adds_up(rules):
        choices.append("Each player's best row counts (--keep sum adds their rows up).")
    _check_untimed(rows, rules, choices)

    rows, repeats = report_ids.identified(rows, bad)
    if existing and not request.replace and rules.keep == "sum" and report_ids.has_ids_made_from_times(rows):
        rows = report_ids.without_conflicts(rows, importer, bad)
    bad.check()
    if bad.count and rows.is_empty():
        bad.stop(_NO_GOOD_ROW)
    if not rows["at"].is_sorted():
        order = rows.select("at").with_row_index().sort("at", maintain_order=True)["index"]
        # A column at a time, so that a large file is never in memory twice.
        for name in rows.columns:
            rows = rows.with_columns(rows[name].gather(order))

    loaded = importer.load_scores(
        partial(_batches, rows, decimals),
        rows=rows.height,
        rules=request.rules | implied,
        replace=request.replace,
        skip_bad=request.skip_bad,
    )
    refusals = (SkippedRow(rows["line"][each.index], each.code, each.detail) for each in loaded.refusals)
    bad.add(refusals, loaded.refused)
    if not loaded.stored:
        bad.check()
        bad.stop(_NO_GOOD_ROW)
    bad.add(reader.left_out.listed, reader.left_out.count)
    return Imported(
        board=request.board,
        created=loaded.created,
        rows=reader.total,
        counted=loaded.counted,
        duplicate=loaded.duplicate + repeats,
        held=loaded.held,
        skipped=bad.count,
        skipped_rows=bad.listed,
        choices=choices,
    )


def _untimed(rows: pl.DataFrame) -> int:
    return int((rows["kind"] == int(TimeKind.UNTIMED)).sum())


def _implied_rules(
    rows: pl.DataFrame, request: Import, columns: Columns, decimals: int, choices: list[str]
) -> dict[str, Any]:
    """For a new board; the caller's own rules come first."""
    implied: dict[str, Any] = {"decimals": decimals}
    if "at" not in columns.roles or 0 < _untimed(rows) == rows.height:
        implied["ties"] = "shared"
    if request.count:
        implied["keep"] = "sum"
    if request.part:
        implied["sum_over"] = "part"
    if request.attr:
        implied["segments"] = list(dict.fromkeys(request.attr))
    if columns.export == "standings" and rows.height > 1:
        # The ranks show the rules that gave them.
        scores = rows.sort("rank", maintain_order=True)["score"]
        if scores.is_sorted() and scores[0] != scores[-1]:
            implied["order"] = "asc"
        if rows["rank"].n_unique() < rows.height:
            implied["ties"] = "shared"
    implied = {rule: value for rule, value in implied.items() if rule not in request.rules}
    if implied:
        spelled = (
            f"{rule} {','.join(value) if rule == 'segments' else value}" for rule, value in implied.items()
        )
        choices.append(f"From the file, the new board has: {'; '.join(spelled)}.")
    return implied


def _check_untimed(rows: pl.DataFrame, rules: Rules, choices: list[str]) -> None:
    if not (untimed := _untimed(rows)):
        return
    if "all" not in rules.windows:
        raise Error(
            "invalid_time",
            f"{untimed:,} rows have no time, and such rows count only in the window `all`, which the board "
            "lacks. Name the column of times with --at, or give the rows a --date.",
        )
    which = "The rows" if untimed == rows.height else f"{untimed:,} of the rows"
    choices.append(f"{which} have no time, so they count only in `all` (--at or --date gives them one).")
    if adds_up(rules) and untimed == rows.height and "id" not in rows:
        choices.append(
            "Without times or ids, a changed copy of this file would add to it; --replace would not."
        )


def _batches(rows: pl.DataFrame, decimals: int) -> Iterator[Batch]:
    for some in rows.iter_slices(CHUNK_ROWS):
        texts = {
            name: some[name].fill_null("").to_list()
            for name in some.columns
            if name in ("part", "metrics", "meta", "name") or name.startswith("attrs.")
        }
        yield Batch(
            players=some["player"].to_list(),
            ids=report_ids.ids_of(some).to_list(),
            decimals=decimals,
            scores=some["score"].to_numpy(writable=True),
            at=some["at"].to_numpy(writable=True),
            at_kinds=some["kind"].to_numpy().astype(np.int64),
            backfill=np.ones(some.height, np.bool_),
            tiebreaks=some["tiebreak"].fill_null(0).to_numpy(writable=True) if "tiebreak" in some else None,
            parts=texts.pop("part", None),
            metrics=texts.pop("metrics", None),
            metas=texts.pop("meta", None),
            names=texts.pop("name", None),
            attrs={name.removeprefix("attrs."): values for name, values in texts.items()},
        )
