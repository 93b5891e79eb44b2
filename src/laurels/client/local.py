"""The transport that runs Laurels in this process."""

import os
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from msgspec import msgpack

from laurels.api.boards import GetBoard, ListBoards
from laurels.api.errors import Error
from laurels.api.keys import CreateKey, ListKeys
from laurels.api.operations import Reply, Request
from laurels.api.players import MakeToken
from laurels.api.transfer import Progress, Upload
from laurels.dispatch import Service

# The store keeps using the objects that it returns for these, so the caller gets a copy.
SHARED_REPLIES = frozenset({GetBoard, ListBoards, CreateKey, ListKeys})


class LocalTransport:
    def __init__(
        self,
        folder: Path,
        clock: Callable[[], datetime] | None,
        ledger: str | None,
        index: str | None,
        schedule: bool,
    ) -> None:
        self._process = os.getpid()
        self._service = Service(folder, clock, ledger=ledger, index=index)
        if schedule:
            self._service.senders.start(schedule=True)

    def call(self, request: Request[Reply], /) -> Reply:
        self._check_process()
        if type(request) is MakeToken:
            raise Error(
                "invalid",
                "A player token belongs to a server's key. Run `laurels serve`, and ask that server.",
            )
        reply = self._service.call(request)
        if type(request) in SHARED_REPLIES:  # Ten times quicker than `deepcopy`.
            return msgpack.decode(msgpack.encode(reply), type=type(reply))
        return reply

    def upload(self, request: Upload[Reply], file: Path, progress: Progress, /) -> Reply:
        self._check_process()
        return self._service.upload(request, file, progress)

    def close(self) -> None:
        if self._process == os.getpid():  # A forked child must leave its parent's files alone.
            self._service.close()

    def _check_process(self) -> None:
        """Comes before any lock is taken: in a forked child, an inherited lock may never be released."""
        if self._process != os.getpid():
            raise Error(
                "invalid",
                "This database was opened before the process forked, so only the parent can use it. "
                "To share a folder, run `laurels serve` and use `laurels.connect`. "
                "With a PostgreSQL ledger, call `laurels.open` after the fork, with a folder per process.",
            )
