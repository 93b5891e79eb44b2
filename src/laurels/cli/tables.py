"""Lining up columns of text. Rich's own tables take half a millisecond a row, too long for a long list."""

import sys
from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import NamedTuple

from rich.cells import cell_len, chop_cells

_GAP = "  "
_NARROWEST = 2  # cells, since one character may take two


class Column(NamedTuple):
    name: str
    texts: list[str]
    numeric: bool
    dim: bool


def print_table(columns: list[Column], title: str, marked: int | None) -> None:
    """On a terminal the table is styled, and its widest columns wrap to fit."""
    widths = [max(map(cell_len, [column.name, *column.texts])) for column in columns]
    styled: Callable[[str, str], str] = _plain
    if sys.stdout.isatty():
        styled, room = _terminal()
        while sum(widths) + len(_GAP) * (len(widths) - 1) > room and max(widths) > _NARROWEST:
            widths[widths.index(max(widths))] -= 1

    def lines_of(row: tuple[str, ...], style: str) -> Iterator[str]:
        folded = (
            chop_cells(text, width) if cell_len(text) > width else [text]
            for text, width in zip(row, widths, strict=True)
        )
        for pieces in zip_longest(*folded, fillvalue=""):
            cells = []
            for piece, column, width in zip(pieces, columns, widths, strict=True):
                text, padding = styled(piece, style or "dim" * column.dim), " " * (width - cell_len(piece))
                cells.append(padding + text if column.numeric else text + padding)
            yield _GAP.join(cells).rstrip()

    lines = [styled(title, "bold")] if title else []
    if rows := list(zip(*(column.texts for column in columns), strict=True)):
        lines += lines_of(tuple(column.name for column in columns), "bold")
        lines.append("─" * (sum(widths) + len(_GAP) * (len(widths) - 1)))
        for position, row in enumerate(rows):
            lines += lines_of(row, "bold cyan" if position == marked else "")
    sys.stdout.writelines(f"{line}\n" for line in lines)


def _plain(text: str, style: str) -> str:
    return text


def _terminal() -> tuple[Callable[[str, str], str], int]:
    """A function that styles text for the terminal, and the terminal's width."""
    from rich.console import Console
    from rich.style import Style

    console = Console()

    def styled(text: str, style: str) -> str:
        parsed = Style.parse(style)
        return (parsed.without_color if console.no_color else parsed).render(text)

    return styled if console.color_system else _plain, console.width
