"""Cleaning and checking cells of text, a column at a time."""

from collections.abc import Callable
from datetime import MAXYEAR, MINYEAR
from typing import Any

import polars as pl

from laurels.api import limits
from laurels.api.cells import FORMULA
from laurels.api.errors import Error
from laurels.api.questions import Note
from laurels.api.values import checked_text
from laurels.features.files.bad_rows import BadRows
from laurels.features.files.formats.streams import BOM
from laurels.features.files.formats.tables import Table, text_of
from laurels.features.files.questions import answer, shown

# How R, pandas, SQL and spreadsheets write "no value". Case matters: Na and Nan are people's names.
MISSING = [
    *("NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "None", "\\N", "-", "--", "–", "—"),
    *("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!"),
]
_CONTROL = r"[\x00-\x1f\x7f-\x9f]"
_ROUNDED_ID = r"^\d[.,]\d+E\+\d\d$"


def picked(chunk: pl.DataFrame, table: Table, columns: dict[str, int], verbatim: bool) -> pl.DataFrame:
    """The wanted columns under their roles' names, with empty cells null and without empty rows."""
    roles = [cleaned(chunk[str(position)], table, verbatim).alias(role) for role, position in columns.items()]
    rows = chunk.select(pl.col("^(line|fault)$")).hstack(roles)
    if not roles or not roles[0].has_nulls():
        return rows
    has_text = pl.any_horizontal(
        pl.col(pl.String).str.contains(rf"[^\s{BOM}]").fill_null(False), pl.lit(False)
    )
    has_value = pl.any_horizontal(pl.exclude(pl.String).is_not_null())
    filled = chunk.drop("line").with_columns(none=pl.lit(None)).select(has_text | has_value)
    return rows.filter(filled.to_series())


def without_repeated_header(chunk: pl.DataFrame, table: Table) -> pl.DataFrame:
    """Concatenated files repeat their header. In a one-column file it is kept, as it could be a player."""
    if not table.separator or len(table.names) < 2 or not chunk["0"].str.ends_with(table.names[0]).any():
        return chunk
    same = (
        pl.col(str(position)).fill_null("").str.strip_chars(f" {BOM}") == name.strip()
        for position, name in enumerate(table.names)
    )
    return chunk.filter(~pl.all_horizontal(same))


def cleaned(cells: pl.Series, table: Table, verbatim: bool) -> pl.Series:
    if cells.dtype.is_integer():
        return cells
    if cells.dtype in (pl.Date, pl.Datetime):
        # Fail the whole file, since Python cannot represent such a time in a row's error.
        if cells.dt.year().is_between(MINYEAR, MAXYEAR).sum() < cells.count():
            column = shown(table.names[int(cells.name)])
            raise Error("invalid_file", f"{column} has a time outside the years 1 to 9999. Check its unit.")
        return cells
    cells = text_of(cells)
    if not verbatim:
        cells = cells.str.strip_chars()
        if (cells.str.len_bytes() != cells.str.len_chars()).any():
            if cells.str.starts_with(BOM).any():
                # Concatenating files leaves their invisible byte-order marks in the middle.
                cells = cells.str.strip_chars_start(BOM).str.strip_chars()
            # Some programs save é as e and an accent, which would make a second player of the same name.
            cells = cells.str.normalize("NFC")
    if table.separator:
        if cells.str.starts_with("'").any():
            bare = cells.str.strip_prefix("'")
            cells = bare.zip_with(bare.str.contains(FORMULA).fill_null(False), cells)
        elif not verbatim and cells.str.starts_with('="').any():
            # ="007" is how a CSV file makes a spreadsheet keep leading zeros.
            cells = cells.str.replace(r'^="([^"]*)"$', "$1")
    return blanked(cells, cells == "")


def joined(columns: list[pl.Series]) -> pl.Series:
    """Such as a first name and a last. Null where every cell is."""
    cells = pl.select(
        pl.concat_str(map(pl.lit, map(text_of, columns)), separator=" ", ignore_nulls=True)
    ).to_series()
    return blanked(cells, cells == "")


def tidied(cells: pl.Series) -> pl.Series:
    """With a space in place of each line break, tab or other control character."""
    if cells.dtype != pl.String or not cells.str.contains(_CONTROL).any():
        return cells
    tidy = cells.str.replace_all(rf"\s*({_CONTROL}\s*)+", " ").str.strip_chars()
    cells = tidy.zip_with(cells.str.contains(_CONTROL).fill_null(False), cells)
    return blanked(cells, cells == "")


def blanked(cells: pl.Series, where: pl.Series) -> pl.Series:
    return cells.set(where.fill_null(False), None) if where.any() else cells


def without_missing(cells: pl.Series) -> pl.Series:
    return blanked(cells, cells.is_in(MISSING)) if cells.dtype == pl.String else cells


def drop_malformed(rows: pl.DataFrame, bad: BadRows) -> pl.DataFrame:
    """Without the rows that the reader could not split into cells."""
    if "fault" not in rows:
        return rows
    return bad.drop(rows, rows["fault"].is_not_null(), "invalid_file", lambda row: row["fault"]).drop("fault")


def checked_texts(rows: pl.DataFrame, role: str, bad: BadRows) -> pl.DataFrame:
    """`checked_text` for a whole column. Empty cells pass."""
    rows = rows.with_columns(cells := text_of(rows[role]))
    refused = (cells.str.len_bytes() > limits.TEXT_BYTES) | cells.str.contains(_CONTROL)
    return bad.drop(rows, refused, "invalid", lambda row: refusal(lambda: checked_text(row[role], role)))


def checked_players(rows: pl.DataFrame, role: str, verbatim: bool, bad: BadRows) -> pl.DataFrame:
    rows = checked_texts(rows, role, bad)
    rows = bad.drop(rows, rows[role].is_null(), "invalid_file", lambda _: f"The {role} is empty.")
    if verbatim:
        return rows

    def explain(row: dict[str, Any]) -> Note:
        if row[role] in MISSING:
            cause = "stands for a missing value"
        else:
            cause = "looks like a long id that a spreadsheet has rounded"
        return Note(f"The {role} {shown(row[role])} {cause}.", [answer("It is a real id", verbatim=True)])

    suspect = rows[role].is_in(MISSING) | rows[role].str.contains(_ROUNDED_ID)
    return bad.drop(rows, suspect, "invalid_file", explain)


def refusal(check: Callable[[], object]) -> str:
    """The message of the `Error` that `check` raises, or an empty string."""
    try:
        check()
    except Error as error:
        return error.detail
    return ""
