"""The rows that an import leaves out, by line."""

from collections.abc import Callable, Iterable
from typing import Any, NoReturn

import polars as pl

from laurels.api import limits
from laurels.api.questions import Answer, Note, SkippedRow
from laurels.features.files.questions import answer, asking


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
        self, rows: pl.DataFrame, bad: pl.Series, code: str, explain: Callable[[dict[str, Any]], str | Note]
    ) -> pl.DataFrame:
        """Record the rows where `bad` is true, and return the others. Null counts as false."""
        if not bad.any():
            return rows
        found = rows.filter(bad)
        if "rank" in found and (ranked := found.select("rank", "line").drop_nulls()).height:
            self._ranked = min(filter(None, (self._ranked, ranked.sort("rank").row(0))))
        earliest = found.bottom_k(limits.LISTED_ROWS, by="line")
        if len(self.listed) == limits.LISTED_ROWS:
            earliest = earliest.filter(pl.col("line") < self.listed[-1].line)
        self.add((_skipped(row["line"], code, explain(row)) for row in earliest.to_dicts()), found.height)
        return rows.filter(~bad.fill_null(False))

    def lost_rank(self) -> str:
        """A warning, if the file gives a bad row a rank."""
        return "Leaving bad rows out loses rank {}, on line {}.".format(*self._ranked) if self._ranked else ""

    def check(self) -> None:
        """Raise an error for the earliest bad row, unless bad rows are to be skipped."""
        if not self.listed or self._skip:
            return
        if self._ranked or not self._skippable:
            self.stop(f"Correct the file. {self.lost_rank()}".strip())
        which = "this row" if self.count == 1 else f"the bad rows ({self.count:,} so far)"
        self.stop("Correct the file.", answer(f"The others are to be ranked without {which}", skip_bad=True))

    def stop(self, remedy: str, *answers: Answer) -> NoReturn:
        first = self.listed[0]
        raise asking(
            first.code, f"Line {first.line}: {first.detail} {remedy}".strip(), *first.answers, *answers
        )


def _skipped(line: int, code: str, why: str | Note) -> SkippedRow:
    return (
        SkippedRow(line, code, why) if isinstance(why, str) else SkippedRow(line, code, why.text, why.answers)
    )
