"""The audit trail: which key changed what, and why."""

from datetime import datetime

from msgspec import Struct

from laurels.api.operations import InGame, operation
from laurels.api.values import Id, Limit, Offset


class AuditEntry(Struct):
    """`key` is a key's id, or null in process. `name` is that of a key, digest or webhook.

    `game` is null for a change to the whole server.
    """

    at: datetime
    key: str | None
    action: str
    board: str | None = None
    player: str | None = None
    report: str | None = None
    name: str | None = None
    reason: str | None = None
    game: str | None = None


class AuditTrail(Struct):
    entries: list[AuditEntry]


@operation("GET", "/v1/audit", "admin")
class GetAudit(InGame[AuditTrail]):
    """Every admin change, newest first; or only those to one board, player or game."""

    board: str | None = None
    player: Id | None = None
    limit: Limit = 100
    offset: Offset = 0
