"""Extra worker processes that share the server's socket. Each is a full server with its own index."""

import logging
import os
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct

from laurels.api.errors import Error
from laurels.api.subprocesses import spawn
from laurels.server.logs import log

_CHECK_SECONDS = 0.05
_RESTART_SECONDS = 1


class Order(Struct):
    """A worker's settings. They are sent through a pipe, since process arguments are public."""

    folder: str
    ledger: str | None
    index: str | None
    admin_keys: list[str]
    socket: int


def check_workers(workers: int, ledger: str | None) -> None:
    if workers > 1 and ledger is None:
        raise Error(
            "invalid", "One process owns a SQLite ledger. More workers need --ledger postgresql://..."
        )
    if workers > 1 and os.name != "posix":
        raise Error("invalid", "Workers cannot share a socket on this system. Run several servers instead.")


@contextmanager
def more_workers(
    work: Callable[[], None], count: int, order: Order, opened: threading.Event, stopping: threading.Event
) -> Iterator[None]:
    """Starts the workers, and enters the block once all have loaded.

    They start serving together when `opened` is set, so that connections spread evenly. A worker that exits
    is restarted until `stopping` is set.
    """
    parent = Path(order.folder, "workers")
    folders = [parent / str(number + 2) for number in range(count)]
    # Delete unused workers' caches, since erasures would no longer be applied to them.
    for unused in set(parent.glob("*")) - set(folders):
        shutil.rmtree(unused, ignore_errors=True)
    workers = [_Worker(work, msgspec.structs.replace(order, folder=str(folder))) for folder in folders]
    with ThreadPoolExecutor(count or 1, "laurels-worker") as threads:
        for worker in workers:
            threads.submit(worker.keep_running, opened, stopping)
        try:
            for worker in workers:
                while not worker.loaded.wait(_CHECK_SECONDS) and not stopping.is_set():
                    if worker.has_ended:
                        raise Error("unavailable", "A worker could not start. The log above says why.")
            yield
        finally:
            stopping.set()


class _Worker:
    def __init__(self, work: Callable[[], None], order: Order) -> None:
        self._work = work
        self._order = order
        self.loaded = threading.Event()
        self.has_ended = False

    def keep_running(self, opened: threading.Event, stopping: threading.Event) -> None:
        while not stopping.is_set():
            try:
                self._run(opened, stopping)
            except OSError as error:
                log("worker failed", logging.ERROR, cause=error.strerror)
            self.has_ended = True
            stopping.wait(_RESTART_SECONDS)

    def _run(self, opened: threading.Event, stopping: threading.Event) -> None:
        with spawn(self._work, pass_fds=[self._order.socket]) as process:
            assert process.stdin and process.stdout
            process.stdin.write(msgspec.json.encode(self._order) + b"\n")
            process.stdin.flush()
            os.set_blocking(process.stdout.fileno(), False)
            waits = False
            while process.poll() is None and not stopping.wait(_CHECK_SECONDS):
                if process.stdout.read():
                    self.loaded.set()
                    waits = True
                if waits and opened.is_set():
                    os.write(process.stdin.fileno(), b"\n")
                    waits = False
            if process.returncode is not None:
                log("worker ended", logging.ERROR, status=process.returncode)
            process.stdin.close()
            process.wait()


def take_order() -> tuple[Order, Callable[[], None]]:
    """In a worker, reads the settings. Also returns a function that reports readiness and waits to serve.

    From then on, the worker gets SIGTERM if the parent closes the pipe.
    """
    order = msgspec.json.decode(sys.stdin.buffer.readline(), type=Order)
    may_serve = threading.Event()

    def obey_parent() -> None:
        while os.read(0, 1):
            may_serve.set()
        os.kill(os.getpid(), signal.SIGTERM)

    def wait_to_serve() -> None:
        os.write(1, b"\n")
        may_serve.wait()

    threading.Thread(target=obey_parent, daemon=True).start()
    return order, wait_to_serve
