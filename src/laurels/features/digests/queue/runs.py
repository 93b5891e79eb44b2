"""Enqueues, lists, replays and deletes runs. A run is one sending of a digest, or one webhook event."""

from typing import Any, NamedTuple

import numpy as np

from laurels.features.digests.queue import targets
from laurels.features.digests.queue.plans import DigestPlan, MissedPlan, Plan, decode_plan, encoded
from laurels.rules.records import Numbers
from laurels.rules.times import DAY, SECOND
from laurels.store import Execute

KEPT_DAYS = 30  # how long a finished run can be read, and its dead letters replayed
_MEMBER = np.dtype("<u4")


class StoredRun(NamedTuple):
    id: str
    plan: Plan
    started: int
    pending: int  # slices that are neither done nor dead
    sent: int
    dead: int
    skipped: int
    error: str | None


def enqueue(
    execute: Execute, target: str, run: str, plan: Plan, now: int, members: Numbers | None = None
) -> None:
    """Costs a row for each slice, whatever the number of players. With `members` there is one slice."""
    slices, spread = (plan.slices, plan.rules.spread) if isinstance(plan, DigestPlan) else (1, 0)
    if not execute(
        """INSERT INTO runs (run, target, plan, started, served, pending) VALUES (?, ?, ?, ?, ?, ?)
        ON CONFLICT DO NOTHING RETURNING 1""",
        (run, target, encoded(plan), now, now, slices),
    ):
        return
    execute(
        """INSERT INTO slices (run, slice, due)
        WITH RECURSIVE counter (slice) AS (
            SELECT CAST(0 AS BIGINT) UNION ALL SELECT slice + 1 FROM counter WHERE slice + 1 < ?
        )
        SELECT ?, slice, ? + slice * ? / ? FROM counter""",
        (slices, run, now, spread * SECOND, slices),
    )
    if members is not None:
        put_members(execute, (run, 0, ""), members)
    _delete_old(execute, target, now)


def record_missed(execute: Execute, target: str, run: str, plan: MissedPlan, due: int, cause: str) -> None:
    execute(
        """INSERT INTO runs (run, target, plan, started, served, pending, error) VALUES (?, ?, ?, ?, ?, 0, ?)
        ON CONFLICT DO NOTHING""",
        (run, target, encoded(plan), due, due, cause),
    )
    _delete_old(execute, target, due)


def _delete_old(execute: Execute, target: str, now: int) -> None:
    delete(execute, "target = ? AND pending = 0 AND served < ?", target, now - KEPT_DAYS * DAY)


def put_members(execute: Execute, key: tuple[str, int, str], members: Numbers) -> None:
    execute("INSERT INTO slice_members VALUES (?, ?, ?, ?)", (*key, members.astype(_MEMBER).tobytes()))


def members_of(execute: Execute, key: tuple[str, int, str]) -> Numbers | None:
    found = execute("SELECT members FROM slice_members WHERE run = ? AND slice = ? AND part = ?", key)
    return np.frombuffer(found[0][0], _MEMBER).astype(np.int64) if found else None


def delete(execute: Execute, condition: str, *parameters: Any) -> None:
    """Delete the runs that meet an SQL condition, with their slices."""
    for table in ("slice_members", "slices", "runs"):
        execute(f"DELETE FROM {table} WHERE run IN (SELECT run FROM runs WHERE {condition})", parameters)


def _select(execute: Execute, condition: str, *parameters: Any) -> list[StoredRun]:
    query = f"SELECT run, plan, started, pending, sent, dead, skipped, error FROM runs WHERE {condition}"
    return [StoredRun(run, decode_plan(plan), *rest) for run, plan, *rest in execute(query, parameters)]


def find(execute: Execute, target: str, run: str) -> StoredRun | None:
    return next(iter(_select(execute, "target = ? AND run = ?", target, run)), None)


def latest(execute: Execute, target: str, limit: int) -> list[StoredRun]:
    return _select(execute, "target = ? ORDER BY started DESC LIMIT ?", target, limit)


def under_way(execute: Execute) -> set[str]:
    return {run for (run,) in execute("SELECT run FROM runs WHERE pending > 0", ())}


def dead_letters(execute: Execute) -> int:
    return int(execute("SELECT COALESCE(SUM(dead), 0) FROM runs WHERE dead > 0", ())[0][0])


def unsent(execute: Execute, target: str) -> list[StoredRun]:
    """The runs that are under way or have dead letters, oldest first."""
    return _select(execute, "target = ? AND (pending > 0 OR dead > 0) ORDER BY started", target)


def replay(execute: Execute, target: str, run: str, now: int) -> None:
    revived = execute(
        "UPDATE slices SET due = ?, attempts = 0 WHERE run = ? AND due IS NULL RETURNING 1", (now, run)
    )
    execute(
        """UPDATE runs SET pending = pending + ?, dead = 0, halted = NULL, error = NULL, served = ?
        WHERE run = ?""",
        (len(revived), now, run),
    )
    targets.set_disabled(execute, target, None)


def never_claimed(execute: Execute, target: str) -> set[Plan]:
    return {run.plan for run in _select(execute, "target = ? AND pending > 0 AND turn = 0", target)}
