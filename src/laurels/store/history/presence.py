"""Finding out whether players are on some boards, from their receipts and the compacted rows.

A player is on a board while they are a member, or it holds a compacted row or a report of theirs, even one
that is held or void.
"""

from bisect import bisect_right
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from laurels.index.receipts import DISTINCT_BOARDS
from laurels.ledger import events
from laurels.ledger.interface import EVENTS
from laurels.rules.periods import ALL, Period
from laurels.rules.records import LATEST, NONE, ROW_BITS, Flags, Numbers, each_once
from laurels.rules.report_counts import COUNTS
from laurels.store.state.board import Board

if TYPE_CHECKING:
    from laurels.store.reader import Reader
    from laurels.store.state.state import State


def on_boards(
    reader: "Reader", state: "State", players: Numbers, is_wanted: Callable[[Board], bool]
) -> Flags:
    """For each player. It reads the ledger only for compacted boards, and for those that share a tag."""
    found, boards = np.zeros(len(players), np.bool_), state.catalog.boards
    rows, tags, addresses = state.receipts.tags_of(players)
    for tag in np.unique(tags).tolist():
        # No board has the number 0, but the receipts of names and attributes do.
        numbers, tagged = range(tag, state.catalog.boards_made + 1, DISTINCT_BOARDS), tags == tag
        for board in filter(is_wanted, filter(None, map(boards.get, numbers))):
            if len(numbers) == 1 and not board.compaction.position:
                found[rows[tagged]] = True
            else:
                _confirm(reader, board, players, rows[tagged], addresses[tagged], found)
    for board in [] if found.all() else list(boards.values()):
        if (members := board.roster.members) and is_wanted(board):
            found |= np.array([player in members for player in players.tolist()], np.bool_)
        if board.compaction.carried and is_wanted(board) and len(left := players[~found & (players != NONE)]):
            found |= np.isin(players, _carried_among(reader, board, left))
    return found


def boards_that_may_have(state: "State", player: int) -> list[Board]:
    """Every board that the player is on, and maybe some others. It does not read the ledger."""
    tags = set(state.receipts.tags_of(np.array([player])).tags.tolist())
    return [
        board
        for board in list(state.named.values())
        if board.number % DISTINCT_BOARDS in tags or board.compaction.carried
    ]


def may_have_played(state: "State", board: Board, player: int) -> Callable[[Period], bool]:
    """A test that is true of every period that the player is in, and maybe of some others."""

    def positions_in(stream: int) -> list[int]:
        addresses = state.receipts.of_players(stream, np.array([player]))[:, 1]
        positions: list[int] = each_once(addresses >> ROW_BITS).tolist()
        return positions

    @cache
    def frozen_periods() -> set[tuple[str, str]]:
        entries = (each for each in state.ledger.entries_at(positions_in(EVENTS)) if each.stream == EVENTS)
        found = (events.decode(entry.body) for entry in entries)
        kept = [each.period for each in found if type(each) is events.Kept and each.board == board.number]
        return {period[:2] for period in (*kept, *board.compaction.unlisted)}

    def test(period: Period) -> bool:
        if board.compaction.is_frozen(period):
            return period[:2] in frozen_periods()
        with state.lock:
            spans = board.spans(period, 0, LATEST)
        return period in board.compaction.by_period or any(
            bisect_right(reports, after) < bisect_right(reports, through) for after, through in spans
        )

    reports = positions_in(board.number)
    return test


def _confirm(
    reader: "Reader", board: Board, players: Numbers, rows: Numbers, addresses: Numbers, found: Flags
) -> None:
    """Reads each player's newest report first, which is nearly always enough."""
    newest = np.zeros(len(players), np.int64)
    np.maximum.at(newest, rows, addresses)
    for turn in (addresses == newest[rows], addresses != newest[rows]):
        if len(wanted := addresses[turn & ~found[rows]]):
            found |= np.isin(players, reader.history.at(board, wanted)["player"])


def _carried_among(reader: "Reader", board: Board, players: Numbers) -> Numbers:
    """The players who have carried rows.

    The counts of reports cover everyone, except on a board that was compacted under format 2. There the
    period `all` does. If it has none, the players of its other periods are listed once, and cached.
    """
    history, compaction = reader.history, board.compaction
    chunks = (chunk for period in (COUNTS, ALL) for chunk in history.carried(board, period, players))
    found = [players[:0], *(chunk.rows["player"] for chunk in chunks)]
    if ALL not in compaction.by_period:
        if not compaction.listed_players:
            periods = compaction.by_period.keys() - {COUNTS}
            chunks = (chunk for period in periods for chunk in history.carried(board, period))
            listed = [np.unique(chunk.rows["player"]) for chunk in chunks]
            compaction.listed_players.append(np.unique(np.concatenate([[NONE], *listed])))
        known = compaction.listed_players[0]
        found.append(players[known[known.searchsorted(players, "right") - 1] == players])
    return np.concatenate(found)
