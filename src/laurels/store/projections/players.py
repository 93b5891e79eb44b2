"""Applying the events about players."""

from typing import TYPE_CHECKING

import numpy as np

from laurels.ledger import events
from laurels.rules.records import ROW_BITS
from laurels.store.state.finality import key_of

if TYPE_CHECKING:
    from laurels.store.state.state import State

PROFILE_EVENTS = (events.Named, events.Attributed, events.Kept)
# A reserved board number. Its receipts point to entries with a player's name, attributes or frozen periods.
_PROFILES = 0
_PLAYERS_BETWEEN_JOIN_MARKS = 1024


def join(state: "State", event: events.Joined, position: int) -> None:
    with state.lock:
        joins, count = state.catalog.joins, state.players.table.count
        if not joins or count - joins[-1][0] >= _PLAYERS_BETWEEN_JOIN_MARKS:
            joins.append((count, position))
        state.players.table.append(event.ids)


def set_names(state: "State", event: events.Named, position: int) -> None:
    add_profile_receipts(state, event, position)
    with state.lock:
        state.players.names.set(np.array(event.players), event.names)
        state.unsaved += len(event.players)


def set_attribute(state: "State", event: events.Attributed, position: int) -> None:
    add_profile_receipts(state, event, position)
    with state.lock:
        state.players.set_values(
            event.attribute, np.array(event.players), np.array(event.since), event.values, event.reaches_back
        )
        _note_use(state.catalog.attribute_names, event.game, event.attribute)
        state.catalog.attributes_since = max(state.catalog.attributes_since, *event.since)
        state.unsaved += len(event.players)


def set_flags_and_zone(state: "State", event: events.PlayerSet, position: int) -> None:
    with state.lock:
        state.players.set_flags(event.player, event.flags, event.time)
        state.catalog.privacy_since = max(state.catalog.privacy_since, state.players.privacy.latest)
        state.players.set_zone(event.player, event.zone)
        if event.zone:
            _note_use(state.catalog.zone_names, event.game, event.zone)


def _note_use(names_by_game: dict[str, list[str]], game: str, name: str) -> None:
    if name not in (names := names_by_game.setdefault(game, [])):
        names.append(name)


def erase(state: "State", event: events.Erased, position: int) -> None:
    with state.lock:
        state.players.erase(event.player, event.time)
        for attribute, changes in event.attributes.items():
            since, values = zip(*changes, strict=True)
            state.players.set_values(
                attribute, np.full(len(since), event.player), np.array(since), list(values)
            )
        state.catalog.privacy_since = max(state.catalog.privacy_since, event.time)
        for each in event.tie_places:
            board = state.catalog.boards[each.board]
            board.finality.tie_places.setdefault(key_of(each.window, each.period), {})[event.player] = (
                each.place
            )
        for board in (state.catalog.boards[number] for number in {each.board for each in event.tie_places}):
            for period, ranking in board.rankings.items():
                ranking.set_tie_places(board.tie_places(period))
        state.holds_erased, state.catalog.last_erasure = True, position
        listing = [board for board in state.catalog.boards.values() if board.held or board.roster.members]
        state.versions.note_unnamed(
            [each.number for each in listing] + [each.board for each in event.tie_places]
        )
        for board in listing:
            board.roster.end_membership(event.player, event.time)
            for address in [address for address, player in board.held.items() if player == event.player]:
                del board.held[address]


def add_profile_receipts(
    state: "State", event: events.Named | events.Attributed | events.Kept, position: int
) -> None:
    players = np.array(event.players)
    state.receipts.add(
        _PROFILES, players, np.zeros_like(players), np.full(len(players), position << ROW_BITS)
    )
