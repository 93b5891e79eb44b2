"""Which folder or server a command uses."""

import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

import laurels
from laurels.cli.app import app


@pytest.mark.parametrize(
    "line", ["top arena", "board list", "export arena --data .", "submit arena ada 1", "import arena no.csv"]
)
def test_only_a_command_with_something_to_store_makes_a_folder(cli, line):
    cli(line, status=1)
    assert list(Path().iterdir()) == []


def test_a_flag_wins_over_any_variable(cli, server, remote, monkeypatch):
    remote.set_board("there")
    monkeypatch.setenv("LAURELS_DATA", "named")
    cli("board set here")
    monkeypatch.setenv("LAURELS_URL", server.url)
    assert "LAURELS_KEY" in cli("board show there", status=1).err
    monkeypatch.setenv("LAURELS_KEY", server.key)
    cli("board show there")
    cli("board show here --data named")
    cli("board show there --key wrong", status=1)


def test_the_file_of_a_killed_server_is_not_trusted(cli, server, remote):
    cli("board set here")
    Path("laurels-data/server.json").write_text(json.dumps({"url": server.url, "key": server.key}))
    cli("board show here")


def test_a_folder_held_by_a_program_is_refused(cli):
    with laurels.open("laurels-data"):
        assert "serve" in cli("board list", status=1).err


PROGRAM = """
import sys
from laurels.cli.app import app
from laurels.cli import main
assert main(["top", "arena"]) == main(["--help"]) == 0
print(*sorted({"numpy", "numba", "polars", "httpx"} & set(sys.modules)), file=sys.stderr)
"""


def test_a_command_through_a_server_imports_no_heavy_library(served):
    served("board set arena")
    assert subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True).stderr == "\n"


@pytest.mark.parametrize("on_a_terminal", [True, False])
def test_a_person_is_told_once_that_they_wait_for_the_compiler(cli, capsys, monkeypatch, on_a_terminal):
    import numba

    monkeypatch.setattr(numba.core.event, "_registered", defaultdict(list))
    monkeypatch.setattr("sys.stderr.isatty", lambda: on_a_terminal)
    said = cli("board set arena").err
    for number in (1, 1.5):
        numba.njit(lambda value: value)(number)
    assert (said + capsys.readouterr().err).count("Compiling") == on_a_terminal


def test_the_variables_of_a_kubernetes_service_called_laurels_change_nothing(monkeypatch):
    def arguments():
        return app.parse_args(["serve"])[1].arguments

    address = "tcp://10.96.0.7:80"
    port = {"": address, "_PROTO": "tcp", "_PORT": "80", "_ADDR": "10.96.0.7"}
    service = {"SERVICE_HOST": "10.96.0.7", "SERVICE_PORT": "80", "SERVICE_PORT_HTTP": "80", "PORT": address}
    for name, value in (service | {f"PORT_80_TCP{end}": value for end, value in port.items()}).items():
        for prefix in ("LAURELS", "LAURELS_LEDGER", "LAURELS_INDEX", "LAURELS_DEMO"):
            monkeypatch.setenv(f"{prefix}_{name}", value)
    assert arguments() == {"port": 8750}
    monkeypatch.setenv("LAURELS_PORT", "9000")
    assert arguments() == {"port": 9000}
