"""Importing a file of scores: read it, choose the board's rules, check it, and store its reports."""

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
from laurels.features.files.scores import advice, earlier_imports, finish_times, people, ranks, report_ids
from laurels.features.files.scores.columns import Columns, check_flags, choose_columns, score_layout
from laurels.features.files.scores.rows import RowReader
from laurels.features.imports.importer import Importer
from laurels.features.scores.batch import Batch
from laurels.rules.changes import adds_up, check_same_game, merged, upgraded
from laurels.rules.periods import window_code
from laurels.rules.records import TimeKind
from laurels.rules.tiebreaks import BILLION, directions

_NO_GOOD_ROW = "No row of the file can be stored."


def import_scores(importer: Importer, request: Import, path: Path, scratch: Path) -> Imported:
    """Nothing is stored until every row has been read and checked."""
    existing, progress = importer.rules(), importer.progress
    changes = checked(SetBoard, {**request.rules, "board": request.board}).sent()
    del changes["board"], changes["rewrite"]
    if existing:
        check_same_game(request.board, existing, changes.get("game", existing.game))
    # `best_parts` is valid only with the rule that parts imply.
    by_parts = {"sum_over": "part"} if not existing and (request.part or request.parts) else {}
    rules = merged(existing or Rules(), by_parts | changes)
    if (not existing or request.replace) and "edition" not in changes:
        rules = upgraded(rules, compacted=False)
    check_flags(request, rules)
    choices: list[str] = []
    bad = BadRows(request.skip_bad, skippable=True)

    with open_table(path, request, score_layout(request, rules), scratch, choices) as table:
        columns = choose_columns(table, request, rules, importer.has_any if existing else None)
        reader = RowReader(request, rules, columns, importer.year(), bad, choices)
        reader.read(table, progress)
    if (request.replace or request.replace_import) and not reader.total:
        raise Error(
            "invalid_file",
            "The file has no rows, so it can replace nothing. Check that it was saved in full.",
        )
    implied = _decimals(reader, importer, request)
    decimals = implied.get("decimals", rules.decimals)
    rows = reader.reports(decimals, progress)
    hint = partial(advice.columns_in_rank_order, table, columns.roles.get("rank"), columns.roles.get("score"))
    if "score" in columns.roles and bad.count > max(1, rows.height) and bad.listed[0].code == "invalid_score":
        bad.check(
            f"Most rows are like it. {hint()}If the scores are in another column, name it with --score."
        )
    has_durations = "duration" in (reader.format, rules.format) or columns.scores_are_times
    order = rules.order if existing else changes.get("order", "asc")
    if has_durations and order == "asc" and not (request.verbatim or columns.export):
        rows = finish_times.checked(rows, bad)
    rows = rows.drop(finish_times.CLUES, strict=False)
    bad.check()
    rows, repeats = report_ids.identified(rows, bad, request.only_window)

    has_ranks = "rank" in rows and ranks.is_one_contest(rows)
    rows = _in_time_order(ranks.in_rank_order(rows) if has_ranks and _untimed(rows) == rows.height else rows)
    published = ranks.FileRanks(rows, columns.headings("rank")[0]) if has_ranks else None
    if not existing:
        implied |= _rules_of_new_board(request, columns, reader)
    implied = {rule: value for rule, value in implied.items() if rule not in request.rules}
    if published:
        free = {"tiebreak"} if request.replace and not rules.tiebreak else set()
        free = (free if existing else {"order", "ties", "tiebreak"}) - request.rules.keys()
        implied |= published.implied_rules(merged(rules, implied), free)
    rules = merged(rules, implied)
    _check_fit(rows, request, rules, reader.format if existing else None, is_new=not existing)
    _say_rules("The board now has" if existing else "From the file, the new board has", implied, choices)
    if not (existing or "keep" in changes or adds_up(rules) or has_ranks):
        choices.append("Each player's best row counts (--keep sum adds their rows up).")
    _check_untimed(rows, rules, choices)

    is_timeless = bool(rows.height) and not reader.has_times and "id" not in rows
    plan = earlier_imports.Plan()
    if existing and not request.replace:
        if is_timeless:
            plan = earlier_imports.plan(rows, importer, request, rules, existing.decimals, choices)
            rows = rows.with_columns(slot=pl.lit(plan.slot))
        elif request.replace_import:
            raise Error(
                "invalid",
                "--replace-import is for rows without times or ids. To correct one of these, void its "
                "earlier report with `laurels void`, and import the file without this flag. "
                "(--replace would drop every report that is not in this file.)",
            )
        elif rules.keep == "sum" and report_ids.has_ids_made_from_times(rows):
            rows = report_ids.without_conflicts(rows, importer, bad)
        elif rules.keep == "best" and report_ids.has_ids_made_from_times(rows):
            choices += report_ids.correction_warnings(rows, importer, request.board)
    bad.check()
    if bad.count and rows.is_empty():
        bad.stop(_NO_GOOD_ROW)
    if not plan.is_repeat:
        if is_timeless and not (request.player or request.as_player or request.count or "part" in rows):
            people.check_namesakes(rows, table, columns)
        if not request.rename:
            people.check_names(rows, importer, rules.game)
    rank_check = None
    if published:
        rank_check = published.check(rules, hint, choices)
    elif "rank" in rows and rows["rank"].count():
        choices.append("The file's ranks were not checked, because its players have several each.")
    preview = ranks.preview(rows, rules) if request.dry_run and rows.height else []
    if len(plan.stored):
        rows = rows.filter(~pl.int_range(pl.len()).is_in(plan.stored.cast(pl.Int64).implode()))

    loaded = importer.load_scores(
        partial(_batches, rows, decimals),
        rows=rows.height,
        rules=request.rules | implied,
        replace=request.replace,
        skip_bad=request.skip_bad,
        voids=plan.voids,
        dry_run=request.dry_run,
    )
    refusals = (SkippedRow(rows["line"][each.index], each.code, each.detail) for each in loaded.refusals)
    bad.add(refusals, loaded.refused)
    if not loaded.stored:
        if bad.listed[0].code == "conflict" and not request.skip_bad:
            bad.stop(
                "If this file corrects an earlier one, pass --replace. If it holds no report ids, --id ''."
            )
        bad.check()
        bad.stop(_NO_GOOD_ROW)
    if loaded.duplicate and not (is_timeless or request.dry_run):
        attributes = rows.drop("name", strict=False)
        if unset := people.unset_attributes(people.changed_profiles(attributes, importer, rules.game)):
            choices.append(
                f"Duplicates set no attributes, so some players still lack {unset}. "
                "Set it with `laurels player set`."
            )
    bad.add(reader.left_out.listed, reader.left_out.count)
    return Imported(
        board=request.board,
        created=loaded.created,
        rows=reader.total,
        counted=loaded.counted,
        duplicate=loaded.duplicate + repeats + len(plan.stored),
        held=loaded.held,
        skipped=bad.count,
        skipped_rows=bad.listed,
        choices=choices,
        voided=len(plan.voids),
        ranks=rank_check,
        dry_run=request.dry_run,
        standings=preview,
    )


