"""The command that adds senders beside a server."""

import signal
import threading
from contextlib import closing
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from laurels.api.data_files import LEDGER_FILE
from laurels.api.errors import Error
from laurels.cli.place import DEFAULT_FOLDER
from laurels.cli.terminal import counted


def worker(
    *,
    data: Annotated[Path, Parameter(env_var="LAURELS_DATA", metavar="DIR")] = DEFAULT_FOLDER,
    ledger: Annotated[str | None, Parameter(env_var="LAURELS_LEDGER", metavar="URL")] = None,
    senders: Annotated[
        int, Parameter(env_var="LAURELS_SENDERS", metavar="N", validator=Number(gte=1, lte=256))
    ] = 4,
) -> None:
    """Help a server to send its digests and webhooks, until stopped.

    Args:
        data: The server's data folder, on this machine.
        ledger: The servers' PostgreSQL ledger, to help from another machine.
        senders: Threads that send. A receiver that is slow to answer needs more.
    """
    if ledger is None and not (data / LEDGER_FILE).exists():
        raise Error(
            "not_found", f"There is no Laurels data in {data}. Say where it is with --data or --ledger."
        )
    from laurels.dispatch import Service

    stopping = threading.Event()
    with closing(Service(data, ledger=ledger, follower=True)) as service:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stopping.set())
        service.senders.start(schedule=False, senders=senders)
        print(f"Laurels is sending with {counted(senders, 'sender')}.", flush=True)
        stopping.wait()
