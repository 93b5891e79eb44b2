"""Reading rows and ids from pandas, Polars and Arrow, without importing any of them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.reports import Report

_PLAIN_TYPE = re.compile(r"(large_)?string(_view)?|u?int\d+|categorical", re.IGNORECASE)


def report_chunks(reports: Any) -> Iterator[list[Any]]:
    """The rows of a frame as dicts, or the items of an iterable, a batch at a time."""
    columns = _columns_of(reports)
    if columns is None:
        yield from _chunks(reports, "reports")
        return
    if unknown := [column for column in columns if column not in Report.__struct_fields__]:
        raise Error(
            "invalid",
            f"The frame has columns that are not fields of a report: {', '.join(map(repr, unknown))}. "
            f"Drop them, or rename them to any of {', '.join(Report.__struct_fields__)}.",
        )
    for frame in _slices(reports):
        rows = zip(*(_values(frame[column]) for column in columns), strict=True)
        yield [
            {column: value for column, value in zip(columns, row, strict=True) if value is not None}
            for row in rows
        ]


def id_chunks(players: Any) -> Iterator[list[Any]]:
    """The ids in an iterable, a series, or a frame's `player` or only column, a batch at a time."""
    return map(listed, id_slices(players))


def id_list(players: Any) -> list[Any]:
    return [id for chunk in id_chunks(players) for id in chunk]


def id_slices(players: Any, batches: int = 1) -> Iterator[Any]:
    """Like `id_chunks`, but a column yields slices of itself, each `batches` batches long."""
    if (columns := _columns_of(players)) is not None:
        if "player" not in columns and len(columns) != 1:
            raise Error("invalid", "The frame has no `player` column. Pass the column that holds the ids.")
        players = players["player" if "player" in columns else columns[0]]
    return _slices(players, batches) if _library_of(players) else _chunks(players, "ids")


def listed(ids: Any) -> list[Any]:
    return ids if type(ids) is list else _values(ids)


def holds_plain_ids(ids: Any) -> bool:
    """Whether `ids` is a column of text or integers, without nulls, that Polars can take directly."""
    match _library_of(ids):
        case "pyarrow":
            return bool(_PLAIN_TYPE.fullmatch(str(ids.type))) and not ids.null_count
        case "polars":
            return bool(_PLAIN_TYPE.fullmatch(str(ids.dtype))) and not ids.has_nulls()
        case "pandas" if getattr(ids.dtype, "storage", None) == "pyarrow":
            return holds_plain_ids(ids.array.__arrow_array__())
        case "pandas":
            return type(ids.dtype).__module__.startswith("numpy") and ids.dtype.kind in "iu"
    return False


def _library_of(value: Any) -> str | None:
    packages = (kind.__module__.partition(".")[0] for kind in type(value).__mro__)
    return next((package for package in packages if package in ("pandas", "polars", "pyarrow")), None)


def _columns_of(value: Any) -> list[Any] | None:
    library = _library_of(value)
    if library == "polars" and hasattr(value, "collect"):
        raise Error("invalid", "The frame is lazy. Call its `collect` first.")
    attribute = "column_names" if library == "pyarrow" else "columns"
    return list(getattr(value, attribute)) if library and hasattr(type(value), attribute) else None


def _slices(value: Any, batches: int = 1) -> Iterator[Any]:
    by_position, rows = getattr(value, "iloc", value), batches * limits.BATCH_ITEMS
    for start in range(0, len(value), rows):
        yield by_position[start : start + rows]


def _values(column: Any) -> Any:
    """A column as a list of Python values, with None where one is missing."""
    match _library_of(column):
        case "pyarrow":
            return column.to_pylist()
        case "polars":
            return column.to_list()
    values = zip(column.tolist(), column.isna().tolist(), strict=True)
    return [None if missing else _restore_integer(value) for value, missing in values]


def _restore_integer(value: Any) -> Any:
    """pandas stores integers as floats if one is missing. Convert back those that a float holds exactly."""
    return int(value) if type(value) is float and value.is_integer() and abs(value) < 2**53 else value


def _chunks(items: Any, noun: str) -> Iterator[list[Any]]:
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise Error("invalid", f"Pass a list of {noun} or a frame, not one {type(items).__name__}.")
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, limits.BATCH_ITEMS)), [])
