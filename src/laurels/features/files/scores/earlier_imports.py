"""Decides whether a file whose rows have no times repeats an earlier import, corrects one or adds to them.

An import is known by the slot that its rows' ids begin with; see `report_ids`. So it needs no record of its
own, and lasts exactly as long as its reports.
"""

import shlex
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from laurels.api.boards import Rules
from laurels.api.questions import Note
from laurels.api.transfer import Import
from laurels.features.files.questions import answer, asking, shown
from laurels.features.files.scores import corrected_rows, people, report_ids
from laurels.features.imports.importer import Importer
from laurels.features.moderation.correction_ids import SUFFIXES
from laurels.rules.changes import adds_up
from laurels.rules.outcomes import outcome_codes
from laurels.rules.periods import window_code
from laurels.rules.records import LATEST, ROW_BITS, Numbers
from laurels.rules.times import moment

_CORRECTS = answer("This file corrects the earlier import", replace_import=True)


@dataclass
class Plan:
    slot: str = ""
    is_repeat: bool = False
    voids: Numbers = field(default_factory=lambda: np.zeros(0, np.int64))  # addresses of reports
    stored: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.UInt32))  # rows to leave as they are
    corrections: pl.DataFrame = field(default_factory=pl.DataFrame)  # to store in place of their rows


