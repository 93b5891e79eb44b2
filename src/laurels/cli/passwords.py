"""Keeping passwords and keys out of the process list, which every user of a machine can read."""

import json
import os
import re
import sys

_VARIABLE = "LAURELS_HIDDEN_ARGUMENTS"
_FLAGS = ("--admin-key", "--key", "--secret", "--channel")
_SECRET = re.compile(rf"(://[^:/]*:).+(?=@)|([?&]password=)[^&]+|^((?:{'|'.join(_FLAGS)})=).+", re.DOTALL)


def own_arguments() -> list[str]:
    """The command's arguments. If one holds a secret, this re-executes the process with it masked.

    The new process reads the real arguments from its environment.
    """
    shown = sys.argv[1:]
    if hidden := os.environ.pop(_VARIABLE, None):
        return list(json.loads(hidden))
    masked = [
        "***" if before in _FLAGS else _SECRET.sub(r"\1\2\3***", token)
        for before, token in zip(["", *shown], shown, strict=False)
    ]
    if masked != shown and os.name == "posix":
        command = [sys.executable, *sys.orig_argv[1 : -len(shown)], *masked]
        os.execve(sys.executable, command, os.environ | {_VARIABLE: json.dumps(shown)})
    return shown
