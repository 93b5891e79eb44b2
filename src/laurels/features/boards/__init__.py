"""Making, changing and deleting boards."""

from laurels.features.boards import handlers
from laurels.store import Feature

FEATURE = Feature(
    reads=[handlers.get_board, handlers.list_boards], commands=[handlers.set_board, handlers.delete_board]
)
