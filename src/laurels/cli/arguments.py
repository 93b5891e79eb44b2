"""The arguments that several commands take."""

from typing import Annotated

from cyclopts import Parameter

from laurels.api.errors import Error
from laurels.api.values import checked_score


def _check_score(kind: object, text: str | None) -> None:
    try:
        checked_score(text)
    except Error as error:
        raise ValueError(error.detail) from error


ScoreText = Parameter(validator=_check_score)
BoardName = Annotated[str, Parameter(help="The board's name.")]
PlayerId = Annotated[str, Parameter(help="The player's id.")]
Game = Annotated[str | None, Parameter(metavar="NAME", help="The game, if not the key's or the default one.")]
Limit = Annotated[int, Parameter(alias="-n", metavar="N", help="How many rows to show.")]
Offset = Annotated[int, Parameter(metavar="N", help="How many rows to skip.")]
Reason = Annotated[str | None, Parameter(metavar="TEXT", help="Why, for the audit trail.")]
