"""Derives ids for rows that have none, so that importing a row twice counts it once.

An id is `~SLOT_CONTENT`, such as `~d16903_13162`. The slot is the row's time, in days, seconds or
microseconds, and a hash of its part. The content is its score, tiebreak and a hash of its metrics. The second
of two equal rows adds `~2`. No id depends on a line number, so a file may be sorted or extended.

If no row has a time, an equal row in another file may be a different event. The slot is then a hash of all
the rows, so only a file with exactly the same rows is a duplicate.

A slot may have more after a hyphen: the window that its row is limited to, as in `~d16903-daily`, or what
tells a later import for a date from the first; see `earlier_imports`.

Ledgers store these ids. Changing their format would make an earlier file count twice if imported again.
"""

import shlex
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import polars as pl
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from laurels.api.questions import Note
from laurels.api.reports import StoredReport
from laurels.features.files.bad_rows import BadRows
from laurels.features.files.formats.tables import CHUNK_ROWS
from laurels.features.files.questions import answer, shown
from laurels.features.imports.importer import Importer
from laurels.rules.records import Numbers, TimeKind
from laurels.rules.tiebreaks import BILLION
from laurels.rules.times import DAY, SECOND

_UNTIMED = pl.col("kind") == int(TimeKind.UNTIMED)
# For a longer file, reading the whole board costs less than looking up each player.
_LOOKED_UP_ROWS = 1_000_000
# Reading the players' earlier reports only to warn would slow a bulk load.
_WARNED_ROWS = 10_000
_MADE_FOR_A_TIME = r"^(~[dsu]-?\d+(?:-[a-z0-9]+)?(?:\.[0-9a-f]+)?)_"
MADE = r"^(~[^._]+)(.*)$"
"""Splits an id into its slot, without the part, and the rest."""
WHOLE_BOARD = answer("This file is to replace the whole board", replace=True)
NO_IDS = answer("The file has no report ids", id="")


def identified(rows: pl.DataFrame, bad: BadRows, only_window: str | None) -> tuple[pl.DataFrame, int]:
    """Prepare `rows` for `ids_of`, dropping repeats of a given id. Also counts the exact repeats."""
    duplicates = 0
    if only_window:
        # A row without a time counts only in `all` as it is.
        rows = rows.with_columns(
            only_window=pl.when(~_UNTIMED | (only_window != "all")).then(pl.lit(only_window))
        )
    if "id" in rows:
        rows, duplicates = _without_repeats(rows, bad)
        if not rows["id"].has_nulls():
            return rows, duplicates
    if "part" in rows:
        parts = rows["part"].drop_nulls().unique()
        scopes = pl.Series([f".{digest(part)}" for part in parts], dtype=pl.String)
        rows = rows.with_columns(scope=pl.col("part").replace_strict(parts, scopes, default=""))
    fields = ("player", "at", "scope", _score_column(rows), "outcome", "id", "only_window")
    keys = [name for name in rows.columns if name in fields or name.startswith("tiebreak")]
    if "outcome" in rows:  # Where the content is the score, the outcome must not tell rows apart.
        rows = rows.with_columns(word=pl.when(pl.col("score") == 0).then("outcome"))
        keys[keys.index("outcome")] = "word"
    occurrence, _ = _occurrences(rows, keys)
    if rows.select(_UNTIMED.all()).item():
        rows = rows.with_columns(slot=pl.lit(f"~f{fingerprint(rows)}"))
    return rows.with_columns(occurrence=pl.Series(occurrence, dtype=pl.UInt32)), duplicates


def has_ids_made_from_times(rows: pl.DataFrame) -> bool:
    return "occurrence" in rows and "slot" not in rows


def slots(rows: pl.DataFrame) -> pl.Series:
    return rows.select(pl.concat_str(_slot(rows), ignore_nulls=True)).to_series()


