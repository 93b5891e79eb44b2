"""Turning a score file's cells into checked reports, as columns."""

from functools import partial
from typing import Any

import polars as pl

from laurels.api import limits
from laurels.api.boards import Rules
from laurels.api.questions import Note
from laurels.api.transfer import Import, Progress
from laurels.api.values import checked_outcome, checked_text
from laurels.features.files.bad_rows import BadRows
from laurels.features.files.cells import numbers, results
from laurels.features.files.cells.texts import (
    checked_players,
    checked_texts,
    drop_malformed,
    joined,
    picked,
    refusal,
    tidied,
    without_missing,
    without_repeated_header,
)
from laurels.features.files.cells.times import NO_TIMES, TimeReader
from laurels.features.files.formats.tables import Table
from laurels.features.files.questions import answer, shown
from laurels.features.files.scores import json_columns
from laurels.features.files.scores.columns import Columns
from laurels.features.files.scores.total_rows import drop_summary, without_footer
from laurels.rules.periods import check_window
from laurels.rules.records import TimeKind
from laurels.rules.times import parse_time


class RowReader:
    """Call `read`, then `reports`. Conversion waits, since any row may decide the number or date format.

    Until then a column of numbers, such as `score`, may have a second, `exact.score`; see `split_scores`.
    """

    def __init__(
        self,
        request: Import,
        rules: Rules,
        columns: Columns,
        this_year: int,
        bad: BadRows,
        notes: list[Note],
    ) -> None:
        self.total = 0
        self.left_out = BadRows(skip=True)
        self.format: str | None = None
        self.has_times = False
        self._request = request
        self._rules = rules
        self._columns = columns
        self._verbatim = request.verbatim or bool(columns.export)
        self._bad = bad
        self._notes = notes
        self._times = TimeReader(request.date_format, this_year)
        self._default_time = (
            (TimeKind.UNTIMED, 0) if request.date is None else parse_time(request.date, "date")
        )
        self._scores = ["score"] if "score" in columns.roles or request.parts else columns.under("metrics")
        self._tiebreaks = columns.each("tiebreak")
        self._mark = "point"
        self._rounded = 0
        self._chunks: list[pl.DataFrame] = []

    def read(self, table: Table, progress: Progress) -> None:
        roles = self._columns.roles
        for chunk in table.chunks:
            rows = picked(without_repeated_header(chunk, table), table, roles, self._verbatim)
            if table.share_read() >= 1:
                rows = without_footer(rows, self._notes)
            if rows.is_empty():
                continue
            if self._columns.time_is_a_guess and not self.total and not self._times.recognises(rows["at"]):
                del roles["at"]
                rows = rows.drop("at")
            self.total += rows.height
            rows = self._with_texts_checked(drop_malformed(self._with_ranks(rows), self._bad))
            self._chunks.append(self._with_numbers_split(self._with_a_row_a_part(rows)))
            progress("Reading", self.total, round(self.total / table.share_read()))
            if table.share_read() < 1:
                # Fail early on a long file. A short one is read to the end, so that its earliest fault is
                # reported.
                self._bad.check()
        if not self._verbatim:
            drop_summary(self._chunks, self._scores, self._bad)
        self._mark = self._request.decimal_mark or numbers.find_decimal_mark(
            self._chunks, self._scores + self._tiebreaks, table.separator, self._notes
        )
        self._times.settle_order(self._chunks, self._notes)

    def decimals(self, *, padded: bool = False) -> int:
        """The decimals that hold the scores, or weighted metrics, exactly. If `padded`, 1.50 needs two."""
        cells = [self._plain(rows, role) for rows in self._chunks for role in self._scores]
        for rows in self._chunks if self._rules.weights and "metrics" in self._columns.roles else ():
            values = rows["metrics"].cast(pl.String).str.extract_all(r":\s*-?\d+\.\d+").explode()
            cells.append(values.str.replace(r":\s*", ""))
        most = max(map(numbers.places, cells if padded else map(numbers.canonical, cells)), default=0)
        weights = pl.Series(list(map(str, (self._rules.weights or {}).values())), dtype=pl.String)
        return min(limits.DECIMALS, most + numbers.places(weights))

    def reports(self, decimals: int, progress: Progress) -> pl.DataFrame:
        """With `decimals`, the `score` column is in units and `written` is the score before rounding.

        Tiebreaks are in billionths.
        """
        if self._rules.weights and self.decimals() > decimals:
            self._notes.append(
                Note(f"Weighted scores were rounded to {decimals} decimals where they had more.")
            )
        done = []
        count = 0
        self._chunks.reverse()
        while self._chunks:
            rows = self._with_tiebreaks(self._with_scores(self._with_times(self._chunks.pop()), decimals))
            done.append(json_columns.with_meta(rows, self._columns.under("meta"), self._bad))
            count += rows.height
            progress("Converting", min(count, self.total), self.total)
        if self._rounded:
            self._notes.append(Note(f"{self._rounded:,} of the scores were rounded to {decimals} decimals."))
        if not done:
            return pl.DataFrame(schema=_NO_REPORTS)
        rows = pl.concat(done, how="diagonal")
        return rows.with_columns(pl.col("^tiebreak.*$").fill_null(0))

    def _with_texts_checked(self, rows: pl.DataFrame) -> pl.DataFrame:
        if "status" in rows:
            rows = self._only_counted(rows)
        if "outcome" in rows and self._columns.export:
            rows = self._with_outcomes_checked(rows)
        for role in ("player", "name"):
            if several := self._columns.under(role):
                cells = joined([without_missing(rows[each]) for each in (role, *several)])
                rows = rows.drop(several).with_columns(cells.alias(role))
        if self._request.as_player:
            rows = rows.with_columns(player=pl.lit(checked_text(self._request.as_player, "as_player")))
        elif not self._verbatim:
            rows = rows.with_columns(tidied(rows["player"]))
        rows = checked_players(rows, "player", self._verbatim, self._bad)
        for role in ("id", "name", "part", *self._columns.under("attrs")):
            if role in rows:
                if role in ("id", "name") and not self._verbatim:
                    rows = rows.with_columns(without_missing(rows[role]))
                rows = checked_texts(
                    rows if role == "id" else rows.with_columns(tidied(rows[role])), role, self._bad
                )
        for window in rows["only_window"].drop_nulls().unique() if "only_window" in rows else ():
            check_window(window)
        if self._rules.sum_over == "part" and "part" in rows:
            rows = self._bad.drop(rows, rows["part"].is_null(), "invalid", lambda _: "The part is empty.")
        if "at" not in rows:
            return rows
        times = self._times.split(rows["at"])
        rows = rows.rename({"at": "sent"}).hstack(times)
        rows = self._bad.drop(rows, rows["at"].is_null(), "invalid_time", _why_not_a_time)
        return rows if "date" in rows else rows.drop("sent")

    def _with_outcomes_checked(self, rows: pl.DataFrame) -> pl.DataFrame:
        """An export may have any outcome that a report may."""
        words = rows["outcome"].drop_nulls().unique()
        faults = {word: fault for word in words if (fault := refusal(partial(checked_outcome, word)))}
        is_bad = rows["outcome"].is_in([*faults])
        rows = self._bad.drop(rows, is_bad, "invalid", lambda row: faults[row["outcome"]])
        return rows.with_columns(pl.col("outcome").str.to_uppercase())

    def _with_ranks(self, rows: pl.DataFrame) -> pl.DataFrame:
        """An outcome in place of a rank, or in a column of its own, holds unless the row has a rank.

        This comes before any row is dropped, so that a bad row's rank is known.
        """
        if "outcome" in rows and not self._columns.export:
            statuses = rows["outcome"].cast(pl.String)
            unknown = results.unknown_statuses(without_missing(statuses))
            rows = rows.with_columns(results.outcomes(statuses), unknown_status=unknown)
        if "rank" in rows:
            ranks = results.ranks(rows["rank"])
            if ranks.null_count() > rows["rank"].null_count() or "outcome" in rows:
                outcome = pl.coalesce(pl.lit(results.outcomes(rows["rank"])), pl.col("^outcome$"))
                rows = rows.with_columns(outcome=pl.when(pl.lit(ranks).is_null()).then(outcome))
            rows = rows.with_columns(rank=ranks)
            for role in self._tiebreaks:
                if self._columns.roles[role] == self._columns.roles["rank"]:
                    rows = rows.with_columns(ranks.forward_fill().alias(role))
        return rows.drop("outcome") if "outcome" in rows and not rows["outcome"].count() else rows

    def _with_a_row_a_part(self, rows: pl.DataFrame) -> pl.DataFrame:
        """For --parts. An empty cell is a round not played. The row's tiebreaks go with its first part."""
        if not (roles := self._columns.under("parts")):
            return rows
        rows = rows.with_columns(without_missing(rows[role].cast(pl.String)) for role in roles)
        outcome = pl.col("outcome") if "outcome" in rows else pl.lit(None, pl.String)
        rows = rows.with_columns(outcome=outcome)
        is_empty = pl.all_horizontal(pl.col(*roles, "outcome").is_null())
        rows = self._bad.drop(
            rows, rows.select(is_empty).to_series(), "invalid_score", partial(_why_empty, "Every part")
        )
        # The row's own outcome follows its scores, as a report for its last part.
        cells = [(role, pl.col(role), pl.lit(None, pl.String)) for role in roles]
        cells.append((roles[-1], pl.lit(None, pl.String), pl.col("outcome")))
        parts = pl.concat(
            rows.with_columns(part=pl.lit(role.removeprefix("parts.")), score=score, outcome=outcome)
            for role, score, outcome in cells
        )
        parts = (
            parts.drop(roles)
            .filter(pl.coalesce("score", "outcome").is_not_null())
            .sort("line", maintain_order=True)
        )
        is_first = pl.col("line").is_first_distinct()
        return parts.with_columns(
            *(
                pl.when(is_first).then(pl.col(role).cast(pl.String)).otherwise(pl.lit("0"))
                for role in self._tiebreaks
            ),
            *(
                [
                    pl.when(pl.col("id").is_not_null())
                    .then(pl.format("{}.{}", "id", pl.coalesce("outcome", "part")))
                    .alias("id")
                ]
                if "id" in parts
                else []
            ),
        )

    def _with_numbers_split(self, rows: pl.DataFrame) -> pl.DataFrame:
        if "tiebreak" in rows and rows["tiebreak"].cast(pl.String).str.starts_with("[").any():
            # An export holds several tiebreaks as a JSON list.
            lists = rows["tiebreak"].str.strip_chars("[]").str.split(",")
            self._tiebreaks = [
                "tiebreak",
                *(f"tiebreak.{n}" for n in range(1, max(lists.list.len().drop_nulls().unique()))),
            ]
            items = (
                lists.list.get(n, null_on_oob=True).str.strip_chars() for n in range(len(self._tiebreaks))
            )
            rows = rows.with_columns(map(pl.Series.alias, items, self._tiebreaks))
        for role in (role for role in ("score", *self._tiebreaks) if role in rows):
            cells, format = results.split_scores(rows[role])
            is_text = role == "score" and rows[role].dtype == pl.String
            if is_text and (has_plus := rows[role].str.starts_with("+")).any():
                rows = rows.with_columns(has_plus=has_plus)
            rows = rows.with_columns(cells["number"].alias(role))
            if "exact" in cells:
                rows = rows.with_columns(cells["exact"].alias(f"exact.{role}"))
            if role == "score":
                self.format = self.format or format
                if "outcome" in cells:
                    rows = rows.with_columns(
                        outcome=pl.coalesce(pl.lit(cells["outcome"]), pl.col("^outcome$"))
                    )
        return rows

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
        self.has_times = self.has_times or not rows.select(untimed.all()).item()
        if "received" in rows and kind == TimeKind.UNTIMED:
            # An exported row without a time keeps its place among the timed ones.
            default_at = pl.lit(self._times.split(rows["received"])["at"]).fill_null(0)
        return rows.with_columns(
            at=pl.when(untimed).then(default_at).otherwise("at"),
            kind=pl.when(untimed).then(default_kind).otherwise("kind"),
        ).drop("sent", "received", strict=False)

    def _plain(self, rows: pl.DataFrame, role: str) -> pl.Series:
        plain = numbers.plain_numbers(rows[role], self._mark)
        return plain.cast(pl.String).fill_null(rows[f"exact.{role}"]) if f"exact.{role}" in rows else plain

    def _with_scores(self, rows: pl.DataFrame, decimals: int) -> pl.DataFrame:
        if self._request.count:
            rows = rows.with_columns(score=pl.lit(1, pl.Int64))
        if "score" in rows:
            plain = self._plain(rows, "score")
            if decimals:
                rows = rows.with_columns(written=numbers.canonical(plain))
                self._rounded += numbers.rounded(plain, decimals)
            rows = self._with_units(rows, "score", numbers.units(plain, decimals), decimals)
        if metrics := self._columns.under("metrics"):
            rows = json_columns.with_metrics_joined(rows, metrics, self._mark, self._bad)
        if "metrics" in rows:
            if "outcome" in rows and self._rules.weights:
                rows = rows.with_columns(
                    pl.col("metrics").fill_null(pl.when(pl.col("outcome").is_not_null()).then(pl.lit("{}")))
                )
            rows = json_columns.with_metrics(rows, self._rules.weights, decimals, self._bad)
        return rows

    def _with_tiebreaks(self, rows: pl.DataFrame) -> pl.DataFrame:
        for role in (role for role in self._tiebreaks if role in rows):
            plain = self._plain(rows, role)
            if not self._rules.tiebreak:
                if not plain.count() and not rows[role].count():
                    rows = rows.drop(role)
                    continue
                plain = plain.cast(pl.String).set(
                    plain.is_null() & without_missing(rows[role]).is_null(), "0"
                )
            rows = self._with_units(rows, role, numbers.billionths(plain), limits.DECIMALS)
        return rows

    def _with_units(self, rows: pl.DataFrame, role: str, units: pl.Series, decimals: int) -> pl.DataFrame:
        def explain(row: dict[str, Any]) -> Note:
            cell = row.get(f"exact.{role}") or row[role]
            if cell is None:
                return _why_empty(f"The {role.partition('.')[0]}", row)
            return numbers.why_not_a_number(role.partition(".")[0], cell, self._mark, decimals)

        rows = rows.with_columns(units=units)
        if "outcome" in rows:  # It needs no number.
            rows = rows.with_columns(
                pl.col("units").fill_null(pl.when(pl.col("outcome").is_not_null()).then(0))
            )
        rows = self._bad.drop(rows, rows["units"].is_null(), "invalid_score", explain)
        return rows.with_columns(pl.col("units").alias(role)).drop("units", f"exact.{role}", strict=False)


_NO_REPORTS = {"player": pl.String, **dict.fromkeys(("line", "score", "at", "kind"), pl.Int64)}


def _why_empty(what: str, row: dict[str, Any]) -> Note:
    """Quotes the row, which may be a footer and no player."""
    texts = dict.fromkeys(shown(row[role]) for role in ("player", "name") if row.get(role))
    return Note(f"{what} is empty in the row {', '.join(texts)}.")


def _why_not_a_time(row: dict[str, Any]) -> Note:
    return Note(
        f"The time {shown(row['sent'])} is not a valid date or time in any known format.",
        [answer("The dates have a format of their own", date_format=...), NO_TIMES],
    )
