"""Files in and out."""

from collections.abc import Callable, Generator, Iterator
from enum import StrEnum
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from laurels.api.operations import InGame, Reply, Request, operation
from laurels.api.standings import Read
from laurels.api.values import Reason

Progress = Callable[[str, int, int], None]
"""Told how long work is going: its stage, how much of that is done, and how much there is."""


class Stage(StrEnum):
    """Of an import whose file has been read, in order. COMMITTING is the moment when it is accepted."""

    STORING = "Storing"
    COMMITTING = "Committing"
    COUNTING = "Counting"
    RANKING = "Ranking"


ACCEPTED_STAGES = (Stage.COUNTING, Stage.RANKING)


Stream = Iterator[bytes]
"""A reply that is sent as it is made."""


def abandon(stream: Stream) -> None:
    """Let go now of what it holds, such as a snapshot of the ledger, rather than when it is collected."""
    if isinstance(stream, Generator):
        stream.close()


class Upload(Request[Reply]):
    """A request whose fields go in the query, because its body is a file."""


Encoding = Annotated[str | None, Meta(description="The text's encoding, if not UTF-8.")]
Sheet = Annotated[str | None, Meta(description="The sheet of a workbook.")]
Verbatim = Annotated[bool, Meta(description="Take ids as written: keep spaces, and let NA be a player.")]


class SkippedRow(Struct):
    line: int
    code: str
    detail: str


class Imported(Struct):
    """`choices` say how the file was read. `skipped_rows` holds the first of the `skipped`."""

    board: str
    created: bool
    rows: int
    counted: int
    duplicate: int
    held: int
    skipped: int
    skipped_rows: list[SkippedRow]
    choices: list[str]


class FriendsImported(Struct):
    pairs: int
    players: int
    choices: list[str]


@operation("POST", "/v1/boards/{board}/import", "admin", body=())
class Import(Upload[Imported]):
    """Store a file's rows as reports, making the board if there is none."""

    board: str
    player: Annotated[str | None, Meta(description="The column of player ids.")] = None
    score: Annotated[str | None, Meta(description="The column of scores.")] = None
    at: Annotated[str | None, Meta(description="The column of times or dates.")] = None
    id: Annotated[str | None, Meta(description="The column of report ids.")] = None
    name: Annotated[str | None, Meta(description="The column of players' names.")] = None
    attr: Annotated[list[str], Meta(description="Columns of player attributes.")] = []
    meta: Annotated[list[str], Meta(description="Columns to show with the kept score.")] = []
    part: Annotated[str | None, Meta(description="The column of parts, for `sum_over: part`.")] = None
    tiebreak_col: Annotated[str | None, Meta(description="The column of tiebreaks.")] = None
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
