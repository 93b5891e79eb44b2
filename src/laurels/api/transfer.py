"""Files in and out."""

from collections.abc import Callable, Generator, Iterator
from enum import StrEnum
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from laurels.api.operations import InGame, Reply, Request, operation
from laurels.api.questions import Column, Note, SkippedRow
from laurels.api.standings import Read
from laurels.api.values import Reason, Score

Progress = Callable[[str, int, int], None]
"""Told how long work is going: its stage, how much of that is done, and how much there is."""


class Stage(StrEnum):
    """The stages of an import after its file is read, in order. It is accepted at COMMITTING."""

    STORING = "Storing"
    COMMITTING = "Committing"
    COUNTING = "Counting"
    RANKING = "Ranking"


ACCEPTED_STAGES = (Stage.COUNTING, Stage.RANKING)


Stream = Iterator[bytes]
"""A reply that is sent as it is made."""


class NamedStream(Iterator[bytes]):
    """A stream with a name to save it under."""

    def __init__(self, name: str, chunks: Stream) -> None:
        self.name, self.chunks = name, chunks

    def __next__(self) -> bytes:
        return next(self.chunks)


def abandon(stream: Stream) -> None:
    """Let go now of what it holds, such as a snapshot of the ledger, rather than when it is collected."""
    if isinstance(stream, NamedStream):
        abandon(stream.chunks)
    elif isinstance(stream, Generator):
        stream.close()


class Upload(Request[Reply]):
    """A request whose fields go in the query, because its body is a file."""


ColumnNames = str | list[str] | None
Encoding = Annotated[str | None, Meta(description="The text's encoding, if not UTF-8.")]
Sheet = Annotated[str | None, Meta(description="The sheet of a workbook, or the list in a JSON file.")]
Verbatim = Annotated[bool, Meta(description="Take ids as written: keep spaces, and let NA be a player.")]


class Mismatch(Struct):
    """`published` is the rank in the file, and `rank` the one by the scores. Null means unranked."""

    line: int
    player: str
    published: int | None
    rank: int | None


class RankCheck(Struct):
    """How many of the file's own ranks its scores reproduce, under the board's rules."""

    total: int
    matched: int
    first_mismatch: Mismatch | None = None


class Preview(Struct, omit_defaults=True):
    """A standing by the file's rows alone."""

    rank: int | None
    player: str
    score: Score | None
    name: str | None = None
    display: str | None = None
    outcome: str | None = None


class Imported(Struct):
    """`choices` say how the file was read. `skipped_rows` holds the first of the `skipped`.

    A screen has the same facts in `columns`, `notes` and `rules`, which are those that the file called for.
    Only a `dry_run` has `standings`. Its counts are those that the import would give.
    """

    board: str
    created: bool
    rows: int
    counted: int
    duplicate: int
    held: int
    skipped: int
    skipped_rows: list[SkippedRow]
    choices: list[str]
    voided: int = 0
    ranks: RankCheck | None = None
    dry_run: bool = False
    standings: list[Preview] = []
    columns: list[Column] = []
    notes: list[Note] = []
    rules: dict[str, Any] = {}


class FriendsImported(Struct):
    pairs: int
    players: int
    choices: list[str]


@operation("POST", "/v1/boards/{board}/import", "admin", body=())
class Import(Upload[Imported]):
    """Store a file's rows as reports, making the board if there is none."""

    board: str
    player: Annotated[
        ColumnNames, Meta(description="The column of player ids. Repeat it to join several.")
    ] = None
    as_player: Annotated[str | None, Meta(description="Give every row to this player.")] = None
    score: Annotated[str | None, Meta(description="The column of scores.")] = None
    parts: Annotated[ColumnNames, Meta(description="A column for each round, as in R1,R2,R3.")] = None
    rank: Annotated[str | None, Meta(description="The column of the file's own ranks, to check against.")] = (
        None
    )
    outcome: Annotated[str | None, Meta(description="The column of statuses, such as DNF.")] = None
    at: Annotated[str | None, Meta(description="The column of times or dates.")] = None
    id: Annotated[str | None, Meta(description="The column of report ids.")] = None
    name: Annotated[
        ColumnNames, Meta(description="The column of players' names. Repeat it to join several.")
    ] = None
    attr: Annotated[list[str], Meta(description="Columns of player attributes, to rank within.")] = []
    meta: Annotated[list[str], Meta(description="Columns to show with the kept score.")] = []
    part: Annotated[str | None, Meta(description="The column of parts, for `sum_over: part`.")] = None
    tiebreak_col: Annotated[
        ColumnNames, Meta(description="The column of tiebreaks. Repeat it for up to four.")
    ] = None
    ignore: Annotated[list[str], Meta(description="Columns not to use, whatever they are called.")] = []
    count: Annotated[bool, Meta(description="Score each row 1.")] = False
    date: Annotated[str | None, Meta(description="The date of rows that have no time.")] = None
    date_format: Annotated[str | None, Meta(description="How dates are spelled, such as %d/%m/%Y.")] = None
    decimal_mark: Annotated[
        Literal["comma", "point"] | None, Meta(description="What comes before a score's fraction.")
    ] = None
    encoding: Encoding = None
    sheet: Sheet = None
    verbatim: Verbatim = False
    skip_bad: Annotated[bool, Meta(description="Store the good rows, and list the others.")] = False
    replace: Annotated[bool, Meta(description="Make the board this file, at one instant.")] = False
    replace_import: Annotated[bool, Meta(description="Void the earlier import that this file corrects.")] = (
        False
    )
    add: Annotated[bool, Meta(description="Count these rows as well as those of earlier imports.")] = False
    rename: Annotated[bool, Meta(description="Let the file change the names of known players.")] = False
    only_window: Annotated[str | None, Meta(description="Count the rows in this window alone.")] = None
    dry_run: Annotated[bool, Meta(description="Show the choices and the first standings; store nothing.")] = (
        False
    )
    rules: Annotated[dict[str, Any], Meta(description="Board rules to set; JSON in a query.")] = {}
    reason: Reason = None


@operation("POST", "/v1/friends/import", "admin", body=())
class ImportFriends(Upload[FriendsImported], InGame[FriendsImported]):
    """Add a file's pairs of ids to the friend lists, both ways."""

    one_way: Annotated[bool, Meta(description="Only the first of a pair sees the second.")] = False
    header: Annotated[bool | None, Meta(description="Whether the first row names the columns.")] = None
    encoding: Encoding = None
    sheet: Sheet = None
    verbatim: Verbatim = False
    reason: Reason = None


@operation("GET", "/v1/boards/{board}/export", "read")
class Export(Read[Stream]):
    """Every standing of a period at one instant, best first; or every report."""

    format: Literal["csv", "json", "jsonl", "html"] = "csv"
    reports: Annotated[bool, Meta(description="Write the reports, in a form that import reads.")] = False
    bom: Annotated[bool, Meta(description="Start a CSV file with a byte-order mark, for Excel.")] = False
    table: Annotated[bool, Meta(description="Give a CSV file the page's columns, for people to read.")] = (
        False
    )
