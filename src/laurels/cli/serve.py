"""The command that runs the server."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, Token
from cyclopts.validators import Number

from laurels.cli.place import DEFAULT_FOLDER
from laurels.cli.terminal import mention_compiling

DEFAULT_PORT = 8750


def _port(_: type, tokens: Sequence[Token]) -> int:
    # Kubernetes sets LAURELS_PORT=tcp://10.0.0.1:80 in every pod, once there is a Service called `laurels`.
    # That is where the Service listens, and says nothing about where this server should.
    (token,) = tokens
    if token.source == "env" and token.value.startswith(("tcp://", "udp://", "sctp://")):
        return DEFAULT_PORT
    if not (token.value.strip().isdecimal() and 1 <= int(token.value) <= 65535):
        raise ValueError("A port is a number from 1 to 65535.")
    return int(token.value)


def serve(
    *,
    data: Annotated[Path, Parameter(env_var="LAURELS_DATA", metavar="DIR")] = DEFAULT_FOLDER,
    host: Annotated[str, Parameter(env_var="LAURELS_HOST")] = "127.0.0.1",
    port: Annotated[int, Parameter(env_var="LAURELS_PORT", converter=_port)] = DEFAULT_PORT,
    admin_key: Annotated[str | None, Parameter(env_var="LAURELS_ADMIN_KEY")] = None,
    ledger: Annotated[str | None, Parameter(env_var="LAURELS_LEDGER", metavar="URL")] = None,
    index: Annotated[str | None, Parameter(env_var="LAURELS_INDEX", metavar="URL")] = None,
    workers: Annotated[int, Parameter(env_var="LAURELS_WORKERS", validator=Number(gte=1, lte=256))] = 1,
    demo: Annotated[bool, Parameter(env_var="LAURELS_DEMO")] = False,
    demo_players: Annotated[
        int, Parameter(env_var="LAURELS_DEMO_PLAYERS", validator=Number(gte=1))
    ] = 1_000_000,
) -> None:
    """Serve a data folder over HTTP, until stopped.

    Parameters
    ----------
    data
        The data folder. It is made if need be.
    host
        The address to listen on; 0.0.0.0 lets other machines in.
    port
        The port to listen on.
    admin_key
        The first admin key. Without one, a key is made and kept in the folder's admin.key.
    ledger
        A postgresql:// address that other servers may share. The folder is then only a cache.
    index
        A redis:// address of Valkey or Redis, or of any node of a Cluster, to keep the rankings in.
    workers
        Processes on the port, each with its own copy of the index. More than one needs --ledger.
    demo
        Serve a board of generated players, with matches streaming in.
    demo_players
        How many players the demo has.
    """
    from laurels.server import serve as run

    mention_compiling(with_count=True)
    run(
        data,
        host=host,
        port=port,
        admin_key=admin_key,
        demo=demo,
        demo_players=demo_players,
        ledger=ledger,
        index=index,
        workers=workers,
    )
