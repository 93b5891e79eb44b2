"""Turning a score file's cells into checked reports, as columns."""

from typing import Any

import polars as pl

from laurels.api import limits
from laurels.api.boards import Rules
from laurels.api.transfer import Import, Progress
from laurels.features.files.bad_rows import BadRows, shown
from laurels.features.files.cells import numbers
from laurels.features.files.cells.texts import (
    checked_players,
    checked_texts,
    drop_malformed,
    picked,
    without_missing,
    without_repeated_header,
)
from laurels.features.files.cells.times import TimeReader
from laurels.features.files.formats.tables import Table
from laurels.features.files.scores import json_columns
from laurels.features.files.scores.columns import Columns, describe
from laurels.features.files.scores.total_rows import drop_summary
from laurels.rules.records import TimeKind
from laurels.rules.times import parse_time


class RowReader:
    """Call `read`, then `reports`. Conversion waits, since any row may decide the number or date format."""

    def __init__(
        self,
        request: Import,
        rules: Rules,
        columns: Columns,
        this_year: int,
        bad: BadRows,
        choices: list[str],
    ) -> None:
        self.total = 0
        self.left_out = BadRows(skip=True)
        self._request = request
        self._rules = rules
        self._columns = columns
        self._verbatim = request.verbatim or bool(columns.export)
        self._bad = bad
        self._choices = choices
        self._times = TimeReader(request.date_format, this_year)
        self._default_time = (
            (TimeKind.UNTIMED, 0) if request.date is None else parse_time(request.date, "--date")
        )
        self._numeric: list[str] = [role for role in ("score", "tiebreak") if role in columns.roles]
        self._numeric += columns.under("metrics")
        self._mark = "point"
        self._chunks: list[pl.DataFrame] = []

    def read(self, table: Table, progress: Progress) -> None:
        roles = self._columns.roles
        for chunk in table.chunks:
            rows = picked(without_repeated_header(chunk, table), table, roles, self._verbatim)
            if rows.is_empty():
                continue
            if self._columns.time_is_a_guess and not self.total and not self._times.recognises(rows["at"]):
                del roles["at"]
                rows = rows.drop("at")
            self.total += rows.height
            self._chunks.append(self._with_texts_checked(drop_malformed(rows, self._bad)))
            progress("Reading", self.total, round(self.total / table.share_read()))
            if table.share_read() < 1:
                # Fail early on a long file. A short one is read to the end, so that its earliest fault is
                # reported.
                self._bad.check()
        if not self._verbatim:
            drop_summary(self._chunks, self._numeric, self._bad)
        self._choices += describe(self._columns, table.names)
        self._mark = self._request.decimal_mark or numbers.find_decimal_mark(
            self._chunks, self._numeric, table.separator, self._choices
        )
        self._times.settle_order(self._chunks, self._choices)

    def decimals(self) -> int:
        """The decimals needed to hold the file's scores, or its weighted metrics, exactly."""
        roles = [role for role in self._numeric if role != "tiebreak"]
        cells = (numbers.plain_numbers(rows[role], self._mark) for rows in self._chunks for role in roles)
        most = max(map(numbers.places, cells), default=0)
        for rows in self._chunks if self._rules.weights and "metrics" in self._columns.roles else ():
            values = rows["metrics"].cast(pl.String).str.extract_all(r":\s*-?\d+\.\d+").explode()
            most = max(most, numbers.places(values.str.replace(r":\s*", "")))
        weights = pl.Series(list(map(str, (self._rules.weights or {}).values())), dtype=pl.String)
        return min(limits.DECIMALS, most + numbers.places(weights))

    def reports(self, decimals: int, progress: Progress) -> pl.DataFrame:
        """With `decimals`, the `score` column is in units and `written` is the score before rounding."""
        done = []
        count = 0
        self._chunks.reverse()
        while self._chunks:
            rows = self._with_tiebreaks(self._with_scores(self._with_times(self._chunks.pop()), decimals))
            done.append(json_columns.with_meta(rows, self._columns.under("meta"), self._bad))
            count += rows.height
            progress("Converting", count, self.total)
        self._bad.check()
        return pl.concat(done, how="diagonal") if done else pl.DataFrame(schema=_NO_REPORTS)

    def _with_texts_checked(self, rows: pl.DataFrame) -> pl.DataFrame:
        if "rank" in rows:
            rows = rows.cast({"rank": pl.Int64}, strict=False)
        if "status" in rows:
            rows = self._only_counted(rows)
        rows = checked_players(rows, "player", self._verbatim, self._bad)
        for role in ("id", "name", "part", *self._columns.under("attrs")):
            if role in rows:
                if role in ("id", "name") and not self._verbatim:
                    rows = rows.with_columns(without_missing(rows[role]))
                rows = checked_texts(rows, role, self._bad)
        if self._rules.sum_over == "part":
            rows = self._bad.drop(rows, rows["part"].is_null(), "invalid", lambda _: "The part is empty.")
        if "at" not in rows:
            return rows
        times = self._times.split(rows["at"])
        rows = rows.rename({"at": "sent"}).hstack(times)
        rows = self._bad.drop(rows, rows["at"].is_null(), "invalid_time", _why_not_a_time)
        return rows if "date" in rows else rows.drop("sent")

    def _only_counted(self, rows: pl.DataFrame) -> pl.DataFrame:
        def explain(row: dict[str, Any]) -> str:
            return f"The report was {row['status']} when it was exported, so it is left out."

        uncounted = rows["status"].cast(pl.String).is_in(["held", "void"])
        return self.left_out.drop(rows, uncounted, "not_counted", explain).drop("status")

    def _with_times(self, rows: pl.DataFrame) -> pl.DataFrame:
        kind, at = self._default_time
        default_kind = pl.lit(int(kind), pl.Int8)
        default_at = pl.lit(at, pl.Int64)
        if "at" not in rows:
            return rows.with_columns(at=default_at, kind=default_kind).drop("received", strict=False)
        rows = self._times.finish(rows)
        rows = self._bad.drop(rows, rows["at"].is_null(), "invalid_time", _why_not_a_time)
        untimed = pl.col("kind") == int(TimeKind.UNTIMED)
        if "received" in rows and kind == TimeKind.UNTIMED:
            # An exported row without a time keeps its place among the timed ones.
            default_at = pl.lit(self._times.split(rows["received"])["at"]).fill_null(0)
        return rows.with_columns(
            at=pl.when(untimed).then(default_at).otherwise("at"),
            kind=pl.when(untimed).then(default_kind).otherwise("kind"),
        ).drop("sent", "received", strict=False)

    def _with_scores(self, rows: pl.DataFrame, decimals: int) -> pl.DataFrame:
        if self._request.count:
            rows = rows.with_columns(score=pl.lit(1, pl.Int64))
        if "score" in rows:
            plain = numbers.plain_numbers(rows["score"], self._mark)
            if decimals:
                rows = rows.with_columns(written=numbers.canonical(plain))
            rows = self._with_units(rows, "score", plain, decimals)
        if metrics := self._columns.under("metrics"):
            rows = json_columns.with_metrics_joined(rows, metrics, self._mark, self._bad)
        if "metrics" in rows:
            rows = json_columns.with_metrics(rows, self._rules.weights, decimals, self._bad)
        return rows

    def _with_tiebreaks(self, rows: pl.DataFrame) -> pl.DataFrame:
        if "tiebreak" not in rows:
            return rows
        cells = rows["tiebreak"].cast(pl.String)
        if not self._rules.tiebreak:
            if not cells.count():
                return rows.drop("tiebreak")
            cells = cells.fill_null("0")
        return self._with_units(rows, "tiebreak", numbers.plain_numbers(cells, self._mark), 0)

    def _with_units(self, rows: pl.DataFrame, role: str, plain: pl.Series, decimals: int) -> pl.DataFrame:
        def explain(row: dict[str, Any]) -> str:
            return numbers.why_not_a_number(role, row[role], self._mark, decimals)

        rows = rows.with_columns(units=numbers.units(plain, decimals))
        rows = self._bad.drop(rows, rows["units"].is_null(), "invalid_score", explain)
        return rows.drop(role).rename({"units": role})


_NO_REPORTS = {"player": pl.String, **dict.fromkeys(("line", "score", "at", "kind"), pl.Int64)}


def _why_not_a_time(row: dict[str, Any]) -> str:
    return (
        f"The time {shown(row['sent'])} is not a valid date or time in any known format. "
        "Correct it, or pass --date-format, such as '%d/%m/%Y %H:%M'."
    )
