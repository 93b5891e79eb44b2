"""Leases on slices. A slice is a share of a run's players, and one sender at a time works on it.

A claim sets the slice's `due` time to the end of the lease, and stores a new fencing token. If the sender
dies, the slice comes due again. If it only stalls, its token no longer matches, and its writes are refused.
"""

import random
import secrets
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from laurels.features.digests.channels.outcomes import Fate, Verdict
from laurels.features.digests.queue import runs, targets
from laurels.features.digests.queue.plans import DigestPlan, Plan, decode_plan
from laurels.features.digests.queue.targets import Target
from laurels.rules.records import Numbers
from laurels.rules.times import SECOND
from laurels.store import Execute

LEASE_SECONDS = 30
_LONGEST_BACKOFF_SECONDS = 12 * 3600
_KEY = "run = ? AND slice = ? AND part = ?"


class LeaseLost(Exception):
    """Another sender has the slice, or its digest is deleted."""


@dataclass
class Failure:
    """Players whose messages failed. They are split off into a new part, which is retried by itself."""

    origin: int  # the first one's offset in the whole slice, which keeps batch ids the same on a retry
    verdict: Verdict
    members: list[Numbers]


@dataclass
class Lease:
    """A claimed slice. The sender records its progress in `done` and the fields after it."""

    key: tuple[str, int, str]  # run, slice and part
    token: str
    renewed: int
    target: Target[Any]
    plan: Plan
    started: int
    attempts: int
    origin: int
    members: Numbers | None  # None until `fix_members` has stored them
    halt_reason: str | None  # if set, nothing is sent, and the slice becomes dead letters
    done: int
    sent: int = 0
    skipped: int = 0
    failures: dict[bool, Failure] = field(default_factory=dict)  # by whether they are worth retrying
    setback: Verdict | None = None  # the failure that ended this turn

    @property
    def run(self) -> str:
        return self.key[0]

    def fail(self, members: Numbers, verdict: Verdict) -> None:
        """Records that these members' messages failed. Call before adding their batch to `done`."""
        fresh = Failure(self.origin + self.done, verdict, [])
        failure = self.failures.setdefault(verdict.fate == Fate.RETRY, fresh)
        failure.verdict = max(failure.verdict, verdict, key=lambda each: each.wait_seconds)
        failure.members.append(members)


def ready(execute: Execute, now: int, among: Collection[str] | None) -> str | None:
    """The next run to work on: of those with a slice due, the least recently claimed (round robin)."""
    found = execute(
        """SELECT run FROM runs JOIN targets USING (target)
        WHERE pending > 0 AND held_until <= ? AND NOT EXISTS (SELECT 1 FROM delivery_pause)
        AND EXISTS (SELECT 1 FROM slices WHERE slices.run = runs.run AND due <= ?)
        ORDER BY turn, started"""
        + (" LIMIT 1" if among is None else ""),
        (now, now),
    )
    return next((run for (run,) in found if among is None or run in among), None)


def claim(execute: Execute, now: int, among: Collection[str] | None) -> Lease | None:
    if (run := ready(execute, now, among)) is None:
        return None
    ((slice, part, due, attempts, origin, done, target_id, encoded, started, served, halted),) = execute(
        """SELECT slice, part, due, attempts, origin, done, target, plan, started, served, halted
        FROM slices JOIN runs USING (run) WHERE run = ? AND due <= ? ORDER BY due LIMIT 1""",
        (run, now),
    )
    key, token, plan = (run, slice, part), secrets.token_hex(8), decode_plan(encoded)
    # Lateness counts from the run's latest claim, so a long run does not expire while it makes progress.
    late_seconds = (now - max(due, served)) / SECOND - LEASE_SECONDS
    if isinstance(plan, DigestPlan) and late_seconds > plan.rules.expires:
        halted = halted or "It was held up for longer than `expires`."
    execute(f"UPDATE slices SET due = ?, lease = ? WHERE {_KEY}", (now + LEASE_SECONDS * SECOND, token, *key))
    execute(
        """UPDATE runs SET served = ?, halted = ?, turn = (SELECT MAX(turn) + 1 FROM runs WHERE pending > 0)
        WHERE run = ?""",
        (now, halted, run),
    )
    target, members = targets.with_id(execute, target_id), runs.members_of(execute, key)
    halted = halted or target.disabled
    return Lease(key, token, now, target, plan, started, attempts, origin, members, halted, done)