def _untimed(rows: pl.DataFrame) -> int:
    return int((rows["kind"] == int(TimeKind.UNTIMED)).sum())


def _in_time_order(rows: pl.DataFrame) -> pl.DataFrame:
    if not rows["at"].is_sorted():
        order = rows.select("at").with_row_index().sort("at", maintain_order=True)["index"]
        # A column at a time, so that a large file is never in memory twice.
        for name in rows.columns:
            rows = rows.with_columns(rows[name].gather(order))
    return rows


def _decimals(reader: RowReader, importer: Importer, request: Import) -> dict[str, Any]:
    """The rule that keeps the file's scores from being rounded, if the board needs it."""
    existing = importer.rules()
    if "decimals" in request.rules:
        return {}
    if not existing:
        return {"decimals": reader.decimals(padded=True)}
    if (
        reader.decimals(padded=True) <= existing.decimals
        or (needed := reader.decimals()) <= existing.decimals
    ):
        return {}
    if importer.takes_submissions():
        rounding = (
            f", or --decimals {existing.decimals} to round the file's scores" if existing.decimals else ""
        )
        raise Error(
            "invalid_score",
            f"The file's scores need {needed} decimals, but the board has {existing.decimals}, and takes "
            f"submitted reports too. Nothing was stored. Pass --decimals {needed} to raise it{rounding}.",
        )
    return {"decimals": needed}


