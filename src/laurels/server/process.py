"""The life of a server process, from its first socket to its last commit."""

import asyncio
import gc
import os
import signal
import socket
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import ExitStack, closing, nullcontext, suppress
from datetime import datetime
from pathlib import Path

from laurels.api import limits
from laurels.api.errors import Error
from laurels.dispatch import Service, keep_heap_small
from laurels.server.app import App
from laurels.server.compiling import compiling_meanwhile
from laurels.server.demo import Interrupted, calls_to_try, make_demo, playing_matches
from laurels.server.gc_pauses import keep_collections_short
from laurels.server.key_files import ADMIN_KEY_FILE, announced, check_given_key, ensure_admin_key
from laurels.server.listener import listen, serving, url_of
from laurels.server.logs import log, start_logging
from laurels.server.workers import Order, check_workers, more_workers, take_order

if sys.platform == "win32":
    from asyncio import run
else:
    import resource

    from uvloop import run

Clock = Callable[[], datetime]

# A thread that has let go of the GIL, as the committer does around each write, waits this long to get
# it back from a busy one. Python's default is 5 ms.
_SWITCH_SECONDS = 0.0005
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def serve(
    folder: Path,
    host: str = "127.0.0.1",
    port: int = 8750,
    admin_key: str | None = None,
    demo: bool = False,
    demo_players: int = 1_000_000,
    clock: Clock | None = None,
    ledger: str | None = None,
    workers: int = 1,
    index: str | None = None,
) -> None:
    """Serve a data folder until SIGTERM or SIGINT. Call it from the main thread.

    With a PostgreSQL `ledger` the folder is only a cache, and `workers` processes share the port.
    With a Valkey or Redis `index` the rankings are kept there.
    Raises `port_in_use` or `folder_in_use`. A second signal ends the process at once.
    """
    if admin_key:
        check_given_key(admin_key)
    check_workers(workers, ledger)
    _allow_many_connections()
    keep_heap_small()
    listener = listen(host, port)
    with listener.dup() if workers > 1 else nullcontext(listener) as shared:
        order = Order(str(folder.absolute()), ledger, index, [], shared.fileno())
        _First(folder, admin_key, demo_players if demo else None, clock, order, workers).run(listener)


def work() -> None:
    """The life of a further worker. It takes no connection until it can answer."""
    keep_heap_small()
    order, wait_to_serve = take_order()
    with closing(Service(Path(order.folder), ledger=order.ledger, index=order.index)) as service:
        service.warm_up()
        service.senders.start(schedule=True)
        wait_to_serve()
        _Further(service, order.admin_keys).run(socket.socket(fileno=order.socket))


class _Process(ABC):
    def __init__(self) -> None:
        self._app = App()
        self._opened = threading.Event()
        self._stopping = threading.Event()
        self._cleanup = ExitStack()

    def run(self, listener: socket.socket) -> None:
        start_logging()
        sys.setswitchinterval(_SWITCH_SECONDS)
        keep_collections_short()
        run(self._run(listener))

    @abstractmethod
    async def _service(self, url: str) -> tuple[Service, list[str]]:
        """The service, and the admin keys that are not in the ledger. Requests get a 503 until it returns."""

    @abstractmethod
    def _announce(self, url: str) -> None: ...

    async def _run(self, listener: socket.socket) -> None:
        url = url_of(listener)
        with self._cleanup:
            signalled = self._catch_signals()
            async with serving(self._app, listener):
                with suppress(Interrupted):
                    service, admin_keys = await self._service(url)
                    self._app.open(service, admin_keys)
                    self._cleanup.callback(self._app.close)
                    # What is alive now lives for good, so no later collection need walk it.
                    gc.freeze()
                    self._opened.set()
                    self._announce(url)
                    await signalled
        log("stopped")

    def _catch_signals(self) -> asyncio.Future[None]:
        loop = asyncio.get_running_loop()
        signalled = loop.create_future()

        def on_signal(*_: object) -> None:
            for number in _STOP_SIGNALS:
                signal.signal(number, signal.SIG_DFL)
            self._stopping.set()
            loop.call_soon_threadsafe(signalled.set_result, None)

        for number in _STOP_SIGNALS:
            self._cleanup.callback(signal.signal, number, signal.signal(number, on_signal))
        return signalled


class _First(_Process):
    """The server's first process. It locks the data folder, and keeps any further workers running."""

    def __init__(
        self,
        folder: Path,
        admin_key: str | None,
        demo_players: int | None,
        clock: Clock | None,
        order: Order,
        workers: int,
    ) -> None:
        super().__init__()
        self._folder = folder
        self._admin_key = admin_key
        self._demo_players = demo_players
        self._clock = clock
        self._order = order
        self._workers = workers

    async def _service(self, url: str) -> tuple[Service, list[str]]:
        return await asyncio.to_thread(self._load, url)

    def _load(self, url: str) -> tuple[Service, list[str]]:
        service = Service(self._folder, self._clock, ledger=self._order.ledger, index=self._order.index)
        self._cleanup.callback(service.close)
        try:
            admin_keys = [
                self._cleanup.enter_context(announced(service.store.folder, url, self._order.ledger))
            ]
            if self._admin_key:
                admin_keys.append(self._admin_key)
            else:
                ensure_admin_key(service)
        except OSError as error:
            detail = f"Cannot write in {self._folder}: {error.strerror}. Check its disk and its owner."
            raise Error("unavailable", detail) from error
        if self._demo_players is not None:
            make_demo(service, self._demo_players, self._stopping)
        if self._workers == 1 and self._demo_players is None and service.can_start_uncompiled:
            self._cleanup.enter_context(compiling_meanwhile(service))
        else:
            service.warm_up()
        service.senders.start(schedule=True)
        if self._demo_players is not None:
            self._cleanup.enter_context(playing_matches(service))
        self._order.admin_keys = admin_keys
        self._cleanup.enter_context(
            more_workers(work, self._workers - 1, self._order, self._opened, self._stopping)
        )
        return service, admin_keys

    def _announce(self, url: str) -> None:
        log("ready", url=url)
        key_file = None if self._admin_key else self._folder / ADMIN_KEY_FILE
        lines = [
            f"Laurels is serving {self._folder} at {url}. Open that for the console, or /docs for the API."
        ]
        if key_file:
            lines.append(f"The admin key is in {key_file}.")
        if self._demo_players is not None:
            lines.append(calls_to_try(url, key_file))
        print("\n".join(lines), flush=True)


class _Further(_Process):
    def __init__(self, service: Service, admin_keys: list[str]) -> None:
        super().__init__()
        self._loaded = service, admin_keys

    async def _service(self, url: str) -> tuple[Service, list[str]]:
        return self._loaded

    def _announce(self, url: str) -> None:
        log("worker ready", process=os.getpid())


def _allow_many_connections() -> None:
    """The usual limit of 1,024 open files would be used up by that many live streams."""
    if sys.platform != "win32":
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 4 * limits.STREAMS if hard == resource.RLIM_INFINITY else hard
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
