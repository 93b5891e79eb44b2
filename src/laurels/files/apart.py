"""Reading a large or packed file in a process of its own, which hands its rows to the engine through a pipe.

The reader's memory then goes back to the system when it ends, it never holds the server's GIL, and a
file that crashes it or fills its memory does not take the server with it.
"""

import pickle
import signal
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import IO, Any

from laurels.api.errors import Error
from laurels.api.transfer import Progress, Upload
from laurels.engine import Batch, Engine, Loaded
from laurels.engine.spawning import spawn
from laurels.files.formats.streams import is_packed

# A smaller file of plain text is read in less time than a process takes to start.
APART_BYTES = 4 << 20
_SEND_BATCHES = "batches"


class _Pipe:
    """Both ends are this program, so what is unpickled is only what it pickled."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming = incoming
        self._outgoing = outgoing

    def send(self, message: Any) -> None:
        pickle.dump(message, self._outgoing, pickle.HIGHEST_PROTOCOL)
        self._outgoing.flush()

    def receive(self) -> Any:
        return pickle.load(self._incoming)

    def send_each(self, items: Iterable[Any]) -> None:
        for item in items:
            self.send(item)
        self.send(None)

    def receive_each(self) -> Iterator[Any]:
        while (item := self.receive()) is not None:
            yield item


def read(reader: str, engine: Engine, request: Upload[Any], path: Path, progress: Progress) -> Any:
    """Run the function named `reader`, which takes the other four arguments."""
    if not path.is_file() or (path.stat().st_size < APART_BYTES and not is_packed(path)):
        return resolve_name(reader)(engine, request, path, progress)
    process = spawn(main)
    assert process.stdin and process.stdout
    try:
        pipe = _Pipe(process.stdout, process.stdin)
        pipe.send((reader, engine.folder, request, path))
        return _serve(pipe, engine, progress)
    except (EOFError, BrokenPipeError, pickle.UnpicklingError) as error:
        ended = error
    finally:
        # With its pipes closed it stops at its next word, and removes its temporary files.
        process.stdout.close()
        with suppress(BrokenPipeError):
            process.stdin.close()
        process.wait()
    if -process.returncode in (signal.SIGABRT, signal.SIGSEGV):
        detail = "The file is damaged, or unpacks to more than memory holds. Save it again, as plain CSV."
        raise Error("invalid_file", detail) from ended
    detail = "The file's reader ended early, perhaps for lack of memory. Import the file in parts."
    raise Error("unavailable", detail) from ended


def _serve(pipe: _Pipe, engine: Engine, progress: Progress) -> Any:
    sending: Iterator[Batch] = iter(())

    def batches() -> Iterator[Batch]:
        nonlocal sending
        for _ in sending:  # The rest of a pass that the engine gave up.
            pass
        pipe.send(_SEND_BATCHES)
        sending = pipe.receive_each()
        return sending

    while True:
        name, arguments, keywords = pipe.receive()
        match name:
            case "result":
                return arguments[0]
            case "error":
                raise arguments[0]
            case "progress":
                progress(*arguments)
            case "reports":
                pipe.send_each(engine.reports(*arguments))
            case "load":
                pipe.send(engine.load(arguments[0], batches, progress=progress, **keywords))
            case _:
                pipe.send(getattr(engine, name)(*arguments))


class _Relay:
    """What a reader uses of the engine, done by the process that has it."""

    def __init__(self, pipe: _Pipe, folder: Path) -> None:
        self._pipe = pipe
        self.folder = folder

    def tell(self, name: str, *arguments: Any, **keywords: Any) -> None:
        self._pipe.send((name, arguments, keywords))

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            self.tell(name, *arguments)
            return self._pipe.receive()

        return call

    def reports(self, *arguments: Any) -> Iterator[Any]:
        self.tell("reports", *arguments)
        return self._pipe.receive_each()

    def load(
        self, board: str, batches: Callable[[], Iterator[Batch]], progress: Progress, **options: Any
    ) -> Loaded:
        self.tell("load", board, **options)
        while (reply := self._pipe.receive()) == _SEND_BATCHES:
            self._pipe.send_each(batches())
        loaded: Loaded = reply
        return loaded


def main() -> None:
    pipe = _Pipe(sys.stdin.buffer, open(sys.stdout.fileno(), "wb", closefd=False))  # noqa: SIM115
    sys.stdout = sys.stderr
    # This goes to the server's log, and an exception's message may quote the file.
    sys.excepthook = lambda kind, error, frames: print(*traceback.format_tb(frames), kind.__name__)
    with suppress(EOFError, BrokenPipeError):
        reader, folder, request, path = pipe.receive()
        relay = _Relay(pipe, folder)
        try:
            result = resolve_name(reader)(relay, request, path, lambda *step: relay.tell("progress", *step))
        except Error as error:
            relay.tell("error", error)
        else:
            relay.tell("result", result)
