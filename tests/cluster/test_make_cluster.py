"""What `make cluster` runs."""

import os
import signal
import subprocess
import sys
from itertools import takewhile
from pathlib import Path

import psutil

from tests.databases import require
from tests.indexes import require_redis
from tests.programs import postgres_programs

ROOT = Path(__file__).parents[2]


def test_its_example_works_and_ctrl_c_leaves_nothing_running():
    require(postgres_programs(), "PostgreSQL")
    require_redis()
    command = [sys.executable, "-m", "scripts.cluster"]
    with subprocess.Popen(
        command, cwd=ROOT, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as script:
        try:
            lines = list(takewhile(lambda line: "Ctrl-C" not in line, script.stdout))
            started = psutil.Process(script.pid).children(recursive=True)
            example = "".join(line for line in lines if line.startswith("  "))
            shown = subprocess.check_output(["sh", "-ec", example], cwd=ROOT, text=True)
        finally:
            os.killpg(script.pid, signal.SIGINT)
    assert script.returncode == 0
    assert "arena · all time · 1 player" in shown
    assert len(started) >= 9 and not psutil.wait_procs(started, timeout=5)[1]
