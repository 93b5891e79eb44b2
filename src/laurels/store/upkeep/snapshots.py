"""Saving the index while it is in use.

The players, and then each ranking, get a copy-on-write snapshot between two commits. Only the rows that
change during the write are copied, so saving needs little extra memory.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from laurels.index import files
from laurels.rules.slices import in_steps
from laurels.store.rankings import saved_files
from laurels.store.replica import Replica
from laurels.store.state.saved_boards import BOARDS_A_PIECE, EncodedBoards
from laurels.store.state.state import SNAPSHOT, State

log = logging.getLogger("laurels")


class Cancelled(Exception):
    pass


class Snapshot:
    """A snapshot in progress, on its own thread."""

    def __init__(self, replica: Replica) -> None:
        self._succeeded = False
        self._stopping = threading.Event()
        self._worked_until = 0.0
        self._thread = threading.Thread(
            target=self._run, args=(replica,), name="laurels-snapshot", daemon=True
        )
        self._thread.start()

    def succeeded(self) -> bool | None:
        """Whether the snapshot was saved, or None while it is still running."""
        return None if self._thread.is_alive() else self._succeeded

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()

    def _run(self, replica: Replica) -> None:
        try:
            with suppress(Cancelled):
                take(replica, self._pause)
                self._succeeded = True
        except OSError as error:
            log.warning("A snapshot could not be saved, and will be tried again: %s.", error)

    def _pause(self) -> None:
        """Sleeps for twice the CPU time of the last piece, so that requests get most of the processor."""
        worked, self._worked_until = time.thread_time() - self._worked_until, time.thread_time()
        if self._stopping.wait(2 * worked):
            raise Cancelled


def take(replica: Replica, pause: Callable[[], None] = lambda: None) -> None:
    """`pause` is called between pieces, with no lock held."""
    state = replica.state
    with _between_commits(replica, state):
        boards, numbers = EncodedBoards(state), list(state.catalog.boards)
    for some in in_steps(numbers, BOARDS_A_PIECE) if len(numbers) > BOARDS_A_PIECE else ():
        pause()
        with _between_commits(replica, state):
            boards.prepare(some)
    with _between_commits(replica, state):
        fields, players = state.snapshot_fields(), state.snapshot_arrays(boards)
    files.save(state.saved_in / SNAPSHOT, fields, players, pause)
    del players, boards
    for board, period, ranking in replica.rankings.loaded():
        if saved_files.is_worth_saving(ranking):
            with _between_commits(replica, state):
                if (
                    state.catalog.boards.get(board.number) is not board
                    or board.rankings.get(period) is not ranking
                ):
                    continue
                write = saved_files.frozen(state, board, period, ranking, state.mark)
            write(pause)
            del write
    state.holds_dropped = True  # A board may have been dropped while its file was written.


@contextmanager
def _between_commits(replica: Replica, state: State) -> Iterator[None]:
    with replica.write_lock, state.lock:
        if replica.state is not state or not replica.is_healthy:
            raise Cancelled
        yield
