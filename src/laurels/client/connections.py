"""A pool of HTTP/1.1 connections to one server. urllib3 opens them, and httptools parses the replies.

urllib3's own pool reads replies through `http.client`, which costs several times what the server's work does.
"""

import os
import socket
import ssl
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from httptools import HttpParserError, HttpParserUpgrade, HttpResponseParser
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import HTTPError
from urllib3.util import Url, wait_for_read
from urllib3.util.ssl_match_hostname import CertificateError

from laurels.client.calls import CONCURRENT_CALLS

_RECEIVED_BYTES = 64 * 1024
_SENT_BYTES = 256 * 1024


class NotConnected(OSError):
    """No connection could be opened, so nothing was sent."""


class Response:
    """An HTTP response. Reading its body to the end returns the connection to its pool.

    To stop sooner, call `close`.
    """

    def __init__(self, connection: socket.socket, pool: "Pool") -> None:
        self._connection, self._pool = connection, pool
        self._parser: HttpResponseParser | None = HttpResponseParser(self)
        self._pieces: list[bytes] = []
        self._is_complete = self._is_reusable = False
        self.status, self.body = 0, b""
        self.headers: dict[bytes, bytes] = {}

    def read_head(self) -> None:
        while self.status < 200:
            self._receive()

    def read(self) -> None:
        try:
            while not self._is_complete:
                self._receive()
        finally:
            self.close()
        self.body = b"".join(self._pieces)

    def pieces(self) -> Iterator[bytes]:
        try:
            while self._pieces or not self._is_complete:
                if self._pieces:
                    pieces, self._pieces = self._pieces, []
                    yield b"".join(pieces)
                else:
                    self._receive()
        finally:
            self.close()

    def close(self) -> None:
        if self._parser:
            self._parser = None
            self._pool.release(self._connection, self._is_reusable)

    def _receive(self) -> None:
        assert self._parser
        if data := self._connection.recv(_RECEIVED_BYTES):
            try:
                self._parser.feed_data(data)
            except (HttpParserError, HttpParserUpgrade) as error:
                raise ConnectionError("the reply is not HTTP") from error
        elif self.status < 200 or self.headers.keys() & {b"content-length", b"transfer-encoding"}:
            raise ConnectionError("it closed the connection before the reply ended")
        else:
            self._is_complete = True

    # The parser calls these.

    def on_header(self, name: bytes, value: bytes) -> None:
        self.headers[name.lower()] = value

    def on_headers_complete(self) -> None:
        assert self._parser
        self.status = self._parser.get_status_code()

    def on_body(self, piece: bytes) -> None:
        self._pieces.append(piece)

    def on_message_complete(self) -> None:
        assert self._parser
        self._is_complete = self.status >= 200
        self._is_reusable = self._is_complete and self._parser.should_keep_alive()


class Pool:
    """A pool of connections to one server.

    Safe to share between threads. It has no lock, so a forked child cannot inherit one that is held.
    """

    def __init__(self, url: Url, connect_seconds: float) -> None:
        self._url, self._connect_seconds = url, connect_seconds
        self._idle: list[socket.socket] = []
        self._process = os.getpid()
        self.is_closed = False

    def send(self, head: bytes, body: bytes | BinaryIO, reply_seconds: float | None) -> Response:
        """Returns once the reply's head has arrived. This and reading the body may raise OSError."""
        connection = self._take()
        response = Response(connection, self)
        try:
            try:
                _set_timeout(connection, self._connect_seconds)
                if isinstance(body, bytes):
                    connection.sendall(head + body)
                else:
                    connection.sendall(head)
                    body.seek(0)
                    while piece := body.read(_SENT_BYTES):
                        connection.sendall(piece)
            except (ConnectionError, ssl.SSLEOFError):
                pass  # A server may refuse a request and close the connection before it reads all the body.
            _set_timeout(connection, reply_seconds)
            response.read_head()
        except BaseException:
            response.close()
            raise
        return response

    def release(self, connection: socket.socket, is_reusable: bool) -> None:
        if is_reusable and not self.is_closed and len(self._idle) < CONCURRENT_CALLS:
            self._idle.append(connection)
        else:
            connection.close()

    def close(self) -> None:
        self.is_closed = True
        self._close_idle()

    def _close_idle(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def _take(self) -> socket.socket:
        if self._process != os.getpid():
            self._close_idle()  # Sharing sockets with the parent of a fork would mix up their replies.
            self._process = os.getpid()
        while True:
            try:
                connection = self._idle.pop()
            except IndexError:
                return self._connect()
            if not wait_for_read(connection, 0):
                return connection
            connection.close()  # The server has closed it.

    def _connect(self) -> socket.socket:
        kind = HTTPSConnection if self._url.scheme == "https" else HTTPConnection
        host, port = (self._url.host or "").strip("[]"), self._url.port or kind.default_port
        opener = kind(host, port, timeout=self._connect_seconds)
        try:
            opener.connect()
        except HTTPError as error:
            raise NotConnected(error.__cause__ or error) from error
        except CertificateError as error:
            raise ssl.SSLError(str(error)) from error
        return opener.sock


def _set_timeout(connection: socket.socket, seconds: float | None) -> None:
    if connection.gettimeout() != seconds:  # Setting it is a system call.
        connection.settimeout(seconds)
