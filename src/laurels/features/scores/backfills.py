"""Recording backfills in the audit trail, since they can change a finished period."""

from laurels.api.audit import AuditEntry
from laurels.api.reports import SubmitBatch
from laurels.features.audit.trail import add_entry
from laurels.features.scores.submissions import Submission
from laurels.features.scores.validation import HELD_FOR_REVIEW
from laurels.rules.times import moment
from laurels.store import Transaction


def audit_backfills(transaction: Transaction, submissions: list[Submission]) -> None:
    """Adds an entry for each stored backfill. A batch gets one entry, which names only its board."""
    for submission in submissions:
        is_batch = isinstance(submission.request, SubmitBatch)
        for place in submission.places:
            draft, first = place.draft, place.row
            rows = slice(first, first + (len(submission.items) if is_batch else 1))
            if (draft.batch.backfill[rows] & (draft.decision.outcomes[rows] <= HELD_FOR_REVIEW)).any():
                entry = AuditEntry(moment(transaction.now), submission.key_id, "backfill", draft.board.name)
                entry.game = draft.board.game
                if not is_batch:
                    entry.player, entry.report = draft.batch.players[first], draft.batch.ids[first]
                add_entry(transaction, entry)
