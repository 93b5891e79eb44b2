import os
import subprocess
import sys
from pathlib import Path


def test_the_kernels_stay_within_their_arrays():
    """Compiled code checks no bounds, so the same tests are run again as plain Python, which does."""
    tests = Path(__file__).parent.parent
    files = [
        "index/test_ranking.py",
        "index/test_ids.py",
        "index/test_receipts.py",
        "index/test_saving.py",
        "ledger/test_packing.py",
        "features/test_entry_json.py",
        # These reach the parts of the fold that a new install interprets.
        *(f"model/test_simulation.py::test_every_answer_agrees_with_the_model[sqlite-{n}]" for n in (0, 2)),
    ]
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-x",
        "-p",
        "no:cacheprovider",
        "-W",
        "ignore::RuntimeWarning",
    ]
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    run = subprocess.run([*command, *files], cwd=tests, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-4000:]
