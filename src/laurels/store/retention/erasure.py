"""Removing a player's id and other texts from the ledger.

The numbers in an erased player's reports stay, tied to a player number that has no id. So do the
attributes and metrics that their entries in finished periods need.
"""

from bisect import bisect_right
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from laurels.api.errors import Error
from laurels.ledger import events
from laurels.ledger.chunks import pack_chunk
from laurels.ledger.interface import EVENTS, JOINS, Item, LogEntry
from laurels.ledger.reports import pack, unpack
from laurels.ledger.rows import corrupt
from laurels.rules.player_flags import ERASED
from laurels.rules.records import HAS_META, Numbers, Records
from laurels.store.feature import Feature
from laurels.store.finished_periods import entries_about
from laurels.store.history.carried_rows import chunk_numbers, read_chunks
from laurels.store.history.history import no_texts
from laurels.store.replica import Replica
from laurels.store.retention.erased_entries import ErasedEntries
from laurels.store.state.state import State
from laurels.store.transaction import Transaction


def erase_player(replica: Replica, game: str, id: str, features: Iterable[Feature]) -> None:
    entries = ErasedEntries()
    with suppress(Error):  # This only saves time under the write lock. The transaction reports any fault.
        entries.find(replica.state, replica.reader.players.known(game, id), replica.now())
    with replica.transaction() as transaction:
        state, changes, player = replica.state, transaction.changes, transaction.players.known(game, id)
        entries.find(state, player, transaction.privacy_time)
        changes.redacted.append(_without_id(state, player))
        for entry in entries_about(state, player):
            if entry.stream > 0 and entry.body:
                body = _without_texts(transaction, entry, player, entry.stream in entries.weighted_boards)
                changes.redacted.append(entry._replace(body=body))
            elif entry.stream == EVENTS and (body := _without_profile(entry, player)):
                changes.redacted.append(entry._replace(body=body))
        carried = [each for board in state.catalog.boards.values() for each in board.compaction.carried]
        erase_from_chunks(state, transaction, carried, np.array([player]))
        for erase in filter(None, (feature.erase for feature in features)):
            erase(transaction, player, id)
        transaction.add(
            events.Erased(player, transaction.privacy_time, entries.attributes, entries.tie_places)
        )


def erase_from_chunks(
    state: State, transaction: Transaction, carried: list[events.Carried], players: Numbers
) -> None:
    numbers = [number for each in carried if each.has_words for number in chunk_numbers(each, players)]
    for number, chunk in read_chunks(state.ledger, numbers):
        if chunk is None:
            raise corrupt(f"it lacks chunk {number} of the compacted reports")
        theirs = np.isin(chunk.rows["player"], players)
        delete_metas(transaction, chunk.rows[theirs])
        if (names := names_to_keep(state, chunk.rows[~theirs], chunk.names)) != chunk.names:
            transaction.changes.items[Item.CHUNK, number] = pack_chunk(chunk._replace(names=names))


def names_to_keep(state: State, rows: Records, names: dict[int, str]) -> dict[int, str]:
    """Keeps only the part names that a player who is not erased still uses."""
    if not names:
        return {}
    parts = rows["part"][state.players.table.ids.flags[rows["player"]] & ERASED == 0]
    return {part: names[part] for part in np.unique(parts).tolist() if part in names}


def _without_id(state: State, player: int) -> LogEntry:
    joins = state.catalog.joins
    first, position = joins[bisect_right(joins, (player + 1, 0)) - 1]
    for entries in state.ledger.entries(position - 1, state.mark.position, JOINS):
        for entry in entries:
            ids = events.decode(entry.body).ids.split(b"\n")
            if player - first < len(ids) - 1:
                ids[player - first] = b""
                return entry._replace(body=events.encode(events.Joined(b"\n".join(ids))))
            first += len(ids) - 1
    raise AssertionError(f"player {player} never joined")


def _without_texts(transaction: Transaction, entry: LogEntry, player: int, keeps_metrics: bool) -> bytes:
    """Blanks the player's report ids, parts and metrics, since they may contain the player's id."""
    reports = unpack([entry], texts := no_texts())
    rows = np.flatnonzero(reports["player"] == player)
    delete_metas(transaction, reports.take(rows))
    for row in rows.tolist():
        texts.ids[row] = texts.parts[row] = ""
        texts.metrics[row] = texts.metrics[row] if keeps_metrics else ""
    return pack(reports, texts)


def _without_profile(entry: LogEntry, player: int) -> bytes:
    """Empty if the entry stays as it is."""
    event = events.decode(entry.body)
    if isinstance(event, events.Kept):
        return b""
    texts = event.names if isinstance(event, events.Named) else event.values
    for row, each in enumerate(event.players):
        if each == player:
            texts[row] = ""
    return events.encode(event)


def delete_metas(transaction: Transaction, reports: Records) -> None:
    for address in reports["address"][reports["flags"] & HAS_META != 0].tolist():
        transaction.changes.items[Item.META, address] = None
