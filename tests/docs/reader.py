"""A reader who follows a page from top to bottom, and compares what happens with what it shows.

| Fence | The reader |
| --- | --- |
| console | types each `$ command`. It must succeed, unless the page shows `Error:` under it |
| python | runs it. A `text` block that comes next is its output |
| any, marked `file=NAME` | saves it under that name |
| any, marked `untested` | passes over it |

Output is compared where the page shows some, with any run of spaces or rules equal to any other.
`...` stands for any text in a line, or alone for any lines. `laurels serve` and commands that
end in `&` run until the page ends. Every local port that the page names is swapped for a free one.
`$CLONE` is this checkout.
"""

import io
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

import pytest

from laurels.cli import main
from tests.docs.markdown import ROOT, blocks_in
from tests.programs import HOST, free_port, running
from tests.servers import running_server

DEFAULT_PORT = "8750"
NOT_CODE = {"", "text", "json", "csv", "toml", "yaml", "ini", "mermaid"}
OTHER_PROGRAMS = {"curl", "jq", "node", "mcs", "mono", "npm", "nginx", "openssl", "redis-server", "redis-cli"}

# A command goes on past a line that ends in a backslash or a pipe.
COMMAND = re.compile(r"^\$ ((?:.*[\\|]\n)*.*)\n", re.MULTILINE)
QUOTED = re.compile(r"""'[^']*'|"[^"$`]*"|\\\n""")


def follow(text, folder):
    """Raises AssertionError at the first example that does not do what the page says."""
    named = {DEFAULT_PORT, *re.findall(r"(?:127\.0\.0\.1|localhost):(\d+)", text)}
    ports = {port: free_port() for port in named}
    blocks = blocks_in(re.sub(rf"\b({'|'.join(ports)})\b", lambda found: str(ports[found[0]]), text))
    environment = {name: value for name, value in os.environ.items() if not name.startswith("LAURELS_")}
    environment |= {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}:/usr/sbin", "no_proxy": "*"}
    environment |= {"CLONE": str(ROOT), "npm_config_audit": "false", "npm_config_update_notifier": "false"}
    environment.pop("FORCE_COLOR", None)
    with chdir(folder), mock.patch.dict(os.environ, environment, clear=True), ExitStack() as background:
        reader = Reader(ports, background)
        for block, following in zip(blocks, [*blocks[1:], None], strict=False):
            try:
                reader.read(block, following)
            except Exception as error:
                error.add_note(f"In the block at line {block.line}.")
                raise


def matches(shown, printed):
    def lines(text):
        return [re.sub("─+", "─", " ".join(line.split())) for line in text.strip().splitlines()]

    def pattern(line):
        return r"(.*\n)*" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"

    whole = "".join(f"{line}\n" for line in lines(printed))
    return re.fullmatch("".join(map(pattern, lines(shown))), whole) is not None


def compare(example, shown, printed):
    assert not shown.strip() or matches(shown, printed), f"{example}\nprinted\n{printed}\nand not\n{shown}"


class Reader:
    def __init__(self, ports, background):
        self._ports = ports
        self._background = background
        self._names = {"__name__": "__main__"}

    def read(self, block, following):
        match block.language, block.marks:
            case _, ["untested"]:
                pass
            case _, [mark] if mark.startswith("file="):
                Path(mark.removeprefix("file=")).write_text(block.text, encoding="utf-8")
            case "console", []:
                before, *steps = COMMAND.split(block.text)
                assert not before, "A console block starts with `$ `."
                for command, shown in zip(steps[::2], steps[1::2], strict=True):
                    self._type(command, shown)
            case "python", []:
                with redirect_stdout(io.StringIO()) as printed:
                    exec(block.text, self._names)
                if following and following.language == "text" and not following.marks:
                    compare(block.text, following.text, printed.getvalue())
            case language, marks:
                assert language in NOT_CODE and not marks, "Make it `console`, `file=NAME` or `untested`."

    def _type(self, command, shown):
        for program in OTHER_PROGRAMS.intersection(command.split()):
            if not shutil.which(program):
                (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
        status, printed = self._run(command)
        refused = re.search("^Error:", shown, re.MULTILINE) is not None
        assert bool(status) == refused, f"{command}\nended with status {status}, and printed\n{printed}"
        compare(command, shown, printed)

    def _run(self, command):
        words = shlex.split(command.replace("\\\n", ""), comments=True)
        if words[:2] == ["laurels", "serve"]:
            return 0, self._serve([word for word in words[2:] if word != "&"])
        if words[-1] == "&":
            return 0, self._leave_running(command.rstrip("& "))
        if words[0] == "laurels" and not re.search("[|<>&;$`*~]", QUOTED.sub("", command)):
            return _in_this_process(words[1:])
        return _in_a_shell(command)

    def _serve(self, options):
        flags = {"--data": "laurels-data", "--port": self._ports[DEFAULT_PORT]}
        for flag in flags.keys() & options:
            options.pop(position := options.index(flag))
            flags[flag] = options.pop(position)
        serving = running_server(flags["--data"], *options, port=int(flags["--port"]), env=dict(os.environ))
        return self._background.enter_context(serving).output()

    def _leave_running(self, command):
        """It has started once another of the page's ports takes connections."""
        silent = [port for port in self._ports.values() if not _is_open(port)]
        program = running(["bash", "-c", f"exec {command}"], lambda: any(map(_is_open, silent)), seconds=30)
        self._background.enter_context(program)
        return ""


def _is_open(port):
    with socket.socket() as connection:
        return connection.connect_ex((HOST, port)) == 0


def _in_this_process(arguments):
    """This spares each command the second that Python and Numba take to start."""
    output = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    with redirect_stdout(output), redirect_stderr(output), mock.patch("sys.stdin", io.StringIO()):
        status = main(arguments)
    return status, output.buffer.getvalue().decode()


def _in_a_shell(command):
    """Variables that it sets are kept for the commands after it."""
    script = f"set -a -o pipefail\n{{ {command}\n}} 2>&1\nstatus=$?; env -0 >&2; exit $status"
    done = subprocess.run(["bash", "-c", script], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    *variables, complaint = done.stderr.split("\0")
    os.environ.update(variable.split("=", 1) for variable in variables)
    return done.returncode, done.stdout + complaint
