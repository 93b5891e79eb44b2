"""Messages, prompts and progress bars for the person at the terminal."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, BinaryIO

from cyclopts import Parameter

from laurels.api.errors import Error
from laurels.api.transfer import Progress

Yes = Annotated[bool, Parameter(alias="-y", help="Do not ask first.", show_default=False)]

# Controls, line separators and direction overrides, any of which could redraw or reorder the screen.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` with the characters that a terminal would act on escaped, as in JSON."""
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def say(message: str) -> None:
    print(printable(message))


def note(message: str) -> None:
    """Print to standard error, since it is not part of the result."""
    print(printable(message), file=sys.stderr)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def piped_input() -> BinaryIO:
    if sys.stdin.isatty():
        raise Error("invalid", "This reads standard input, but nothing is piped in.")
    return sys.stdin.buffer


def confirm(action: str, yes: bool, *, final: bool = True) -> None:
    """Return only if the user agrees to `action`. A `final` one cannot be undone."""
    action += ", which cannot be undone" if final else ""
    if yes:
        return
    if not sys.stdin.isatty():
        raise Error("invalid", f"This would {action}. Add --yes to go ahead.")
    print(printable(f"This will {action}. Go ahead? [y/N] "), end="", file=sys.stderr)
    sys.stderr.flush()
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise Error("invalid", "Not confirmed, so nothing was changed.")


def mention_compiling(*, with_count: bool = False) -> None:
    """Explain the wait the first time that Numba compiles. `with_count` shows progress on the next line."""
    if not sys.stderr.isatty():
        return
    from numba.core import event

    class Mention(event.Listener):
        started = 0

        def on_start(self, _: object) -> None:
            if not self.started:
                note("Compiling for this machine. Each part is compiled only once.")
            self.started += 1
            if with_count:  # The next line of output is longer, and so covers it.
                print(counted(self.started, "function"), end="\r", file=sys.stderr, flush=True)

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Mention())


@contextmanager
def progress_bar(first_stage: str, *, wanted: bool = True) -> Iterator[Progress]:
    """A bar on standard error, if that is a terminal. It pulses until it is told a total."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda stage, done, total: None
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        tasks = {first_stage: bar.add_task(first_stage, total=None)}

        def report(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                bar.remove_task(tasks.popitem()[1])
                tasks[stage] = bar.add_task(printable(stage.capitalize()), total=None)
            bar.update(tasks[stage], completed=done, total=total or None)

        yield report
