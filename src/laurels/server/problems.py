"""How an error is written in a reply."""

from functools import lru_cache
from http import HTTPStatus
from typing import Any

from laurels.api.errors import Error
from laurels.api.questions import as_parameter, detail_of
from laurels.api.values import encode_json
from laurels.server.heads import Head
from laurels.server.routes import Route


def problem(error: Error) -> dict[str, Any]:
    """An error as an RFC 9457 document."""
    return {
        "type": "about:blank",
        "title": HTTPStatus(error.status).phrase,
        "status": error.status,
        "code": error.code,
        # A detail may quote the caller, and text that was not UTF-8 cannot be sent back as it came.
        "detail": detail_of(error, as_parameter).encode(errors="backslashreplace").decode(),
        **({"question": error.question} if error.question else {}),
    }


def refusal(route: Route, error: Error, *more: tuple[bytes, bytes]) -> tuple[bytes, Head]:
    # Shedding load helps only if refusing is cheap. Other refusals may name a player, so they are not kept.
    if error.code == "overloaded":
        return _overloaded(route, error.detail, error.retry_after_seconds, *more)
    return _new_refusal(route, error, *more)


def _new_refusal(route: Route, error: Error, *more: tuple[bytes, bytes]) -> tuple[bytes, Head]:
    headers, retry_after_seconds = list(more), error.retry_after_seconds
    if error.status == 401:
        headers.append((b"www-authenticate", b"Bearer"))
    if retry_after_seconds is not None or error.status in (429, 503):
        headers.append((b"retry-after", b"%d" % (retry_after_seconds or 1)))
        headers.append((b"access-control-expose-headers", b"retry-after"))
    return encode_json(problem(error)), route.head(error.status, "application/problem+json", headers)


@lru_cache(256)
def _overloaded(
    route: Route, detail: str, seconds: int | None, *more: tuple[bytes, bytes]
) -> tuple[bytes, Head]:
    return _new_refusal(route, Error("overloaded", detail, seconds), *more)


def end_event(reason: Error) -> bytes:
    """The last event of a stream."""
    return b"event: end\ndata: %b\n\n" % encode_json(problem(reason))


def stopping() -> Error:
    return Error("unavailable", "The server is stopping. Use another, or wait for it to return.", 1)


def too_large(limit: int) -> Error:
    return Error("too_large", f"The body is over the limit of {limit // 2**20:,} MiB. Send it in parts.")
