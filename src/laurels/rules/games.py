"""How the names of several games share one table.

Another game's id is stored with the game and a control character in front, which no id can hold. The default
game's ids are stored as they are. All ids on a board have one prefix, so ties by id keep their order.
"""

from typing import NamedTuple

from laurels.api.games import DEFAULT_GAME

_SEPARATOR = "\x1f"
_SEPARATOR_BYTE = _SEPARATOR.encode()
# Put in place of a separator in a name that is looked up, so that it matches nothing.
_UNUSED = "\x1e"


class Split(NamedTuple):
    game: str
    name: str


def qualified(game: str, name: str) -> str:
    """The stored form of a name in a game."""
    name = name.replace(_SEPARATOR, _UNUSED)
    return name if game == DEFAULT_GAME else f"{game}{_SEPARATOR}{name}"


def split(stored: str) -> Split:
    game, _, name = stored.rpartition(_SEPARATOR)
    return Split(game or DEFAULT_GAME, name)


def qualified_lines(game: str, lines: bytes) -> bytes:
    """As `qualified`, for names that each end in a newline."""
    lines = lines.replace(_SEPARATOR_BYTE, _UNUSED.encode())
    if game == DEFAULT_GAME or not lines:
        return lines
    prefix = game.encode() + _SEPARATOR_BYTE
    return prefix + lines[:-1].replace(b"\n", b"\n" + prefix) + b"\n"


def bare_lines(lines: bytes) -> bytes:
    """Stored names without their games."""
    while (end := lines.find(_SEPARATOR_BYTE)) >= 0:
        prefix = lines[lines.rfind(b"\n", 0, end) + 1 : end + 1]
        lines = (b"\n" + lines).replace(b"\n" + prefix, b"\n")[1:]
    return lines
