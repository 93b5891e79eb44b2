"""A real `laurels serve` process for tests."""

import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from socket import create_server

# The first start after a kernel changes compiles it.
START_SECONDS = 240
STOP_SECONDS = 30

RUNNING = []


@dataclass
class RunningServer:
    url: str
    key: str
    process: subprocess.Popen
    folder: Path
    port: int
    output_file: Path

    def output(self):
        """Everything that the server has written to stdout and stderr."""
        return self.output_file.read_text()


def free_port():
    with create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running_server(folder, *options, port=None, env=None, program=(sys.executable, "-m", "laurels")):
    """Serve `folder` until the block ends. A test may kill `.process` sooner. `.key` is the admin key."""
    folder, port, env = Path(folder), port or free_port(), env or {}
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("LAURELS_")}
    command = [*program, "serve", "--data", str(folder), "--port", str(port), *options]
    with tempfile.NamedTemporaryFile(prefix="laurels-serve-") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, env=inherited | env)
        server = RunningServer(f"http://127.0.0.1:{port}", "", process, folder, port, Path(output.name))
        RUNNING.append(server)
        try:
            _wait_until_ready(server)
            server.key = env.get("LAURELS_ADMIN_KEY") or (folder / "admin.key").read_text().strip()
            yield server
        finally:
            RUNNING.remove(server)
            _stop(process)


def _wait_until_ready(server):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + START_SECONDS
    while server.process.poll() is None and time.monotonic() < deadline:
        try:
            with direct.open(f"{server.url}/readyz", timeout=5) as reply:
                if json.load(reply) == {"status": "ready"}:
                    return
        except OSError:
            pass
        time.sleep(0.02)
    raise AssertionError(f"The server did not become ready:\n{server.output()}")


def _stop(process):
    process.terminate()
    try:
        process.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
        raise