def _rules_of_new_board(request: Import, columns: Columns, reader: RowReader) -> dict[str, Any]:
    """The file's ranks, and then the caller's own rules, overrule these."""
    implied: dict[str, Any] = {}
    if reader.format:
        implied["format"] = reader.format
    if "duration" in (reader.format, request.rules.get("format")) or columns.scores_are_times:
        implied["order"] = "asc"
    if not reader.has_times:
        implied["ties"] = "shared"
    if request.count:
        implied["keep"] = "sum"
    if request.part or request.parts:
        implied["sum_over"] = "part"
    if request.attr:
        implied["segments"] = list(dict.fromkeys(request.attr))
    return implied


def _say_rules(start: str, rules: dict[str, Any], choices: list[str]) -> None:
    spelled = [f"{rule} {','.join(value) if type(value) is list else value}" for rule, value in rules.items()]
    if spelled:
        choices.append(f"{start}: {'; '.join(spelled)}.")


def _check_fit(
    rows: pl.DataFrame, request: Import, rules: Rules, format: str | None, *, is_new: bool
) -> None:
    """Refuses columns that the board's rules would ignore or misread."""
    found, compared = len(ranks.tiebreak_columns(rows)), len(directions(rules))
    if found and not compared and (request.tiebreak_col or is_new):
        flags = (f"--tiebreak {','.join([direction] * found)}" for direction in ("asc", "desc"))
        raise Error(
            "invalid",
            "The file has tiebreaks, but the board has no rule for them. "
            f"Pass {' or '.join(flags)}, or --tiebreak-col '' to leave them out.",
        )
    if found and compared and found != compared:
        raise Error(
            "invalid",
            f"The board compares {compared} tiebreaks, but the file has {found}. Repeat --tiebreak-col.",
        )
    if (request.part or request.parts) and rules.sum_over != "part":
        raise Error(
            "invalid",
            "The board does not add up parts, so they would change no score. "
            "Pass --sum-over part (and --replace, if it has reports), or drop --part or --parts.",
        )
    if format and format != rules.format and "format" not in request.rules:
        raise Error(
            "invalid_score",
            f"The file's scores have the format {format}, but the board's is {rules.format}. Import into a "
            f"new board, or pass --format {format} to change this one.",
        )


def _check_untimed(rows: pl.DataFrame, rules: Rules, choices: list[str]) -> None:
    if not (untimed := _untimed(rows)):
        return
    is_limited = "only_window" in rows and rows.filter(kind=int(TimeKind.UNTIMED))["only_window"].count()
    if "all" not in rules.windows or is_limited:
        raise Error(
            "invalid_time",
            f"{untimed:,} rows have no time, and such rows count only in the window `all`, which "
            f"{'--only-window leaves out' if is_limited else 'the board lacks'}. "
            "Name the column of times with --at, or give the rows a --date.",
        )
    if rules.windows != ["all"] or untimed < rows.height:
        which = "The rows" if untimed == rows.height else f"{untimed:,} of the rows"
        choices.append(f"{which} have no time, so they count only in `all` (--at or --date gives them one).")


def _batches(rows: pl.DataFrame, decimals: int) -> Iterator[Batch]:
    tiebreaks = map(pl.col, ranks.tiebreak_columns(rows))
    words = [word.cast(pl.Int64) for each in tiebreaks for word in (each // BILLION, each % BILLION)]
    for some in rows.iter_slices(CHUNK_ROWS):
        texts = {
            name: some[name].fill_null("").to_list()
            for name in some.columns
            if name in ("part", "metrics", "meta", "name", "outcome") or name.startswith("attrs.")
        }
        windows = some["only_window"].to_list() if "only_window" in some else None
        yield Batch(
            players=some["player"].to_list(),
            ids=report_ids.ids_of(some).to_list(),
            decimals=decimals,
            scores=some["score"].to_numpy(writable=True),
            at=some["at"].to_numpy(writable=True),
            at_kinds=some["kind"].to_numpy().astype(np.int64),
            backfill=np.ones(some.height, np.bool_),
            tiebreaks=np.column_stack([some.select(word).to_series() for word in words]) if words else None,
            only_windows=np.array([*map(window_code, windows)], np.int64) if windows else None,
            parts=texts.pop("part", None),
            metrics=texts.pop("metrics", None),
            metas=texts.pop("meta", None),
            names=texts.pop("name", None),
            outcomes=texts.pop("outcome", None),
            attrs={name.removeprefix("attrs."): values for name, values in texts.items()},
        )
