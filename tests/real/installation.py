"""The installed `laurels` command, its servers, and the Python beside it."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.faults.writers import Caller
from tests.real.sizes import TIMEOUT_SECONDS
from tests.servers import running_server
from tests.test_install import ROOT, install, run

KEY = "an-admin-key-for-real-sizes"


def install_wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    install(*folder.glob("laurels-*.whl"), folder / "env")


def environment(**variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("LAURELS_")}
    return inherited | {"no_proxy": "*"} | variables


class Client(Caller):
    """Without a key it is a member of the public."""

    def __init__(self, url, key=None):
        super().__init__(url, key)
        self.pool.timeout = self.pool.timeout.from_float(TIMEOUT_SECONDS)
        if key is None:
            self.pool.headers.clear()

    def get(self, path):
        return self.ok("GET", path)

    def metric(self, name):
        return float(re.search(rf"^{name} (\S+)", self("GET", "/metrics").data.decode(), re.MULTILINE)[1])


class Server:
    def __init__(self, running):
        self.url, self.port, self.folder, self.key = running.url, running.port, running.folder, running.key
        self.process, self.output = running.process, running.output
        self.admin, self.public = Client(self.url, KEY), Client(self.url)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def cpu_seconds(self):
        return sum(psutil.Process(self.process.pid).cpu_times()[:4])

    def memory_bytes(self):
        return psutil.Process(self.process.pid).memory_info().rss


@dataclass(frozen=True)
class Installation:
    command: Path

    def attempt(self, *arguments, before=(), **variables):
        return _finished([*before, self.command, *arguments], variables)

    def __call__(self, *arguments, **variables):
        return _output(self.attempt(*arguments, **variables))

    def python(self, program, *arguments):
        """Runs a program of the public Python API, and returns what it prints."""
        return _output(_finished([self.command.with_name("python"), "-I", "-c", program, *arguments], {}))

    @contextmanager
    def serving(self, folder, *options, before=(), port=None, **variables):
        variables |= {"LAURELS_ADMIN_KEY": KEY}
        program = [*before, self.command]
        with running_server(folder, *options, port=port, env=variables, program=program) as running:
            server = Server(running)
            try:
                yield server
                # A large index takes a while to save on a busy machine.
                server.process.terminate()
                server.process.wait(TIMEOUT_SECONDS)
            except Exception as error:
                error.add_note(f"The server's last output:\n{server.output()[-3000:]}")
                raise
            finally:
                server.kill()


def _finished(command, variables):
    options = {"capture_output": True, "text": True, "stdin": subprocess.DEVNULL, "timeout": TIMEOUT_SECONDS}
    return subprocess.run(list(map(str, command)), env=environment(**variables), **options)


def _output(done):
    assert done.returncode == 0, f"{done.args}\n{done.stdout}\n{done.stderr}"
    return done.stdout
