"""One object that answers every operation, by joining the engine to the layers built on it."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path

from laurels import files
from laurels.api.operations import Reply
from laurels.api.transfer import Progress, Upload
from laurels.engine import Engine


class Service:
    """What `laurels.open` and `laurels serve` both run."""

    def __init__(
        self, folder: Path, clock: Callable[[], datetime] | None = None, *, ledger: str | None = None
    ) -> None:
        self.engine = Engine(folder, clock, ledger=ledger)
        self.engine.handlers.update(
            {request: partial(handler, self.engine) for request, handler in files.HANDLERS.items()}
        )

    def upload(self, request: Upload[Reply], file: Path, progress: Progress) -> Reply:
        """Run an operation that reads a file."""
        reply: Reply = files.UPLOADS[type(request)](self.engine, request, file, progress)
        return reply

    def close(self) -> None:
        self.engine.close()
