"""Importing a file of scores: read it, choose the board's rules, check it, and store its reports."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from laurels.api import limits
from laurels.api.boards import Rules, SetBoard
from laurels.api.errors import Error
from laurels.api.operations import checked
from laurels.api.questions import Note, Question, SkippedRow
from laurels.api.transfer import Import, Imported
from laurels.features.files.bad_rows import BadRows
from laurels.features.files.formats.detection import open_table
from laurels.features.files.formats.tables import CHUNK_ROWS, plain
from laurels.features.files.questions import answer, asking, shown
from laurels.features.files.scores import (
    advice,
    corrected_rows,
    earlier_imports,
    finish_times,
    people,
    ranks,
    report_ids,
)
from laurels.features.files.scores.columns import (
    Columns,
    check_options,
    choose_columns,
    describe,
    score_layout,
)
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
    columns, bad = Columns(), BadRows(request.skip_bad, skippable=True)
    try:
        return _import(importer, request, path, scratch, columns, bad)
    except Error as error:
        if error.code == "rewrite_required":
            said = "The board has reports that these rules would count differently. Change its rules first."
            error.question = Question(said, [report_ids.WHOLE_BOARD], hint=error.detail)
        question = error.question = error.question or Question(error.detail)
        question.columns, question.skipped, question.skipped_rows = columns.listed(), bad.count, bad.listed
        raise


def _import(
    importer: Importer, request: Import, path: Path, scratch: Path, columns: Columns, bad: BadRows
) -> Imported:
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
    check_options(request, rules)
    notes: list[Note] = []

    with open_table(path, request, score_layout(request, rules), scratch, notes) as table:
        choose_columns(columns, table, request, rules, importer.has_any if existing else None)
        reader = RowReader(request, rules, columns, importer.year(), bad, notes)
        reader.read(table, progress)
    if not reader.total:
        _check_no_rows(request, columns, is_new=not existing)
    implied = _decimals(reader, importer, request)
    decimals = implied.get("decimals", rules.decimals)
    rows = reader.reports(decimals, progress)
    instead = {name: None for name in ("parts", "count") if getattr(request, name)}
    fitting = partial(
        advice.columns_in_rank_order, table, columns.roles.get("rank"), columns.roles.get("score"), **instead
    )
    if "score" in columns.roles and bad.count > max(1, rows.height) and bad.listed[0].code == "invalid_score":
        doubt = Note("Most rows have no readable score.", fitting() or [ranks.OTHER_SCORES])
        if not request.skip_bad or rows.is_empty():
            bad.stop(doubt.text, *doubt.answers)
        notes.append(doubt)
    has_durations = "duration" in (reader.format, rules.format) or columns.scores_are_times
    order = rules.order if existing else changes.get("order", "asc")
    if has_durations and order == "asc" and not (request.verbatim or columns.export):
        rows = finish_times.checked(rows, bad)
    rows = rows.drop(finish_times.CLUES, strict=False)
    bad.check()
    rows, repeats = report_ids.identified(rows, bad, request.only_window)

    has_ranks = "rank" in rows and ranks.is_one_contest(rows)
    rows = _in_time_order(ranks.in_rank_order(rows) if has_ranks and _untimed(rows) == rows.height else rows)
    published = ranks.FileRanks(rows, table.labels[columns.roles["rank"]]) if has_ranks else None
    if not existing:
        implied |= _rules_of_new_board(request, columns, reader)
    if (segments := _with_attributes(request, rules)) != rules.segments and "segments" not in request.rules:
        if existing:  # Its readers would see a new segment's values, which may be private.
            names = ", ".join(map(shown, segments[len(rules.segments) :]))
            rank_by = answer("It is to rank by that too, and show its values", segments=segments)
            notes.append(Note(f"The board stores {names}, but does not rank by it.", [rank_by]))
        else:
            implied["segments"] = segments
    implied = {rule: value for rule, value in implied.items() if rule not in request.rules}
    if published:
        free = {"tiebreak"} if request.replace and not rules.tiebreak else set()
        free = (free if existing else {"order", "ties", "tiebreak"}) - request.rules.keys()
        implied |= published.implied_rules(merged(rules, implied), free)
    rules = merged(rules, implied)
    _check_fit(rows, request, rules, reader.format if existing else None, is_new=not existing)
    if not (existing or "keep" in changes or adds_up(rules) or has_ranks):
        notes.append(Note("Each player's best row counts.", [answer("Their rows add up", keep="sum")]))
    _check_untimed(rows, rules, notes)

    is_timeless = bool(rows.height) and not reader.has_times and "id" not in rows
    plan = earlier_imports.Plan()
    if existing and not request.replace:
        if is_timeless:
            plan = earlier_imports.plan(rows, importer, request, rules, existing.decimals, notes)
            rows = rows.with_columns(slot=pl.lit(plan.slot))
        elif request.replace_import:
            raise asking(
                "invalid",
                "Only an import of rows without times or ids can be replaced. To correct one of these rows, "
                "first void its earlier report.",
                answer("The rows are new, or their earlier reports are void", replace_import=None),
                answer("This file is to replace the whole board", replace=True, replace_import=None),
                hint="`laurels void` voids a report.",
            )
        elif rules.keep == "sum" and report_ids.has_ids_made_from_times(rows):
            rows = report_ids.without_conflicts(rows, importer, bad)
        elif rules.keep == "best" and report_ids.has_ids_made_from_times(rows):
            notes += report_ids.correction_warnings(rows, importer, request.board)
    bad.check()
    if bad.count and rows.is_empty():
        bad.stop(_NO_GOOD_ROW)
    if not plan.is_repeat:
        if is_timeless and not (request.player or request.as_player or request.count or "part" in rows):
            people.check_namesakes(rows, table, columns, importer.year())
        if not request.rename:
            people.check_names(rows, importer, rules.game)
    rank_check = None
    if published:
        rank_check = published.check(rules, fitting, notes, request.dry_run)
    elif "rank" in rows and rows["rank"].count():
        if rules.sum_over and not request.rank:
            ranks.check_round_outcomes(rows, table, columns.roles["rank"])
        notes.append(Note("The file's ranks were not checked, because its players have several each."))
    if plan.corrections.height:
        rows = corrected_rows.with_corrections(rows, plan.corrections, importer, rules)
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
    clashes = {"conflict": [report_ids.WHOLE_BOARD, report_ids.NO_IDS]}
    refusals = (
        SkippedRow(rows["line"][each.index], each.code, each.detail, clashes.get(each.code, []))
        for each in loaded.refusals
    )
    bad.add(refusals, loaded.refused)
    if not loaded.stored:
        bad.check()
        bad.stop(_NO_GOOD_ROW)
    if loaded.duplicate and not (is_timeless or request.dry_run):
        attributes = rows.drop("name", strict=False)
        if unset := people.unset_attributes(people.changed_profiles(attributes, importer, rules.game)):
            said = f"Duplicates set no attributes, so some players still lack {unset}."
            notes.append(Note(said, hint="Set it with `laurels player set`."))
    if lost := bad.lost_rank():
        notes.append(Note(lost))
    bad.add(reader.left_out.listed, reader.left_out.count)
    kind, *others = (note.worded() for note in notes)
    return Imported(
        board=request.board,
        created=loaded.created,
        rows=reader.total,
        counted=loaded.counted,
        duplicate=loaded.duplicate + repeats + len(plan.stored),
        held=loaded.held,
        skipped=bad.count,
        skipped_rows=bad.listed,
        choices=[kind, *describe(columns), *_said_rules(implied, is_new=not existing), *others],
        voided=len(plan.voids),
        ranks=rank_check,
        dry_run=request.dry_run,
        standings=preview,
        columns=columns.listed(),
        notes=notes,
        rules=implied,
    )


def _check_no_rows(request: Import, columns: Columns, *, is_new: bool) -> None:
    """A header alone may be a day without scores, or the export of an empty board."""
    if any(columns.names[at].strip()[0].isdigit() for at in columns.unused()):
        said = "The file has no rows, only one line. It may have lost its line breaks."
        raise asking("invalid_file", said, hint="`curl -d` removes them; `curl -X POST -T FILE` does not.")
    if request.replace or request.replace_import or (is_new and not columns.export):
        effect = "it makes no board" if is_new else "it can replace nothing"
        raise Error("invalid_file", f"The file has no rows, so {effect}. Check that it was saved in full.")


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
        rounding = answer("The file's scores are to be rounded", decimals=existing.decimals)
        raise asking(
            "invalid_score",
            f"The file's scores need {needed} decimals, but the board has {existing.decimals}, and takes "
            "submitted reports too.",
            answer(f"The board is to have {needed}", decimals=needed),
            *([rounding] if existing.decimals else []),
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
    return implied


def _with_attributes(request: Import, rules: Rules) -> list[str]:
    """The board's segments, and then the file's attributes that it does not use, while there is room."""
    used = {plain(name) for segment in (*rules.segments, *rules.show) for name in segment.split("+")}
    added = [name for name in dict.fromkeys(request.attr) if plain(name) not in used]
    return [*rules.segments, *added][: limits.SEGMENTS]


def _said_rules(rules: dict[str, Any], *, is_new: bool) -> list[str]:
    start = "From the file, the new board has" if is_new else "The board now has"
    spelled = [f"{rule} {','.join(value) if type(value) is list else value}" for rule, value in rules.items()]
    return [f"{start}: {'; '.join(spelled)}."] if spelled else []


def _check_fit(
    rows: pl.DataFrame, request: Import, rules: Rules, format: str | None, *, is_new: bool
) -> None:
    """Refuses columns that the board's rules would ignore or misread."""
    found, compared = len(ranks.tiebreak_columns(rows)), len(directions(rules))
    if found and not compared and (request.tiebreak_col or is_new):
        raise asking(
            "invalid",
            "The file has tiebreaks, but the board has no rule for them.",
            answer("The lower tiebreak wins", tiebreak=["asc"] * found),
            answer("The higher tiebreak wins", tiebreak=["desc"] * found),
            answer("The tiebreaks do not matter", tiebreak_col=""),
        )
    if found and compared and found != compared:
        raise asking(
            "invalid",
            f"The board compares {compared} tiebreaks, but the file has {found}. Name a column for each.",
            answer("A column has a tiebreak", tiebreak_col=...),
        )
    if (request.part or request.parts) and rules.sum_over != "part":
        raise asking(
            "invalid",
            "The board does not add up parts, so they would change no score.",
            answer("The board is to add them up", sum_over="part"),
            answer("The file has no parts", **{"part" if request.part else "parts": None}),
        )
    if format and format != rules.format and "format" not in request.rules:
        raise asking(
            "invalid_score",
            f"The file's scores have the format {format}, but the board's is {rules.format}. "
            "Import them into a new board.",
            answer("This board is to change its format", format=format),
        )


def _check_untimed(rows: pl.DataFrame, rules: Rules, notes: list[Note]) -> None:
    if not (untimed := _untimed(rows)):
        return
    answers = [answer("A column has their times", at=...), answer("They are of one day", date=...)]
    is_limited = "only_window" in rows and rows.filter(kind=int(TimeKind.UNTIMED))["only_window"].count()
    if "all" not in rules.windows or is_limited:
        why = "they are limited to another" if is_limited else "the board lacks it"
        said = f"{untimed:,} rows have no time. Such rows count only in the window `all`, but {why}."
        raise asking("invalid_time", said, *answers)
    if rules.windows != ["all"] or untimed < rows.height:
        which = "The rows" if untimed == rows.height else f"{untimed:,} of the rows"
        notes.append(Note(f"{which} have no time, so they count only in `all`.", answers))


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
