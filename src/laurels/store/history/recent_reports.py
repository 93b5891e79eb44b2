"""The reports that were applied last, so that updating the shards need not read them back from the ledger."""

from collections import deque

from laurels.rules.records import ROW_BITS, Records, joined
from laurels.store.state.board import Board

_BATCHES, _ROWS_A_BATCH = 128, 256


class RecentReports:
    """Holds every report that was applied after some log position. One thread writes, and any may read."""

    def __init__(self, position: int) -> None:
        self._since = position
        self._batches: deque[tuple[Board, int, Records]] = deque()

    def add(self, board: Board, reports: Records, through: int) -> None:
        if len(reports) > _ROWS_A_BATCH:
            return self.forget(through)
        self._batches.append((board, through, reports))
        if len(self._batches) > _BATCHES:
            self._since = max(self._since, self._batches[0][1])
            self._batches.popleft()

    def forget(self, through: int) -> None:
        """Call it before an event that may change what earlier reports mean, such as a void."""
        self._since = max(self._since, through)
        self._batches.clear()

    def between(self, board: Board, after: int, through: int) -> Records | None:
        """What `History.scan` gives for a range that has been applied, or None if it is not all held."""
        batches = [each for each in list(self._batches) if each[1] > after and each[0].number == board.number]
        # Checked after the copy, since a batch may have been dropped just before it.
        if after < self._since or any(each[0] is not board for each in batches):
            return None
        reports = batches[0][2] if len(batches) == 1 else joined([each[2] for each in batches])
        first, last = reports["address"].searchsorted([after + 1 << ROW_BITS, through + 1 << ROW_BITS])
        return reports[first:last]
