"""Files over HTTP: streamed exports and spooled uploads."""

import asyncio
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.operations import Request
from laurels.api.questions import as_parameter, respelled
from laurels.api.transfer import ACCEPTED_STAGES, Imported, NamedStream, Stage, Stream, Upload, abandon
from laurels.api.values import encode_json
from laurels.dispatch import Service, Threads
from laurels.server.calls import Call, Disconnected
from laurels.server.kept_uploads import KeptUploads, Name
from laurels.server.logs import as_error
from laurels.server.problems import problem, too_large

JSON_LINES = "application/x-ndjson"
CONTENT_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "json": "application/json",
    "jsonl": JSON_LINES,
    "html": "text/html; charset=utf-8",
    None: "application/octet-stream",
}
_PROGRESS_SECONDS = 0.05
# Repeating the last line of progress keeps a proxy from closing a quiet connection.
_QUIET_SECONDS = 10
# Leave this much disk space free, so that an upload cannot stop reports from being stored.
_SPARE_DISK_BYTES = 64 * 2**20


class Transfers:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._threads = Threads("transfer", limits.TRANSFERS, limits.TRANSFERS)
        self._under_way = 0
        self._spool = service.store.folder / "uploads"
        # A killed server leaves its uploads behind.
        shutil.rmtree(self._spool, ignore_errors=True)
        self._kept = KeptUploads(self._spool)

    @contextmanager
    def _place(self) -> Iterator[None]:
        if self._under_way >= limits.TRANSFERS:
            detail = f"{limits.TRANSFERS} imports and exports are under way. Try again when one has ended."
            raise Error("overloaded", detail, 5)
        self._under_way += 1
        try:
            yield
        finally:
            self._under_way -= 1

    async def download(self, call: Call, request: Request[Stream]) -> None:
        with self._place():
            chunks = await self._threads.run(self._service.call, request, call.caller.viewer)
            gone = asyncio.create_task(call.until_disconnected())
            try:
                # Read the first chunk before sending the status, so an early error is a normal one.
                chunk = await self._threads.run(next, chunks, None)
                content_type = CONTENT_TYPES[getattr(request, "format", None)]
                call.begin(content_type, [(b"content-disposition", _disposition(chunks))])
                while chunk is not None and call.method != b"HEAD":
                    if gone.done():
                        return
                    await call.write_in_time(chunk)
                    chunk = await self._threads.run(next, chunks, None)
                call.end()
            finally:
                gone.cancel()
                await self._threads.run(abandon, chunks)

    async def upload(self, call: Call, request: Upload[Any]) -> Any:
        if call.headers.get(b"content-type", b"").lower().startswith(b"multipart/"):
            detail = (
                "The body is a form. Send the file itself as the body, as `curl --data-binary @FILE` does."
            )
            raise Error("invalid", detail)
        with self._place(), self._spooled() as file:
            await self._receive(call, file)
            if upload_id := call.headers.get(b"upload-id"):
                self._share((call.caller.key_id, upload_id), file, getattr(request, "dry_run", False))
            latest: dict[str, Any] = {}
            follows = JSON_LINES.encode() in call.headers.get(b"accept", b"")
            gone = asyncio.create_task(call.until_disconnected())

            def progress(stage: str, done: int, total: int) -> None:
                latest.update(stage=stage, done=done, total=total)
                if stage == Stage.COMMITTING and follows:
                    # Let the client see this stage first. If it disconnects before that, nothing is stored.
                    time.sleep(2 * _PROGRESS_SECONDS)
                if gone.done() and stage not in ACCEPTED_STAGES:
                    raise Disconnected

            work = asyncio.create_task(
                self._threads.run(
                    self._service.upload, request, file, progress, call.caller.key_id, call.caller.boards
                )
            )
            try:
                if follows:
                    await _send_progress(call, work, latest)
            finally:
                # Keep the file until the import ends, even if the client has disconnected.
                await asyncio.wait([work])
                gone.cancel()
                failure = work.exception()
        if isinstance(failure, Disconnected):
            raise failure
        if not failure and isinstance(reply := work.result(), Imported):
            reply.choices = respelled(reply.choices, reply.notes, as_parameter)
        if not follows:
            return work.result()
        last = (
            {"error": problem(as_error(failure, call.route.path))} if failure else {"result": work.result()}
        )
        await call.write_in_time(encode_json(last) + b"\n")
        return call.end()

    def _share(self, name: Name, file: Path, is_dry_run: bool) -> None:
        """An empty body stands for the file that a dry run sent under this name."""
        if not file.stat().st_size:
            self._kept.restore(name, file)
        if is_dry_run:
            self._kept.keep(name, file)
        else:
            self._kept.drop(name)

    @contextmanager
    def _spooled(self) -> Iterator[Path]:
        with _disk_errors():
            self._spool.mkdir(mode=0o700, exist_ok=True)
            folder = tempfile.TemporaryDirectory(dir=self._spool)
        with folder:
            yield Path(folder.name, "upload")

    async def _receive(self, call: Call, file: Path) -> None:
        room = shutil.disk_usage(self._spool).free - _SPARE_DISK_BYTES
        declared = call.declared_bytes(limits.UPLOAD_BYTES) or 0
        size, more = 0, True
        while more:
            chunk, more = await call.next_chunk(limits.BODY_SECONDS)
            size += len(chunk)
            if size > limits.UPLOAD_BYTES:
                raise too_large(limits.UPLOAD_BYTES)
            if max(size, declared) > room:
                raise Error(
                    "unavailable", "The server's disk has no room for this file. Free some space.", 60
                )
            await self._threads.run(_append, file, chunk)

    def close(self) -> None:
        self._kept.close()
        self._threads.close()


async def _send_progress(call: Call, work: asyncio.Task[Any], latest: dict[str, Any]) -> None:
    call.begin(JSON_LINES)
    clock = asyncio.get_running_loop().time
    sent, sent_at = b"", clock()
    while not work.done():
        await asyncio.wait([work], timeout=_PROGRESS_SECONDS)
        line = encode_json(latest) + b"\n"
        if latest and (line != sent or clock() - sent_at > _QUIET_SECONDS):
            await call.write_in_time(line)
            sent, sent_at = line, clock()


def _disposition(stream: Stream) -> bytes:
    """RFC 6266. `curl -J` reads only the plain name."""
    if not isinstance(stream, NamedStream):
        return b"attachment"
    plain = re.sub(r"[^\w .()+,=-]", "_", stream.name, flags=re.ASCII)
    return f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(stream.name, safe='')}".encode()


def _append(file: Path, chunk: bytes) -> None:
    with _disk_errors():
        file.touch(mode=0o600)
        with file.open("ab") as spool:
            spool.write(chunk)


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        detail = f"The server could not store the file: {error.strerror}. Check its disk."
        raise Error("unavailable", detail, 60) from error
