"""The rows that an import leaves out, by line."""

from collections.abc import Callable, Iterable
from typing import Any

import polars as pl

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.transfer import SkippedRow


def shown(cell: object) -> str:
    """A cell for a message: quoted, short, and with control characters spelled out."""
    text = str(cell)
    return repr(text if len(text) <= 60 else f"{text[:60]}…")


class BadRows:
    """Counts every bad row, and keeps the details of the earliest ones."""

    def __init__(self, skip: bool, remedy: str = "") -> None:
        self.count = 0
        self.listed: list[SkippedRow] = []
        self._skip = skip
        self._remedy = remedy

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
        earliest = found.bottom_k(limits.LISTED_ROWS, by="line")
        if len(self.listed) == limits.LISTED_ROWS:
            earliest = earliest.filter(pl.col("line") < self.listed[-1].line)
        self.add((SkippedRow(row["line"], code, explain(row)) for row in earliest.to_dicts()), found.height)
        return rows.filter(~bad.fill_null(False))

    def check(self) -> None:
        """Raise an error for the earliest bad row, unless bad rows are to be skipped."""
        if self.listed and not self._skip:
            self.stop(self._remedy)

    def stop(self, remedy: str) -> None:
        first = self.listed[0]
        raise Error(first.code, f"Line {first.line}: {first.detail} Nothing was stored. {remedy}".strip())
