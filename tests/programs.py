"""Private PostgreSQL and Valkey or Redis servers, for tests and benchmarks to start and stop."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

HOST = "127.0.0.1"


@dataclass(frozen=True)
class Program:
    url: str
    port: int
    process: subprocess.Popen


def free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


def postgres_programs():
    """The folder that holds `initdb` and `postgres`, or None. Debian keeps it off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = shutil.which("initdb") or (debian and debian[-1])
    return Path(initdb).resolve().parent if initdb else None


def redis_program(name="server"):
    """The path of Valkey's `server`, `benchmark` or `cli`, else of Redis's, else None."""
    return shutil.which(f"valkey-{name}") or shutil.which(f"redis-{name}")


@contextmanager
def running(command, is_ready, *, stop=signal.SIGTERM, seconds=120, **popen_options):
    """Start a command, yield its process once `is_ready()`, and stop it afterwards."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=subprocess.STDOUT, **popen_options
        )
        try:
            deadline = time.monotonic() + seconds
            while not is_ready():
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"{command} did not become ready:\n{log.read()}")
                time.sleep(0.02)
            yield process
        finally:
            process.send_signal(stop)
            try:
                process.wait(seconds)
            finally:
                process.kill()


@contextmanager
def running_postgres():
    """An empty PostgreSQL with its default durability, which trusts the user `postgres` on loopback."""
    programs = postgres_programs()
    if programs is None:
        raise FileNotFoundError("PostgreSQL is not installed. On Debian: apt-get install postgresql")
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        as_owner = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(folder, "postgres", "postgres")
            as_owner |= {"user": "postgres", "group": "postgres", "extra_groups": []}
        # --no-sync only spares initdb from flushing the empty catalogue; the server syncs every commit.
        layout = ["--no-sync", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C"]
        subprocess.run([programs / "initdb", *layout, folder], check=True, stdout=subprocess.PIPE, **as_owner)
        address = ["-h", HOST, "-p", str(port)]

        def is_ready():
            return subprocess.run([programs / "pg_isready", "-q", "-U", "postgres", *address]).returncode == 0

        command = [programs / "postgres", "-D", folder, "-k", "", *address]
        # SIGINT is the shutdown that does not wait for clients to leave.
        with running(command, is_ready, stop=signal.SIGINT, **as_owner) as process:
            yield Program(f"postgresql://postgres@{HOST}:{port}/postgres", port, process)


@contextmanager
def running_redis(*options):
    """An empty Valkey or Redis that saves nothing, unless `options` such as "--appendonly", "yes" say so."""
    server = redis_program()
    if server is None:
        raise FileNotFoundError(
            "Neither Valkey nor Redis is installed. On Debian: apt-get install redis-server"
        )
    port = free_port()

    def is_ready():
        try:
            with socket.create_connection((HOST, port), timeout=5) as connection:
                connection.sendall(b"PING\r\n")
                return connection.recv(16) == b"+PONG\r\n"
        except OSError:
            return False

    with tempfile.TemporaryDirectory(prefix="redis-") as folder:
        command = [server, "--bind", HOST, "--port", str(port), "--dir", folder, "--save", "", *options]
        with running(command, is_ready) as process:
            yield Program(f"redis://{HOST}:{port}", port, process)
