"""The requests that must see every period settled that is due."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from laurels.api.awards import ClaimAward, ListAwards, ListPeriodAwards
from laurels.api.operations import Request
from laurels.api.players import ErasePlayer, SetPlayer
from laurels.api.reports import Submit, SubmitBatch
from laurels.api.upkeep import Compact
from laurels.features.audit.recorder import action_of
from laurels.features.awards.settler import Settler
from laurels.features.scores.submissions import AnySubmit
from laurels.store import Board

READS = frozenset({ListAwards, ClaimAward, ListPeriodAwards})


def before_reading(settler: Settler, request: Any) -> None:
    if isinstance(request, ListPeriodAwards):
        settler.settle_for_reading(lambda board: board.name == request.board)
    else:
        settler.settle_for_reading(lambda board: board.game == request.chosen_game)


@contextmanager
def around_admin_change(settler: Settler, request: Request[Any]) -> Iterator[None]:
    """A change that comes after a period is due must not alter its awards. It may also let one settle."""
    if not (settler.is_needed and action_of(request) and (is_affected := _affected_by(request))):
        yield
        return
    settler.settle_due(is_affected)
    yield
    settler.settle_for_reading(is_affected)


def backfilled_boards(request: AnySubmit) -> set[str]:
    if isinstance(request, SubmitBatch):
        has_any = any(type(item) is dict and item.get("backfill") for item in request.scores)
        return {request.board} if has_any else set()
    reports = [request] if isinstance(request, Submit) else request.scores
    return {report.board for report in reports if report.backfill}


def before_backfill(settler: Settler, boards: set[str]) -> None:
    settler.settle_due(lambda board: board.name in boards)


def _affected_by(request: Request[Any]) -> Callable[[Board], bool] | None:
    if isinstance(request, SetPlayer | ErasePlayer):
        return lambda board: board.game == request.chosen_game
    if isinstance(request, Compact):
        return lambda board: bool(board.rules.retain_days)
    name = getattr(request, "board", None)
    return (lambda board: board.name == name) if name else None
