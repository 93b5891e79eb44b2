"""Writes the commands' part of the reference from `--help`: run `python -m tests.cli.reference`."""

import io
import re
from pathlib import Path

from rich.console import Console

from laurels.cli.app import app

PAGE = Path(__file__).parents[2] / "docs/reference/cli.md"
MARK = "<!-- The rest is written by `python -m tests.cli.reference`. -->\n"
# Every command has this panel, and the page explains it once.
COMMON_PANEL = re.compile("╭─ Where the data is.*?╯\n", re.DOTALL)


def command_paths(group=app, path=()):
    for name in group:
        if not name.startswith("-"):
            below = list(command_paths(group[name], (*path, name)))
            yield from below or [(*path, name)]


def help_of(path):
    console = Console(file=io.StringIO(), width=100, force_terminal=False, legacy_windows=False)
    app.help_print(list(path), console=console)
    text = COMMON_PANEL.sub("", console.file.getvalue())
    return "```text\n" + "\n".join(line.rstrip() for line in text.strip().splitlines()) + "\n```\n"


def current_page():
    written, _ = PAGE.read_text().split(MARK)
    commands = [f"### laurels {' '.join(path)}\n\n{help_of(path)}" for path in command_paths()]
    return "\n".join([written + MARK, "## Commands\n", help_of(()), *commands])


if __name__ == "__main__":
    PAGE.write_text(current_page())
