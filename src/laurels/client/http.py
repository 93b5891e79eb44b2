"""The transport that talks to a server, trying again only where that is safe."""

import io
import os
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast
from weakref import WeakSet

import msgspec
import urllib3
from urllib3 import BaseHTTPResponse
from urllib3.exceptions import ConnectTimeoutError, HTTPError, LocationValueError, SSLError

from laurels.api.errors import Error
from laurels.api.operations import OPERATIONS, Reply, Request
from laurels.api.players import ChangeFriends, MakeToken
from laurels.api.reports import Submit, SubmitBatch, Unvoid, Void
from laurels.api.standings import RankColumns, Ranks
from laurels.api.transfer import Progress, Stream, Upload
from laurels.client.calls import CONCURRENT_CALLS
from laurels.client.columns import columns_from_entries
from laurels.client.wire import Problem, UploadLine, decoder_of, target_and_body

FIRST_PAUSE_SECONDS = 0.1
# Past this the caller gets the error, with its `retry_after_seconds`, rather than a hung call.
LONGEST_PAUSE_SECONDS = 10
CHUNK_BYTES = 256 * 1024

# Besides GET and PUT, these do no more the second time. The facade gives every report an id.
REPEATABLE = (Submit, SubmitBatch, Ranks, ChangeFriends, MakeToken, Void, Unvoid)
# The server turned these away before doing anything, so any request can be sent again.
TURNED_AWAY = ("overloaded", "rate_limited")
GATEWAY_STATUSES = (502, 503, 504)

_queues: WeakSet[Any] = WeakSet()


def _empty_inherited_pools() -> None:
    """Gives each pool's queue a new lock too, since one of the parent's threads may have held the old one."""
    for queue in _queues:
        queue.__init__(queue.maxsize)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_empty_inherited_pools)


