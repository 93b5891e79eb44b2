"""The columns that hold JSON: a report's `meta` and its `metrics`."""

from collections.abc import Callable
from typing import Any

import msgspec
import polars as pl

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.questions import Note
from laurels.api.reports import encoded_meta
from laurels.api.values import Score, checked_text, decode_json, encode_json
from laurels.features.files.bad_rows import BadRows
from laurels.features.files.cells import numbers
from laurels.features.files.cells.texts import refusal, without_missing
from laurels.features.files.formats.json_rows import NOT_JSON
from laurels.features.files.questions import shown
from laurels.features.files.scores.report_ids import digest
from laurels.rules.scores import exact, to_units, weighted


def with_meta(rows: pl.DataFrame, roles: list[str], bad: BadRows) -> pl.DataFrame:
    """Add `meta`: a JSON object of the columns in `roles`, or else the parsed `meta` column."""
    if not roles:
        return _parsed(rows, "meta", {"meta": pl.String}, _meta, bad) if "meta" in rows else rows
    fields = [pl.col(role).cast(pl.String).alias(role.removeprefix("meta.")) for role in roles]
    is_filled = pl.any_horizontal(field.is_not_null() for field in fields)
    rows = rows.with_columns(meta=pl.when(is_filled).then(pl.struct(fields).struct.json_encode())).drop(roles)
    too_long = rows["meta"].str.len_bytes() > limits.META_BYTES
    return bad.drop(rows, too_long, "too_large", lambda row: refusal(lambda: _meta(row["meta"])))


def with_metrics_joined(rows: pl.DataFrame, roles: list[str], mark: str, bad: BadRows) -> pl.DataFrame:
    """One `metrics` column in place of a column for each. An empty cell adds nothing."""
    pairs = []
    for role in roles:
        name = role.removeprefix("metrics.")
        cells = without_missing(rows[role])
        rows = rows.with_columns(value=numbers.canonical(numbers.plain_numbers(cells, mark)))

        def explain(row: dict[str, Any], name: str = name) -> Note:
            return numbers.why_not_a_number(f"metric {name}", row[f"metrics.{name}"], mark, 0)

        rows = bad.drop(rows, rows["value"].is_null() & cells.is_not_null(), "invalid_score", explain)
        rows = rows.drop(role).rename({"value": role})
        pairs.append(f"{encode_json(name).decode()}:" + pl.col(role))
    metrics = "{" + pl.concat_str(pairs, separator=",", ignore_nulls=True) + "}"
    return rows.with_columns(metrics=metrics).drop(roles)


def with_metrics(
    rows: pl.DataFrame, weights: dict[str, Score] | None, decimals: int, bad: BadRows
) -> pl.DataFrame:
    """Parse `metrics`. With weights, add `score`, and `written`: a hash of the metrics for report ids."""
    if weights is None:
        return _parsed(rows, "metrics", {"metrics": pl.String}, lambda cell: _as_json(_metrics(cell)), bad)

    def weigh(cell: str) -> tuple[Any, ...]:
        metrics = _metrics(cell)
        values = sorted(f"{name}={exact(value, name)}" for name, value in metrics.items() if value)
        return *_as_json(metrics), to_units(weighted(metrics, weights), decimals), digest("\n".join(values))

    empty = "The metrics are empty, and the board's weights need them."
    rows = bad.drop(rows, rows["metrics"].is_null(), "invalid", lambda _: empty)
    return _parsed(
        rows, "metrics", {"metrics": pl.String, "score": pl.Int64, "written": pl.String}, weigh, bad
    )


def _parsed(
    rows: pl.DataFrame, role: str, adds: dict[str, Any], parse: Callable[[str], tuple[Any, ...]], bad: BadRows
) -> pl.DataFrame:
    """`rows` with the columns that `parse` makes of `role`. Each distinct cell is parsed once."""
    rows = rows.cast({role: pl.String}).rename({role: "cell"})
    results, faults = [], {}
    for cell in rows["cell"].drop_nulls().unique().to_list():
        try:
            results.append((cell, *parse(cell)))
        except Error as error:
            faults[cell] = error.detail
    rows = bad.drop(rows, rows["cell"].is_in(list(faults)), "invalid", lambda row: faults[row["cell"]])
    found = pl.DataFrame(results, {"cell": pl.String, **adds}, orient="row")
    return rows.join(found, on="cell", how="left", maintain_order="left").drop("cell")


def _meta(cell: str) -> tuple[str]:
    try:
        value = decode_json(cell)
    except NOT_JSON:
        value = cell
    return (encoded_meta(value).decode(),)


def _metrics(cell: str) -> dict[str, Score]:
    try:
        sent = msgspec.convert(decode_json(cell), dict[str, Score | None])
    except NOT_JSON as error:
        raise Error("invalid", f'The metrics {shown(cell)} are not JSON such as {{"likes": 3}}.') from error
    metrics = {name: value for name, value in sent.items() if value is not None}
    for name, value in metrics.items():
        exact(value, f"metrics.{checked_text(name, 'metrics')}")
    return metrics


def _as_json(metrics: dict[str, Score]) -> tuple[str]:
    return (encode_json(metrics).decode(),)
