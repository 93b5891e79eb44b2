"""Running the command line in this process, on a folder or through the server that holds one."""

import io
import json
import os
import shlex
import sys
from dataclasses import dataclass

import pytest

from laurels.cli import main
from tests.client.conftest import remote, server

__all__ = ["remote", "server"]


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)

    def rows(self):
        """Each line's words."""
        return [line.split() for line in self.out.splitlines()]


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs a line, in an empty directory. It must end with `status`; `typed` is what a person answers."""
    monkeypatch.chdir(tmp_path)
    # Other tests import it. The real command never does, and Cyclopts parses numbers with it if it is there.
    monkeypatch.delitem(sys.modules, "pydantic", raising=False)
    for name in [name for name in os.environ if name.startswith(("LAURELS_", "FORCE_COLOR"))]:
        monkeypatch.delenv(name)

    def run(line, *arguments, status=0, piped=b"", typed=None):
        stdin = io.TextIOWrapper(io.BytesIO(piped if typed is None else typed.encode()))
        stdin.isatty = lambda: typed is not None
        monkeypatch.setattr(sys, "stdin", stdin)
        outcome = Outcome(main([*shlex.split(line), *map(str, arguments)]), *capsys.readouterr())
        assert outcome.status == status, outcome
        return outcome

    return run


@pytest.fixture
def served(cli, server, remote, monkeypatch):
    monkeypatch.setenv("LAURELS_DATA", str(server.folder))
    return cli


@pytest.fixture(params=["cli", "served"])
def anywhere(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def arena(anywhere):
    anywhere("board set arena --windows all,daily --segments country")
    rows = b"player,score,name,country\nada,120,Ada,GB\nbo,90,Bo,FR\ncy,-5,Cy,FR\n"
    anywhere("import arena - --attr country", piped=rows)
    return anywhere
