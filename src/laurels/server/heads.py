"""The status line and the headers of a reply."""

from collections.abc import Iterable
from email.utils import formatdate
from functools import lru_cache
from http import HTTPStatus
from time import time

from msgspec import Struct

Headers = Iterable[tuple[bytes, bytes]]

CLOSE = b"connection: close\r\n"


class Head(Struct, frozen=True):
    """All that comes before a reply's date and length."""

    status: int
    lines: bytes


def head_of(status: int, headers: Headers = ()) -> Head:
    phrase = HTTPStatus(status).phrase.encode()
    return Head(status, b"HTTP/1.1 %d %b\r\n%b" % (status, phrase, header_lines(headers)))


def header_lines(headers: Headers) -> bytes:
    return b"".join([b"%b: %b\r\n" % header for header in headers])


def date_line() -> bytes:
    return _date_line(time() // 1)


@lru_cache(1)
def _date_line(second: float) -> bytes:
    return b"date: %b\r\n" % formatdate(second, usegmt=True).encode()
