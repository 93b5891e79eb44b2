"""One run of the benchmarks: its settings, its scratch space and what its suites share."""

import dataclasses
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any, TypeVar

Shared = TypeVar("Shared")


def setting(default: Any, meaning: str) -> Any:
    return dataclasses.field(default=default, metadata={"help": meaning})


@dataclasses.dataclass(frozen=True)
class Settings:
    """Each field is a command-line option. The defaults are the sizes that the targets are set for."""

    players: int = setting(1_000_000, "players on the boards that are timed")
    large: int = setting(10_000_000, "players for memory, midnight and data frames")
    full: int = setting(100_000_000, "players in the full suite")
    seconds: int = setting(5, "length of each timing")
    warm_up: int = setting(1, "seconds of untimed load before each timing")
    connections: int = setting(64, "connections from wrk, for single requests")
    steady_seconds: int = setting(600, "length of the full suite's run at a fixed arrival rate")
    steady_rate: int = setting(6250, "requests a second in that run, two in five of them submits")
    full_format: str = setting("parquet", "what the full suite imports: parquet or csv")
    full_part: str = setting("all", "of the full suite: all, import (with throughput), prepare or steady")
    full_folder: str = setting("", "where the part `prepare` leaves its import, for `steady` to copy")
    endurance_seconds: int = setting(3600, "length of the endurance suite")
    shapes: str = setting("all", "mixes for the shapes suite, such as plain,uuid-ids+ten-years")
    shapes_seconds: int = setting(480, "after which the shapes suite begins no job on a whole board")

    def describe(self) -> str:
        changed = [
            f"--{field.name.replace('_', '-')} {getattr(self, field.name)}"
            for field in dataclasses.fields(self)
            if getattr(self, field.name) != field.default
        ]
        return (
            f"Run with `{' '.join(changed)}`; targets are set for the defaults." if changed else "Defaults."
        )


class Run(ExitStack):
    """Scratch files go under TMPDIR, which must be a real disk for durable writes to mean anything."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self._scratch = self.enter_context(tempfile.TemporaryDirectory(prefix="laurels-bench-"))
        self._shared: dict[Callable[..., Any], Any] = {}

    def folder(self) -> Path:
        """A new empty folder, removed when the run ends."""
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def shared(self, make: Callable[["Run"], AbstractContextManager[Shared]]) -> Shared:
        """Enter `make(run)` when a suite first asks for it, and keep it until the run ends."""
        if make not in self._shared:
            self._shared[make] = self.enter_context(make(self))
        return self._shared[make]
