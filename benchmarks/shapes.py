"""Boards of unusual shapes, each made from the same plain rows."""

import itertools
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from benchmarks.population import DAY, PLAYER_ID, TODAY, Cohort, Population

SMALL_BOARDS = 10_000
GUILDS = 100


@dataclass(frozen=True)
class Shape:
    """`change` turns the plain rows, which are in order of time, into this shape's."""

    change: Callable[[pl.DataFrame], pl.DataFrame] = lambda rows: rows
    days: int = 1
    boards: int = 1
    rising: bool = False

    @property
    def windows(self) -> list[str]:
        return ["daily", "all"] if self.days > 1 else ["all"]

    def next_scores(self, rows: pl.DataFrame) -> Iterator[int]:
        """Scores to submit that keep the shape."""
        return itertools.count(len(rows)) if self.rising else itertools.cycle(rows["score"].head(10_000))

    def rows(self, size: int) -> pl.DataFrame:
        """Columns player, score, at, id and guild."""
        plain = Population(Cohort(range(size), TODAY - self.days * DAY, TODAY)).rows.select(
            PLAYER_ID.alias("player"),
            "score",
            "at",
            id=pl.format("r{}", pl.int_range(size)),
            guild=pl.format("g{}", pl.col("number") % GUILDS),
        )
        return self.change(plain)


def with_columns(**columns: pl.Expr) -> Callable[[pl.DataFrame], pl.DataFrame]:
    return lambda rows: rows.with_columns(**columns)


def with_uuids(rows: pl.DataFrame) -> pl.DataFrame:
    noise = np.random.default_rng(7).bytes(16 * len(rows))
    ids = (str(uuid.UUID(bytes=noise[start : start + 16], version=4)) for start in range(0, len(noise), 16))
    return rows.with_columns(player=pl.Series(ids))


SHAPES = {
    "plain": Shape(),
    # One time for all as well, so that only the ids can break the tie.
    "equal-scores": Shape(with_columns(score=pl.lit(7), at=pl.col("at").first())),
    "rising-scores": Shape(with_columns(score=pl.int_range(pl.len())), rising=True),
    "uuid-ids": Shape(with_uuids),
    "long-ids": Shape(with_columns(player=pl.col("player").str.pad_start(200, "x"))),
    "one-player": Shape(with_columns(player=pl.col("player").first(), guild=pl.col("guild").first())),
    "small-boards": Shape(boards=SMALL_BOARDS),
    "ten-years": Shape(days=3653),
}
