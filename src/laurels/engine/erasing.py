"""Really removing things from the ledger: a player's own words, or a dropped board's reports.

The numbers of an erased player's reports stay, tied to a player number that nothing names any more.
"""

import shutil
from collections.abc import Iterator

import numpy as np

from laurels.api.players import ErasePlayer
from laurels.engine.core import Core
from laurels.engine.draft import Draft
from laurels.engine.history import no_texts
from laurels.engine.profiles import known_player
from laurels.engine.state import State
from laurels.ledger import events
from laurels.ledger.interface import JOINS, Item, LogEntry
from laurels.ledger.reports import pack, unpack
from laurels.rules.records import HAS_META, NONE, ROW_BITS, Records

_ENTRIES_AT_ONCE = 128


def erase_player(core: Core, request: ErasePlayer, viewer: int) -> None:
    with core.writing() as draft:
        state, changes = draft.state, draft.changes
        player = known_player(state, str(request.player))
        changes.redacted.append(_without_id(state, player))
        for entry in _entries_about(state, player):
            if entry.stream > 0 and entry.body:
                changes.redacted.append(entry._replace(body=_without_texts(draft, entry, player)))
            elif entry.body:
                changes.redacted.append(entry._replace(body=_without_profile(entry, player)))
        changes.items[Item.FRIENDS, player] = changes.items[Item.DEVICES, player] = None
        draft.add(events.Erased(player))


def purge_dropped(core: Core) -> None:
    """A page to a commit, so that other writers get their turns."""
    for board in list(core.state.facts.dropped):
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
    positions = np.unique(state.receipts.of_players(NONE, np.array([player]))[:, 1] >> ROW_BITS).tolist()
    for start in range(0, len(positions), _ENTRIES_AT_ONCE):
        yield from state.ledger.entries_at(positions[start : start + _ENTRIES_AT_ONCE])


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
    _delete_metas(draft, reports[rows])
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
