"""Run many seeds of the simulation on every core, with the kernels' bounds checks on."""

import argparse
import logging
import multiprocessing
import os
import sys
import tempfile
import time
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from pathlib import Path

from tests.model.bounds import checking_bounds

_PROGRESS_SECONDS = 10


def seed_range(text):
    first, _, stop = text.partition(":")
    seeds = range(int(first), int(stop or int(first) + 1))
    if not seeds:
        raise ValueError(text)
    return seeds


def run_seed(seed):
    """The faults that struck it, and the account of its failure if it failed."""
    # Imported in the workers alone, which start with the bounds checks on.
    from tests.deployment import Deployment
    from tests.model.simulation import simulate

    logging.disable()  # The engine rightly warns of each fault.
    with tempfile.TemporaryDirectory(prefix="laurels-soak-") as folder:
        try:
            return simulate(lambda clock: Deployment(Path(folder) / "data", clock), seed).total(), None
        except Exception:
            return 0, traceback.format_exc()


def soak(seeds, jobs):
    os.environ.update(checking_bounds())
    counts, failed, began, shown = Counter(), [], time.monotonic(), 0
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
        try:
            for seed, (faults, failure) in zip(seeds, pool.map(run_seed, seeds), strict=True):
                counts.update(seeds=1, faults=faults)
                if failure:
                    failed.append(seed)
                    print(
                        f"{failure}Seed {seed} failed. Replay it with: make soak SEEDS={seed}\n", flush=True
                    )
                seconds = time.monotonic() - began
                if seconds - shown >= _PROGRESS_SECONDS or seed == seeds[-1]:
                    rate, shown = counts["seeds"] / seconds, seconds
                    print(
                        f"{counts['seeds']:,} of {len(seeds):,} seeds, {counts['faults']:,} faults injected, "
                        f"{len(failed)} failed; {rate:.1f} seeds a second, "
                        f"{timedelta(seconds=round((len(seeds) - counts['seeds']) / rate))} to go",
                        flush=True,
                    )
        finally:
            pool.shutdown(cancel_futures=True)
    return failed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=seed_range, help="one seed, or FIRST:STOP")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes; by default one a core")
    arguments = parser.parse_args()
    if failed := soak(arguments.seeds, arguments.jobs):
        sys.exit(f"Failed seeds: {' '.join(map(str, failed))}")


if __name__ == "__main__":
    main()
