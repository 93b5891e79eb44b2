"""Keeping secrets out of the process list, which every user of a machine can read."""

import os
import sys

_VARIABLES = {"--ledger": "LAURELS_LEDGER", "--index": "LAURELS_INDEX", "--admin-key": "LAURELS_ADMIN_KEY"}


def hide_secrets() -> None:
    """If this process was given any as arguments, start it again with those in its environment instead."""
    start, kept, variables = len(sys.orig_argv) - len(sys.argv) + 1, [], {}
    tokens = iter(sys.argv[1:])
    for token in tokens:
        flag, _, value = token.partition("=")
        if flag in _VARIABLES:
            variables[_VARIABLES[flag]] = value or next(tokens, "")
        else:
            kept.append(token)
    # A flag that lacks its value is left for the parser to report.
    if variables and all(value[:1] not in "-" for value in variables.values()) and os.name == "posix":
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:start], *kept], os.environ | variables)