def plan(
    rows: pl.DataFrame,
    importer: Importer,
    request: Import,
    rules: Rules,
    board_decimals: int,
    notes: list[Note],
) -> Plan:
    """Raises an error that asks, unless the flags settle it. Scores are in units of `rules.decimals`."""
    usual, decimals = report_ids.slots(rows.head(1))[0], rules.decimals
    is_dated = request.date is not None
    stored = pl.DataFrame(
        importer.imported_near(rows["at"][0] if is_dated else None),
        schema_overrides={"id": pl.String, "player": pl.String},
    )
    slot, content = (pl.col("id").str.extract(report_ids.MADE, group) for group in (1, 2))
    # A correction stands for the row that it corrected.
    stored = stored.with_columns(
        slot=slot, content=content.str.replace(SUFFIXES, ""), is_fix=pl.col("id").str.contains(SUFFIXES)
    )
    # Erasure blanks a report's id, but the others in its log entry still tell which import it came from.
    neighbours_slot = pl.col("slot").max().over(pl.col("address") // (1 << ROW_BITS))
    erased = stored.with_columns(slot=neighbours_slot).filter(~pl.col("void"), pl.lit(is_dated), id="")
    if request.replace_import and erased["slot"].has_nulls():
        notes.append(
            Note(
                "Some reports of erased players, on or near this date, cannot be traced to an import. "
                "They stay in finished periods."
            )
        )
    slots = set(stored["slot"].drop_nulls().unique())
    stem = (
        report_ids.slots(rows.head(1).drop("only_window", strict=False))[0] if is_dated else "~f[0-9a-f]{12}"
    )
    window = window_code(request.only_window) if is_dated else 0
    earlier = stored.filter(
        ~pl.col("void"),
        pl.col("slot").str.contains(f"^{stem}(-|$)"),
        pl.col("window").is_in([0, window]) | (not window),
    )
    # An import whose reports were all voided has been replaced, so the same file is new again.
    own = f"{usual}-f{report_ids.fingerprint(rows)}" if is_dated else usual
    fresh = next(
        each for each in (usual, own, *(f"{own}-{n}" for n in range(2, len(slots) + 3))) if each not in slots
    )
    if earlier.is_empty():
        return Plan(fresh if request.replace_import or request.add else usual)
    its_decimals = earlier.filter(slot=own)["decimals"]
    is_own = bool(len(its_decimals) and (its_decimals == decimals).all())
    has_more = any(name in ("outcome", "name", "rank") or name.startswith("attrs.") for name in rows.columns)
    has_more = has_more or stored["is_fix"].any()
    if is_own and not (has_more or request.replace_import or erased.height or earlier["outcome"].max()):
        return Plan(own, is_repeat=True)

    ids = report_ids.ids_of(rows.with_columns(slot=pl.lit("~")))
    here = rows.select("player", "line", new="score", content=ids.str.slice(1)).with_row_index()
    codes = pl.Series(outcome_codes(rows["outcome"].fill_null("").to_list())) if "outcome" in rows else 0
    here = here.with_columns(new_outcome=codes)
    earlier = _with_outcomes_of_rows(earlier.join(here, on=["player", "content"], how="left"), stored)
    imports = earlier.group_by("slot").agg(
        rows=pl.len(),
        same=pl.col("index").count(),
        players=pl.col("player").is_in(rows["player"].implode()).sum(),
        received=pl.col("received").min(),
    )
    # A longer list for the same date, in which no earlier row has changed, adds only its new rows.
    is_extended = (pl.col("slot") == usual) & (pl.col("same") == pl.col("rows")) & (not request.add)
    is_same = (pl.col("slot") == usual) & (pl.col("same") == pl.col("rows")) & (pl.col("same") == rows.height)
    repeated = imports.filter(pl.col("slot").str.starts_with(own) | is_same | is_extended)
    nearest = (
        (repeated if repeated.height else imports).sort("same", "players", "received").row(-1, named=True)
    )
    its = earlier.filter(slot=nearest["slot"])
    corrections = its.filter("is_fix").with_columns(
        is_kept=pl.col("outcome").eq_missing(pl.col("new_outcome"))
    )
    its_erased = erased.filter(slot=nearest["slot"])
    if repeated.height and not (request.replace_import and its_erased.height):
        if its_erased.height:
            _check_not_erased(here.join(stored, on=["player", "content"], how="anti"), its_erased)
        scale = pl.lit(10 ** max(0, decimals - board_decimals), pl.Int128)
        is_rescored = (
            (pl.col("outcome") == 0) & (pl.col("score") * scale != pl.col("new")) & ~pl.col("is_fix")
        )
        changed = its.filter((pl.col("outcome") != pl.col("new_outcome")) | is_rescored).drop_nulls("index")
        is_repeat = nearest["same"] == rows.height or is_own
        is_corrected = _differs_beside_scores(rows, its.drop_nulls("index"), importer, request, rules, notes)
        fixes = stored.filter("is_fix", slot=nearest["slot"])
        fixed = here.join(fixes, on=["player", "content"], how="semi")["index"]
        if changed.is_empty() and not (request.replace_import and is_corrected):
            notes += corrected_rows.describe(corrections.filter("is_kept"))
            return Plan(nearest["slot"], is_repeat, stored=fixed)
        # Whoever raised the board's decimals meant these scores to have them.
        chosen_decimals = decimals if "decimals" in request.rules else board_decimals
        if not request.replace_import and not (changed["decimals"] < chosen_decimals).any():
            notes.append(
                Note(
                    f"{changed.height:,} of these rows were rounded or read differently when they were first "
                    "imported, and stay as they are.",
                    [_CORRECTS],
                )
            )
            return Plan(nearest["slot"], is_repeat, stored=pl.concat([changed["index"], fixed]).unique())

    which = f"the import of {moment(nearest['received']):%F %T} UTC"
    if request.replace_import:
        if (freeze := importer.frozen_since()) is not None and nearest["received"] < freeze:
            raise asking(
                "conflict",
                f"The board is frozen, so the public would see neither {which} nor this file. "
                "Correct the results one by one, or lift the freeze first.",
            )
        uncounted = here.join(its, on="index", how="anti")
        _check_not_voided(uncounted, stored.filter("void", slot=nearest["slot"]), request.board)
        voids = pl.concat([its["address"], its_erased["address"]]).sort()
        notes.append(Note(f"This replaces {which}, whose {len(voids):,} reports are voided."))
        if its_erased.height:
            notes.append(
                Note(
                    f"{its_erased.height:,} of those are of erased players. Any whom this file still has are "
                    "stored as new players, so erase them again."
                )
            )
        notes += corrected_rows.describe(corrections)
        return Plan(fresh, voids=voids.to_numpy(), corrections=corrections.filter("is_kept"))
    if request.add:
        return Plan(fresh)
    difference = (
        "rounded these scores"
        if repeated.height
        else f"had {its.height:,}, and this file repeats {nearest['same']:,}"
    )
    raise asking(
        "conflict",
        f"The board already has rows {f'for {request.date}' if is_dated else 'without a date'}: {which} "
        f"{difference}.",
        _CORRECTS,
        answer("It holds further results", add=True),
    )


def _with_outcomes_of_rows(earlier: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """Gives each correction the outcome that its row had, to compare with the file's."""
    keys = ["slot", "player", "content"]
    originals = stored.filter(~pl.col("is_fix"), "void", pl.col("id") != "").select(*keys, original="outcome")
    # A correction that an earlier replacement kept has no original. An outcome without a score is in its id.
    implied = pl.when(pl.col("new") == 0).then("new_outcome").otherwise(0)
    return earlier.join(originals.unique(keys), on=keys, how="left").with_columns(
        outcome=pl.when("is_fix").then(pl.coalesce("original", implied)).otherwise("outcome")
    )


def _differs_beside_scores(
    rows: pl.DataFrame,
    matched: pl.DataFrame,
    importer: Importer,
    request: Import,
    rules: Rules,
    notes: list[Note],
) -> bool:
    """Whether rows that repeat the reports `matched` correct them. Duplicates would change nothing."""
    is_dated = request.date is not None
    end = matched["at"][0] + 1 if is_dated and matched.height else LATEST
    changes = people.changed_profiles(rows[matched["index"].sort()], importer, rules.game, end)
    is_reordered = False
    if rules.ties == "first" and not is_dated and (request.replace_import or "rank" in rows):
        moved_up = pl.col("index").cast(pl.Int64).diff().over("score", "outcome") < 0
        # Totals may tie though no two rows do.
        moved_up = pl.col("index").cast(pl.Int64).diff() < 0 if adds_up(rules) else moved_up
        is_reordered = matched.filter(~pl.col("is_fix")).sort("address").select(moved_up.any()).item()
    if request.replace_import:  # Stored meta and metrics are not at hand, so they may differ.
        return bool(changes.height or is_reordered or "meta" in rows or "metrics" in rows)
    if unset := people.unset_attributes(changes):
        raise asking(
            "conflict",
            f"These rows are already stored, but some of their players lack {unset}, and a duplicate sets "
            "no attribute.",
            _CORRECTS,
        )
    if changes.height or is_reordered:
        what = "names or attributes" if changes.height else "order of equal scores"
        notes.append(
            Note(
                f"The file differs from what is stored in its {what}, which duplicates do not change.",
                [_CORRECTS],
            )
        )
    return False


def _check_not_voided(here: pl.DataFrame, voided: pl.DataFrame, board: str) -> None:
    """A replacement gives every row a new report, which would undo a moderator's void."""
    again = here.filter(new_outcome=0).join(voided, on=["player", "content"])
    again = again.sort("line", "address").unique("index", keep="last", maintain_order=True)
    if again.height:
        line, player, id = again.select("line", "player", "id").row(0)
        raise asking(
            "conflict",
            f"Line {line}: this result of {shown(player)} was voided, and replacing the import would count "
            f"it again. Such rows: {again.height:,}. To keep it out, delete the row, or write DQ as its "
            "score. To count it, first undo its void.",
            hint=f"The command is: {shlex.join(['laurels', 'unvoid', board, player, id])}",
        )


def _check_not_erased(new: pl.DataFrame, erased: pl.DataFrame) -> None:
    """An erased player's entry stays in a finished period, so their row would be ranked beside it."""
    is_same = pl.col("new").is_in(erased["score"].implode()) | pl.col("new_outcome").is_in(
        erased.filter(pl.col("outcome") != 0)["outcome"].implode()
    )
    if line := new.filter(is_same)["line"].min():
        raise asking(
            "conflict",
            f"Line {line!s} has the result of a player who was erased, and would rank it twice. "
            "If it is that player, delete the row.",
            answer("It is another player", replace_import=True),
        )
