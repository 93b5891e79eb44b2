"""A server whose clock a benchmark can set: `python -m benchmarks.shifted FOLDER PORT CLOCK_FILE`."""

import mmap
import os
import sys
import time
from datetime import UTC, datetime
from pathlib import Path


class ShiftedClock:
    """Runs at the real speed. Its shift is in a mapped file, so that every process sees a change at once."""

    def __init__(self, file: Path) -> None:
        self.file = file
        with file.open("a+b") as opened:
            opened.truncate(8)
            self._shift_seconds = memoryview(mmap.mmap(opened.fileno(), 8)).cast("d")

    @classmethod
    def starting(cls, moment: datetime, folder: Path) -> "ShiftedClock":
        clock = cls(folder / "clock")
        clock.set(moment)
        return clock

    def set(self, moment: datetime) -> None:
        self._shift_seconds[0] = moment.timestamp() - time.time()

    def __call__(self) -> datetime:
        return datetime.fromtimestamp(time.time() + self._shift_seconds[0], UTC)


if __name__ == "__main__":
    from laurels.server import serve

    folder, port, file = sys.argv[1:]
    serve(
        Path(folder),
        port=int(port),
        admin_key=os.environ["LAURELS_ADMIN_KEY"],
        clock=ShiftedClock(Path(file)),
    )
