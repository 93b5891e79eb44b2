"""Proof that the simulation can fail: it finds each of these bugs."""

import secrets
from contextlib import closing, suppress
from dataclasses import replace
from itertools import count

import msgspec
import numpy as np
import pytest

from laurels.api.errors import Error
from laurels.features.digests.messages import json_writer
from laurels.features.digests.queue import leases, targets
from laurels.features.imports import events as import_events
from laurels.features.scores import calls
from laurels.index.copy_on_write import Freezer
from laurels.index.memory.scope import Scope
from laurels.index.players import Players
from laurels.index.receipts import Receipts
from laurels.ledger import events, reports
from laurels.ledger.chunks import CHUNK_BITS
from laurels.ledger.interface import Changes, Item
from laurels.ledger.sqlite import SqliteLedger
from laurels.rules import changes as rule_changes
from laurels.rules.player_flags import ANONYMOUS
from laurels.rules.records import EARLIEST, LATEST
from laurels.rules.times import SECOND
from laurels.store.rankings import effects
from tests.model.actor import events_in
from tests.model.compare import Disagreement
from tests.model.every_change import CHANGES, change_at, steps_of
from tests.model.every_step import strike_every_step
from tests.model.planting import committing, logging_wrongly, replacing, whole_log, wrapping
from tests.model.simulation import simulate
from tests.model.storage import Fault

pytestmark = pytest.mark.parametrize("back_end", ["sqlite"])

NOTHING = np.zeros(0, np.int64)


def store_voids_as_approvals(commit, ledger, changes):
    """The running index is right, and one that is replayed from the log is not."""

    def stored(entry):
        for event in events_in([entry], events.Reviewed):
            return entry._replace(body=events.encode(msgspec.structs.replace(event, void=False)))
        return entry

    commit(ledger, replace(changes, appended=list(map(stored, changes.appended))))


def ignore_grace(unpack, *arguments):
    rows = unpack(*arguments)
    rows["cutoff"] = rows["received"]
    return rows


def take_cutoffs_from_the_clock_alone(monkeypatch):
    graces = {}

    def note_grace(event):
        graces[event.board] = rule_changes.grace_seconds(event.rules) * SECOND
        return {}

    def unpack_wrongly(unpack, entries, *arguments):
        if len(rows := unpack(entries, *arguments)):
            rows["cutoff"] = np.minimum(rows["cutoff"], rows["received"] - graces[entries[0].stream])
        return rows

    logging_wrongly(events.RulesSet, note_grace)(monkeypatch)
    wrapping(reports, "unpack", unpack_wrongly)(monkeypatch)


def name_the_anonymous(page, *arguments):
    rows = page(*arguments)
    rows["flags"] &= ~ANONYMOUS
    return rows


def carrying(**wrong):
    return logging_wrongly(
        events.Compacted,
        lambda event: {"carried": [msgspec.structs.replace(each, **wrong) for each in event.carried]},
    )


def find_no_failed_call(transaction, submissions):
    """So a call stores those of its reports that pass, and `if_reports` is ignored."""
    return False


BUGS = {
    "a call is stored in part": replacing(calls, "refuse_failed", find_no_failed_call),
    "a rank ignores the commit's earlier reports": replacing(effects, "insort", lambda keys, key: None),
    "retries count again": replacing(Receipts, "of_reports", lambda *_: NOTHING.reshape(0, 2)),
    "a replay forgets voids": committing(store_voids_as_approvals),
    "grace is ignored": wrapping(reports, "unpack", ignore_grace),
    "rankings miss bans and moves": replacing(Players, "changed_since", lambda it, *_: (it.changes, NOTHING)),
    "past periods take today's segments": wrapping(
        Players, "values_before", lambda values, it, name, players, end: values(it, name, players, LATEST)
    ),
    "anonymous players are named": wrapping(Scope, "page", name_the_anonymous),
    "new rules keep old standings": replacing(rule_changes, "RECOUNTING_RULES", frozenset()),
    "a saved ranking misses later voids": logging_wrongly(events.Reviewed, lambda event: {"day": -(10**6)}),
    "a step back reopens a period": take_cutoffs_from_the_clock_alone,
    "compaction forgets whom it dropped": carrying(dropped=0),
    "the sweep deletes meta that is still shown": carrying(has_words=False),
    "a period is revised with no webhook event": logging_wrongly(events.Revised, lambda _: {"periods": []}),
    "a finished period changes under one revision": logging_wrongly(
        events.Revised, lambda _: {"raises": False}
    ),
    "a rewrite keeps the revisions": logging_wrongly(events.Revised, lambda _: {"ranges": []}),
    "an erasure takes a place away": logging_wrongly(events.Erased, lambda _: {"time": EARLIEST}),
    "a restart forgets receipts": replacing(Receipts, "sorted_through", LATEST),
}


def commit_in_two(commit, ledger, changes):
    commit(ledger, replace(changes, items={}))
    if changes.items:
        commit(ledger, Changes(items=changes.items))


def commit_and_hope(commit, ledger, changes):
    with suppress(Error):
        commit(ledger, changes)


