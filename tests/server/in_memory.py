"""Connections to the application that need no socket, so that a test decides what arrives in which turn."""

import asyncio

import httptools
import httpx


class Exchange(asyncio.Transport):
    """One request on a connection of its own. `pieces` gets the reply's body, and then None."""

    def __init__(self, app, request):
        self.headers, self.pieces, self.is_whole = [], asyncio.Queue(), False
        self.status = asyncio.get_running_loop().create_future()
        self.ended = asyncio.Event()
        self._parser, self._is_head = httptools.HttpResponseParser(self), request.startswith(b"HEAD ")
        self.connection = app.new_connection()
        self.connection.connection_made(self)
        self.connection.data_received(request)

    async def body(self):
        return b"".join([piece async for piece in self._until_end()])

    async def _until_end(self):
        while (piece := await self.pieces.get()) is not None:
            yield piece

    # What the server calls.

    def write(self, data):
        self._parser.feed_data(data)

    def close(self):
        if not self.ended.is_set():
            self.ended.set()
            self.pieces.put_nowait(None)
            asyncio.get_running_loop().call_soon(self.connection.connection_lost, None)

    abort = write_eof = close

    def is_closing(self):
        return self.ended.is_set()

    def get_write_buffer_size(self):
        return 0

    def pause_reading(self):
        pass

    resume_reading = pause_reading

    # What the parser calls.

    def on_header(self, name, value):
        self.headers.append((name, value))

    def on_headers_complete(self):
        self.status.set_result(self._parser.get_status_code())
        if self._is_head:
            self.on_message_complete()

    def on_body(self, piece):
        self.pieces.put_nowait(piece)

    def on_message_complete(self):
        self.is_whole = True
        self.close()


def raw_request(method, target, key=None, body=b"", length=None):
    """`length` may promise more of a body than is sent."""
    target, key = (each.encode() if isinstance(each, str) else each for each in (target, key))
    headers = b"content-length: %d\r\n" % (length or len(body))
    headers += b"authorization: Bearer %b\r\n" % key if key is not None else b""
    return b"%b %b HTTP/1.1\r\n%b\r\n%b" % (method.encode(), target, headers, body)


async def exchanged(app, request):
    """An exchange whose reply has ended, and that reply's body."""
    exchange = Exchange(app, request)
    return exchange, await exchange.body()


class _Transport(httpx.AsyncBaseTransport):
    def __init__(self, app):
        self._app = app

    async def handle_async_request(self, request):
        body = await request.aread()
        headers = [each for each in request.headers.raw if each[0].lower() != b"transfer-encoding"]
        if body and "content-length" not in request.headers:
            headers.append((b"content-length", b"%d" % len(body)))
        lines = [
            b"%b %b HTTP/1.1" % (request.method.encode(), request.url.raw_path),
            *map(b": ".join, headers),
        ]
        exchange, content = await exchanged(self._app, b"\r\n".join([*lines, b"", body]))
        assert exchange.is_whole
        return httpx.Response(exchange.status.result(), headers=exchange.headers, content=content)


def client_of(app):
    return httpx.AsyncClient(transport=_Transport(app), base_url="http://local")
