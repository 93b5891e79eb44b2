"""Run many seeds of the simulation on every core, with the kernels' bounds checks on."""

import argparse
import gc
import logging
import multiprocessing
import os
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from tests.model.bounds import checking_bounds

_PROGRESS_SECONDS = 10
# The first seeds also wait for the kernels to compile.
_SECONDS_A_SEED = 180
KINDS = {
    "core": "tests.model.simulation:Simulation",
    "events": "tests.model.events:EventSimulation",
    "leagues": "tests.model.leagues:LeagueSimulation",
    "awards": "tests.model.awards:AwardSimulation",
    "league-awards": "tests.model.awards:LeagueAwardSimulation",
}
# Their number shares no factor with ten, so that each kind gets seeds that keep the real sizes.
_TURNS = [*KINDS, "core", "events"]
# The faults are injected, so a real disk would only cost time.
_MEMORY = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None


def seed_range(text):
    first, _, stop = text.partition(":")
    seeds = range(int(first), int(stop or int(first) + 1))
    if not seeds:
        raise ValueError(text)
    return seeds


def kind_of(seed, chosen):
    return chosen or _TURNS[seed % len(_TURNS)]


def _time_out(*_):
    raise TimeoutError(f"The seed took over {_SECONDS_A_SEED} seconds, so it may have deadlocked.")


def run_seed(seed, kind=None):
    """The faults that struck it, and the account of its failure if it failed."""
    # Imported in the workers alone, which start with the bounds checks on.
    from tests.deployment import Deployment
    from tests.model.simulation import simulate

    logging.disable()  # The engine rightly warns of each fault.
    gc.collect()
    gc.freeze()  # Numba's objects are many, and live on.
    gc.set_threshold(20_000)
    signal.signal(signal.SIGALRM, _time_out)
    signal.alarm(_SECONDS_A_SEED)
    with tempfile.TemporaryDirectory(prefix="laurels-soak-", dir=_MEMORY) as folder:
        deploy = partial(Deployment, Path(folder) / "data")
        try:
            return simulate(deploy, seed, resolve_name(KINDS[kind_of(seed, kind)])).total(), None
        except Exception:
            return 0, traceback.format_exc()
        finally:
            signal.alarm(0)


def soak(seeds, jobs, kind):
    os.environ.update(checking_bounds())
    counts, failed, began, shown = Counter(), [], time.monotonic(), 0
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
        try:
            results = pool.map(partial(run_seed, kind=kind), seeds)
            for seed, (faults, failure) in zip(seeds, results, strict=True):
                counts.update(seeds=1, faults=faults)
                if failure:
                    failed.append(seed)
                    replay = f"make soak SEEDS={seed} KIND={kind_of(seed, kind)}"
                    print(f"{failure}Seed {seed} failed. Replay it with: {replay}\n", flush=True)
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
    parser.add_argument("--kind", choices=KINDS, help="one simulation; by default they take turns")
    arguments = parser.parse_args()
    if failed := soak(arguments.seeds, arguments.jobs, arguments.kind):
        sys.exit(f"Failed seeds: {' '.join(map(str, failed))}")


if __name__ == "__main__":
    main()
