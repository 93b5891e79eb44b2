"""A temporary folder that survives the exit of a forked child."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """`TemporaryDirectory` is also removed when a forked child exits, though the parent still uses it."""
    folder = tempfile.mkdtemp(".partial", "laurels-", parent)
    try:
        yield Path(folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
