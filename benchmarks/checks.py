"""Checks that what is about to be timed gives the right answers."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import polars as pl

from benchmarks.population import PLAYER_ID

SAMPLE = 20


class WrongAnswer(Exception):
    """A fast wrong answer is no measurement."""


def expect(what: str, answer: Any, expected: Any) -> None:
    if answer != expected:
        raise WrongAnswer(f"{what}: got {str(answer)[:300]}, expected {str(expected)[:300]}")


def entries(standings: pl.DataFrame) -> list[dict[str, Any]]:
    return standings.select("rank", PLAYER_ID.alias("player"), "score").to_dicts()


def sample(standings: pl.DataFrame) -> list[dict[str, Any]]:
    """Some random entries, with the first and the last."""
    some = standings.sample(min(SAMPLE, len(standings)), seed=3)
    return entries(pl.concat([standings.head(1), some, standings.tail(1)]))


def check_entries(what: str, answer: Iterable[Mapping[str, Any]], expected: list[dict[str, Any]]) -> None:
    expect(what, [{field: entry[field] for field in expected[0]} for entry in answer], expected)


def check_ranks(standing_of: Callable[[str], Mapping[str, Any]], standings: pl.DataFrame) -> None:
    for entry in sample(standings):
        expected = entry | {"total": len(standings)}
        check_entries("a standing", [standing_of(entry["player"])], [expected])


def check_stored(added: int, acknowledged: int, in_flight: int) -> None:
    """Reports that were in flight when the load stopped may be stored without having been acknowledged."""
    if not acknowledged <= added <= acknowledged + in_flight:
        raise WrongAnswer(f"{acknowledged:,} reports were acknowledged, but {added:,} were stored")
