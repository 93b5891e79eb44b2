"""Version counters that let a live stream detect changes to a board without reading it."""

import threading
from collections import Counter, deque
from collections.abc import Hashable
from itertools import islice
from weakref import ref

import numpy as np

from laurels.index import tuning
from laurels.index.receipts import Receipts
from laurels.ledger import events
from laurels.ledger.interface import LogEntry
from laurels.store.state.board import Board


class Versions:
    """Counts changes to each board. Changes to players are matched to a board lazily, in `of`."""

    def __init__(self, receipts: Receipts) -> None:
        self._receipts = receipts
        self._lock = threading.Lock()
        self._by_board: Counter[int] = Counter()
        self._players: deque[int] = deque(maxlen=tuning.STEP)  # recently changed players, newest first
        self._player_changes = 0
        self._matched: Counter[int] = Counter()  # by board, the player changes checked so far
        self._followers: list[ref[set[int]]] = []

    def changed_from_now(self) -> set[int]:
        """A set that gains the number of each board that changes, for as long as it is kept."""
        changed: set[int] = set()
        with self._lock:
            self._followers = [*(each for each in self._followers if each() is not None), ref(changed)]
        return changed

    def note(self, entries: list[LogEntry], applied: list[events.Event]) -> None:
        """Counts these entries' changes.

        Call after they are fully applied, so that a read that sees the new version sees them.
        """
        with self._lock:
            boards = [entry.stream for entry in entries]
            for event in applied:
                match event:
                    case events.Named(players) | events.Attributed(_, players):
                        self._note_players(players)
                    case events.PlayerSet(player) | events.Erased(player):
                        self._note_players([player])
                    case events.ClockReset(_, rewinds):
                        boards += [each.board for each in rewinds]
                    case _ if isinstance(board := getattr(event, "board", None), int):
                        boards.append(board)
            for board in boards:
                self._by_board[board] += 1
        if self._followers:
            self.note_unnamed(boards)

    def note_unnamed(self, boards: list[int]) -> None:
        """For an event that changes boards without naming them. A snapshot would otherwise miss that."""
        for follower in self._followers:
            if (changed := follower()) is not None:
                changed.update(boards)

    def _note_players(self, players: list[int]) -> None:
        self._players.extendleft(players)
        self._player_changes += len(players)

    def of(self, board: Board) -> Hashable:
        with self._lock:
            unmatched = self._player_changes - self._matched[board.number]
            self._matched[board.number] = self._player_changes
            players = list(islice(self._players, unmatched))
        # A player whose reports were all compacted may be ranked and have no receipt.
        is_touched = unmatched > 0 and bool(
            unmatched > len(players)
            or board.compaction.position
            or len(self._receipts.of_players(board.number, np.array(players)))
        )
        with self._lock:
            self._by_board[board.number] += is_touched
            return self, board.number, self._by_board[board.number]
