"""A request to store reports, at each stage from its arrival to its reply."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from msgspec import Struct

from laurels.api.errors import Error
from laurels.api.operations import checked
from laurels.api.reports import (
    BatchResult,
    BoardReport,
    Refusal,
    Report,
    Status,
    Submit,
    SubmitBatch,
    SubmitTogether,
)
from laurels.features.keys.reach import Reach
from laurels.features.scores.batch import Batch
from laurels.features.scores.validation import Decision
from laurels.rules.periods import Period
from laurels.store import Board, Watch

AnySubmit = Submit | SubmitTogether | SubmitBatch


_LATER: Any = None


class Draft(Struct, eq=False):
    """One board's reports in a commit: those of calls, and then those of batches."""

    board: Board
    reports: list[Report] = []
    of_calls: int = 0  # how many of the reports
    batch: Batch = _LATER
    decision: Decision = _LATER
    results: "list[Stored | Error]" = []  # for each report of a call, once it is written


class Place(Struct, gc=False):
    """Where a report is in its board's draft."""

    draft: Draft
    row: int

    @property
    def outcome(self) -> int:
        return self.draft.decision.outcomes.item(self.row)


class Stored(Struct, gc=False):
    """A report of a call, after its commit. For a duplicate, the periods are the original's."""

    board: int
    status: Status
    id: str
    player_id: str
    player: int
    periods: list[Period]  # in which it counts
    late: list[str]
    watch: Watch | None = None  # if it has just been counted
    row: int = 0  # in the watch
    passed_in: str = ""  # the first window, if the report asks whom it passed


class Submission(Struct, eq=False):
    """A request, and its `result` once it has been committed. Any request but a batch is a *call*."""

    request: AnySubmit
    result: list[Stored] | BatchResult | Error | None = None
    key_id: str | None = None  # the caller's, for the audit trail
    refused: list[Refusal] = []
    """The items of a batch that are not to be stored, by their index in the request."""
    items: list[Report] = []
    """The other items of a batch."""
    places: list[Place] = []
    """Of each report of a call, or of a batch's first item."""
    reach: Reach | None = None
    """The boards of the sender's key, if it is limited."""
    ignored: dict[int, list[str]] = {}
    """The fields that such a key may not set, by the report's place in `sent` or `items`."""
    sent: Sequence[BoardReport] = ()
    """The reports of a call. A batch has none."""

    def __post_init__(self) -> None:
        if isinstance(request := self.request, Submit):
            self.sent = (request,)
        elif isinstance(request, SubmitTogether):
            self.sent = request.scores

    def rankings(self) -> tuple[tuple[int, Period], ...]:
        """The boards and periods that its reply reads."""
        stored = self.result if isinstance(self.result, list) else ()
        return tuple([(each.board, period) for each in stored for period in each.periods])

    def check_items(self) -> None:
        """Sorts a batch's items into `items` and `refused`."""
        request = self.request
        assert isinstance(request, SubmitBatch)
        if not self.refused:
            with suppress(Error):
                self.items = checked(list[Report], request.scores)
                return
        already_refused = {refusal.index for refusal in self.refused}
        for index, item in enumerate(request.scores):
            try:
                self.items += [] if index in already_refused else [checked(Report, item)]
            except Error as error:
                self.refused.append(Refusal(index, error.code, error.detail))
