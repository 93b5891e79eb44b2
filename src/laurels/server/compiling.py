"""Serving a new install while its kernels are still being compiled.

A child process compiles them into the cache, on another core. Until it has, the slowest to compile run as
plain Python. Any other is compiled when a request first needs it, which takes a few tenths of a second.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from laurels.api.scratch import scratch_folder
from laurels.api.subprocesses import spawn
from laurels.dispatch import Service, compiling_progress
from laurels.server.logs import log

_PROGRESS_SECONDS = 4


@contextmanager
def compiling_meanwhile(service: Service) -> Iterator[None]:
    """Compiles what a first submit and rank need, and then the rest while the block runs."""
    leaving = threading.Event()

    def follow() -> None:
        while child.poll() is None:
            done, parts = compiling_progress()
            log("compiling", done=done, at_most=parts)
            with suppress(subprocess.TimeoutExpired):
                child.wait(_PROGRESS_SECONDS)
        if not leaving.is_set():
            service.warm_up()  # If the child failed, or no cache can be written, this does the compiling.
            log("compiled")

    with spawn(compile_all) as child:
        service.warm_up(only_first=True)
        (follower := threading.Thread(target=follow, name="laurels-compiling")).start()
        try:
            yield
        finally:
            leaving.set()
            child.communicate()
            follower.join()


def compile_all() -> None:
    """The child's life. It ends early once its standard input is closed, as when the server is killed."""

    def end_with_the_server() -> None:
        os.read(sys.stdin.fileno(), 1)
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)

    with scratch_folder() as folder, closing(Service(folder / "data")) as service:
        tempfile.tempdir = str(folder)
        threading.Thread(target=end_with_the_server, daemon=True).start()
        service.warm_up()
