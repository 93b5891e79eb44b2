"""The transport that talks to a server, trying again only where that is safe."""

import random
import ssl
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, BinaryIO, cast

import msgspec
import urllib3
from urllib3.exceptions import LocationValueError

from laurels.api.awards import ClaimAward, Settle
from laurels.api.digests import StartRun
from laurels.api.errors import Error
from laurels.api.operations import OPERATIONS, Operation, Reply, Request
from laurels.api.players import ChangeFriends, MakeToken
from laurels.api.reports import Correct, Submit, SubmitBatch, SubmitTogether, Unvoid, Void
from laurels.api.standings import RankColumns, Ranks
from laurels.api.transfer import Progress, Stream, Upload
from laurels.client.columns import columns_from_entries
from laurels.client.connections import NotConnected, Pool, Response
from laurels.client.wire import Problem, UploadLine, decoder_of, target_and_body

FIRST_PAUSE_SECONDS = 0.1
# Past this the caller gets the error, with its `retry_after_seconds`, rather than a hung call.
LONGEST_PAUSE_SECONDS = 10

# Besides GET and PUT, these do no more the second time. The facade gives every report and run an id.
REPEATABLE = (
    Submit,
    SubmitBatch,
    SubmitTogether,
    Ranks,
    ChangeFriends,
    MakeToken,
    Correct,
    Void,
    Unvoid,
    ClaimAward,
    Settle,
    StartRun,
)
# The server turned these away before doing anything, so any request can be sent again.
TURNED_AWAY = ("overloaded", "rate_limited")
GATEWAY_STATUSES = (502, 503, 504)


def is_repeatable(operation: Operation) -> bool:
    return operation.method in ("GET", "PUT") or issubclass(operation.request, REPEATABLE)


def is_slow(operation: Operation) -> bool:
    """An admin's change, such as a rebuild, takes as long as the data is large. It has no timeout."""
    return operation.access == "admin" and operation.method != "GET"


class HttpTransport:
    def __init__(self, url: str, key: str | None, timeout_seconds: float, retries: int) -> None:
        self._url = _checked_url(url)
        self._prefix = (self._url.path or "").rstrip("/")
        self._headers = f"Host: {self._url.netloc}\r\nAccept-Encoding: identity\r\n{_authorization(key)}"
        self._timeout_seconds = timeout_seconds
        self._retries = retries
        self._pool = Pool(self._url, timeout_seconds)

    def call(self, request: Request[Reply], /) -> Reply:
        if isinstance(request, RankColumns):
            return cast(Reply, columns_from_entries(self, request))
        operation = OPERATIONS[type(request)]
        target, body = target_and_body(request)
        headers = "Content-Type: application/json\r\n" if body else ""
        if operation.method not in ("GET", "DELETE"):
            headers += f"Content-Length: {len(body or b'')}\r\n"
        if operation.reply is Stream:
            return cast(Reply, self._chunks(self._send(request, target, body or b"", headers, streamed=True)))
        response = self._send(request, target, body or b"", headers, streamed=False)
        try:
            return cast(Reply, None if response.status == 204 else decoder_of(operation.reply)(response.body))
        except msgspec.DecodeError as error:
            raise self._not_laurels() from error

    def upload(self, request: Upload[Reply], file: Path, progress: Progress, /) -> Reply:
        target, _ = target_and_body(request)
        headers = (
            "Accept: application/x-ndjson\r\nContent-Type: application/octet-stream\r\n"
            f"Content-Length: {file.stat().st_size}\r\n"
        )
        with file.open("rb") as body, closing(self._send(request, target, body, headers, True)) as response:
            try:
                for line in map(decoder_of(UploadLine), self._lines(response)):
                    if line.error:
                        error = Error(line.error.code, line.error.detail)
                        error.question = line.error.question
                        raise error
                    if line.result:
                        return cast(Reply, decoder_of(OPERATIONS[type(request)].reply)(line.result))
                    progress(line.stage, line.done, line.total)
            except msgspec.DecodeError as error:
                raise self._not_laurels() from error
        raise Error("unavailable", f"{self._url} stopped before the import ended. Import the file again.")

    def close(self) -> None:
        self._pool.close()

    def _send(
        self, request: Request[Any], target: str, body: bytes | BinaryIO, headers: str, streamed: bool
    ) -> Response:
        """A successful response, after as many tries as are safe and allowed."""
        if self._pool.is_closed:
            raise Error("unavailable", "This connection is closed. Call `connect` again.")
        operation = OPERATIONS[type(request)]
        repeatable, patient = is_repeatable(operation), streamed or is_slow(operation)
        head = f"{operation.method} {self._prefix}{target} HTTP/1.1\r\n{self._headers}{headers}\r\n".encode()
        tries = 0
        while True:
            try:
                response = self._pool.send(head, body, None if patient else self._timeout_seconds)
                if not streamed or response.status >= 300:
                    response.read()
                if response.status < 300:
                    return response
                error = self._refusal(response)
                safe = error.code in TURNED_AWAY or (repeatable and response.status in GATEWAY_STATUSES)
            except OSError as failure:
                error = self._no_answer(failure)
                never_sent = isinstance(failure, NotConnected)
                safe = never_sent or (repeatable and not isinstance(failure, ssl.SSLError))
            asked_seconds = error.retry_after_seconds or 0
            if not safe or tries >= self._retries or asked_seconds > LONGEST_PAUSE_SECONDS:
                raise error
            backoff_seconds = min(FIRST_PAUSE_SECONDS * 2**tries, LONGEST_PAUSE_SECONDS)
            time.sleep(asked_seconds + backoff_seconds * random.uniform(0.5, 1))
            tries += 1

    def _chunks(self, response: Response) -> Stream:
        try:
            yield from response.pieces()
        except OSError as failure:
            raise Error(
                "unavailable",
                f"The reply from {self._url} was cut short. If the server is still running, its log names "
                "the cause, such as a damaged ledger.",
            ) from failure

    def _lines(self, response: Response) -> Iterator[bytes]:
        rest = b""
        for piece in self._chunks(response):
            *lines, rest = (rest + piece).split(b"\n")
            yield from lines

    def _refusal(self, response: Response) -> Error:
        retry_after = response.headers.get(b"retry-after", b"")
        seconds = int(retry_after) if retry_after.isdigit() else None
        try:
            problem = decoder_of(Problem)(response.body)
        except msgspec.DecodeError:
            detail = f"{self._url} answered with status {response.status}, and not as Laurels does."
            return Error("unavailable", f"{detail} Check the address, and any proxy before it.", seconds)
        return Error(problem.code, problem.detail, seconds)

    def _no_answer(self, failure: OSError) -> Error:
        remedy = "Check that the server is running."
        if isinstance(failure.__cause__ or failure, ssl.SSLCertVerificationError):
            remedy = "To trust a certificate of your own, name its file in SSL_CERT_FILE."
        error = Error("unavailable", f"No answer from {self._url}: {failure}. {remedy}")
        error.__cause__ = failure
        return error

    def _not_laurels(self) -> Error:
        return Error("unavailable", f"{self._url} did not answer as Laurels does. Check the address.")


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


def _authorization(key: str | None) -> str:
    if not isinstance(key, str | None):
        kind = type(key).__name__
        raise Error(
            "invalid", f"The key must be text, not a {kind}. Pass a new key's `.key` or a token's `.token`."
        )
    # A key read from a file ends in a newline.
    key = (key or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise Error("invalid", "The key holds characters that no key has. Copy it again.")
    return f"Authorization: Bearer {key}\r\n" if key else ""
