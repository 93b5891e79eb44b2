"""Sending reports, and reviewing those that are stored."""

from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.operations import Request, operation
from laurels.api.standings import Freezable, Standing
from laurels.api.values import (
    Id,
    Limit,
    Moment,
    Offset,
    Reason,
    Score,
    Tiebreak,
    WrittenScore,
    check_attrs,
    check_count,
    checked_outcome,
    checked_score,
    checked_text,
    encode_json,
)


class Report(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A score or an `outcome`. `name` and `attrs` update the player; only an admin may set `backfill`."""

    player: Id
    score: WrittenScore = None
    id: Id | None = None
    at: Moment = None
    tiebreak: Tiebreak | None = None
    part: Id | None = None
    metrics: dict[str, Score] | None = None
    meta: Any = None
    name: str | None = None
    attrs: dict[str, str | None] | None = None
    backfill: bool = False
    outcome: str | None = None

    def __post_init__(self) -> None:
        self.player = checked_text(self.player, "player")
        if type(self.score) is not int:
            self.score = checked_score(self.score)
        if self.outcome is not None:
            self.outcome = checked_outcome(self.outcome)
        if self.id is not None:
            self.id = checked_text(self.id, "id")
        if self.part is not None:
            self.part = checked_text(self.part, "part")
        if self.name is not None:
            checked_text(self.name, "name")
        if self.attrs:
            check_attrs(self.attrs)
        if self.meta is not None:
            encoded_meta(self.meta)


def encoded_meta(meta: Any, field: str = "meta") -> bytes:
    try:
        encoded = encode_json(meta)
        # NaN and 1e999 encode but do not decode, which would break every page that showed them.
        decoded = msgspec.json.decode(encoded)
    except (TypeError, ValueError, RecursionError, msgspec.DecodeError) as error:
        raise Error("invalid", f"`{field}` cannot be written as JSON: {error}.") from error
    if len(encoded) > limits.META_BYTES:
        raise Error("too_large", f"`{field}` is {len(encoded):,} bytes. The limit is {limits.META_BYTES:,}.")
    if encoded.count(b"[") + encoded.count(b"{") > limits.META_DEPTH and _depth(decoded) > limits.META_DEPTH:
        raise Error("too_large", f"`{field}` is nested over {limits.META_DEPTH} deep. Flatten it.")
    return encoded


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [each for each in level if isinstance(each, dict | list)]:
        depth += 1
        level = [item for each in level for item in (each.values() if isinstance(each, dict) else each)]
    return depth


class BoardReport(Report, kw_only=True):
    """A report that gets a reply of its own."""

    board: str
    passed: Annotated[bool, Meta(description="List the friends whom it overtakes.")] = False
    if_reports: Annotated[
        Annotated[int, Meta(ge=0, le=limits.SCORE_UNITS)] | None,
        Meta(description="Store it only if `reports`, which `details` shows for the player, is this."),
    ] = None


Status = Literal["counted", "uncounted", "duplicate", "held"]
"""An `uncounted` report is stored, but is outside every season or too late for every window."""


class Submitted(Struct, omit_defaults=True):
    """`standings` are for the report's own periods. `late` lists the windows whose period had finished."""

    status: Status
    id: str
    standings: dict[str, Standing]
    late: list[str]
    passed: list[str] | None = None
    ignored: Annotated[
        list[str] | None, Meta(description="The fields that a limited key may not set for this player.")
    ] = None


class SubmittedTogether(Struct):
    results: list[Submitted]


class Refusal(Struct):
    index: int
    code: str
    detail: str


class BatchResult(Struct):
    """`late` says how many of the counted and uncounted reports missed at least one window."""

    counted: int
    duplicate: int
    held: int
    late: int
    refused: list[Refusal]
    uncounted: int = 0
    ignored: Annotated[
        int, Meta(description="Reports whose `name` or `attrs` a limited key may not set.")
    ] = 0


class StoredReport(Struct, omit_defaults=True):
    """`at` is null for an imported row that had no time, and `score` for an outcome.

    A list of a player's reports adds `late`, the windows that it came too late for, and `uncounted` if it
    belongs to no period.
    """

    player: str
    id: str
    score: Score | None
    at: datetime | None
    received: datetime
    status: Literal["counted", "held", "void"]
    outcome: str | None = None
    tiebreak: Tiebreak | None = None
    part: str | None = None
    metrics: dict[str, Score] | None = None
    meta: Any = None
    backfill: bool = False
    only_window: str | None = None
    late: list[str] | None = None
    uncounted: bool = False


class StoredReports(Freezable):
    board: str
    total: int
    scores: list[StoredReport]


@operation("POST", "/v1/boards/{board}/scores", "write")
class Submit(BoardReport, Request[Submitted]):
    """Store one report durably, and return the player's standings."""


@operation("POST", "/v1/scores", "write")
class SubmitTogether(Request[SubmittedTogether]):
    """Store reports for any players and boards of one game in one commit: all of them, or none."""

    scores: Annotated[list[BoardReport], Meta(min_length=1)]

    def __post_init__(self) -> None:
        check_count(self.scores, "scores", limits.REPORTS_TOGETHER)


@operation("POST", "/v1/boards/{board}/scores/batch", "write")
class SubmitBatch(Request[BatchResult]):
    """Store many reports in one commit. An invalid item is refused alone, and the rest are stored."""

    board: str
    # Each item is checked as a Report on its own, so that one can be refused alone.
    scores: list[Annotated[Any, Meta(extra_json_schema={"$ref": "#/components/schemas/Report"})]]

    def __post_init__(self) -> None:
        check_count(self.scores, "scores", limits.BATCH_ITEMS)


@operation("GET", "/v1/boards/{board}/players/{player}/scores", "own")
class ListReports(Request[StoredReports]):
    """A player's reports, newest first."""

    board: str
    player: Id
    limit: Limit = 100
    offset: Offset = 0


@operation("GET", "/v1/boards/{board}/held", "read")
class ListHeld(Request[StoredReports]):
    """The reports that wait for review, oldest first."""

    board: str
    limit: Limit = 100
    offset: Offset = 0


@operation("DELETE", "/v1/boards/{board}/players/{player}/scores/{id}", "admin")
class Void(Request[StoredReport]):
    """Cancel a report, so that it counts nowhere. Sending it again does not bring it back."""

    board: str
    player: Id
    id: Id
    reason: Reason = None


@operation("POST", "/v1/boards/{board}/players/{player}/scores/{id}/restore", "admin")
class Unvoid(Request[StoredReport]):
    """Undo a void. The report counts again, or waits for review again if it was never approved."""

    board: str
    player: Id
    id: Id
    reason: Reason = None


@operation("POST", "/v1/boards/{board}/players/{player}/scores/{id}/approve", "admin")
class Approve(Request[StoredReport]):
    """Count a held report, as of when it was received."""

    board: str
    player: Id
    id: Id
    reason: Reason = None


@operation("POST", "/v1/boards/{board}/players/{player}/scores/{id}/correct", "admin")
class Correct(Request[StoredReport]):
    """Void a report and store the right one in its place, in one commit. What is not sent stays as it was."""

    board: str
    player: Id
    id: Id
    score: WrittenScore = None
    outcome: str | None = None
    tiebreak: Tiebreak | None = None
    metrics: dict[str, Score] | None = None
    reason: Reason = None

    def __post_init__(self) -> None:
        if (self.score, self.outcome, self.tiebreak, self.metrics) == (None,) * 4:
            raise Error("invalid", "Send the right `score`, `outcome`, `tiebreak` or `metrics`.")
