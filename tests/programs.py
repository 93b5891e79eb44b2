"""Private PostgreSQL and Valkey or Redis servers, for tests and benchmarks to start and stop."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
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
    with tempfile.TemporaryFile("a+", errors="replace") as log:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=subprocess.STDOUT, **popen_options
        )
        try:
            deadline = time.monotonic() + seconds
            while not is_ready():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError("A program did not become ready.")
                time.sleep(0.02)
            yield process
        except Exception as error:
            log.seek(0)
            error.add_note(f"The last output of {' '.join(map(str, command))}:\n{log.read()[-4000:]}")
            raise
        finally:
            process.send_signal(stop)
            try:
                process.wait(seconds)
            finally:
                process.kill()


class Postgres:
    """A PostgreSQL's folder and port, on which a server can be started more than once."""

    def __init__(self, programs, folder):
        self.folder, self.port = Path(folder), free_port()
        self.url = f"postgresql://postgres@{HOST}:{self.port}/postgres"
        self._programs = programs
        self._as_owner = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(folder, "postgres", "postgres")
            self._as_owner |= {"user": "postgres", "group": "postgres", "extra_groups": []}

    def run(self, program, *arguments):
        command = [self._programs / program, *arguments]
        subprocess.run(command, check=True, stdout=subprocess.PIPE, **self._as_owner)

    @contextmanager
    def serving(self, stop=signal.SIGINT):
        """SIGINT is the shutdown that does not wait for clients to leave. SIGQUIT also saves nothing."""
        address = ["-h", HOST, "-p", str(self.port)]

        def is_ready():
            command = [self._programs / "pg_isready", "-q", "-U", "postgres", *address]
            return subprocess.run(command).returncode == 0

        command = [self._programs / "postgres", "-D", self.folder, "-k", "", *address]
        with running(command, is_ready, stop=stop, **self._as_owner) as process:
            yield Program(self.url, self.port, process)


@contextmanager
def new_postgres(*initdb_options, standby_of=None):
    """Not yet started. It has the default durability, and trusts the user `postgres` on loopback."""
    programs = postgres_programs()
    if programs is None:
        raise FileNotFoundError("PostgreSQL is not installed. On Debian: apt-get install postgresql")
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        postgres = Postgres(programs, folder)
        # --no-sync only spares these from flushing the first files; the server syncs every commit.
        if standby_of:
            copy = ["--no-sync", "--checkpoint=fast", "--write-recovery-conf", f"--dbname={standby_of.url}"]
            postgres.run("pg_basebackup", *copy, "-D", folder)
        else:
            layout = ["--no-sync", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C"]
            postgres.run("initdb", *layout, *initdb_options, folder)
        yield postgres


@contextmanager
def running_postgres():
    """An empty PostgreSQL."""
    with new_postgres() as postgres, postgres.serving() as program:
        yield program


def pgbouncer_program():
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


@contextmanager
def running_pgbouncer(postgres, pool_size):
    """In transaction mode, before every database of `postgres`. Each transaction gets the next connection."""
    port = free_port()

    def is_ready():
        with socket.socket() as probe:
            return probe.connect_ex((HOST, port)) == 0

    with tempfile.TemporaryDirectory(prefix="pgbouncer-") as folder:
        os.chmod(folder, 0o755)
        (settings := Path(folder, "pgbouncer.ini")).write_text(
            f"[databases]\n* = host={HOST} port={postgres.port} user=postgres\n"
            f"[pgbouncer]\nlisten_addr = {HOST}\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            f"pool_mode = transaction\ndefault_pool_size = {pool_size}\nserver_round_robin = 1\n"
        )
        as_owner = ["-u", "postgres"] if os.geteuid() == 0 else []  # It refuses to run as root.
        with running([pgbouncer_program(), *as_owner, settings], is_ready) as process:
            yield Program(f"postgresql://postgres@{HOST}:{port}/postgres", port, process)


@contextmanager
def running_redis(*options, port=None):
    """An empty Valkey or Redis that saves nothing, unless `options` such as "--appendonly", "yes" say so."""
    server = redis_program()
    if server is None:
        raise FileNotFoundError(
            "Neither Valkey nor Redis is installed. On Debian: apt-get install redis-server"
        )
    port = port or free_port()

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


def ask_redis(program, *command):
    """The reply to one command, as the server's own command line prints it."""
    line = [redis_program("cli"), "-h", HOST, "-p", str(program.port), *map(str, command)]
    return subprocess.run(line, check=True, capture_output=True, text=True, timeout=30).stdout.strip()


def wait_until(is_true, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not is_true():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} seconds for {what}.")
        time.sleep(0.05)


@dataclass(frozen=True)
class Cluster:
    """As it was started: `replicas[n]` follows `primaries[n]`."""

    url: str
    primaries: list[Program]
    replicas: list[Program]


@contextmanager
def running_redis_cluster(shards=3, *, replicas=False, node_timeout_seconds=5):
    """An empty Cluster, with the slots shared evenly. A replica takes over after the node timeout."""
    options = ["--cluster-enabled", "yes", "--cluster-node-timeout", str(int(node_timeout_seconds * 1000))]
    # A replica that has seen no traffic yet is not listed, so primaries ping theirs at once.
    options += ["--repl-diskless-sync-delay", "0", "--repl-ping-replica-period", "1"]
    with ExitStack() as stack:
        nodes = []
        for number in range(shards * (2 if replicas else 1)):
            bus_port = free_port()
            nodes.append(
                node := stack.enter_context(running_redis(*options, "--cluster-port", str(bus_port)))
            )
            ask_redis(node, "CLUSTER", "SET-CONFIG-EPOCH", number + 1)
            if number < shards:
                slots = 16384 * number // shards, 16384 * (number + 1) // shards - 1
                ask_redis(node, "CLUSTER", "ADDSLOTSRANGE", *slots)
            for earlier in nodes[:-1]:
                ask_redis(earlier, "CLUSTER", "MEET", HOST, node.port, bus_port)
        for primary, replica in zip(nodes, nodes[shards:], strict=False):
            follow = replica, "CLUSTER", "REPLICATE", ask_redis(primary, "CLUSTER", "MYID")
            wait_until(lambda follow=follow: ask_redis(*follow) == "OK", "a replica to meet its primary")

        def is_whole(node):
            listed = ask_redis(node, "CLUSTER", "SLOTS").split()
            knows_all = all(str(each.port) in listed for each in nodes)
            return knows_all and "cluster_state:ok" in ask_redis(node, "CLUSTER", "INFO")

        wait_until(lambda: all(map(is_whole, nodes)), "the Cluster to form")
        yield Cluster(nodes[0].url, nodes[:shards], nodes[shards:])
