"""Bad input and bad luck get one message and a status, never a traceback."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from laurels.client.local import LocalTransport


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("tpo arena", 2, "top"),
        ("top", 2, "BOARD"),
        ("--data x top arena", 2, "after the command"),
        ("top arena --limit many", 2, "many"),
        ("top arena --format xml", 2, "xml"),
        ("submit arena ada lots", 2, "lots"),
        ("serve --port 99999", 2, "65535"),
        ("top arena --limit 0", 1, "`limit` must be a whole number from 1 to 1,000, not 0."),
        ("top arena --window weekly", 1, "weekly"),
        ("top nowhere", 1, "nowhere"),
        ("top Arena", 1, "laurels board list"),
        ("board set arena --windows all daily", 2, "commas"),
        ("submit arena ada NaN", 1, "finite"),
        ("submit arena ada 1 --meta {", 1, "--meta"),
        ("submit arena ada 1 --attr country", 1, "NAME=VALUE"),
        ("submit arena \udcff 1", 1, "player"),
        ("board set arena --day-start 4am", 1, "a time such as 04:00"),
        ("digest set nightly --board arena --at 10pm", 1, "a time such as 22:00"),
        ("board set arena --tiers gold", 1, "--tiers"),
        ("board set arena --tiers [1]", 1, "--tiers"),
        ("board set arena --seasons name=S1", 1, "start"),
        ("board set arena --unset colour", 1, "colour"),
        ("import arena missing.csv", 1, "missing.csv"),
        ("import arena .", 1, "directory"),
        ("export arena --output no/such/top.csv", 1, "no/such/top.csv"),
        ("player token ada", 1, "laurels serve"),
        ("top arena --data x --url http://x", 1, "one of them"),
        ("top arena --url nonsense", 1, "http://"),
    ],
)
def test_bad_input_gets_one_line_that_names_the_cause(cli, line, status, words):
    cli("board set arena")
    outcome = cli(line, status=status)
    assert (outcome.out, outcome.err.count("\n")) == ("", 1)
    assert words in outcome.err


def test_a_folder_that_is_a_file_is_named(cli):
    Path("taken").touch()
    assert "taken" in cli("board set arena --data taken", status=1).err


def test_ctrl_c_lets_go_of_the_folder(cli, monkeypatch):
    def interrupt(self, request):
        raise KeyboardInterrupt

    cli("board set arena")
    with monkeypatch.context() as patch:
        patch.setattr(LocalTransport, "call", interrupt)
        assert cli("top arena", status=130).err == "Error: Interrupted.\n"
    cli("top arena")


@pytest.mark.parametrize("line", ["top arena", "top arena -f json", "export arena", "--help"])
def test_a_closed_pipe_ends_a_command_quietly(served, line):
    served("board set arena")
    served("submit arena ada 1")
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        [sys.executable, "-m", "laurels", *line.split()], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (result.returncode != 0, result.stderr) == (True, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_one_message(served):
    served("board set arena")
    with open("/dev/full", "wb") as full:
        command = [sys.executable, "-m", "laurels", "export", "arena"]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr) == (1, "Error: No space left on device.\n")