def renew(execute: Execute, lease: Lease, now: int) -> None:
    _set_due(execute, lease, now + LEASE_SECONDS * SECOND, lease.attempts)
    lease.renewed = now


def fix_members(execute: Execute, lease: Lease, members: Numbers, left_out: int, now: int) -> None:
    """Store the slice's players, so that a retry sends the same batches even if others join the board."""
    renew(execute, lease, now)
    runs.put_members(execute, lease.key, members)
    if left_out:
        execute("UPDATE runs SET skipped = skipped + ? WHERE run = ?", (left_out, lease.run))
    lease.members = members


def release(execute: Execute, lease: Lease, now: int) -> None:
    """End the lease, save its progress and schedule retries. If it raises LeaseLost, nothing has changed."""
    setback = lease.setback
    # Any success resets the attempts, so that a long slice survives a receiver that fails now and then.
    attempts = 0 if lease.sent else lease.attempts
    carries_on = setback is None or (setback.fate == Fate.RETRY and lease.sent)
    due = _next_try(lease, attempts, setback, now) if setback and not carries_on else now
    _set_due(execute, lease, due, attempts + (not carries_on))
    pending = dead = 0
    if lease.members is not None and lease.done == len(lease.members):
        for table in ("slices", "slice_members"):
            execute(f"DELETE FROM {table} WHERE {_KEY}", lease.key)
        pending -= 1
    else:
        execute(f"UPDATE slices SET done = ?, lease = NULL WHERE {_KEY}", (lease.done, *lease.key))
        if due is None:
            pending -= 1
            dead += 0 if lease.members is None else len(lease.members) - lease.done
    for failure in lease.failures.values():
        key, members = (*lease.key[:2], secrets.token_hex(8)), np.concatenate(failure.members)
        due = _next_try(lease, attempts + 1, failure.verdict, now)
        execute(
            "INSERT INTO slices (run, slice, part, due, attempts, origin) VALUES (?, ?, ?, ?, ?, ?)",
            (*key, due, attempts + 1, failure.origin),
        )
        runs.put_members(execute, key, members)
        pending += due is not None
        dead += len(members) if due is None else 0
    fault = setback or next((failure.verdict for failure in lease.failures.values()), None)
    halted = setback.reason if setback and setback.fate == Fate.HALTED and not lease.halt_reason else None
    execute(
        """UPDATE runs SET pending = pending + ?, sent = sent + ?, dead = dead + ?, skipped = skipped + ?,
        error = COALESCE(?, error), halted = COALESCE(halted, ?) WHERE run = ?""",
        (pending, lease.sent, dead, lease.skipped, fault and fault.reason, halted, lease.run),
    )
    if setback and setback.slow_down:
        targets.hold(execute, lease.target.id, now + int(setback.wait_seconds * SECOND))
    if setback and setback.fate == Fate.DISABLED:
        targets.set_disabled(execute, lease.target.id, setback.reason)


def _next_try(lease: Lease, attempts: int, verdict: Verdict, now: int) -> int | None:
    """When to retry, or None to make dead letters."""
    if verdict.fate != Fate.RETRY or attempts >= lease.target.settings.attempts:
        return None
    # Waits that the receiver asks for, such as APNs' 15 minutes, must not delay a digest by hours.
    if isinstance(lease.plan, DigestPlan) and attempts * verdict.wait_seconds >= lease.plan.lifetime_seconds:
        return None
    backoff = min(3 ** (attempts - 1), _LONGEST_BACKOFF_SECONDS) * random.uniform(0.5, 1)
    return now + int((verdict.wait_seconds + backoff) * SECOND)


def _set_due(execute: Execute, lease: Lease, due: int | None, attempts: int) -> None:
    if not execute(
        f"UPDATE slices SET due = ?, attempts = ? WHERE {_KEY} AND lease = ? RETURNING 1",
        (due, attempts, *lease.key, lease.token),
    ):
        raise LeaseLost
