"""Reading a large or compressed file in a child process, which sends its rows through a pipe.

The reader's memory is freed when the child exits, and it never holds the server's GIL. A file that crashes it
or exhausts its memory does not take the server down.
"""

import pickle
import signal
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import IO, Any

from laurels.api.errors import Error
from laurels.api.subprocesses import spawn
from laurels.api.transfer import Upload
from laurels.features.files.formats.streams import is_packed
from laurels.features.imports.importer import Importer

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


def read(reader: str, importer: Importer, request: Upload[Any], path: Path, scratch: Path) -> Any:
    """Run the function named `reader`, which takes the other four arguments."""
    if not path.is_file() or (path.stat().st_size < APART_BYTES and not is_packed(path)):
        return resolve_name(reader)(importer, request, path, scratch)
    process = spawn(main)
    assert process.stdin and process.stdout
    try:
        pipe = _Pipe(process.stdout, process.stdin)
        pipe.send((reader, request, path, scratch))
        return _serve(pipe, importer)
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


def _serve(pipe: _Pipe, importer: Importer) -> Any:
    sending: Iterator[Any] = iter(())

    def batches() -> Iterator[Any]:
        nonlocal sending
        for _ in sending:  # The rest of a pass that the importer gave up.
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
            case "reports":
                pipe.send_each(importer.reports(*arguments))
            case "load_scores" | "load_friends":
                pipe.send(getattr(importer, name)(batches, **keywords))
            case _:
                pipe.send(getattr(importer, name)(*arguments))


class _RemoteImporter:
    """Passes each call to the `Importer` in the process that has the database."""

    def __init__(self, pipe: _Pipe) -> None:
        self._pipe = pipe
        self.load_scores = partial(self._load, "load_scores")
        self.load_friends = partial(self._load, "load_friends")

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

    def _load(self, name: str, batches: Callable[[], Iterator[Any]], **options: Any) -> Any:
        self.tell(name, **options)
        while (reply := self._pipe.receive()) == _SEND_BATCHES:
            self._pipe.send_each(batches())
        return reply


def main() -> None:
    pipe = _Pipe(sys.stdin.buffer, open(sys.stdout.fileno(), "wb", closefd=False))  # noqa: SIM115
    sys.stdout = sys.stderr
    # This goes to the server's log, and an exception's message may quote the file.
    sys.excepthook = lambda kind, error, frames: print(*traceback.format_tb(frames), kind.__name__)
    with suppress(EOFError, BrokenPipeError):
        reader, *arguments = pipe.receive()
        importer = _RemoteImporter(pipe)
        try:
            result = resolve_name(reader)(importer, *arguments)
        except Error as error:
            importer.tell("error", error)
        else:
            importer.tell("result", result)
