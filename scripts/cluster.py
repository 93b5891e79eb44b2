"""Run PostgreSQL, a Cluster of three primaries with replicas, and two servers, until Ctrl-C."""

import os
import secrets
import signal
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from tests.programs import running_postgres, running_redis_cluster
from tests.servers import running_server

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def run() -> None:
    with ExitStack() as stack:
        print("Starting PostgreSQL, the Cluster and two servers ...", flush=True)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="laurels-cluster-")))
        ledger = stack.enter_context(running_postgres())
        index = stack.enter_context(running_redis_cluster(replicas=True))
        key = f"lk_{secrets.token_urlsafe(24)}"
        settings = {"LAURELS_LEDGER": ledger.url, "LAURELS_INDEX": index.url, "LAURELS_ADMIN_KEY": key}
        one, other = (stack.enter_context(running_server(folder / name, env=settings)) for name in "ab")
        laurels = os.path.relpath(Path(sys.executable).with_name("laurels"))
        lines = [
            f"ledger     {ledger.url}",
            f"primaries  {' '.join(each.url for each in index.primaries)}",
            f"replicas   {' '.join(each.url for each in index.replicas)}",
            f"servers    {one.url} {other.url}",
            "\nIn another terminal, write to one server and read from the other:\n",
            f"  export LAURELS_KEY={key}",
            f"  {laurels} board set arena --url {one.url}",
            f"  {laurels} submit arena ada 120 --url {one.url}",
            f"  {laurels} top arena --url {other.url}",
            "\nCtrl-C stops them all, and deletes their data.",
        ]
        print(*lines, sep="\n", flush=True)
        with suppress(KeyboardInterrupt):
            signal.pause()


def stop_once(*_: object) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def main() -> int | str:
    # The terminal would signal every program at once. In a session of their own, they stop in order.
    if child := os.fork():
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: os.kill(child, signal.SIGTERM))
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    os.setsid()
    signal.signal(signal.SIGTERM, stop_once)
    try:
        with suppress(KeyboardInterrupt):
            run()
    except FileNotFoundError as missing:
        return f"Error: {missing}"
    return 0


if __name__ == "__main__":
    sys.exit(main())
