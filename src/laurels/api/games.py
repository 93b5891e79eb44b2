"""Games. Each has its own players, friend lists, attribute names, digests and webhooks."""

from typing import Annotated

from laurels.api import limits
from laurels.api.values import matching

DEFAULT_GAME = "default"

GameName = Annotated[
    str,
    matching(
        r"^[A-Za-z0-9][A-Za-z0-9._-]*\Z",
        "a letter or digit, then letters, digits or any of . _ -",
        limits.GAME_BYTES,
    ),
]
