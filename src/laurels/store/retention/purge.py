"""Deleting the reports and saved rankings of boards that were dropped."""

import shutil

from laurels.ledger import events
from laurels.ledger.reports import unpack
from laurels.store.replica import Replica
from laurels.store.retention.erasure import delete_metas
from laurels.store.retention.garbage_collection import GarbageCollection
from laurels.store.state.state import State


def purge_dropped(replica: Replica) -> None:
    """Each commit deletes one page of entries, so that other writers are not held up."""
    if dropped := list(replica.state.catalog.dropped):
        GarbageCollection(replica).remove_chunks()
    for board in dropped:
        for entries in replica.ledger.entries(0, replica.state.mark.position, board):
            with replica.transaction() as transaction:
                if board not in replica.state.catalog.dropped:
                    break  # Another server has done it, or a restore has brought the board back.
                delete_metas(transaction, unpack(entries))
                transaction.changes.redacted += [entry._replace(body=b"") for entry in entries if entry.body]
        with replica.transaction() as transaction:
            if board in replica.state.catalog.dropped:
                transaction.add(events.Purged(board))
    _remove_rankings(replica.state)


def _remove_rankings(state: State) -> None:
    """Deletes the saved rankings of dropped boards, whichever server purged them."""
    if state.holds_dropped:
        state.holds_dropped = False
        for folder in state.folder.glob("rankings/*"):
            if folder.name.isdigit() and int(folder.name) not in state.catalog.boards:
                shutil.rmtree(folder, ignore_errors=True)
