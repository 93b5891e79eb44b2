"""Decides whether a file whose rows have no times repeats an earlier import, corrects one or adds to them.

An import is known by the slot that its rows' ids begin with; see `report_ids`. So it needs no record of its
own, and lasts exactly as long as its reports.
"""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from laurels.api.errors import Error
from laurels.api.transfer import Import
from laurels.features.files.scores import report_ids
from laurels.features.imports.importer import Importer
from laurels.rules.periods import window_code
from laurels.rules.records import Numbers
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
    decimals: int,
    board_decimals: int,
    choices: list[str],
) -> Plan:
    """Raises an error that asks, unless the flags settle it. Scores are in units of `decimals`."""
    usual = report_ids.slots(rows.head(1))[0]
    is_dated = request.date is not None
    stored = pl.DataFrame(
        importer.imported_near(rows["at"][0] if is_dated else None),
        schema_overrides={"id": pl.String, "player": pl.String},
    )
    slot, content = (pl.col("id").str.extract(report_ids.MADE, group) for group in (1, 2))
    stored = stored.with_columns(slot=slot, content=content)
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
    if len(its_decimals) and (its_decimals == decimals).all() and "outcome" not in rows:
        return Plan(own, is_repeat=True)

    ids = report_ids.ids_of(rows.with_columns(slot=pl.lit("~")))
    here = rows.select("player", new="score", content=ids.str.slice(1)).with_row_index()
    if "outcome" in rows:
        here = here.with_columns(new_outcome=rows["outcome"].is_not_null())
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
    if repeated.height:
        scale = pl.lit(10 ** max(0, decimals - board_decimals), pl.Int128)
        differs = pl.col("outcome") != (pl.col("new_outcome") if "outcome" in rows else False)
        changed = its.filter(differs | (~pl.col("outcome") & (pl.col("score") * scale != pl.col("new"))))
        changed = changed.drop_nulls("index")
        is_repeat = nearest["same"] == rows.height
        if changed.is_empty():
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
        choices.append(f"This replaces {which}, whose {its.height:,} reports are voided.")
        return Plan(fresh, voids=its["address"].sort().to_numpy())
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
