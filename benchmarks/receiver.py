"""A webhook receiver that costs little: it counts every message, and verifies one request in a hundred."""

import base64
import json
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import httpx
from standardwebhooks import Webhook

from benchmarks.servers import ROOT
from tests.programs import HOST, free_port, running

VERIFIED_ONE_IN = 100
KEPT_OF_EACH = 5


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    lock = threading.Lock()
    tally: dict[str, Any] = {"requests": 0, "messages": 0, "sample": []}

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        with self.lock:
            if self.tally["requests"] % VERIFIED_ONE_IN == 0:
                event = Webhook(os.environ["RECEIVER_SECRET"]).verify(body, dict(self.headers))
                self.tally["sample"] += event["data"]["messages"][:KEPT_OF_EACH]
            self.tally["requests"] += 1
            # Two of the braces are the envelope's.
            self.tally["messages"] += body.count(b"{") - 2
        self.wfile.write(b"HTTP/1.1 204 No Content\r\n\r\n")

    def do_GET(self) -> None:
        """The tally, which then starts again."""
        with self.lock:
            body = json.dumps(self.tally).encode()
            self.tally.update(requests=0, messages=0, sample=[])
        self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%b" % (len(body), body))


class Receiver:
    def __init__(self) -> None:
        self.port = free_port()
        self.url = f"http://{HOST}:{self.port}/"
        self.key = os.urandom(32)
        self.secret = "whsec_" + base64.b64encode(self.key).decode()

    def take_tally(self) -> dict[str, Any]:
        return httpx.get(self.url, trust_env=False).json()


@contextmanager
def running_receiver() -> Iterator[Receiver]:
    receiver = Receiver()

    def is_ready() -> bool:
        with suppress(httpx.TransportError):
            return bool(receiver.take_tally())
        return False

    command = [sys.executable, "-m", __name__, str(receiver.port)]
    with running(command, is_ready, cwd=ROOT, env=os.environ | {"RECEIVER_SECRET": receiver.secret}):
        yield receiver


if __name__ == "__main__":
    ThreadingHTTPServer((HOST, int(sys.argv[1])), Handler).serve_forever()
