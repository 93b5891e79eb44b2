"""The command line, whose every failure is one message and an exit status."""

import os
import sys
from collections.abc import Sequence

from cyclopts import CycloptsError, UnusedCliTokensError

from laurels.api.errors import Error
from laurels.api.questions import as_flag, detail_of
from laurels.cli.app import app
from laurels.cli.passwords import own_arguments
from laurels.cli.terminal import note

REFUSED = 1
MISUSED = 2
# What a shell reports for a program ended by SIGINT or SIGPIPE.
INTERRUPTED = 130
PIPE_CLOSED = 141

# Remedies that are spelled differently here than over HTTP.
HINTS = {
    "board_not_found": "`laurels board list` shows the boards, and `laurels board set` makes one.",
    "rewrite_required": "Here, that is --rewrite on `laurels board set`.",
    "unauthorized": "Here, the key goes in --key or LAURELS_KEY.",
}


def main(arguments: Sequence[str] | None = None) -> int:
    tokens = own_arguments() if arguments is None else list(arguments)
    try:
        app(tokens)
        # A closed pipe or a full disk must show here, not as the interpreter exits.
        sys.stdout.flush()
    except CycloptsError as error:
        command = " ".join(["laurels", *app.parse_commands(tokens)[0]])
        return _fail(MISUSED, f"{_misuse(error, tokens)} See `{command} --help`.")
    except Error as error:
        return _fail(REFUSED, f"{detail_of(error, as_flag)} {HINTS.get(error.code, '')}")
    except KeyboardInterrupt as interrupt:
        return _fail(INTERRUPTED, " ".join(["Interrupted.", *getattr(interrupt, "__notes__", [])]))
    except BrokenPipeError:
        _drop_output()
        return PIPE_CLOSED
    except OSError as error:
        _drop_output()
        cause = error.strerror or error
        return _fail(REFUSED, f"{error.filename}: {cause}." if error.filename else f"{cause}.")
    except UnicodeError as error:
        return _fail(REFUSED, f"{error}. Use UTF-8, for instance by setting PYTHONUTF8=1.")
    return 0


def _fail(status: int, message: str) -> int:
    note(f"Error: {message}".rstrip())
    return status


def _misuse(error: CycloptsError, tokens: list[str]) -> str:
    if tokens[0].startswith("--"):
        return "Options go after the command."
    if isinstance(error, UnusedCliTokensError) and error.unused_tokens:
        return (
            f"{error.unused_tokens[0]!r} is one argument too many. "
            "It may need a flag; lists take commas, and text with spaces needs quotes."
        )
    return str(error)


def _drop_output() -> None:
    """Discard what standard output cannot take, which Python would try again as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
