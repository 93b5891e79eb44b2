"""Ranks a file's rows before any is stored, to compare the result with the file's own ranks."""

from collections.abc import Callable
from typing import Any

import polars as pl
from msgspec.structs import replace

from laurels.api.boards import Direction, Rules
from laurels.api.questions import Answer, Note
from laurels.api.transfer import Mismatch, Preview, RankCheck
from laurels.features.files.cells import results
from laurels.features.files.formats.tables import Table
from laurels.features.files.questions import answer, asking, shown
from laurels.rules.fold import ranks_by_parts
from laurels.rules.formats import display, has_display
from laurels.rules.outcomes import UNRANKING, outcome_text
from laurels.rules.records import TimeKind
from laurels.rules.scores import from_units
from laurels.rules.tiebreaks import directions
from laurels.rules.times import DAY

PREVIEW_ROWS = 10
OTHER_SCORES = answer("Another column has the scores", score=...)
_TIES = {
    "shared": "Equal scores rank as 1, 2, 2, 4",
    "dense": "Equal scores rank as 1, 2, 2, 3",
    "first": "The earlier of equal scores wins",
}


def tiebreak_columns(rows: pl.DataFrame) -> list[str]:
    return [name for name in rows.columns if name.startswith("tiebreak")]


def standings(rows: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """What a board that held only `rows` would show, best first, with a rank for each of the `_TIES`.

    `rows` are in the order in which they will be stored. The unranked come last. `level` counts the
    distinct scores above.
    """
    values = ["score", *tiebreak_columns(rows)]
    descending = [each == "desc" for each in (rules.order, *directions(rules), *["desc"] * len(values))]
    descending = descending[: len(values)]
    untimed = pl.col("kind") == int(TimeKind.UNTIMED)
    rows = rows.select(
        "player",
        "line",
        *values,
        outcome=pl.col("outcome") if "outcome" in rows else pl.lit(None, pl.String),
        at=pl.when(untimed).then(2**62 + pl.int_range(pl.len())).otherwise("at"),
        cell={"part": pl.col("part"), "day": pl.col("at") // DAY}.get(rules.sum_over or "", pl.lit(0)),
    )
    cell, is_score = ["player", "cell"], pl.col("outcome").is_null()
    unranking = pl.col("outcome").is_in([outcome_text(code) for code in UNRANKING if rules.sum_over])
    out = rows.filter(unranking)["player"].implode()
    scored = rows.with_columns(count=is_score.sum().over(cell))
    scored = scored.unique(cell, keep="last") if rules.keep == "latest" else scored
    scored = scored.filter(is_score, ~pl.col("player").is_in(out))
    totals = [*(pl.col(name).sum() for name in values), pl.col("at").max(), pl.col("line").min()]
    if rules.keep == "sum":
        scored = scored.group_by(cell).agg(*totals, pl.col("count").first())
    scored = scored.sort(*values, "at", descending=[*descending, False]).unique(
        cell, keep="first", maintain_order=True
    )
    if rules.sum_over:
        kept = scored.group_by("player").head(rules.best_parts) if rules.best_parts else scored
        counts = scored.group_by("player").agg(count=pl.len())
        scored = kept.group_by("player").agg(*totals, parts=pl.len()).join(counts, on="player")
    parts = pl.col("parts") if ranks_by_parts(rules) else pl.lit(0)
    ranked = scored.filter(pl.col("count") >= (rules.qualify or 0)).with_columns(parts=parts)
    ranked = ranked.sort("parts", *values, "at", "player", descending=[True, *descending, False, False])
    dense = pl.struct("parts", *values).rle_id().cast(pl.Int64) + 1
    ranked = ranked.select(
        "player", "line", "parts", *values, dense=dense, first=pl.int_range(1, pl.len() + 1)
    )
    shared = pl.when(pl.col("dense").is_first_distinct()).then("first").forward_fill()
    ranked = ranked.with_columns(shared=shared, level=pl.struct("parts", "score").rle_id())
    others = rows.join(ranked, on="player", how="anti", maintain_order="left")
    others = others.group_by("player", maintain_order=True).agg(pl.col("line").min(), pl.col("outcome").max())
    return pl.concat([ranked, others], how="diagonal")


def preview(rows: pl.DataFrame, rules: Rules) -> list[Preview]:
    first = standings(_contenders(rows, rules), rules).head(PREVIEW_ROWS)
    named = rows.filter(pl.col("player").is_in(first["player"].implode()))
    names = dict(named.select("player", "name").drop_nulls().iter_rows()) if "name" in rows else {}
    entries = []
    for rank, player, units, outcome in first.select(rules.ties, "player", "score", "outcome").iter_rows():
        score = None if units is None else from_units(units, rules.decimals)
        text = display(score, rules.format, rules.unit) if score is not None and has_display(rules) else None
        entries.append(Preview(rank, player, score, names.get(player), text, outcome))
    return entries


def _contenders(rows: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """Where a player's best row is all that counts, the first standings need only the best rows."""
    if rules.keep != "best" or rules.sum_over or rules.qualify:
        return rows
    scored = rows.filter(pl.col("outcome").is_null()) if "outcome" in rows else rows
    best = scored.select("player", "score").top_k(
        100 * PREVIEW_ROWS, by="score", reverse=rules.order == "asc"
    )
    if best["player"].n_unique() < PREVIEW_ROWS:
        return rows
    return scored.filter(pl.col("score").is_between(best["score"].min(), best["score"].max()))


def in_rank_order(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows without times rank in the order stored under `ties: first`, so store the better first."""
    rank = pl.col("rank").min().over("player").forward_fill()
    return rows.sort(rank, maintain_order=True, nulls_last=True)


def is_one_contest(rows: pl.DataFrame) -> bool:
    """Whether the ranks are of the players' totals. In a log of many matches, each player has several."""
    entries = rows.select("player", "rank").drop_nulls().unique()
    return 2 * int(entries["player"].is_duplicated().sum()) < entries.height


def check_round_outcomes(rows: pl.DataFrame, table: Table, position: int) -> None:
    """For ranks of single rounds. A DQ among them unranks its player, as in a stage race but not a season."""
    words = [*map(outcome_text, UNRANKING)]
    if "outcome" not in rows or not results.outcomes(table.head()[str(position)]).is_in(words).any():
        return
    goes_on = pl.col("line") < pl.col("line").filter(pl.col("rank").is_not_null()).max().over("player")
    found = rows.filter(pl.col("outcome").is_in(words), goes_on).sort("line")
    if found.height:
        line, player, outcome = found.select("line", "player", "outcome").row(0)
        raise asking(
            "invalid_file",
            f"Line {line}: {outcome} would leave {shown(player)} without a total, "
            "but they have a rank further down.",
            answer("It is for that round alone, and only the scores count", rank=""),
            answer("It puts the player out of the whole contest", rank=table.labels[position]),
        )


class FileRanks:
    """The ranks that a file gives its players, in the column `label`."""

    def __init__(self, rows: pl.DataFrame, label: str) -> None:
        self._rows, self._label = rows, label
        self._last: tuple[Rules, pl.DataFrame] | None = None

    def implied_rules(self, rules: Rules, free: set[str]) -> dict[str, Any]:
        """The values of the rules named in `free` that best reproduce the ranks."""
        found: dict[str, Any] = {}
        if "order" in free:
            found["order"] = self._best_order(rules)
        if "tiebreak" in free and (names := tiebreak_columns(self._rows)):
            each = _directions(self._entries(replace(rules, **found)), names)
            found["tiebreak"] = each if each[1:] else each[0]
        if "ties" in free:
            found["ties"] = _best_ties(self._entries(replace(rules, **found)), rules)
        return found

    def check(
        self, rules: Rules, fitting: Callable[..., list[Answer]], notes: list[Note], is_dry_run: bool
    ) -> RankCheck:
        """Stops the import if most rows are out of order. `fitting` offers columns that follow the ranks."""
        entries = self._entries(rules)
        differing = entries.filter(pl.col("rank").ne_missing(pl.col(rules.ties)))
        total, matched = entries.height, entries.height - differing.height
        if matched == total:
            notes.append(Note(f"All {total:,} of the file's ranks match."))
            return RankCheck(total, matched)
        differing = differing.sort(pl.min_horizontal("rank", rules.ties), "line")
        first = Mismatch(*differing.select("line", "player", "rank", rules.ties).row(0))
        example = (
            f"{shown(first.player)} on line {first.line} has {_spelled(first.published)} in the file, "
            f"and {_spelled(first.rank)} by the scores"
        )
        if (disorder := _disorder(entries)) > 0.5:
            order = self._best_order(rules)
            reverse = answer(f"The {'lowest' if order == 'asc' else 'highest'} score wins", order=order)
            is_reversed = _disorder(self._entries(replace(rules, order=order))) <= 0.5
            raise asking(
                "invalid_file",
                f"Most rows are out of the order that {shown(self._label)} gives: {example}.",
                *([reverse] if is_reversed else fitting() or [OTHER_SCORES]),
                answer("The ranks are of separate contests or groups, and only the scores count", rank=""),
            )
        said = f"{matched:,} of the file's {total:,} ranks match. The first that does not: {example}."
        # Once the rows are stored, reading them in another way has to replace them.
        again = {} if is_dry_run else {"replace": True}
        answers = fitting(**again) if disorder else []
        if unranked := differing["rank"].null_count():
            answers = []
            said += (
                f" Players with a score but no rank in the file: {unranked:,}. The board ranks them. To keep "
                "one unranked, write NC as its rank."
            )
        elif not answers and (ties := _best_ties(entries, rules)) != rules.ties:
            answers = [answer(f"{_TIES[ties]}, which matches more", ties=ties, **again)]
        elif not disorder and entries["rank"].max() <= total:  # type: ignore[operator]
            answers = [
                answer("The file's own ranks are to break ties", tiebreak_col=self._label, **again),
                answer("Another column breaks ties", tiebreak_col=..., **again),
            ]
        notes.append(Note(said, answers))
        return RankCheck(total, matched, first)

    def _best_order(self, rules: Rules) -> Direction:
        other: Direction = "asc" if rules.order == "desc" else "desc"
        disorder = _disorder(self._entries(rules))
        return (
            other
            if disorder and _disorder(self._entries(replace(rules, order=other))) < disorder
            else rules.order
        )

    def _entries(self, rules: Rules) -> pl.DataFrame:
        """The standings with the file's `rank`, in its order, without those whom neither ranks."""
        rules = replace(rules, ties="first")  # The standings have a rank for each kind of ties.
        if self._last is None or self._last[0] != rules:
            ranked = self._rows.select("player", "rank", ranked_on="line").drop_nulls()
            entries = standings(self._rows, rules).join(
                ranked.unique(["player", "rank"], keep="first"), on="player", how="left"
            )
            entries = entries.with_columns(line=pl.coalesce("ranked_on", "line")).sort("line")
            if entries["rank"].has_nulls():  # A rank is left blank under a tie.
                filled = pl.col("rank").forward_fill().over(pl.col("score").rle_id())
                entries = entries.with_columns(
                    rank=pl.when(pl.col("first").is_null()).then("rank").otherwise(filled)
                )
            entries = entries.filter(pl.coalesce("rank", "first").is_not_null())
            self._last = rules, entries.sort("rank", maintain_order=True)
        return self._last[1]


def _directions(entries: pl.DataFrame, tiebreaks: list[str]) -> list[Direction]:
    """How each tiebreak mostly moves from one rank to the next, where all before it is equal."""
    entries = entries.drop_nulls(["rank", "first"])
    undecided = (entries["rank"].diff() > 0) & (entries["score"] == entries["score"].shift())
    found: list[Direction] = []
    for name in tiebreaks:
        here, before = entries[name], entries[name].shift()
        rises, falls = ((undecided & moved).sum() for moved in (here > before, here < before))
        found.append("asc" if rises > falls else "desc")
        undecided &= here == before
    return found


def _best_ties(entries: pl.DataFrame, rules: Rules) -> str:
    return max((rules.ties, *_TIES), key=lambda ties: int((entries["rank"] == entries[ties]).sum()))


def _disorder(entries: pl.DataFrame) -> float:
    """The share of rows for which no place fits both their rank in the file and their score."""
    rank, level = pl.col("rank"), pl.col("level")
    apart = (rank.rank("max") < level.rank("min")) | (level.rank("max") < rank.rank("min"))
    return entries.drop_nulls(["rank", "level"]).select(apart.mean()).item() or 0.0


def _spelled(rank: int | None) -> str:
    return f"rank {rank:,}" if rank else "no rank"
