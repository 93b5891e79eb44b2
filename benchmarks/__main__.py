"""Run suites, and print a Markdown table as each ends."""

import argparse
import dataclasses
import importlib
import pkgutil
import signal
import sys
import time
import traceback

from benchmarks import suites
from benchmarks.run import Run, Settings
from benchmarks.tables import FailedRow, describe_machine, markdown

SUITES = [module.name for module in pkgutil.iter_modules(suites.__path__)]
DEFAULT_SUITES = ["core", "bare", "boards", "awards", "bulk", "digests", "leagues", "rush", "screens"]


def parse_arguments() -> tuple[list[str], Settings]:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    usage = f"any of {', '.join(SUITES)} (default: {' '.join(DEFAULT_SUITES)})"
    parser.add_argument("suites", nargs="*", metavar="SUITE", default=DEFAULT_SUITES, help=usage)
    for field in dataclasses.fields(Settings):
        parser.add_argument(
            f"--{field.name.replace('_', '-')}",
            type=field.type,
            default=field.default,
            help=f"{field.metadata['help']} (default: %(default)s)",
        )
    options = vars(parser.parse_args())
    names = options.pop("suites")
    for name in names:
        if name not in SUITES:
            parser.error(f"there is no suite {name!r}; choose from {', '.join(SUITES)}")
    return names, Settings(**options)


def run_suite(name: str, run: Run) -> bool:
    """Print the suite's table, as far as it got, and say whether all were measured."""
    suite = importlib.import_module(f"{suites.__name__}.{name}")
    started, rows, failure, succeeded = time.monotonic(), [], None, True
    try:
        for row in suite.measure(run):
            rows.append(row.cells())
            succeeded &= not isinstance(row, FailedRow)
            print(f"[{time.monotonic() - started:4.0f} s]", *rows[-1].values(), sep=" | ", file=sys.stderr)
    except Exception as error:
        traceback.print_exc()
        failure = error
    print(f"## {name}\n\n{suite.__doc__}\n\n{markdown(rows)}\n")
    if failure:
        print(f"**Failed after these rows:** {failure!r}\n")
    print(f"{run.settings.describe()} {describe_machine()}\n", flush=True)
    return succeeded and failure is None


def main() -> int:
    names, settings = parse_arguments()
    # Unwind on SIGTERM too, so that no server outlives the run.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Run(settings) as run:
        finished = [run_suite(name, run) for name in names]
    return 0 if all(finished) else 1


if __name__ == "__main__":
    sys.exit(main())
