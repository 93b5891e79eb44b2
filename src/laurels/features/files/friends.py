"""Importing pairs of friends."""

import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.questions import Answer, Note
from laurels.api.transfer import FriendsImported, ImportFriends, Progress
from laurels.api.values import check_count
from laurels.features.files.bad_rows import BadRows
from laurels.features.files.cells.texts import (
    checked_players,
    drop_malformed,
    picked,
    without_repeated_header,
)
from laurels.features.files.formats.detection import open_table
from laurels.features.files.formats.tables import (
    Layout,
    Rows,
    Table,
    lines_from,
    numbered,
    plain,
    used_width,
    usual_width,
)
from laurels.features.files.questions import shown
from laurels.features.imports.importer import Importer

_FRIENDS_A_PART = 10_000
_WHO = "player|user|member|person|account|node|name|id"
_SEES = "source|src|from|follower"
_IS_SEEN = "friend|target|dst|to|followee|following"
_NAME = re.compile(f"({_WHO}|{_SEES}|{_IS_SEEN})+[12ab]?")


def _is_name(cell: str) -> bool:
    return bool(_NAME.fullmatch(plain(cell[:40])))


def _find_start(rows: Rows) -> int:
    """The first row of the usual width that is no comment, and no title set apart from a header."""
    width, _ = usual_width(rows)

    def is_in_table(row: list[str]) -> bool:
        if not used_width(row) or re.match(r"[#%](\s|$)|sep=", row[0]):
            return False
        # A lone word beside an empty cell is more likely half a pair than a title.
        half_a_pair = len(row) == 2 and used_width(row) == 1 and " " not in row[0].strip()
        return used_width(row) == width or half_a_pair or sum(map(_is_name, row)) > 1

    full = [index for index, row in enumerate(rows) if is_in_table(row)]
    headers = [index for index in full[:3] if _is_worded_header(rows[index], rows[index + 1 :])]
    return next(iter(headers or full), 0)


def _is_worded_header(row: list[str], below: Rows) -> bool:
    """Words such as `user1` name columns, unless the rows below hold the same or `user3`."""
    stems = {plain(cell).rstrip("0123456789") for cell in row if _is_name(cell)}
    # Joined files repeat their header.
    names, others = [*map(plain, row)], ([*map(plain, other)] for other in below)
    recurs = any(cell.rstrip("0123456789") in stems for other in others if other != names for cell in other)
    return sum(map(_is_name, row)) > 1 and not recurs


def _is_header(row: list[str], first_chunk: pl.DataFrame) -> bool:
    sample = first_chunk.select(map(str, range(len(row)))).head(1000).rows()
    below = [[cell or "" for cell in cells] for cells in sample]
    # Among ids that all hold digits, a row with none is a header.
    digits_below = [bool(re.search(r"\d", cell)) for cells in below for cell in cells if cell.strip()]
    stands_out = bool(digits_below) and all(digits_below) and not re.search(r"\d", "".join(row))
    return stands_out or _is_worded_header(row, below)


def _columns(table: Table, has_header: bool) -> dict[str, int]:
    positions = [position for position, name in enumerate(table.names) if name.strip()]
    if has_header and len(positions) > 2:
        positions = [at for at in positions if _is_name(table.names[at]) and plain(table.names[at]) != "id"]
    if len(positions) != 2:
        raise Error(
            "invalid_file",
            f"Line {table.header_line or 1}: a friend list has two columns of ids, but this row is "
            f"{shown(', '.join(table.names))}. Give one pair a row, or call two columns player and friend.",
        )
    first, second = (plain(table.names[position]) for position in positions)
    if has_header and re.match(_IS_SEEN, first) and not re.match(_IS_SEEN, second):
        positions.reverse()
    return dict(zip(("player", "friend"), positions, strict=True))


def _read_pairs(table: Table, request: ImportFriends, progress: Progress, notes: list[Note]) -> pl.DataFrame:
    chunks = []
    done = 0
    for chunk in table.chunks:
        chunks.append(chunk)
        done += chunk.height
        progress("Reading", done, round(done / table.share_read()))
    has_header = True
    if table.header_line:
        first_row = pl.DataFrame([table.names], orient="row")
        first_row = numbered(first_row, lines_from(table.header_line, 1))
        has_header = _is_header(table.names, chunks[0] if chunks else first_row.clear())
        has_header = has_header if request.header is None else request.header
        verdict = "a header" if has_header else "a pair of ids"
        other = Answer("It is a pair of ids" if has_header else "It is a header", {"header": not has_header})
        notes.append(
            Note(f"Line {table.header_line}, {shown(', '.join(table.names))}, is {verdict}.", [other])
        )
        if not has_header:
            chunks.insert(0, first_row)
    columns = _columns(table, has_header)

    bad = BadRows(skip=False)
    pairs = [pl.DataFrame(schema=dict.fromkeys(columns, pl.String))]
    for chunk in chunks:
        cells = without_repeated_header(chunk, table) if has_header else chunk
        rows = drop_malformed(picked(cells, table, columns, request.verbatim), bad)
        for role in columns:
            rows = checked_players(rows, role, request.verbatim, bad)
        bad.check()
        pairs.append(rows.drop("line"))
    return pl.concat(pairs)


def import_friends(importer: Importer, request: ImportFriends, path: Path, scratch: Path) -> FriendsImported:
    """Nothing is stored until every row is checked. Repeats, and pairs of one player, add nothing."""
    notes: list[Note] = []
    with open_table(path, request, Layout(_is_name, _find_start), scratch, notes) as table:
        pairs = _read_pairs(table, request, importer.progress, notes)
    pairs = pairs.filter(pl.col("player") != pl.col("friend"))
    if request.one_way:
        notes.append(Note("The first of each pair sees the second."))
    else:
        notes.append(Note("Each pair was added both ways."))
        pairs = pl.concat([pairs, pairs.select(player="friend", friend="player")])
    pairs = pairs.unique(maintain_order=True)
    count = pairs.height if request.one_way else pairs.height // 2
    lists = pairs.group_by("player", maintain_order=True).agg("friend")
    sizes = lists["friend"].list.len().cast(pl.Int64)
    for player, friends in lists.filter(sizes > limits.FRIENDS).head(1).iter_rows():
        check_count(friends, f"{player}'s friends", limits.FRIENDS)

    def batches() -> Iterator[dict[str, list[str]]]:
        start = 0
        for players in (sizes.cum_sum() // _FRIENDS_A_PART).rle().struct.field("len"):
            some = lists.slice(start, players)
            yield dict(zip(some["player"].to_list(), some["friend"].to_list(), strict=True))
            start += players

    importer.load_friends(batches, rows=lists.height, game=request.chosen_game)
    choices = [note.worded() for note in notes]
    return FriendsImported(count, pl.concat([pairs["player"], pairs["friend"]]).n_unique(), choices)
