"""Decides whether a file whose rows have no times repeats an earlier import, corrects one or adds to them.

An import is known by the slot that its rows' ids begin with; see `report_ids`. So it needs no record of its
own, and lasts exactly as long as its reports.
"""

import shlex
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from laurels.api.boards import Rules
from laurels.api.errors import Error
from laurels.api.transfer import Import
from laurels.features.files.bad_rows import shown
from laurels.features.files.scores import people, report_ids
from laurels.features.imports.importer import Importer
from laurels.rules.changes import adds_up
from laurels.rules.outcomes import outcome_codes
from laurels.rules.periods import window_code
from laurels.rules.records import LATEST, ROW_BITS, Numbers
from laurels.rules.times import moment


@dataclass
class Plan:
    slot: str = ""
    is_repeat: bool = False
    voids: Numbers = field(default_factory=lambda: np.zeros(0, np.int64))  # addresses of reports
    stored: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.UInt32))  # rows to leave as they are


def plan(
    rows: pl.DataFrame,
    importer: Importer,
    request: Import,
    rules: Rules,
    board_decimals: int,
    choices: list[str],
) -> Plan:
    """Raises an error that asks, unless the flags settle it. Scores are in units of `rules.decimals`."""
    usual, decimals = report_ids.slots(rows.head(1))[0], rules.decimals
    is_dated = request.date is not None
    stored = pl.DataFrame(
        importer.imported_near(rows["at"][0] if is_dated else None),
        schema_overrides={"id": pl.String, "player": pl.String},
    )
    slot, content = (pl.col("id").str.extract(report_ids.MADE, group) for group in (1, 2))
    stored = stored.with_columns(slot=slot, content=content)
    # Erasure blanks a report's id, but the others in its log entry still tell which import it came from.
    neighbours_slot = pl.col("slot").max().over(pl.col("address") // (1 << ROW_BITS))
    erased = stored.with_columns(slot=neighbours_slot).filter(~pl.col("void"), pl.lit(is_dated), id="")
    if request.replace_import and erased["slot"].has_nulls():
        choices.append(
            "Some reports of erased players, on or near this date, cannot be traced to an import. "
            "They stay in finished periods."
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
    if is_own and not (has_more or request.replace_import or erased.height or earlier["outcome"].max()):
        return Plan(own, is_repeat=True)

    ids = report_ids.ids_of(rows.with_columns(slot=pl.lit("~")))
    here = rows.select("player", "line", new="score", content=ids.str.slice(1)).with_row_index()
    codes = pl.Series(outcome_codes(rows["outcome"].fill_null("").to_list())) if "outcome" in rows else 0
    here = here.with_columns(new_outcome=codes)
    earlier = earlier.join(here, on=["player", "content"], how="left")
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
    its_erased = erased.filter(slot=nearest["slot"])
    if repeated.height and not (request.replace_import and its_erased.height):
        if its_erased.height:
            _check_not_erased(here.join(stored, on=["player", "content"], how="anti"), its_erased)
        scale = pl.lit(10 ** max(0, decimals - board_decimals), pl.Int128)
        is_rescored = (pl.col("outcome") == 0) & (pl.col("score") * scale != pl.col("new"))
        changed = its.filter((pl.col("outcome") != pl.col("new_outcome")) | is_rescored).drop_nulls("index")
        is_repeat = nearest["same"] == rows.height or is_own
        is_corrected = _differs_beside_scores(
            rows, its.drop_nulls("index"), importer, request, rules, choices
        )
        if changed.is_empty() and not (request.replace_import and is_corrected):
            return Plan(nearest["slot"], is_repeat)
        # Whoever raised the board's decimals meant these scores to have them.
        chosen_decimals = decimals if "decimals" in request.rules else board_decimals
        if not request.replace_import and not (changed["decimals"] < chosen_decimals).any():
            choices.append(
                f"{changed.height:,} of these rows were rounded or read differently when they were first "
                "imported, and stay as they are. --replace-import stores them anew."
            )
            return Plan(nearest["slot"], is_repeat, stored=changed["index"])

    which = f"the import of {moment(nearest['received']):%F %T} UTC"
    if request.replace_import:
        _check_not_voided(here, stored.filter("void", slot=nearest["slot"]), request.board)
        voids = pl.concat([its["address"], its_erased["address"]]).sort()
        choices.append(f"This replaces {which}, whose {len(voids):,} reports are voided.")
        if its_erased.height:
            choices.append(
                f"{its_erased.height:,} of those are of erased players. Any whom this file still has are "
                "stored as new players, so erase them again."
            )
        return Plan(fresh, voids=voids.to_numpy())
    if request.add:
        return Plan(fresh)
    difference = (
        "rounded these scores"
        if repeated.height
        else f"had {its.height:,}, and this file repeats {nearest['same']:,}"
    )
    raise Error(
        "conflict",
        f"The board already has rows {f'for {request.date}' if is_dated else 'without a date'}: {which} "
        f"{difference}. Nothing was stored. If this file corrects that one, pass --replace-import. "
        "If it holds further results, pass --add.",
    )


def _differs_beside_scores(
    rows: pl.DataFrame,
    matched: pl.DataFrame,
    importer: Importer,
    request: Import,
    rules: Rules,
    choices: list[str],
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
        is_reordered = matched.sort("address").select(moved_up.any()).item()
    if request.replace_import:  # Stored meta and metrics are not at hand, so they may differ.
        return bool(changes.height or is_reordered or "meta" in rows or "metrics" in rows)
    if unset := people.unset_attributes(changes):
        raise Error(
            "conflict",
            f"These rows are already stored, but some of their players lack {unset}, and a duplicate sets "
            "no attribute. Nothing was stored. To store the rows anew, pass --replace-import.",
        )
    if changes.height or is_reordered:
        what = "names or attributes" if changes.height else "order of equal scores"
        choices.append(
            f"The file differs from what is stored in its {what}, which duplicates do not change. "
            "--replace-import stores the rows anew."
        )
    return False


def _check_not_voided(here: pl.DataFrame, voided: pl.DataFrame, board: str) -> None:
    """A replacement gives every row a new report, which would undo a moderator's void."""
    again = here.filter(new_outcome=0).join(voided, on=["player", "content"]).sort("line")
    if again.height:
        line, player, id = again.select("line", "player", "id").row(0)
        raise Error(
            "conflict",
            f"Line {line}: this result of {shown(player)} was voided, and --replace-import would count it "
            f"again. Such rows: {again.height:,}. Nothing was stored. To keep it out, delete the row, or "
            "write DQ as its score. To count it, first run: "
            f"{shlex.join(['laurels', 'unvoid', board, player, id])}",
        )


def _check_not_erased(new: pl.DataFrame, erased: pl.DataFrame) -> None:
    """An erased player's entry stays in a finished period, so their row would be ranked beside it."""
    is_same = pl.col("new").is_in(erased["score"].implode()) | pl.col("new_outcome").is_in(
        erased.filter(pl.col("outcome") != 0)["outcome"].implode()
    )
    if line := new.filter(is_same)["line"].min():
        raise Error(
            "conflict",
            f"Line {line!s} has the result of a player who was erased, and would rank it twice. Nothing was "
            "stored. If it is that player, delete the row. If not, pass --replace-import.",
        )
