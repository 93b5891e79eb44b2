"""Deleting the data that compaction replaced. Each commit is small, and safe to repeat after a crash."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain

import numpy as np

from laurels.ledger import events
from laurels.ledger.chunks import CHUNK_BITS, Chunk
from laurels.ledger.interface import REMOVED, Item, Ledger, LogEntry
from laurels.ledger.reports import unpack
from laurels.rules.records import HAS_META, LATEST, NO_DAY, ROW_BITS, Numbers, Records
from laurels.rules.slices import in_steps
from laurels.store.history.carried_rows import CHUNKS_AT_ONCE, Outdated, chunk_numbers, read_chunks
from laurels.store.replica import Replica
from laurels.store.state.board import Board
from laurels.store.transaction import Transaction

_LISTED_AT_ONCE = 16_384
_BYTES_A_COMMIT = 512 << 10
# The fixed cost of removing one entry, counted as bytes.
_ENTRY_BYTES = 1024


class GarbageCollection:
    """Deletes data that nothing refers to as of a log position. No later entry can refer to it."""

    def __init__(self, replica: Replica, check_running: Callable[[], None] = lambda: None) -> None:
        self._replica, self._check_running = replica, check_running
        with replica.write_lock:
            self._state, self._through = replica.state, replica.state.mark.position
            self._boards = dict(replica.state.catalog.boards)
            self._under_way = {each.compacting.position for each in self._boards.values() if each.compacting}
        self._kept_metas = cache(self._metas_carried_by)

    def run(self) -> None:
        for board in self._boards.values():
            for entries in self._dead_entries(board):
                self._remove_entries(board, entries)
        self.remove_chunks()
        with self._replica.transaction() as transaction:
            self._check()
            transaction.add(events.Swept(self._through))

    def remove_chunks(self) -> None:
        ledger, after = self._replica.ledger, 0
        carried = (each for board in self._boards.values() for each in board.compaction.carried)
        in_use = set(chain.from_iterable(map(chunk_numbers, carried)))
        while numbers := ledger.item_numbers(Item.CHUNK, after, _LISTED_AT_ONCE):
            after = numbers[-1]
            dead = [
                number
                for number in numbers
                if number not in in_use
                and (began := number >> CHUNK_BITS) <= self._through
                and began not in self._under_way
            ]
            for some in in_steps(dead, CHUNKS_AT_ONCE):
                self._remove_chunks({number: chunk for number, chunk in read_chunks(ledger, some) if chunk})

    def _remove_chunks(self, chunks: dict[int, Chunk]) -> None:
        items = [(Item.CHUNK, number) for number in chunks]
        items += [meta for chunk in chunks.values() for meta in self._dead_metas(chunk.board, chunk.rows)]
        with self._replica.transaction() as transaction:
            self._check()
            transaction.changes.items = dict.fromkeys(items)
            for number in {chunk.board for chunk in chunks.values()}:
                board = transaction.board_numbered(number)
                transaction.changes.items[Item.COMPACTION, number] = b"%d" % (
                    board.compaction.position if board else LATEST
                )

    def _check(self) -> None:
        self._check_running()
        if self._replica.state is not self._state:
            raise Outdated

    def _dead_entries(self, board: Board) -> Iterator[list[LogEntry]]:
        """Yields the entries whose reports are all compacted.

        In other entries, readers skip compacted reports.
        """
        pages = (self._replica.ledger.entries(*span, board.number) for span in board.compaction.garbage_spans)
        dead, size = [], 0
        for entries in chain.from_iterable(pages):
            self._check()
            living = set(np.unique(self._state.history.read(board, entries)["address"] >> ROW_BITS).tolist())
            for entry in (entry for entry in entries if entry.position not in living):
                dead.append(entry)
                if (size := size + len(entry.body) + _ENTRY_BYTES) >= _BYTES_A_COMMIT:
                    yield dead
                    dead, size = [], 0
        if dead:
            yield dead

    def _remove_entries(self, board: Board, entries: list[LogEntry]) -> None:
        reports = unpack(entries)
        reports["day"] = NO_DAY + 1  # Makes `are_gone` true for every row.
        metas = self._dead_metas(board.number, reports)
        with self._replica.transaction() as transaction:
            self._check()
            transaction.changes.items = dict.fromkeys(metas)
            _remove(transaction, self._replica.ledger, sorted({entry.position for entry in entries}))

    def _dead_metas(self, number: int, rows: Records) -> list[tuple[Item, int]]:
        rows = rows.take(np.flatnonzero(rows["flags"] & HAS_META))
        addresses = rows["address"]
        if len(rows) and (board := self._boards.get(number)):
            addresses, kept = addresses[board.compaction.are_gone(rows["day"])], self._kept_metas(number)
            addresses = addresses[kept.searchsorted(addresses) == kept.searchsorted(addresses, "right")]
        return [(Item.META, address) for address in addresses.tolist()]

    def _metas_carried_by(self, number: int) -> Numbers:
        board, found = self._boards[number], [np.zeros(0, np.int64)]
        for carried in board.compaction.carried:
            for chunk in self._state.history.carried(board, carried.period) if carried.has_words else ():
                found.append(chunk.rows["address"][chunk.rows["flags"] & HAS_META != 0])
        return np.sort(np.concatenate(found))


def _remove(transaction: Transaction, ledger: Ledger, positions: list[int]) -> None:
    """Replaces the entries with tombstones. Adjacent tombstones are merged, so that they do not pile up."""
    wanted = set(positions)
    # Read again under the lock, since another server may be collecting garbage too.
    near = ledger.entries_at(sorted(wanted.union(position - 1 for position in positions)))
    present = [entry for entry in near if entry.position in wanted and entry.stream != REMOVED]
    run = {entry.position: entry for entry in near if entry.stream == REMOVED}
    run |= {entry.position: entry.removing_from(entry.position) for entry in present}
    for position in {entry.position for entry in present if entry.position + 1 not in run}:
        if (following := next(ledger.entries(position, position + 1))[0]).stream == REMOVED:
            run[following.position] = following
    removed = transaction.changes.removed
    for _, entry in sorted(run.items()):
        touches = removed and removed[-1].position + 1 == entry.first_position
        removed.append(entry.removing_from(removed.pop().first_position) if touches else entry)
