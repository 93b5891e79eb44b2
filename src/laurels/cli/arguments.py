"""The arguments that several commands take."""

from typing import Annotated

from cyclopts import Parameter

BoardName = Annotated[str, Parameter(help="The board's name.")]
PlayerId = Annotated[str, Parameter(help="The player's id.")]
Game = Annotated[str | None, Parameter(metavar="NAME", help="The game, if not the key's or the default one.")]
Limit = Annotated[int, Parameter(alias="-n", metavar="N", help="How many rows to show.")]
Offset = Annotated[int, Parameter(metavar="N", help="How many rows to skip.")]
Reason = Annotated[str | None, Parameter(metavar="TEXT", help="Why, for the audit trail.")]
