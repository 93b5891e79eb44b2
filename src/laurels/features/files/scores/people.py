"""The questions that an import asks before it would merge two people, or rename one."""

import polars as pl

from laurels.features.files.cells.times import TimeReader
from laurels.features.files.formats.tables import CHUNK_ROWS, Table
from laurels.features.files.questions import answer, asking, shown
from laurels.features.files.scores import advice
from laurels.features.files.scores.columns import Columns
from laurels.features.imports.importer import Importer
from laurels.features.imports.jobs import NAME
from laurels.rules.records import LATEST


def check_namesakes(rows: pl.DataFrame, table: Table, columns: Columns, this_year: int) -> None:
    """For rows without times or parts, whose column of players no flag named."""
    if columns.players_are_ids:  # An id is one player, unless the file ranks it twice.
        if "rank" not in rows:
            return
        rows = rows.drop_nulls("rank").unique(["player", "rank"], keep="first", maintain_order=True)
    repeated = rows.filter(pl.col("player").is_duplicated())
    if repeated.is_empty():
        return
    player = repeated["player"][0]
    first, second = repeated.filter(player=player)["line"][:2]
    positions = [columns.roles[role] for role in columns.each("player")]
    chosen = [table.labels[at] for at in positions]
    answers = [answer("Each name is one player", player=chosen)]
    others = [*(columns.roles[role] for role in columns.under("attrs")), *columns.unused()]
    if (at := advice.telling_apart(table, positions, others)) is not None:
        other = table.labels[at]
        if TimeReader(None, this_year).recognises(table.head()[str(at)]):
            answers.append(answer(f"Each row is a result of the date in {shown(other)}", at=other))
        else:
            if 2 * repeated.height > rows.height > 2:
                answers.append(answer(f"Each row is a round, named in {shown(other)}", part=other))
            answers.append(
                answer(f"They are namesakes, whom {shown(other)} tells apart", player=[*chosen, other])
            )
    raise asking(
        "invalid_file",
        f"{shown(player)} is on lines {first} and {second}. Names on several lines: "
        f"{repeated['player'].n_unique():,}.",
        *answers,
        answer("Another column identifies the players", player=...),
    )


def changed_profiles(rows: pl.DataFrame, importer: Importer, game: str, end: int = LATEST) -> pl.DataFrame:
    """The names and attributes that differ from those stored just before `end`: `field` and `stored`."""
    found = []
    for column in (name for name in rows.columns if name == "name" or name.startswith("attrs.")):
        attribute = NAME if column == "name" else column.removeprefix("attrs.")
        given = rows.select("player", pl.col(column).cast(pl.String)).drop_nulls()
        for some in given.unique("player", keep="last").iter_slices(CHUNK_ROWS):
            stored = importer.profiles(game, some["player"].to_list(), attribute, end)
            found += [(column, stored[id]) for id, text in some.iter_rows() if stored.get(id, text) != text]
    return pl.DataFrame(found, {"field": pl.String, "stored": pl.String}, orient="row")


def unset_attributes(changes: pl.DataFrame) -> str:
    """Lists the attributes, among `changed_profiles`, that some player lacks."""
    fields = changes.filter(pl.col("field") != "name", stored="")["field"].unique().sort()
    return ", ".join(shown(field.removeprefix("attrs.")) for field in fields)


def check_names(rows: pl.DataFrame, importer: Importer, game: str) -> None:
    """Names are shared by all of a game's boards, and two sheets may well both number their rows from 1."""
    if "name" not in rows or not importer.any_names():
        return
    named = rows.select("line", "player", "name").drop_nulls()
    players = named["player"].unique().to_frame()
    known: dict[str, str] = {}
    for some in players.iter_slices(CHUNK_ROWS):
        known |= importer.names(game, some["player"].to_list())
    stored = pl.DataFrame(
        {"player": [*known], "stored": [*known.values()]}, dict.fromkeys(("player", "stored"), pl.String)
    )
    is_kept = pl.col("name").str.to_lowercase() == pl.col("stored").str.to_lowercase()
    renamed = named.join(stored, on="player").filter(~is_kept.any().over("player")).sort("line")
    if renamed.height:
        line, player, name, old = renamed.row(0)
        raise asking(
            "conflict",
            f"Line {line}: the id {shown(player)} belongs to {shown(old)}, but the file says {shown(name)}. "
            f"It would rename {renamed['player'].n_unique():,} in all, on every board.",
            answer("They are the same people", rename=True),
            answer("They are other people, for a new board", game=...),
        )
