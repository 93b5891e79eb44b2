"""The path of a report: queued, committed with all who wait, then answered with its standings."""

import logging
import threading
from collections import defaultdict
from collections.abc import Iterator

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.operations import checked
from laurels.api.reports import BatchResult, Refusal, Report, Submit, SubmitBatch, Submitted
from laurels.api.standings import Standing
from laurels.engine import deciding
from laurels.engine.batch import batch_of
from laurels.engine.board import Board
from laurels.engine.core import Core
from laurels.engine.draft import Draft
from laurels.engine.entries import standing_of
from laurels.engine.quotas import Quotas
from laurels.engine.state import State
from laurels.engine.views import TRUSTED, View
from laurels.rules.periods import Period

_STATUSES = {deciding.COUNTED: "counted", deciding.HELD_FOR_REVIEW: "held", deciding.DUPLICATE: "duplicate"}
_PLACING = ["player", "day", "at", "cutoff", "received", "zone"]

Placing = tuple[int, int, int, int, int, int]
log = logging.getLogger("laurels")


class Job:
    """A request on its way through the committer. Once it is `done`, it has an `error` or an `outcome`."""

    __slots__ = (
        "done",
        "error",
        "indexes",
        "outcome",
        "refused",
        "reports",
        "request",
        "standings",
        "windows_read",
    )

    def __init__(self, request: Submit | SubmitBatch) -> None:
        self.request = request
        self.done = False
        self.error: Error | None = None
        self.outcome: BatchResult | tuple[int, int, str, Placing] | None = None
        self.reports: list[Report] = [request] if isinstance(request, Submit) else []
        self.indexes: list[int] | None = None
        self.refused: list[Refusal] = []
        # Kept between attempts to reply, since loading one window's ranking can evict another's.
        self.standings: dict[str, Standing] = {}
        self.windows_read = 0

    def check_items(self, items: list[object]) -> None:
        try:
            self.reports = checked(list[Report], items)
        except Error:
            self.indexes = []
            for index, item in enumerate(items):
                try:
                    self.reports.append(checked(Report, item))
                    self.indexes.append(index)
                except Error as error:
                    self.refused.append(Refusal(index, error.code, error.detail))


class Committer:
    """Whichever thread flushes writes for all who wait, so they share one sync."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._lock = threading.Lock()
        self._jobs: list[Job] = []
        self.queued_reports = 0

    def enqueue(self, request: Submit | SubmitBatch) -> Job:
        job, size = Job(request), 1 if isinstance(request, Submit) else len(request.scores)
        with self._lock:
            if self.queued_reports + size > limits.QUEUED_REPORTS:
                raise Error(
                    "overloaded", "Too many reports are waiting to be stored. Send it again shortly.", 1
                )
            self._jobs.append(job)
            self.queued_reports += size
        return job

    def flush(self) -> None:
        with self._core.write_lock:
            with self._lock:
                jobs, self._jobs, self.queued_reports = self._jobs, [], 0
            failure: Error | None = Error(
                "unavailable", "Storing was interrupted. Send it again, with its id.", 1
            )
            try:
                if jobs:
                    self._commit(jobs)
                failure = None
            except Error as error:
                failure = error
            except Exception:
                log.exception("A commit failed.")
            finally:
                for job in jobs:
                    job.error, job.done = failure or job.error, True

    def _commit(self, jobs: list[Job]) -> None:
        by_board = defaultdict(list)
        for job in jobs:
            by_board[job.request.board].append(job)
            if isinstance(job.request, SubmitBatch):
                job.check_items(job.request.scores)
        with self._core.writing() as draft:
            for name, its_jobs in by_board.items():
                try:
                    board = draft.state.board(name)
                except Error as error:
                    for job in its_jobs:
                        job.error = error
                else:
                    _decide(draft, board, its_jobs)


def _decide(draft: Draft, board: Board, jobs: list[Job]) -> None:
    batch = batch_of([report for job in jobs for report in job.reports], board.rules)
    decision = deciding.decide(draft, board, batch, Quotas(board))
    deciding.store(draft, board, batch, decision)
    outcomes, placings = decision.outcomes.tolist(), decision.reports[_PLACING].tolist()
    row = 0
    for job in jobs:
        if isinstance(job.request, Submit):
            job.error = decision.refusals.get(row)
            job.outcome = board.number, outcomes[row], batch.ids[row], placings[row]
        else:
            rows = range(row, row + len(job.reports))
            own = outcomes[rows.start : rows.stop]
            for each in rows if deciding.REFUSED in own else ():
                if error := decision.refusals.get(each):
                    index = job.indexes[each - row] if job.indexes else each - row
                    job.refused.append(Refusal(index, error.code, error.detail))
            job.outcome = BatchResult(
                counted=own.count(deciding.COUNTED),
                duplicate=own.count(deciding.DUPLICATE),
                held=own.count(deciding.HELD_FOR_REVIEW),
                late=sum(
                    outcomes[each] == deciding.COUNTED and _is_late(draft, board, placings[each])
                    for each in rows
                ),
                refused=sorted(job.refused, key=lambda refusal: refusal.index),
            )
        row += len(job.reports)


def _own_periods(board: Board, placing: Placing, zones: list[str | None]) -> Iterator[Period]:
    _, day, at, cutoff, received, zone = placing
    today = day if at == received else board.calendar.days_for(zones[zone]).day_of(received)
    for window in board.rules.windows:
        if period := board.calendar.of_report(window, day, at, cutoff, today):
            yield period


def _is_late(draft: Draft, board: Board, placing: Placing) -> bool:
    _, _, at, cutoff, _, _ = placing
    zones = draft.state.players.zone_names
    return at < cutoff and any(period.ends <= cutoff for period in _own_periods(board, placing, zones))


def awaited_standings(state: State, job: Job) -> Iterator[tuple[Board, Period, int]]:
    """The rankings that the job's reply has yet to read, each with the player to look for."""
    if not job.error and isinstance(job.request, Submit) and isinstance(job.outcome, tuple):
        number, outcome, _, placing = job.outcome
        if outcome != deciding.HELD_FOR_REVIEW and (board := state.facts.boards.get(number)):
            player = state.players.table.find(str(job.request.player)) if placing[0] < 0 else placing[0]
            for place, period in enumerate(_own_periods(board, placing, state.players.zone_names)):
                if period.ends > placing[3] and place >= job.windows_read:
                    yield board, period, player


def reply_to(core: Core, job: Job) -> Submitted | BatchResult:
    """Raises NotReady if a ranking has to be loaded first."""
    if job.error:
        raise job.error
    if isinstance(job.outcome, BatchResult):
        return job.outcome
    assert job.outcome and isinstance(job.request, Submit), "the job is not done"
    (number, outcome, id, placing), state = job.outcome, core.state
    reply = Submitted(_STATUSES[outcome], id, job.standings, [])  # type: ignore[arg-type]
    if outcome == deciding.HELD_FOR_REVIEW or (board := state.facts.boards.get(number)) is None:
        return reply
    player, cutoff, player_id = placing[0], placing[3], str(job.request.player)
    if player < 0:  # It repeats a report of the same commit, which is what made the player.
        player = state.players.table.find(player_id)
    for place, period in enumerate(_own_periods(board, placing, state.players.zone_names)):
        if period.ends <= cutoff:
            reply.late.append(period.window)
        elif place >= job.windows_read:
            with state.lock:
                view = View(state, board, period, TRUSTED)
                row = view.scope.row(player)
            if standing := standing_of(view, row, player_id):
                job.standings[period.window] = standing
            job.windows_read = place + 1
    return reply