def unstage_before_storing(commit, ledger, changes):
    unstaged = {key: None for key, body in changes.items.items() if key[0] == Item.STAGED and body is None}
    if unstaged:
        commit(ledger, Changes(items=unstaged))
    commit(ledger, changes)


def keep_cancelled_rows(commit, ledger, changes):
    for ended in events_in(changes.appended, import_events.ImportEnded):
        if import_events.ImportCancelled(ended.job) in events_in(
            whole_log(ledger), import_events.ImportCancelled
        ):
            changes = replace(changes, items={})
    commit(ledger, changes)


def keep_unpublished_chunks(commit, ledger, changes):
    compactions = events_in(whole_log(ledger), events.Compacted) if changes.items else []
    published = {carried.first_chunk >> CHUNK_BITS for each in compactions for carried in each.carried}
    items = {
        (kind, number): body
        for (kind, number), body in changes.items.items()
        if body or kind != Item.CHUNK or number >> CHUNK_BITS in published
    }
    commit(ledger, replace(changes, items=items))


def advance_in_a_commit_of_its_own(advance, execute, target, covered):
    advanced = advance(execute, target, covered)
    execute("COMMIT; BEGIN IMMEDIATE", ())
    return advanced


# None of these shows until a fault strikes. Each comes with the operation and the fault that show it.
CRASH_BUGS = {
    "a commit is not atomic": (committing(commit_in_two), "batch", Fault.KILL),
    "a failed commit is acknowledged": (committing(commit_and_hope), "rule change", Fault.FAILURE),
    "a board is replaced by part of a file": (
        committing(unstage_before_storing),
        "replacing import",
        Fault.KILL,
    ),
    "a killed import's rows are never deleted": (
        committing(keep_cancelled_rows),
        "replacing import",
        Fault.KILL,
    ),
    "a killed compaction's rows are never deleted": (
        committing(keep_unpublished_chunks),
        "compaction",
        Fault.KILL,
    ),
    "a digest is marked done before it is queued": (
        wrapping(targets, "advance", advance_in_a_commit_of_its_own),
        "digest",
        Fault.KILL,
    ),
    "a dead sender keeps its lease": (
        lambda patch: patch.setattr(leases, "LEASE_SECONDS", 10**8),
        "digest",
        Fault.KILL,
    ),
    "a message sent again has a new id": (
        wrapping(json_writer, "Layout", lambda layout, prefix, *rest: layout(secrets.token_hex(4), *rest)),
        "digest",
        Fault.KILL,
    ),
}


def read_each_table_at_its_own_instant(tables, ledger):
    for index in count():
        with closing(tables(ledger)) as parts:
            names = list(dict.fromkeys(part.name for part in parts))
        if index == len(names):
            return
        with closing(tables(ledger)) as parts:
            yield from (part for part in parts if part.name == names[index])


# None of these shows unless something changes during the long work that comes with it.
RACE_BUGS = {
    "an import undoes a new name": (logging_wrongly(events.Named, lambda _: {"imported": True}), "import"),
    "a snapshot takes in later changes": (replacing(Freezer, "keep", lambda *_: None), "snapshot"),
    "a backup's tables are of different instants": (
        wrapping(SqliteLedger, "tables", read_each_table_at_its_own_instant),
        "backup",
    ),
}
PLANTERS = BUGS | {bug: planter for bug, (planter, *_) in CRASH_BUGS.items()}
# Few seeds find these, so one that does is tried first. If it stops finding its bug, the test is only slower.
LIKELY_SEEDS = {
    "a step back reopens a period": 17,
    "compaction forgets whom it dropped": 11,
    "a finished period changes under one revision": 22,
    "a digest is marked done before it is queued": 21,
    "a message sent again has a new id": 138,
}


@pytest.mark.parametrize("bug", PLANTERS)
def test_random_seeds_find_a_planted_bug(bug, deploy, monkeypatch):
    PLANTERS[bug](monkeypatch)
    with pytest.raises(Disagreement):
        for seed in sorted(range(300), key=lambda each: each != LIKELY_SEEDS.get(bug)):
            simulate(deploy, seed)


@pytest.mark.parametrize("bug", CRASH_BUGS)
def test_a_fault_at_every_step_finds_a_planted_bug(bug, deploy, monkeypatch):
    plant, operation, fault = CRASH_BUGS[bug]
    plant(monkeypatch)
    with pytest.raises(Disagreement):
        for seed in range(2, 6):  # A seed may draw rules or reports that hide the bug.
            strike_every_step(deploy, operation, fault, seed)


@pytest.mark.parametrize("bug", RACE_BUGS)
def test_only_the_second_actor_finds_a_planted_race(bug, deploy, monkeypatch):
    plant, work = RACE_BUGS[bug]
    plant(monkeypatch)
    steps = steps_of(deploy, work, seed=1)
    change_at(deploy, work, [], steps[0], seed=1)
    with pytest.raises(Disagreement):
        for step in steps:
            change_at(deploy, work, CHANGES["players and reports"], step, seed=1)
