"""One object that answers every operation, by joining the engine to the layers built on it."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path

from laurels import backups, files
from laurels.api.operations import Reply
from laurels.api.standings import RankColumns
from laurels.api.transfer import Progress, Upload
from laurels.api.upkeep import Backup
from laurels.digests.delivery.pool import SenderPool
from laurels.digests.handlers import Handlers
from laurels.engine import Engine
from laurels.engine.columns import rank_columns
from laurels.index.arrays import release_freed_memory


class Service:
    """What `laurels.open` and `laurels serve` both run."""

    def __init__(
        self,
        folder: Path,
        clock: Callable[[], datetime] | None = None,
        *,
        ledger: str | None = None,
        index: str | None = None,
        follower: bool = False,
    ) -> None:
        """Until `senders.start` is called, a digest is sent only when a caller asks for it."""
        self.engine = Engine(folder, clock, ledger=ledger, index=index, follower=follower)
        self.senders = SenderPool(self.engine)
        self.engine.handlers.update(Handlers(self.engine, self.senders).by_request())
        self.engine.handlers[RankColumns] = partial(rank_columns, self.engine)
        self.engine.handlers[Backup] = lambda request, viewer: backups.backup(self.engine.ledger)
        self.engine.handlers.update(
            {request: partial(handler, self.engine) for request, handler in files.HANDLERS.items()}
        )

    def upload(self, request: Upload[Reply], file: Path, progress: Progress) -> Reply:
        """Run an operation that reads a file."""
        with self.engine.importing(getattr(request, "board", None), progress) as importer:
            reply: Reply = files.UPLOADS[type(request)](importer, request, file, self.engine.folder)
        release_freed_memory()
        return reply

    def close(self) -> None:
        self.senders.close()
        self.engine.close()
