"""Repairs the queue's times after an admin has undone a forward jump of the clock."""

from laurels.api.digests import WebhookSettings
from laurels.features.digests.queue import runs, targets
from laurels.features.digests.queue.plans import DigestPlan, MissedPlan, decode_plan
from laurels.store import TOLERANCE, Execute


def rewind_queue(execute: Execute, now: int) -> None:
    """Changes only rows that are dated in the future, so it is safe to repeat."""
    ahead = now + TOLERANCE
    for run, encoded in execute("SELECT run, plan FROM runs WHERE started > ?", (ahead,)):
        plan = decode_plan(encoded)
        if isinstance(plan, MissedPlan) or (isinstance(plan, DigestPlan) and plan.scheduled):  # Not yet due.
            runs.delete(execute, "run = ?", run)
    for webhook in targets.every(execute, WebhookSettings):
        if (webhook.settings.ended_through or now) > ahead:
            targets.set_ended_through(execute, webhook, now)
    for statement in (
        "UPDATE targets SET covered = ? WHERE kind = 'digest' AND covered > ?",
        "UPDATE targets SET held_until = ? WHERE held_until > ?",
        "UPDATE slices SET due = ? WHERE due IS NOT NULL AND run IN (SELECT run FROM runs WHERE served > ?)",
        "UPDATE runs SET started = ? WHERE started > ?",
        "UPDATE runs SET served = ? WHERE served > ?",
    ):
        execute(statement, (now, ahead))
