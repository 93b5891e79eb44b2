"""Starting one of our own functions in a new interpreter. Never a fork, which would inherit held locks."""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence


def spawn(main: Callable[[], None], pass_fds: Sequence[int] = ()) -> subprocess.Popen[bytes]:
    """Runs `main` in a new process, whose standard input and output are pipes.

    Ctrl-C reaches only the caller, which ends the process.
    """
    # -P keeps files in the working directory from being imported in the place of ours.
    command = [sys.executable, "-P", "-c", f"from {main.__module__} import {main.__name__} as main; main()"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    return subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=environment,
        pass_fds=pass_fds,
        start_new_session=True,
    )
