"""The boards that a limited key may use."""

from laurels.rules.records import Flags, Numbers
from laurels.store import Reader


class Reach:
    """Holds the names that a key lists. One that ends in `*` stands for all that start as it does."""

    __slots__ = ("_names", "_prefixes")

    def __init__(self, boards: list[str]) -> None:
        self._names = frozenset(boards)
        self._prefixes = tuple(board[:-1] for board in boards if board.endswith("*"))

    def __contains__(self, board: object) -> bool:
        return board in self._names or str(board).startswith(self._prefixes)

    def has_on_own(self, reader: Reader, players: Numbers) -> Flags:
        return reader.on_boards(players, lambda board: board.name in self)

    def has_on_others(self, reader: Reader, players: Numbers) -> Flags:
        return reader.on_boards(players, lambda board: board.name not in self)
