"""Replacing one report with the right one, in one commit.

The new report takes the old one's time, zone and cutoff, so it counts in exactly the same periods. It takes
the old one's time of arrival, so any freeze, even one set later, shows or hides the two alike. It takes the
old one's attempt too. An admin has just typed it, so it is never held for review.
"""

from msgspec.structs import replace

from laurels.api.errors import Error
from laurels.api.reports import Correct, Report, StoredReport
from laurels.api.values import checked_text
from laurels.features.moderation.correction_ids import correction_id, corrections_of
from laurels.features.moderation.reports import check_is_kept, find_report, stored_at
from laurels.features.scores import validation
from laurels.features.scores.batch import Batch, batch_of
from laurels.features.scores.quotas import Quotas
from laurels.rules.periods import ALL
from laurels.rules.records import ONLY_WINDOW, ONLY_WINDOW_SHIFT, Records, TimeKind
from laurels.store import Board, Reader, Store, Transaction, events


def correct(store: Store, request: Correct, viewer: int) -> StoredReport:
    id = checked_text(request.id, "id")
    with store.transaction() as transaction:
        board = transaction.board(request.board)
        old = find_report(transaction, board, str(request.player), id)
        check_is_kept(transaction, board, id, old["day"].item())
        (wrong,) = stored_at(transaction, board, old["address"])
        earlier = len(list(corrections_of(transaction, board, old["player"].copy(), id)))
        new_id = correction_id(id, earlier + (wrong.status != "void"))  # For a void report, it is a retry.
        batch = _in_place_of(old, batch_of([_amended(board, wrong, request, new_id)], board.rules))
        bounds, zone = replace(board.rules, review_beyond=None), old["zone"].item()
        decision = validation.decide(transaction, board, batch, Quotas(board), imported=bounds, zone=zone)
        if wrong.status != "void":
            _replace(transaction, board, old, batch, decision)
        elif decision.outcomes.item() != validation.DUPLICATE:
            raise Error(
                "conflict",
                f"The report {id!r} is void, or was already corrected. Correct the one that counts.",
            )

    def read_new(reader: Reader) -> StoredReport:
        board = reader.board(request.board)
        return stored_at(reader, board, find_report(reader, board, wrong.player, new_id)["address"])[0]

    return store.read(read_new)


def _amended(board: Board, wrong: StoredReport, request: Correct, id: str) -> Report:
    metrics = wrong.metrics if request.metrics is None else request.metrics
    score, outcome = request.score, request.outcome
    if score is None and outcome is None and not (board.rules.weights and metrics):
        score, outcome = wrong.score, wrong.outcome
    tiebreak = wrong.tiebreak if request.tiebreak is None and outcome is None else request.tiebreak
    return Report(
        wrong.player,
        score,
        id,
        None,
        tiebreak,
        wrong.part,
        metrics,
        wrong.meta,
        backfill=True,
        outcome=outcome,
    )


def _in_place_of(old: Records, batch: Batch) -> Batch:
    is_stamped = old["time_kind"].item() == TimeKind.STAMPED
    batch.at[:] = old["at"] if is_stamped else old["sent_at"]
    batch.at_kinds[:] = TimeKind.INSTANT if is_stamped else old["time_kind"]
    batch.only_windows = (old["flags"] & ONLY_WINDOW) >> ONLY_WINDOW_SHIFT
    return batch


def _replace(
    transaction: Transaction, board: Board, old: Records, batch: Batch, decision: validation.Decision
) -> None:
    if decision.refusals:
        raise decision.refusals[0]
    if board.roster.departed(ALL, old).item():
        raise Error(
            "conflict", "The player left the board after this report, and would be back. Void it instead."
        )
    for field in ("zone", "received", "cutoff", "at", "day"):
        decision.reports[field] = old[field]
    address, player, day = old[["address", "player", "day"]].item()
    transaction.add(events.Reviewed(board.number, address, player, day, True, False))
    validation.store(transaction, board, batch, decision, arrives_now=False)
