"""Finding the rows of totals, and the notes under them, that end a spreadsheet's table."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import polars as pl

from laurels.api.questions import Note
from laurels.features.files.bad_rows import BadRows
from laurels.features.files.cells import numbers, results
from laurels.features.files.questions import answer, shown

_TOTAL = re.compile(r"((grand |sub-? ?)?totals?|sum|averages?|avg|mean|median)( \(.*\))?[ .:]*", re.I)
# These count only under a total, since Max and Min are also people.
_STATISTIC = re.compile(r"(max|min|maximum|minimum|count|highest|lowest|std\.? ?dev)[ .:]*", re.I)
_NOTE = re.compile(r": |( \S+){3}")
_LAST_ROWS = 20


def without_footer(rows: pl.DataFrame, notes: list[Note]) -> pl.DataFrame:
    """Without the last rows that have nothing to store, such as a note in the column of ranks."""
    if "rank" not in rows or rows.width < 3:
        return rows
    fields, last = pl.exclude("line", "rank"), rows.tail(_LAST_ROWS)
    is_note = last.select(pl.all_horizontal(fields.is_null()) & pl.lit(results.ranks(last["rank"])).is_null())
    count = int(is_note.to_series().reverse().cast(pl.Int8).cum_min().sum())
    if count:
        line = rows["line"][-count]
        notes.append(Note(f"The table ends before line {line}; the notes below it were left out."))
    return rows.head(rows.height - count)


def drop_summary(chunks: list[pl.DataFrame], numeric: list[str], bad: BadRows) -> None:
    """Remove the totals and their notes from the end of `chunks`, and record them as bad rows."""
    first = None
    for row in islice(_from_the_end(chunks), _LAST_ROWS):
        if _TOTAL.fullmatch(row["player"]):
            first = row
        elif not _STATISTIC.fullmatch(row["player"]) and not _is_note(row, numeric):
            break
    if first is None:
        return

    def explain(row: dict[str, Any]) -> Note:
        what = "a row of totals" if _TOTAL.fullmatch(row["player"]) else "part of the totals above it"
        return Note(f"{shown(row['player'])} looks like {what}.", [answer("It is a player", verbatim=True)])

    chunks[:] = [bad.drop(rows, rows["line"] >= first["line"], "invalid_file", explain) for rows in chunks]


def _from_the_end(chunks: list[pl.DataFrame]) -> Iterator[dict[str, Any]]:
    for rows in reversed(chunks):
        yield from reversed(rows.tail(_LAST_ROWS).to_dicts())


def _is_note(row: dict[str, Any], numeric: list[str]) -> bool:
    """Whether the row has no number. If the file has no numeric column, whether its player is a phrase."""
    if not numeric:
        return bool(_NOTE.search(row["player"]))
    if row.get("outcome") or row.get("exact.score"):
        return False
    cells = pl.Series([str(row[role]) for role in numeric])
    return not any(numbers.plain_numbers(cells, mark).count() for mark in numbers.SPELLINGS)
