"""The interface through which the client sends requests: in process, or over HTTP."""

from pathlib import Path
from typing import Protocol

from laurels.api.operations import Reply, Request
from laurels.api.transfer import Progress, Upload


class Transport(Protocol):
    """Answers any operation in the table, from any thread. Refusals are raised as `Error`."""

    def call(self, request: Request[Reply], /) -> Reply: ...

    def upload(self, request: Upload[Reply], file: Path, progress: Progress, /) -> Reply: ...

    def close(self) -> None: ...
