"""Settling a period, and the awards that it gives."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from laurels.api.operations import InGame, Request, operation
from laurels.api.values import Id, Reason, checked_text


class Award(Struct):
    """One player's reward for one period. `id` is unique, and the same after a restore, so pay by it."""

    id: str
    board: str
    period: str
    rank: int
    tier: str
    reward: Any


class Awards(Struct):
    awards: list[Award]


class Claimed(Struct):
    """`duplicate` means that this same claim was made before."""

    status: Literal["claimed", "duplicate"]
    award: Award


class PeriodSettled(Struct):
    """`awards` is how many this call gave. A league's `groups_waiting` have held reports."""

    board: str
    period: str
    awards: int
    groups_waiting: int


@operation("GET", "/v1/players/{player}/awards", "own")
class ListAwards(InGame[Awards]):
    """List a player's unclaimed awards, oldest first."""

    player: Id


@operation("POST", "/v1/players/{player}/awards/{id}/claim", "write")
class ClaimAward(InGame[Claimed]):
    """Claim an award. The first `claim` wins, and sending it again is safe."""

    player: Id
    id: str
    claim: Annotated[Id, Meta(description="An id of your own for this claim, such as a payment's.")]

    def __post_init__(self) -> None:
        self.claim = checked_text(self.claim, "claim")


@operation("POST", "/v1/boards/{board}/settle", "admin")
class Settle(Request[PeriodSettled]):
    """Give a finished period's awards now, without waiting for `settle_after`. It is safe to repeat."""

    board: str
    period: Annotated[
        str | None,
        Meta(description="Of the first window: its name, or a date inside it. Default: the last to finish."),
    ] = None
    reason: Reason = None
