"""The rows that an import leaves out, by line."""

from collections.abc import Callable, Iterable
from typing import Any

import polars as pl

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.transfer import SkippedRow
from laurels.features.files.cells import results


def shown(cell: object) -> str:
    """A cell for a message: quoted, short, and with control characters spelled out."""
    text = str(cell)
    return repr(text if len(text) <= 60 else f"{text[:60]}…")


class BadRows:
    """Counts every bad row, and keeps the details of the earliest ones."""

    def __init__(self, skip: bool, skippable: bool = False) -> None:
        self.count = 0
        self.listed: list[SkippedRow] = []
        self._skip = skip
        self._skippable = skippable
        # The best rank that the file gives a bad row, and its line.
        self._ranked: tuple[int, int] | None = None

    def add(self, rows: Iterable[SkippedRow], count: int) -> None:
        self.count += count
        self.listed = sorted([*self.listed, *rows], key=lambda row: row.line)[: limits.LISTED_ROWS]

    def drop(
        self, rows: pl.DataFrame, bad: pl.Series, code: str, explain: Callable[[dict[str, Any]], str]
    ) -> pl.DataFrame:
        """Record the rows where `bad` is true, and return the others. Null counts as false."""
        if not bad.any():
            return rows
        found = rows.filter(bad)
        if "rank" in found:
            # A row may be dropped before its rank has been parsed.
            ranked = found.select(results.ranks(found["rank"]).alias("rank"), "line").drop_nulls()
            if ranked.height:
                self._ranked = min(filter(None, (self._ranked, ranked.sort("rank").row(0))))
        earliest = found.bottom_k(limits.LISTED_ROWS, by="line")
        if len(self.listed) == limits.LISTED_ROWS:
            earliest = earliest.filter(pl.col("line") < self.listed[-1].line)
        self.add((SkippedRow(row["line"], code, explain(row)) for row in earliest.to_dicts()), found.height)
        return rows.filter(~bad.fill_null(False))

    def check(self, remedy: str = "") -> None:
        """Raise an error for the earliest bad row, unless bad rows are to be skipped."""
        if self.listed and not self._skip:
            self.stop(remedy or self._remedy() if self._skippable else "")

    def _remedy(self) -> str:
        if self._ranked:
            rank, line = self._ranked
            return f"Correct the file: leaving bad rows out would lose rank {rank}, on line {line}."
        which = "this row" if self.count == 1 else f"the bad rows ({self.count:,} so far)"
        return f"Correct the file, or pass --skip-bad to rank the others without {which}."

    def stop(self, remedy: str) -> None:
        first = self.listed[0]
        raise Error(first.code, f"Line {first.line}: {first.detail} Nothing was stored. {remedy}".strip())
