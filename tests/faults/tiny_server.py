"""The command line with tiny sizes, so that a few reports bring on snapshots, merges and evictions."""

import os
import sys
import tempfile

from laurels.cli import main
from laurels.index import tuning
from laurels.store.upkeep import housekeeper

BUSY = {
    "RECEIPT_TAIL": 256,
    "RUNS_MERGED": 3,
    "SAVED_REPORTS": 20,
    "SNAPSHOT_REPORTS": 100,
    "CACHED_RANKINGS": 2,
    "HOUSEKEEPING_SECONDS": 0.02,
}
PROGRAM = (sys.executable, __file__)


def keep_busy():
    for name, value in BUSY.items():
        assert hasattr(tuning, name), name
        setattr(tuning, name, value)
    assert housekeeper._ROUNDS_BETWEEN_SNAPSHOTS
    housekeeper._ROUNDS_BETWEEN_SNAPSHOTS = 1


if __name__ == "__main__":
    keep_busy()
    tempfile.tempdir = os.environ.get("TMPDIR")  # Even if it is full, when Python would choose another.
    sys.exit(main(sys.argv[1:]))
