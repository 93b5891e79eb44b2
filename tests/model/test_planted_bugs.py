"""Proof that the simulation can fail: it finds each of these bugs, planted in the engine."""

import secrets
from contextlib import suppress

import numpy as np
import pytest
from laurels.engine.loading import Load

from laurels.api.boards import DeleteBoard
from laurels.api.errors import Error
from laurels.digests.messages.json_writer import Layout
from laurels.digests.queue import targets
from laurels.engine.boards import delete_board
from laurels.engine.retention import Retention
from laurels.index.players import Players
from laurels.ledger.interface import Changes
from laurels.ledger.sqlite import SqliteLedger
from laurels.rules.records import LATEST
from tests.model.compare import Disagreement
from tests.model.every_step import strike_every_step
from tests.model.simulation import simulate
from tests.model.storage import Fault

pytestmark = pytest.mark.parametrize("back_end", ["sqlite"])

NOTHING = np.zeros(0, np.int64)
values_before, commit = Players.values_before, SqliteLedger.commit
store_aside, advance, retaining = Load._store_aside, targets.advance, Retention._retaining


def commit_in_two(ledger, changes):
    commit(ledger, Changes(changes.appended, changes.redacted))
    if changes.items:
        commit(ledger, Changes(items=changes.items))


def commit_and_hope(ledger, changes):
    with suppress(Error):
        commit(ledger, changes)


def delete_and_then_store(load, rules, replace):
    delete_board(load.core, DeleteBoard(load.name), 0)
    return store_aside(load, rules, replace)


def advance_in_a_commit_of_its_own(execute, target, covered):
    advanced = advance(execute, target, covered)
    execute("COMMIT; BEGIN IMMEDIATE", ())
    return advanced


BUGS = {
    "retries count again": (
        "laurels.index.receipts.Receipts.of_reports",
        lambda *_: NOTHING.reshape(0, 2),
    ),
    "voids are forgotten": ("laurels.engine.history.VOID", 0),
    "grace is ignored": ("laurels.engine.board.Board.cutoff_at", lambda _, now: now),
    "rankings miss bans and moves": ("laurels.index.players.Players._note_changes", lambda *_: None),
    "past periods take today's segments": (
        "laurels.index.players.Players.values_before",
        lambda self, attribute, players, end: values_before(self, attribute, players, LATEST),
    ),
    "anonymous players are named": ("laurels.engine.entries.ANONYMOUS", 0),
    "new rules keep old standings": ("laurels.engine.board.RECOUNTING_RULES", frozenset()),
    "a saved ranking misses later voids": ("laurels.engine.building._CALENDAR_SLACK_DAYS", -(2**40)),
    "a step back reopens a period": (
        "laurels.engine.board.Board.cutoff_at",
        lambda board, now: now - board.grace,
    ),
    "compaction forgets whom it dropped": ("laurels.engine.compaction.Compaction.dropped", lambda *_: 0),
    "the sweep takes carried meta": ("laurels.engine.sweeping.Sweep._metas_carried_by", lambda *_: NOTHING),
    "a backfill revises a period in silence": ("laurels.engine.deciding.note_revised", lambda *_: None),
    "a restart forgets receipts": ("laurels.engine.state.State._recover_receipts", lambda *_: None),
}

# None of these shows until a fault strikes. Each comes with the operation and the fault that show it.
CRASH_BUGS = {
    "a commit is not atomic": (
        ("laurels.ledger.sqlite.SqliteLedger.commit", commit_in_two),
        ("batch", Fault.KILL),
    ),
    "a failed commit is acknowledged": (
        ("laurels.ledger.sqlite.SqliteLedger.commit", commit_and_hope),
        ("rule change", Fault.FAILURE),
    ),
    "the old board goes before the new is whole": (
        ("laurels.engine.loading.Load._store_aside", delete_and_then_store),
        ("replacing import", Fault.KILL),
    ),
    "a dead import is never cleared away": (
        ("laurels.engine.housekeeping.Housekeeper._drop_abandoned", lambda _: None),
        ("replacing import", Fault.KILL),
    ),
    "a dead compaction is never taken up again": (
        (
            "laurels.engine.retention.Retention._retaining",
            lambda it: [b for b in retaining(it) if not b.compacting],
        ),
        ("compaction", Fault.KILL),
    ),
    "a digest is ticked off before it is queued": (
        ("laurels.digests.queue.targets.advance", advance_in_a_commit_of_its_own),
        ("digest", Fault.KILL),
    ),
    "a dead sender keeps its lease": (
        ("laurels.digests.queue.leases.LEASE_SECONDS", 10**8),
        ("digest", Fault.KILL),
    ),
    "a message sent again has a new id": (
        (
            "laurels.digests.messages.audience.Layout",
            lambda prefix, *rest: Layout(secrets.token_hex(4), *rest),
        ),
        ("digest", Fault.KILL),
    ),
}


@pytest.mark.parametrize("bug", [*BUGS, *CRASH_BUGS])
def test_random_seeds_find_a_planted_bug(bug, deploy, monkeypatch):
    monkeypatch.setattr(*(BUGS[bug] if bug in BUGS else CRASH_BUGS[bug][0]))
    with pytest.raises(Disagreement):
        for seed in range(300):
            simulate(deploy, seed)


@pytest.mark.parametrize("bug", CRASH_BUGS)
def test_a_fault_at_every_step_finds_a_planted_bug(bug, deploy, monkeypatch):
    planted, struck = CRASH_BUGS[bug]
    monkeypatch.setattr(*planted)
    with pytest.raises(Disagreement):
        strike_every_step(deploy, *struck, seed=1)
