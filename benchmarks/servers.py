"""The two HTTP services, each started on a free loopback port."""

import json
import os
import resource
import secrets
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.peer.stores import count_ledger
from benchmarks.shifted import ShiftedClock
from tests.programs import HOST, Program, free_port, running

ROOT = Path(__file__).parent.parent
LAURELS = [sys.executable, "-m", "laurels"]
# The caller's own variables could point a command at a real server.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("LAURELS_")}
KEY = secrets.token_urlsafe(32)
READY_SECONDS = 900


@dataclass
class Server:
    url: str
    key: str
    process: subprocess.Popen
    http: httpx.Client

    def request(self, method: str, path: str, **options: Any) -> httpx.Response:
        response = self.http.request(method, path, **options)
        if not response.is_success:
            raise RuntimeError(f"{method} {path}: {response.status_code} {response.text}")
        return response

    def get(self, path: str) -> Any:
        return self.request("GET", path).json()

    def post(self, path: str, body: Any = None) -> Any:
        return self.request("POST", path, json=body).json()

    def stored_reports(self) -> int:
        raise NotImplementedError


@dataclass
class Ours(Server):
    def metric(self, name: str) -> int:
        families = text_string_to_metric_families(self.request("GET", "/metrics").text)
        samples = {sample.name: sample.value for family in families for sample in family.samples}
        return int(samples[f"laurels_{name}"])

    def stored_reports(self) -> int:
        return self.metric("reports")

    def upload(self, path: str, file: Path, **query: Any) -> Any:
        with file.open("rb") as content:
            return self.request("POST", path, content=content, params=query).json()

    def import_scores(self, board: str, file: Path, attr: tuple[str, ...] = (), **rules: Any) -> None:
        columns = {"player": "player", "score": "score", "at": "at", "attr": attr}
        self.upload(f"/v1/boards/{board}/import", file, **columns, rules=json.dumps(rules))

    def command(self, *arguments: Any, piped: str = "") -> str:
        """Run the command line against this server, and return what it prints."""
        variables = ENVIRONMENT | {"LAURELS_URL": self.url, "LAURELS_KEY": self.key}
        return subprocess.check_output(
            [*LAURELS, *map(str, arguments)], env=variables, input=piped, text=True
        )


@dataclass
class Peer(Server):
    ledger: Program

    def stored_reports(self) -> int:
        return count_ledger(self.ledger)


@contextmanager
def serving(
    command: Callable[[str], list[Any]], variables: dict[str, str], **popen_options: Any
) -> Iterator[tuple[Any, ...]]:
    """Run `command(port)` until /readyz answers, and yield the fields of a Server."""
    port = free_port()
    url = f"http://{HOST}:{port}"
    headers = {"Authorization": f"Bearer {KEY}"}
    # No connection is kept, so that none can be closed by the server between two uses.
    limits = httpx.Limits(max_keepalive_connections=0)
    with httpx.Client(base_url=url, headers=headers, limits=limits, timeout=None, trust_env=False) as http:

        def is_ready() -> bool:
            with suppress(httpx.TransportError):
                return http.get("/readyz").is_success
            return False

        options = {"cwd": ROOT, "env": ENVIRONMENT | variables, "seconds": READY_SECONDS}
        with running(command(str(port)), is_ready, **options, **popen_options) as process:
            yield url, KEY, process, http


@contextmanager
def running_laurels(
    folder: Path,
    *options: str,
    clock: ShiftedClock | None = None,
    variables: dict[str, str] | None = None,
    cap_bytes: int = 0,
) -> Iterator[Ours]:
    """`laurels serve` with `options`, or the same server on a clock that the benchmark can set.

    With `cap_bytes`, the system refuses it more private memory than that, whether or not it is resident.
    """
    cap = partial(resource.setrlimit, resource.RLIMIT_DATA, (cap_bytes, cap_bytes)) if cap_bytes else None

    def command(port: str) -> list[Any]:
        if clock:
            return [sys.executable, "-m", "benchmarks.shifted", folder, port, clock.file]
        return [*LAURELS, "serve", "--data", folder, "--port", port, *options]

    with serving(command, {"LAURELS_ADMIN_KEY": KEY, **(variables or {})}, preexec_fn=cap) as fields:
        yield Ours(*fields)


@contextmanager
def running_peer(sets: Program, ledger: Program) -> Iterator[Peer]:
    def command(port: str) -> list[Any]:
        tuning = ["--workers=2", "--loop=uvloop", "--http=httptools", "--no-access-log", "--no-proxy-headers"]
        return [
            sys.executable,
            "-m",
            "uvicorn",
            "benchmarks.peer.app:app",
            "--host",
            HOST,
            "--port",
            port,
            *tuning,
        ]

    variables = {"PEER_KEY": KEY, "PEER_REDIS": sets.url, "PEER_POSTGRES": ledger.url}
    with serving(command, variables) as fields:
        peer = Peer(*fields, ledger)
        # One worker can answer before the other has started, and would then take all of wrk's connections.
        workers = set()
        while len(workers) < 2:
            workers.add(peer.get("/readyz")["worker"])
        yield peer


def resident_bytes(process: subprocess.Popen) -> int:
    """Mapped files included."""
    return psutil.Process(process.pid).memory_info().rss
