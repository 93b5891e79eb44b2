"""Settling a period, and the awards that it gives."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from laurels.api.operations import InGame, Request, operation
from laurels.api.values import Id, Limit, Offset, Reason, checked_text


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


class Winner(Award):
    """An award, with its player and what has become of it."""

    player: str
    name: str | None
    status: Literal["unclaimed", "claimed", "withdrawn", "expired"]


class PeriodAwards(Struct):
    """A `pending` period has finished, and has yet to settle wholly. `total` counts the awards."""

    board: str
    period: str
    state: Literal["open", "pending", "settled", "no_rewards"]
    total: int
    awards: list[Winner]


SettledPeriod = Annotated[
    str | None,
    Meta(description="Of the first window: its name, or a date inside it. Default: the last to finish."),
]


@operation("GET", "/v1/boards/{board}/awards", "read")
class ListPeriodAwards(Request[PeriodAwards]):
    """Whether a period has settled, and the awards that it gave, best rank first."""

    board: str
    period: SettledPeriod = None
    limit: Limit = 100
    offset: Offset = 0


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
    period: SettledPeriod = None
    reason: Reason = None
