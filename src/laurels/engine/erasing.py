"""Really removing things from the ledger: a player's own words, or a dropped board's reports.

The numbers of an erased player's reports stay, tied to a player number that nothing names any more.
"""

import shutil
from collections.abc import Iterator

import numpy as np

from laurels.api.players import ErasePlayer
from laurels.engine.compaction import chunk_numbers, read_chunks
from laurels.engine.core import Core
from laurels.engine.draft import Draft
from laurels.engine.history import ENTRIES_AT_ONCE, no_texts
from laurels.engine.imports.staging import note_erased
from laurels.engine.profiles import known_player
from laurels.engine.state import State
from laurels.engine.sweeping import Sweep
from laurels.index.players import ERASED
from laurels.ledger import events
from laurels.ledger.chunks import pack_chunk
from laurels.ledger.interface import EVENTS, JOINS, Item, LogEntry
from laurels.ledger.reports import pack, unpack
from laurels.ledger.rows import corrupt
from laurels.rules.records import HAS_META, NONE, ROW_BITS, Numbers, Records, each_once
from laurels.rules.slices import in_steps


def erase_player(core: Core, request: ErasePlayer, viewer: int) -> None:
    with core.writing() as draft:
        state, changes = draft.state, draft.changes
        player = known_player(state, str(request.player))
        changes.redacted.append(_without_id(state, player))
        for entry in _entries_about(state, player):
            if entry.stream > 0 and entry.body:
                changes.redacted.append(entry._replace(body=_without_texts(draft, entry, player)))
            elif entry.stream == EVENTS:
                changes.redacted.append(entry._replace(body=_without_profile(entry, player)))
        carried = [each for board in state.facts.boards.values() for each in board.compaction.carried]
        erase_from_chunks(draft, carried, np.array([player]))
        changes.items[Item.FRIENDS, player] = changes.items[Item.DEVICES, player] = None
        note_erased(draft, str(request.player))
        draft.add(events.Erased(player))


def erase_from_chunks(draft: Draft, carried: list[events.Carried], players: Numbers) -> None:
    numbers = [number for each in carried if each.has_words for number in chunk_numbers(each, players)]
    for number, chunk in read_chunks(draft.state.ledger, numbers):
        if chunk is None:
            raise corrupt(f"it lacks chunk {number} of the compacted reports")
        theirs = np.isin(chunk.rows["player"], players)
        _delete_metas(draft, chunk.rows[theirs])
        if (names := names_to_keep(draft.state, chunk.rows[~theirs], chunk.names)) != chunk.names:
            draft.changes.items[Item.CHUNK, number] = pack_chunk(chunk._replace(names=names))


def names_to_keep(state: State, rows: Records, names: dict[int, str]) -> dict[int, str]:
    """Of the parts that someone has who is not erased."""
    if not names:
        return {}
    parts = rows["part"][state.players.table.ids.flags[rows["player"]] & ERASED == 0]
    return {part: names[part] for part in np.unique(parts).tolist() if part in names}


def purge_dropped(core: Core) -> None:
    """A page to a commit, so that other writers get their turns."""
    if dropped := list(core.state.facts.dropped):
        Sweep(core).remove_chunks()
    for board in dropped:
        for entries in core.ledger.entries(0, core.state.mark.position, board):
            with core.writing() as draft:
                if board not in draft.state.facts.dropped:
                    break  # Another server has done it, or a restore has brought the board back.
                _delete_metas(draft, unpack(entries))
                draft.changes.redacted += [entry._replace(body=b"") for entry in entries if entry.body]
        with core.writing() as draft:
            if board in draft.state.facts.dropped:
                draft.add(events.Purged(board))
    _remove_rankings(core.state)


def _remove_rankings(state: State) -> None:
    """The files of dropped boards, whichever server purged them."""
    if state.holds_dropped:
        state.holds_dropped = False
        for folder in state.folder.glob("rankings/*"):
            if folder.name.isdigit() and int(folder.name) not in state.facts.boards:
                shutil.rmtree(folder, ignore_errors=True)


def _entries_about(state: State, player: int) -> Iterator[LogEntry]:
    positions = each_once(state.receipts.of_players(NONE, np.array([player]))[:, 1] >> ROW_BITS).tolist()
    for some in in_steps(positions, ENTRIES_AT_ONCE):
        yield from state.ledger.entries_at(some)


def _without_id(state: State, player: int) -> LogEntry:
    first, position = state.joins_around(player)
    for entries in state.ledger.entries(position - 1, state.mark.position, JOINS):
        for entry in entries:
            ids = events.decode(entry.body).ids.split(b"\n")
            if player - first < len(ids) - 1:
                ids[player - first] = b""
                return entry._replace(body=events.encode(events.Joined(b"\n".join(ids))))
            first += len(ids) - 1
    raise AssertionError(f"player {player} never joined")


def _without_texts(draft: Draft, entry: LogEntry, player: int) -> bytes:
    """A report's id or part may well have been made from the player's."""
    reports = unpack([entry], texts := no_texts())
    rows = np.flatnonzero(reports["player"] == player)
    _delete_metas(draft, reports.take(rows))
    for row in rows.tolist():
        texts.ids[row] = texts.parts[row] = texts.metrics[row] = ""
    return pack(reports, texts)


def _without_profile(entry: LogEntry, player: int) -> bytes:
    event = events.decode(entry.body)
    texts = event.names if isinstance(event, events.Named) else event.values
    for row, each in enumerate(event.players):
        if each == player:
            texts[row] = ""
    return events.encode(event)


def _delete_metas(draft: Draft, reports: Records) -> None:
    for address in reports["address"][reports["flags"] & HAS_META != 0].tolist():
        draft.changes.items[Item.META, address] = None