class HttpTransport:
    def __init__(self, url: str, key: str | None, timeout_seconds: float, retries: int) -> None:
        self._url = _checked_url(url)
        self._prefix = (self._url.path or "").rstrip("/")
        self._headers = _authorization(key)
        self._timeout_seconds = timeout_seconds
        self._retries = retries
        self._closed = False
        self._new_pool()

    def call(self, request: Request[Reply], /) -> Reply:
        if isinstance(request, RankColumns):
            return cast(Reply, columns_from_entries(self, request))
        operation = OPERATIONS[type(request)]
        target, body = target_and_body(request)
        headers = {"Content-Type": "application/json"} if body else {}
        streamed = operation.reply is Stream
        with self._errors_named():
            response = self._send(request, target, body, headers, streamed)
            if streamed:
                return cast(Reply, self._chunks(response))
            return cast(Reply, None if response.status == 204 else decoder_of(operation.reply)(response.data))

    def upload(self, request: Upload[Reply], file: Path, progress: Progress, /) -> Reply:
        target, _ = target_and_body(request)
        with file.open("rb") as body, self._errors_named():
            headers = {
                "Accept": "application/x-ndjson",
                "Content-Type": "application/octet-stream",
                "Content-Length": str(file.stat().st_size),
            }
            with self._send(request, target, body, headers, streamed=True) as response:
                for line in map(decoder_of(UploadLine), response):
                    if line.error:
                        raise Error(line.error.code, line.error.detail)
                    if line.result:
                        return cast(Reply, decoder_of(OPERATIONS[type(request)].reply)(line.result))
                    progress(line.stage, line.done, line.total)
        raise Error("unavailable", f"{self._url} stopped before the import ended. Import the file again.")

    def close(self) -> None:
        self._closed = True
        self._pool.close()

    def _new_pool(self) -> None:
        # A pool of one host sends a path as it is given, where a PoolManager would normalise it.
        self._pool = urllib3.connection_from_url(
            self._url.url, maxsize=CONCURRENT_CALLS, blocksize=CHUNK_BYTES
        )
        self._process = os.getpid()
        _queues.add(self._pool.pool)

    def _send(
        self,
        request: Request[Any],
        target: str,
        body: bytes | BinaryIO | None,
        headers: dict[str, str],
        streamed: bool,
    ) -> BaseHTTPResponse:
        """A successful response, after as many tries as are safe and allowed."""
        if self._closed:
            raise Error("unavailable", "This connection is closed. Call `connect` again.")
        if self._process != os.getpid():
            # Sharing sockets with the parent of a fork would mix up their replies.
            self._new_pool()
        operation = OPERATIONS[type(request)]
        repeatable = operation.method in ("GET", "PUT") or isinstance(request, REPEATABLE)
        # An import, an export or a rebuild takes as long as the data is large.
        patient = streamed or (operation.access == "admin" and operation.method != "GET")
        timeout = urllib3.Timeout(
            connect=self._timeout_seconds, read=None if patient else self._timeout_seconds
        )
        tries = 0
        while True:
            if isinstance(body, io.IOBase):
                body.seek(0)
            try:
                response = self._pool.urlopen(
                    operation.method,
                    self._prefix + target,
                    body,
                    self._headers | headers,
                    retries=False,
                    redirect=False,
                    timeout=timeout,
                    preload_content=not streamed,
                )
                if response.status < 300:
                    return response
                error = self._refusal(response)
                safe = error.code in TURNED_AWAY or (repeatable and response.status in GATEWAY_STATUSES)
            except HTTPError as failure:
                error = self._no_answer(failure)
                never_sent = isinstance(failure, ConnectTimeoutError)
                safe = never_sent or (repeatable and not isinstance(failure, SSLError))
            asked_seconds = error.retry_after_seconds or 0
            if not safe or tries >= self._retries or asked_seconds > LONGEST_PAUSE_SECONDS:
                raise error
            backoff_seconds = min(FIRST_PAUSE_SECONDS * 2**tries, LONGEST_PAUSE_SECONDS)
            time.sleep(asked_seconds + backoff_seconds * random.uniform(0.5, 1))
            tries += 1

    def _chunks(self, response: BaseHTTPResponse) -> Stream:
        try:
            with response:
                yield from response.stream(CHUNK_BYTES)
        except HTTPError as failure:
            raise Error(
                "unavailable",
                f"The reply from {self._url} was cut short. If the server is still running, its log names "
                "the cause, such as a damaged ledger.",
            ) from failure

    def _refusal(self, response: BaseHTTPResponse) -> Error:
        retry_after = response.headers.get("Retry-After", "")
        seconds = int(retry_after) if retry_after.isdecimal() else None
        try:
            problem = decoder_of(Problem)(response.data)
        except msgspec.DecodeError:
            detail = f"{self._url} answered with status {response.status}, and not as Laurels does."
            return Error("unavailable", f"{detail} Check the address, and any proxy before it.", seconds)
        return Error(problem.code, problem.detail, seconds)

    def _no_answer(self, failure: HTTPError) -> Error:
        cause = failure.__cause__ or failure
        error = Error(
            "unavailable", f"No answer from {self._url}: {cause}. Check that the server is running."
        )
        error.__cause__ = failure
        return error

    @contextmanager
    def _errors_named(self) -> Iterator[None]:
        try:
            yield
        except HTTPError as failure:
            raise self._no_answer(failure) from failure
        except msgspec.DecodeError as error:
            detail = f"{self._url} did not answer as Laurels does. Check the address."
            raise Error("unavailable", detail) from error


def _checked_url(url: str) -> urllib3.util.Url:
    # The message leaves the address out, in case it holds a password.
    remedy = "Give the server's address like http://127.0.0.1:8750, and the key apart from it."
    try:
        parsed = urllib3.util.parse_url(url)
    except LocationValueError:
        raise Error("invalid", f"The URL cannot be read. {remedy}") from None
    if parsed.scheme not in ("http", "https") or not parsed.host or parsed.auth or parsed.query:
        raise Error("invalid", f"The URL is not a plain http or https address. {remedy}")
    return parsed


def _authorization(key: str | None) -> dict[str, str]:
    # A key read from a file ends in a newline.
    key = (key or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise Error("invalid", "The key holds characters that no key has. Copy it again.")
    return {"Authorization": f"Bearer {key}"} if key else {}
