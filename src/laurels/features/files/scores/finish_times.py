"""Where the lowest time wins, finding the rows whose time is not a finisher's, and would beat the winner."""

import polars as pl

from laurels.api.questions import Note
from laurels.features.files.bad_rows import BadRows
from laurels.features.files.questions import answer, asking, shown

CLUES = ("unknown_status", "has_plus")
"""The columns that `RowReader` adds for these checks, if any row needs them."""
_ZERO = Note(
    "The time is zero, and would take first place. Write DNS or DNF for a player without a time.",
    [answer("It is a real time", verbatim=True)],
)


def checked(rows: pl.DataFrame, bad: BadRows) -> pl.DataFrame:
    has_time = pl.col("outcome").is_null() if "outcome" in rows else pl.lit(True)
    is_unplaced = has_time & pl.col("rank").is_null() if "rank" in rows else has_time
    if "unknown_status" in rows:
        _check_statuses(rows.filter(has_time), is_unplaced)
    has_plus = pl.col("has_plus").fill_null(False) if "has_plus" in rows else pl.lit(False)
    # Without a full time, all are gaps from one mark, and rank rightly as they are.
    if not rows.select((has_time & ~has_plus & (pl.col("score") > 0)).any()).item():
        return rows
    if line := rows.select(pl.col("line").filter(has_time & has_plus).min()).item():
        raise asking(
            "invalid_score",
            f"Line {line}: the time starts with +, so it looks like a gap, but other rows have full times. "
            "Write every time in full.",
            answer("Another column has the full times", score=...),
            answer("It is a full time", verbatim=True),
        )
    is_zero = rows.select(is_unplaced & (pl.col("score") == 0)).to_series()
    return bad.drop(rows, is_zero, "invalid_score", lambda _: _ZERO)


def _check_statuses(timed: pl.DataFrame, is_unplaced: pl.Expr) -> None:
    """A status that every row shares sets nobody apart."""
    doubtful = timed.filter(is_unplaced, pl.col("unknown_status").is_not_null())
    if doubtful.height and timed["unknown_status"].n_unique() > 1:
        line, status = doubtful.select("line", "unknown_status").row(0)
        raise asking(
            "invalid_score",
            f"Line {line}: the status {shown(status)} does not say whether this time counts. "
            "Write OK for a finisher, and DNF, DNS or DQ for the others.",
            answer("Every time with such a status counts", verbatim=True),
            answer("That column is not about finishing", outcome=""),
        )
