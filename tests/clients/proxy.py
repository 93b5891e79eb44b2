"""A proxy between a client and a real server, which fails as networks and gateways do."""

import json
import socket
import threading
from collections import deque
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.programs import HOST

LOSE_REPLY = "the server answers, and the connection closes without the reply"
CUT_REPLY = "the connection closes halfway through the reply"
HANG = "the server answers, and the reply never comes"
BAD_GATEWAY = (502, b"<html>", {})


def problem(status, code, retry_after=None):
    body = json.dumps({"status": status, "code": code, "detail": "No."}).encode()
    return status, body, {"Retry-After": retry_after} if retry_after else {}


class Proxy(ThreadingHTTPServer):
    """The next requests meet the `faults`, in turn. One that is a reply stands in for the server's."""

    request_queue_size = 64

    def __init__(self, server_port, port=0):
        super().__init__((HOST, port), _Handler)
        self.upstream_port, self.url = server_port, f"http://{HOST}:{self.server_port}"
        self.faults, self.seen = deque(), []
        self.streams, self.stalled = set(), set()
        self.closed = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stall_streams(self):
        """Those that are open pass nothing more on, and stay open."""
        self.stalled |= self.streams

    def __exit__(self, *error):
        self.closed.set()
        self.shutdown()
        self.socket.close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError, HTTPException):
            super().handle()

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.command, self.path, body))
        fault = self.server.faults.popleft() if self.server.faults else None
        if isinstance(fault, tuple):
            return self.reply(*fault)
        with closing(HTTPConnection(HOST, self.server.upstream_port)) as upstream:
            upstream.request(self.command, self.path, body or None, dict(self.headers))
            reply = upstream.getresponse()
            kept = ("Content-Type", "Retry-After")
            headers = {name: reply.headers[name] for name in kept if name in reply.headers}
            if headers.get("Content-Type") == "text/event-stream":
                return self.relay(reply, headers)
            body = reply.read()
        self.close_connection = fault is not None
        if fault is HANG:
            self.server.closed.wait()
        elif fault is CUT_REPLY:
            self.reply(reply.status, body[: len(body) // 2], headers | {"Content-Length": len(body)})
        elif fault is not LOSE_REPLY:
            self.reply(reply.status, body, headers)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def reply(self, status, body, headers):
        self.begin(status, {"Content-Length": len(body)} | headers)
        self.wfile.write(body)

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def relay(self, reply, headers):
        self.close_connection = True
        self.server.streams.add(self)
        threading.Thread(target=self.note_departure, daemon=True).start()
        self.begin(reply.status, headers | {"Transfer-Encoding": "chunked"})
        # Seven bytes at a time, so that events and characters arrive in pieces.
        while piece := reply.read1(7):
            if self not in self.server.stalled:
                self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")

    def note_departure(self):
        with suppress(OSError):
            self.connection.recv(1, socket.MSG_PEEK)
        self.server.streams.discard(self)

    def log_message(self, *arguments):
        pass
