"""Long-running maintenance commands. The store keeps serving while they run."""

from laurels.api.boards import Rebuild, Rebuilt
from laurels.api.transfer import Stream
from laurels.api.upkeep import Backup, Compact, Compacted, Verified, Verify
from laurels.store import Store


def backup(store: Store, request: Backup, viewer: int) -> Stream:
    return store.backup()


def compact(store: Store, request: Compact, viewer: int) -> Compacted:
    return store.compact()


def rebuild(store: Store, request: Rebuild, viewer: int) -> Rebuilt:
    store.rebuild()
    boards = store.reader.boards()
    return Rebuilt(len(boards), sum(board.day_index.reports for board in boards))


def verify(store: Store, request: Verify, viewer: int) -> Verified:
    return store.verify()