def _slot(rows: pl.DataFrame) -> list[pl.Expr]:
    if "slot" in rows:
        return [pl.col("slot")]
    at = pl.col("at")
    is_day, is_second = at % DAY == 0, at % SECOND == 0
    return [
        pl.when(_UNTIMED).then(pl.lit("~n")).when(is_day).then(pl.lit("~d"))
        .when(is_second).then(pl.lit("~s")).otherwise(pl.lit("~u")),
        pl.when(is_day).then(at // DAY).when(is_second).then(at // SECOND).otherwise(at),
        *(["-" + pl.col("only_window")] if "only_window" in rows else []),
    ]  # fmt: skip


def ids_of(rows: pl.DataFrame) -> pl.Series:
    if "occurrence" not in rows:
        return rows["id"]
    pieces = [*_slot(rows), *([pl.col("scope")] if "scope" in rows else []), pl.lit("_"), _content(rows)]
    if rows["occurrence"].max():
        pieces.append(pl.when(pl.col("occurrence") > 0).then(pl.format("~{}", pl.col("occurrence") + 1)))
    made = pl.concat_str(pieces, ignore_nulls=True)
    return rows.select(id=pl.coalesce("id", made) if "id" in rows else made).to_series()


def without_conflicts(rows: pl.DataFrame, importer: Importer, bad: BadRows) -> pl.DataFrame:
    """Refuse corrected rows, which on a board that sums would be added to the scores that they correct."""
    changed = _corrections(rows, importer)
    if changed.is_empty():
        return rows
    bad.drop(changed, changed["line"].is_not_null(), "conflict", _why_changed)
    return rows.filter(~pl.col("line").is_in(changed["line"].implode()))


def correction_warnings(rows: pl.DataFrame, importer: Importer, board: str) -> list[Note]:
    """Where the best report is kept, a corrected row may as well be another attempt, so it is stored."""
    if not 0 < rows.height <= _WARNED_ROWS or (changed := _corrections(rows, importer)).is_empty():
        return []
    line, player, id = changed.sort("line").select("line", "player", "id").row(0)
    said = (
        f"Rows that differ from an earlier import's for the same player and time: {changed.height:,}. "
        f"Both reports are kept, and the better one counts. If line {line} is a correction, void the earlier "
        "report."
    )
    return [Note(said, hint=f"The command is: {shlex.join(['laurels', 'void', board, player, id])}")]


def _corrections(rows: pl.DataFrame, importer: Importer) -> pl.DataFrame:
    """The new rows for whose player and time an earlier import had a row that this file lacks."""
    players = rows["player"].unique().to_list() if rows.height <= _LOOKED_UP_ROWS else None
    earlier = pl.concat(_made_ids(importer.reports(players)))
    if earlier.is_empty():
        return earlier
    here = rows.select("line", "player", id=ids_of(rows))
    slot = pl.col("id").str.extract(_MADE_FOR_A_TIME)
    gone = earlier.filter(~pl.col("void")).join(here, on=["player", "id"], how="anti").with_columns(slot=slot)
    new = here.join(earlier, on=["player", "id"], how="anti").select("line", "player", slot=slot)
    return new.join(gone.unique(["player", "slot"], keep="first"), on=["player", "slot"])


def _why_changed(row: dict[str, Any]) -> Note:
    return Note(
        f"An earlier import gave {shown(row['player'])} the score {row['score']} at this time, and this row "
        f"differs. To correct it, first void the report {row['id']!r}.",
        [WHOLE_BOARD, answer("Both count, and a column has report ids", id=...)],
    )


def _made_ids(stored: Iterable[list[StoredReport]]) -> Iterator[pl.DataFrame]:
    schema = {"player": pl.String, "id": pl.String, "score": pl.String, "void": pl.Boolean}
    yield pl.DataFrame(schema=schema)
    for reports in stored:
        fields = [(each.player, each.id, str(each.score), each.status == "void") for each in reports]
        yield pl.DataFrame(fields, schema, orient="row").filter(pl.col("id").str.contains(_MADE_FOR_A_TIME))


def _without_repeats(rows: pl.DataFrame, bad: BadRows) -> tuple[pl.DataFrame, int]:
    given = rows.filter(pl.col("id").is_not_null()) if rows["id"].has_nulls() else rows
    occurrence, first = _occurrences(given, ["player", "id"])
    repeats = np.flatnonzero(occurrence)
    if not len(repeats):
        return rows, 0
    later, earlier = given[repeats], given[first[repeats]]
    compared = [
        name
        for name in rows.columns
        if name.startswith(("score", "part", "outcome", "tiebreak")) or name == "at"
    ]
    differs = later.select(pl.any_horizontal(pl.col(name).ne_missing(earlier[name]) for name in compared))

    def explain(row: dict[str, Any]) -> Note:
        return Note(
            f"{shown(row['player'])} has the id {shown(row['id'])} on line {row['first']} too, with another "
            "score, time or part.",
            [NO_IDS],
        )

    same = bad.drop(later.with_columns(first=earlier["line"]), differs.to_series(), "conflict", explain)
    return rows.filter(~pl.col("line").is_in(later["line"].implode())), same.height


def _occurrences(rows: pl.DataFrame, keys: list[str]) -> tuple[Numbers, Numbers]:
    """How many earlier rows have each row's keys; and, where any have, the position of the first.

    A hash table of every row would take more memory than the rows. Sorted hashes only narrow the search,
    so the result does not depend on the hash.
    """
    hashes = rows.select(keys).hash_rows()
    ordered = np.sort(hashes.to_numpy())
    shared = pl.Series(np.unique(ordered[1:][ordered[1:] == ordered[:-1]]))
    del ordered
    occurrence, first = np.zeros(rows.height, np.int64), np.zeros(rows.height, np.int64)
    suspects = hashes.is_in(shared.implode()).arg_true()
    position = pl.col("position")
    # In slices by hash, which keep equal rows together.
    slices = 1 + len(suspects) // 5_000_000
    slice_of = hashes.gather(suspects) % slices
    for number in range(slices):
        positions = suspects.filter(slice_of == number)
        groups = rows.select(keys)[positions].with_columns(position=positions)
        found = groups.select(position.cum_count().over(keys) - 1, first=position.first().over(keys))
        occurrence[positions.to_numpy()], first[positions.to_numpy()] = found.to_numpy().T
    return occurrence, first


def _score_column(rows: pl.DataFrame) -> str:
    return "written" if "written" in rows else "score"


def _content(rows: pl.DataFrame) -> pl.Expr:
    content = pl.col(_score_column(rows)).cast(pl.String)
    if "word" in rows:
        content = pl.coalesce("word", content)
    if tiebreaks := [pl.col(name) for name in rows.columns if name.startswith("tiebreak")]:
        texts = (
            pl.concat_str(
                each // BILLION,
                pl.when(each % BILLION != 0).then(each % BILLION),
                separator="b",
                ignore_nulls=True,
            )
            for each in tiebreaks
        )
        text = pl.when(pl.any_horizontal(each != 0 for each in tiebreaks)).then(
            pl.concat_str(texts, separator="_")
        )
        content = pl.concat_str(content, text, separator="_", ignore_nulls=True)
    return content


def digest(text: str) -> str:
    return xxh3_64_hexdigest(text.encode())[:10]


def fingerprint(rows: pl.DataFrame) -> str:
    """A sum, so that the order of the rows does not matter."""
    total = 0
    fields = [*(pl.col(name) for name in ("player", "scope") if name in rows), _content(rows)]
    for some in rows.iter_slices(CHUNK_ROWS):
        texts = some.select(pl.concat_str(fields, separator="\n").cast(pl.Binary)).to_series()
        total += sum(map(xxh3_64_intdigest, texts.to_list()))
    return f"{total % 2**48:012x}"
