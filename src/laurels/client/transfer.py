"""Reads an import from, or writes an export to, a path or an open binary file."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from laurels.api.errors import Error
from laurels.api.operations import Reply
from laurels.api.questions import as_keyword, detail_of, respelled
from laurels.api.scratch import scratch_folder
from laurels.api.transfer import ACCEPTED_STAGES, Imported, Progress, Stage, Stream, Upload
from laurels.client.inputs import new_id
from laurels.client.transport import Transport

File = str | os.PathLike[str] | IO[bytes]


def upload(transport: Transport, request: Upload[Reply], file: File, progress: Progress | None) -> Reply:
    """Sends a file to be imported. If interrupted, it adds the import's state to the exception as a note."""
    outcome = "Nothing was imported."

    def follow(stage: str, done: int, total: int) -> None:
        nonlocal outcome
        if stage in ACCEPTED_STAGES:
            outcome = "The import had been accepted. The server, or else the next command, will finish it."
        if progress:
            progress(stage, done, total)
        if stage == Stage.COMMITTING:
            outcome = (
                "The import was just being accepted. It will be stored whole or not at all: check which."
            )

    try:
        with on_disk(file) as path:
            reply = transport.upload(request, path, follow)
    except Error as error:
        error.detail = detail_of(error, as_keyword)
        raise
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(outcome)
        raise
    if isinstance(reply, Imported):
        reply.choices = respelled(reply.choices, reply.notes, as_keyword)
    return reply


@contextmanager
def on_disk(file: File) -> Iterator[Path]:
    """A regular file with these contents. An import reads twice, so a pipe is copied first."""
    with ExitStack() as stack:
        if isinstance(file, str | os.PathLike):
            path = Path(file)
            try:
                file = stack.enter_context(path.open("rb"))
            except OSError as error:
                raise Error(
                    "invalid_file", f"Cannot read {path}: {error.strerror}. Check the path."
                ) from error
            if path.is_file():
                yield path
                return
        copy = stack.enter_context(scratch_folder()) / "input"
        with copy.open("wb") as output:
            shutil.copyfileobj(file, output)
        yield copy


def save(stream: Stream, file: File) -> None:
    """Write all of `stream`. A regular file is replaced atomically, after the last byte has arrived."""
    if not isinstance(file, str | os.PathLike):
        file.writelines(stream)
        return
    path = Path(file)
    if path.exists() and not path.is_file():
        with path.open("wb") as device:
            device.writelines(stream)
        return
    path = path.resolve()
    draft = path.with_name(f".laurels-{new_id()}")
    try:
        with draft.open("xb") as output:
            if path.exists():
                shutil.copymode(path, draft)
            output.writelines(stream)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(file)) from error
    finally:
        draft.unlink(missing_ok=True)
